"""Grabbing the resource, and sharing it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fair_envs.core.policy import StatefulPolicy
from fair_envs.envs.acting_users import MOVES, STAY, towards
from fair_envs.support.options import whole_number


def _offsets(observations: np.ndarray, agents: int) -> np.ndarray:
    return observations.reshape(len(observations), agents, -1)[..., 2:4]


class TakeTurns(StatefulPolicy):
    """One agent at a time heads for the resource, for `turn` steps. The others keep out of its way."""

    def __init__(self, agents: int, size: int, turn: int = 250) -> None:
        super().__init__()
        self.agents, self.size, self.turn = agents, size, whole_number("turn", turn, 1, 10**9)

    def act(self, observations: np.ndarray) -> np.ndarray:
        offsets = np.rint(_offsets(observations, self.agents) * (self.size - 1))
        # Random moves undo the blockages that straight lines would run into.
        actions = (self.uniform(self.agents) * len(MOVES)).astype(np.int64)
        enters = (offsets == MOVES[actions]).all(axis=2)
        actions[enters] = STAY
        chosen = self.steps // self.turn % self.agents
        actions[:, chosen] = towards(offsets[:, chosen])
        return actions


def by_name(agents: int, size: int) -> dict[str, Callable[..., Any]]:
    return {
        "greedy": lambda: lambda observations: towards(_offsets(observations, agents)),
        "take-turns": partial(TakeTurns, agents, size),
    }
