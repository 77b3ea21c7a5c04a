"""The best shares for a planner who knows every session of an episode."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, maximum_flow

from fair_envs.envs.charging.site import STEP_HOURS
from fair_envs.welfare import Welfare
from fair_envs.welfare.programs import Cut, maximise_by_cuts

MAX_USERS = 1_000
MAX_EDGES = 2_000_000


def best_shares(welfare: Welfare, sessions: np.ndarray, cap_kw: float, end: int, played_until: int) -> np.ndarray:
    """Each user's share at the optimum. The episode ends at step `end`, unless a time limit ends it before."""
    if welfare.n_users > MAX_USERS:
        raise ValueError(f"this bound has {welfare.n_users:,} users; the limit is {MAX_USERS:,}")
    sessions = sessions[sessions["arrives"] < played_until]
    if not len(sessions):
        return np.ones(welfare.n_users)
    sessions["leaves"] = np.minimum(sessions["leaves"], end)
    possible = sessions["kw"] * (sessions["leaves"] - sessions["arrives"]) * STEP_HOURS
    sessions["kwh"] = np.minimum(sessions["kwh"], np.where(sessions["leaves"] <= played_until, possible, np.inf))
    sessions["leaves"] = np.minimum(sessions["leaves"], played_until)
    return maximise_by_cuts(welfare, np.ones(welfare.n_users), _Network(sessions, welfare.n_users, cap_kw).cut)


class _Network:
    """A schedule is a flow of energy: source -> user -> session -> slot -> sink.

    A slot is the time between two arrivals or departures. Shares can be delivered if and only if the maximum flow
    carries them. If it does not, the minimum cut names a group of users who together ask for too much.
    """

    def __init__(self, sessions: np.ndarray, users: int, cap_kw: float) -> None:
        self.sessions, self.asked = sessions, np.bincount(sessions["user"], sessions["kwh"], users)
        times = np.unique([sessions["arrives"], sessions["leaves"]])
        ends = times.searchsorted(sessions["leaves"])
        spans = ends - times.searchsorted(sessions["arrives"])
        if spans.sum() > MAX_EDGES:
            raise ValueError(
                f"this bound has {spans.sum():,} pairs of a session and a step; the limit is {MAX_EDGES:,}"
            )
        session = np.repeat(np.arange(len(sessions)), spans)
        slot = np.arange(len(session)) - np.repeat(np.cumsum(spans) - ends, spans)
        hours = np.diff(times) * STEP_HOURS
        user_nodes, session_nodes, slot_nodes, (self.sink,) = np.split(
            1 + np.arange(users + len(sessions) + len(hours) + 1), np.cumsum([users, len(sessions), len(hours)])
        )
        self.tails = np.concatenate([0 * user_nodes, user_nodes[sessions["user"]], session_nodes[session], slot_nodes])
        self.heads = np.concatenate([user_nodes, session_nodes, slot_nodes[slot], np.full(len(hours), self.sink)])
        charger_kwh = np.minimum(sessions["kw"][session] * hours[slot], sessions["kwh"][session])
        site_kwh = np.minimum(cap_kw * hours, np.bincount(slot, charger_kwh, len(hours)))
        self.capacities = np.concatenate([sessions["kwh"], charger_kwh, site_kwh])
        """The capacity of every edge except those from the source, which come first in `tails` and `heads`."""

    def cut(self, shares: np.ndarray) -> Cut:
        """The constraint on a group's energy that `shares` violate the most."""
        users, nodes = len(shares), self.sink + 1
        # SciPy's flows are 32-bit integers. The limit is then summed in floats, so rounding cannot make it wrong.
        unit = max(self.asked.max(), self.capacities.max()) / 2**30
        rounded = np.append(np.floor(shares * self.asked / unit), np.ceil(self.capacities / unit)).astype(np.int32)
        graph = sparse.csr_array((rounded, (self.tails, self.heads)), (nodes, nodes))
        residual = graph - maximum_flow(graph, 0, self.sink).flow
        residual.eliminate_zeros()
        reached = np.zeros(nodes, bool)
        reached[breadth_first_order(residual, 0, return_predecessors=False)] = True
        crossing = reached[self.tails[users:]] & ~reached[self.heads[users:]]
        scale = self.asked.mean()
        return self.asked * reached[1 : 1 + users] / scale, self.capacities[crossing].sum() / scale
