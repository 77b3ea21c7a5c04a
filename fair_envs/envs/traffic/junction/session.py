"""The built-in junction inside a SUMO worker."""

from array import array
from collections import deque
from collections.abc import Iterator

from fair_envs.envs.traffic.junction.scenario import APPROACHES, TURNS
from fair_envs.envs.traffic.sumo_session import Session, libsumo, running_program

edge, lane, simulation = libsumo.edge, libsumo.lane, libsumo.simulation
trafficlight, vehicle = libsumo.trafficlight, libsumo.vehicle
_SIGNAL = "centre"


class JunctionSession(Session):
    """The built-in junction. A car's id is its lane, its turn and a serial number."""

    def __init__(self, arguments: list[str], step_seconds: int, yellow_seconds: int) -> None:
        super().__init__()
        self.arguments, self.step_seconds, self.yellow_seconds = arguments, step_seconds, yellow_seconds
        self.edges = [f"{approach}_in" for approach in APPROACHES]
        self.lanes = [f"{name}_{index}" for name in self.edges for index in (0, 1)]
        self.routes = [[f"{approach}_{turn}" for turn in TURNS] for approach in APPROACHES]

    def reset(self, seed: int) -> None:
        self.load([*self.arguments, "--no-warnings"], seed)
        self.greens = [phase.state for phase in running_program(_SIGNAL).phases if "G" in phase.state]
        self.phase = 0
        trafficlight.setRedYellowGreenState(_SIGNAL, self.greens[0])
        self.lines: list[deque[int]] = [deque() for _ in self.lanes]
        self.serial = 0

    def seconds(self, phase: int) -> Iterator[int]:
        """Each second of a step, with the signal set for it."""
        old, new = self.greens[self.phase], self.greens[phase]
        self.phase = phase
        if old != new:
            trafficlight.setRedYellowGreenState(_SIGNAL, old.replace("G", "y"))
        yield from range(self.yellow_seconds)
        if old != new:
            trafficlight.setRedYellowGreenState(_SIGNAL, new)
        yield from range(self.yellow_seconds, self.step_seconds)

    def offer(self, index: int) -> None:
        """Give SUMO only a lane's first waiting car, since it spends time on every pending car each second."""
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
        for second in self.seconds(phase):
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
