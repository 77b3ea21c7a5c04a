"""An actor's actions. A head samples them in NumPy at every env step, and gives the loss their distribution in torch.

Outputs have shape (S, B, K). An action has P parts: one, or one for each dimension of its space.
"""

from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from baselines.kernels.tape import in_numpy
from baselines.training.batches import one_hot
from fair_envs.core.streams import uniform
from fair_envs.support.jit import lean_kernel

IMPOSSIBLE = -1e9
"""The logit of an action that may not be taken."""


class Categorical:
    """Independent choices. `log_probabilities` is (S, P, choices, B), with the batch last for speed."""

    overshoot = 0.0

    def __init__(self, logits: Tensor) -> None:
        self.log_probabilities = logits.log_softmax(2)

    @property
    def probs(self) -> Tensor:
        """(S, B, choices), or (S, B, P, choices) for a MultiDiscrete space."""
        return self.log_probabilities.exp().movedim(3, 1).squeeze(2)

    def log_prob(self, actions: Tensor) -> Tensor:
        """(S, B), for actions (S, B, P)."""
        return (self.log_probabilities * one_hot(actions.mT.unsqueeze(2), self.log_probabilities.shape[2])).sum((1, 2))

    def entropy(self) -> Tensor:
        """(S, B)"""
        return -(self.log_probabilities.exp() * self.log_probabilities).sum((1, 2))


class Gaussian:
    """Noise of one size around the `mean` (S, B, P). A bounded dimension runs from -1 to 1."""

    def __init__(self, mean: Tensor, noise: Tensor, limits: Tensor) -> None:
        self.mean, self.noise, self.limits = mean, noise, limits

    def log_prob(self, actions: Tensor) -> Tensor:
        """(S, B), up to a constant, for actions (S, B, P)."""
        offset = actions - self.mean
        return (offset * offset).sum(2) * (-0.5 / (self.noise * self.noise))

    def entropy(self) -> Tensor:
        """(S, B), up to a constant: the noise follows a schedule, so it is zero."""
        return self.mean.new_zeros(self.mean.shape[:2])

    @property
    def overshoot(self) -> Tensor:
        """(S, B). Past a bound every sample clips to the same action, so only this loss brings a mean back."""
        excess = self.mean - self.mean.detach().clamp(*self.limits)
        return (excess * excess).sum(2) / 2


class DiscreteHead:
    """For Discrete and MultiDiscrete actions."""

    dtype: Any = np.int64
    step_scale = 1.0

    def __init__(self, space: spaces.Discrete | spaces.MultiDiscrete) -> None:
        counts = np.ravel(space.n if isinstance(space, spaces.Discrete) else space.nvec)
        self.shape, self.starts = np.shape(space.start), np.concatenate([[0], np.cumsum(counts)])
        self.first = space.start if space.start.any() else None
        self.outputs, self.parts, most = int(self.starts[-1]), len(counts), np.arange(counts.max())
        padded = np.where(most < counts[:, None], self.starts[:-1, None] + most, self.outputs)
        self.padded = None if counts.min() == counts.max() else torch.from_numpy(padded.ravel())
        """Where parts differ in size, the output behind each of (P, choices). One past the last is no choice."""

    def explore(self, initial_std: float, final_std: float, remaining: float) -> None:
        """Discrete policies explore by their entropy."""

    def distribution(self, outputs: Tensor) -> Categorical:
        logits = outputs.mT
        if self.padded is not None:
            logits = torch.nn.functional.pad(logits, (0, 0, 0, 1), value=IMPOSSIBLE)[:, self.padded]
        return Categorical(logits.unflatten(1, (self.parts, -1)))

    def act(
        self, outputs: np.ndarray, streams: np.ndarray, drawn: np.ndarray, log_probabilities: np.ndarray
    ) -> np.ndarray:
        """Sample into `drawn` (S, B, P) and `log_probabilities` (S, B), and return the env's (S * B, ...) actions."""
        actions, shifted = np.empty((len(streams), *self.shape), np.int64), np.empty(outputs.shape, np.float32)
        _shift(outputs, self.starts, shifted)
        _sample_choices(shifted, np.exp(shifted), self.starts, streams, drawn, log_probabilities, actions)
        return actions if self.first is None else actions + self.first


class BoxHead:
    """A mean for each dimension of a Box. Until it explores, it gives the mean.

    A bounded dimension is scaled to its range. An unbounded one is sinh(stretch × u) / stretch from its bound or from
    zero: as fine as u nearby, and within reach of large actions.
    """

    dtype: Any = np.float32

    def __init__(self, space: spaces.Box, stretch: float) -> None:
        self.space = space
        low, high = space.low.ravel().astype(float), space.high.ravel().astype(float)
        bounded = np.isfinite(low) & np.isfinite(high)
        origin = np.where(np.isfinite(low), low, np.where(np.isfinite(high), high, 0)) * bool(stretch)
        first, last = np.where(bounded, low, origin - 1), np.where(bounded, high, origin + 1)
        self.ranges = np.array([(first + last) / 2, (last - first) / 2, low, high, stretch * ~bounded])
        limits = (self.ranges[2:4] - self.ranges[0]) / np.maximum(self.ranges[1], 1e-12)
        self.limits = torch.tensor(limits, dtype=torch.float32)
        self.outputs = self.parts = len(low)
        self.noise = 0.0

    def explore(self, initial_std: float, final_std: float, remaining: float) -> None:
        self.noise = final_std * (initial_std / final_std) ** remaining

    @property
    def step_scale(self) -> float:
        """A mean may move only as far as its noise reaches, or the policy would leave its own samples behind."""
        return self.noise

    def distribution(self, outputs: Tensor) -> Gaussian:
        return Gaussian(outputs, in_numpy(lambda: self.noise), self.limits.to(outputs.device))

    def act(
        self, outputs: np.ndarray, streams: np.ndarray, drawn: np.ndarray, log_probabilities: np.ndarray
    ) -> np.ndarray:
        actions = np.empty((len(streams), *self.space.shape), self.space.dtype)
        flat = actions.reshape(-1, self.parts)
        _sample_gaussian(outputs, self.noise, self.ranges, streams, drawn, log_probabilities, flat)
        return actions


Head = DiscreteHead | BoxHead
Distribution = Categorical | Gaussian


def head_for(space: spaces.Space, stretch: float) -> Head:
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        return DiscreteHead(space)
    if isinstance(space, spaces.Box):
        return BoxHead(space, stretch)
    raise ValueError(
        f"no agent supports the action space {space}; wrap the env to take Discrete, MultiDiscrete or Box actions"
    )


@lean_kernel
def _shift(logits: np.ndarray, starts: np.ndarray, shifted: np.ndarray) -> None:
    """Subtract each part's largest logit. The exponentials are left to NumPy, whose exp is vectorised."""
    for seed in range(len(logits)):
        for item in range(logits.shape[1]):
            for part in range(len(starts) - 1):
                largest = logits[seed, item, starts[part]]
                for output in range(starts[part] + 1, starts[part + 1]):
                    largest = max(largest, logits[seed, item, output])
                for output in range(starts[part], starts[part + 1]):
                    shifted[seed, item, output] = logits[seed, item, output] - largest


@lean_kernel
def _sample_choices(
    logits: np.ndarray,
    masses: np.ndarray,
    starts: np.ndarray,
    streams: np.ndarray,
    drawn: np.ndarray,
    log_probabilities: np.ndarray,
    actions: np.ndarray,
) -> None:
    (seeds, batch, _), flat = logits.shape, actions.reshape(-1)
    for seed in range(seeds):
        for item in range(batch):
            row, log_probability = seed * batch + item, 0.0
            for part in range(len(starts) - 1):
                total = 0.0
                for output in range(starts[part], starts[part + 1]):
                    total += masses[seed, item, output]
                draw, choice = uniform(streams, row) * total * (1 - 1e-12), 0
                for output in range(starts[part], starts[part + 1] - 1):
                    draw -= masses[seed, item, output]
                    choice += draw >= 0
                drawn[seed, item, part] = flat[row * (len(starts) - 1) + part] = choice
                log_probability += logits[seed, item, starts[part] + choice] - np.log(np.float32(total))
            log_probabilities[seed, item] = log_probability


@lean_kernel
def _sample_gaussian(
    means: np.ndarray,
    noise: float,
    ranges: np.ndarray,
    streams: np.ndarray,
    drawn: np.ndarray,
    log_probabilities: np.ndarray,
    actions: np.ndarray,
) -> None:
    seeds, batch, parts = means.shape
    centre, half_width, low, high, stretch = ranges[0], ranges[1], ranges[2], ranges[3], ranges[4]
    for seed in range(seeds):
        for item in range(batch):
            row, log_probability, radius, angle = seed * batch + item, 0.0, np.float32(0), np.float32(0)
            for part in range(parts):
                if noise and part % 2 == 0:
                    radius = np.sqrt(np.float32(-2) * np.log(np.float32(1 - uniform(streams, row))))
                    angle = np.float32(2 * np.pi * uniform(streams, row))
                normal = radius * (np.sin(angle) if part % 2 else np.cos(angle))
                value = drawn[seed, item, part] = means[seed, item, part] + noise * normal
                log_probability -= normal * normal / 2
                value = value if abs(value) < np.inf else 0.0  # A diverged seed must not stop the env.
                if stretch[part]:
                    value = np.sinh(min(max(stretch[part] * value, -30.0), 30.0)) / stretch[part]
                actions[row, part] = min(max(centre[part] + half_width[part] * value, low[part]), high[part])
            log_probabilities[seed, item] = log_probability
