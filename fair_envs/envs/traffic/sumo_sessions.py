"""What runs inside a SUMO worker. It imports only libsumo and the standard library, to start quickly."""

import os
import re
import tempfile
from array import array
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from operator import add
from typing import Any

import libsumo
from libsumo import edge, lane, simulation, trafficlight, vehicle

_OPTIONS = "--no-step-log --no-warnings --xml-validation never --xml-validation.routes never --random false"
_NO_REMOVALS = "--time-to-teleport -1 --max-depart-delay -1 --collision.action none --verbose false"
HALTING = 0.1


def yellow_between(old: str, new: str) -> str:
    return "".join("y" if was in "Gg" and will not in "Gg" else was for was, will in zip(old, new, strict=True))


class Session:
    """One simulation, whose signals show one of their program's green phases at a time."""

    def __init__(self, arguments: list[str], step_seconds: int, yellow_seconds: int) -> None:
        self.arguments, self.step_seconds, self.yellow_seconds = arguments, step_seconds, yellow_seconds
        self.log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        os.dup2(self.log.fileno(), 1)
        os.dup2(self.log.fileno(), 2)
        self.greens: dict[str, list[str]] = {}
        self.phases: list[int] = []

    @contextmanager
    def explained(self) -> Iterator[None]:
        """SUMO prints the cause of a failure, and raises something vaguer."""
        try:
            yield
        except (libsumo.TraCIException, libsumo.FatalTraCIError) as error:
            self.log.seek(0)
            printed = re.search(r"Error: (.*(?:\n .*)*)", self.log.read())
            raise ValueError("SUMO: " + " ".join((printed[1] if printed else str(error)).split())) from None

    def reset(self, seed: int) -> None:
        arguments = [*self.arguments, *_OPTIONS.split(), *_NO_REMOVALS.split(), "--seed", str(seed)]
        with self.explained():
            libsumo.load(arguments)
        if not self.greens:
            for signal in trafficlight.getIDList():
                running = trafficlight.getProgram(signal)
                programs = [p for p in trafficlight.getAllProgramLogics(signal) if p.programID == running]
                states = [phase.state for program in programs for phase in program.phases]
                greens = [state for state in states if re.search("[Gg]", state) and not re.search("[yYu]", state)]
                if greens:
                    self.greens[signal] = greens
        self.phases = [0] * len(self.greens)
        for signal, greens in self.greens.items():
            trafficlight.setRedYellowGreenState(signal, greens[0])

    def seconds(self, phases: list[int]) -> Iterator[int]:
        """Each second of a step, with the signals set for it."""
        changes = [
            (signal, greens[old], greens[new])
            for (signal, greens), old, new in zip(self.greens.items(), self.phases, phases, strict=True)
            if old != new
        ]
        self.phases = phases
        for signal, old_state, new_state in changes:
            trafficlight.setRedYellowGreenState(signal, yellow_between(old_state, new_state))
        yield from range(self.yellow_seconds)
        for signal, _, new_state in changes:
            trafficlight.setRedYellowGreenState(signal, new_state)
        yield from range(self.yellow_seconds, self.step_seconds)


class JunctionSession(Session):
    """The built-in junction. A car's id is its lane, its turn and a serial number."""

    def __init__(self, approaches: tuple[str, ...], turns: tuple[str, ...], *settings: Any) -> None:
        super().__init__(*settings)
        self.edges = [f"{approach}_in" for approach in approaches]
        self.lanes = [f"{name}_{index}" for name in self.edges for index in (0, 1)]
        self.routes = [[f"{approach}_{turn}" for turn in turns] for approach in approaches]

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self.lines: list[deque[int]] = [deque() for _ in self.lanes]
        self.serial = 0

    def offer(self, index: int) -> None:
        """Hand SUMO a line's first car. It retries every pending car each second, so the rest stay here."""
        second, turn = divmod(self.lines[index][0], 4)
        self.serial += 1
        depart = str(max(second, simulation.getTime()))
        vehicle.add(
            f"{index}{turn}{self.serial}", self.routes[index // 2][turn], "car", depart, "01"[index % 2], "base", "max"
        )

    def advance(self, phase: int, arrivals: bytes) -> bytes:
        """Return the readings of `scenario`. An approach's halted seconds all go to its outer lane."""
        lines, lanes, halting = self.lines, self.lanes, edge.getLastStepHaltingNumber
        for car in array("q", arrivals):
            lines[car & 7].append(car >> 3)
            if len(lines[car & 7]) == 1:
                self.offer(car & 7)
        entered_seconds, entered = [0] * len(lanes), [0] * len(lanes)
        north_in, east_in, south_in, west_in = self.edges
        north = east = south = west = 0
        for second in self.seconds([phase]):
            simulation.step()
            north += halting(north_in)
            east += halting(east_in)
            south += halting(south_in)
            west += halting(west_in)
            for name in simulation.getDepartedIDList():
                index = int(name[0])
                entered_seconds[index] += self.step_seconds - second
                entered[index] += 1
                lines[index].popleft()
                if lines[index]:
                    self.offer(index)
        readings = array("d", [north, 0, east, 0, south, 0, west, 0, *entered_seconds, *entered])
        for measure in (lane.getLastStepVehicleNumber, lane.getLastStepHaltingNumber, lane.getWaitingTime):
            readings.extend(map(measure, lanes))
        return readings.tobytes()

    def cars(self) -> list[tuple[int, int, float, float]]:
        return [
            (int(car[0]), int(car[1]), vehicle.getDistance(car), vehicle.getSpeed(car)) for car in vehicle.getIDList()
        ]


class NetworkSession(Session):
    """A user's network. An approach is an edge that enters a signal."""

    def reset(self, seed: int) -> None:
        super().reset(seed)
        self.lanes = {signal: list(dict.fromkeys(trafficlight.getControlledLanes(signal))) for signal in self.greens}
        for names in self.lanes.values():
            names[:] = [name for name in names if not name.startswith(":")]  # Pedestrian crossings.
        self.approaches = {
            signal: list(dict.fromkeys(map(lane.getEdgeID, names))) for signal, names in self.lanes.items()
        }
        self.index = {name: n for n, name in enumerate(name for names in self.approaches.values() for name in names)}
        self.owners: dict[str, int] = {}
        self.waiting, self.has_stops = [0] * (len(self.index) + 1), False

    def describe(self) -> dict[str, Any]:
        self.reset(0)
        signals = {}
        for signal, greens in self.greens.items():
            links = trafficlight.getControlledLanes(signal)
            served = [{name for name, light in zip(links, state, strict=False) if light in "Gg"} for state in greens]
            signals[signal] = {
                "approaches": self.approaches[signal],
                "serves": [[name in lanes for name in self.lanes[signal]] for lanes in served],
            }
        return {
            "signals": signals,
            "edges": edge.getIDList(),
            "begin": simulation.getTime(),
            "end": simulation.getEndTime(),
        }

    def next_approach(self, car: str) -> int:
        """The index of the approach that the car's route reaches next, or -1."""
        place = max(vehicle.getRouteIndex(car), 0) + vehicle.getRoadID(car).startswith(":")
        return next((self.index[name] for name in vehicle.getRoute(car)[place:] if name in self.index), -1)

    def advance(self, phases: list[int]) -> tuple[list[int], list[int], list[int], list[list[float]]]:
        """Waiting seconds by approach, then outside all; waiting and halted cars now; lane readings."""
        count, speed = len(self.index), vehicle.getSpeed
        waited = [0] * (count + 1)
        with self.explained():
            for _ in self.seconds(phases):
                simulation.step(simulation.getTime() + 1)
                slow = [car for car in vehicle.getIDList() if speed(car) < HALTING]
                self.has_stops |= simulation.getStopStartingVehiclesNumber() > 0
                if self.has_stops:
                    slow = [car for car in slow if not vehicle.isStopped(car)]
                waiting = {*slow, *simulation.getPendingVehicles()}
                # A car that keeps waiting has not moved on, so only the changes are looked up.
                for car in self.owners.keys() ^ waiting:
                    if car in waiting:
                        self.owners[car] = self.next_approach(car)
                        self.waiting[self.owners[car]] += 1
                    else:
                        self.waiting[self.owners.pop(car)] -= 1
                waited = list(map(add, waited, self.waiting))
        lanes = [name for names in self.lanes.values() for name in names]
        measures = (lane.getLastStepVehicleNumber, lane.getLastStepHaltingNumber, lane.getWaitingTime)
        return (
            waited,
            self.waiting[:count],
            [edge.getLastStepHaltingNumber(name) for name in self.index],
            [list(map(measure, lanes)) for measure in measures],
        )

    def picture(self) -> tuple[list, list, list]:
        """Lane shapes, cars as (x, y, speed), and signal heads as (x, y, light)."""
        shapes = [lane.getShape(name) for name in lane.getIDList() if not name.startswith(":")]
        cars = [(*vehicle.getPosition(car), vehicle.getSpeed(car)) for car in vehicle.getIDList()]
        heads = [
            (*lane.getShape(name)[-1], light)
            for signal in self.greens
            for name, light in zip(
                trafficlight.getControlledLanes(signal), trafficlight.getRedYellowGreenState(signal), strict=False
            )
        ]
        return shapes, cars, heads
