"""The exact fair optimum of a finite MDP, and a policy that attains it."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from fair_envs.core.policy import StatefulPolicy
from fair_envs.core.streams import sample
from fair_envs.envs.tabular.table import Table
from fair_envs.welfare import Welfare
from fair_envs.welfare.programs import Polytope, maximise, refuse_large

MAX_STATE_ACTIONS = 50_000
_UNUSED = 1e-9


def _graph(table: Table, weights: np.ndarray) -> sparse.csr_array:
    """The (S, S) matrix of moves under (S, A) action weights."""
    flows = table.chances * weights[..., None]
    used = flows > 0
    return sparse.csr_array((flows[used], (np.nonzero(used)[0], table.successors[used])), shape=(len(weights),) * 2)


def _steps_from(graph: Any, sources: np.ndarray) -> np.ndarray:
    return csgraph.dijkstra(graph, indices=np.flatnonzero(sources), unweighted=True, min_only=True)


def _reachable(table: Table) -> np.ndarray:
    return np.isfinite(_steps_from(_graph(table, np.ones(table.rewards.shape[:2])), table.start > 0))


def best_occupancy(table: Table, welfare: Welfare) -> np.ndarray:
    """The long-run share of steps spent on each state and action."""
    states, actions, users = table.rewards.shape
    pairs = states * actions
    if pairs > MAX_STATE_ACTIONS:
        raise ValueError(
            f"this optimum needs an LP over {pairs:,} states and actions; the limit is {MAX_STATE_ACTIONS:,}"
        )
    refuse_large(np.count_nonzero(table.chances) + np.count_nonzero(table.rewards) + 2 * pairs, users)
    pair = np.repeat(np.arange(pairs), table.chances.shape[2])
    inflow = sparse.csr_array((table.chances.ravel(), (table.successors.ravel(), pair)), shape=(states, pairs))
    outflow = sparse.kron(sparse.eye_array(states), np.ones((1, actions)))
    unreachable = np.repeat(~_reachable(table), actions)
    rows = sparse.vstack([inflow - outflow, sparse.csr_array(np.array([unreachable, np.ones(pairs)]))])
    limits = np.append(np.zeros(states + 1), 1)
    point = maximise(welfare, Polytope(table.rewards.reshape(pairs, users).T, rows, limits, equal=True))
    return np.where(point > _UNUSED, point, 0).reshape(states, actions)


class TimeSharing(StatefulPolicy):
    """Follows an occupancy. Where it spans several closed sets of states, each gets its share of `period`."""

    def __init__(self, table: Table, occupancy: np.ndarray, period: int) -> None:
        super().__init__()
        self.table, self.period = table, period
        mass = occupancy.sum(axis=1)
        _, labels = csgraph.connected_components(_graph(table, occupancy), connection="weak")
        classes = [(labels == label) & (mass > 0) for label in np.unique(labels[mass > 0])]
        self.ends = np.cumsum([mass[members].sum() for members in classes]) / mass.sum() * period
        self.plans = [self._plan(occupancy, members) for members in classes]

    def _plan(self, occupancy: np.ndarray, members: np.ndarray) -> np.ndarray:
        """Action probabilities: the occupancy's own inside the class, and the quickest way in elsewhere."""
        table = self.table
        allowed = np.ones(occupancy.shape, bool)
        while True:  # Rule out the actions that risk a state with no way in, until none is left.
            distance = _steps_from(_graph(table, allowed).T, members)
            safe = allowed & ~(np.isinf(distance)[table.successors] & (table.chances > 0)).any(axis=2)
            if (safe == allowed).all():
                break
            allowed = safe
        if np.isinf(distance[_reachable(table)]).any():
            raise ValueError(
                "the MDP is not communicating: some states that an episode can reach never lead to the best ones, "
                "so the optimum depends on the path taken"
            )
        known = np.where(np.isinf(distance), 0, distance)
        expected = known
        for _ in range(1_000):
            costs = np.where(allowed, 1 + (table.chances * expected[table.successors]).sum(axis=2), np.inf)
            expected, previous = np.where(known > 0, costs.min(axis=1), 0), expected
            if np.allclose(expected, previous):
                break
        plan = np.eye(occupancy.shape[1])[costs.argmin(axis=1)]
        plan[members] = occupancy[members] / occupancy[members].sum(axis=1, keepdims=True)
        return plan

    def act(self, observations: np.ndarray) -> np.ndarray:
        plan = self.plans[self.ends[:-1].searchsorted(self.steps % self.period, side="right")]
        return sample(self.streams, plan[self.table.states(observations)])
