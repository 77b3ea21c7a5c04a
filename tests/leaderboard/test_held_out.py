"""Held-out tests, windows and training distributions."""

import pickle

import cloudpickle
import gymnasium as gym
import numpy as np
import pytest

from fair_envs import leaderboard
from fair_envs.leaderboard import TASKS, Job, Task, anchors
from fair_envs.leaderboard.results import read_folder
from fair_envs.leaderboard.selection import select
from fair_envs.welfare import G3F
from tests.leaderboard.ponds import Dial, Stocked

TESTS = {
    "second": {"entitlements": [1, 9]},
    "rich": {"env_kwargs": {"fish": 7777}},
    "three": {"env_kwargs": {"users": 3}, "entitlements": [1, 1, 1]},
}
POND = Task("pond", Stocked, [9, 1], welfare="utilitarian", episodes=2, window=2, tests=TESTS, floor=0, best=40)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    (result,) = leaderboard.run(Dial, POND, steps=8, seeds=2, out=folder, workers=1, progress=False)
    return folder, result


def test_one_run_is_scored_on_each_condition_with_the_policy_for_its_welfare(study):
    folder, result = study
    (stored,), _ = read_folder(folder)
    assert stored == result and [one.task.title for one in stored.conditions()][:2] == ["pond", "pond/second"]
    means = {one.task.test: one.scores()[0].mean.tolist() for one in stored.conditions()}
    # Four steps, in which action a gives a to the first user and the rest of the fish to each of the others.
    assert means == {"": [20, 4], "second": [0, 24], "rich": [20, 4 * 7772], "three": [20, 4, 4]}
    assert [one.seeds[1].steps for one in stored.conditions()] == [8] * 4
    assert stored.scores()[0].window_returns.shape == (2, 2, 2)
    assert [one.task.anchors["best"]["welfare"] for one in stored.conditions()[:1]] == [40]


def test_nothing_of_a_held_out_condition_reaches_training(study):
    """`Dial` fails if what it is handed holds a test, and its curve would show a step in a test's env."""
    assert b"7777" in repr(pickle.loads(cloudpickle.dumps(POND)).tests).encode()
    for seed in study[1].seeds:
        assert not seed.has_failed and np.sum(seed.curve_rewards, axis=1).tolist() == [24, 24]
    with pytest.raises(AssertionError):
        Dial(Job(POND, [0], 8, {}))


def test_tuning_never_makes_a_test_s_env(tmp_path):
    task = POND.replace(tests={"broken": {"env_kwargs": {"fish": -1}}})
    best = leaderboard.tune(Dial, task, space={"most": [2, 4]}, steps=8, seeds=1, out=tmp_path, workers=1)
    assert best == {"Dial": {"most": 4}}
    assert not any(result.tests for result in read_folder(tmp_path / "results")[0])
    with pytest.raises(ValueError, match="the test pond/broken: a pond needs fish"):
        leaderboard.run(Dial, task, out=tmp_path)


def test_other_tests_make_another_experiment(study):
    with pytest.raises(ValueError, match="held-out tests have changed"):
        leaderboard.run(Dial, POND.replace(tests={}), steps=8, seeds=2, out=study[0], workers=1)


def test_each_test_has_its_own_floor_and_best():
    two = {"transitions": [[[1], [1]]], "rewards": [[[1, 0], [0, 3]]], "max_episode_steps": 50}
    tests = {"first": {"entitlements": [1, 0]}, "second": {"entitlements": [0, 1]}}
    task = Task("two", "fair/RandomMDP-v0", [1, 1], welfare="maxmin", env_kwargs=two, episodes=2)
    assert anchors.compute(task)["best"]["welfare"] == pytest.approx(0.75)
    found = [anchors.compute(one) for one in task.replace(welfare="g3f", tests=tests).conditions()[1:]]
    assert [one["best"]["welfare"] for one in found] == pytest.approx([1, 3])
    assert [one["floor"]["welfare"] for one in found] == pytest.approx([0.5, 1.5], rel=0.3)


def test_a_specialist_trains_on_its_condition_in_the_training_simulator():
    mix = [{"simulator": "fast", "reward": reward} for reward in ("waiting", "per_vehicle")]
    task = Task("t", "fair/TrafficLight-v0", training_kwargs=mix, tests={"a": {"env_kwargs": {"reward": "waiting"}}})
    assert task.conditions()[1].training_kwargs == {"simulator": "fast"}


def test_a_tasks_file_takes_tests_and_a_training_distribution(tmp_path):
    (path := tmp_path / "tasks.toml").write_text(
        '[mine]\nbase = "species-conflict"\nby_windows = "true"\n'
        'training_kwargs = [{ functional_response = "linear-3" }, { functional_response = "linear-4" }]\n'
        '[mine.tests.otters]\nEntitlements = "otters=90%,*=10%"\n'
        '[mine.tests.hungry]\nenv_kwargs = { functional_response = "hyperbolic-1" }\n'
    )
    ((task, otters, hungry),) = (task.conditions() for task in select(path))
    assert len(task.training_mix) == 2 and task.by_windows and otters.welfare.p == pytest.approx([0.9, 0.1])
    assert hungry.options(training=True)["functional_response"] == "hyperbolic-1"
    path.write_text(path.read_text().replace("hyperbolic-1", "steep"))
    with pytest.raises(ValueError, match="line 5: the test hungry: .*steep"):
        select(path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tests": ["a"]}, "tests must be a table"),
        ({"tests": {"a": [1, 3]}}, "the test a must be a table"),
        ({"tests": {"": {}}}, "name must be text"),
        ({"tests": {"a": {"demand": 1}}}, "test key"),
        ({"training_kwargs": []}, "1 to 100 tables"),
        ({"training_kwargs": [{}, {"users": 3}]}, "change the users"),
        ({"by_windows": True}, "needs a window"),
    ],
)
def test_bad_conditions_are_refused_by_name(arguments, message):
    with pytest.raises(ValueError, match=message):
        Task("pond", Stocked, **arguments).facts  # noqa: B018


def _paying(amount):
    return {"rewards": np.full((1, 2, 2), amount)}


@pytest.mark.parametrize(
    "task",
    [
        Task("outside", Stocked, training_kwargs=[{"fish": 1}, {"fish": 0.5}]),
        Task(
            "domain",
            "fair/RandomMDP-v0",
            env_kwargs={"transitions": [[[1], [1]]], "max_episode_steps": 4, **_paying(9)},
            training_kwargs=[_paying(1), _paying(0.5)],
        ),
    ],
    ids=lambda task: task.name,
)
def test_each_training_episode_draws_one_variant(task):
    def episodes(seeds):
        envs = Job(task, seeds, 10_000, {}).make_vec(2 * len(seeds), gym.vector.AutoresetMode.DISABLED)
        zeros = np.zeros(2 * len(seeds), int)
        return np.array([envs.reset() and [envs.step(zeros)[1][:, 1] for _ in range(4)] for _ in range(100)])

    paid = episodes([0, 1])
    assert set(paid.flat) == {0.5, 1} and (paid == paid[:, :1]).all()
    assert np.all(np.abs((paid[:, 0] == 1).mean(axis=0) - 0.5) < 0.2)
    np.testing.assert_array_equal(episodes([1]), paid[..., 2:])


def test_a_team_sees_its_own_variant_of_a_mix():
    task = TASKS["datacenter-tiers"].replace(training_kwargs=[{"reward": "goodput"}, {"reward": "allocation"}])

    def rewards(task):
        teams = Job(task, [0], 1000, {}).parallel_vec(16, agent_reward="own")
        teams.reset()
        return [teams.step(np.ones(teams.action_space.shape))[1] for _ in range(20)][-1].sum(axis=1).round(6)

    alone = {rewards(task.replace(training_kwargs=part))[0] for part in task.training_mix}
    assert len(alone) == 2 and set(rewards(task)) == alone


def test_a_task_scored_by_windows_has_anchors_by_windows():
    task = Task("t", "fair/Taxi-v0", welfare=G3F([1, 1, 1]), floor=0, episodes=2, env_kwargs={"max_episode_steps": 200})
    whole, windows = (anchors.compute(one, range(1)) for one in (task, task.replace(window=10, by_windows=True)))
    assert whole["exact"] and not windows["exact"] and windows["best"]["welfare"] < 0.8 * whole["best"]["welfare"]
    assert task.welfare(np.array(windows["best"]["returns"])).mean() == pytest.approx(windows["best"]["welfare"])
