"""From observations of any space to rows of numbers."""

import math
from functools import cached_property, reduce
from operator import getitem
from typing import Any

import numpy as np
from gymnasium import spaces

from fair_envs.support.jit import lean_kernel

MAX_FEATURES = 20_000
_MOST_JOINT_STATES = 256
_MOST_LEVEL_INPUTS = 512
_SATURATION = 1.5
"""A jam worse than any in training then looks like the worst one, where the policy is still sensible."""


def _leaves(space: spaces.Space, path: tuple = ()) -> list[tuple[tuple, Any]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        return [leaf for key, part in parts for leaf in _leaves(part, (*path, key))]
    if not isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        raise ValueError(f"observations must be Box, Discrete, MultiDiscrete, or a Dict or Tuple of them, not {space}")
    return [(path, space)]


def _levels(box: spaces.Box, first_column: int, most: int) -> list[tuple[int, int]]:
    if np.dtype(box.dtype).kind == "f" or box.low.size > _MOST_LEVEL_INPUTS:
        return []
    bounds = enumerate(zip(map(int, box.low.flat), map(int, box.high.flat), strict=True), first_column)
    return [
        (column, level) for column, (low, high) in bounds if 1 < high - low < most for level in range(low, high + 1)
    ]


class Encoder:
    """Flattens a batch of observations. Categories become one-hot, and unbounded values are compressed."""

    def __init__(self, space: spaces.Space, jam_scale: float = 0, most_levels: int = 0) -> None:
        """With a `jam_scale`, unbounded values are known to be below about 1 unless the env has jammed.

        An integer in a Box that has up to `most_levels` values is given both as a number and one-hot.
        """
        self.leaves, self.jam_scale = _leaves(space), float(jam_scale)
        # For each raw value: its number of categories (0 if none), its start, and how to compress it.
        columns: list[tuple] = []
        levels: list[tuple] = []
        for _, leaf in self.leaves:
            if isinstance(leaf, spaces.Discrete | spaces.MultiDiscrete):
                counts = np.ravel(leaf.n if isinstance(leaf, spaces.Discrete) else leaf.nvec)
                columns += [(count, start, 0) for count, start in zip(counts, np.ravel(leaf.start), strict=True)]
            elif isinstance(leaf, spaces.Box):
                levels += _levels(leaf, len(columns), most_levels)
                columns += [
                    (0, 0, unbounded * (1 + bool(jam_scale)))
                    for unbounded in ~(leaf.bounded_below & leaf.bounded_above).ravel()
                ]
            else:
                columns += [(0, 0, 0)] * spaces.flatdim(leaf)
        self.columns = np.array(columns, np.int64)
        # A few categories together name a state, and a network tells states apart far sooner with an input for each.
        states = math.prod(self.columns[:, 0].tolist())
        self.joint = states if len(columns) > 1 and states <= _MOST_JOINT_STATES else 0
        widths = np.maximum(self.columns[:, 0], 1)
        # An image has more levels than a small network could use.
        self.levels = np.array(levels if len(levels) <= _MOST_LEVEL_INPUTS else [], np.int64).reshape(-1, 2)
        """For each further input, the raw value and the level that turn it on."""
        self.size = int(widths.sum()) + self.joint + len(self.levels)
        if self.size > MAX_FEATURES:
            raise ValueError(f"the observation flattens to {self.size:,} numbers; the limit is {MAX_FEATURES:,}")
        self.standardised = np.append(
            np.repeat((self.columns[:, 0] == 0) & (self.columns[:, 2] < 2), widths),
            np.zeros(self.joint + len(self.levels)),
        )
        self.states = states
        """How many observations there can be, if they are all categories, and otherwise 0."""
        self.is_discrete = all(np.dtype(leaf.dtype).kind != "f" for _, leaf in self.leaves)

    def encode(self, observations: Any, features: np.ndarray) -> None:
        """Fill the first `size` columns of (N, F) features."""
        if self.leaves[0][0]:
            parts = (reduce(getitem, path, observations) for path, _ in self.leaves)
            observations = np.hstack([np.asarray(part, np.float32).reshape(len(features), -1) for part in parts])
        raw = np.asarray(observations, np.float32).reshape(len(features), -1)
        if raw.shape[1] != len(self.columns):
            raise ValueError(
                f"expected a batch of observations with {len(self.columns)} values each, got shape {raw.shape}"
            )
        if not _encode(raw, self.columns, self.joint, self.levels, self.jam_scale, features):
            raise ValueError("an observation is NaN, infinite or outside its categories")

    def state_numbers(self, features: np.ndarray) -> np.ndarray:
        """Which of the `states` each row of (..., F) features is."""
        return (features[..., : len(self._place_values)] @ self._place_values).astype(np.int64)

    def encode_states(self, numbers: np.ndarray, features: np.ndarray) -> None:
        """`encode` for (N,) numbers of `states`."""
        raw = np.transpose(np.unravel_index(numbers, self.columns[:, 0])) + self.columns[:, 1]
        _encode(np.ascontiguousarray(raw, np.float32), self.columns, self.joint, self.levels, self.jam_scale, features)

    @cached_property
    def _place_values(self) -> np.ndarray:
        counts = self.columns[:, 0]
        places = self.states // counts.cumprod()
        return np.concatenate(
            [place * np.arange(count) for place, count in zip(places, counts, strict=True)], dtype="f"
        )


@lean_kernel
def _encode(
    raw: np.ndarray, columns: np.ndarray, joint: int, levels: np.ndarray, jam_scale: float, features: np.ndarray
) -> bool:
    for row in range(len(raw)):
        place, state = 0, 0
        for column in range(len(columns)):
            value, categories = raw[row, column], columns[column, 0]
            if not abs(value) < np.inf or (categories and not 0 <= value - columns[column, 1] < categories):
                return False
            if categories:
                for category in range(categories):
                    features[row, place + category] = category == value - columns[column, 1]
                place, state = place + categories, state * categories + int(value) - columns[column, 1]
            else:
                is_plain = value == 0 or not columns[column, 2]  # Zeros are common, and logarithms slow.
                features[row, place] = value if is_plain else np.copysign(np.log1p(abs(value)), value)
                if columns[column, 2] == 2:
                    features[row, place] = jam_scale * min(features[row, place], _SATURATION)
                place += 1
        for other in range(joint):
            features[row, place + other] = other == state
        for other in range(len(levels)):
            features[row, place + joint + other] = raw[row, levels[other, 0]] == levels[other, 1]
    return True
