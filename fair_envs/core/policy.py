"""What a policy is, and a base for those with a memory."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fair_envs.core.streams import new_streams, uniforms

Policy = Callable[[Any], Any]
"""A batch of observations -> a batch of actions.

If it has `reset(seeds)`, that is called when a batch of episodes starts, with one seed for each row.
If it has `observe(rewards)`, that is called after every step with the (N, D) rewards.
If it has an argument named `action_mask`, it is given the batch's: (N, outputs) booleans, or `None`.
"""


class StatefulPolicy(ABC):
    """A policy with a step count, a random stream and each user's reward so far, for every row."""

    def __init__(self) -> None:
        self.streams = new_streams([])
        self.steps = 0
        self.returns: Any = 0.0

    def reset(self, seeds: Sequence[int]) -> None:
        self.streams = new_streams(seeds, -1)  # Episodes count from 0, so no env uses this stream.
        self.steps = 0
        self.returns = 0.0

    def observe(self, rewards: np.ndarray) -> None:
        self.returns = self.returns + rewards

    def __call__(self, observations: Any) -> np.ndarray:
        rows = batch_size(observations)
        if rows != len(self.streams):
            self.reset(range(rows))
        actions = self.act(observations)
        self.steps += 1
        return actions

    @abstractmethod
    def act(self, observations: Any) -> np.ndarray: ...

    def uniform(self, count: int) -> np.ndarray:
        return uniforms(self.streams, np.arange(len(self.streams)), count)


def argument_names(function: Callable[..., Any]) -> set[str]:
    """The parameter names of a function, or of a torch module's `forward`."""
    try:
        return set(inspect.signature(getattr(function, "forward", function)).parameters)
    except ValueError:  # Compiled functions may have no signature.
        return set()


def batch_size(observations: Any) -> int:
    if isinstance(observations, dict):
        return batch_size(next(iter(observations.values())))
    return batch_size(observations[0]) if isinstance(observations, tuple) else len(observations)
