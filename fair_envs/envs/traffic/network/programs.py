"""Finds the green phases of a signal's program, between which an agent chooses."""

from collections.abc import Mapping, Sequence
from itertools import product

STATIC, RAIL_SIGNAL, RAIL_CROSSING, ACTUATED_PROGRAM, NEMA = range(5)
"""SUMO's numbers for its types of program."""
ACTUATED_GREEN = (5.0, 50.0)
"""The least and the most seconds of a green that has no range of its own, as netconvert sets them."""

_RED_FOR_YELLOW = str.maketrans("yYu", "rrr")
_STRENGTH = "rsgG"


def green_links(state: str) -> set[int]:
    return {link for link, light in enumerate(state) if light in "Gg"}


def is_steady(state: str) -> bool:
    """Whether a phase gives green and has no yellow."""
    return bool(green_links(state)) and state == state.translate(_RED_FOR_YELLOW)


def green_phases(states: Sequence[str]) -> tuple[str, ...]:
    """The steady phases in the program's order, and one more for any green that is shown only beside a yellow."""
    served = set().union(*(green_links(state) for state in states if is_steady(state)))
    greens = []
    for state in states:
        if is_steady(state) or green_links(state) - served:
            greens.append(state.translate(_RED_FOR_YELLOW))
            served |= green_links(state)
    return tuple(greens)


def ring_pairs(states: Mapping[str, str], parameters: Mapping[str, str]) -> tuple[str, ...]:
    """A NEMA controller's phases: one from each ring, on the same side of the barriers. `states` is by name."""

    def names(key: str) -> list[str]:
        return [name.strip() for name in parameters.get(key, "").split(",")]

    second = "barrier2Phases" if "barrier2Phases" in parameters else "coordinatePhases"
    barriers = list(zip(names("barrierPhases"), names(second), strict=True))
    sides: list[list[list[str]]] = [[[], []], [[], []]]
    for ring, ends in enumerate(barriers):
        order = [name for name in names(f"ring{ring + 1}") if name in states]
        for place, name in enumerate(order):
            barrier = next(later for later in order[place:] + order if later in ends)
            sides[barrier == ends[0]][ring].append(name)
    pairs = (pair for side in sides for pair in product(*side))
    merged = (
        "".join(max(lights, key=_STRENGTH.find) for lights in zip(*map(states.get, pair), strict=True))
        for pair in pairs
    )
    return tuple(dict.fromkeys(merged))
