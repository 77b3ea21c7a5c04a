"""A user's own SUMO network as a domain, with one signal or many."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from gymnasium import spaces

from fair_envs.core.dynamics import Agents, Dynamics
from fair_envs.core.users import listed
from fair_envs.envs.traffic import heuristics
from fair_envs.envs.traffic.junction.scenario import CAR_SCALE, HOUR, WAIT_SCALE
from fair_envs.envs.traffic.sumo_pool import PARALLEL_EPISODES, SumoPool
from fair_envs.support.errors import SimulatorError


class Network(Dynamics):
    """Each signal contributes its phase, its lanes' cars, queues and waits, and its approaches' waiting cars."""

    max_parallel = PARALLEL_EPISODES

    def __init__(
        self, num_envs: int, arguments: list[str], users: Mapping[str, Sequence[str]] | None, timing: tuple[int, int]
    ) -> None:
        super().__init__(num_envs)
        self.pool = SumoPool(num_envs, "NetworkSession", arguments, *timing)
        try:
            facts = self.pool.worker(0).call("describe")
        except (ValueError, SimulatorError) as error:
            files = " and ".join(file for option, file in pairwise(arguments) if option in ("-c", "-n", "-r"))
            # Some malformed files crash SUMO before it can say why.
            cause = error if isinstance(error, ValueError) else "it crashed, so one is probably malformed"
            raise ValueError(f"could not load {files}: {cause}") from None
        signals = facts["signals"]
        try:
            if not signals:
                raise ValueError("the network has no traffic signals, so there is nothing to control")
            approaches = [name for signal in signals.values() for name in signal["approaches"]]
            self.users, self.owners = _owners(users, approaches, facts["edges"])
        except ValueError:
            self.pool.close()
            raise
        self.step_seconds = timing[0]
        seconds = facts["end"] - facts["begin"] if facts["end"] >= 0 else HOUR
        self.horizon = max(1, math.ceil(seconds / self.step_seconds))
        self.serves = [np.array(signal["serves"], float) for signal in signals.values()]
        """For each signal, which of its lanes each phase gives green."""
        self._lay_out_observation([len(signal["approaches"]) for signal in signals.values()])
        phases = [len(serves) for serves in self.serves]
        self.action_space = spaces.MultiDiscrete(phases) if len(phases) > 1 else spaces.Discrete(phases[0])
        self.observation_space = spaces.Box(0, np.inf, (self.starts[-1],))
        self.reward_space = spaces.Box(-np.inf, 0, (len(self.users),), np.float64)
        local = [spaces.Box(0, np.inf, (size,)) for size in np.diff(self.starts)]
        self.agents = Agents(list(signals), local, [spaces.Discrete(count) for count in phases], are_users=False)
        self.observations = np.zeros((num_envs, self.starts[-1]), np.float32)
        self.waiting = np.zeros((num_envs, len(self.users) + 1))
        """Mean waiting cars in the last step, for each user and then for nobody."""
        self.halted = np.zeros((num_envs, len(self.users)))

    def _lay_out_observation(self, approach_counts: list[int]) -> None:
        starts, lane_columns, approach_columns = [0], [], []
        for serves, approaches in zip(self.serves, approach_counts, strict=True):
            phases, lanes = serves.shape
            columns = starts[-1] + phases + np.arange(3 * lanes + approaches)
            lane_columns.append(columns[: 3 * lanes].reshape(3, lanes))
            approach_columns.append(columns[3 * lanes :])
            starts.append(starts[-1] + phases + len(columns))
        self.starts = np.array(starts)
        self.lane_columns, self.approach_columns = np.hstack(lane_columns), np.concatenate(approach_columns)

    def reset(self, rows: np.ndarray) -> None:
        self.pool.reset(rows, self.streams[rows])
        self.observations[rows] = self.waiting[rows] = self.halted[rows] = 0
        self.observations[np.ix_(rows, self.starts[:-1])] = 1

    def step(self, actions: np.ndarray) -> np.ndarray:
        phases = actions.reshape(self.num_envs, -1)
        replies = self.pool.run(range(self.num_envs), [("advance", row) for row in phases.tolist()])
        waited, waiting_now, halted, lanes = map(np.array, zip(*replies, strict=True))
        self.waiting = waited @ self.owners / self.step_seconds
        self.halted = halted @ self.owners[:-1, :-1]
        self.observations[:] = 0
        np.put_along_axis(self.observations, self.starts[:-1] + phases, 1, axis=1)
        self.observations[:, self.lane_columns] = lanes / [[CAR_SCALE], [CAR_SCALE], [WAIT_SCALE]]
        self.observations[:, self.approach_columns] = waiting_now / CAR_SCALE
        return -self.waiting[:, :-1]

    def observe(self) -> np.ndarray:
        return self.observations

    def observe_locally(self, row: int) -> list[np.ndarray]:
        return np.split(self.observations[row].copy(), self.starts[1:-1])

    def info(self) -> dict[str, np.ndarray]:
        return {"waiting_outside": self.waiting[:, -1], "halted": self.halted}

    def heuristics(self) -> Mapping[str, Callable[..., Any]]:
        signals = list(zip(self.starts.tolist(), self.serves, strict=False))
        return {
            "longest-queue": partial(heuristics.longest_queue, signals),
            "max-pressure": partial(heuristics.max_pressure, signals),
        }

    def render(self, row: int) -> np.ndarray:
        from fair_envs.envs.traffic.network.rendering import draw_network

        shapes, cars, heads = self.pool.worker(row).call("picture")
        return draw_network(shapes, cars, heads, self.users, self.waiting[row, :-1])

    def close(self) -> None:
        self.pool.close()


def _owners(groups: Any, approaches: list[str], edges: Sequence[str]) -> tuple[tuple[str, ...], np.ndarray]:
    """The users, and a 0/1 matrix from approaches to users. Its last row and column stand for nobody."""
    if groups is None:
        groups = {name: [name] for name in approaches}
    if not isinstance(groups, Mapping) or not groups:
        raise ValueError('users must look like {"arterial": [edge ids], ...}')
    owner: dict[str, int] = {}
    for user, (group, members) in enumerate(groups.items()):
        names = [str(name) for name in np.atleast_1d(members)]
        if not names:
            raise ValueError(f"the user {group!r} has no edges")
        for name in names:
            if name not in approaches:
                problem = "does not enter a signal" if name in edges else "is not in the network"
                raise ValueError(f"the edge {name!r} of user {group!r} {problem}; choose from {listed(approaches)}")
            if owner.setdefault(name, user) != user:
                raise ValueError(f"the edge {name!r} belongs to two users")
    return tuple(map(str, groups)), np.eye(len(groups) + 1)[[owner.get(name, -1) for name in approaches] + [-1]]
