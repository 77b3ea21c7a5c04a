"""What a user's domain declares reaches every score, as ours does."""

import json
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from click.testing import CliRunner
from gymnasium import spaces
from numpy.testing import assert_allclose

import fair_envs
from fair_envs.cli import main
from fair_envs.evaluation.rollouts import evaluation_seeds
from fair_envs.evaluation.tuning import tune
from fair_envs.leaderboard import Task
from fair_envs.leaderboard.anchors import compute
from fair_envs.views.batch import describe
from fair_envs.welfare import MaxMin

CAKE, HALVE = "test/Cake-v0", -7


class Cake(fair_envs.Dynamics):
    """Each step's cake is cut at a tenth. An episode lasts 2 to 5 steps."""

    users, description = ("left", "right"), "Two share a cake."
    criterion, ex_post, commands = "total", True, (HALVE,)

    def __init__(self, num_envs):
        super().__init__(num_envs)
        self.observation_space, self.action_space = spaces.Box(0, 1, (1,)), spaces.Discrete(11)
        self.reward_space = spaces.Box(0, 1, (2,), np.float64)
        self.steps, self.ends, self.terminated = np.zeros(num_envs), np.zeros(num_envs), np.zeros(num_envs, bool)

    def reset(self, rows):
        self.steps[rows], self.ends[rows], self.terminated[rows] = 0, 2 + self.uniform(1, rows)[:, 0] // 0.25, False

    def step(self, actions):
        self.steps += 1
        self.terminated[:] = self.steps >= self.ends
        left = np.where(actions == HALVE, 0.5, actions / 10)
        return np.column_stack([left, 1 - left])

    def observe(self):
        return np.zeros((self.num_envs, 1), np.float32)

    def extras(self, rows):
        steps = self.steps[rows]
        return {"cakes": steps, "long": np.where(steps > 3, steps, np.nan), "plates_used": np.outer(steps, [1, 2])}

    def heuristics(self):
        def cut(at=9):
            return lambda seen: np.full(len(seen), at)

        return {"cut": cut, "halve": partial(cut, HALVE)}

    def tune(self, search):
        return search.best_of([{"name": "cut", "at": at} for at in range(11)])

    def optimum(self, welfare, horizon):
        return np.full(2, 1.75), self.heuristics()["halve"]()


fair_envs.register(CAKE, Cake)


@pytest.mark.parametrize(
    "env", [CAKE, lambda: fair_envs.AccruedReward(gym.make(CAKE)), partial(fair_envs.parallel_env, CAKE)]
)
def test_criterion_commands_and_extras_pass_through_wrappers_and_factories(env):
    single, lengths = gym.make(CAKE), []
    for seed in evaluation_seeds(0, 300):
        single.reset(seed=seed)
        lengths.append(next(step for step in range(1, 9) if single.step(0)[2]))
    lengths = np.array(lengths)
    policy = fair_envs.from_local(lambda seen: np.full((len(seen), 1), HALVE))
    score = fair_envs.evaluate(policy, env, episodes=300)
    assert_allclose(score.returns, np.outer(lengths, [0.5, 0.5]))
    assert_allclose(score.episode_extras["cakes"], lengths)
    assert_allclose(score.extras["long"], lengths[lengths > 3].mean())
    assert_allclose(score.subset(["right"]).extras["plates_used"], [2 * lengths.mean()])
    assert score.ex_post and describe(env).description == "Two share a cake."


def test_a_command_may_stand_beside_ordinary_actions():
    envs = gym.make_vec(CAKE, 2)
    envs.reset(seed=0)
    assert envs.step([HALVE, 10])[1].tolist() == [[0.5, 0.5], [1, 0]]
    with pytest.raises(ValueError, match="action -8"):
        envs.step([HALVE, -8])


def test_eval_prints_the_extras():
    def call(*more):
        return CliRunner().invoke(main, ["eval", "halve", "cut", "--on", CAKE, *more], catch_exceptions=False).output

    extras = json.loads(call("--json"))["runs"][0]["extras"]
    assert extras["plates_used"] == pytest.approx([extras["cakes"], 2 * extras["cakes"]])
    (line,) = (line for line in call().splitlines() if line.startswith("plates used: right"))
    assert line.split()[-2:] == [f"{2 * extras['cakes']:.4g}"] * 2


def test_the_tuner_and_the_optimum_are_the_domains():
    assert tune(CAKE, welfare=MaxMin(2)) == {"name": "cut", "at": 5}
    assert fair_envs.optimum(CAKE).welfare == 1.75
    cases = [(CAKE, {}), ("fair/MatthewEffect-v0", {}), ("fair/DataCenter-v0", {"traffic": "bursty"})]
    assert [describe(*case).has_optimum for case in cases] == [True, False, False]
    assert tune("fair/JobScheduling-v0", episodes=3)["name"] == "take-turns"


class Orchard(fair_envs.Dynamics):
    """Picking pays 1 at once. Waiting pays 3 at the second and last step."""

    users = ("owner",)

    def __init__(self, num_envs):
        super().__init__(num_envs)
        self.observation_space, self.action_space = spaces.Box(0, 1, (1,)), spaces.Discrete(2)
        self.reward_space, self.late = spaces.Box(0, 3, (1,), np.float64), np.zeros((num_envs, 1), np.float32)

    def reset(self, rows):
        self.late[rows] = 0

    def step(self, waits):
        rewards = np.where(self.late, 3.0 * waits[:, None], 1.0 - waits[:, None])
        self.late[:] = 1
        return rewards

    def observe(self):
        return self.late

    def heuristics(self):
        return {"rule": lambda waits=0: lambda seen: np.full(len(seen), waits)}

    def tune(self, search):
        return search.best_of([{"name": "rule", "waits": waits} for waits in (0, 1)])


fair_envs.register("test/Orchard-v0", Orchard, 2)


@pytest.mark.parametrize(("options", "best"), [({}, 1.5), ({"criterion": "discounted", "gamma": 0.1}, 1)])
def test_a_tasks_best_is_searched_under_the_tasks_criterion(options, best):
    task = Task("orchard", "test/Orchard-v0", best="tuned", **options)
    assert compute(task)["best"]["welfare"] == pytest.approx(best)
