"""Inside a SUMO worker: the questions about a scenario that SUMO is asked before any episode."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element

from fair_envs.envs.traffic.network.inputs import elements, parse, seconds
from fair_envs.envs.traffic.network.layout import PEDESTRIAN_TYPE, Link, Signal
from fair_envs.envs.traffic.network.options import Option
from fair_envs.envs.traffic.network.programs import NEMA, RAIL_CROSSING, RAIL_SIGNAL, green_phases, ring_pairs
from fair_envs.envs.traffic.network.timings import Phase, cycle_timings, ring_timings
from fair_envs.envs.traffic.sumo_session import Session, libsumo, running_program

lane, simulation, trafficlight, vehicle = libsumo.lane, libsumo.simulation, libsumo.trafficlight, libsumo.vehicle
_ENOUGH_VEHICLES = 100_000
_NEXT_INNER_LANE = 4


class SurveySession(Session):
    def options(self) -> dict[str, Option]:
        with tempfile.TemporaryDirectory() as folder, suppress(libsumo.TraCIException):
            template = Path(folder, "template.xml")
            libsumo.load(["--save-template", str(template)])
            sections = parse(template)
        return {
            name: Option(entry.tag, section.tag, entry.get("type", ""))
            for section in sections
            for entry in section
            for name in (entry.tag, *entry.get("synonymes", "").split())
        }

    def network(self, arguments: Sequence[str]) -> tuple[tuple[Signal, ...], dict[str, tuple[float, tuple]]]:
        """The signals that an agent could control, and each lane's length and shape."""
        self.load(arguments, 0)
        written = _written_phases()
        signals = tuple(filter(None, (_signal(name, written) for name in trafficlight.getIDList())))
        return signals, {name: (lane.getLength(name), lane.getShape(name)) for name in lane.getIDList()}

    def demand(self, arguments: Sequence[str], end: float) -> dict[tuple[str, tuple[str, ...]], float]:
        """Vehicles a second, by type and route. None of them is let in, so trips take their way on empty roads.

        People count as `PEDESTRIAN_TYPE`, with no route.
        """
        quick = {"--max-num-vehicles": "0", "--pedestrian.model": "nonInteracting"}
        added = [word for option in quick.items() if option[0] not in arguments for word in option]
        self.load([*arguments, "--no-warnings", *added], 0)
        begin, counts, total = simulation.getTime(), Counter(), 0  # type: ignore[var-annotated]
        with self.explained():
            while simulation.getTime() < end and total < _ENOUGH_VEHICLES:
                simulation.step(min(end, simulation.getTime() + 30))
                counts[PEDESTRIAN_TYPE, ()] += simulation.getDepartedPersonNumber()
                for car in (*vehicle.getIDList(), *simulation.getPendingVehicles()):
                    if not vehicle.isRouteValid(car):
                        with suppress(libsumo.TraCIException):
                            vehicle.rerouteTraveltime(car)
                    counts[vehicle.getTypeID(car), vehicle.getRoute(car)] += 1
                    total += 1
                    vehicle.remove(car)
        return {key: count / (simulation.getTime() - begin) for key, count in counts.items()}


def _written_phases() -> dict[tuple[str, str], list[Element]]:
    """The files' phases, by signal and program. libsumo hides whether `minDur` is given, and NEMA's clearances."""
    names = ",".join(map(simulation.getOption, ("net-file", "additional-files")))
    return {
        (element.get("id", ""), element.get("programID", "<unknown>")): phases
        for name in filter(None, names.split(","))
        for element in elements(Path(name))
        if element.tag == "tlLogic" and (phases := element.findall("phase"))
    }


def _signal(name: str, written: dict[tuple[str, str], list[Element]]) -> Signal | None:
    """Return None for a signal that runs by itself: a rail signal, a level crossing, or one that is switched off."""
    program = running_program(name)
    if program.type in (RAIL_SIGNAL, RAIL_CROSSING):
        return None
    if program.type == NEMA:
        greens = ring_pairs({phase.name: phase.state for phase in program.phases}, dict(program.subParameter))
    else:
        greens = green_phases([phase.state for phase in program.phases])
    links, inner_lanes, crossings = [], [], []
    for light, shared in enumerate(trafficlight.getControlledLinks(name)):
        for source, target, via in shared:
            if source.startswith(":"):
                crossings.append((light, lane.getEdgeID(source), lane.getEdgeID(target)))
            else:
                links.append(Link(light, source, lane.getEdgeID(source), lane.getEdgeID(target)))
                inner_lanes += _way_through(via)
    if not greens or not links:
        return None
    stated = [phase.attrib for phase in written.get((name, program.programID), [])] or [{}] * len(program.phases)
    phases = [
        Phase(one.state, one.duration, max(one.duration, one.maxDur), one.next, one.minDur if "minDur" in own else None)
        for one, own in zip(program.phases, stated, strict=True)
    ]
    walked = set(range(len(greens[0]))) - {link.light for link in links}
    if program.type == NEMA:
        clearances = [(seconds(own.get("yellow", "0")), seconds(own.get("red", "0"))) for own in stated]
        timings = ring_timings(greens, phases, clearances, walked)
    else:
        timings = cycle_timings(phases, walked)
    return Signal(name, greens, tuple(links), timings, tuple(inner_lanes), tuple(crossings))


def _way_through(via: str) -> list[str]:
    """A link's inner lanes from `via` on. A turn that waits inside the junction has two."""
    return [via, *_way_through(lane.getLinks(via)[0][_NEXT_INNER_LANE])] if via else []
