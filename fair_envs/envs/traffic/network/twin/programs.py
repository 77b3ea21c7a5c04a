"""The network's own signal programs, fixed or actuated: their tables, and the kernel that runs them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from fair_envs.envs.traffic.network.programs import ACTUATED_GREEN, STATIC, is_steady
from fair_envs.envs.traffic.network.twin import tables
from fair_envs.envs.traffic.network.twin.lanes import is_taken
from fair_envs.envs.traffic.network.twin.roads import Link, Roads
from fair_envs.envs.traffic.network.twin.tables import (
    BEHIND,
    DWELL,
    LENGTH,
    ODOMETER,
    POSITION,
    SERIAL,
    SPEED,
    WAIT,
    City,
    Road,
)
from fair_envs.support.jit import routine

_CAR_METRES = 7.5
_ACTUATION = {"max-gap": 3.0, "detector-gap": 2.0, "passing-time": 1.9}
"""SUMO's defaults for the parameters of an actuated program."""


class Phase(NamedTuple):
    """As `tables.PHASE`, with `following` counted within its program."""

    state: str
    shortest: float
    longest: float
    following: int
    loops: Sequence[tuple] = ()
    gap: float = 1.0
    yields: bool = False


class Programs:
    """The programs, phases, letters and loops tables, as they are being filled."""

    def __init__(self) -> None:
        self.rows: list[tuple] = []
        self.phases: list[tuple] = []
        self.loops: list[tuple] = []
        self.letters = ""

    def add_phases(self, phases: Sequence[Phase]) -> int:
        """Return the number of the first."""
        first = len(self.phases)
        for state, shortest, longest, following, loops, gap, yields in phases:
            bounds = len(self.loops), len(self.loops) + len(loops)
            self.phases.append((shortest, longest, gap, len(self.letters), first + following, *bounds, yields))
            self.loops += loops
            self.letters += state
        return first

    def add_rail_program(self, column: int, phases: Sequence[Phase]) -> None:
        """Add a rail signal or a level crossing, which starts in its first phase."""
        first = self.add_phases(phases)
        self.rows.append((0, column, len(phases[0].state), first, first, False))

    def add_signal(
        self, program: Mapping[str, Any], column: int, links: Sequence[Link], roads: Roads, is_controlled: bool
    ) -> None:
        """Add a road signal, and an actuated copy of its phases. Any adaptive program runs as an actuated one."""
        own, actuated = (self.add_phases(_phases(program, links, roads, forced)) for forced in (False, True))
        self.rows.append(
            (program["switch"], column, len(program["state"]), own + program["phase"], actuated, is_controlled)
        )

    def tables(self) -> tuple[np.ndarray, ...]:
        return (
            np.array(self.rows, tables.PROGRAM),
            np.array(self.phases, tables.PHASE),
            np.frombuffer(self.letters.encode(), np.uint8).copy(),
            np.array(self.loops, tables.LOOP),
        )


def _phases(program: Mapping[str, Any], links: Sequence[Link], roads: Roads, is_forced: bool) -> list[Phase]:
    settings = {key: float(program["parameters"].get(key, value)) for key, value in _ACTUATION.items()}
    settings["jam-threshold"] = float(program["parameters"].get("jam-threshold", program["jam-threshold"]))
    ever_major = {link for phase in program["phases"] for link, letter in enumerate(phase[0]) if letter == "G"}
    phases = []
    for index, (state, seconds, shortest, longest, following) in enumerate(program["phases"]):
        if program["type"] == STATIC and not is_forced:
            shortest = longest = seconds
        elif program["type"] == STATIC and shortest >= longest and is_steady(state):
            shortest, longest = ACTUATED_GREEN
        elif shortest < 0 or longest < 0:  # Conditions set them.
            shortest = longest = seconds
        loops = _loops(state, shortest, links, ever_major, roads, settings) if shortest < longest else []
        after = following[0] if following and following[0] >= 0 else (index + 1) % len(program["phases"])
        phases.append(Phase(state, max(shortest, 0.1), longest, after, loops, settings["max-gap"]))
    return phases


def _loops(
    state: str,
    shortest: float,
    links: Sequence[Link],
    ever_major: set[int],
    roads: Roads,
    settings: Mapping[str, float],
) -> list[tuple]:
    """A lane extends a phase only if none of its cars waits for a better green in another.

    Where the induction loops detect jams, one green is enough.
    """
    loops, tells_jams = [], settings["jam-threshold"] > 0
    for lane in dict.fromkeys(link.start for link in links):
        lights = [(link.signal[1], link.is_u_turn) for link in links if link.signal and link.start is lane]
        is_alone = sum("passenger" in other.classes for other in roads.edges[lane.id.rpartition("_")[0]]) == 1
        has_major = any(state[light] == "G" for light, _ in lights)
        if (any if tells_jams else all)(
            state[light] == "G"
            or (state[light] == "g" and (tells_jams or is_alone or (has_major and (turns or light not in ever_major))))
            for light, turns in lights
        ):
            back = min(settings["detector-gap"] * lane.limit, (shortest / settings["passing-time"] + 0.5) * _CAR_METRES)
            while back > lane.length and len(lane.feeders) == 1:
                back, lane = back - lane.length, lane.feeders[0]
            jammed = settings["jam-threshold"] if tells_jams else np.inf
            loops.append((max(0, lane.length - back), jammed, lane.number, tables.PASSING))
    return loops


@routine
def run_programs(city: City, road: Road, signals: np.ndarray, clock: int, everywhere: bool, actuated: bool) -> float:
    """Set the lights of the uncontrolled signals, or of all. Return when they next need attention."""
    soonest = np.inf
    for index in range(len(signals)):
        program, signal = city.programs[index], signals[index]
        if program.controlled and not everywhere:
            continue
        if clock == 0:
            is_forced = actuated and program.controlled
            signal.phase = program.actuated_phase if is_forced else program.phase
            phase = city.phases[signal.phase]
            signal.switch = phase.seconds if is_forced else program.switch
            signal.latest, signal.detected = signal.switch + phase.longest - phase.seconds, -np.inf
        phase, has_changed = city.phases[signal.phase], clock == 0
        for loop in city.loops[phase.loops : phase.loops_end]:
            if _sees_traffic(city, road, loop):
                signal.detected = clock
        while signal.switch < clock + 1:
            if (clock - signal.detected < phase.gap) != phase.yields and clock < signal.latest:
                signal.switch = clock + 1
                break
            signal.phase, has_changed = phase.next, True
            phase = city.phases[signal.phase]
            signal.latest, signal.detected = signal.switch + phase.longest, -np.inf
            signal.switch += phase.seconds
        if has_changed:
            for link in range(program.links):
                road.lights[program.column + link] = city.letters[phase.letters + link]
        soonest = min(soonest, clock + 1 if phase.loops_end > phase.loops else signal.switch)
    return soonest


@routine
def _sees_traffic(city: City, road: Road, loop: np.record) -> bool:
    lane, position = loop.lane, loop.position
    cars, queue = road.cars, road.queues[lane]
    if loop.sees == tables.PRESENT:
        return is_taken(road, lane)
    if loop.sees == tables.NEARING:
        return queue.head != 0 and position - cars[queue.head + POSITION] < loop.seconds * cars[queue.head + SPEED]
    car, past = queue.leaver, cars[queue.leaver + ODOMETER] - queue.left_at
    if road.ids[car + SERIAL] == queue.leaver_serial and city.lanes[lane].length + past - cars[car + SPEED] <= position:
        return True
    car = queue.head
    while car and cars[car + POSITION] >= position:
        if cars[car + POSITION] - cars[car + LENGTH] - cars[car + SPEED] <= position:
            return max(cars[car + WAIT], cars[car + DWELL]) < loop.seconds
        car = road.ids[car + BEHIND]
    return False
