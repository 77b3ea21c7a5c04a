"""Action checks, so that no kernel ever sees a value outside its space."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space, iterate

from fair_envs.core.agents import Agents
from fair_envs.support.jit import kernel

_ROUNDING = 1e-6


class ActionBuffer:
    """Checks a batch of actions and keeps it as int64 or float64, in one reused array."""

    def __init__(
        self, space: spaces.Space, num_envs: int, agents: Agents | None = None, commands: Sequence[int] = ()
    ) -> None:
        self.space, self.agents, self.commands = space, agents, commands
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
        if wrong >= 0 and len(self.commands):
            reserved = np.isin(given, self.commands)
            ordinary = np.where(reserved, self.bounds[0].reshape(self.shape), given)
            wrong = _copy_checked(ordinary.ravel(), self.bounds, self.values)
            np.copyto(self.values, given, "unsafe", reserved)
        if wrong >= 0:
            place = f" at index {[int(i) for i in np.unravel_index(wrong, shape)]}" if shape else ""
            space = f"the action space {self.space}"
            if self.agents:
                name = self.agents.owner(wrong % self.bounds.shape[1])
                space = f"the action space of {name}, {self.agents.action_spaces[self.agents.names.index(name)]}"
            raise ValueError(f"action {flat[wrong]}{place} is not in {space}")
        return self.values


class OutsideActions:
    """Actions for an env that we did not write, in its space's own dtype. A Box's bounds are not checked."""

    def __init__(self, space: spaces.Space, num_envs: int) -> None:
        self.space, self.num_envs = space, num_envs
        checked = space
        if isinstance(space, spaces.MultiBinary):
            checked = spaces.MultiDiscrete(np.full(space.shape, 2))
        elif isinstance(space, spaces.Box):
            checked = spaces.Box(-np.inf, np.inf, space.shape)
            if np.dtype(space.dtype).kind != "f":
                checked = spaces.MultiDiscrete(np.full(space.shape, 2**53), start=np.full(space.shape, -(2**52)))
        self.buffer = None if space.shape is None else ActionBuffer(checked, num_envs)

    def load(self, actions: Any) -> Any:
        if self.buffer:
            return self.buffer.load(actions).astype(self.space.dtype)
        return (
            list(iterate(batch_space(self.space, self.num_envs), actions))
            if isinstance(actions, dict | tuple)
            else actions
        )


def holds_numbers(action: Any) -> bool:
    try:
        return np.asarray(action).dtype.kind in "biuf"
    except ValueError:  # It is ragged.
        return False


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
