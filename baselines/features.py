"""From observations to network inputs, and the running statistics that put inputs and values on one scale."""

import math
from typing import Any

import numpy as np
from gymnasium import spaces

from baselines.lanes import NARROW, load, standardised, store, zeros
from fair_envs.core.jit import inline, lean_kernel

MAX_FEATURES = 20_000
_MOST_JOINT_STATES = 256
_SATURATION = 1.5
"""A jam worse than any in training then looks like the worst one, where the policy is still sensible."""
_CLIP = np.float32(10)
CENTRE, FACTOR = range(2)
_MEAN, _SQUARES, _ADAPTS = range(3)


def _leaves(space: spaces.Space, path: tuple = ()) -> list[tuple[tuple, Any]]:
    if isinstance(space, spaces.Dict | spaces.Tuple):
        parts = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        return [leaf for key, part in parts for leaf in _leaves(part, (*path, key))]
    if not isinstance(space, spaces.Box | spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        raise ValueError(f"observations must be Box, Discrete, MultiDiscrete, or a Dict or Tuple of them, not {space}")
    return [(path, space)]


class Encoder:
    """Flattens a batch of observations. Categories become one-hot, and unbounded values are compressed."""

    def __init__(self, space: spaces.Space, unit_scale: bool = False) -> None:
        """With `unit_scale`, unbounded values are known to be about 1 unless the env has jammed."""
        self.leaves = _leaves(space)
        # For each raw value: its number of categories (0 if none), its start, and how to compress it.
        columns: list[tuple] = []
        for _, leaf in self.leaves:
            if isinstance(leaf, spaces.Discrete | spaces.MultiDiscrete):
                counts = np.ravel(leaf.n if isinstance(leaf, spaces.Discrete) else leaf.nvec)
                columns += [(count, start, 0) for count, start in zip(counts, np.ravel(leaf.start), strict=True)]
            elif isinstance(leaf, spaces.Box):
                columns += [
                    (0, 0, unbounded * (1 + unit_scale))
                    for unbounded in ~(leaf.bounded_below & leaf.bounded_above).ravel()
                ]
            else:
                columns += [(0, 0, 0)] * spaces.flatdim(leaf)
        self.columns = np.array(columns, np.int64)
        # A few categories together name a state, and a network tells states apart far sooner with an input for each.
        states = math.prod(self.columns[:, 0].tolist())
        self.joint = states if len(columns) > 1 and states <= _MOST_JOINT_STATES else 0
        widths = np.maximum(self.columns[:, 0], 1)
        self.size = int(widths.sum()) + self.joint
        if self.size > MAX_FEATURES:
            raise ValueError(f"the observation flattens to {self.size:,} numbers; the limit is {MAX_FEATURES:,}")
        self.standardised = np.append(
            np.repeat((self.columns[:, 0] == 0) & (self.columns[:, 2] < 2), widths), np.zeros(self.joint)
        )
        self.is_discrete = all(np.dtype(leaf.dtype).kind != "f" for _, leaf in self.leaves)

    def encode(self, observations: Any, features: np.ndarray) -> None:
        """Fill the first `size` columns of (N, F) features."""
        parts = []
        for path, _ in self.leaves:
            part = observations
            for key in path:
                part = part[key]
            parts.append(np.asarray(part, np.float32).reshape(len(features), -1))
        raw = parts[0] if len(parts) == 1 else np.hstack(parts)
        if raw.shape[1] != len(self.columns):
            raise ValueError(
                f"expected a batch of observations with {len(self.columns)} values each, got shape {raw.shape}"
            )
        if not _encode(raw, self.columns, self.joint, features):
            raise ValueError("an observation is NaN, infinite or outside its categories")


@lean_kernel
def _encode(raw: np.ndarray, columns: np.ndarray, joint: int, features: np.ndarray) -> bool:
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
                features[row, place] = np.copysign(np.log1p(abs(value)), value) if columns[column, 2] else value
                if columns[column, 2] == 2:
                    features[row, place] = min(features[row, place], _SATURATION)
                place += 1
        for other in range(joint):
            features[row, place + other] = other == state
    return True


class Normaliser:
    """Each seed's running mean and deviation. `adapts` is the deviation that a feature gets, or 0 to leave it."""

    def __init__(self, seeds: int, adapts: np.ndarray) -> None:
        self.counts = np.zeros(seeds)
        self.moments = np.zeros((seeds, 3, len(adapts)))
        self.moments[:, _ADAPTS] = adapts
        self.scaling = np.tile(np.array([[0], [1]], np.float32), (seeds, 1, len(adapts)))
        """(S, 2, F): what to subtract from a feature, and what to multiply it by."""

    def update(self, features: np.ndarray) -> None:
        """Take in (S * n, F) features, each seed's rows together."""
        _update_features(features, self.counts, self.moments, self.scaling)


@lean_kernel
def _update_features(features: np.ndarray, counts: np.ndarray, moments: np.ndarray, scaling: np.ndarray) -> None:
    rows = len(features) // len(counts)
    for seed in range(len(counts)):
        mean, squares, adapts = moments[seed, _MEAN], moments[seed, _SQUARES], moments[seed, _ADAPTS]
        for row in range(seed * rows, (seed + 1) * rows):
            counts[seed] += 1
            share = 1 / counts[seed]
            for column in range(len(mean)):
                change = features[row, column] - mean[column]
                mean[column] += change * share
                squares[column] += change * change * (1 - share)
        for column in range(len(mean)):
            deviation = np.sqrt(squares[column] / counts[seed] + 1e-6)
            scaling[seed, CENTRE, column] = mean[column] * (adapts[column] > 0)
            scaling[seed, FACTOR, column] = adapts[column] / deviation if adapts[column] else 1.0


@inline
def normalise_into(inputs: np.ndarray, features: np.ndarray, scaling: np.ndarray) -> None:
    zero, row = zeros(NARROW), inputs[: scaling.shape[1]]
    for start in range(0, len(row), NARROW):
        centre, factor = load(scaling[CENTRE], start, zero), load(scaling[FACTOR], start, zero)
        store(row, start, standardised(load(features, start, zero), centre, factor, _CLIP))


@lean_kernel
def normalise(inputs: np.ndarray, features: np.ndarray, scaling: np.ndarray) -> None:
    """Fill (S, n, F) inputs from (S * n, F) features."""
    for seed in range(len(inputs)):
        for row in range(inputs.shape[1]):
            normalise_into(inputs[seed, row], features[seed * inputs.shape[1] + row], scaling[seed])


class RewardScale:
    """Each seed's running reward statistics. A network predicts `(value - offset) / unit`.

    The offset is each user's own and the unit is common to all. Both are undone before a welfare
    function sees a value, so neither changes the objective.
    """

    def __init__(self, seeds: int, users: int, gamma: float, value_scale: float) -> None:
        self.settings = np.array([gamma, value_scale])
        self.sums = np.zeros((seeds, users + 3))
        """Mean rewards, then the count, the squared deviations and the number of terminations."""
        self.deviation = np.ones(seeds)
        self.units = np.zeros((seeds, users + 1))
        """Each user's offset, then the unit."""
        self.units[:, -1] = 1

    def update(self, rewards: np.ndarray, terminated: np.ndarray) -> None:
        _update_rewards(rewards, terminated, self.settings, self.sums, self.deviation, self.units)


@lean_kernel
def _update_rewards(
    rewards: np.ndarray,
    terminated: np.ndarray,
    settings: np.ndarray,
    sums: np.ndarray,
    deviation: np.ndarray,
    units: np.ndarray,
) -> None:
    rows, users = len(rewards) // len(sums), rewards.shape[1]
    for seed in range(len(sums)):
        mean, size = sums[seed], 0.0
        count, squares, endings = mean[users], mean[users + 1], mean[users + 2]
        for row in range(seed * rows, (seed + 1) * rows):
            count += 1
            endings += terminated[row]
            for user in range(users):
                change = rewards[row, user] - mean[user]
                mean[user] += change / count
                squares += change * change * (1 - 1 / count)
        mean[users], mean[users + 1], mean[users + 2] = count, squares, endings
        horizon = 1 / (1 - settings[0] * (1 - endings / count))
        for user in range(users):
            units[seed, user] = mean[user] * horizon
            size = max(size, abs(mean[user]))
        deviation[seed] = max(np.sqrt(squares / (count * users)), 0.01 * size, 1e-12)
        units[seed, users] = deviation[seed] * min(settings[1], horizon)
