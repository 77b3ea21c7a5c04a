"""Adapters that turn other things into policies, and the uniformly random one."""

from collections.abc import Callable
from typing import Any

import numpy as np
from gymnasium import spaces

from fair_envs.core.policy import Policy, StatefulPolicy, batch_size


def from_single(act: Callable[[Any], Any]) -> Policy:
    """A policy from a function of one observation. It must keep no state: rows are interleaved."""
    return lambda observations: np.array([act(_row(observations, row)) for row in range(batch_size(observations))])


def _row(observations: Any, row: int) -> Any:
    if isinstance(observations, dict):
        return {key: _row(part, row) for key, part in observations.items()}
    return tuple(_row(part, row) for part in observations) if isinstance(observations, tuple) else observations[row]


def from_sb3(model: Any, deterministic: bool = True) -> Policy:
    """A policy from a Stable-Baselines3 model."""
    return lambda observations: model.predict(observations, deterministic=deterministic)[0]


class RandomPolicy(StatefulPolicy):
    def __init__(self, space: spaces.Space) -> None:
        super().__init__()
        self.space = space

    def act(self, observations: Any) -> np.ndarray:
        space: Any = self.space
        draws = self.uniform(int(np.prod(space.shape))).reshape(-1, *space.shape)
        if isinstance(space, spaces.Box):
            return space.low + draws * (space.high - space.low)
        return space.start + (draws * (space.n if isinstance(space, spaces.Discrete) else space.nvec)).astype(np.int64)
