"""SteeredDQN's weights on the users: how they follow whoever lags, and how training varies them."""

from typing import Any

import numpy as np

from baselines.training.q_acting import Actor
from baselines.weighting import as_inputs, recentre, steer
from fair_envs.core.streams import below, uniform
from fair_envs.support.jit import inline, lean_kernel
from fair_envs.welfare import G3F
from fair_envs.welfare.mixture import one_hot_best


class SteeredActor(Actor):
    """Greedy on ω · Q(s, ω). In training, some stretches follow a random ω, to gather what other entitlements need."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        rows, self.units = len(self.features), self.network.units
        self.lead, self.detours = np.zeros((2, rows, self.agent.users))
        self.idle = np.zeros(rows)
        """The steps since any reward."""
        self.weighted = np.zeros((rows, self.network.shape[0]))

    def add_rewards(self, rewards: np.ndarray) -> None:
        _count_idle(rewards, self.idle)

    def forget(self, rows: np.ndarray) -> None:
        self.lead[rows] = self.idle[rows] = 0

    def weights(self) -> np.ndarray:
        """(N, D): ω."""
        config, episodes = self.agent.config, self.episodes
        tolerance = config.steering_steps / config.value_scale * self.units[:, -1]
        weights = steer(self.welfare, self.lead, tolerance, episodes.returns, episodes.steps)
        if isinstance(self.welfare, G3F):
            recentre(self.lead, weights, self.welfare.p, config.centring)
        if episodes.training:
            learner: Any = self.agent
            turn = learner.steps % config.detour_steps == 0
            _explore_weights(weights, self.detours, turn, config.detours, learner.visited, learner.streams)
        return weights

    def probabilities(self) -> np.ndarray:
        weights = self.weights()
        as_inputs(weights, self.inputs)
        _weigh(self.allowed_values(), weights, self.weighted)
        policy = one_hot_best(self.weighted)
        _soften_when_idle(self.weighted, self.idle, self.units, self.agent.config.temperature, policy)
        return policy


@lean_kernel
def _count_idle(rewards: np.ndarray, idle: np.ndarray) -> None:
    for row in range(len(idle)):
        idle[row] += 1
        for reward in rewards[row]:
            idle[row] *= reward == 0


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
def _weigh(q: np.ndarray, weights: np.ndarray, values: np.ndarray) -> None:
    """Fill `values` (N, A) with each action's weighted value."""
    for row in range(len(q)):
        for action in range(q.shape[1]):
            total = 0.0
            for user in range(q.shape[2]):
                total += weights[row, user] * q[row, action, user]
            values[row, action] = total


@lean_kernel
def _soften_when_idle(
    values: np.ndarray, idle: np.ndarray, units: np.ndarray, temperature: float, policy: np.ndarray
) -> None:
    """Without rewards the weights stand still, so one wrong value could hold a greedy policy in a loop for ever.

    The longer a row has been idle, the softer its choice among actions of nearly equal value.
    """
    for row in range(len(values)):
        softness = temperature * units[row * len(units) // len(values), -1] * min(idle[row] / 30, 2.0) ** 2
        if softness > 0:
            best, total = -np.inf, 0.0
            for value in values[row]:
                best = max(best, value)
            for action in range(values.shape[1]):
                policy[row, action] = np.exp((values[row, action] - best) / softness)
                total += policy[row, action]
            for action in range(values.shape[1]):
                policy[row, action] /= total
