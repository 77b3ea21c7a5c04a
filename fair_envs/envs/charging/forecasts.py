"""When a car may leave, judged by its user's earlier stays."""

import math
from typing import NamedTuple

import numpy as np

from fair_envs.envs.charging.site import STEP_HOURS
from fair_envs.support.jit import routine

STAYS = 32
"""How many of a user's latest stays count."""
SOON, LATER, LONGEST = 2, 8, 24
"""In hours: the two times by which a car may have left, and where a forecast stay is cut off."""

_USUAL_HOURS, _USUAL_WEIGHT = 12, 0.4
"""One more stay, of exponential length, stands in where a user has no history or has stayed longer than ever."""
_USUAL_LEFT = _USUAL_HOURS * (1 - math.exp(-LONGEST / _USUAL_HOURS))
_USUAL_SOON, _USUAL_LATER = (1 - math.exp(-hours / _USUAL_HOURS) for hours in (SOON, LATER))
_NIGHT = 22
"""04:00, in hours after the day starts."""


class Forecasts(NamedTuple):
    """A session's forecasts are the same in every episode, so they are worked out once, when it first arrives."""

    table: np.ndarray
    """A row for each step of each session: the hours left, and the chances of leaving within `SOON` and `LATER`."""
    starts: np.ndarray
    """Each session's first row, and then the end of the table."""
    stated: bool
    stays: np.ndarray
    """Scratch space."""


def new_forecasts(sessions: np.ndarray, played: slice, horizon: int, stated: bool) -> Forecasts:
    steps = np.zeros(len(sessions), np.int64)
    steps[played] = np.minimum(sessions["leaves"][played] - sessions["arrives"][played], horizon)
    starts = np.append(0, np.cumsum(steps))
    return Forecasts(np.zeros((starts[-1], 3), np.float32), starts, stated, np.zeros((2, STAYS), np.float32))


@routine
def forecast_stay(sessions: np.ndarray, index: int, forecasts: Forecasts) -> int:
    """Fill in this session's rows if they are still empty, and return the first."""
    session, first = sessions[index], forecasts.starts[index]
    rows, lengths, weights = (
        forecasts.table[first : forecasts.starts[index + 1]],
        forecasts.stays[0],
        forecasts.stays[1],
    )
    if rows[0, 0] == 0:
        _earlier_stays(sessions, index, lengths, weights)
        for step in range(len(rows)):
            stayed = (session.arrives + step) * STEP_HOURS - session.plug_in
            if forecasts.stated:
                left = max(session.stated_hours - stayed, 0.0)
                rows[step, 0], rows[step, 1], rows[step, 2] = left, left <= SOON, left <= LATER
            else:
                rows[step, 0], rows[step, 1], rows[step, 2] = _forecast(lengths, weights, stayed)
    return first


@routine
def _earlier_stays(sessions: np.ndarray, index: int, lengths: np.ndarray, weights: np.ndarray) -> None:
    """Fill in how long this session would last if it went like each of its user's earlier ones, and their weights.

    A stay weighs more the nearer its time of day is to this one's, and less if only one of the two precedes a
    Saturday or Sunday. People leave in the morning by the clock, so an overnight stay keeps its hour of leaving.
    """
    now, earlier = sessions[index].plug_in, sessions[index].previous
    for slot in range(STAYS):
        lengths[slot] = weights[slot] = 0
        if earlier >= 0:
            stay = sessions[earlier]
            shift = (stay.plug_in - now + 12) % 24 - 12
            overnight = (stay.plug_in - _NIGHT) % 24 + stay.hours > 24
            lengths[slot] = stay.hours + shift * overnight
            alike = _before_weekend(stay.plug_in) == _before_weekend(now)
            weights[slot] = (1.0 if alike else 0.2) / (1 + (shift / 3) ** 2) ** 2
            earlier = stay.previous


@routine
def _before_weekend(hours: float) -> bool:
    return 4 <= int(hours / 24) % 7 <= 5


@routine
def _forecast(lengths: np.ndarray, weights: np.ndarray, stayed: float) -> tuple[np.floating, ...]:
    """The mean hours left, and the chances of leaving within `SOON` and `LATER`, over the stays not yet outlasted."""
    total = hours = soon = later = np.float32(0)
    for slot in range(STAYS):
        left = lengths[slot] - np.float32(stayed)
        weight = weights[slot] * np.float32(left > 0)
        total += weight
        hours += weight * min(left, np.float32(LONGEST))
        soon += weight * np.float32(left <= SOON)
        later += weight * np.float32(left <= LATER)
    scale = 1 / (total + _USUAL_WEIGHT)
    return (
        (hours + _USUAL_WEIGHT * _USUAL_LEFT) * scale,
        (soon + _USUAL_WEIGHT * _USUAL_SOON) * scale,
        (later + _USUAL_WEIGHT * _USUAL_LATER) * scale,
    )
