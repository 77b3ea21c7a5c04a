"""A finite MDP as arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Table:
    """Action a in state s pays `rewards[s, a]` and leads to `successors[s, a, k]` with `chances[s, a, k]`."""

    successors: np.ndarray
    chances: np.ndarray
    rewards: np.ndarray
    start: np.ndarray
    shape: tuple[int, ...]
    """A state's observation is its index, unravelled to this shape."""

    def states(self, observations: np.ndarray) -> Any:
        return np.ravel_multi_index(tuple(np.asarray(observations).T), self.shape)
