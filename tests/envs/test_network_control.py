"""What a traffic engineer asks of a network: users, observations, delay and baselines."""

import copy
import pickle
import subprocess
import sys
from xml.etree import ElementTree

import gymnasium as gym
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from streets import ID, MIXED, NET, STEADY, STREAM, mean_rewards, scenario

import fair_envs
from fair_envs.envs.traffic.network.protocols import RESCO
from fair_envs.evaluation.rollouts import evaluate_all

both = pytest.mark.parametrize("simulator", ["sumo", "fast"])
TRIPINFO = "--tripinfo trips.xml --tripinfo-output.write-unfinished --tripinfo-output.write-undeparted --precision 5"


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    return {"sumocfg": scenario(tmp_path_factory.mktemp("mixed"), MIXED, '<end value="600"/>')}


@both
def test_movements_show_the_whole_starved_queue_by_hand(simulator, tmp_path):
    routes = STEADY + STREAM + '<vType id="coach" vClass="bus" sigma="0"/>'
    routes += '<trip id="bus" type="coach" depart="290" from="mill" to="quay" departSpeed="max"/>'
    options = {"observation": "movements", "users": "vehicle_class", "simulator": simulator}
    env = fair_envs.parallel_env(ID, sumocfg=scenario(tmp_path, routes), **options, **RESCO)
    env.reset(seed=0)
    seen, rewards, *_ = [env.step({"first": 0, "second": 0}) for _ in range(30)][-1]
    env.close()
    assert env.users == ("bus", "passenger") and rewards["first"].tolist() == [0, -148]
    # Two phases and their age, then a row of four movements for each measure. The last is short -> middle.
    first, second = (np.expm1(seen[name][3:]).reshape(10, 4) for name in ("first", "second"))
    assert_allclose(seen["first"][:3], [1, 0, np.log1p(30)])
    assert_allclose(first[:, 3], [150, 0, 0, 28, 0, 0, 0, 150, 0, 0], atol=0.5)
    assert not first[:, :3].any()
    # After nine seconds at 13.9 m/s the bus has between 50 and 70 of its 200 m to go.
    assert_allclose([second[1:3, 0].sum(), second[5:7, 0].sum(), second.sum()], [1, 1, 2], rtol=1e-5)


@both
def test_every_grouping_of_users_shares_out_the_same_waiting(simulator, mixed):
    actions = np.random.default_rng(0).integers(2, size=(20, 2)).repeat(3, axis=0)

    def waiting(**options):
        return mean_rewards(actions, simulator=simulator, **mixed, **options)

    classes, edges = waiting(users="Vehicle class"), waiting()
    assert list(classes) == ["bus", "delivery", "passenger"] and max(classes.values()) < 0
    assert sum(classes.values()) == pytest.approx(sum(edges.values()), rel=0.01)
    assert waiting(users={"work": ["coach", "delivery"]}) == pytest.approx(
        {"work": classes["bus"] + classes["delivery"]}
    )
    seconds = waiting(users="vehicle_class", reward="per_vehicle")
    assert_allclose(list(seconds.values()), np.array(list(classes.values())) * 600 / [10, 30, 67 + 50], rtol=1e-9)


@both
def test_the_delay_reward_adds_up_to_the_delay(simulator, mixed):
    options = {"simulator": simulator, "users": "vehicle_class", "reward": "delay", **mixed}
    score = fair_envs.evaluate(lambda seen: np.zeros((1, 2)), ID, episodes=1, env_kwargs=options)
    assert_allclose(-600 * score.mean / [10, 30, 117], score.extras["delay_by_user"])
    assert score.extras["delay_by_user"][2] > score.extras["waiting_by_user"][2] > 100


@both
@pytest.mark.parametrize("users", [None, "vehicle_class"])
def test_a_signals_own_reward_is_the_waiting_in_front_of_it(simulator, users, mixed):
    options = {"simulator": simulator, **mixed}
    actions = [(0, 1)] * 9 + [(1, 0)] * 9
    edges = mean_rewards(actions, **options)
    env = fair_envs.parallel_env(ID, agent_reward="own", long_queue=None, users=users, **options)
    _, infos = env.reset(seed=0)
    own = [list(env.step(dict(zip(env.agents, action, strict=True)))[1].values()) for action in actions]
    assert env.dynamics.neighbours().tolist() == [[1], [0]]
    env.close()
    assert_allclose(np.mean(own, axis=0), [edges["hill"] + edges["short"], edges["mill"] + edges["middle"]])


@pytest.mark.parametrize("autoreset", ["NextStep", "SameStep"])
def test_every_signal_pays_for_the_growth_of_each_long_queue(autoreset, mixed):
    """Where the users are approaches, each one's reward is minus its queue, from which the rule is worked out."""
    options = {"simulator": "fast", "agent_reward": "own", "max_episode_steps": 30, "long_queue": 3, **mixed}
    envs, rng = fair_envs.parallel_vec(ID, 2, autoreset_mode=autoreset, **options), np.random.default_rng(0)
    envs.reset(seed=0)
    first = np.isin(envs.users, ["hill", "short"])
    before, changes = 0, []
    for actions in rng.integers(2, size=(10, 2, 2)).repeat(7, axis=0):
        _, own, _, truncated, info = envs.step(actions)
        queues, weights = -info["user_rewards"], rng.random((2, 4))
        short, overflow = np.minimum(queues, 3), np.maximum(queues - 3, 0)
        pays = [(own, 1)] if truncated.any() else [(own, 1), (envs.own_rewards(weights), weights)]
        for paid, by in pays:
            mine = np.stack([(by * short)[:, first].sum(axis=1), (by * short)[:, ~first].sum(axis=1)], axis=1)
            assert_allclose(paid, -mine - 10 * (by * (overflow - before)).sum(axis=1, keepdims=True), atol=1e-9)
        changes.append(overflow - before)
        before = 0 if truncated.any() else overflow
    assert np.min(changes) < -1 and np.max(changes) > 1


@both
@pytest.mark.parametrize("observation", ["lanes", "movements"])
def test_coupled_signals_see_each_other_and_share_their_pay_and_their_blocking(simulator, observation, tmp_path):
    options = {"sumocfg": scenario(tmp_path), "simulator": simulator, "observation": observation, "long_queue": None}
    (tmp_path / NET.name).write_text(NET.read_text().replace('via=":first_3_0"', 'via=":first_3_0" keepClear="0"'))
    # The street between the signals is 239 m long.
    apart, coupled = (
        fair_envs.parallel_env(ID, agent_reward="own", couple_metres=metres, blocking_cost=7, **options)
        for metres in (200, 250)
    )
    apart.reset(seed=0), coupled.reset(seed=0)
    for _ in range(25):
        (seen, pay, *_), (both_seen, both_pay, *_) = (env.step({"first": 1, "second": 0}) for env in (apart, coupled))
        cars = coupled.dynamics.physics.picture(0)[0]
        blocking = sum(lane.startswith((":first", ":second")) and speed < 0.1 for lane, _, speed, _ in cars)
        assert_allclose([*both_pay.values()], pay["first"] + pay["second"] - 7 * blocking)
        for one, other in (("first", "second"), ("second", "first")):
            assert_array_equal(both_seen[one], [*seen[one], *seen[other]])
            assert both_seen[one] in coupled.observation_space(one)
        assert_array_equal(apart.state(), coupled.state())
        assert_array_equal(apart.dynamics.rewards, coupled.dynamics.rewards)
    apart.close(), coupled.close()
    assert blocking > 0


@pytest.mark.parametrize("step", ["1", "0.5"])
def test_delay_equals_tripinfo(step, tmp_path):
    stop = (
        '<flow id="line" type="coach" from="hill" to="away" period="100"><stop lane="middle_0" duration="20"/></flow>'
    )
    late = '<trip id="last" depart="599.7" from="mill" to="quay"/>'
    drain = '<vaporizer id="outskirts" begin="200" end="210"/>'
    config = scenario(tmp_path, MIXED + STREAM.replace("300", "600") + stop + late, '<end value="600"/>', drain)
    options = {"sumocfg": config, "users": "vehicle_class", "reward": "delay", "output_dir": tmp_path}
    options["sumo_args"] = f"{TRIPINFO} --step-length {step}"
    score = fair_envs.evaluate(
        fair_envs.heuristic(ID, "random", env_kwargs=options), ID, episodes=1, env_kwargs=options
    )
    trips = ElementTree.parse(tmp_path / "episode-0001/trips.xml").findall("tripinfo")
    depart, arrival, duration, loss, held = (
        np.array([float(trip.get(name)) for trip in trips])
        for name in ("depart", "arrival", "duration", "timeLoss", "departDelay")
    )
    is_bus = np.array([trip.get("vType") == "coach" for trip in trips])
    assert (depart < 0).sum() > 20 and (arrival > 0).sum() > 20
    assert score.extras["delay"] == pytest.approx(np.mean(loss + held), abs=0.005)
    assert score.extras["delay_by_user"][0] == pytest.approx(np.mean((loss + held)[is_bus]), abs=0.005)
    assert score.extras["trip_time"] == pytest.approx(duration[depart >= 0].mean(), abs=0.005)
    assert (score.extras["finished_trips"], score.extras["unfinished_trips"]) == (
        (arrival > 0).sum(),
        (arrival < 0).sum(),
    )


def test_a_vehicle_whose_passenger_never_comes_is_unfinished_and_not_delayed(tmp_path):
    """SUMO's tripinfo would charge it 300 s, from the clock's zero, in an episode of 200."""
    routes = '<vehicle id="lift" depart="triggered"><route edges="mill quay"/></vehicle>'
    routes += '<trip id="car" depart="120" from="hill" to="river" departSpeed="max"/>'
    options = {"sumocfg": scenario(tmp_path, STEADY + routes, '<begin value="100"/><end value="300"/>')}
    extras = fair_envs.evaluate(lambda seen: np.zeros((len(seen), 2), int), ID, episodes=1, env_kwargs=options).extras
    assert (extras["finished_trips"], extras["unfinished_trips"]) == (1, 1)
    assert extras["delay"] == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("name", ["existing-plan", "actuated"])
def test_the_networks_own_control_equals_plain_sumo(name, tmp_path):
    options = {"sumocfg": scenario(tmp_path, MIXED, '<end value="600"/>')}
    policy = fair_envs.heuristic(ID, name, env_kwargs=options)
    with gym.make(ID, **options) as env:
        observation, _ = env.reset(seed=0)
        for _ in range(60):
            observation, *_ = env.step(policy(observation[None])[0])
        dynamics = env.unwrapped.dynamics
        delay, seed = dynamics.extras(np.arange(1))["delay"][0], dynamics.physics.pool.episodes[0][0][1]
        with pytest.raises(ValueError, match="whole episode"):
            env.step([0, 0])
    if name == "actuated":
        net = NET.read_text().replace('"static"', '"actuated"')
        (tmp_path / NET.name).write_text(net.replace('duration="42"', 'duration="42" minDur="5" maxDur="50"'))
    arguments = ["-c", "street.sumocfg", "--seed", str(seed), *TRIPINFO.split()]
    plain = f"import libsumo; libsumo.load({arguments}); libsumo.simulationStep(600); libsumo.close()"
    subprocess.run([sys.executable, "-c", plain], cwd=tmp_path, check=True, capture_output=True)
    trips = ElementTree.parse(tmp_path / "trips.xml").findall("tripinfo")
    expected = np.mean([float(trip.get("timeLoss")) + float(trip.get("departDelay")) for trip in trips])
    assert delay == pytest.approx(expected, abs=0.005)


@both
def test_signals_that_are_left_out_keep_their_programs(simulator, tmp_path):
    config = scenario(tmp_path, STREAM.replace('period="2"', 'period="10"'))
    with gym.make(ID, sumocfg=config, signals="second", simulator=simulator) as env:
        assert env.unwrapped.users == ("mill", "middle") and env.action_space == gym.spaces.Discrete(2)
        env.reset(seed=0)
        queues = np.array([env.step(1)[1][1] for _ in range(27)]).reshape(3, 9)
    # The first signal's cycle is nine steps, and the street has green in its second half.
    assert (queues[:, 3] < -1).all() and (queues[:, 7] == 0).all()


@both
def test_a_copy_continues_identically_after_the_original_is_gone(simulator, tmp_path):
    loop = '<inductionLoop id="loop" lane="short_0" pos="5" file="loop.xml"/>'
    options = {"max_red_seconds": 40, "observation": "movements", "simulator": simulator}
    with gym.make(ID, sumocfg=scenario(tmp_path, MIXED, additional=loop), **options) as env:
        env.reset(seed=0), [env.step([0, 1]) for _ in range(7)]
        copies = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
        expected = [env.step([0, 1])[0] for _ in range(7)]
    del env
    for other in copies:
        with other:
            assert_array_equal([other.step([0, 1])[0] for _ in range(7)], expected)


def test_max_pressure_holds_back_a_queue_that_has_nowhere_to_go(tmp_path):
    routes = STREAM + '<flow id="down" from="hill" to="river" period="9"/>'
    options = {"sumocfg": scenario(tmp_path, routes), "observation": "movements"}

    def first_signal(name, hill, short, middle):
        observation = np.zeros((2, 19))
        observation[:, 0] = 1
        observation[0, [3, 6]], observation[1, 6] = np.log1p([hill, short]), np.log1p(middle)
        return fair_envs.heuristic(ID, name, env_kwargs=options, hold=1)(observation.reshape(1, -1))[0, 0]

    assert [first_signal("max-pressure", 4, 10, middle) for middle in (0, 5, 7)] == [1, 1, 0]
    assert first_signal("longest-queue", 4, 10, 7) == 1


def test_the_fixed_cycle_follows_the_demand_or_its_steps(tmp_path):
    routes = STREAM.replace('period="2"', 'period="4"') + '<flow id="down" from="hill" to="river" period="30"/>'
    options = {"sumocfg": scenario(tmp_path, routes)}

    def phases(**settings):
        policy = fair_envs.heuristic(ID, "fixed-cycle", env_kwargs=options, **settings)
        return np.concatenate([policy(np.zeros((1, 20))) for _ in range(60)])

    assert 0.6 < phases()[:, 0].mean() < 0.9
    assert phases(steps=[[1, 2], [3, 0]])[:4].tolist() == [[0, 0], [1, 0], [1, 0], [0, 0]]
    with pytest.raises(ValueError, match=r"each signal with \[2, 2\]"):
        phases(steps=[1, 2, 3])


@pytest.mark.parametrize("observation", ["lanes", "movements"])
def test_the_rules_see_past_short_lanes_and_do_not_lock_up(observation):
    options = {"network": "ingolstadt7", "observation": observation, "max_episode_steps": 90}
    policies = [
        fair_envs.heuristic(ID, name, env_kwargs=options) for name in ("random", "longest-queue", "max-pressure")
    ]
    random, *rules = (score.extras["delay"] for score in evaluate_all(policies, ID, episodes=1, env_kwargs=options))
    assert max(rules) < 0.6 * random


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"signals": ["level"]}, "no road signal 'level'; choose from first, second"),
        ({"signals": []}, "one signal or more"),
        ({"signals": ["first"], "users": {"a": ["mill"]}}, "does not enter a signal that is controlled"),
        ({"users": {"a": ["bus"], "b": ["hill"]}}, "all edges or all vehicles"),
        ({"users": {"a": ["bus"], "b": ["tram"]}}, "'tram' in users is not in the demand"),
        ({"users": {"a": ["bus"], "b": ["bus"]}}, "two users"),
        ({"users": "colour"}, "vehicle_class"),
        ({"all_red_seconds": "auto"}, 'all_red_seconds, if not "program" or None, must be a whole number'),
        ({"phases": "some"}, "distinct, all"),
        ({"min_green_seconds": 30, "max_red_seconds": 40}, "max_red_seconds must be 43 or more"),
        ({"couple_metres": -1}, "couple_metres must be a number from 0"),
        ({"blocking_cost": 100}, "needs couple_metres"),
        ({"observation": "pixels"}, "lanes, movements"),
        ({"simulator": "fast", "output_dir": "out"}, "output_dir needs"),
    ],
)
def test_bad_options_are_named(options, cause, mixed):
    with pytest.raises(ValueError, match=cause):
        gym.make(ID, **mixed, **options)


@pytest.mark.parametrize("simulator", ["sumo", "fast"])
def test_a_reset_reports_nothing_of_the_episode_before(simulator, tmp_path):
    env = fair_envs.parallel_env(ID, sumocfg=scenario(tmp_path), simulator=simulator)
    env.reset(seed=0)
    for _ in range(25):
        before = env.step(dict.fromkeys(env.agents, 0))[4][env.agents[0]]
    after = env.reset(seed=0)[1][env.agents[0]]
    env.close()
    assert before["halted"].any() and not after["halted"].any() and not np.any(after["waiting_outside"])
