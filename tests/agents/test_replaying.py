"""A replayed loss gives what torch gives, and one that cannot be replayed is never frozen."""

import warnings
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest
import torch
from gymnasium import spaces
from torch import nn
from torch.testing import assert_close
from toys import Share

from baselines import A2C, CDQN, CSDQN, DQN, PPO, DualPPO, SteeredDQN, kernels
from baselines.common.batches import Batch
from baselines.kernels.tape import Replayed, in_numpy

pytestmark = pytest.mark.filterwarnings("error:the loss is not the same")


@dataclass
class Pair(Batch):
    x: torch.Tensor
    y: torch.Tensor


def pairs(count):
    generator = torch.Generator().manual_seed(0)
    return [
        Pair(torch.randn(3, 4, 5, generator=generator).mT, torch.randn(3, 5, 1, generator=generator))
        for _ in range(count)
    ]


FUNCTIONS = [
    lambda x, y: (x * y - 2).exp() / (1 + y.abs()) + (1 - x).tanh(),
    lambda x, y: torch.minimum(x, y).sum(2).clamp(-0.5, 0.5) - torch.maximum(x, y).mean(2).clamp(max=0),
    lambda x, y: torch.where(x.sum(1) > 0, x[:, 0], y[:, 1]).masked_fill(x[:, 2] < 0, 3),
    lambda x, y: x.log_softmax(2).gather(2, (y > 0).long()) + x.logsumexp(2, keepdim=True) + torch.add(x, y, alpha=3),
    lambda x, y: torch.nn.functional.huber_loss(x, y.expand_as(x), "none") + x.sort(2).values.cumsum(2),
    lambda x, y: torch.zeros_like(x).add_(x).mul_(y).clamp_(min=-1) @ x.mT,
    lambda x, y: torch.nn.functional.layer_norm((x @ x.mT).relu() @ x, (4,)) * y,
    lambda x, y: x.clamp(y[0, 0], y[0, 0] + 1).square().sum((0, 1), keepdim=True) * in_numpy(np.sin, y),
]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_values_and_gradients_equal_torchs(function):
    def both(batch):
        x = batch.x.detach().requires_grad_()
        value = function(x, batch.y)
        return value.detach(), torch.autograd.grad(value.sin().sum(), x)[0]

    replayed = Replayed(both)
    for ours, theirs in zip(pairs(5), pairs(5), strict=True):
        assert_close(replayed(ours), both(theirs), atol=1e-4, rtol=1e-3)
    assert replayed.is_static


@pytest.mark.parametrize("kind", ["number", "item", "numpy", "random"])
def test_what_changes_outside_the_recording_is_noticed(kind):
    calls = []

    def function(batch):
        calls.append(len(calls))
        if kind == "random":
            return batch.x + torch.rand(1) * 100
        other = {
            "number": lambda: len(calls),
            "item": batch.y.sum().item,
            "numpy": lambda: torch.from_numpy(batch.y.numpy() * 2),
        }
        return batch.x * other[kind]()

    replayed = Replayed(function)
    with pytest.warns(UserWarning, match="plain torch"):
        for batch in pairs(4):
            replayed(batch)
    assert len(calls) == 4


@pytest.mark.skipif(not kernels.fused(), reason="only fused networks are replayed")
@pytest.mark.parametrize(
    ("algorithm", "env"),
    [
        *((algorithm, "fair/RandomMDP-v0") for algorithm in (DQN, CDQN, CSDQN, SteeredDQN, A2C, DualPPO)),
        (PPO, "fair/DataCenter-v0"),
        (PPO, partial(Share, action_space=spaces.MultiDiscrete([2, 3]))),
    ],
)
def test_every_agent_learns_as_in_plain_torch(algorithm, env):
    settings = {"rollout_steps": 4} if issubclass(algorithm, PPO) else {"learning_starts": 190}
    plain = type("Plain", (algorithm,), {"static_loss": False})
    reports = []
    ours, theirs = (one(env, seeds=2, **settings).learn(210, callback=reports.append) for one in (algorithm, plain))
    for name, network in ours.networks.items():
        assert (network.weights - theirs.networks[name].weights).abs().mean() < 2e-5
    last_of_ours = [report for report in reports if report.steps == 210][0]
    assert_close(last_of_ours.losses, reports[-1].losses, atol=1e-3, rtol=1e-2)


def test_a_subclass_runs_its_own_python_at_every_update():
    calls = []

    class Counting(DQN):
        def target(self, batch):
            calls.append(self.steps)
            return super().target(batch)

    class Promised(Counting):
        static_loss = True

        def loss(self, batch):
            return super().loss(batch)

    made_at_run_time = type(
        "Made", (DQN,), {"target": lambda self, batch: calls.append(self.steps) or DQN.target(self, batch)}
    )
    for algorithm in (Counting, Promised, made_at_run_time):
        calls.clear()
        algorithm(Share, learning_starts=10).learn(20)
        assert calls == [10, 12, 14, 16, 18]


class Gated(nn.Module):
    state_size = 4

    def __init__(self, inputs, outputs):
        super().__init__()
        self.cell, self.head = nn.GRUCell(inputs, 4), nn.Sequential(nn.LayerNorm(4), nn.Linear(4, outputs))

    def forward(self, inputs, state):
        state = self.cell(inputs, state)
        return self.head(state), state


class Scaled(nn.Linear):
    gain = 1.0

    def forward(self, inputs):
        return super().forward(inputs).tanh() * self.gain


class Restless(nn.Linear):
    calls = 0

    def forward(self, inputs):
        self.calls += 1
        return super().forward(inputs) * min(self.calls // 20 + 1, 3)


@pytest.mark.parametrize("seeds", [1, 2])
@pytest.mark.parametrize("network", [Gated, Scaled, Restless])
def test_a_module_learns_as_in_plain_torch_even_if_a_callback_changes_it(network, seeds):
    def change(report):
        Scaled.gain = 1.0 if report.steps < 200 else 2.0

    agents = []
    if network is Scaled:
        warnings.simplefilter("ignore")
    for algorithm in (A2C, type("Plain", (A2C,), {"static_loss": False})):
        Scaled.gain = 1.0
        agents.append(algorithm("fair/RandomMDP-v0", seeds=seeds, network=network).learn(400, callback=change))
    assert agents[0].actor.is_pure == (network is not Restless)
    assert (agents[0].actor.weights - agents[1].actor.weights).abs().mean() < 2e-5
