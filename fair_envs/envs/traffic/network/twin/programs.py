"""The network's own signal programs, fixed or actuated: their tables, and the kernel that runs them."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fair_envs.envs.traffic.network.programs import (
    ACTUATED_GREEN,
    ACTUATED_PROGRAM,
    RAIL_CROSSING,
    RAIL_SIGNAL,
    STATIC,
    is_steady,
)
from fair_envs.envs.traffic.network.twin import tables
from fair_envs.envs.traffic.network.twin.roads import Lane, Link, Roads
from fair_envs.envs.traffic.network.twin.tables import BEHIND, LENGTH, ODOMETER, POSITION, SERIAL, SPEED, City, Road
from fair_envs.support.jit import routine

_MAX_GAP, _LOOP_SECONDS, _PASSING_SECONDS, _CAR_METRES = 3.0, 2.0, 1.9, 7.5


def unmodelled(program: Mapping[str, Any]) -> str | None:
    """What the twin lacks to run this program."""
    if program["type"] > ACTUATED_PROGRAM:
        return "signal programs other than static and actuated"
    if program["type"] == ACTUATED_PROGRAM and (
        program["parameters"] or any(len(phase[4]) > 1 for phase in program["phases"])
    ):
        return "actuated programs with parameters or a choice of next phase"
    return None


def program_tables(
    programs: Mapping[str, Any], columns: Mapping[str, int], controlled: Sequence[str], roads: Roads
) -> tuple[np.ndarray, ...]:
    """The programs, phases, letters and loops tables. A controlled signal also gets an actuated copy of its phases."""
    served: dict[str, dict[Lane, list[Link]]] = {signal: {} for signal in programs}
    for lane in roads.lanes:
        for link in lane.links:
            if link.signal:
                served[link.signal[0]].setdefault(lane, []).append(link)
    rows, phases, loops, letters = [], [], [], ""  # type: ignore[var-annotated]
    for signal, program in programs.items():
        if program["type"] in (RAIL_SIGNAL, RAIL_CROSSING):  # No train ever comes.
            program = program | {
                "phases": [(program["state"], 1, 1, 1, ())],
                "phase": 0,
                "type": STATIC,
                "switch": np.inf,
            }
        ever_major = {link for phase in program["phases"] for link, letter in enumerate(phase[0]) if letter == "G"}
        firsts = []
        for forced in (False, True):
            firsts.append(len(phases))
            for index, (state, seconds, shortest, longest, following) in enumerate(program["phases"]):
                if program["type"] == STATIC and not forced:
                    shortest = longest = seconds
                elif program["type"] == STATIC and shortest >= longest and is_steady(state):
                    shortest, longest = ACTUATED_GREEN
                first_loop = len(loops)
                if shortest < longest:
                    loops += _loops(state, shortest, served[signal], ever_major, roads)
                after = following[0] if following and following[0] >= 0 else (index + 1) % len(program["phases"])
                phases.append((max(shortest, 0.1), longest, len(letters), firsts[-1] + after, first_loop, len(loops)))
                letters += state
        links, starts = len(program["state"]), (firsts[0] + program["phase"], firsts[1])
        rows.append((program["switch"], columns[signal], links, *starts, signal in controlled))
    return (
        np.array(rows, tables.PROGRAM),
        np.array(phases, tables.PHASE),
        np.frombuffer(letters.encode(), np.uint8).copy(),
        np.array(loops, tables.LOOP),
    )


def _loops(
    state: str, shortest: float, served: Mapping[Lane, list[Link]], ever_major: set[int], roads: Roads
) -> list[tuple[float, int]]:
    """A lane extends a phase only if none of its cars waits for a better green in another."""
    loops = []
    for lane, links in served.items():
        lights = [(link.signal[1], link.is_u_turn) for link in links if link.signal]
        is_alone = sum("passenger" in other.classes for other in roads.edges[lane.id.rpartition("_")[0]]) == 1
        has_major = any(state[light] == "G" for light, _ in lights)
        if all(
            state[light] == "G"
            or (state[light] == "g" and (is_alone or (has_major and (turns or light not in ever_major))))
            for light, turns in lights
        ):
            back = min(_LOOP_SECONDS * lane.limit, (shortest / _PASSING_SECONDS + 0.5) * _CAR_METRES)
            while back > lane.length and len(lane.feeders) == 1:
                back, lane = back - lane.length, lane.feeders[0]
            loops.append((max(0, lane.length - back), lane.number))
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
            if _is_covered(city, road, loop.lane, loop.position):
                signal.detected = clock
        while signal.switch < clock + 1:
            if clock - signal.detected < _MAX_GAP and clock < signal.latest:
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
def _is_covered(city: City, road: Road, lane: int, position: float) -> bool:
    """Whether a car was over this point in the last second."""
    cars, queue = road.cars, road.queues[lane]
    car, past = queue.leaver, cars[queue.leaver + ODOMETER] - queue.left_at
    if road.ids[car + SERIAL] == queue.leaver_serial and city.lanes[lane].length + past - cars[car + SPEED] <= position:
        return True
    car = queue.head
    while car and cars[car + POSITION] >= position:
        if cars[car + POSITION] - cars[car + LENGTH] - cars[car + SPEED] <= position:
            return True
        car = road.ids[car + BEHIND]
    return False
