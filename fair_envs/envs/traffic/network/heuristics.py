"""Controllers for a network's signals. They read only the observation, and know the mean demand."""

from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse

from fair_envs.core.policy import Policy, StatefulPolicy
from fair_envs.envs.traffic.junction.scenario import CAR_SCALE
from fair_envs.envs.traffic.network.layout import Layout, Signal
from fair_envs.envs.traffic.network.observations import Observation
from fair_envs.envs.traffic.network.physics import ACTUATED, EXISTING_PLAN, HALTED, NEAR
from fair_envs.envs.traffic.network.programs import green_links
from fair_envs.envs.traffic.network.rules import Rules
from fair_envs.envs.traffic.network.survey import Flows
from fair_envs.support.options import number, whole_number

_SATURATION = 0.25
"""A lane's saturation flow in vehicles a second. It allows for start-up losses, and for turning cars that block it."""
_YIELDING, _YIELDING_IN_A_CYCLE = 0.3, 0.8
"""The worth of a green that must give way: over one step, and over a phase in which the oncoming queue clears."""
_APPROACHING = 0.5
"""What a moving vehicle adds to a pressure, beside a halted one."""
_LONGEST_CYCLE = 120


class Junctions:
    """What a controller knows of the signals. Phase p of signal s is number `s * width + p`."""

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


def _greens(signal: Signal, width: int) -> np.ndarray:
    worth = {"G": 1.0, "g": _YIELDING}
    table = [[worth.get(state[link.light], 0.0) for state in signal.greens] for link in signal.links]
    return np.pad(table, ((0, 0), (0, width - len(signal.greens))))


def _one_hot(columns: Any, width: int) -> Any:
    return sparse.csr_array((np.ones(len(columns)), (np.arange(len(columns)), columns)), (len(columns), width))


def _scaled(matrix: Any, by_row: np.ndarray) -> Any:
    return sparse.diags_array(by_row) @ matrix


def _shares(matrix: Any) -> Any:
    return _scaled(matrix, 1 / matrix.sum(axis=1))


class BestPhase(StatefulPolicy):
    """Gives each signal the phase with the highest score, where the current phase's is multiplied by `hold`.

    A car that needs another phase can block a shared lane, and the score would then hold a useless green forever.
    So a phase's score is multiplied by `doubt` for each step in which its queue does not shrink, and recovers in red.
    """

    def __init__(self, junctions: Junctions, hold: float, doubt: float) -> None:
        super().__init__()
        self.junctions, self.hold, self.doubt = junctions, number("hold", hold, 0, 100), number("doubt", doubt, 0.01, 1)
        self.serves = junctions.spread @ (junctions.greens > 0)

    @abstractmethod
    def scores(self, halted: np.ndarray, approaching: np.ndarray) -> np.ndarray:
        """(N, phases) from the movements' vehicles."""

    def act(self, observations: np.ndarray) -> np.ndarray:
        junctions = self.junctions
        halted, approaching = junctions.queues(observations)
        current = (observations[:, junctions.phase_columns] > 0) & junctions.exists
        queues = (halted @ self.serves).reshape(current.shape)
        if self.steps == 0:
            self.queues, self.trust = np.zeros_like(queues), np.ones_like(queues)
        stalled = (self.queues > 0.99) & (queues > self.queues - 0.01)
        in_green = np.where(stalled, self.trust * self.doubt, 1).clip(1e-9)
        self.queues, self.trust = queues, np.where(current, in_green, np.minimum(self.trust / self.doubt**0.5, 1))
        scores = self.scores(halted, approaching).reshape(current.shape) * self.trust
        scores = np.where(current, self.hold * scores + 1e-12, scores)
        return junctions.joint(np.where(junctions.exists, scores, -1).argmax(axis=2))


class LongestQueue(BestPhase):
    def __init__(self, junctions: Junctions, hold: float, doubt: float) -> None:
        super().__init__(junctions, hold, doubt)
        self.shares = junctions.spread @ junctions.greens

    def scores(self, halted: np.ndarray, approaching: np.ndarray) -> np.ndarray:
        return halted @ self.shares


class MaxPressure(BestPhase):
    """Varaiya (2013): a movement weighs its own queue less the queues that its vehicles join next, times its lanes."""

    def __init__(self, junctions: Junctions, hold: float, doubt: float) -> None:
        super().__init__(junctions, hold, doubt)
        self.rates = junctions.link_movements.T @ junctions.greens

    def scores(self, halted: np.ndarray, approaching: np.ndarray) -> np.ndarray:
        return (halted + _APPROACHING * approaching - halted @ self.junctions.onward.T).clip(0) @ self.rates


class FixedCycle(StatefulPolicy):
    """Each phase in turn, for its number of steps. By default those suit the mean demand."""

    def __init__(self, junctions: Junctions, rules: Rules, steps: Any = None) -> None:
        super().__init__()
        self.junctions, counts = junctions, junctions.exists.sum(axis=1).tolist()
        if steps is None:
            steps = [_fitting_steps(junctions, signal, rules) for signal in range(len(counts))]
        elif isinstance(steps, Real):
            steps = [[steps] * count for count in counts]
        elif len(counts) == 1 and np.ndim(steps) == 1:
            steps = [steps]
        if [np.size(own) for own in steps] != counts or not all(map(np.any, steps)):
            raise ValueError(f"steps must be a number, or a list for each signal with {counts} numbers, not all zero")
        self.cycles = [
            np.repeat(np.arange(len(own)), [whole_number("steps", count, 0, 10_000) for count in own]) for own in steps
        ]

    def act(self, observations: np.ndarray) -> np.ndarray:
        phases = [cycle[self.steps % len(cycle)] for cycle in self.cycles]
        return self.junctions.joint(np.tile(phases, (len(observations), 1)))


def _fitting_steps(junctions: Junctions, signal: int, rules: Rules) -> np.ndarray:
    """Lengthen, shorten or drop one phase after another while that lowers the Highway Capacity Manual's delay."""
    width, phases = junctions.exists.shape[1], junctions.exists[signal].sum()
    greens = junctions.greens[:, signal * width : signal * width + phases]
    links = np.unique(greens.nonzero()[0])
    greens, flows = greens[links].toarray(), (junctions.demand @ junctions.spread)[links]
    greens[greens == _YIELDING] = _YIELDING_IN_A_CYCLE
    same_lane = (junctions.link_lanes[links] @ junctions.link_lanes[links].T).toarray()
    changes = rules.changes[signal, :phases, :phases]
    least, own = changes["min_split"].max(axis=0) // rules.step, junctions.layout.controlled[signal]
    walks = np.array([[light in green_links(state) for light in own.crossing_lights] for state in own.greens], bool)

    def delay(steps: np.ndarray) -> float:
        shown, cycle = greens[:, steps > 0], steps.sum() * rules.step
        if not shown.size or (shown.max(axis=1) < greens.max(axis=1)).any():  # No movement may lose its best green.
            return np.inf
        if (walks[steps > 0].any(axis=0) < walks.any(axis=0)).any():  # Nor may a crossing.
            return np.inf
        order = np.flatnonzero(steps)
        lost = (shown * (np.roll(shown, 1, axis=1) == 0)) @ changes["seconds"][np.roll(order, 1), order]
        green = (greens @ steps * rules.step - lost) / cycle
        load = same_lane @ (flows / (_SATURATION * green))
        uniform = cycle / 2 * (1 - green) ** 2 / (1 + 1e-9 - np.minimum(load, 1) * green)
        overflow = 900 * (load - 1 + np.sqrt((load - 1) ** 2 + 4 * load / (_SATURATION * green * 3600)))
        return flows @ (uniform + overflow)

    steps, single = least, np.eye(phases, dtype=int)
    while True:
        others = np.vstack([steps - single, steps + single, steps + 1])
        others[others < least] = 0
        short_enough = others.sum(axis=1) <= max(steps.sum(), _LONGEST_CYCLE / rules.step)
        best = min([steps, *others[short_enough]], key=delay)
        if best is steps:
            return steps
        steps = best


def _hand_over(command: int, signals: int, observations: np.ndarray) -> np.ndarray:
    return np.full((len(observations), signals) if signals > 1 else len(observations), command)


def by_name(
    layout: Layout, observation: Observation, rules: Rules, flows: Callable[[], Flows]
) -> dict[str, Callable[..., Policy]]:
    def junctions() -> Junctions:
        return Junctions(layout, observation, flows())

    return {
        "existing-plan": lambda: partial(_hand_over, EXISTING_PLAN, len(layout.signals)),
        "actuated": lambda: partial(_hand_over, ACTUATED, len(layout.signals)),
        "fixed-cycle": lambda steps=None: FixedCycle(junctions(), rules, steps),
        "longest-queue": lambda hold=1.0, doubt=0.25: LongestQueue(junctions(), hold, doubt),
        "max-pressure": lambda hold=1.5, doubt=0.25: MaxPressure(junctions(), hold, doubt),
    }
