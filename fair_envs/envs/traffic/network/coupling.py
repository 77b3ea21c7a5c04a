"""Coupled signals, which stand so close that they cause gridlock unless they work together."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from fair_envs.envs.traffic.network.layout import Layout
from fair_envs.envs.traffic.network.survey import LaneShapes
from fair_envs.support.options import number

_MOST_METRES, _MOST_COST = 1000, 10_000


def couple(layout: Layout, lanes: LaneShapes, metres: Any) -> Layout:
    """The layout with a couple for every two signals that an edge of at most `metres` joins."""
    metres = number("couple_metres", metres, 0, _MOST_METRES)
    links = [(index, link) for index, signal in enumerate(layout.controlled) for link in signal.links]
    leads_to = {link.approach: index for index, link in links if lanes[link.lane][0] <= metres}
    pairs = {(index, leads_to[link.exit]) for index, link in links if leads_to.get(link.exit, index) != index}
    return replace(layout, couples=tuple(sorted({(min(pair), max(pair)) for pair in pairs})))


class Coupling:
    """The coupled signals' observations and own rewards. `starts` bounds each signal's block of the observation."""

    def __init__(self, layout: Layout, starts: np.ndarray, blocking_cost: float) -> None:
        count, self.blocking_cost = len(layout.signals), blocking_cost
        groups = [[signal] for signal in range(count)]
        for one, other in layout.couples:
            groups[one].append(other)
            groups[other].append(one)
        members = np.concatenate(groups)
        self.shares = sparse.csr_array((np.ones(len(members)), members, np.cumsum([0, *map(len, groups)])))
        columns = [np.concatenate([np.arange(*starts[one : one + 2]) for one in group]) for group in groups]
        self.sizes, self.columns = [len(own) for own in columns], np.concatenate(columns)
        """The size of each agent's observation, and the columns of all of them, end to end."""
        signals = [signal for signal in layout.coupled for _ in layout.controlled[signal].inner_lanes]
        measured = len(layout.lanes) + np.arange(len(signals))
        self.inside = sparse.csr_array(
            (np.ones(len(signals)), (signals, measured)), (count, len(layout.measured_lanes))
        )

    def own_rewards(self, own: np.ndarray, halted: np.ndarray, prices: np.ndarray) -> np.ndarray:
        """Charge for `halted` cars inside junctions at each signal's `prices`, and add the coupled signals' rewards."""
        blocking = (self.inside @ halted.T).T
        return (self.shares @ (own + self.blocking_cost * prices * blocking).T).T


def checked_blocking_cost(cost: Any, metres: Any) -> float:
    cost = number("blocking_cost", cost, 0, _MOST_COST)
    if cost and not metres:
        raise ValueError("blocking_cost is charged to coupled signals, so it needs couple_metres")
    return cost
