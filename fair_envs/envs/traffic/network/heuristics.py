"""Controllers for a network's signals. The rules read only the observation, and know the mean demand."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from fair_envs.core.policy import Policy, StatefulPolicy
from fair_envs.envs.traffic.junction.scenario import CAR_SCALE
from fair_envs.envs.traffic.network.layout import Layout
from fair_envs.envs.traffic.network.observations import Observation
from fair_envs.envs.traffic.network.physics import ACTUATED, EXISTING_PLAN, HALTED, NEAR
from fair_envs.envs.traffic.network.signals import Signals
from fair_envs.envs.traffic.network.survey import Flows
from fair_envs.support.options import number

_SATURATION = 0.5
"""Vehicles a second that a lane discharges."""
_YIELDING = 0.5
"""The part of that which is left on a green that must give way."""


class Junctions:
    """What a rule knows of the signals. Phase p of signal s is number `s * width + p`."""

    def __init__(self, layout: Layout, observation: Observation, flows: Flows) -> None:
        self.layout, self.observation = layout, observation
        counts = np.array([len(signal.greens) for signal in layout.controlled])
        self.exists = np.arange(counts.max()) < counts[:, None]
        self.phase_columns = observation.starts[:-1, None] + np.arange(counts.max()) * self.exists
        movements = {movement: number for number, movement in enumerate(layout.movements)}
        links = [link for signal in layout.controlled for link in signal.links]
        lanes = {lane: number for number, lane in enumerate(dict.fromkeys(link.lane for link in links))}
        link_movements = _one_hot([movements[link.approach, link.exit] for link in links], len(movements))
        link_lanes = _one_hot([lanes[link.lane] for link in links], len(lanes))
        self.demand = flows.arriving.sum(axis=1)[: len(movements)] + 1e-6
        self.onward = _scaled(flows.onward[: len(movements), : len(movements)], 1 / self.demand)
        """(movements, movements): the part of each one's vehicles that joins another next."""
        self.spread = _shares(link_movements.T)
        """(movements, links): how a movement's vehicles spread over its links."""
        self.link_lanes, self.link_movements = link_lanes, link_movements
        self.greens = sparse.block_diag([_greens(signal, counts.max()) for signal in layout.controlled], "csr")
        """(links, phases): 1 for a green, and less for one that gives way."""
        self.lane_shares = _shares(link_lanes.T @ _scaled(self.spread, self.demand).T)
        """(lanes, movements): the part of each lane's vehicles that takes each movement."""
        approaches = _one_hot(layout.target_approaches[: len(movements)], len(layout.approaches))
        self.approach_shares = _shares(_scaled(approaches, self.demand).T)
        self.lane_approaches = self.lane_shares @ approaches

    def queues(self, observations: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each movement's halted and approaching vehicles. From lanes they are estimates, by the mean demand."""
        if self.layout.sees_movements:
            columns = self.observation.columns[1]
            return np.expm1(observations[:, columns[HALTED]]), np.expm1(observations[:, columns[NEAR]])
        lanes, approaches = (observations[:, columns] * CAR_SCALE for columns in self.observation.columns)
        cars, halted = lanes[:, 0], lanes[:, 1]
        upstream = (approaches[:, 0] - halted @ self.lane_approaches).clip(0)
        return halted @ self.lane_shares + upstream @ self.approach_shares, (cars - halted) @ self.lane_shares

    def joint(self, phases: np.ndarray) -> np.ndarray:
        return phases if len(self.exists) > 1 else phases[:, 0]


def _greens(signal: Any, width: int) -> np.ndarray:
    worth = {"G": 1.0, "g": _YIELDING}
    table = [[worth.get(state[link.light], 0.0) for state in signal.greens] for link in signal.links]
    return np.pad(table, ((0, 0), (0, width - len(signal.greens))))


def _one_hot(columns: Any, width: int) -> Any:
    return sparse.csr_array((np.ones(len(columns)), (np.arange(len(columns)), columns)), (len(columns), width))


def _scaled(matrix: Any, by_row: np.ndarray) -> Any:
    return sparse.diags_array(by_row) @ matrix


def _shares(matrix: Any) -> Any:
    return _scaled(matrix, 1 / matrix.sum(axis=1))


class Greedy(StatefulPolicy):
    def __init__(self, junctions: Junctions, moving: float, downstream: float, hold: float) -> None:
        super().__init__()
        self.junctions, self.moving, self.downstream, self.hold = junctions, moving, downstream, hold

    def act(self, observations: np.ndarray) -> np.ndarray:
        j = self.junctions
        halted, moving = j.queues(observations)
        weights = halted + self.moving * moving
        weights = (weights - self.downstream * (halted @ j.onward.T)).clip(0)
        scores = (weights @ j.spread @ j.greens).reshape(-1, *j.exists.shape)
        current = observations[:, j.phase_columns]
        scores = scores * (1 + (self.hold - 1) * current) + 1e-6 * current
        return j.joint(np.where(j.exists, scores, -1).argmax(axis=2))


def _hand_over(command: int, signals: int, observations: np.ndarray) -> np.ndarray:
    return np.full((len(observations), signals) if signals > 1 else len(observations), command)


def by_name(
    layout: Layout, observation: Observation, signals: Signals, flows: Callable[[], Flows]
) -> dict[str, Callable[..., Policy]]:
    def junctions() -> Junctions:
        return Junctions(layout, observation, flows())

    return {
        "existing-plan": lambda: partial(_hand_over, EXISTING_PLAN, len(layout.signals)),
        "actuated": lambda: partial(_hand_over, ACTUATED, len(layout.signals)),
        "longest-queue": lambda hold=1.0: Greedy(junctions(), 0, 0, number("hold", hold, 0, 100)),
        "max-pressure": lambda hold=1.5: Greedy(junctions(), 1, 1, number("hold", hold, 0, 100)),
    }
