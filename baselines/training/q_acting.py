"""How a Q-learner acts. This runs at every env step, so it stays in NumPy. N is envs, A actions and D users."""

from typing import Any, Protocol

import numpy as np

from baselines.networks.mlp import Network
from baselines.training.episodes import Episodes, Observer
from baselines.training.scales import normalise
from fair_envs.core.streams import below, pick, sample, uniform
from fair_envs.support.jit import lean_kernel
from fair_envs.views.batch import EnvFacts
from fair_envs.welfare import Welfare
from fair_envs.wrappers.accrued import Accrued


class QRule(Protocol):
    """What an `Actor` may ask of its algorithm."""

    facts: EnvFacts
    users: int
    first_action: int

    @property
    def config(self) -> Any: ...

    def observer(self) -> Observer: ...

    def choose(self, welfare: Welfare, q: np.ndarray) -> np.ndarray: ...

    def in_criterion_units(self, q: np.ndarray) -> np.ndarray: ...


class Actor:
    """Turns observations into action probabilities.

    A subclass overrides `values` or `probabilities`, and keeps what it needs up to date in `add_rewards` and `forget`.

    Args:
        agent: The algorithm, as a `QRule`.
        network: The Q network.
        scaling: (S, 2, F): what standardises each seed's inputs.
        welfare: The function to serve.
        rows: The envs under each of the network's seeds.
    """

    episodes: Episodes
    """The episodes in which it acts."""
    barred: np.ndarray | None = None
    """(N, A): the actions that the env does not allow now, if it has a mask."""

    def __init__(self, agent: QRule, network: Network, scaling: np.ndarray, welfare: Welfare, rows: int) -> None:
        self.agent, self.network, self.scaling, self.welfare = agent, network, scaling, welfare
        self.observer = agent.observer()
        self.features = np.zeros((len(scaling) * rows, scaling.shape[2]), np.float32)
        self.inputs = np.zeros((len(scaling), rows, network.inputs), np.float32)
        sees_accrued = "accrued" in self.observer.columns
        self.accrued = Accrued(len(self.features), agent.users, agent.config.gamma) if sees_accrued else None

    def see(self, observations: Any) -> None:
        self.observer.see(observations, self.episodes)
        if self.accrued:
            self.features[:, self.observer.columns["accrued"]] = self.accrued.mean

    def add_rewards(self, rewards: np.ndarray) -> None:
        """Called after each step, with its (N, D) rewards."""
        if self.accrued:
            self.accrued.add(rewards)

    def forget(self, rows: np.ndarray) -> None:
        """Called in training, before the envs that the (N,) mask selects begin a new episode."""
        if self.accrued:
            self.accrued.reset(rows)

    def values(self) -> np.ndarray:
        """(N, A, D), in the env's units."""
        normalise(self.inputs, self.features, self.scaling)
        return as_tables(self.network.predict(self.inputs))

    def allowed_values(self) -> np.ndarray:
        """`values`, in which a barred action is a copy of the first allowed one."""
        q = self.values()
        if self.barred is None:
            return q
        return np.where(self.barred[..., None], q[np.arange(len(q)), self.barred.argmin(1), None], q)

    def probabilities(self) -> np.ndarray:
        """(N, A)"""
        return self.agent.choose(self.welfare, self.agent.in_criterion_units(self.allowed_values()))

    def policy(self, mask: np.ndarray | None) -> np.ndarray:
        """`probabilities` under the env's mask. What a barred action gets goes to the one that it copied."""
        self.barred = None if mask is None else ~mask
        policy = self.probabilities()
        if mask is None:
            return policy
        policy[np.arange(len(policy)), mask.argmax(1)] += (policy * self.barred).sum(axis=1)
        return policy * mask

    def observe(self, rewards: np.ndarray) -> None:
        self.episodes.add(rewards)
        self.add_rewards(rewards)

    def act(self, mask: np.ndarray | None) -> np.ndarray:
        return sample(self.episodes.streams, self.policy(mask)) + self.agent.first_action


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


@lean_kernel
def explore(policy: np.ndarray, mask: np.ndarray, epsilon: float, streams: np.ndarray, actions: np.ndarray) -> None:
    """Fill `actions` (S,) with ε-greedy draws from `policy` (S, A), among those that the mask allows."""
    for seed in range(len(actions)):
        if uniform(streams, seed) < epsilon:
            actions[seed] = below(streams, seed, policy.shape[1])
        else:
            actions[seed] = pick(policy[seed], uniform(streams, seed))
        while not mask[seed, actions[seed]]:
            actions[seed] = below(streams, seed, policy.shape[1])
