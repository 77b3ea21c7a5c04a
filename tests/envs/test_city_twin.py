"""The twin of a user's network, against SUMO and against what must hold in any traffic."""

import copy
import pickle
from itertools import pairwise

import click
import gymnasium as gym
import numpy as np
import pytest
from click.testing import CliRunner
from numba import njit
from towns import BUS_STOP, CARS, ENDS, ID, NET, STEADY, everywhere, extras, flow, town

from fair_envs.cli.trust import trust
from fair_envs.envs.traffic import driving
from fair_envs.envs.traffic.network.physics import WAITED
from fair_envs.envs.traffic.network.twin import blocks, roads, simulator, tables
from fair_envs.envs.traffic.network.twin.demand import Demand
from fair_envs.evaluation.trust import Comparison, run

pytest.importorskip("libsumo")


@njit
def _rules(speed, room, limit, braking, reaction):
    return (
        driving.braking_distance(speed, braking),
        driving.safe_speed(room, braking, reaction),
        driving.approach_speed(room, limit, braking),
    )


def test_the_driving_rules_equal_a_car_stepped_by_hand():
    def run(speed, braking):
        return np.arange(speed - braking, 0, -braking).sum()

    for values in np.random.default_rng(0).uniform([0, 0.1, 2, 1, 1], [50, 300, 15, 9, 2], (300, 5)):
        speed, room, limit, braking, reaction = values
        distance, safe, approach = _rules(*values.astype(np.float32))
        assert distance == pytest.approx(run(speed, braking), abs=0.01)
        assert safe * reaction + run(safe, braking) == pytest.approx(room, abs=0.01)
        too_fast = [np.arange(start, limit + 1e-3, -braking).sum() for start in (approach, approach + 0.02)]
        assert too_fast[0] <= room + 0.01 < too_fast[1] + 0.01


@njit
def _choose(cars, used, chosen):
    return blocks.choose(cars, used, blocks.HAS_CROSSED, np.float32(0), chosen)


def test_the_vector_instructions_choose_the_cars_that_numpy_does():
    random = np.random.default_rng(0)
    cars, is_used = random.random(9 * tables.BLOCK_SIZE, np.float32), random.random(128) < 0.7
    every = (np.arange(1, 9)[:, None] * tables.BLOCK_SIZE + np.arange(tables.BLOCK)).ravel()
    chosen = np.zeros(128, np.uint32)
    count = _choose(cars, np.packbits(is_used, bitorder="little").view(np.uint64), chosen)
    has_crossed = cars[every + tables.POSITION] > cars[every + tables.END]
    np.testing.assert_array_equal(chosen[:count], every[is_used & has_crossed])


@pytest.mark.parametrize("seed", range(4))
def test_no_vehicle_is_lost_or_counted_twice(tmp_path, seed):
    """Random fleets and lights, from light traffic to a jam. The count that is due is worked out here."""
    random = np.random.default_rng(seed)
    types = '<vTypeDistribution id="mix"><vType id="car"/><vType id="truck" vClass="truck" probability="0.2"/>'
    types += '<vType id="bike" vClass="bicycle" probability="0.2"/></vTypeDistribution><vType id="bus" vClass="bus"/>'
    pairs = [(start, end) for start in ENDS for end in ENDS if start != end]
    periods = random.integers(5, 15 + 40 * seed, len(pairs))
    flows = [
        flow(*pair, f'type="mix" period="{period}" departLane="{random.choice(["best", "random", "free", "first"])}"')
        for pair, period in zip(pairs, periods, strict=True)
    ]
    bus = flow("west", "east", 'type="bus" period="50"', '<stop busStop="halt" duration="15"/>').replace(
        'id="', 'id="b'
    )
    options = town(tmp_path, types + "".join(flows) + bus, BUS_STOP, step_seconds=4, observation="movements")
    env = gym.make_vec(ID, 3, simulator="fast", **options)
    env.reset(seed=seed)
    env.action_space.seed(seed)
    dynamics = env.unwrapped.dynamics
    for step in range(1, 150):
        env.step(env.action_space.sample())
        finished, driving, outside, _ = dynamics.physics.trips().sum(axis=2).T
        assert (finished + driving + outside == sum((4 * step - 1) // period + 1 for period in [*periods, 50])).all()
        assert (dynamics.readings.seen[:, 0].sum(axis=(1, 2)) >= outside).all()
        for row in range(3):
            cars = dynamics.physics.picture(row)[0]
            assert len(cars) == driving[row] == listed_on_lanes(dynamics.physics, row)
            assert all(position >= 0 and 0 <= speed < 30 for _, position, speed, _ in cars)
    assert finished.min() > 40
    for row in range(3):
        assert dynamics.physics.waits(row).seconds.sum() == dynamics.episode_sums[row, WAITED].sum()


def listed_on_lanes(twin, row):
    from fair_envs.envs.traffic.network.twin.tables import AHEAD, BEHIND, ON

    ids, queues, found = twin.traffic.cars[row].view(np.uint32), twin.traffic.queues[row], []
    for lane in np.flatnonzero(queues["tail"]):
        cars = [queues["tail"][lane]]
        while ids[cars[-1] + AHEAD] and len(cars) < 1000:
            cars.append(ids[cars[-1] + AHEAD])
        assert cars[-1] == queues["head"][lane]
        assert all(ids[ahead + BEHIND] == behind for behind, ahead in pairwise(cars))
        assert (twin.model.city.nodes["lane"][ids[np.array(cars) + ON]] == lane).all()
        found += cars
    assert len(set(found)) == len(found)
    return len(found)


def test_holding_one_phase_shows_the_whole_starved_queue(tmp_path):
    options = town(tmp_path, STEADY + flow("west", "east", 'period="2"'), observation="movements", max_red_seconds=None)
    last = {}
    for name in ("sumo", "fast"):
        with gym.make(ID, simulator=name, **options) as env:
            env.reset(seed=0)
            signal = env.unwrapped.dynamics.layout.controlled[0]
            light = next(
                link.light for link in signal.links if (link.approach, link.exit) == ("west-signal", "signal-fork")
            )
            red = next(phase for phase, state in enumerate(signal.greens) if state[light] == "r")
            rewards = [env.step(red)[1] for _ in range(60)]
            last[name] = rewards[-1][env.unwrapped.users.index("west-signal")]
    assert last["fast"] == pytest.approx(-297.5, abs=1)  # Every car that is due, though the road holds 50.
    assert last["fast"] == pytest.approx(last["sumo"], abs=1)


@pytest.mark.parametrize(
    "routes",
    [
        flow("north", "south", 'period="7"'),
        flow("farm", "south", 'number="30" end="400" departSpeed="0" departPos="20" arrivalPos="50"'),
        flow("north", "west", 'vehsPerHour="300" departSpeed="max"'),
        flow("west", "east", 'period="100" departLane="0"', '<stop busStop="halt" duration="20"/>'),
        flow("west", "north", 'period="100" begin="5"', '<stop lane="west-signal_0" endPos="50" until="45"/>'),
        flow("west", "east", 'period="100"', '<stop lane="west-signal_0" endPos="50" duration="40" parking="true"/>')
        + flow("west", "north", 'period="7" departLane="0"'),
        flow("farm", "west", 'period="9"') + flow("north", "east", 'period="40"'),
    ],
    ids=["signal", "stop sign", "turn", "bus stop", "timetable", "lay-by", "give way"],
)
def test_perfect_drivers_take_as_long_as_on_sumo(tmp_path, routes):
    options = town(tmp_path, STEADY + routes, BUS_STOP)
    sumo, twin = (extras(options, name) for name in ("sumo", "fast"))
    assert twin["finished_trips"] == pytest.approx(sumo["finished_trips"], abs=1)
    assert twin["trip_time"] == pytest.approx(sumo["trip_time"], abs=1.5)
    assert twin["delay"] == pytest.approx(sumo["delay"], abs=1.5)


@pytest.mark.parametrize("controller", ["existing-plan", "actuated"])
def test_a_busy_town_has_sumos_delay(tmp_path, controller):
    options = town(tmp_path, everywhere('period="45"'), end=1800)
    sumo, twin = extras(options, "sumo", controller, 2), extras(options, "fast", controller, 16)
    assert twin["delay"].mean() == pytest.approx(sumo["delay"].mean(), rel=0.1)


@pytest.mark.parametrize(
    ("pace", "arguments", "mean", "deviation"),
    [
        ('probability="0.1"', [], 60, 7.3),
        ('period="exp(0.1)"', [], 60, 7.7),
        ('number="25" end="500"', [], 25, 0),
        ('period="10" number="7"', [], 7, 0),
        ('period="10"', ["--scale", "2"], 120, 0),
        ('probability="0.5" number="60" begin="0"', ["--begin", "0:03:20"], 60, 0),
    ],
)
def test_flows_send_as_many_vehicles_as_they_say(tmp_path, pace, arguments, mean, deviation):
    figures = extras(town(tmp_path, flow("west", "east", pace), sumo_args=arguments), "fast", episodes=64)
    sent = figures["finished_trips"] + figures["unfinished_trips"]
    assert sent.mean() == pytest.approx(mean, abs=0.4 * deviation)
    assert sent.std() == pytest.approx(deviation, rel=0.3)


def test_distributions_are_drawn_by_their_weights(tmp_path):
    routes = """<vType id="car" probability="3"/><vType id="bus" vClass="bus"/>
        <vTypeDistribution id="mix" vTypes="car bus"/>
        <routeDistribution id="ways">
            <route id="a" edges="west-signal signal-north" probability="1"/>
            <route id="b" edges="north-signal signal-west" probability="4"/>
        </routeDistribution><flow id="all" type="mix" route="ways" period="6"/>"""
    for users, shares in (("vehicle_class", {"bus": 0.25}), (None, {"west-signal": 0.2, "north-signal": 0.8})):
        env = gym.make_vec(ID, 32, simulator="fast", users=users, **town(tmp_path, routes))
        env.reset(seed=0)
        for _ in range(59):
            env.step(np.zeros(32, int))
        dynamics = env.unwrapped.dynamics
        sent = dynamics.physics.trips()[:, :3].sum(axis=(0, 1)) if users else dynamics.episode_sums[:, 2].sum(axis=0)
        for user, share in shares.items():
            assert sent[dynamics.users.index(user)] / (32 * 99) == pytest.approx(share, abs=0.03)


@pytest.mark.parametrize(
    ("probabilities", "route_share", "type_share"), [("", 1 / 2, 1 / 10), ("3", 3 / 4, 3 / 12), ("4 1 5", 4 / 5, 4 / 5)]
)
def test_named_members_of_a_distribution_get_sumos_weights(tmp_path, probabilities, route_share, type_share):
    """Where `probabilities` gives no weight, SUMO takes 1 for a route, and a type's own probability."""
    given = f'probabilities="{probabilities}"' if probabilities else ""
    path = tmp_path / "town.rou.xml"
    path.write_text(
        f"""<routes><vType id="car"/><vType id="bus" probability="9"/>
        <route id="a" edges="west-signal signal-north"/><route id="b" edges="north-signal signal-west" probability="9"/>
        <vTypeDistribution id="mix" vTypes="car bus" {given}/><routeDistribution id="ways" routes="a b" {given}/>
        </routes>"""
    )
    demand = Demand([path], 0, 600, {})
    assert [share for _, share in demand.routes["ways"]] == pytest.approx([route_share, 1 - route_share])
    assert dict(demand.types("mix")) == pytest.approx({"car": type_share, "bus": 1 - type_share})


def test_demand_inside_a_wrapper_counts(tmp_path):
    wrapped = "<routes>" + flow("north", "south", 'period="20"') + "</routes>"
    figures = extras(town(tmp_path, flow("west", "east", 'period="10"'), wrapped), "fast")
    assert figures["finished_trips"] + figures["unfinished_trips"] == 60 + 30


def test_trips_go_round_a_jam_as_on_sumo(tmp_path):
    """The way from the south to the east is quickest past the signal, until that never lets it through."""
    routes = STEADY + '<flow id="a" from="south-square" to="signal-west" period="200"/>'
    routes += '<flow id="b" from="square-signal" to="signal-north" end="30" period="3"/>'
    finished = {}
    for name in ("sumo", "fast"):
        with gym.make(ID, simulator=name, **town(tmp_path, routes, end=900, max_red_seconds=None)) as env:
            env.reset(seed=0)
            signal = env.unwrapped.dynamics.layout.controlled[0]
            light = next(link.light for link in signal.links if link.approach == "square-signal")
            red = next(phase for phase, state in enumerate(signal.greens) if state[light] == "r")
            for _ in range(89):
                env.step(red)
            finished[name] = env.unwrapped.dynamics.physics.trips()[0, 0].sum()
    assert finished["fast"] == finished["sumo"] == 4


def test_an_episode_depends_on_its_seed_alone_and_copies_continue_alike(tmp_path):
    options = town(tmp_path, everywhere('probability="0.02"'), simulator="fast")
    actions = np.random.default_rng(0).integers(2, size=40)
    env, batch = gym.make(ID, **options), gym.make_vec(ID, 3, **options)
    batch.reset(seed=[5, 6, 7])
    together = np.array([batch.step(np.full(3, action))[1] for action in actions])
    env.reset(seed=6)
    first = [env.step(action)[1] for action in actions[:20]]
    for one in (copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env):
        np.testing.assert_array_equal(first + [one.step(action)[1] for action in actions[20:]], together[:, 1])
    assert not np.array_equal(together[:, 0], together[:, 1])


def test_demand_goes_on_past_the_scenarios_end(tmp_path):
    (tmp_path / "town.rou.xml").write_text("<routes>" + everywhere('probability="0.04" end="9000"') + "</routes>")
    rewards = []
    for end in (50, 2000):
        options = {"net_file": NET, "route_file": tmp_path / "town.rou.xml", "end": end, "max_episode_steps": 100}
        env = gym.make(ID, simulator="fast", **options)
        env.reset(seed=0)
        rewards.append([env.step(step // 3 % 2)[1] for step in range(100)])
    np.testing.assert_array_equal(*rewards)


def test_an_option_at_its_default_is_no_reason_to_refuse(tmp_path):
    options = town(tmp_path, CARS, sumo_args=["--step-length", "1.0", "--default.carfollowmodel", "Krauss"])
    assert extras(options, "fast")["finished_trips"] > 50


def test_scenarios_past_the_limits_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(simulator, "MAX_VEHICLES", 50)
    with pytest.raises(ValueError, match="at most 50 vehicles"):
        gym.make(ID, simulator="fast", **town(tmp_path, flow("west", "east", 'period="1"')))
    monkeypatch.setattr(roads, "MAX_LANES", 20)
    with pytest.raises(ValueError, match="at most 20 lanes"):
        gym.make(ID, simulator="fast", **town(tmp_path, CARS))


def test_a_comparison_leaves_out_gridlocks_and_says_when_not_to_trust():
    def figures(delays, stuck=0.0, **more):
        by_user = np.c_[delays, [np.nan] * 3]
        return {"delay": np.array(delays), "stuck": np.resize(stuck, 3), "delay_by_user": by_user, **more}

    sumo = {"good": figures([10, 11, 90]), "locks": figures([500] * 3, 0.9), "may": figures([20, 700, 900], [0, 1, 1])}
    twin = {"good": figures([11.55] * 3), "locks": figures([20] * 3), "may": figures([21, 600, 800], [0, 1, 1])}
    close = Comparison(["main", "unused"], sumo, twin)
    assert close.errors == pytest.approx({"good": 0.05, "may": 0.05}) and close.is_trusted
    assert "gridlock on SUMO" in str(close) and "2 of 3 in gridlock" in str(close) and "unused" not in str(close)
    far = Comparison(["main", "unused"], sumo, twin | {"good": figures([11, 400, 400], [0, 1, 1])})
    assert not far.is_trusted and "do not rely on it" in str(far)
    sides = ({"good": figures([10] * 3, pedestrian_waiting=np.full(3, seconds))} for seconds in (20, 30))
    assert not Comparison(["main", "unused"], *sides).is_trusted


def test_gridlock_is_vehicles_that_stand_still_and_not_a_slow_controller(tmp_path):
    options = town(tmp_path, flow("north", "south", 'period="1"'), simulator="fast", observation="movements")
    slow = run(options, ["random"], 3)[0]["random"]
    assert (slow["unfinished_trips"] > 2 * slow["finished_trips"]).all() and (slow["stuck"] < 0.1).all()
    wreck = '<trip id="wreck" depart="0" from="north-signal" to="signal-square">'
    wreck += '<stop lane="north-signal_0" endPos="100" duration="900"/></trip>'
    options = town(tmp_path, wreck + flow("north", "south", 'period="5"'), simulator="fast", observation="movements")
    assert (run(options, ["random"], 3)[0]["random"]["stuck"] > 0.5).all()


def test_the_trust_command_prints_each_approach_and_the_speed(tmp_path):
    options = town(tmp_path, everywhere('period="60"'))
    config = tmp_path / "town.sumocfg"
    files = f'<net-file value="{NET}"/><route-files value="{options["route_file"]}"/>'
    config.write_text(
        f'<configuration>{files}<end value="900"/><default.action-step-length value="1"/></configuration>'
    )
    result = CliRunner().invoke(
        trust, [str(config), "--episodes", "2", "--controller", "Existing Plan"], catch_exceptions=False
    )
    for text in ("west-signal", "north-signal", "Steps a second", "Trust it", "default.action-step-length"):
        assert text in result.output
    with pytest.raises(click.UsageError):
        trust.main([], standalone_mode=False)
