"""How a Q-learner acts. This runs at every env step, so it stays in NumPy."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from baselines.common.scales import normalise
from baselines.networks import Network
from fair_envs.core.policy import StatefulPolicy
from fair_envs.core.streams import below, pick, sample, uniform
from fair_envs.support.jit import lean_kernel
from fair_envs.welfare import Welfare
from fair_envs.wrappers.accrued import Accrued


class Actor:
    """Turns observations into action probabilities, for `rows` envs under each of the network's seeds."""

    def __init__(self, agent: Any, network: Network, scaling: np.ndarray, welfare: Welfare, rows: int) -> None:
        self.agent, self.network, self.scaling, self.welfare = agent, network, scaling, welfare
        self.features = np.zeros((len(scaling) * rows, scaling.shape[2]), np.float32)
        self.inputs = np.zeros((len(scaling), rows, network.inputs), np.float32)
        self.accrued = Accrued(len(self.features), agent.users, agent.config.gamma) if agent.sees_accrued else None

    def see(self, observations: Any) -> None:
        self.agent.encoder.encode(observations, self.features)
        if self.accrued:
            self.features[:, self.agent.encoder.size :] = self.accrued.mean

    def hear(self, rewards: np.ndarray) -> None:
        if self.accrued:
            self.accrued.add(rewards)

    def forget(self, rows: np.ndarray) -> None:
        if self.accrued:
            self.accrued.reset(rows)

    def values(self) -> np.ndarray:
        """(N, A, D), in the env's units."""
        normalise(self.inputs, self.features, self.scaling)
        return as_tables(self.network.predict(self.inputs))

    def probabilities(self) -> np.ndarray:
        return self.agent.choose(self.welfare, self.agent.in_criterion_units(self.values()))


def as_tables(q: np.ndarray) -> np.ndarray:
    """Values (S, B, A, D) as a welfare function takes them: a new (S * B, A, D) float64 array."""
    seeds, batch, actions, users = q.shape
    tables = np.empty((seeds, batch, actions * users))
    _widen(np.ascontiguousarray(q.reshape(tables.shape).mT), tables)
    return tables.reshape(-1, actions, users)


@lean_kernel
def _widen(turned: np.ndarray, tables: np.ndarray) -> None:
    for seed in range(len(tables)):
        source, target = turned[seed], tables[seed]
        for item in range(len(target)):
            for column in range(len(source)):
                target[item, column] = source[column, item]


class QPolicy(StatefulPolicy):
    """`new_actor(rows)` makes an `Actor` for one seed."""

    def __init__(self, new_actor: Callable[[int], Actor], first_action: int) -> None:
        super().__init__()
        self.new_actor, self.first_action = new_actor, first_action

    def reset(self, seeds: Sequence[int]) -> None:
        super().reset(seeds)
        self.actor = self.new_actor(len(seeds))

    def observe(self, rewards: np.ndarray) -> None:
        self.actor.hear(np.asarray(rewards, np.float64).reshape(len(self.streams), self.actor.agent.users))

    def act(self, observations: Any) -> np.ndarray:
        self.actor.see(observations)
        return sample(self.streams, self.actor.probabilities()) + self.first_action


@lean_kernel
def explore(policy: np.ndarray, epsilon: float, streams: np.ndarray, actions: np.ndarray) -> None:
    """Fill `actions` (S,) with ε-greedy draws from `policy` (S, A)."""
    for seed in range(len(actions)):
        if uniform(streams, seed) < epsilon:
            actions[seed] = below(streams, seed, policy.shape[1])
        else:
            actions[seed] = pick(policy[seed], uniform(streams, seed))
