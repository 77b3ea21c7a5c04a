"""The actor's action distributions: sampling, and the gradient of PPO's clipped loss at the outputs.

Outputs have shape (S, B, K). A rollout keeps one record per step: the action's numbers, then its
log-probability, then its advantage.
"""

import numpy as np
from gymnasium import spaces

from baselines.config import ActorCriticConfig
from fair_envs.core.streams import uniform
from fair_envs.support.jit import inline, lean_kernel

LOG_PROBABILITY, ADVANTAGE = -2, -1


class Categorical:
    """Independent choices, for Discrete and MultiDiscrete actions."""

    step_scale = 1.0

    def __init__(self, space: spaces.Discrete | spaces.MultiDiscrete) -> None:
        counts = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec)
        self.space, self.starts = space, np.concatenate([[0], np.cumsum(counts)])
        self.outputs, self.width, self.entropy = int(self.starts[-1]), len(counts), 0.0

    def explore(self, config: ActorCriticConfig, remaining: float) -> None:
        self.entropy = config.entropy * remaining

    def act(self, outputs: np.ndarray, streams: np.ndarray, records: np.ndarray) -> np.ndarray:
        """Sample into (S, B, width + 2) records, and return the env's (S * B, ...) actions."""
        actions = np.empty((len(streams), *self.space.shape), np.int64)  # type: ignore[misc]
        _sample_choices(outputs, _exponentials(outputs), self.starts, streams, records, actions.reshape(-1, self.width))
        return actions + self.space.start

    def errors(self, outputs: np.ndarray, records: np.ndarray, clip: float, errors: np.ndarray) -> None:
        _choice_errors(outputs, _exponentials(outputs), self.starts, records, clip, self.entropy, errors)


def _exponentials(logits: np.ndarray) -> np.ndarray:
    """Clips the logits in place, so that no maximum need be subtracted. NumPy's exp is vectorised."""
    np.minimum(np.maximum(logits, -30, out=logits), 30, out=logits)
    return np.exp(logits)


class Gaussian:
    """A mean for each dimension of a Box, where -1 and 1 are its bounds. Until it explores, it gives the mean."""

    def __init__(self, space: spaces.Box) -> None:
        self.space = space
        low, high = space.low.ravel().astype(float), space.high.ravel().astype(float)
        bounded = np.isfinite(low) & np.isfinite(high)
        first, last = np.where(bounded, low, -1), np.where(bounded, high, 1)
        self.ranges = np.array([(first + last) / 2, (last - first) / 2, low, high])
        self.outputs = self.width = len(low)
        self.noise = 0.0

    def explore(self, config: ActorCriticConfig, remaining: float) -> None:
        self.noise = config.final_std * (config.initial_std / config.final_std) ** remaining

    @property
    def step_scale(self) -> float:
        """A mean may move only as far as its noise reaches, or the policy would leave its own samples behind."""
        return self.noise

    def act(self, outputs: np.ndarray, streams: np.ndarray, records: np.ndarray) -> np.ndarray:
        actions = np.empty((len(streams), *self.space.shape), self.space.dtype)
        _sample_gaussian(outputs, self.noise, self.ranges, streams, records, actions.reshape(-1, self.width))
        return actions

    def errors(self, outputs: np.ndarray, records: np.ndarray, clip: float, errors: np.ndarray) -> None:
        _gaussian_errors(outputs, self.noise, self.ranges, records, clip, errors)


def head_for(space: spaces.Space) -> Categorical | Gaussian:
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return Categorical(space)
    if isinstance(space, spaces.Box):
        return Gaussian(space)
    raise ValueError(
        f"no agent supports the action space {space}; wrap the env to take Discrete, MultiDiscrete or Box actions"
    )


@inline
def _slope(log_probability: float, record: np.ndarray, clip: float) -> float:
    """d loss / d log-probability of the clipped surrogate. On fresh data it is A2C's -advantage."""
    ratio, advantage = np.exp(min(log_probability - record[LOG_PROBABILITY], 10.0)), record[ADVANTAGE]
    clipped = ratio > 1 + clip if advantage > 0 else ratio < 1 - clip
    return 0.0 if clipped else -ratio * advantage


@lean_kernel
def _sample_choices(
    logits: np.ndarray,
    masses: np.ndarray,
    starts: np.ndarray,
    streams: np.ndarray,
    records: np.ndarray,
    actions: np.ndarray,
) -> None:
    seeds, batch, _ = logits.shape
    for seed in range(seeds):
        for item in range(batch):
            row, probability = seed * batch + item, 0.0
            for part in range(len(starts) - 1):
                total = 0.0
                for output in range(starts[part], starts[part + 1]):
                    total += masses[seed, item, output]
                draw, choice = uniform(streams, row) * total, 0
                for output in range(starts[part], starts[part + 1] - 1):
                    draw -= masses[seed, item, output]
                    choice += draw >= 0
                records[seed, item, part] = actions[row, part] = choice
                probability += logits[seed, item, starts[part] + choice] - np.log(np.float32(total))
            records[seed, item, LOG_PROBABILITY] = probability


@lean_kernel
def _choice_errors(
    logits: np.ndarray,
    masses: np.ndarray,
    starts: np.ndarray,
    records: np.ndarray,
    clip: float,
    entropy: float,
    errors: np.ndarray,
) -> None:
    seeds, batch, _ = logits.shape
    assert errors.shape == logits.shape and records.shape == (seeds, batch, len(starts) + 1)
    for seed in range(seeds):
        for item in range(batch):
            logit, mass, error = logits[seed, item], masses[seed, item], errors[seed, item]
            record, log_probability = records[seed, item], 0.0
            for part in range(len(starts) - 1):
                total, mean_logit = np.float32(0), np.float32(0)
                for output in range(starts[part], starts[part + 1]):
                    total += mass[output]
                    mean_logit += mass[output] * logit[output]
                log_probability += logit[starts[part] + int(record[part])] - np.log(total)
                for output in range(starts[part], starts[part + 1]):
                    mass[output] /= total
                    error[output] = entropy * mass[output] * (logit[output] - mean_logit / total)
            slope = _slope(log_probability, record, clip)
            for output in range(len(error)):
                error[output] = (error[output] - slope * mass[output]) / batch
            for part in range(len(starts) - 1):
                error[starts[part] + int(record[part])] += slope / batch


@lean_kernel
def _sample_gaussian(
    means: np.ndarray, noise: float, ranges: np.ndarray, streams: np.ndarray, records: np.ndarray, actions: np.ndarray
) -> None:
    seeds, batch, width = means.shape
    for seed in range(seeds):
        for item in range(batch):
            row, log_probability, radius, angle = seed * batch + item, 0.0, np.float32(0), np.float32(0)
            for part in range(width):
                if noise and part % 2 == 0:
                    radius = np.sqrt(np.float32(-2) * np.log(np.float32(1 - uniform(streams, row))))
                    angle = np.float32(2 * np.pi * uniform(streams, row))
                normal = radius * (np.sin(angle) if part % 2 else np.cos(angle))
                value = records[seed, item, part] = means[seed, item, part] + noise * normal
                log_probability -= normal * normal / 2
                value = value if abs(value) < np.inf else 0.0  # A diverged seed must not stop the env.
                actions[row, part] = min(
                    max(ranges[0, part] + ranges[1, part] * value, ranges[2, part]), ranges[3, part]
                )
            records[seed, item, LOG_PROBABILITY] = log_probability


@lean_kernel
def _gaussian_errors(
    means: np.ndarray, noise: float, ranges: np.ndarray, records: np.ndarray, clip: float, errors: np.ndarray
) -> None:
    seeds, batch, width = means.shape
    assert errors.shape == means.shape and records.shape == (seeds, batch, width + 2)
    for seed in range(seeds):
        for item in range(batch):
            record, log_probability = records[seed, item], 0.0
            for part in range(width):
                log_probability -= ((record[part] - means[seed, item, part]) / noise) ** 2 / 2
            slope = _slope(log_probability, record, clip)
            for part in range(width):
                mean = means[seed, item, part]
                # Past a bound every sample clips to the same action, so only this pull brings a mean back.
                action = ranges[0, part] + ranges[1, part] * mean
                outside = (action - min(max(action, ranges[2, part]), ranges[3, part])) / max(ranges[1, part], 1e-12)
                errors[seed, item, part] = (slope * (record[part] - mean) / noise**2 + outside) / batch
