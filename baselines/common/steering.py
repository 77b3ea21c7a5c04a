"""SteeredDQN's weights on the users: how they follow whoever lags, and how training varies them."""

from typing import Any

import numpy as np

from baselines.common.q_acting import Actor
from fair_envs.core.streams import below, uniform
from fair_envs.support.jit import inline, lean_kernel
from fair_envs.welfare import G3F
from fair_envs.welfare.mixture import one_hot_best


class SteeredActor(Actor):
    def __init__(self, agent: Any, *settings: Any) -> None:
        super().__init__(agent, *settings)
        rows, self.units = len(self.features), self.network.units
        self.mean = np.zeros((rows, agent.users))
        """Each user's mean reward in the episode so far."""
        self.counts, self.pressure, self.idle = (np.zeros(rows) for _ in range(3))
        self.lead = np.zeros_like(self.mean)
        """What is added to the users' standing, so that level users get the weights' centre and not p."""
        self.centring = agent.config.centring * isinstance(self.welfare, G3F)
        self.weighted = np.zeros((rows, agent.choices))

    def hear(self, rewards: np.ndarray) -> None:
        config = self.agent.config
        _average(
            rewards,
            self.units,
            config.steering_steps / config.value_scale,
            self.mean,
            self.counts,
            self.pressure,
            self.idle,
        )

    def forget(self, rows: np.ndarray) -> None:
        self.mean[rows] = self.lead[rows] = self.counts[rows] = self.pressure[rows] = self.idle[rows] = 0

    def weights(self) -> np.ndarray:
        if not self.centring:
            return self.welfare.smoothed_weights(self.mean, self.pressure)
        weights = self.welfare.smoothed_weights(self.lead + self.mean * self.pressure[:, None], np.ones(len(self.mean)))
        _recentre(weights, self.welfare.p, self.centring, self.lead)
        return weights

    def probabilities(self) -> np.ndarray:
        weights = self.weights()
        show_weights(weights, self.inputs)
        _weigh(self.values(), weights, self.weighted)
        policy = one_hot_best(self.weighted)
        _warm_when_idle(self.weighted, self.idle, self.units, self.agent.config.temperature, policy)
        return policy


class ExploringActor(SteeredActor):
    """While training, some stretches follow random weights, to gather what other entitlements would need."""

    def __init__(self, *settings: Any) -> None:
        super().__init__(*settings)
        self.detours = np.zeros_like(self.mean)

    def weights(self) -> np.ndarray:
        agent, weights = self.agent, super().weights()
        turn = agent.steps % agent.config.detour_steps == 0
        _explore_weights(weights, self.detours, turn, agent.config.detours, agent.visited, agent.streams)
        return weights


@lean_kernel
def _average(
    rewards: np.ndarray,
    units: np.ndarray,
    lag_units: float,
    mean: np.ndarray,
    counts: np.ndarray,
    pressure: np.ndarray,
    idle: np.ndarray,
) -> None:
    for row in range(len(mean)):
        counts[row] += 1
        idle[row] += 1
        pressure[row] = counts[row] / (lag_units * units[row * len(units) // len(mean), -1])
        for user in range(mean.shape[1]):
            mean[row, user] += (rewards[row, user] - mean[row, user]) / counts[row]
            idle[row] *= rewards[row, user] == 0


@lean_kernel
def _recentre(weights: np.ndarray, p: np.ndarray, share: float, lead: np.ndarray) -> None:
    """The centre p (1 - lead) moves toward the weights, so that no lasting lag is needed to hold them there."""
    for row in range(len(weights)):
        for user in range(len(p)):
            if p[user]:
                lead[row, user] += share * (1 - weights[row, user] / p[user] - lead[row, user])


@inline
def _random_weights(streams: np.ndarray, seed: int, weights: np.ndarray) -> None:
    """A uniform draw from the simplex."""
    total = 0.0
    for user in range(len(weights)):
        weights[user] = -np.log(np.float32(uniform(streams, seed) + 1e-12)) + 1e-9
        total += weights[user]
    for user in range(len(weights)):
        weights[user] /= total


@lean_kernel
def _explore_weights(
    weights: np.ndarray, detours: np.ndarray, turn: bool, chance: float, visited: np.ndarray, streams: np.ndarray
) -> None:
    for seed in range(len(weights)):
        if turn:
            detours[seed] = 0
            if uniform(streams, seed) < chance:
                _random_weights(streams, seed, detours[seed])
        slot = below(streams, seed, visited.shape[1])
        for user in range(weights.shape[1]):
            visited[seed, slot, user] = weights[seed, user]
            if detours[seed, 0]:
                weights[seed, user] = detours[seed, user]


@lean_kernel
def draw_weights(visited: np.ndarray, focus: float, streams: np.ndarray, weights: np.ndarray) -> None:
    """Fill (S * B, D) weights. The share `focus` comes from those `visited`, and the rest is uniform."""
    batch = len(weights) // len(visited)
    for row in range(len(weights)):
        seed = row // batch
        if row % batch < focus * batch:
            slot = below(streams, seed, visited.shape[1])
            for user in range(weights.shape[1]):
                weights[row, user] = visited[seed, slot, user]
        else:
            _random_weights(streams, seed, weights[row])


@lean_kernel
def show_weights(weights: np.ndarray, inputs: np.ndarray) -> None:
    """Write (S * B, D) weights, standardised, into the last columns of (S, B, F) inputs."""
    seeds, batch, width = inputs.shape
    users = weights.shape[1]
    for seed in range(seeds):
        for item in range(batch):
            for user in range(users):
                excess = weights[seed * batch + item, user] - 1 / users
                inputs[seed, item, width - users + user] = excess * (users + 1)


@lean_kernel
def _weigh(q: np.ndarray, weights: np.ndarray, values: np.ndarray) -> None:
    """Fill `values` (N, A) with each action's weighted value."""
    for row in range(len(q)):
        for action in range(q.shape[1]):
            total = 0.0
            for user in range(q.shape[2]):
                total += weights[row, user] * q[row, action, user]
            values[row, action] = total


@lean_kernel
def _warm_when_idle(
    values: np.ndarray, idle: np.ndarray, units: np.ndarray, temperature: float, policy: np.ndarray
) -> None:
    """Without rewards the weights stand still, so one wrong value could hold a greedy policy in a loop for ever.

    The longer a row has been idle, the softer its choice among actions of nearly equal value.
    """
    for row in range(len(values)):
        warmth = temperature * units[row * len(units) // len(values), -1] * min(idle[row] / 30, 2.0) ** 2
        if warmth > 0:
            best, total = -np.inf, 0.0
            for value in values[row]:
                best = max(best, value)
            for action in range(values.shape[1]):
                policy[row, action] = np.exp((values[row, action] - best) / warmth)
                total += policy[row, action]
            for action in range(values.shape[1]):
                policy[row, action] /= total
