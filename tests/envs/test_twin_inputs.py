"""The twin models what real scenarios contain, and names whatever it does not."""

from contextlib import closing
from importlib.resources import files
from pathlib import Path
from xml.etree import ElementTree

import gymnasium as gym
import numpy as np
import pytest
from towns import BUS_STOP, ID, STEADY, extras, flow, town

from fair_envs.envs.traffic.network.options import Use, use_of
from fair_envs.envs.traffic.network.physics import EXISTING_PLAN
from fair_envs.envs.traffic.network.sumo import LostVehicleWarning
from fair_envs.envs.traffic.network.survey import Survey
from fair_envs.envs.traffic.network.twin.coverage import ATTRIBUTES, ELEMENTS, OPTIONS, Verdict

CROSSINGS = Path(__file__).parent / "crossings" / "crossings.net.xml"
SUBURB = Path(__file__).parent / "suburb" / "suburb.net.xml"
XSD = "{http://www.w3.org/2001/XMLSchema}"


def test_every_element_and_attribute_in_sumos_schemas_is_classified():
    folder = files("sumo_data") / "data" / "xsd"
    names = ("routes_file", "additional_file", "net_file", "types/route", "types/base", "types/taz", "types/meandata")
    roots = [ElementTree.fromstring((folder / f"{name}.xsd").read_bytes()) for name in names]
    types = {kind.get("name"): kind for root in roots for kind in root.findall(f"{XSD}complexType")}

    def members(node):
        for child in node:
            if child.tag in (f"{XSD}element", f"{XSD}attribute"):
                yield child
            else:
                yield from members(types.get(child.get("base"), ()))
                yield from members(child)

    elements = [root.find(f"{XSD}element") for root in roots[:3]]
    verdicts = {}
    for element in elements:
        tag = element.get("name")
        verdicts[tag] = ELEMENTS.verdict(tag)
        for member in members(types.get(element.get("type"), element)) if verdicts[tag] is Verdict.MODELLED else ():
            if member.tag == f"{XSD}element":
                elements += [member] * (member not in elements)
            elif tag != "net":  # Its attributes record how netconvert built it.
                verdicts[tag, member.get("name")] = ATTRIBUTES[tag].verdict(member.get("name"))
    assert len(verdicts) > 600 and ("vType", "jmCrossingGap") in verdicts and ("walk", "duration") in verdicts
    assert [name for name, verdict in verdicts.items() if verdict is Verdict.UNKNOWN] == []


def test_every_option_that_reaches_sumo_is_classified():
    with closing(Survey()) as survey:
        names = {option.name for option in survey.options().values() if use_of(option) in (Use.HONOURED, Use.INPUT)}
    assert len(names) > 200
    assert [name for name in sorted(names) if OPTIONS.verdict(name) is Verdict.UNKNOWN] == []


def test_one_refusal_names_all_that_is_unmodelled_and_approximate_accepts_it(tmp_path):
    routes = """<vType id="parent" carFollowModel="IDM"/><vType id="unused" jmSigmaMinor="0"/>
        <vType id="DEFAULT_VEHTYPE" refId="parent" speedFactor="norm(0.8,0.3)" jmTimegapMinor="1" novelty="7">
            <param key="has.bluelight.device" value="true"/><param key="has.ssm.device" value="false"/>
        </vType>"""
    routes += flow("west", "east", 'period="9" departPos="last"', '<stop parkingArea="lot" duration="5"/>')
    additional = """<routes><rerouter id="r" edges="west-signal"/></routes><poi id="tree" x="0" y="0"/>
        <parkingArea id="lot" lane="signal-fork_0" roadsideCapacity="9"/><preference routingType="a" priority="2"/>"""
    arguments = ["--step-length", "0.5", "--device.friction.probability", "1", "--lateral-resolution", "-1"]
    options = town(tmp_path, routes, additional, sumo_args=arguments, simulator="fast")
    expected = [
        *(("the option", name) for name in ("step-length", "device.friction.probability")),
        *(("town.rou.xml", name) for name in ("IDM", "norm(", "novelty", "bluelight", "departPos", "parkingArea")),
        *(("town.add.xml", name) for name in ("<rerouter", "<preference")),
    ]
    with pytest.raises(ValueError, match="approximate=True") as refusal:
        gym.make(ID, **options)
    listed = gym.make(ID, approximate=True, **options).unwrapped.dynamics.approximations
    assert str(refusal.value).split("\n- ")[1:] == listed
    assert all(where in line and what in line for line, (where, what) in zip(listed, expected, strict=True))
    figures = extras(options | {"approximate": True}, "fast")
    assert figures["finished_trips"] > 30 and figures["delay"] > 0


def test_buses_line_up_at_a_long_stop_as_on_sumo(tmp_path):
    routes = '<vType id="bus" vClass="bus" sigma="0" speedDev="0"/>'
    routes += '<flow id="bus" type="bus" from="{}" to="{}" period="20"><stop busStop="halt" duration="30"/></flow>'
    stop = '<busStop id="halt" lane="c_0" startPos="100" endPos="150"/>'
    options = town(tmp_path, routes.format("c", "f"), stop, net_file=SUBURB)
    sumo, twin = (extras(options, name) for name in ("sumo", "fast"))
    assert twin["trip_time"] == pytest.approx(sumo["trip_time"], rel=0.05)


def test_a_bus_passes_those_at_a_full_stop_to_take_the_berth_in_front_as_on_sumo(tmp_path):
    """The stop holds two. The second bus stays long, so each later one must pass it to be served at all."""
    routes = '<vType id="bus" vClass="bus" sigma="0" speedDev="0"/><route id="line" edges="signal-fork fork-east"/>'
    for depart, seconds in ((0, 30), (5, 900), *((depart, 20) for depart in range(60, 500, 60))):
        routes += f'<vehicle id="{depart}" type="bus" route="line" depart="{depart}">'
        routes += f'<stop busStop="halt" duration="{seconds}"/></vehicle>'
    sumo, twin = (extras(town(tmp_path, routes, BUS_STOP), name) for name in ("sumo", "fast"))
    assert twin["finished_trips"] == sumo["finished_trips"] == 9
    assert twin["trip_time"] == pytest.approx(sumo["trip_time"], rel=0.05)


def test_a_controlled_signals_program_is_refused_only_when_it_would_run(tmp_path):
    program = ElementTree.parse(SUBURB).find("tlLogic[@id='third']")
    program.attrib |= {"type": "actuated", "programID": "coordinated"}
    program[0].attrib |= {"minDur": "5", "maxDur": "60", "earliestEnd": "30"}
    routes = '<flow id="car" from="a" to="f" period="9"/>'
    options = town(tmp_path, routes, ElementTree.tostring(program, "unicode"), net_file=SUBURB, simulator="fast")
    env = gym.make(ID, **options)
    env.reset(seed=0)
    env.step(np.zeros(2, int))
    env.reset(seed=0)
    with pytest.raises(ValueError, match="earliestEnd.*town.add.xml"):
        env.step(np.full(2, EXISTING_PLAN))


def test_the_web_wizards_options_are_followed(tmp_path):
    """It sets these four. The loop under the jam that a wreck causes must not keep its green on."""
    arguments = ["--ignore-route-errors", "--tls.actuated.jam-threshold", "30"]
    arguments += ["--device.rerouting.adaptation-steps", "18", "--device.rerouting.adaptation-interval", "10"]
    wreck = '<trip id="wreck" depart="0" from="a" to="f"><stop lane="c_0" endPos="-20" duration="900"/></trip>'
    routes = STEADY + wreck + '<flow id="car" from="school" to="f" period="6"/>'
    routes += '<trip id="astray" depart="1" from="f" to="a"/>'
    options = town(tmp_path, routes, net_file=SUBURB, sumo_args=arguments)
    with pytest.warns(LostVehicleWarning):
        sumo = extras(options, "sumo", "actuated")
    with pytest.warns(LostVehicleWarning, match="astray"):
        twin = extras(options, "fast", "actuated")
    assert twin["delay"] == pytest.approx(sumo["delay"], abs=2)


def walkers(start, end, pace):
    return (
        f'<personFlow id="{start}+{end}" {pace} end="900" departPos="70"><walk from="{start}" to="{end}"/></personFlow>'
    )


@pytest.mark.parametrize(
    ("net", "routes"),
    [
        (
            CROSSINGS,
            '<flow id="turning" from="east-in" to="north-out" period="13"/>'
            + walkers("east-in", "west-out", 'period="7"')
            + walkers("west-in", "north-out", 'personsPerHour="200"'),
        ),
        (SUBURB, '<flow id="car" from="d" to="f" probability="0.2"/>' + walkers("d", "e-back", 'period="11"')),
    ],
    ids=["signal", "no priority"],
)
def test_pedestrians_wait_and_hold_up_cars_as_on_sumo(tmp_path, net, routes):
    options = town(tmp_path, routes, net_file=net, end=900)
    sumo, twin = extras(options, "sumo"), extras(options, "fast", episodes=8)
    assert twin["pedestrian_waiting"].mean() == pytest.approx(sumo["pedestrian_waiting"].item(), rel=0.3)
    assert twin["delay"].mean() == pytest.approx(sumo["delay"].item(), rel=0.2, abs=2)


def test_trains_keep_a_block_apart_and_close_a_level_crossing_as_on_sumo(tmp_path):
    routes = """<vType id="train" vClass="rail" speedDev="0"/>
        <flow id="train" type="train" from="rail-1" to="rail-3" period="40"/>
        <flow id="car" from="e" to="f" period="10"/>"""
    options = town(tmp_path, STEADY + routes, net_file=SUBURB, users="vehicle_class")
    sumo, twin = (extras(options, name) for name in ("sumo", "fast"))
    assert sumo["delay_by_user"].min() > 5
    assert twin["delay_by_user"] == pytest.approx(sumo["delay_by_user"], rel=0.15)


def test_a_queue_far_beyond_a_short_lane_keeps_nobody_out_of_the_junction(tmp_path):
    options = town(tmp_path, STEADY + '<flow id="car" from="a" to="f" period="5"/>', net_file=SUBURB)
    sumo, twin = (extras(options, name) for name in ("sumo", "fast"))
    assert twin["delay"] == pytest.approx(sumo["delay"], rel=0.1)


def test_a_stop_on_an_edge_is_beside_the_sidewalk_and_the_class_ignoring_may_use_that(tmp_path):
    routes = '<vType id="any" vClass="ignoring"/><trip id="odd" type="any" depart="0" departLane="0" from="d" to="e"/>'
    routes += '<trip id="van" depart="0" from="d" to="e"><stop edge="d" endPos="50" duration="99"/></trip>'
    env = gym.make(ID, simulator="fast", **town(tmp_path, routes, net_file=SUBURB, step_seconds=30))
    env.reset(seed=0)
    env.step(np.zeros(2, int))
    assert env.unwrapped.dynamics.physics.picture(0)[0] == [("d_1", pytest.approx(50, abs=0.2), 0, 0)]
