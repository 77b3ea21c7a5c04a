"""Chasing resources, with and without regard for those who lag."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fair_envs.core.policy import StatefulPolicy
from fair_envs.envs.acting_users import STAY, towards
from fair_envs.support.options import number, numbers

_OUT_OF_REACH = 1e6


class Chase(StatefulPolicy):
    """Head for the nearest resource, but stand still while more than `lead` ahead of the mean reward."""

    def __init__(self, agents: int, lead: float = 5.0) -> None:
        super().__init__()
        self.agents, self.lead = agents, number("lead", lead, 0, np.inf)

    def act(self, observations: np.ndarray) -> np.ndarray:
        offsets = observations.reshape(len(observations), self.agents, -1)[..., 4:6]
        returns = np.atleast_2d(self.returns)
        return np.where(returns - returns.mean(axis=1, keepdims=True) > self.lead, STAY, towards(offsets))


class Posts(StatefulPolicy):
    """Agents keep to posts spread over the square. Of those who see the same resource, the quickest fetches it.

    What an agent has collected, over its entry in `quotas`, counts as `handicap` more steps to go for each resource.
    So the agents' rewards tend to the ratio of their quotas, which are equal by default.
    """

    def __init__(self, agents: int, handicap: float = 0.1, quotas: ArrayLike | None = None) -> None:
        super().__init__()
        self.agents, self.handicap = agents, number("handicap", handicap, 0, 1e6)
        self.quotas = np.ones(agents) if quotas is None else numbers("quotas", quotas)
        if self.quotas.shape != (agents,) or (self.quotas <= 0).any():
            raise ValueError(f"quotas must be {agents} positive numbers, got {quotas!r}")
        sizes = [len(row) for row in np.array_split(np.arange(agents), round(agents**0.5))]
        sizes.insert(len(sizes) // 2, sizes.pop(0))  # The longest row goes in the middle.
        self.posts = np.array(
            [
                ((row + 0.5) / len(sizes), (place + 0.5) / size)
                for row, size in enumerate(sizes)
                for place in range(size)
            ]
        )

    def act(self, observations: np.ndarray) -> np.ndarray:
        seen = observations.reshape(len(observations), self.agents, -1)
        place, radius, speed, offset = seen[..., :2], seen[..., 2], seen[..., 3], seen[..., 4:6]
        costs = (np.abs(offset).sum(axis=2) - radius) / speed + self.handicap * self.returns / self.quotas
        # A small agent's stride can take it past a resource on every side, however long it tries.
        miss = offset - np.rint(offset / speed[..., None]) * speed[..., None]
        costs += _OUT_OF_REACH * ((miss**2).sum(axis=2) > radius**2)
        target = (place + offset) @ np.array([1, 1j])
        rivals = np.abs(target[:, :, None] - target[:, None]) < 1e-5
        fetches = costs <= np.where(rivals, costs[:, None], np.inf).min(axis=2)
        home = self.posts - place
        is_away = np.abs(home).max(axis=2) > speed / 2
        return np.where(fetches, towards(offset), np.where(is_away, towards(home), STAY))


def by_name(agents: int) -> dict[str, Callable[..., Any]]:
    return {
        "greedy": lambda: Chase(agents, np.inf),
        "leaders-wait": partial(Chase, agents),
        "posts": partial(Posts, agents),
    }
