"""The junction's controllers. All but the fixed cycle score each phase from the observation and take the best."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fair_envs.core.policy import Policy, StatefulPolicy
from fair_envs.envs.traffic.junction.scenario import LANES, PHASES
from fair_envs.support.options import number, numbers, whole_number

_SERVES = np.tile(np.eye(PHASES), 2)
_CARS, _QUEUE, _WAIT = range(3)


class FixedCycle(StatefulPolicy):
    """Each phase in turn, for its number of steps."""

    def __init__(self, steps: Sequence[int] = (2, 4, 6, 1)) -> None:
        super().__init__()
        if np.shape(steps) != (PHASES,) or not any(steps):
            raise ValueError(f"steps must be {PHASES} numbers, not all zero, got {steps!r}")
        self.cycle = np.repeat(np.arange(PHASES), [whole_number("steps", count, 0, 10_000) for count in steps])

    def act(self, observations: np.ndarray) -> np.ndarray:
        return np.full(len(observations), self.cycle[self.steps % len(self.cycle)])


def _busiest_phase(reading: int, hold: float, observations: np.ndarray) -> np.ndarray:
    current, lanes = observations[:, :PHASES], observations[:, PHASES:].reshape(-1, 3, LANES)
    return ((lanes[:, reading] @ _SERVES.T) * (1 + (hold - 1) * current)).argmax(axis=1)


def longest_queue(hold: float = 1.0) -> Policy:
    """Green for the phase with the most standing cars. The current phase's count is multiplied by `hold`."""
    return partial(_busiest_phase, _QUEUE, number("hold", hold, 0, 100))


def max_pressure(hold: float = 1.5) -> Policy:
    """Green for the phase with the most cars, which is its pressure since no queue lies beyond the exits."""
    return partial(_busiest_phase, _CARS, number("hold", hold, 0, 100))


class LinearController:
    """Scores each lane by its cars and its waiting time when red, and by its cars when green.

    `weights` has shape (3, 8) in that order, or (N, 3, 8) for a different controller in each row.
    """

    def __init__(self, weights: ArrayLike = ((1,) * LANES, (1,) * LANES, (2,) * LANES)) -> None:
        self.weights = numbers("weights", weights)
        if self.weights.shape[-2:] != (3, LANES):
            raise ValueError(f"weights must have shape (3, {LANES}), got {self.weights.shape}")

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        current, lanes = observations[:, :PHASES], observations[:, PHASES:].reshape(-1, 3, LANES)
        red = self.weights[..., 0, :] * lanes[:, _CARS] + self.weights[..., 1, :] * lanes[:, _WAIT]
        green = self.weights[..., 2, :] * lanes[:, _CARS]
        return np.where(current > 0, green @ _SERVES.T + 1e-9, red @ _SERVES.T).argmax(axis=1)


BY_NAME: dict[str, Callable[..., Any]] = {
    "fixed-cycle": FixedCycle,
    "longest-queue": longest_queue,
    "max-pressure": max_pressure,
    "linear": LinearController,
}
