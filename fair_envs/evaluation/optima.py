"""Exact fair optima, and policies that attain them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from fair_envs.core.policy import Policy, StatefulPolicy
from fair_envs.core.streams import sample
from fair_envs.envs.datacenter.dynamics import DataCenter
from fair_envs.envs.datacenter.heuristics import constant, optimal_rates
from fair_envs.envs.tabular.dynamics import Table, Tabular
from fair_envs.views.batch import EnvSource, make_one
from fair_envs.welfare import G3F, Welfare
from fair_envs.welfare.programs import Polytope, maximise, refuse_large

MAX_STATE_ACTIONS = 50_000
_UNUSED = 1e-9


@dataclass(frozen=True, eq=False)
class Optimum:
    welfare: float
    mean: np.ndarray
    """Each user's long-run reward per step."""
    policy: Policy


def optimum(env: EnvSource, *, welfare: Welfare | None = None, env_kwargs: Mapping[str, Any] | None = None) -> Optimum:
    """The best long-run average welfare of a tabular env or the data centre.

    For your own arrays use "fair/RandomMDP-v0" with `env_kwargs={"transitions": P, "rewards": R}`.
    """
    with make_one(env, env_kwargs) as made:
        view: Any = made.unwrapped
        dynamics, horizon = getattr(view, "dynamics", None), made.spec and made.spec.max_episode_steps
    if not isinstance(dynamics, Tabular | DataCenter):
        raise ValueError(f"{env} has no exact optimum; the taxi, random MDPs and the data centre do")
    welfare = G3F(view.entitlements) if welfare is None else welfare
    welfare.check_users(view.users)
    if isinstance(dynamics, Tabular):
        occupancy = _best_occupancy(dynamics.table, welfare)
        mean = np.einsum("sa,sad->d", occupancy, dynamics.table.rewards)
        policy: Policy = TimeSharing(dynamics.table, occupancy, horizon or 10_000)
    elif dynamics.is_bursty:
        raise ValueError('traffic="bursty" changes from step to step, so it has no static optimum')
    else:
        mean = optimal_rates(dynamics.fabric, welfare)
        policy = constant(mean)
    mean[np.abs(mean) < 1e-12] = 0
    welfare.check_utilities(mean, view.users)
    return Optimum(float(welfare(mean)), mean, policy)


def _graph(table: Table, weights: np.ndarray) -> sparse.csr_array:
    """The (S, S) matrix of moves under (S, A) action weights."""
    flows = table.chances * weights[..., None]
    used = flows > 0
    return sparse.csr_array((flows[used], (np.nonzero(used)[0], table.successors[used])), shape=(len(weights),) * 2)


def _steps_from(graph: Any, sources: np.ndarray) -> np.ndarray:
    return csgraph.dijkstra(graph, indices=np.flatnonzero(sources), unweighted=True, min_only=True)


def _reachable(table: Table) -> np.ndarray:
    return np.isfinite(_steps_from(_graph(table, np.ones(table.rewards.shape[:2])), table.start > 0))


def _best_occupancy(table: Table, welfare: Welfare) -> np.ndarray:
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
