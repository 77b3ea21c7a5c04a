"""Inside a SUMO worker: the questions about a scenario that SUMO is asked before any episode."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fair_envs.envs.traffic.network.inputs import parse
from fair_envs.envs.traffic.network.layout import Link, Signal
from fair_envs.envs.traffic.network.options import Option
from fair_envs.envs.traffic.network.programs import NEMA, RAIL_CROSSING, RAIL_SIGNAL, green_phases, ring_pairs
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
        signals = tuple(filter(None, map(_signal, trafficlight.getIDList())))
        return signals, {name: (lane.getLength(name), lane.getShape(name)) for name in lane.getIDList()}

    def demand(self, arguments: Sequence[str], end: float) -> dict[tuple[str, tuple[str, ...]], float]:
        """Vehicles a second, by type and route. None of them is let in, so trips take their way on empty roads."""
        self.load(
            [*arguments, "--no-warnings", *("--max-num-vehicles", "0") * ("--max-num-vehicles" not in arguments)], 0
        )
        begin, counts, total = simulation.getTime(), Counter(), 0  # type: ignore[var-annotated]
        with self.explained():
            while simulation.getTime() < end and total < _ENOUGH_VEHICLES:
                simulation.step(min(end, simulation.getTime() + 30))
                for car in (*vehicle.getIDList(), *simulation.getPendingVehicles()):
                    if not vehicle.isRouteValid(car):
                        with suppress(libsumo.TraCIException):
                            vehicle.rerouteTraveltime(car)
                    counts[vehicle.getTypeID(car), vehicle.getRoute(car)] += 1
                    total += 1
                    vehicle.remove(car)
        return {key: count / (simulation.getTime() - begin) for key, count in counts.items()}


def _signal(name: str) -> Signal | None:
    """None for one that runs by itself: a rail signal, a level crossing, or one that is switched off."""
    program = running_program(name)
    if program.type in (RAIL_SIGNAL, RAIL_CROSSING):
        return None
    if program.type == NEMA:
        greens = ring_pairs({phase.name: phase.state for phase in program.phases}, dict(program.subParameter))
    else:
        greens = green_phases([phase.state for phase in program.phases])
    links, inner_lanes = [], []
    for light, shared in enumerate(trafficlight.getControlledLinks(name)):
        for source, target, via in shared:
            if not source.startswith(":"):
                links.append(Link(light, source, lane.getEdgeID(source), lane.getEdgeID(target)))
                inner_lanes += _way_through(via)
    return Signal(name, greens, tuple(links), tuple(inner_lanes)) if greens and links else None


def _way_through(via: str) -> list[str]:
    """A link's inner lanes from `via` on. A turn that waits inside the junction has two."""
    return [via, *_way_through(lane.getLinks(via)[0][_NEXT_INNER_LANE])] if via else []
