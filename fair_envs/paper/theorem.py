"""A numerical check of the paper's Theorem 1, on MDPs that are small enough to solve exactly.

The theorem bounds what is lost by optimising the welfare of discounted returns, when the welfare of the long-run
average rewards is what matters: the loss is at most a constant times 1 - γ.
"""

from dataclasses import replace

import numpy as np
from tabulate import tabulate

from fair_envs.envs.tabular.optimum import best_occupancy
from fair_envs.envs.tabular.random_mdp import random_table, table_from_arrays
from fair_envs.envs.tabular.table import Table
from fair_envs.welfare import G3F, Welfare
from fair_envs.welfare.programs import Polytope, maximise

GAMMAS = (0.9, 0.99, 0.999, 0.9999)
INSTANCES = 20
ISLANDS = table_from_arrays([[[1, 0], [0, 1]], [[0, 1], [1, 0]]], [[[1, 0], [0, 0]], [[0, 1], [0, 0]]], [1, 0])
"""Two states. Staying in one pays its own user, and crossing to the other pays nobody."""


def _transitions(table: Table) -> np.ndarray:
    """(S, A, S)"""
    states, actions, _ = table.rewards.shape
    dense = np.zeros((states, actions, states))
    np.add.at(dense, (*np.indices(table.probabilities.shape)[:2], table.successors), table.probabilities)
    return dense


def discounted_policy(table: Table, welfare: Welfare, gamma: float) -> np.ndarray:
    """(S, A): the policy whose discounted returns have the highest welfare, from an LP over discounted occupancies."""
    states, actions, users = table.rewards.shape
    flows = np.eye(states).repeat(actions, axis=0) - gamma * _transitions(table).reshape(-1, states)
    occupancies = Polytope((1 - gamma) * table.rewards.reshape(-1, users).T, flows.T, table.start, equal=True)
    occupancy = maximise(welfare, occupancies).reshape(states, actions).clip(1e-300)
    return occupancy / occupancy.sum(axis=1, keepdims=True)


def average_rewards(table: Table, policy: np.ndarray) -> np.ndarray:
    """Each user's long-run reward a step. Staying put half of the time changes no average, and removes cycles."""
    chain = (np.eye(len(policy)) + np.einsum("sa,sat->st", policy, _transitions(table))) / 2
    for _ in range(40):
        chain = chain @ chain
        chain /= chain.sum(axis=1, keepdims=True)
    return table.start @ chain @ np.einsum("sa,sad->sd", policy, table.rewards)


def losses(table: Table, welfare: Welfare) -> np.ndarray:
    """For each of `GAMMAS`, how far the discounted optimum's average welfare is below the best."""
    best = welfare(np.einsum("sa,sad->d", best_occupancy(table, welfare), table.rewards))
    return np.array([best - welfare(average_rewards(table, discounted_policy(table, welfare, g))) for g in GAMMAS])


def random_losses() -> np.ndarray:
    """(INSTANCES, GAMMAS), on MDPs that have 10 states, 3 actions and 3 users, and start in their first state."""
    tables = (replace(random_table(10, 3, 3, instance=number), start=np.eye(10)[0]) for number in range(INSTANCES))
    return np.array([losses(table, G3F([3, 2, 1], [1, 0.25, 0.0625])) for table in tables])


def table() -> str:
    found, islands = random_losses(), losses(ISLANDS, G3F([1, 1]))
    columns = {
        "γ": GAMMAS,
        f"Median loss on {INSTANCES} random MDPs": np.median(found, axis=0),
        "Worst loss": found.max(axis=0),
        "Worst loss / (1 − γ)": found.max(axis=0) / (1 - np.array(GAMMAS)),
        "Loss on the two islands": islands,
    }
    return tabulate(columns, "keys", "github", floatfmt=["g", *[".3g"] * 4])
