"""Action checks, so that no kernel ever sees a value outside its space."""

from typing import Any

import numpy as np
from gymnasium import spaces

from fair_envs.support.jit import kernel

_ROUNDING = 1e-6


class ActionBuffer:
    """Checks a batch of actions and keeps it as int64 or float64, in one reused array."""

    def __init__(self, space: spaces.Space, num_envs: int) -> None:
        self.space = space
        low: Any
        high: Any
        if isinstance(space, spaces.Discrete):
            low, high = space.start, space.start + space.n - 1
        elif isinstance(space, spaces.MultiDiscrete):
            low, high = space.start, space.start + space.nvec - 1
        elif isinstance(space, spaces.Box):
            low, high = space.low, space.high
        else:
            raise ValueError(f"actions must be Discrete, MultiDiscrete or Box, not {space}")
        dtype = np.float64 if isinstance(space, spaces.Box) else np.int64
        self.bounds = np.array([np.ravel(low), np.ravel(high)], np.float64)
        self.shape = np.shape(low)
        self.values = np.zeros((num_envs, *self.shape), dtype)
        self.plain_choices = range(int(low), int(high) + 1) if isinstance(space, spaces.Discrete) else range(0)

    def load_one(self, action: Any) -> np.ndarray:
        if (type(action) is int or type(action) is np.int64) and int(action) in self.plain_choices:
            self.values[0] = action
            return self.values
        return self._load(action, self.shape)

    def load(self, actions: Any) -> np.ndarray:
        return self._load(actions, self.values.shape)

    def _load(self, actions: Any, shape: tuple[int, ...]) -> np.ndarray:
        try:
            given = np.asarray(actions)
            if given.dtype.char not in "lqfd":
                given = given.astype(np.float64, casting="same_kind")
        except (TypeError, ValueError):
            raise ValueError(f"action {actions!r} is not made of numbers; the space is {self.space}") from None
        if given.shape != shape:
            raise ValueError(f"action has shape {given.shape}, expected {shape}; the space is {self.space}")
        flat = given.ravel()
        wrong = _copy_checked(flat, self.bounds, self.values)
        if wrong >= 0:
            place = f" at index {[int(i) for i in np.unravel_index(wrong, shape)]}" if shape else ""
            raise ValueError(f"action {flat[wrong]}{place} is not in the action space {self.space}")
        return self.values


@kernel
def _copy_checked(given: np.ndarray, bounds: np.ndarray, values: np.ndarray) -> int:
    """Return the index of the first value that is out of bounds, NaN or not whole, or else -1."""
    flat, width = values.reshape(-1), bounds.shape[1]
    for start in range(0, len(given), width):
        for column in range(width):
            index = start + column
            flat[index] = min(max(given[index], bounds[0, column]), bounds[1, column])
            if not abs(flat[index] - given[index]) <= _ROUNDING:
                return index
    return -1
