"""ERAM and Welfare Q-learning, against cases worked by hand."""

from functools import partial

import numpy as np
import pytest
import torch
from gymnasium import spaces
from numpy.testing import assert_allclose, assert_array_equal
from toys import Share

from baselines import ERAM, QBatch, WelfareQ, load
from baselines.checkpoints.saving import saved_arrays
from fair_envs.welfare import G3F, MaxMin, Welfare

THREE_ACTIONS = partial(Share, action_space=spaces.Discrete(3))


def test_erams_weights_by_hand():
    # The returns' mean size is 2, so τ = 1 / ln 4, and the second user leads by 2 ln 4 in units of τ.
    agent = ERAM(Share, temperature=0.5 / np.log(4), inertia=0.5)
    returns = np.array([[1.0, 3.0]])
    assert_allclose(agent.weights(returns), [[4 / 5, 1 / 5]])
    assert_allclose(agent.weights(100 * returns), [[8 / 9, 1 / 9]])  # √4 · 4, in any unit of reward.
    assert_allclose([agent.weights(returns) for _ in range(50)][-1], [[16 / 17, 1 / 17]])


def test_eram_counts_an_entitlement_as_so_many_equal_users():
    copied = type("Four", (Share,), {"reward_space": spaces.Box(0, 2, (4,))})
    entitled, equal = ERAM(Share, welfare=G3F([3, 1])), ERAM(copied)
    for returns in np.random.default_rng(0).normal(size=(5, 1, 2)):
        each = equal.weights(returns[:, [0, 0, 0, 1]])
        assert_allclose(entitled.weights(returns), [[each[0, :3].sum(), each[0, 3]]])


def test_erams_weights_survive_extremes():
    agent = ERAM(Share, temperature=1e-6, inertia=0)
    assert_array_equal(agent.weights(np.array([[1.0, 2.0]])), [[1, 0]])
    assert_array_equal(agent.weights(np.array([[2.0, 1.0]])), [[0, 1]])
    assert_array_equal(agent.weights(np.zeros((1, 2))), [[0.5, 0.5]])
    assert_array_equal(ERAM(Share, welfare=G3F([1, 0]), temperature=1e-6).weights(np.array([[9.0, 0.0]])), [[1, 0]])


def test_welfare_qs_target_ignores_the_reward_when_it_picks():
    agent, table = WelfareQ(THREE_ACTIONS, welfare=MaxMin(2)), torch.tensor([[[[8.0, 0], [0, 8], [3, 3]]]])
    agent.q, agent.target_q = lambda _: table, lambda _: 10 * table
    batch = QBatch(None, torch.tensor([[2]]), torch.tensor([[[2.0, 0]]]), torch.tensor([[[0.5]]]), None, None)
    assert agent.target(batch).tolist() == [[[17, 15]]]


class Capped(Welfare):
    """It depends on scale."""

    def __call__(self, v):
        return np.minimum(v, 1).sum(axis=-1)

    def gradient(self, v):
        return 1.0 * (np.asarray(v) < 1)


def actor_after(rewards, env=THREE_ACTIONS, **options):
    """With γ = 1/2, and actions that are worth (8, 0), (0, 8) and (3, 3)."""
    actor = WelfareQ(env, gamma=0.5, **options).begin_acting(0, [0])
    actor.network.predict = lambda _: np.float32([[[[8, 0], [0, 8], [3, 3]]]])
    for reward in rewards:
        actor.add_rewards(np.array([reward], float))
    return actor


@pytest.mark.parametrize(
    ("options", "values", "action"),
    [
        ({"welfare": MaxMin(2)}, [[10, 0], [2, 8], [5, 3]], 2),
        ({"welfare": MaxMin(2), "discounts_time": True}, [[3.5, 0], [1.5, 2], [2.25, 0.75]], 1),
        ({"welfare": G3F([9, 1])}, [[10, 0], [2, 8], [5, 3]], 0),
    ],
)
def test_welfare_q_acts_on_the_reward_so_far_by_hand(options, values, action):
    actor = actor_after([[1, 0], [1, 0]], **options)
    assert_allclose(actor.values(), [values])
    assert actor.probabilities().argmax() == action
    actor.forget(np.ones(1, bool))
    assert_allclose(actor.values(), [[[8, 0], [0, 8], [3, 3]]])


def test_welfare_q_shows_an_average_to_a_function_that_depends_on_scale():
    options = {"env_kwargs": {"n_users": 2, "n_actions": 3}, "welfare": Capped([1, 1])}
    actor = actor_after([[1, 0], [1, 0]], "fair/RandomMDP-v0", **options)
    # Two steps are gone, and Q holds two more.
    assert_allclose(actor.agent.in_criterion_units(actor.values()), np.array([[[10, 0], [2, 8], [5, 3]]]) / 4)


def test_welfare_q_still_tells_actions_apart_late_in_an_episode():
    actor = actor_after([[1, 0]] * 2000, welfare=G3F([1, 1]), discounts_time=True)
    assert actor.probabilities().tolist() == [[0, 1, 0]]


@pytest.mark.parametrize(
    ("algorithm", "settings", "steps"),
    [
        (ERAM, {"n_envs": 4, "rollout_steps": 20, "return_window": 1, "inertia": 0.5, "learning_rate": 1e-3}, 4000),
        (WelfareQ, {"learning_starts": 50, "learning_rate": 3e-3}, 1500),
    ],
)
def test_they_share_unequal_pay_and_go_on_from_a_checkpoint(algorithm, settings, steps, tmp_path):
    """The second user is paid double, so max-min serves the first two times in three, and each gets 13.3."""
    env = partial(Share, pay=(1, 2))
    agent = algorithm(env, welfare=MaxMin(2), seeds=2, **settings).learn(steps, out=tmp_path)
    assert min(score.welfare for score in agent.evaluate()) > 11
    loaded = load(tmp_path, env=env).learn(160)
    assert type(loaded) is algorithm
    for name, array in saved_arrays(agent.learn(160)).items():
        assert_array_equal(saved_arrays(loaded)[name], array, name)
