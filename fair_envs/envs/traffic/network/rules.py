"""Builds the tables that the signals run by, from the env's options and the programs' own timings."""

from typing import Any, NamedTuple

import numpy as np

from fair_envs.envs.traffic.network.layout import Layout, Signal
from fair_envs.envs.traffic.network.timings import MIN_GREEN
from fair_envs.support.options import plain, whole_number

PROGRAM = "program"
Seconds = int | str | None
"""A number, "program" for what each signal's own program gives, or None ("none" in TOML) to leave it out."""
MAX_RED = 120
MAJOR, MINOR, YELLOW, RED = b"Ggyr"
_LONGEST_CLEARANCE, _LONGEST_LIMIT = 600, 86_400

LIGHT = np.dtype([("yellow", "i4"), ("all_red", "i4"), ("yields_at_once", "?"), ("is_served", "?")], align=True)
"""A light `is_served` if some phase gives it green."""
CHANGE = np.dtype([("seconds", "i4"), ("all_red", "i4"), ("min_split", "i4")])
"""A change of phase takes `seconds` until the new greens, with at least `all_red` before them. The `min_split` is
those seconds plus the minimum green, rounded up to whole steps."""
SIGNAL = np.dtype([("first", "i4"), ("last", "i4"), ("phases", "i4"), ("max_red", "i4"), ("safe_red", "i4")])
"""`first` and `last` bound its lights' columns, and a `max_red` of 0 is no limit. While no red is older than
`safe_red`, no action can break that limit."""


class Limits(NamedTuple):
    """The options `yellow_seconds`, `all_red_seconds`, `min_green_seconds` and `max_red_seconds`."""

    yellow: Seconds = PROGRAM
    all_red: Seconds = PROGRAM
    min_green: Seconds = PROGRAM
    max_red: Seconds = PROGRAM


class Rules(NamedTuple):
    greens: np.ndarray
    """(phases, lights) of letters, with every signal's lights side by side."""
    lights: np.ndarray
    signals: np.ndarray
    changes: np.ndarray
    """(signals, old phase, new phase)."""
    min_greens: np.ndarray
    """(signals, phases). Each is a second or more."""
    step: int
    needs_waiting: bool
    """Whether a red counts toward its limit only from when someone waits at it."""


def is_program(value: object) -> bool:
    return isinstance(value, str) and plain(value) == PROGRAM


def make_rules(layout: Layout, step: int, limits: Limits) -> Rules:
    yellow = _seconds("yellow_seconds", limits.yellow, 0, _LONGEST_CLEARANCE)
    all_red = _seconds("all_red_seconds", limits.all_red, 0, _LONGEST_CLEARANCE)
    min_green = _seconds("min_green_seconds", limits.min_green, 0, _LONGEST_LIMIT)
    max_red = _seconds("max_red_seconds", limits.max_red, 1, _LONGEST_LIMIT)
    count, width, starts = len(layout.controlled), max(len(one.greens) for one in layout.controlled), layout.link_starts
    rules = Rules(
        np.full((width, starts[-1]), RED, np.uint8),
        np.zeros(starts[-1], LIGHT),
        np.zeros(count, SIGNAL),
        np.zeros((count, width, width), CHANGE),
        np.ones((count, width), np.int32),
        step,
        max_red is None,
    )
    needed = []
    for index, signal in enumerate(layout.controlled):
        phases, first, last = len(signal.greens), starts[index], starts[index + 1]
        greens, changes = rules.greens[:phases, first:last], rules.changes[index, :phases, :phases]
        greens[:] = [list(state.encode()) for state in signal.greens]
        _fill_clearances(signal, greens, yellow, all_red, rules.lights[first:last], changes)
        stated = dict(signal.timings.min_greens)
        least = np.maximum(
            [stated.get(state, MIN_GREEN) for state in signal.greens] if min_green is None else min_green, 1
        )
        rules.min_greens[index, :phases] = least
        changes["min_split"] = -(-(changes["seconds"] + least) // step) * step
        # A light that has just turned red may have to let each of the other phases go first.
        splits, change = np.sort(changes["min_split"].max(axis=0)), changes["seconds"].max()
        needed.append(int(splits[1:].sum() + change))
        limit = max(MAX_RED, signal.timings.longest_red, needed[-1]) if max_red is None else max_red
        rules.signals[index] = first, last, phases, limit, limit - phases * splits[-1] - change
    if max_red and max_red < max(needed):
        signal = layout.controlled[np.argmax(needed)]
        raise ValueError(
            f"max_red_seconds must be {max(needed):,} or more, not {max_red}: signal {signal.name!r} needs that long "
            f"for its {len(signal.greens)} phases, with their clearances and minimum greens"
        )
    return rules


def _seconds(name: str, value: Any, low: int, high: int) -> int | None:
    """Return None for the program's own time, and 0 where the option is turned off."""
    if is_program(value):
        return None
    return 0 if plain(value) == "none" else whole_number(f'{name}, if not "program" or None,', value, low, high)


def _fill_clearances(
    signal: Signal, greens: np.ndarray, yellow: int | None, all_red: int | None, lights: np.ndarray, changes: np.ndarray
) -> None:
    own, is_green = signal.timings, (greens == MAJOR) | (greens == MINOR)
    lights["is_served"] = is_green.any(axis=0)
    lights["yellow"] = own.yellow if yellow is None else yellow
    lights["all_red"] = own.red_after if all_red is None else all_red
    lights["yields_at_once"] = own.yields_at_once if yellow is None else True
    if yellow is None:  # A crossing then has no yellow, and an all-red that suits vehicles would be far too short.
        for light in signal.crossing_lights:
            lights["all_red"][light] = max(lights["all_red"][light], own.red_after[light])
    starts, ends = ~is_green[:, None] & is_green, is_green[:, None] & ~is_green
    ends |= (greens[:, None] == MAJOR) & (greens == MINOR) & ~lights["yields_at_once"]
    changes["all_red"] = (starts * own.red_before).max(axis=2) if all_red is None else all_red
    clearances = lights["yellow"] + np.maximum(lights["all_red"], changes["all_red"][..., None])
    changes["seconds"] = np.maximum((ends * clearances).max(axis=2), (yellow or 0) + changes["all_red"])
