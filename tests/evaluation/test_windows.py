"""Fairness over time, on episodes short enough to work by hand."""

import json

import gymnasium as gym
import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from pettingzoo import ParallelEnv

import fair_envs
from fair_envs.cli import main
from fair_envs.evaluation import windows
from fair_envs.welfare import G3F, MaxMin, Nash, Utilitarian

TURNS = [[1, 0], [1, 0], [0, 1], [0, 1], [1, 1]]
ONE = gym.spaces.Discrete(1)


class Script(gym.Env):
    """Pays the rewards of one of its scripts, which the seed picks."""

    observation_space = action_space = ONE

    def __init__(self, *scripts):
        self.scripts, self.reward_space = scripts, gym.spaces.Box(-9, 9, np.shape(scripts[0])[1:])

    def reset(self, *, seed=None, options=None):
        self.left = list(self.scripts[(seed or 0) % len(self.scripts)])
        return 0, {}

    def step(self, action):
        return 0, np.array(self.left.pop(0), float), not self.left, False, {}


def play(*scripts, **options):
    options = {"episodes": 1, "criterion": "average", "welfare": MaxMin(len(scripts[0][0])), **options}
    return fair_envs.evaluate(np.zeros_like, lambda: Script(*scripts), **options)


def test_taking_turns_is_fair_only_over_a_long_enough_window():
    score = play(TURNS, window=2)
    assert_allclose(score.window_returns, [[[1, 0], [0, 1], [1, 1]]])
    # Only the last window is fair, and it has one of the five steps.
    assert (score.window_welfare, score.ex_post_welfare, score.objective) == pytest.approx((0.2, 0.6, 0.6))
    assert play(TURNS, window=3).window_welfare == pytest.approx(3 / 5 * 1 / 3 + 2 / 5 * 1 / 2)
    assert [play(TURNS, window=steps).window_welfare for steps in (5, 10**12)] == pytest.approx([0.6, 0.6])
    assert play(TURNS, window=2, criterion="total").window_welfare == pytest.approx(1)
    assert play(TURNS, window=2, criterion="discounted", gamma=0.5).window_welfare == pytest.approx(0.5**4)
    assert score.subset(score.users[:1]).window_welfare == pytest.approx(0.6)
    assert "welfare over time (2 steps)" in repr(score) and "over time" not in repr(play(TURNS))


@pytest.mark.parametrize("criterion", ["average", "total", "discounted"])
@pytest.mark.parametrize("users", [3, 300])
def test_uneven_episodes_count_once_and_longer_windows_are_never_less_fair(criterion, users):
    random = np.random.default_rng(users)
    scripts = [random.normal(size=(steps, users)) for steps in (1, 4, 7, 13)]
    options = {"episodes": 19, "criterion": criterion, "gamma": 0.8, "welfare": G3F(random.uniform(1, 2, users))}
    scores = [play(*scripts, window=steps, **options) for steps in (1, 2, 4, 16)]
    figures = [score.window_welfare for score in scores]
    assert figures == sorted(figures) and figures[-1] == pytest.approx(scores[0].ex_post_welfare)
    assert_array_equal(scores[1].returns, play(*scripts, **options).returns)
    assert_array_equal((~np.isnan(scores[2].window_returns[..., 0])).sum(axis=1), np.ceil(scores[2].lengths / 4))
    linear = play(*scripts, window=3, **{**options, "welfare": Utilitarian(np.ones(users))})
    assert linear.window_welfare == pytest.approx(linear.welfare)


@pytest.mark.parametrize("gamma", [0, 0.01, 1])
def test_a_discount_that_underflows_leaves_the_late_windows_out(gamma):
    score = play([[1, 2]] * 200, window=10, criterion="discounted", gamma=gamma)
    assert score.window_welfare == pytest.approx(score.welfare)


def test_a_user_who_has_left_gets_nothing():
    class Leaving(ParallelEnv):
        possible_agents = ["stays", "leaves"]
        observation_space = action_space = staticmethod(lambda agent: ONE)

        def reset(self, seed=None, options=None):
            self.agents, self.steps = list(self.possible_agents), 0
            return dict.fromkeys(self.agents, 0), {}

        def step(self, actions):
            self.steps += 1
            ended = {agent: self.steps == {"stays": 4, "leaves": 2}[agent] for agent in self.agents}
            self.agents = [agent for agent in ended if not ended[agent]]
            return dict.fromkeys(ended, 0), dict.fromkeys(ended, 1), ended, dict.fromkeys(ended, False), {}

    policy = fair_envs.from_parallel(lambda seen: dict.fromkeys(seen, 0))
    score = fair_envs.evaluate(policy, Leaving, episodes=2, criterion="average", window=2)
    assert_array_equal(score.window_returns, [[[1, 1], [1, 0]]] * 2)


def test_what_cannot_be_measured_is_named(monkeypatch):
    with pytest.raises(ValueError, match="no windows"):
        play(TURNS).window_welfare  # noqa: B018
    with pytest.raises(ValueError, match="non-negative utilities, but .*1 has -1"):
        play([[1, -1], [1, 3]], window=1, welfare=Nash([1, 1])).window_welfare  # noqa: B018
    for wrong in (0, 2.5):
        with pytest.raises(ValueError, match="window must be"):
            play(TURNS, window=wrong)
    monkeypatch.setattr(windows, "MAX_VALUES", 9)
    with pytest.raises(ValueError, match="choose a longer window"):
        play(TURNS, window=1)


def test_the_command_shows_windows_and_fronts():
    command = "eval greedy take-turns random --on fair/JobScheduling-v0 --episodes 3 --window 50"
    found = json.loads(CliRunner().invoke(main, [*command.split(), "--json"]).stdout)
    turns = found["runs"][1]
    assert turns["window_welfare"] < turns["ex_post_welfare"] and "random" not in found["pareto"]
    assert np.shape(turns["seeds"][0]["window_returns"]) == (3, 20, 4)
    printed = CliRunner().invoke(main, command.split()).stdout
    assert "welfare over time (50 steps)" in printed and f"Lorenz front: {', '.join(found['lorenz'])}" in printed
