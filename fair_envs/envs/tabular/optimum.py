"""The exact fair optimum of a finite MDP, and a policy that attains it."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from fair_envs.core.policy import StatefulPolicy
from fair_envs.core.streams import sample
from fair_envs.envs.tabular.policy_iteration import PolicyIteration
from fair_envs.envs.tabular.table import Table
from fair_envs.welfare import G3F, Welfare
from fair_envs.welfare.programs import Polytope, maximise, maximise_by_corners, refuse_large

MAX_STATE_ACTIONS = 50_000
_FEW_STATES, _MANY_USERS = 200, 100
_LP_STATES, _LP_WORK = 500, 4_000_000
"""The LP's time grows with the states, and with the states times the transitions."""
_UNUSED = 1e-11


def _graph(table: Table, weights: np.ndarray) -> sparse.csr_array:
    """The (S, S) matrix of moves under (S, A) action weights."""
    flows = table.probabilities * weights[..., None]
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
    refuse_large(np.count_nonzero(table.probabilities) + np.count_nonzero(table.rewards) + 2 * pairs, welfare)
    # States that no episode reaches are left out.
    kept = _reachable(table)
    kept_pairs = np.repeat(kept, actions)
    entries = np.repeat(np.arange(pairs), table.probabilities.shape[2]), table.successors.ravel()
    moves = sparse.csr_array((table.probabilities.ravel(), entries), shape=(pairs, states))[kept_pairs][:, kept]
    moves.eliminate_zeros()
    occupancy = np.zeros(pairs)
    occupancy[kept_pairs] = _maximise(welfare, moves, table.rewards.reshape(pairs, users)[kept_pairs])
    return np.where(occupancy > _UNUSED, occupancy, 0).reshape(states, actions)


def _maximise(welfare: Welfare, moves: sparse.csr_array, rewards: np.ndarray) -> np.ndarray:
    pairs, states = moves.shape
    suits_lp = states <= _LP_STATES and states * moves.nnz <= _LP_WORK
    too_many_corners = isinstance(welfare, G3F) and welfare.n_users > _MANY_USERS
    if too_many_corners and not suits_lp:
        raise ValueError(
            f"this optimum has {states:,} states and {moves.nnz:,} transitions; with over {_MANY_USERS} users "
            f"the limit is {_LP_STATES:,} states, and {_LP_WORK:,} for their product"
        )
    if not (too_many_corners or (isinstance(welfare, G3F) and suits_lp and states <= _FEW_STATES)):
        with suppress(FloatingPointError):  # Such a chain is long and thin, which suits the LP.
            return maximise_by_corners(welfare, rewards.T, PolicyIteration(moves, rewards))
    leaving = sparse.kron(sparse.eye_array(states), np.ones((1, pairs // states)))
    rows = sparse.vstack([moves.T - leaving, np.ones((1, pairs))])
    return maximise(welfare, Polytope(rewards.T, rows, np.append(np.zeros(states), 1), equal=True))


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
            safe = allowed & ~(np.isinf(distance)[table.successors] & (table.probabilities > 0)).any(axis=2)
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
            costs = np.where(allowed, 1 + (table.probabilities * expected[table.successors]).sum(axis=2), np.inf)
            expected, previous = np.where(known > 0, costs.min(axis=1), 0), expected
            if np.allclose(expected, previous):
                break
        plan = np.eye(occupancy.shape[1])[costs.argmin(axis=1)]
        plan[members] = occupancy[members] / occupancy[members].sum(axis=1, keepdims=True)
        return plan

    def act(self, observations: np.ndarray) -> np.ndarray:
        plan = self.plans[self.ends[:-1].searchsorted(self.steps % self.period, side="right")]
        return sample(self.streams, plan[self.table.states(observations)])
