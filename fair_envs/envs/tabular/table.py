"""A finite MDP as arrays."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Table:
    """Action a in state s gives `rewards[s, a]`, and `successors[s, a, k]` follows with `probabilities[s, a, k]`."""

    successors: np.ndarray
    probabilities: np.ndarray
    rewards: np.ndarray
    start: np.ndarray
    shape: tuple[int, ...]
    """A state's observation is its index, unravelled to this shape."""

    def states(self, observations: np.ndarray) -> Any:
        return np.ravel_multi_index(tuple(np.asarray(observations).T), self.shape)
