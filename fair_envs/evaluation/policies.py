"""Adapters that turn other things into policies, and the uniformly random one."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from fair_envs.core.policy import Policy, StatefulPolicy, batch_size


def from_single(act: Callable[[Any], Any]) -> Policy:
    """A policy from a function of one observation.

    It plays one episode at a time, so it may keep state, which its `reset()`, if it has one, should clear.
    """
    return _Single(act)


class _Single:
    max_parallel = 1

    def __init__(self, act: Callable[[Any], Any]) -> None:
        self.act = act

    def reset(self, seeds: Sequence[int]) -> None:
        if hasattr(self.act, "reset"):
            self.act.reset()

    def __call__(self, observations: Any) -> np.ndarray:
        return np.array([self.act(_row(observations, row)) for row in range(batch_size(observations))])


def _row(observations: Any, row: int) -> Any:
    if isinstance(observations, dict):
        return {key: _row(part, row) for key, part in observations.items()}
    return tuple(_row(part, row) for part in observations) if isinstance(observations, tuple) else observations[row]


def random_policy(space: Any) -> Policy:
    """Uniform where the space is a bounded grid or box, and otherwise as Gymnasium samples it."""
    is_interval = isinstance(space, spaces.Box) and space.is_bounded() and space.low.dtype.kind == "f"
    return (_Uniform if is_interval or isinstance(space, spaces.Discrete | spaces.MultiDiscrete) else _Sampled)(space)


class _Uniform(StatefulPolicy):
    def __init__(self, space: spaces.Space) -> None:
        super().__init__()
        self.space = space

    def act(self, observations: Any) -> np.ndarray:
        space: Any = self.space
        draws = self.uniform(int(np.prod(space.shape))).reshape(-1, *space.shape)
        if isinstance(space, spaces.Box):
            return space.low + draws * (space.high - space.low)
        return space.start + (draws * (space.n if isinstance(space, spaces.Discrete) else space.nvec)).astype(np.int64)


class _Sampled(_Uniform):
    def reset(self, seeds: Sequence[int]) -> None:
        super().reset(seeds)
        self.copies = [copy.deepcopy(self.space) for _ in seeds]
        for space, stream in zip(self.copies, self.streams.tolist(), strict=True):
            space.seed(stream)

    def act(self, observations: Any) -> Any:
        samples = [space.sample() for space in self.copies]
        return samples if self.space.shape is None else np.array(samples)
