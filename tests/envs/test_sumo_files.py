"""Users' SUMO files are read rightly or refused by name, and are never written to."""

import gzip
import os
import pickle
import shutil
import subprocess
import sys
from contextlib import closing
from xml.etree import ElementTree

import gymnasium as gym
import numpy as np
import pytest
from processes import script
from streets import ID, NET, STEADY, STREAM, THROUGH, mean_rewards, scenario

from fair_envs.envs.traffic.junction.sumo import NET_FILE
from fair_envs.envs.traffic.network.files import bundled_networks, named_files
from fair_envs.envs.traffic.network.options import Use, use_of
from fair_envs.envs.traffic.network.sumo import LostVehicleWarning
from fair_envs.envs.traffic.network.survey import Survey


@pytest.fixture(scope="module")
def starved(tmp_path_factory):
    rewards = mean_rewards(sumocfg=scenario(tmp_path_factory.mktemp("plain")))
    # A car falls due every 2 s for 300 s, and all of them wait but for the few seconds that they drive.
    assert -75.5 < rewards["short"] < -72 and sum(rewards.values()) == rewards["short"]
    return rewards


@pytest.mark.parametrize(
    ("routes", "settings"),
    [
        ('<flow id="car" from="outskirts" to="away" end="300" period="2"/>', '<end value="300"/>'),
        (STREAM, '<mesosim value="true"/><time-to-teleport value="5"/><max-depart-delay value="1"/><e v="0:05:00"/>'),
        (STREAM, '<step-length value="0.25"/><random value="true"/><gui-settings-file value="absent.xml"/>'),
        (
            '<vType id="hasty" refId="DEFAULT_VEHTYPE" timeToTeleport="20"/>'
            + STREAM.replace("<flow", '<flow type="hasty"'),
            '<gui_only><osg-view value="true"/></gui_only>',
        ),
        (STREAM.replace('begin="0" end="300"', 'begin="7:00:00" end="25500"'), ""),
    ],
    ids=["trips", "neutralised", "short steps", "a type's teleporting", "late"],
)
def test_one_starved_street_however_it_is_configured(routes, settings, starved, tmp_path):
    assert mean_rewards(sumocfg=scenario(tmp_path, routes, settings)) == pytest.approx(starved, rel=0.02)


@pytest.mark.parametrize("seed", [0, 1])
def test_routes_trips_flows_and_any_order_give_the_same_rewards(seed, tmp_path):
    random = np.random.default_rng(seed)
    ways = [THROUGH.split(), ["hill", "middle", "quay"], ["mill", "beyond", "away"]]
    # No two cars fall due at one entrance together, so their order is the same in every form.
    flows = [(way, int(random.integers(40)), int(random.integers(2, 7))) for way in ways]
    cars = sorted(
        (second, n, way) for n, (way, first, period) in enumerate(flows) for second in range(first, 200, period)
    )
    trips = [f'<trip id="{n}.{second}" depart="{second}" from="{way[0]}" to="{way[-1]}"/>' for second, n, way in cars]
    forms = {
        "routes": [
            f'<vehicle id="{n}.{second}" depart="{second}"><route edges="{" ".join(way)}"/></vehicle>'
            for second, n, way in cars
        ],
        "trips": trips,
        "shuffled": random.permutation(trips),
        "flows": [
            f'<flow id="{way[0]}" from="{way[0]}" to="{way[-1]}" begin="{first}" end="200" period="{period}"/>'
            for way, first, period in flows
        ],
    }
    actions = random.integers(2, size=(6, 2)).repeat(5, axis=0)
    reference, *others = (
        mean_rewards(actions, sumocfg=scenario(tmp_path / name, STEADY + "".join(form))) for name, form in forms.items()
    )
    assert max(reference.values()) < -0.1
    assert others == [pytest.approx(reference)] * 3


def test_a_waiting_cars_owner_is_on_the_route_that_it_later_drives():
    code = """
import os, pickle, sys
out = os.fdopen(os.dup(1), "wb")
from fair_envs.envs.traffic.network.session import NetworkSession, vehicle
arguments, layout = pickle.load(sys.stdin.buffer)
session = NetworkSession(arguments, layout, 10, False, False)
session.reset(0)
held = "".join(signal.greens[0] for signal in layout.controlled).encode()
for _ in range(70):
    session.advance(10 * held, False)
cars = session.tracker.halted | session.tracker.outside
owners = {
    name: (cars[name].cell, max(vehicle.getRouteIndex(name), 0) + vehicle.getRoadID(name).startswith(":"))
    for name in cars
}
outside = set(session.tracker.outside)
driven = {}
for step in range(120):
    driven |= {name: vehicle.getRoute(name) for name in vehicle.getIDList() if name in owners}
    shown = "".join(signal.greens[step // 2 % len(signal.greens)] for signal in layout.controlled)
    session.advance(10 * shown.encode(), False)
pickle.dump((owners, outside, driven), out)
out.close()
"""
    with gym.make(ID, network="cologne8") as env:
        dynamics = env.unwrapped.dynamics
    given = pickle.dumps((dynamics.scenario.arguments, dynamics.layout))
    owners, outside, driven = pickle.loads(subprocess.check_output([sys.executable, "-c", code], input=given))
    assert len(outside) > 10 and driven.keys() == owners.keys()
    approaches = dynamics.layout.approaches
    for name, (target, place) in owners.items():
        met = next((edge for edge in driven[name][place:] if edge in approaches), None)
        assert (*approaches, None)[dynamics.layout.target_approaches[target]] == met


def test_a_green_that_is_shown_only_beside_a_yellow_has_an_action(tmp_path):
    phases = "".join(f'<phase duration="9" state="{state}"/>' for state in ("GGrr", "yyGG", "rryy"))
    program = f'<tlLogic id="first" type="static" programID="late green">{phases}</tlLogic>'
    assert mean_rewards([(1, 1)] * 30, sumocfg=scenario(tmp_path, additional=program))["short"] > -1


def test_rail_signals_and_level_crossings_run_by_themselves(tmp_path):
    trains = '<vType id="train" vClass="rail"/><flow id="t" type="train" from="yard" to="siding" period="100"/>'
    with gym.make(ID, sumocfg=scenario(tmp_path, trains + STREAM.replace('period="2"', 'period="8"'))) as env:
        assert env.unwrapped.dynamics.agents.names == ("first", "second")
        assert set(env.unwrapped.users) == {"short", "hill", "middle", "mill"}
        env.reset(seed=0)
        at_the_barrier = np.array([env.step([1, 1])[4]["waiting_outside"] for _ in range(30)])
    assert 3 <= np.count_nonzero(at_the_barrier) <= 15


def test_a_dual_ring_offers_its_legal_pairs(tmp_path):
    # Lights run north, east, south, west; and right, straight, left within each.
    lights = {1: [2], 2: [6, 7], 3: [5], 4: [9, 10], 5: [8], 6: [0, 1], 7: [11], 8: [3, 4]}

    def state(*phases):
        return "".join("G" if any(light in lights[phase] for phase in phases) else "r" for light in range(12))

    times = 'duration="99" minDur="5" maxDur="20" vehext="2" yellow="3" red="2"'
    settings = {"ring1": "1,2,3,4", "ring2": "5,6,7,8", "barrierPhases": "4,8", "barrier2Phases": "2,6"}
    program = "".join(f'<param key="{key}" value="{value}"/>' for key, value in settings.items())
    program += "".join(f'<phase {times} name="{phase}" state="{state(phase)}"/>' for phase in lights)
    config = scenario(
        tmp_path,
        '<flow id="car" from="east_in" to="west_out" period="6"/>',
        additional=f'<tlLogic id="centre" type="NEMA" programID="rings">{program}</tlLogic>',
    )
    with gym.make(ID, sumocfg=config, net_file=NET_FILE) as env:
        (signal,) = env.unwrapped.dynamics.layout.controlled
    pairs = [(1, 5), (1, 6), (2, 5), (2, 6), (3, 7), (3, 8), (4, 7), (4, 8)]
    assert signal.greens == tuple(state(*pair) for pair in pairs)


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def noisy(tmp_path, monkeypatch):
    """A scenario that names every kind of output, in a folder where those files exist already."""
    folder = tmp_path / "study"
    with closing(Survey()) as survey:
        outputs = sorted({option.name for option in survey.options().values() if use_of(option) is Use.OUTPUT})
    assert len(outputs) > 35
    # These need a model that the scenario lacks, or write a file every second.
    outputs = [name for name in outputs if not name.startswith(("save-state.files", "pedestrian", "vtk"))]
    settings = "".join(f'<{name} value="{name}.xml"/>' for name in outputs)
    settings += '<end value="50"/><save-state.times value="10"/><output-prefix value="../"/>'
    settings += '<device.ssm.probability value="1"/>'
    additional = f"""<inductionLoop id="loop" lane="short_0" pos="5" period="10" file="loop.xml"/>
        <instantInductionLoop id="instant" lane="short_0" pos="5" file="{folder}/instant.xml"/>
        <laneAreaDetector id="area" lane="short_0" pos="0" endPos="9" period="10" file="nested/loop.xml"/>
        <entryExitDetector id="span" period="10" file="span.xml">
            <detEntry lane="outskirts_0" pos="50"/><detExit lane="short_0" pos="5"/></entryExitDetector>
        <edgeData id="edges" file="edges.xml" edgesFile="chosen.txt"/><laneData id="lanes" file="lanes.xml"/>
        <timedEvent type="SaveTLSStates" source="first" dest="states.xml"/>
        <vTypeProbe id="types" period="10" file="types.xml"/><include href="nested/probe.add.xml"/>
        <calibrator id="gauge" edge="mill" pos="9" output="gauge.xml">
            <flow begin="0" end="40" speed="9"/></calibrator>"""
    logged = '<vType id="DEFAULT_VEHTYPE"><param key="device.ssm.file" value="conflicts.xml"/></vType>'
    config = scenario(folder, logged + STREAM, settings, additional)
    (folder / "nested").mkdir()
    (folder / "nested/probe.add.xml").write_text(
        '<additional><routeProbe id="probe" edge="short" period="10" file="probe.xml"/></additional>'
    )
    (folder / "chosen.txt").write_text("edge:short\n")
    actuated = '<tlLogic id="second" type="actuated" programID="0" offset="0"><param key="file" value="gaps.xml"/>'
    net = NET.read_text().replace('<tlLogic id="second" type="static" programID="0" offset="0">', actuated)
    (folder / NET.name).write_bytes(gzip.compress(net.replace('duration="42"', 'duration="42" minDur="5"').encode()))
    inner = ["loop", "instant", "span", "edges", "lanes", "states", "types", "gauge", "conflicts", "gaps"]
    for name in [*outputs, *inner, "nested/loop", "nested/probe"]:
        (folder / f"{name}.xml").write_text("last week's results")
    monkeypatch.chdir(folder)
    return config, [*inner, "probe", "tripinfo-output", "fcd-output"]


def test_nothing_beside_the_users_files_is_touched(noisy, tmp_path):
    before = snapshot(tmp_path)
    with gym.make(ID, sumocfg=noisy[0], reward="per_vehicle") as env:
        for _ in range(2):
            env.reset()
            assert [env.step([0, 0])[3] for _ in range(5)][-1]
        read = {path.relative_to(noisy[0].parent).as_posix() for path in env.unwrapped.dynamics.files}
    assert snapshot(tmp_path) == before
    assert read == {"street.sumocfg", NET.name, "demand.rou.xml", "more.add.xml", "nested/probe.add.xml", "chosen.txt"}


def test_each_episodes_outputs_arrive_whole_in_output_dir(noisy, tmp_path):
    (config, names), results = noisy, tmp_path / "run at 12:30"
    before = snapshot(config.parent)
    for steps in ([5, 0, 3], [2]):
        with gym.make(ID, sumocfg=config, output_dir=results) as env:
            for count in steps:
                env.reset()
                for _ in range(count):
                    env.step([1, 1])
    assert snapshot(config.parent) == before
    episodes = sorted(results.iterdir())
    assert [episode.name for episode in episodes] == ["episode-0001", "episode-0002", "episode-0003"]
    for episode, seconds in zip(episodes, (50, 30, 20), strict=True):
        assert len(ElementTree.parse(episode / "summary-output.xml").findall("step")) == seconds
        assert all(ElementTree.parse(episode / f"{name}.xml") for name in names)
        assert len(list(episode.glob("*loop.xml"))) == 2 and not list(episode.glob(".*"))


def test_no_socket_is_opened_and_outputs_survive_a_script_that_never_closes(tmp_path):
    isolate = ["unshare", "--user", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if not shutil.which("unshare") or subprocess.run([*isolate, "true"], capture_output=True).returncode:
        pytest.skip("needs a network namespace of its own")
    config = scenario(tmp_path, settings='<remote-port value="8813"/><summary-output value="localhost:8814"/>')
    code = f"""
import gymnasium as gym
folders = None, {str(tmp_path / "out")!r}
envs = [gym.make("fair_envs:{ID}", sumocfg={str(config)!r}, output_dir=folder) for folder in folders]
for env in envs:
    env.reset(), env.step([0, 0])
print(len(open("/proc/net/tcp").readlines()[1:]))
"""
    assert subprocess.check_output([*isolate, sys.executable, "-c", code], text=True, timeout=100) == "0\n"
    assert len(ElementTree.parse(tmp_path / "out/episode-0001/localhost_8814").findall("step")) == 10


def test_a_vehicle_that_sumo_drops_is_reported(tmp_path):
    routes = '<trip id="astray" depart="0" from="away" to="hill"/><trip id="fine" depart="0" from="hill" to="river"/>'
    config = scenario(tmp_path, routes, '<ignore-route-errors value="true"/>')
    with pytest.warns(LostVehicleWarning, match="astray"):
        assert not any(mean_rewards([(0, 0)] * 3, sumocfg=config).values())


@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ({"settings": '<step-length value="0.4"/>'}, {}, "step-length 0.4"),
        ({"settings": '<step-length value="2"/>'}, {}, "step-length 2"),
        ({"settings": '<load-state value="street.net.xml"/>'}, {}, "load-state"),
        ({"settings": '<tls.all-off value="true"/>'}, {}, "tls.all-off"),
        ({"settings": '<colour value="red"/>'}, {}, "no option 'colour'"),
        ({"settings": '<begin value="400"/>'}, {}, "no vehicle departs .* from 0 s to 300 s"),
        ({"settings": '<begin value="7:30"/>'}, {}, "begin must be seconds"),
        ({"routes": ""}, {}, "no vehicle"),
        ({"additional": '<include href="more.add.xml"/>'}, {}, "includes itself"),
        ({}, {"sumo_args": "--remote-port 8813"}, "cannot set --remote-port"),
        ({}, {"sumo_args": ["--tripinfo=trips.xml"]}, "give output_dir"),
        ({}, {"sumo_args": "--scale"}, "needs a value"),
        (
            {
                "additional": '<WAUT id="day" refTime="0" startProg="0"><wautSwitch time="9" to="0"/></WAUT>'
                '<wautJunction wautID="day" junctionID="first"/>'
            },
            {},
            "WAUT .* 'first'",
        ),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(changes, options, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        gym.make(ID, sumocfg=scenario(tmp_path, **changes), **options)


def test_sumo_args_overrule_the_configuration_and_an_edit_is_noticed(starved, tmp_path):
    config = scenario(tmp_path, settings='<scale value="3"/><step-length value="2"/>')
    doubled = mean_rewards(sumocfg=config, sumo_args="--scale 2 --step-length=1")
    assert doubled["short"] == pytest.approx(2 * starved["short"], rel=0.03)
    (tmp_path / NET.name).write_text(NET.read_text().replace("hill", "peak"))
    with gym.make(ID, sumocfg=config, sumo_args="--scale 2 --step-length=1") as env:
        assert "peak" in env.unwrapped.users


def test_a_list_of_route_files_may_be_longer_than_a_file_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = [tmp_path / f"demand-of-hour-{hour}.rou.xml" for hour in range(24)]
    for path in paths:
        path.touch()
    _, replaced = named_files(None, None, NET, ",".join(path.name for path in paths))
    assert replaced["route-files"] == ",".join(map(str, paths))


def test_every_bundled_network_loads():
    assert {"cologne1", "2way-single-intersection"} <= bundled_networks().keys()
    for name in bundled_networks():
        with gym.make(ID, network=name) as env:
            assert env.unwrapped.users


@pytest.mark.parametrize("options", [{}, {"network": "cologne1"}])
def test_missing_system_libraries_are_named(options, tmp_path):
    (tmp_path / "libsumo.py").write_text('raise ImportError("libGL.so.1: cannot open shared object file")')
    code = f"import sys, gymnasium; sys.path.insert(0, {str(tmp_path)!r})\n"
    code += f"gymnasium.make('fair_envs:{ID}', **{options}).reset()"
    with script(code, stderr=subprocess.STDOUT) as run:
        assert "apt-get install libgl1 libx11-6" in run.stdout.read().splitlines()[-1]


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("is_network", [False, True])
def test_a_forked_child_gets_its_own_simulator(is_network, tmp_path):
    options, hold, other = ({"sumocfg": scenario(tmp_path)}, [0, 0], [1, 1]) if is_network else ({}, 0, 2)
    with gym.make(ID, **options) as env:

        def play(action):
            return sum(env.step(action)[1].sum() for _ in range(8))

        expected = []
        for action in (hold, other):
            env.reset(seed=0), play(hold)
            expected.append(play(action))
        env.reset(seed=0), play(hold)
        child = os.fork()
        if not child:
            try:
                os._exit(int(play(other) != expected[1]))
            finally:
                os._exit(2)
        assert os.waitpid(child, 0)[1] == 0 and play(hold) == expected[0] != expected[1]
