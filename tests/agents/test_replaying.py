"""A replayed loss gives what torch gives, and one that cannot be replayed is never frozen."""

import sys
import warnings
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
import pytest
import torch
from comings_and_goings import Doors, Visitors
from torch import nn
from torch.testing import assert_close
from toys import Share

from baselines import A2C, DQN, IPPO, PPO, kernels
from baselines.checkpoints.saving import SHIPPED
from baselines.kernels.recording import tensors_in
from baselines.kernels.tape import Replayed, in_numpy
from baselines.ppo import ActorCritic
from baselines.training.batches import Batch

pytestmark = pytest.mark.filterwarnings("error:the loss is not the same")
replays = pytest.mark.skipif(not kernels.fused(), reason="only fused networks are replayed")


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


@replays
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


@replays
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


MDP, JOBS = "fair/RandomMDP-v0", "fair/JobScheduling-v0"


def quick(algorithm, env=None, **settings):
    if issubclass(algorithm, DQN):
        return algorithm(env or MDP, seeds=2, hidden=8, **{"learning_starts": 20, "target_every": 30, **settings})
    env = env or (JOBS if issubclass(algorithm, IPPO) else MDP)
    return algorithm(env, seeds=2, hidden=8, **{"n_envs": 2, "rollout_steps": 4, "epochs": 2, **settings})


@replays
@pytest.mark.parametrize(
    ("name", "env", "settings"),
    [
        *((name, None, {}) for name, agent in SHIPPED.items() if issubclass(agent, ActorCritic | DQN)),
        ("A2C", None, {"epochs": 1}),
        ("PPO", "fair/DataCenter-v0", {}),
        ("PPO", "fair/TrafficLight-v0", {"env_kwargs": {"simulator": "fast"}}),
        ("PPO", partial(Doors, "MultiDiscrete"), {}),
        ("DQN", Doors, {}),
        ("DQN", None, {"network": type("Promising", (nn.Linear,), {"static_loss": True})}),
        ("MAPPO", Visitors, {}),
    ],
)
def test_replayed_and_plain_gradients_agree_from_the_start_of_a_run_to_its_end(name, env, settings, monkeypatch):
    agent, compared, call = quick(SHIPPED[name], env, **settings), [], Replayed.__call__

    def both(replayed, batch):
        ours = call(replayed, batch)
        if replayed.count > 1:
            theirs = replayed.function(batch)
            assert_close(*(list(tensors_in(one)) for one in (ours, theirs)), atol=1e-5, rtol=1e-3)
            compared.append((replayed.function.__name__, agent.remaining))
        return ours

    monkeypatch.setattr(Replayed, "__call__", both)
    agent.learn(96)
    times = [remaining for function, remaining in compared if function == "gradients"]
    assert (times[0] > 0.6 and times[-1] < 0.1) if vars(type(agent)).get("static_loss") else not times


def weights(agent):
    return torch.cat([network.weights for network in agent.networks.values()], 1)


def test_only_a_class_that_itself_promises_is_replayed():
    calls = []

    class Counting(DQN):
        def target(self, batch):
            calls.append(self.steps)
            return super().target(batch)

    promised = type("Promised", (Counting,), {"static_loss": True})
    inside = type("Inside", (Counting,), {"__module__": "baselines.mine"})
    for algorithm in (Counting, type("Heir", (promised,), {}), inside, promised):
        calls.clear()
        algorithm(Share, learning_starts=10).learn(20)
        is_replayed = algorithm is promised and kernels.fused()
        assert calls == ([10, 12, 20] if is_replayed else [10, 12, 14, 16, 18])


@pytest.mark.parametrize("start", [0, 40])
def test_a_method_set_on_the_agent_runs_at_every_update(start):
    agent, calls = quick(PPO, rehearsals=0), []

    def wrap(report):
        if report.steps == start:
            agent.loss = lambda batch: calls.append(1) or PPO.loss(agent, batch)

    wrap(agent)
    agent.learn(80, callback=wrap)
    assert len(calls) == 2 * (80 - start) // 8


@pytest.mark.parametrize("promises", [False, True])
def test_a_new_config_applies_at_once(promises):
    class Annealed(PPO):
        static_loss = promises

        def weights(self, returns):
            if self.steps == 24:
                self.config = replace(self.config, entropy=0.0, gae_lambda=0.1)
            return super().weights(returns)

    ours = quick(Annealed, entropy=5.0).learn(120)
    plain = quick(type("Plain", (Annealed,), {}), entropy=5.0).learn(120)
    assert (weights(ours) - weights(plain)).abs().mean() < 2e-5
    assert (weights(ours) - weights(quick(PPO, entropy=5.0).learn(120))).abs().mean() > 1e-3
    with pytest.raises(ValueError, match="hidden cannot change"):
        ours.config = replace(ours.config, hidden=9)


@replays
def test_a_promise_that_was_broken_late_is_found_at_the_end():
    class Late(PPO):
        static_loss = True

        def loss(self, batch):
            return super().loss(batch) * (2 if self.steps > 50 else 1)

    with pytest.warns(UserWarning, match="static_loss promised"):
        quick(Late).learn(80)


class Gated(nn.Module):
    state_size, static_loss = 4, True

    def __init__(self, inputs, outputs):
        super().__init__()
        self.cell, self.head = nn.GRUCell(inputs, 4), nn.Sequential(nn.LayerNorm(4), nn.Linear(4, outputs))

    def forward(self, inputs, state):
        state = self.cell(inputs, state)
        return self.head(state), state


class Scaled(nn.Linear):
    gain, static_loss = 1.0, True

    def forward(self, inputs):
        return super().forward(inputs).tanh() * self.gain


class Restless(Scaled):
    """It counts in a dict, and its parent's promise is not its own."""

    def __init__(self, *sizes):
        super().__init__(*sizes)
        self.counts = {"calls": 0}

    def forward(self, inputs):
        self.counts["calls"] += self.training
        return super().forward(inputs) * min(self.counts["calls"] // 3 + 1, 3)


@pytest.mark.parametrize("seeds", [1, 2])
@pytest.mark.parametrize("network", [Gated, Scaled, Restless])
def test_a_module_learns_as_in_plain_torch_even_if_a_callback_changes_it(network, seeds):
    def change(report):
        Scaled.gain = 1.0 if report.steps < 200 else 2.0

    agents = []
    if network is Scaled:
        warnings.simplefilter("ignore")
    for algorithm in (A2C, type("Plain", (A2C,), {})):
        Scaled.gain = 1.0
        agents.append(algorithm(MDP, seeds=seeds, network=network).learn(400, callback=change))
    assert agents[0].actor.static_loss == (network is not Restless)
    assert (agents[0].actor.weights - agents[1].actor.weights).abs().mean() < 2e-5


@replays
def test_torch_takes_over_where_a_private_name_has_gone(monkeypatch):
    expected = quick(A2C, network=Scaled).learn(40)
    monkeypatch.delattr("torch.utils._python_dispatch.TorchDispatchMode")
    monkeypatch.delitem(sys.modules, "baselines.kernels.recording")
    monkeypatch.setattr(kernels, "recorder", cache(kernels.recorder.__wrapped__))
    monkeypatch.setattr("baselines.networks.stacked._TABLES", ("_gone",))
    with pytest.warns(UserWarning, match="recording a loss failed"):
        agent = quick(A2C, network=Scaled).learn(40)
    assert not agent.actor.places and (weights(agent) - weights(expected)).abs().mean() < 2e-5
