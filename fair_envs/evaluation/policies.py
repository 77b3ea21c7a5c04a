"""Adapters that turn other things into policies, and the uniformly random one."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from fair_envs.core.masks import choice_counts, pick_allowed
from fair_envs.core.policy import Policy, StatefulPolicy, argument_names, batch_size


def from_single(act: Callable[[Any], Any]) -> Policy:
    """A policy from a function of one observation.

    It plays one episode at a time, so it may keep state, which its `reset()`, if it has one, should clear.
    If it has an argument named `action_mask`, it is given that too: (outputs,) booleans, or `None`.

    Args:
        act: The function, which returns one action.
    """
    return _Single(act)


class _Single:
    max_parallel = 1

    def __init__(self, act: Callable[[Any], Any]) -> None:
        self.act: Callable[..., Any] = act
        self.takes_mask = "action_mask" in argument_names(act)

    def reset(self, seeds: Sequence[int]) -> None:
        if hasattr(self.act, "reset"):
            self.act.reset()

    def __call__(self, observations: Any, action_mask: np.ndarray | None = None) -> np.ndarray:
        rows = [_row(observations, row) for row in range(batch_size(observations))]
        if not self.takes_mask:
            return np.array([self.act(seen) for seen in rows])
        masks = [None] * len(rows) if action_mask is None else action_mask
        return np.array([self.act(seen, action_mask=mask) for seen, mask in zip(rows, masks, strict=True)])


def _row(observations: Any, row: int) -> Any:
    if isinstance(observations, dict):
        return {key: _row(part, row) for key, part in observations.items()}
    return tuple(_row(part, row) for part in observations) if isinstance(observations, tuple) else observations[row]


def random_policy(space: Any) -> Policy:
    """Uniform over the allowed choices or a bounded box, and otherwise as Gymnasium samples the space."""
    is_interval = isinstance(space, spaces.Box) and space.is_bounded() and space.low.dtype.kind == "f"
    return (_Uniform if is_interval or choice_counts(space) is not None else _Sampled)(space)


class _Uniform(StatefulPolicy):
    def __init__(self, space: spaces.Space) -> None:
        super().__init__()
        self.space, self.mask = space, None
        self.counts: Any = choice_counts(space)

    def __call__(self, observations: Any, action_mask: Any = None) -> np.ndarray:
        self.mask = action_mask
        return super().__call__(observations)

    def act(self, observations: Any) -> np.ndarray:
        space: Any = self.space
        draws = self.uniform(int(np.prod(space.shape)))
        if isinstance(space, spaces.Box):
            return space.low + draws.reshape(-1, *space.shape) * (space.high - space.low)
        chosen = draws * self.counts if self.mask is None else pick_allowed(self.mask, self.counts, draws)
        return getattr(space, "start", 0) + chosen.astype(np.int64).reshape(-1, *space.shape)


class _Sampled(_Uniform):
    def reset(self, seeds: Sequence[int]) -> None:
        super().reset(seeds)
        self.copies = [copy.deepcopy(self.space) for _ in seeds]
        for space, stream in zip(self.copies, self.streams.tolist(), strict=True):
            space.seed(stream)

    def act(self, observations: Any) -> Any:
        samples = [space.sample() for space in self.copies]
        return samples if self.space.shape is None else np.array(samples)
