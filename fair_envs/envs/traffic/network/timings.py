"""Reads a signal's own program for its stages, clearance times, minimum greens and longest red.

A *stage* is a phase that serves traffic, and not a part of the change between two others.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from fair_envs.envs.traffic.network.programs import green_links, green_phases, is_steady

YELLOW, MIN_GREEN, CROSSING_CLEARANCE = 3, 5, 8
"""netconvert's default seconds, which apply where a program gives none."""


class Phase(NamedTuple):
    state: str
    seconds: float
    longest: float
    """The most seconds that actuation could give it."""
    following: tuple[int, ...] = ()
    """The phases that may come next, if that is not the one after it."""
    least: float | None = None
    """Its `minDur`, if the file states one."""


class Timings(NamedTuple):
    """Times are in whole seconds, rounded up."""

    stages: tuple[str, ...]
    """The stages' states, without repeats."""
    min_greens: tuple[tuple[str, int], ...]
    """For each state that has a `minDur`."""
    longest_red: int
    yellow: tuple[int, ...]
    """This field and those below have an entry for each light."""
    red_after: tuple[int, ...]
    """From the end of its yellow to the next stage."""
    red_before: tuple[int, ...]
    """From the end of the other lights' yellow to its green."""
    yields_at_once: tuple[bool, ...]
    """Whether it goes from a green with priority to one without, with no yellow between."""


def cycle_timings(phases: Sequence[Phase], crossings: set[int]) -> Timings:
    """The timings of a program that steps through its phases. `crossings` are the pedestrians' lights."""
    is_stage, lights = _find_stages(phases, crossings), range(len(phases[0].state))
    greens = [green_links(phase.state) for phase in phases]
    beside = [set().union(*(green for green in greens if light in green)) for light in lights]
    yellow, after, before = ([0.0 for _ in lights] for _ in range(3))
    yields_at_once, uncleared = set(), set(crossings)
    for change in _changes(phases, is_stage):
        starts = [0.0, 0.0, *accumulate(phase.seconds for phase in change[1:-1])]
        yellow_ends = math.inf
        for place, (old, new) in enumerate(pairwise(phase.state for phase in change), 1):
            yellow_ends = starts[place] if "y" in old.lower() else yellow_ends
            for light in green_links(new) - green_links(old):
                before[light] = max(before[light], starts[place] - yellow_ends)
            for light in green_links(old) - green_links(new):
                letters = "".join(phase.state[light] for phase in change[place:-1]).lower()
                red_starts = place + len(letters) - len(letters.lstrip("y"))
                yellow[light] = max(yellow[light], starts[red_starts] - starts[place])
                after[light] = max(after[light], starts[place + (letters + "g").index("g")] - starts[red_starts])
                if green_links(change[-1].state) - beside[light]:
                    uncleared.discard(light)
            yields_at_once |= {light for light in lights if old[light] + new[light] == "Gg"}
    # Where no conflicting traffic follows a crossing's green, the program does not show how long it takes to clear.
    longest = max((after[light] for light in crossings - uncleared), default=CROSSING_CLEARANCE)
    for light in uncleared:
        after[light] = max(after[light], longest)
    states = [phase.state for phase, kept in zip(phases, is_stage, strict=True) if kept or not is_steady(phase.state)]
    return Timings(
        tuple(dict.fromkeys(green_phases(states))),
        _min_greens(phases),
        _longest_red(phases),
        tuple(math.ceil(yellow[light]) or YELLOW * (light not in crossings) for light in lights),
        tuple(map(math.ceil, after)),
        tuple(map(math.ceil, before)),
        tuple(light in yields_at_once for light in lights),
    )


def ring_timings(
    pairs: Sequence[str], phases: Sequence[Phase], clearances: Sequence[tuple[float, float]], crossings: set[int]
) -> Timings:
    """The timings of a NEMA controller, whose phases each state their own yellow and all-red in `clearances`."""
    greens, lights = [green_links(phase.state) for phase in phases], range(len(pairs[0]))
    own = [[times for times, green in zip(clearances, greens, strict=True) if light in green] for light in lights]
    yellow, red = ([math.ceil(max((one[part] for one in times), default=0)) for times in own] for part in range(2))
    stated = [(green, phase.least) for phase, green in zip(phases, greens, strict=True) if phase.least is not None]
    least = {pair: [seconds for green, seconds in stated if green <= green_links(pair)] for pair in pairs}
    return Timings(
        tuple(pairs),
        tuple((pair, math.ceil(max(seconds))) for pair, seconds in least.items() if seconds),
        0,
        tuple(seconds or YELLOW for seconds in yellow),
        tuple(max(red[light], (CROSSING_CLEARANCE - yellow[light]) * (light in crossings)) for light in lights),
        (0,) * len(lights),
        (False,) * len(lights),
    )


def _following(phases: Sequence[Phase], index: int) -> list[int]:
    return [one for one in phases[index].following if 0 <= one < len(phases)] or [(index + 1) % len(phases)]


def _runs(phases: Sequence[Phase]) -> list[list[int]]:
    """Group consecutive phases that show the same state. A group may wrap round the program's end."""
    runs = [list(run) for _, run in groupby(range(len(phases)), lambda index: phases[index].state)]
    if len(runs) > 1 and phases[0].state == phases[-1].state:
        runs[0] = runs.pop() + runs[0]
    return runs


def _find_stages(phases: Sequence[Phase], crossings: set[int]) -> list[bool]:
    """A phase is no stage if it only ends pedestrians' green, or is brief and a longer one has all its greens."""
    runs, is_stage = _runs(phases), [False] * len(phases)
    states = [phases[run[0]].state for run in runs]
    is_brief = [sum(phases[index].longest for index in run) < MIN_GREEN for run in runs]
    lasting = [green_links(one) for one, brief in zip(states, is_brief, strict=True) if is_steady(one) and not brief]
    for place, run in enumerate(runs):
        green, earlier = green_links(states[place]), green_links(states[place - 1])
        clears_crossings = is_steady(states[place - 1]) and green < earlier and earlier - green <= crossings
        is_passing = is_brief[place] and any(green <= other for other in lasting)
        for index in run:
            is_stage[index] = is_steady(states[place]) and not clears_crossings and not is_passing
    return is_stage


def _changes(phases: Sequence[Phase], is_stage: Sequence[bool]) -> Iterator[list[Phase]]:
    """Each way from a stage to the next, with both ends."""
    for first in filter(is_stage.__getitem__, range(len(phases))):
        for second in _following(phases, first):
            way = [first, second]
            while not is_stage[way[-1]] and way.count(way[-1]) == 1:
                way.append(_following(phases, way[-1])[0])
            yield [phases[index] for index in way]


def _min_greens(phases: Sequence[Phase]) -> tuple[tuple[str, int], ...]:
    """A state that is shown over several phases in a row lasts for all of their `minDur`."""
    least: dict[str, int] = {}
    for run in _runs(phases):
        if stated := [seconds for index in run if (seconds := phases[index].least) is not None]:
            state, seconds = phases[run[0]].state, math.ceil(sum(stated))
            least[state] = min(least.get(state, seconds), seconds)
    return tuple(least.items())


def _longest_red(phases: Sequence[Phase]) -> int:
    """The longest time between two greens of a light, by the phases' own durations."""
    ended: dict[int, float] = {}
    index, now, longest = 0, 0.0, 0.0
    for _ in range(2 * len(phases)):
        for light in green_links(phases[index].state):
            longest = max(longest, now - ended.get(light, now))
            ended[light] = now + phases[index].seconds
        index, now = _following(phases, index)[0], now + phases[index].seconds
    return math.ceil(round(longest, 6))
