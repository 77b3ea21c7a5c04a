"""The rules of the taxi, random MDPs, job scheduling and the Matthew effect."""

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse.csgraph import connected_components

import fair_envs
from fair_envs.envs.acting_users import MOVES
from fair_envs.envs.tabular.random_mdp import random_table
from fair_envs.envs.tabular.taxi import DROP, LEFT, PICK_UP, RIGHT, UP


@pytest.mark.parametrize("agents", [10, 65, 300, 1000])
def test_matthews_neighbours_are_the_nearest_however_the_agents_crowd(agents):
    teams, random = fair_envs.parallel_vec("fair/MatthewEffect-v0", 2, n_agents=agents), np.random.default_rng(agents)
    teams.reset(seed=0)
    for step in range(60):  # The second row piles up on a wall, and then in a corner.
        seen = teams.step([random.integers(5, size=agents), np.full(agents, 1 if step < 30 else 3)])[0]
        if step % 10 == 9:
            places = seen[..., :2].astype(float)
            apart = np.linalg.norm(places[:, :, None] - places[:, None], axis=3) + 9 * np.eye(agents)
            found = np.take_along_axis(apart, teams.neighbours(), 2)
            np.testing.assert_allclose(found, np.sort(apart)[..., :3], rtol=1e-6)
            np.testing.assert_array_equal(seen[0, :, 6:10], seen[0, teams.neighbours()[0, :, 0], :4])


def test_a_taxi_ride_worked_by_hand():
    env = gym.make("fair/Taxi-v0")
    env.reset(seed=0)
    for action in [UP] * 6 + [LEFT] * 6:
        env.step(action)
    ride = [
        (DROP, [0, 0, 0], [-10] * 3),
        (PICK_UP, [0, 0, 1], [0] * 3),
        (PICK_UP, [0, 0, 1], [-10] * 3),
        (DROP, [0, 0, 0], [-10] * 3),
        (PICK_UP, [0, 0, 1], [0] * 3),
        *((RIGHT, [0, column, 1], [0] * 3) for column in range(1, 5)),
        (DROP, [0, 4, 0], [30, 0, 0]),
    ]
    for action, observation, reward in ride:
        assert [part.tolist() for part in env.step(action)[:2]] == [observation, reward]


@pytest.mark.parametrize("instance", range(5))
@pytest.mark.parametrize("branching", [1, 3])
def test_random_mdps_communicate(instance, branching):
    table, graph = random_table(n_users=64, branching=branching, instance=instance), np.zeros((30, 30))
    graph[np.arange(30)[:, None, None], table.successors] = 1
    assert connected_components(graph, connection="strong")[0] == 1
    assert table.rewards.min() >= 0 and table.rewards.max() <= 1
    assert (np.diff(np.sort(table.successors)) > 0).all()


def test_own_arrays_are_sampled_with_their_probabilities():
    transitions = [[[0.2, 0.0, 0.8]], [[0, 1, 0]], [[1, 0, 0]]]
    options = {"transitions": transitions, "rewards": np.eye(3)[:, None], "start": [1, 0, 0], "users": list("abc")}
    score = fair_envs.evaluate(lambda seen: np.zeros(len(seen), int), "fair/RandomMDP-v0", env_kwargs=options)
    assert score.users == ("a", "b", "c")
    assert_allclose(score.mean, [1 / 1.8, 0, 0.8 / 1.8], atol=0.005)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("Taxi", {"size": 4}, "stay on the 4 by 4"),
        ("Taxi", {"routes": [[(0, 0), (1, 1)], [(0, 0), (2, 2)]]}, "same cell"),
        ("RandomMDP", {"transitions": [[[0.5]]], "rewards": [[[1]]]}, r"transitions\[0, 0\]"),
        ("RandomMDP", {"transitions": [[[1]]], "rewards": [[1]]}, "rewards must have shape"),
        ("RandomMDP", {"n_states": 100_000, "n_users": 1_000}, "50,000,000"),
        ("JobScheduling", {"n_agents": 25}, "n_agents"),
        ("DataCenter", {"k": 5}, "even"),
    ],
)
def test_bad_options_are_named(name, options, cause):
    with pytest.raises(ValueError, match=cause):
        gym.make(f"fair/{name}-v0", **options)


def test_job_moves_follow_the_stated_rule():
    env, rng = gym.make("fair/JobScheduling-v0", n_agents=9), np.random.default_rng(0)
    seen = np.rint(env.reset(seed=0)[0].reshape(9, 13) * 4).astype(int)
    cells, resource = [tuple(cell) for cell in seen[:, :2]], tuple(seen[0, :2] + seen[0, 2:4])
    assert min(resource) >= 1 and max(resource) <= 3
    for actions in rng.integers(5, size=(300, 9)):
        blocked = set(cells)
        for agent, action in enumerate(actions):
            target = tuple(cells[agent] + MOVES[action])
            if min(target) >= 0 and max(target) < 5 and target not in blocked:
                cells[agent] = target
                blocked.add(target)
        observation, reward, *_ = env.step(actions)
        local = observation.reshape(9, 13)
        assert_allclose(local[:, :2] * 4, cells)
        assert_array_equal(
            local[:, 4:], [[(y + a, x + b) in cells for a in (-1, 0, 1) for b in (-1, 0, 1)] for y, x in cells]
        )
        assert_array_equal(reward, [cell == resource for cell in cells])


def test_taking_turns_nears_equal_shares():
    policy = fair_envs.heuristic("fair/JobScheduling-v0", "take-turns")
    assert 0.24 < fair_envs.evaluate(policy, "fair/JobScheduling-v0").min <= 0.25


def test_a_contested_resource_goes_to_the_nearest_agent():
    env = gym.make("fair/MatthewEffect-v0", n_agents=4, n_resources=1)
    env.reset(seed=0)
    dynamics = env.unwrapped.dynamics
    dynamics.bodies[0] = [[0.5, 0.4, 0.15, 0.16], [0.5, 0.52, 0.03, 0.04], [0, 0, 0.01, 0.02], [0.9, 0.99, 0.04, 0.05]]
    dynamics.resources[0] = 0.5
    observation, reward, *_ = env.step([0, 0, 2, 4])
    assert reward.tolist() == [0, 1, 0, 0]
    expected = [[0.5, 0.4, 0.15, 0.16], [0.5, 0.52, 0.035, 0.045], [0.02, 0, 0.01, 0.02], [0.9, 1, 0.04, 0.05]]
    assert_allclose(observation.reshape(4, 18)[:, :4], expected, atol=1e-6)


def test_matthew_agents_see_their_nearest_neighbours():
    env = gym.make("fair/MatthewEffect-v0")
    for seed in range(10):
        local, resources = env.reset(seed=seed)[0].reshape(10, 18), env.unwrapped.dynamics.resources[0]
        for own in local:
            nearest = np.linalg.norm(local[:, :2] - own[:2], axis=1).argsort()[1:4]
            assert_array_equal(own[6:], local[nearest, :4].ravel())
            assert_allclose(own[4:6], min(resources - own[:2], key=np.linalg.norm))


@pytest.mark.parametrize(("quotas", "ratio"), [(None, 1), ([1.3] * 2 + [1] * 8, 1.3)])
def test_matthews_posts_share_by_their_quotas_and_waste_little(quotas, ratio):
    posts = fair_envs.heuristic("fair/MatthewEffect-v0", "posts", handicap=0.2, quotas=quotas)
    returns = fair_envs.evaluate(posts, "fair/MatthewEffect-v0", episodes=8).returns
    assert_allclose(returns[:, :2].mean(axis=1) / returns[:, 2:].mean(axis=1), ratio, rtol=0.04)
    assert returns.sum(axis=1).min() > 2.2  # Of the 3 resources a step.
