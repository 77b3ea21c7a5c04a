"""Targets, losses and replay against cases worked by hand, and against torch's own distributions."""

from functools import partial

import numpy as np
import pytest
import torch
from gymnasium import spaces
from numpy.testing import assert_allclose
from toys import Share

from baselines import A2C, CDQN, CSDQN, DQN, FEN, IPPO, PPO, SOTO, SteeredDQN, load
from baselines.aids.value_bounds import ValueBounds
from baselines.networks.distributions import BoxHead, DiscreteHead
from baselines.training.features import Encoder
from baselines.training.replay import REACH, QBatch, Replay
from baselines.training.rollout import PolicyBatch, Rollout, minibatch_items
from baselines.training.scales import Normaliser
from fair_envs.core.streams import new_streams
from fair_envs.welfare import MaxMin

THREE_ACTIONS = partial(Share, action_space=spaces.Discrete(3))


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def one(*values):
    """For one seed and one item."""
    return torch.tensor(values, dtype=torch.float32)[None, None]


def transition(algorithm, **settings):
    """r = (2, 0) and γ = 1/2. The next actions are worth (8, 0), (0, 8) and (3, 3), and ten times that to Q'."""
    agent, table = algorithm(THREE_ACTIONS, welfare=MaxMin(2), **settings), one([8, 0], [0, 8], [3, 3])
    agent.q, agent.target_q = lambda _: table, lambda _: 10 * table
    return agent, QBatch(None, torch.tensor([[2]]), one(2, 0), one(0.5), None, None)


@pytest.mark.parametrize(
    ("algorithm", "settings", "expected"),
    [
        (DQN, {}, [2, 40]),  # r + γQ is (6, 0), (2, 4) or (3.5, 1.5), and the second has the best minimum.
        (CDQN, {}, [17, 15]),  # Without r, the third has.
        (CSDQN, {}, [12, 30]),  # A quarter of the first and three of the second give (3, 3).
        (DQN, DQN.paper_settings, [17, 15]),  # Q' picks: (42, 0), (2, 40) or (17, 15).
    ],
)
def test_each_q_target_by_hand(algorithm, settings, expected):
    agent, batch = transition(algorithm, **settings)
    assert_allclose(agent.target(batch)[0, 0], expected, atol=0.05)


@pytest.mark.parametrize(
    ("huber", "expected"), [(True, (0.5**2 / 2 + 18.5 - 0.5) / 2), (False, (0.5**2 + 18.5**2) / 4)]
)
def test_the_q_loss_by_hand(huber, expected):
    agent, batch = transition(DQN, huber=huber)
    agent.scale.units[:, -1] = 2  # Q = (3, 3) misses (2, 40) by 0.5 and 18.5 units.
    assert agent.loss(batch).tolist() == [expected]


def test_the_steered_target_and_loss_by_hand():
    agent, batch = transition(SteeredDQN, huber=False, weighted_loss=0.75)
    batch.weights = one(4 / 7, 3 / 7)
    assert agent.target(batch).tolist() == [[[42, 0]]]
    along = -39 * 0.8 + 3 * 0.6
    assert agent.loss(batch).item() == pytest.approx((0.75 * along**2 + 0.25 * (39**2 + 3**2)) / 4)


def test_the_policy_objectives_by_hand():
    ratios, advantages = torch.tensor([[1.5, 1.5, 0.5, 0.5, 1.1]]), torch.tensor([[2.0, -2, 2, -2, 1]])
    batch = PolicyBatch(None, None, torch.zeros(1, 5), advantages, None, {}, 1)
    assert_allclose(PPO(Share).objective(ratios.log(), batch), [[2.4, -3, 1, -1.6, 1.1]], atol=1e-6)
    assert_allclose(A2C(Share).objective(ratios, batch), [[3, -3, 1, -1, 1.1]], atol=1e-6)


@pytest.mark.parametrize("head", [DiscreteHead(spaces.MultiDiscrete([2, 3])), BoxHead(spaces.Box(-1, 1, (5,)), 0)])
def test_the_distributions_match_torchs_own_and_the_samplers(head):
    head.noise = 0.7
    old, drawn, recorded = normal(1, 200, 5), np.zeros((1, 200, head.parts), head.dtype), np.zeros((1, 200), np.float32)
    head.act(old, new_streams(range(200)), drawn, recorded)
    actions, outputs = torch.from_numpy(drawn), torch.from_numpy(old)
    ours = head.distribution(outputs)
    assert_allclose(ours.log_prob(actions), recorded, atol=1e-4)
    if isinstance(head, BoxHead):
        theirs = torch.distributions.Normal(outputs, 0.7).log_prob(actions).sum(2)
        assert_allclose(ours.log_prob(actions) - 5 * np.log(0.7 * (2 * np.pi) ** 0.5), theirs, atol=1e-4)
        assert_allclose(ours.overshoot, (np.maximum(np.abs(old) - 1, 0) ** 2).sum(2) / 2, atol=1e-5)
    else:
        parts = [torch.distributions.Categorical(logits=logits) for logits in outputs.split([2, 3], 2)]
        assert_allclose(recorded, sum(part.log_prob(actions[..., n]) for n, part in enumerate(parts)), atol=1e-5)
        assert_allclose(ours.entropy(), sum(part.entropy() for part in parts), atol=1e-5)


def test_sampled_actions_follow_their_distributions():
    streams, recorded = new_streams(range(20_000)), np.zeros((1, 20_000), np.float32)
    logits = 200 + np.log(np.tile(np.float32([0.2, 0.5, 0.3]), (1, 20_000, 1)))
    choices = DiscreteHead(spaces.Discrete(3, start=4)).act(logits, streams, np.zeros((1, 20_000, 1), int), recorded)
    assert_allclose(np.bincount(choices)[4:] / 20_000, [0.2, 0.5, 0.3], atol=0.01)
    head = BoxHead(spaces.Box(2, 6, (2,)), 10)
    head.noise = 0.1
    points = head.act(np.zeros((1, 20_000, 2), np.float32), streams, np.zeros((1, 20_000, 2), np.float32), recorded)
    assert_allclose([*points.mean(0), *np.cov(points.T).ravel()], [4, 4, 0.04, 0, 0, 0.04], atol=0.004)


def test_an_unbounded_action_starts_at_its_bound_and_reaches_far():
    head = BoxHead(spaces.Box(np.float32([5, -np.inf, -np.inf]), np.float32([np.inf, 7, np.inf])), 10)
    means = np.float32([[[0, 0, 0.001], [1, -1, -1], [-1, 1, 0]]])
    actions = head.act(means, new_streams(range(3)), np.zeros_like(means), np.zeros((1, 3), np.float32))
    far = np.sinh(10) / 10
    assert_allclose(actions, [[5, 7, 0.001], [5 + far, 7 - far, -far], [5, 7, 0]], rtol=1e-4)


def rollout_of(rewards, values, next_values, ended, envs=1):
    return Rollout(None, None, None, *map(torch.as_tensor, (rewards, values, next_values, ended)), envs, {})


@pytest.mark.parametrize(("ended", "expected"), [(0.0, [1.5 + 0.25 * 5, 5]), (1.0, [1.5, 5])])
def test_gae_by_hand(ended, expected):
    rollout = rollout_of([[[1.0], [2]]], [[[1.0], [2]]], [[[3.0], [10]]], [[[ended], [0]]])
    assert_allclose(PPO(Share, gamma=0.5, gae_lambda=0.5).advantages(rollout).ravel(), expected)


@pytest.mark.parametrize(("terminates", "value"), [(True, 1), (False, 2)])
def test_the_critic_bootstraps_a_time_out_but_not_an_ending(terminates, value):
    agent = A2C(partial(Share, 1, terminates=terminates), gamma=0.5).learn(10_000)
    assert agent.critic(torch.zeros(1, 1, 1)).sum().item() == pytest.approx(value, abs=0.1)


def test_advantages_are_scaled_together_not_per_user():
    each, nothing = normal(1, 50, 2) * np.float32([100, 1]), np.zeros((1, 50, 2), np.float32)
    combined = each[0] @ [0.25, 0.75]
    batch = PPO(Share).prepare(rollout_of(each, nothing, nothing, nothing[..., :1], 50), one(0.25, 0.75))
    assert_allclose(batch.advantages[0], (combined - combined.mean()) / combined.std(), atol=1e-5)


def test_minibatches_deal_every_sequence_once_and_whole():
    items = minibatch_items(24, 3, 4, 2, 1, new_streams([0, 1]))
    for seed in range(2):
        assert sorted(items[:, seed].ravel()) == list(range(24))
        assert (np.diff(items[:, seed].reshape(2, 4, 3), axis=1) == 3).all()


@pytest.mark.parametrize("capacity", [100, 8])
def test_n_step_returns_stop_at_an_episodes_end(capacity):
    replay, yes = Replay(1, capacity, 1, 1), np.array([True])
    for first, terminates in ((-8, False), (0, False), (4, True)):
        replay.begin(yes, np.float32([[first]]), None)
        for state in range(first + 1, first + 4):
            step = np.array([0]), np.array([[1.0]]), yes & terminates & (state == first + 3), np.float32([[state]])
            replay.add(*step, None, gamma=0.5, n_step=2)
    batch = replay.batch(replay.draw(400, new_streams([0])), 1, Normaliser(1, np.array([False])).scaling)
    found = set(map(tuple, torch.cat([batch.inputs, batch.next_inputs, batch.rewards, batch.discounts], 2)[0].tolist()))
    newest = {(0, 2, 1.5, 0.25), (1, 3, 1.5, 0.25), (2, 3, 1, 0.5), (4, 6, 1.5, 0.25), (5, 7, 1.5, 0), (6, 7, 1, 0)}
    assert found >= newest and len(found) == (9 if capacity == 100 else 6)


def test_an_exploratory_action_is_not_charged_to_the_steps_before_it():
    replay, no = Replay(1, 100, 1, 1), np.array([False])
    replay.begin(~no, np.float32([[0]]), None)
    for state, (action, reward) in enumerate([(0, 1.0), (0, 2.0), (1, -100.0), (0, 4.0)], 1):
        step = np.array([action]), np.array([[reward]]), no, np.float32([[state]]), None
        replay.add(*step, gamma=0.5, n_step=3, policy=np.array([[1.0, 0.0]]))
    batch = replay.batch(replay.draw(100, new_streams([0])), 1, Normaliser(1, np.array([False])).scaling)
    found = set(map(tuple, torch.cat([batch.inputs, batch.next_inputs, batch.rewards, batch.discounts], 2)[0].tolist()))
    assert found == {(0, 2, 2, 0.25), (1, 2, 2, 0.5), (2, 4, -98, 0.25), (3, 4, 4, 0.5)}


@pytest.mark.parametrize(("env", "is_cut"), [(Share, False), ("fair/RandomMDP-v0", True)])
def test_sums_are_cut_only_in_continuing_tasks(env, is_cut):
    replay = DQN(env, n_step=2, final_epsilon=1).learn(18).replay
    assert (replay.slots[0, :16, REACH] == 1).any() == is_cut


def test_values_are_clipped_to_what_each_users_rewards_so_far_could_add_up_to():
    bounds, values = ValueBounds(1, 2), torch.tensor([[[-99.0, -99], [-1, 1], [99, 99]]])
    bounds.clip(one(-3, 1), one(0, 0), gamma=0.5)
    assert bounds.clip(torch.tensor([[[-1.0, 2], [-2, 1]]]), values, gamma=0.5).tolist() == [[[-6, 0], [-1, 1], [0, 4]]]


def test_a_critic_does_not_run_away_in_jams():
    def values_in_a_jam(**settings):
        fixed = {"learning_rate": 0.1, "gamma": 0.99, "rollout_steps": 2, "env_kwargs": {"simulator": "fast"}}
        agent, jam = A2C("fair/TrafficLight-v0", seeds=16, **fixed, **settings), np.full((16, 1, 28), 4, np.float32)
        return np.abs(agent.learn(3_000).critic.predict(jam))

    # Nobody's queue averages 1,000 cars, over the 100 steps that count. Rounding decides which seeds run away, but at
    # this learning rate most do.
    assert values_in_a_jam().max() < 1e5 < values_in_a_jam(clip_values=False).max()


@pytest.mark.parametrize("algorithm", [PPO, IPPO, SOTO, FEN])
def test_the_bounds_are_learned_and_saved(algorithm, tmp_path):
    agent = algorithm("fair/TrafficLight-v0", clip_values=True, env_kwargs={"simulator": "fast"}).learn(1600)
    assert agent.value_bounds.extremes.any()
    agent.save(tmp_path)
    assert_allclose(load(tmp_path).value_bounds.extremes, agent.value_bounds.extremes)


def test_a_jam_scale_multiplies_only_unbounded_values_and_saturates():
    encoder, features = Encoder(spaces.Box(0, np.float32([1, np.inf, np.inf])), 4), np.zeros((1, 3), np.float32)
    encoder.encode([[0.5, np.e - 1, 1e6]], features)
    assert_allclose(features, [[0.5, 4, 6]], rtol=1e-6)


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


@pytest.mark.parametrize(("centring", "lag"), [(0, 20), (0.002, 0)])
def test_a_moving_centre_holds_the_fair_weights_without_a_lasting_lag(centring, lag):
    """Pay of 1 and 2 ties at ω = (2/3, 1/3). From p = 1/2, with 1/η = 30, only a lag of 20 gives that."""
    policy = SteeredDQN(Share, welfare=MaxMin(2), steering_steps=300, value_scale=10, centring=centring).policy()
    policy.reset([0])
    pay, totals = np.diag([1.0, 2.0]), np.zeros(2)
    for _ in range(5000):
        rewards = pay[(policy.actor.weights() @ pay).argmax()]
        policy.observe(rewards)
        totals += rewards
    assert totals[1] - totals[0] == pytest.approx(lag, abs=2)
