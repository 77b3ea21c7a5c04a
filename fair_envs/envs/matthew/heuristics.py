"""Chasing resources, with and without regard for those who lag."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fair_envs.core.policy import StatefulPolicy
from fair_envs.envs.acting_users import STAY, towards
from fair_envs.support.options import number


class Chase(StatefulPolicy):
    """Head for the nearest resource, but stand still while more than `lead` ahead of the mean reward."""

    def __init__(self, agents: int, lead: float = 5.0) -> None:
        super().__init__()
        self.agents, self.lead = agents, number("lead", lead, 0, np.inf)

    def act(self, observations: np.ndarray) -> np.ndarray:
        offsets = observations.reshape(len(observations), self.agents, -1)[..., 4:6]
        earned = np.atleast_2d(self.earned)
        return np.where(earned - earned.mean(axis=1, keepdims=True) > self.lead, STAY, towards(offsets))


def by_name(agents: int) -> dict[str, Callable[..., Any]]:
    return {"greedy": lambda: Chase(agents, np.inf), "leaders-wait": partial(Chase, agents)}
