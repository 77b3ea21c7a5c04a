import os
import signal

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from processes import descriptors, eventually, is_running, script

import fair_envs
from fair_envs.envs.traffic import sumo_pool
from fair_envs.envs.traffic.junction import scenario
from fair_envs.envs.traffic.junction.arrivals import ARRIVED
from fair_envs.envs.traffic.junction.heuristics import FixedCycle
from fair_envs.evaluation.tuning import tune_linear_controller
from fair_envs.support.errors import SimulatorError
from fair_envs.welfare import G3F

ID, DAY = "fair/TrafficLight-v0", "fair/TrafficLightNonStationary-v0"
FAST = {"simulator": "fast"}
NOBODY = dict.fromkeys(scenario.APPROACHES, (0, 0, 0))
both = pytest.mark.parametrize("simulator", ["sumo", "fast"])


@pytest.mark.parametrize(
    ("name", "waiting"),
    [
        ("random", (39, 141, 1.2, 96)),
        ("fixed-cycle", (6.86, 5.39, 1.60, 4.01)),
        ("longest-queue", (8.03, 6.11, 0.93, 3.31)),
        ("max-pressure", (7.16, 3.33, 1.47, 3.27)),
    ],
)
def test_check_values_on_sumo_and_the_twin_beside_it(name, waiting):
    policy = fair_envs.heuristic(ID, name)
    sumo, twin = (-fair_envs.evaluate(policy, ID, episodes=20, env_kwargs=options).returns for options in ({}, FAST))
    # The check values are means of twenty episodes too, hence the standard error of a difference.
    assert (np.abs(sumo.mean(axis=0) - waiting) < 3 * sumo.std(axis=0, ddof=1) * (2 / 20) ** 0.5).all()
    assert (np.abs((twin - sumo).mean(axis=0)) < 3.5 * (twin - sumo).std(axis=0, ddof=1) / 20**0.5).all()
    assert twin.sum() == pytest.approx(sumo.sum(), rel=0.1)


@pytest.mark.parametrize(
    "timing", [{}, {"step_seconds": 5, "yellow_seconds": 2}, {"step_seconds": 15, "yellow_seconds": 5}]
)
def test_the_twin_follows_sumo_under_a_fixed_cycle(timing):
    light = {name: np.multiply(flows, 0.6) for name, flows in scenario.MORNING.items()}
    sumo, twin = (
        fair_envs.evaluate(
            FixedCycle(), ID, episodes=6, env_kwargs={"simulator": simulator, "demand": light, **timing}
        ).mean
        for simulator in ("sumo", "fast")
    )
    assert_allclose(twin, sumo, rtol=0.06)


@both
def test_an_hour_of_one_phase_shows_the_starved_cars_whole_wait(simulator):
    with gym.make(ID, simulator=simulator) as env:
        env.reset(seed=0)
        steps = [env.step(0) for _ in range(360)]
        arrived = env.unwrapped.dynamics.entrances.counts[0, ARRIVED]
    observation, reward, _, truncated, _ = steps[-1]
    assert truncated and not steps[-2][3]
    assert arrived[2:4].sum() == pytest.approx(640, rel=0.15)
    assert -reward[1] == pytest.approx(arrived[2:4].sum(), abs=4)
    assert -np.mean([step[1][1] for step in steps]) == pytest.approx(arrived[2:4].sum() / 2, rel=0.1)
    assert observation[4 + 2] * scenario.CAR_SCALE == pytest.approx(arrived[2])
    assert observation[20 + 2] * scenario.WAIT_SCALE == pytest.approx(arrived[2] * 1800, rel=0.1)


@both
def test_a_full_lane_worked_by_hand(simulator):
    """A car arrives each second, and all of them stand: after t seconds, t cars wait."""
    with gym.make(ID, simulator=simulator, demand={**NOBODY, "east": (0, 0, 3600)}) as env:
        env.reset(seed=0)
        rewards = [env.step(0)[1] for _ in range(30)]
    assert_allclose(rewards[-1], [0, -np.arange(291, 301).mean(), 0, 0])


def test_both_simulators_and_every_policy_meet_the_same_cars():
    arrivals = []
    for simulator, action in (("sumo", 0), ("fast", 2)):
        with gym.make(ID, simulator=simulator) as env:
            env.reset(seed=2**40)
            for _ in range(40):
                env.step(action)
            arrivals.append(env.unwrapped.dynamics.entrances.counts[0, ARRIVED])
    assert_array_equal(*arrivals)


def test_the_day_follows_its_schedule():
    envs = gym.make_vec(DAY, 32, **FAST)
    envs.reset(seed=0)
    counts = []
    for step in range(1440):
        *_, truncated, _ = envs.step(np.full(32, step // 3 % 4))
        if step % 360 == 359:
            counts.append(envs.dynamics.entrances.counts[:, ARRIVED].mean(axis=0).reshape(4, 2).sum(axis=1))
    assert truncated.all()
    morning, evening = np.array([530, 640, 130, 540]), np.array([130, 540, 530, 640])
    expected = [0.075 * (morning + evening), morning, 0.35 * (morning + evening), evening]
    assert_allclose(np.diff(counts, axis=0, prepend=0), expected, rtol=0.08)


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ({}, 360),
        ({"step_seconds": 5}, 720),
        ({"schedule": [(600, NOBODY), (6600, scenario.MORNING)]}, 720),
        ({"max_episode_steps": 3600}, 3600),
        ({"max_episode_steps": 7}, 7),
    ],
)
def test_episode_length_follows_the_scenario_unless_overridden(options, steps):
    env = gym.make(ID, **FAST, **options)
    env.reset(seed=0)
    assert [env.step(0)[3] for _ in range(steps)] == [False] * (steps - 1) + [True]
    others = gym.make_vec(ID, 2, **FAST, **options), fair_envs.parallel_env(ID, **FAST, **options)
    assert [env.spec.max_episode_steps, *(other.max_episode_steps for other in others)] == [steps] * 3


def test_per_vehicle_is_seconds_per_car():
    cars, seconds = (
        fair_envs.evaluate(FixedCycle(), ID, env_kwargs={**FAST, "reward": reward}).mean
        for reward in ("waiting", "per_vehicle")
    )
    assert_allclose(seconds, cars / np.array([530, 640, 130, 540]) * 3600)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"simulator": "vissim"}, "sumo, fast"),
        ({"demand": {"north": (1, 2, 3)}}, "each of north, east"),
        ({"demand": {**NOBODY, "east": (1, 2)}}, "demand of east"),
        ({"demand": {**NOBODY, "west": (2000, 2000, 0)}}, "3,600 a lane"),
        ({"schedule": [3600]}, "pairs"),
        ({"schedule": [(60, NOBODY)], "demand": NOBODY}, "beside a schedule"),
        ({"yellow_seconds": 10}, "yellow_seconds"),
        ({"users": {"main": ["north_in"]}}, "own network"),
    ],
)
def test_bad_options_are_named(options, cause):
    with pytest.raises(ValueError, match=cause):
        gym.make(ID, **options)


def test_without_libsumo_the_message_names_the_twin(monkeypatch):
    monkeypatch.setattr(sumo_pool, "find_spec", lambda name: None)
    with pytest.raises(SimulatorError, match='simulator="fast"'):
        gym.make(ID)


def test_two_interleaved_sumo_envs_equal_two_solo_runs():
    with gym.make(ID) as first, gym.make(ID) as second:
        solo = []
        for seed in (0, 1):
            first.reset(seed=seed)
            solo.append([first.step(step // 3 % 4)[0] for step in range(40)])
        first.reset(seed=0)
        second.reset(seed=1)
        together = [[env.step(step // 3 % 4)[0] for env in (first, second)] for step in range(40)]
    assert_array_equal(np.swapaxes(together, 0, 1), solo)


def test_a_dead_worker_raises_and_a_reset_recovers():
    with gym.make(ID) as env:
        first, _ = env.reset(seed=0)
        os.kill(env.unwrapped.dynamics.physics.pool.workers[0].process.pid, signal.SIGKILL)
        with pytest.raises(SimulatorError, match="SUMO worker died"):
            env.step(0)
        assert_array_equal(env.reset(seed=0)[0], first)
        assert env.step(2)[0][2] == 1


@pytest.mark.parametrize("ending", ["pass", "os.kill(os.getpid(), 9)"])
def test_no_worker_outlives_its_script(ending):
    with script(
        f"import os, gymnasium as gym; env = gym.make('fair_envs:{ID}'); env.reset()\n"
        f"print(env.unwrapped.dynamics.physics.pool.workers[0].process.pid, flush=True); {ending}"
    ) as parent:
        worker = int(parent.stdout.readline())
    assert eventually(lambda: not is_running(worker))


def test_closing_leaves_no_descriptor():
    counts = []
    for _ in range(4):
        with gym.make(ID) as env:
            env.reset()
        counts.append(descriptors())
    assert counts[-1] <= counts[0]


def test_the_search_finds_a_controller_that_favours_the_entitled():
    psi = G3F([7, 1, 1, 1])
    tuned = tune_linear_controller(welfare=psi, generations=12, population=36, episodes=3)
    assert fair_envs.evaluate(tuned, ID, episodes=64, welfare=psi, env_kwargs=FAST).welfare > -3.3
