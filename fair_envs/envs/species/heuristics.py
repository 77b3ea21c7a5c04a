"""Management rules."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fair_envs.core.options import whole_number
from fair_envs.core.policy import StatefulPolicy
from fair_envs.envs.species.parameters import CULL, HALF_AND_HALF, INTRODUCE, PROTECT


class KeepOtters(StatefulPolicy):
    """From `year` on, introduce otters whenever there are none. At all other times take one action."""

    def __init__(self, otherwise: int, year: int = 0) -> None:
        super().__init__()
        self.otherwise, self.year = otherwise, whole_number("year", year, 0, 10**9)

    def act(self, observations: np.ndarray) -> np.ndarray:
        return np.where((observations[:, -1] == 0) & (self.steps >= self.year), INTRODUCE, self.otherwise)


def _protect_only() -> Callable[[np.ndarray], np.ndarray]:
    return lambda observations: np.full(len(observations), PROTECT)


BY_NAME: dict[str, Callable[..., Any]] = {
    "protect-only": _protect_only,
    "introduce-and-protect": partial(KeepOtters, PROTECT),
    "introduce-and-cull": partial(KeepOtters, CULL),
    "introduce-and-half-cull": partial(KeepOtters, HALF_AND_HALF),
}
