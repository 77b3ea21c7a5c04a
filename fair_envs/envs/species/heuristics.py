"""Management rules."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fair_envs.core.policy import StatefulPolicy
from fair_envs.envs.species.parameters import CULL, HALF_AND_HALF, INTRODUCE, PROTECT
from fair_envs.support.options import number, whole_number


class KeepOtters(StatefulPolicy):
    """From `year` on, introduce otters whenever there are none. At all other times take one action.

    Introducing sets the otters to 100, so doing it when the abalone fall to `restart_below` lets them recover.
    """

    def __init__(self, otherwise: int, year: int = 0, restart_below: float = 0.0) -> None:
        super().__init__()
        self.otherwise, self.year = otherwise, whole_number("year", year, 0, 10**9)
        self.restart_below = number("restart_below", restart_below, 0, 10)

    def act(self, observations: np.ndarray) -> np.ndarray:
        otters = observations[:, -1]
        wanted = otters == 0
        if self.restart_below:
            wanted |= (observations[:, :-1].sum(axis=1) < self.restart_below) & (otters > 0.5)
        return np.where(wanted & (self.steps >= self.year), INTRODUCE, self.otherwise)


def _protect_only() -> Callable[[np.ndarray], np.ndarray]:
    return lambda observations: np.full(len(observations), PROTECT)


BY_NAME: dict[str, Callable[..., Any]] = {
    "protect-only": _protect_only,
    "introduce-and-protect": partial(KeepOtters, PROTECT),
    "introduce-and-cull": partial(KeepOtters, CULL),
    "introduce-and-half-cull": partial(KeepOtters, HALF_AND_HALF),
}
