"""Any finite MDP with one reward per user."""

from typing import Any

import numpy as np
from gymnasium import spaces

from fair_envs.core.dynamics import Dynamics
from fair_envs.core.policy import Policy
from fair_envs.core.streams import pick, uniform
from fair_envs.envs.tabular.table import Table
from fair_envs.support.jit import lean_kernel


class Tabular(Dynamics):
    def __init__(self, num_envs: int, users: tuple[str, ...], table: Table) -> None:
        super().__init__(num_envs)
        self.users, self.table = users, table
        self.observation_space = spaces.MultiDiscrete(list(table.shape))
        self.action_space = spaces.Discrete(table.rewards.shape[1])
        # A reward space includes 0, which a vector env pays on the step that resets a row.
        low, high = table.rewards.min(axis=(0, 1), initial=0), table.rewards.max(axis=(0, 1), initial=0)
        self.reward_space = spaces.Box(low, high, dtype=np.float64)
        self.coordinates = np.column_stack(np.unravel_index(np.arange(len(table.start)), table.shape))
        self.states = np.zeros(num_envs, np.int64)
        self.observations = np.zeros((num_envs, len(table.shape)), np.int64)
        self.rewards = np.zeros((num_envs, len(users)))
        self.returns = np.zeros((num_envs, len(users)))
        self._start_cumulative = np.cumsum(table.start)

    def reset(self, rows: np.ndarray) -> None:
        draws = self.uniform(1, rows)[:, 0] * self._start_cumulative[-1]
        self.states[rows] = self._start_cumulative.searchsorted(draws, side="right")
        self.observations[rows] = self.coordinates[self.states[rows]]
        self.returns[rows] = 0

    def step(self, actions: np.ndarray) -> np.ndarray:
        table = self.table
        _step(
            table.successors,
            table.probabilities,
            table.rewards,
            self.coordinates,
            self.states,
            actions,
            self.streams,
            self.observations,
            self.rewards,
            self.returns,
        )
        return self.rewards

    def observe(self) -> np.ndarray:
        return self.observations

    def optimum(self, welfare: Any, horizon: int | None) -> tuple[np.ndarray, Policy]:
        from fair_envs.envs.tabular.optimum import TimeSharing, best_occupancy  # SciPy's solvers are slow to load.

        occupancy = best_occupancy(self.table, welfare)
        mean = np.einsum("sa,sad->d", occupancy, self.table.rewards)
        return mean, TimeSharing(self.table, occupancy, horizon or 10_000)


@lean_kernel
def _step(
    successors: np.ndarray,
    probabilities: np.ndarray,
    reward_table: np.ndarray,
    coordinates: np.ndarray,
    states: np.ndarray,
    actions: np.ndarray,
    streams: np.ndarray,
    observations: np.ndarray,
    rewards: np.ndarray,
    returns: np.ndarray,
) -> None:
    for row in range(len(states)):
        state, action = states[row], actions[row]
        for user in range(rewards.shape[1]):
            rewards[row, user] = reward_table[state, action, user]
            returns[row, user] += rewards[row, user]
        states[row] = successors[state, action, pick(probabilities[state, action], uniform(streams, row))]
        for axis in range(observations.shape[1]):
            observations[row, axis] = coordinates[states[row], axis]
