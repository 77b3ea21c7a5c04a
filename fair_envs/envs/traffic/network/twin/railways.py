"""Rail signals and level crossings, as programs whose detectors watch the tracks."""

import math
from collections.abc import Iterator, Sequence

from fair_envs.envs.traffic.network.twin import tables
from fair_envs.envs.traffic.network.twin.programs import Phase, Programs
from fair_envs.envs.traffic.network.twin.roads import Lane, Link, feeders

TRAINS = frozenset({"rail", "rail_fast", "rail_electric", "rail_urban", "subway"})
"""The classes that keep a whole block between them. Trams drive on sight."""
_WARNING, _YELLOW, _OPENING, _LEAST_OPEN = 15, 5, 3, 5
"""SUMO's seconds for a level crossing: from red to a train's arrival, and its three short phases."""


def block_after(link: Link, signals: set[Link]) -> Iterator[Lane]:
    """The lanes from a link to the next rail signals, on every branch."""
    links = [link]
    for one in links:
        yield from (*one.inside, one.end)
        links += [onward for onward in one.end.links if not (onward in signals or onward.is_u_turn or onward in links)]


def add_rail_signal(programs: Programs, column: int, block: Sequence[Lane]) -> None:
    """One light, which is red while its block is taken."""
    loops = [(0, 0, lane.number, tables.PRESENT) for lane in block]
    programs.add_rail_program(
        column, [Phase("G", 1, math.inf, 1, loops, yields=True), Phase("r", 1, math.inf, 0, loops)]
    )


def add_level_crossing(programs: Programs, column: int, lights: int, tracks: Sequence[Link]) -> None:
    loops: list[tuple] = [(0, 0, lane.number, tables.PRESENT) for link in tracks for lane in link.inside]
    for start in dict.fromkeys(link.start for link in tracks):
        seconds = _WARNING + _YELLOW
        for metres, lane in ((0, start), *feeders(start, start.length, seconds * start.limit)):
            loops.append((lane.length + metres, seconds, lane.number, tables.NEARING))
    phases = [
        Phase("G" * lights, _LEAST_OPEN, math.inf, 1, loops, yields=True),
        Phase("y" * lights, _YELLOW, _YELLOW, 2),
        Phase("r" * lights, 1, math.inf, 3, loops, gap=_OPENING),
        Phase("u" * lights, _OPENING, _OPENING, 0),
    ]
    programs.add_rail_program(column, phases)
