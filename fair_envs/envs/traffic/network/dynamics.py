"""A user's own SUMO network as a domain, with one signal or many, over either simulator."""

import math
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
from gymnasium import spaces
from scipy import sparse

from fair_envs.core.dynamics import Agents, Dynamics, Recipe, Search
from fair_envs.envs.traffic import arguments
from fair_envs.envs.traffic.network.coupling import Coupling
from fair_envs.envs.traffic.network.heuristics import by_name
from fair_envs.envs.traffic.network.layout import Layout
from fair_envs.envs.traffic.network.observations import LaneObservation, MovementObservation
from fair_envs.envs.traffic.network.overflow import Overflow
from fair_envs.envs.traffic.network.physics import (
    ACTUATED,
    EXISTING_PLAN,
    JOINED,
    LOST,
    STOOD,
    WAITED,
    Physics,
    Readings,
)
from fair_envs.envs.traffic.network.rewards import reward_signals, reward_users
from fair_envs.envs.traffic.network.scenario import Scenario
from fair_envs.envs.traffic.network.signals import Signals
from fair_envs.envs.traffic.network.survey import Flows, Survey
from fair_envs.envs.traffic.network.tails import tails
from fair_envs.envs.traffic.network.users import Users
from fair_envs.envs.traffic.sumo_pool import PARALLEL_EPISODES, episodes_at_once

MOST_NEIGHBOURS = 8
_HALTED_ON_LANE = 1


class Network(Dynamics):
    __doc__ = f"""The signals of a SUMO network share their green time among its users.

    ## Description

    At each step every signal chooses a green phase. The env changes the lights as a city would: it keeps the yellow and
    all-red times of the signal's own program, a minimum green and a maximum red. Each signal is one agent of a team.

    ## Users

    By default the users are the approaches, which are the edges that enter a controlled signal. The option `users`
    makes them classes of vehicles, pedestrians or groups.

    ## Observation space

    Each signal has a block of numbers. It starts with the phase, one-hot, and goes on with counts of vehicles by lane
    or by movement. Where pedestrians are users, it ends with those who stand at each crossing.

    ## Action space

    One signal has a `Discrete` choice of phases, and several have a `MultiDiscrete` one. The env overrules an action
    that would break a limit. The action mask shows which actions would stand.

    ## Rewards

    By default each user gets minus its mean number of waiting vehicles over the step. A vehicle waits while it is
    slower than 0.1 m/s and not at a planned stop, or cannot enter the network.

    ## Starting state

    The roads are empty, and each signal shows its first phase.

    ## Episode end

    An episode is truncated at the second `end`. It never terminates.

    ## Version history

    - v0: The first version. Since release 0.4.0 the signals keep their limits by default, and share long queues.

    Args:
{arguments.SHARED}{arguments.NETWORK}"""

    description = "Signals in a road network. The users are its approaches or classes of vehicles, and waiting costs."
    commands = (EXISTING_PLAN, ACTUATED)

    def __init__(
        self,
        physics: Physics,
        signals: Signals,
        scenario: Scenario,
        layout: Layout,
        users: Users,
        reward: str,
        blocking_cost: float,
        long_queue: Any,
    ) -> None:
        super().__init__(count := len(signals.phases))
        self.physics, self.signals, self.scenario, self.layout, self.groups = physics, signals, scenario, layout, users
        self.users, self.files, self.max_parallel = users.names, scenario.files, physics.max_parallel
        self.step_seconds = signals.rules.step
        self.horizon = math.ceil((scenario.end - scenario.begin) / self.step_seconds)
        self.observation = (MovementObservation if layout.sees_movements else LaneObservation)(layout)
        self.coupling = Coupling(layout, self.observation.starts, blocking_cost) if layout.couples else None
        self.cost = LOST if reward == "delay" else WAITED
        rates = self._arrival_rates() if reward == "per_vehicle" else np.ones(len(self.users))
        self.divisors = -self.step_seconds * np.where(rates > 0, rates, 1)
        self._declare_spaces()
        cells = (layout.target_count, layout.kind_count)
        shapes = (3, *cells), (4, *cells), (3, len(layout.measured_lanes)), (len(layout.approaches),)
        walked = (3, (layout.link_starts[-1] + 1) * scenario.has_pedestrians)
        self.readings = Readings(*(np.zeros((count, *shape)) for shape in (*shapes, walked)))
        self.observations = np.zeros((count, self.observation.starts[-1]), np.float32)
        self.rewards = np.zeros((count, len(self.users)))
        self.overflow = Overflow(count, layout, len(self.users), long_queue, self.step_seconds)
        self.step_sums, self.episode_sums = np.zeros((2, count, 3, len(self.users) + 1))
        """`Readings.sums` added up by user. The last column is for the vehicles that belong to no user."""
        self.waiting_outside, self.halted = np.zeros(count), np.zeros_like(self.rewards)

    def _declare_spaces(self) -> None:
        layout, starts = self.layout, self.observation.starts
        phases = [len(signal.greens) for signal in layout.controlled]
        self.action_space = spaces.MultiDiscrete(phases) if len(phases) > 1 else spaces.Discrete(phases[0])
        self.observation_space = spaces.Box(0, np.inf, (starts[-1],))
        self.reward_space = spaces.Box(-np.inf, 0, (len(self.users),), np.float64)
        meets = np.zeros((len(phases) + 1, len(self.users) + 1))
        np.add.at(meets, (layout.target_signals[:, None], self.groups.owners), 1)
        self.agents = Agents(
            layout.signals,
            [spaces.Box(0, np.inf, (size,)) for size in (self.coupling.sizes if self.coupling else np.diff(starts))],
            [spaces.Discrete(count) for count in phases],
            are_users=False,
            serves=meets[:-1, :-1] / meets[:-1, :-1].sum(axis=0).clip(1),
        )

    @property
    def approximations(self) -> list[str]:
        """What the twin leaves out or simplifies under `approximate=True`. On SUMO there is nothing."""
        return list(self.physics.approximations)

    @cached_property
    def flows(self) -> Flows:
        with closing(Survey()) as survey:
            return survey.flows(self.scenario, self.layout)

    def _arrival_rates(self) -> np.ndarray:
        """Each user's vehicles a second. One that passes several of a user's approaches counts at each."""
        if self.groups.are_vehicles:
            return self.flows.arriving[-1, :-1]
        return np.bincount(self.groups.owners[:, 0], self.flows.arriving[:, 0])[:-1]

    def reset(self, rows: np.ndarray) -> None:
        self.physics.reset(rows, self.streams[rows])
        self.signals.reset(rows)
        self.overflow.seconds[rows] = 0
        self.observations[rows] = self.rewards[rows] = self.episode_sums[rows] = 0
        self.step_sums[rows] = self.waiting_outside[rows] = self.halted[rows] = 0
        self.observations[np.ix_(rows, self.observation.starts[:-1])] = 1

    def step(self, actions: np.ndarray) -> np.ndarray:
        signals, readings, overflow = self.signals, self.readings, self.overflow
        signals.switch(actions)
        self.physics.advance(signals.lights, signals.modes, readings)
        signals.time_reds(readings)
        self.observation.write(readings, signals, self.observations)
        signals.rows.run(
            reward_users,
            readings.sums,
            readings.halted,
            self.groups.owners,
            self.cost,
            self.divisors,
            self.step_seconds,
            self.step_sums,
            self.episode_sums,
            self.rewards,
            self.waiting_outside,
            self.halted,
            overflow.approaches,
            overflow.most_seconds,
            overflow.kept,
            overflow.seconds,
        )
        if (user := self.groups.pedestrians) is not None:
            self.rewards[:, user] += readings.pedestrians[:, STOOD].sum(axis=1) / self.divisors[user]
        return self.rewards

    def observe(self) -> np.ndarray:
        return self.observations

    def observe_agents(self) -> np.ndarray:
        return self.team.split(self.observations[:, self.coupling.columns] if self.coupling else self.observations)

    def own_rewards(self, rewards: np.ndarray, weights: Any = 1.0) -> np.ndarray:
        """Each signal is charged for the vehicles that meet it or a coupled signal next, and for all long queues."""
        readings, overflow, per_second = self.readings, self.overflow, weights / self.divisors
        prices = np.broadcast_to(per_second, rewards.shape) * (rewards != 0)  # An ended row earns nothing.
        own = np.zeros(self.signals.phases.shape)
        tables = self.groups.owners, self.layout.target_signals, overflow.approaches, overflow.kept
        self.signals.rows.run(reward_signals, readings.sums, self.cost, *tables, prices, own)
        if (user := self.groups.pedestrians) is not None:
            stood = np.add.reduceat(readings.pedestrians[:, STOOD, :-1], self.layout.link_starts[:-1], axis=1)
            own += stood * prices[:, user, None]
        if self.coupling:
            serves, prices = self.team.serves, per_second * rewards.any(axis=1, keepdims=True)
            per_vehicle = self.step_seconds * prices @ serves.T / serves.sum(axis=1).clip(1e-12)
            own = self.coupling.own_rewards(own, readings.lanes[:, _HALTED_ON_LANE], per_vehicle)
        return own + overflow.charge(per_second)

    def action_masks(self) -> np.ndarray | None:
        return self.signals.masks() if self.signals.is_limited else None

    def neighbours(self) -> np.ndarray:
        """The signals that each one sends vehicles to or gets them from, the busiest first."""
        return self._neighbours

    @cached_property
    def _neighbours(self) -> np.ndarray:
        count, onward, signal_of = len(self.layout.signals), self.flows.onward.tocoo(), self.layout.target_signals
        sent = sparse.coo_array((onward.data, (signal_of[onward.row], signal_of[onward.col])), (count, count)).toarray()
        shared = (sent + sent.T) * (1 - np.eye(count))
        order = np.argsort(-shared, axis=1, kind="stable")[:, : min((shared > 0).sum(axis=1).max(), MOST_NEIGHBOURS)]
        return np.where(np.take_along_axis(shared, order, axis=1) > 0, order, -1)

    def info(self) -> dict[str, np.ndarray]:
        facts = {"waiting_outside": self.waiting_outside}
        return facts if self.groups.are_vehicles else {**facts, "halted": self.halted}

    def extras(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        stands = [self.physics.stands(row) for row in rows]
        figures, by_user = self._means(rows, stands)
        vehicles = figures["finished_trips"] + figures["unfinished_trips"]
        found = np.zeros((len(rows), 1 + len(self.users), 2))
        for index, row in enumerate(rows):
            found[index] = tails(self.physics.waits(row), stands[index], self.groups, vehicles[index], by_user[index])
        return figures | {
            "waiting_p99": found[:, 0, 0],
            "waiting_max": found[:, 0, 1],
            "waiting_p99_by_user": found[:, 1:, 0],
            "waiting_max_by_user": found[:, 1:, 1],
            "longest_red": self.signals.longest_red[rows],
        }

    def _means(self, rows: np.ndarray, stands: list[np.ndarray]) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Return the episodes' means and counts of trips, and each user's number of trips."""
        sums = self.episode_sums[rows]
        finished, driving, outside, seconds, *unreported = self.physics.trips()[rows].swapaxes(0, 1)
        if unreported:
            sums[:, LOST, -self.layout.kind_count :] += unreported[0]
        vehicles = finished + driving + outside
        delay = _mean(sums[:, LOST].sum(axis=1), vehicles.sum(axis=1))
        by_user = (vehicles if self.groups.are_vehicles else sums[:, JOINED])[:, :-1]
        stood, walks = np.array([own.sum() for own in stands]), np.array([len(own) for own in stands])
        if (user := self.groups.pedestrians) is not None:
            sums[:, [WAITED, LOST], user] += stood[:, None]
            by_user[:, user] += walks
        figures = {
            "delay": delay,
            "trip_time": _mean(seconds.sum(axis=1), (finished + driving).sum(axis=1)),
            "finished_trips": finished.sum(axis=1),
            "unfinished_trips": (driving + outside).sum(axis=1),
            "delay_by_user": _mean(sums[:, LOST, :-1], by_user),
            "waiting_by_user": _mean(sums[:, WAITED, :-1], by_user),
        }
        return figures | ({"pedestrian_waiting": _mean(stood, walks)} if self.scenario.has_pedestrians else {}), by_user

    def episodes_at_once(self, episodes: int, steps: int) -> int:
        if self.max_parallel != PARALLEL_EPISODES:
            return self.max_parallel
        file_bytes = sum(file.stat().st_size for file in self.files)
        return episodes_at_once(episodes, steps * len(self.layout.signals), file_bytes)

    def heuristics(self) -> Mapping[str, Callable[..., Any]]:
        return by_name(self.layout, self.observation, self.signals.rules, lambda: self.flows)

    def tune(self, search: Search) -> Recipe:
        greedy = product(("max-pressure", "longest-queue"), (1.0, 1.5, 2.5), (0.25, 0.5))
        settings = [{"name": name, "hold": hold, "doubt": doubt} for name, hold, doubt in greedy]
        return search.best_of([*settings, *({"name": name} for name in ("existing-plan", "actuated", "fixed-cycle"))])

    def render(self, row: int) -> np.ndarray:
        from fair_envs.envs.traffic.network.rendering import draw_network

        waiting = self.step_sums[row, WAITED, :-1] / self.step_seconds
        if self.groups.are_vehicles:
            stands = self.physics.stands(row) if self.layout.counts_pedestrians else np.zeros(0)
            waiting = np.nan_to_num(self._means(np.array([row]), [stands])[0]["waiting_by_user"][0])
        return draw_network(self.scenario, self.layout, self.groups, *self.physics.picture(row), waiting)

    def close(self) -> None:
        self.physics.close()


def _mean(totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return totals / np.where(counts > 0, counts, np.nan)
