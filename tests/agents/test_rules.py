"""Hand-written gradients against autograd, and update rules against cases worked by hand."""

import numpy as np
import pytest
import torch
from gymnasium import spaces
from numpy.testing import assert_allclose

from baselines import advantages, q_rules, replay
from baselines.features import Encoder
from baselines.heads import Categorical, Gaussian
from baselines.network import Network, TrainingPass
from baselines.products import product
from baselines.scales import Normaliser
from fair_envs.core.streams import new_streams

CPU = torch.device("cpu")


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


@pytest.mark.parametrize("fused", [True, False])
def test_products_match_numpys_and_write_nothing_else(fused):
    random = np.random.default_rng(0)
    for columns in [*range(1, 20), 31, 63, 64, 65, 80, 81, 129, 200]:
        rows, inner = random.integers(1, 12, 2)
        left, right = torch.tensor(normal(2, rows, inner)), torch.tensor(normal(2, columns, inner)).mT
        bias, gate = torch.tensor(normal(2, 1, columns)), torch.tensor(normal(2, rows, columns))
        left[1, 0, 0] = np.nan
        room = torch.full((3, rows, columns), 7.0)
        out, plain = room[:2], left.numpy() @ right.numpy()
        for options, expected in [
            ({}, plain),
            ({"gate": gate}, np.where(gate > 0, plain, 0)),
            ({"bias": bias, "gate": out}, np.maximum(plain + bias.numpy(), 0)),
        ]:
            for step in product(left, right, out, fused=fused, **options):
                step()
            assert_allclose(room, [*expected, np.full((rows, columns), 7)], atol=1e-5)


@pytest.mark.parametrize("sizes", [(5, 4, 3), (5, 70, 6, 3), (5, 300, 300, 3)])
def test_backward_clipping_and_adam_match_torchs_own(sizes):
    network = Network(sizes, [0, 1], CPU, salt=0)
    ours = [*network.parameters.weights, *network.parameters.biases]
    theirs = [[part[seed].clone().requires_grad_() for part in ours] for seed in range(2)]
    optimisers = [torch.optim.Adam(parts, 0.01) for parts in theirs]
    work = TrainingPass(network, 9)
    layers = len(sizes) - 1
    work.inputs.array[:], targets = normal(2, 9, 5), normal(2, 9, 3) * [[[100]], [[0.001]]]
    for _ in range(4):
        work.errors.array[:] = work.forward() - targets
        work.backward()
        network.step(0.01, max_grad_norm=1.0)
        for seed, (parts, optimiser) in enumerate(zip(theirs, optimisers, strict=True)):
            values = work.inputs.tensor[seed]
            for layer in range(layers):
                values = (values.relu() if layer else values) @ parts[layer] + parts[layers + layer]
            optimiser.zero_grad()
            ((values - torch.tensor(targets[seed])) ** 2 / 2).sum().backward()
            torch.nn.utils.clip_grad_norm_(parts, 1.0)
            optimiser.step()
            for our, their in zip([*network.gradient.weights, *network.gradient.biases], parts, strict=True):
                assert_allclose(our[seed], their.grad, atol=1e-5)
            for our, their in zip(ours, parts, strict=True):
                assert_allclose(our[seed], their.detach(), atol=1e-5)


def test_the_td_gradient_matches_autograd():
    seeds, batch, choices, users = 2, 5, 3, 2
    now, later = normal(seeds, batch, 8), 2 * normal(seeds, batch, 8)[::-1].copy()
    units, returns = np.array([[1, -2, 3.0], [0, 5, 0.5]]), np.abs(normal(10, 3)).astype(float)
    actions, policy = np.arange(10).reshape(2, 5) % 3, np.random.default_rng(0).dirichlet([1] * 3, 10)
    errors, gradient, q = np.zeros((10, users)), np.zeros_like(now), np.zeros((10, choices, users))
    q_rules.td_errors(now, later, policy, actions, returns, units, errors)
    q_rules.huber_gradient(errors, actions, gradient)
    q_rules.q_values(now, units, q)

    scale = torch.tensor(units).repeat_interleave(batch, 0)

    def dueling(outputs):
        parts = outputs.double().reshape(10, 4, users)
        return scale[:, None, :2] + scale[:, None, 2:] * (
            parts[:, 3:] + parts[:, :3] - parts[:, :3].mean(1, keepdim=True)
        )

    leaf, paid = torch.tensor(now, requires_grad=True), torch.tensor(returns)
    target = paid[:, :2] + paid[:, 2:] * (torch.tensor(policy)[..., None] * dueling(torch.tensor(later))).sum(1)
    taken = dueling(leaf)[range(10), actions.ravel()]
    (seeds * torch.nn.functional.huber_loss(taken / scale[:, 2:], target / scale[:, 2:])).backward()
    assert_allclose(q, dueling(leaf).detach(), atol=1e-5)
    assert_allclose(gradient, leaf.grad, atol=1e-6)


@pytest.mark.parametrize(
    "head", [Categorical(spaces.MultiDiscrete([2, 3])), Gaussian(spaces.Box(-np.inf, np.inf, (5,)))]
)
def test_the_clipped_policy_gradient_matches_autograd(head):
    head.noise, head.entropy = 0.7, 0.05
    old, records = normal(1, 200, 5), np.zeros((1, 200, head.width + 2), np.float32)
    head.act(old, new_streams(range(200)), records)
    records[..., -1] = normal(200)
    new, errors = old + 0.2 * normal(1, 200, 5)[:, ::-1], np.zeros_like(old)
    head.errors(new, records, 0.2, errors)

    taken, advantage = torch.tensor(records[0, :, :-2]), torch.tensor(records[0, :, -1])

    def measured(outputs):
        if isinstance(head, Gaussian):
            return torch.distributions.Normal(outputs[0], 0.7).log_prob(taken).sum(1), 0
        parts = [torch.distributions.Categorical(logits=logits) for logits in outputs[0].split([2, 3], 1)]
        return sum(part.log_prob(taken[:, n]) for n, part in enumerate(parts)), sum(part.entropy() for part in parts)

    leaf = torch.tensor(new, requires_grad=True)
    log_probability, entropy = measured(leaf)
    ratio = (log_probability - measured(torch.tensor(old))[0]).exp()
    (-torch.min(ratio * advantage, ratio.clamp(0.8, 1.2) * advantage) - 0.05 * entropy).mean().backward()
    assert_allclose(errors, leaf.grad, atol=1e-6)


def test_sampled_actions_follow_their_distributions():
    streams, records = new_streams(range(20_000)), np.zeros((1, 20_000, 4), np.float32)
    logits = np.log(np.tile(np.float32([0.2, 0.5, 0.3]), (1, 20_000, 1)))
    choices = Categorical(spaces.Discrete(3, start=4)).act(logits, streams, records)
    assert_allclose(np.bincount(choices)[4:] / 20_000, [0.2, 0.5, 0.3], atol=0.01)
    head = Gaussian(spaces.Box(2, 6, (2,)))
    head.noise = 0.1
    points = head.act(np.zeros((1, 20_000, 2), np.float32), streams, records)
    assert_allclose([*points.mean(0), *np.cov(points.T).ravel()], [4, 4, 0.04, 0, 0, 0.04], atol=0.004)


@pytest.mark.parametrize(
    ("terminated", "ended", "expected"),
    [(False, False, [1.5 + 0.25 * 5, 5]), (False, True, [1.5, 5]), (True, True, [0, 5])],
)
def test_gae_bootstraps_a_time_out_but_not_an_ending(terminated, ended, expected):
    values, next_values, result = np.float32([[[1], [2]]]), np.float32([[[3], [10]]]), np.zeros((1, 2, 1), np.float32)
    flags = np.array([[terminated], [False]]), np.array([[ended], [False]])
    advantages.vector_gae(
        values, next_values, np.array([[[1.0]], [[2.0]]]), *flags, np.array([[0.0, 1]]), 0.5, 0.5, result
    )
    assert_allclose(result.ravel(), expected)


def test_advantages_are_scaled_together_not_per_user():
    each, records = normal(1, 50, 2) * np.float32([100, 1]), np.zeros((1, 50, 3), np.float32)
    combined = each[0] @ [0.25, 0.75]
    advantages.combine(each, np.zeros((1, 50, 2), np.float32), np.array([[0.25, 0.75]]), records)
    assert_allclose(records[0, :, -1], (combined - combined.mean()) / combined.std(), atol=1e-5)


@pytest.mark.parametrize("capacity", [100, 8])
def test_n_step_returns_stop_at_an_episodes_end(capacity):
    memory, yes = replay.Replay(1, capacity, 1, 1, False), np.array([True])
    for first, terminates in ((-8, False), (0, False), (4, True)):
        replay.begin(memory.slots, memory.heads, yes, np.float32([[first]]))
        for state in range(first + 1, first + 4):
            step = (np.array([0]), np.array([[1.0]]), np.float32([[state]]), yes & terminates & (state == first + 3))
            replay.add(memory.slots, memory.heads, memory.visits, *step, 1, 0.5, 2)
    states, later, returns = np.zeros((1, 400, 1), np.float32), np.zeros((1, 400, 1), np.float32), np.zeros((400, 2))
    scales = Normaliser(1, np.array([False])).scaling, np.ones(1)
    replay.sample(
        memory.slots,
        memory.heads,
        memory.visits,
        new_streams([0]),
        *scales,
        0.0,
        0.0,
        states,
        later,
        np.zeros((1, 400), int),
        returns,
    )
    found = {tuple(row) for row in np.hstack([states[0], later[0], returns]).tolist()}
    newest = {(0, 2, 1.5, 0.25), (1, 3, 1.5, 0.25), (2, 3, 1, 0.5), (4, 6, 1.5, 0.25), (5, 7, 1.5, 0), (6, 7, 1, 0)}
    assert found >= newest and len(found) == (9 if capacity == 100 else 6)


def test_a_small_integer_is_a_number_and_one_hot_even_where_the_env_breaks_its_bounds():
    encoder = Encoder(spaces.Box(np.array([1, 0, 0]), np.array([3, 1, 1000]), dtype=np.int32), most_levels=64)
    features = np.zeros((2, encoder.size), np.float32)
    encoder.encode([[2, 1, 700], [4, 0, 0]], features)
    assert features.tolist() == [[2, 1, 700, 0, 1, 0], [4, 0, 0, 0, 0, 0]]


def test_encoding_a_dict():
    encoder = Encoder(
        spaces.Dict({"a": spaces.Discrete(3, start=1), "b": spaces.Box(np.float32([0, 0]), np.float32([5, np.inf]))})
    )
    features = np.zeros((1, encoder.size), np.float32)
    encoder.encode({"a": [2], "b": [[4, np.e - 1]]}, features)
    assert_allclose(features, [[0, 1, 0, 4, 1]], atol=1e-6)
    with pytest.raises(ValueError, match="NaN"):
        encoder.encode({"a": [2], "b": [[np.nan, 0]]}, features)
