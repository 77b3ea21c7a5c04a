"""The Q-learners' update rules. S is seeds, B the batch, A actions and D users.

A Q-network's outputs have shape (S, (A + 1) * D, B): each action's advantages, then the state's values.
`units` is `RewardScale.units`.
"""

import numpy as np

from fair_envs.core.jit import lean_kernel
from fair_envs.core.streams import below, pick, uniform


@lean_kernel
def q_values(outputs: np.ndarray, units: np.ndarray, q: np.ndarray) -> None:
    """Fill q (S * B, A, D) with value + advantage - mean advantage, in the env's own reward units."""
    seeds, _, batch = outputs.shape
    _, actions, users = q.shape
    for seed in range(seeds):
        output, unit = outputs[seed], units[seed, users]
        for item in range(batch):
            for user in range(users):
                base = 0.0
                for action in range(actions):
                    base += output[action * users + user, item]
                base = units[seed, user] + unit * (output[actions * users + user, item] - base / actions)
                for action in range(actions):
                    q[seed * batch + item, action, user] = base + unit * output[action * users + user, item]


@lean_kernel
def back_up(q: np.ndarray, returns: np.ndarray) -> None:
    """Replace q (N, A, D) by r + γ q, where a row of `returns` (N, D + 1) is r and then γ."""
    users = q.shape[2]
    for row in range(len(q)):
        for action in range(q.shape[1]):
            for user in range(users):
                q[row, action, user] = returns[row, user] + returns[row, users] * q[row, action, user]


@lean_kernel
def td_errors(
    outputs: np.ndarray,
    next_outputs: np.ndarray,
    next_policy: np.ndarray,
    actions: np.ndarray,
    returns: np.ndarray,
    units: np.ndarray,
    errors: np.ndarray,
) -> None:
    """Fill `errors` (S * B, D) with Q(s, a) - r - γ E[Q'(s', a')], in the network's units.

    `next_policy` is (S * B, A), `actions` (S, B) and `returns` (S * B, D + 1).
    """
    seeds, _, batch = outputs.shape
    choices, users = next_policy.shape[1], errors.shape[1]
    assert outputs.shape == next_outputs.shape == (seeds, (choices + 1) * users, batch)
    assert len(next_policy) == len(returns) == len(errors) == actions.size == seeds * batch
    for seed in range(seeds):
        now, later, per_unit = outputs[seed], next_outputs[seed], 1 / units[seed, users]
        for item in range(batch):
            row, taken = seed * batch + item, actions[seed, item]
            discount = returns[row, users]
            for user in range(users):
                value, next_value = (
                    np.float64(now[choices * users + user, item]),
                    np.float64(later[choices * users + user, item]),
                )
                for action in range(choices):
                    value += ((action == taken) - 1 / choices) * now[action * users + user, item]
                    next_value += (next_policy[row, action] - 1 / choices) * later[action * users + user, item]
                reward = (returns[row, user] - (1 - discount) * units[seed, user]) * per_unit
                errors[row, user] = value - reward - discount * next_value


@lean_kernel
def huber_gradient(errors: np.ndarray, actions: np.ndarray, gradient: np.ndarray) -> None:
    """Fill `gradient`, shaped like the outputs, with that of the mean Huber loss of `errors` (S * B, D)."""
    seeds, width, batch = gradient.shape
    users = errors.shape[1]
    choices = width // users - 1
    for seed in range(seeds):
        for user in range(users):
            slopes = gradient[seed, choices * users + user]
            for item in range(batch):
                slopes[item] = min(max(errors[seed * batch + item, user], -1.0), 1.0) / (batch * users)
            for action in range(choices):
                advantage = gradient[seed, action * users + user]
                for item in range(batch):
                    advantage[item] = ((action == actions[seed, item]) - 1 / choices) * slopes[item]


@lean_kernel
def explore(policy: np.ndarray, epsilon: float, streams: np.ndarray, actions: np.ndarray) -> None:
    """Fill `actions` (S,) with ε-greedy draws from `policy` (S, A)."""
    for seed in range(len(actions)):
        if uniform(streams, seed) < epsilon:
            actions[seed] = below(streams, seed, policy.shape[1])
        else:
            actions[seed] = pick(policy[seed], uniform(streams, seed))
