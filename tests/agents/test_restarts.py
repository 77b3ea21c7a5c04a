"""The restarts that every agent can have."""

import gymnasium as gym
import numpy as np
import pytest
from pettingzoo.test import parallel_api_test

import fair_envs
from fair_envs.wrappers.restarts import Restarts, with_restarts

TRAFFIC, ENDLESS = "fair/TrafficLight-v0", "fair/RandomMDP-v0"


@pytest.mark.parametrize(("budget", "patience"), [(None, 30), (10**9, 15), (1, 50)])
def test_a_starved_junction_restarts_after_the_patience(budget, patience):
    env = Restarts(gym.make(TRAFFIC, simulator="fast"), budget=budget)
    env.reset(seed=0)
    jammed, truncated = [], False
    while not truncated:
        *_, truncated, info = env.step(0)
        jammed.append(info["jammed"])
    assert patience - 5 < len(jammed) - jammed.index(True) <= patience + 5


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_cut_looks_like_a_time_limit_in_each_autoreset_mode(mode):
    species = "fair/SpeciesConservation-v0"
    cut = with_restarts(gym.make_vec(species, 1, autoreset_mode=mode), every=4)
    limited = gym.make_vec(species, 1, autoreset_mode=mode, max_episode_steps=4)
    for envs in (cut, limited):
        envs.reset(seed=0)
    for step in range(7):
        (*ours, our_info), (*theirs, their_info) = cut.step([1]), limited.step([1])
        for our, their in zip(ours, theirs, strict=True):
            np.testing.assert_array_equal(our, their)
        if step == 3 and mode == "SameStep":
            np.testing.assert_array_equal(our_info["final_obs"][0], their_info["final_obs"][0])


def test_rows_take_turns_and_a_scheduled_task_is_left_whole():
    def cuts(name, **options):
        envs = with_restarts(gym.make_vec(name, 3, autoreset_mode="Disabled", **options), every=6)
        envs.reset(seed=0)
        return [np.flatnonzero(envs.step([0] * 3)[3]).tolist() for _ in range(6)]

    assert cuts(ENDLESS) == [[], [1], [], [2], [], [0]]
    assert cuts(TRAFFIC, simulator="fast") == [[]] * 6


def test_a_team_is_cut_together():
    env = with_restarts(fair_envs.parallel_env("fair/JobScheduling-v0"), every=3)
    env.reset(seed=0)
    ends = [set(env.step(dict.fromkeys(env.agents, 0))[3].values()) for _ in range(3)]
    assert ends == [{False}, {False}, {True}] and not env.agents
    parallel_api_test(env)


def test_the_step_that_restarts_a_team_pays_no_user():
    teams = with_restarts(fair_envs.parallel_vec("fair/DataCenter-v0", 1), every=3)
    teams.reset(seed=0)
    paid = [teams.step(np.full((1, 16, 1), 0.2))[4]["user_rewards"].any() for _ in range(4)]
    assert paid == [True, True, True, False] and not teams.own_rewards().any()
