"""The actor-critics' update rules. S is seeds, T rollout steps, E envs per seed and D users."""

import numpy as np

from baselines.heads import ADVANTAGE
from baselines.lanes import NARROW, load, store, zeros
from fair_envs.core.streams import below
from fair_envs.support.jit import lean_kernel


@lean_kernel
def vector_gae(
    values: np.ndarray,
    next_values: np.ndarray,
    rewards: np.ndarray,
    terminated: np.ndarray,
    ended: np.ndarray,
    units: np.ndarray,
    gamma: float,
    trace: float,
    advantages: np.ndarray,
) -> None:
    """Fill each user's advantage (S, T * E, D), in the critic's units.

    The critic's outputs are (S, T * E, D), rewards (T, S * E, D) and the flags (T, S * E). An episode
    that ended without terminating bootstraps from its true last observation.
    """
    steps, rows, users = rewards.shape
    envs = rows // len(values)
    assert values.shape == next_values.shape == advantages.shape == (len(values), steps * envs, users)
    for row in range(rows):
        seed, per_unit = row // envs, 1 / units[row // envs, users]
        for step in range(steps - 1, -1, -1):
            item, discount = step * envs + row % envs, 0.0 if terminated[step, row] else gamma
            for user in range(users):
                reward = (rewards[step, row, user] - (1 - discount) * units[seed, user]) * per_unit
                advantage = reward + discount * next_values[seed, item, user] - values[seed, item, user]
                if step < steps - 1 and not ended[step, row]:
                    advantage += gamma * trace * advantages[seed, item + envs, user]
                advantages[seed, item, user] = advantage


@lean_kernel
def combine(advantages: np.ndarray, values: np.ndarray, weights: np.ndarray, records: np.ndarray) -> None:
    """Record the weighted advantage, standardised as one number, and turn `advantages` into the critic's targets."""
    seeds, items, users = advantages.shape
    for seed in range(seeds):
        total, squares = 0.0, 0.0
        for item in range(items):
            combined = 0.0
            for user in range(users):
                combined += weights[seed, user] * advantages[seed, item, user]
                advantages[seed, item, user] += values[seed, item, user]
            records[seed, item, ADVANTAGE] = combined
            total, squares = total + combined, squares + combined * combined
        mean = total / items
        factor = 1 / np.sqrt(max(squares / items - mean * mean, 0.0) + 1e-12)
        for item in range(items):
            records[seed, item, ADVANTAGE] = (records[seed, item, ADVANTAGE] - mean) * factor


@lean_kernel
def shuffle(orders: np.ndarray, streams: np.ndarray) -> None:
    for seed in range(len(orders)):
        for place in range(orders.shape[1] - 1, 0, -1):
            other = below(streams, seed, place + 1)
            orders[seed, place], orders[seed, other] = orders[seed, other], orders[seed, place]


@lean_kernel
def gather(source: np.ndarray, orders: np.ndarray, start: int, batch: np.ndarray) -> None:
    """Fill an (S, B, K) minibatch with the items `orders[:, start : start + B]` of an (S, N, K) array."""
    for seed in range(len(batch)):
        for item in range(batch.shape[1]):
            chosen = source[seed, orders[seed, start + item]]
            for column in range(0, len(chosen), NARROW):
                store(batch[seed, item], column, load(chosen, column, zeros(NARROW)))


def value_errors(values: np.ndarray, targets: np.ndarray, errors: np.ndarray) -> None:
    """The gradient of each seed's mean Huber loss. All three are (S, B, D)."""
    assert values.shape == targets.shape
    np.subtract(values, targets, out=errors).clip(-1, 1, out=errors)
    errors *= 1 / errors[0].size
