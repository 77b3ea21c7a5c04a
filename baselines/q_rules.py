"""The Q-learners' update rules. S is seeds, B the batch, A actions and D users.

A Q-network's outputs have shape (S, B, (A + 1) * D): each action's advantages, then the state's values.
`units` is `RewardScale.units`.
"""

import numpy as np

from fair_envs.core.streams import below, pick, uniform
from fair_envs.support.jit import inline, lean_kernel


@lean_kernel
def q_values(outputs: np.ndarray, units: np.ndarray, q: np.ndarray) -> None:
    """Fill q (S * B, A, D) with value + advantage - mean advantage, in the env's own reward units."""
    seeds, batch, _ = outputs.shape
    _, actions, users = q.shape
    for seed in range(seeds):
        offsets, unit = units[seed], units[seed, users]
        for item in range(batch):
            output, table = outputs[seed, item], q[seed * batch + item]
            base, values = table[actions - 1], output[actions * users :]
            for user in range(users):
                base[user] = offsets[user] + unit * values[user]
            for action in range(actions):
                advantages = output[action * users :]
                for user in range(users):
                    base[user] -= unit / actions * advantages[user]
            for action in range(actions):
                advantages = output[action * users :]
                for user in range(users):
                    table[action, user] = base[user] + unit * advantages[user]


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
    seeds, batch, width = outputs.shape
    choices, users = next_policy.shape[1], errors.shape[1]
    assert outputs.shape == next_outputs.shape and width == (choices + 1) * users
    assert len(next_policy) == len(returns) == len(errors) == actions.size == seeds * batch
    for seed in range(seeds):
        per_unit = 1 / units[seed, users]
        for item in range(batch):
            row = seed * batch + item
            error, discount = errors[row], returns[row, users]
            for user in range(users):
                error[user] = ((1 - discount) * units[seed, user] - returns[row, user]) * per_unit
            for part in range(choices + 1):
                now, later = outputs[seed, item, part * users :], next_outputs[seed, item, part * users :]
                share = _share(part, actions[seed, item], choices)
                next_share = discount * (1.0 if part == choices else next_policy[row, part] - 1 / choices)
                for user in range(users):
                    error[user] += share * now[user] - next_share * later[user]


@inline
def _share(part: int, action: int, choices: int) -> float:
    """How much one of the outputs' A + 1 parts adds to an action's Q."""
    return 1.0 if part == choices else (part == action) - 1 / choices


@lean_kernel
def huber_gradient(errors: np.ndarray, actions: np.ndarray, gradient: np.ndarray) -> None:
    """Fill `gradient`, shaped like the outputs, with that of the mean Huber loss of `errors` (S * B, D)."""
    seeds, batch, width = gradient.shape
    users = errors.shape[1]
    choices = width // users - 1
    for seed in range(seeds):
        for item in range(batch):
            error = errors[seed * batch + item]
            for part in range(choices + 1):
                slopes = gradient[seed, item, part * users :]
                share = _share(part, actions[seed, item], choices) / (batch * users)
                for user in range(users):
                    slopes[user] = share * min(max(error[user], -1.0), 1.0)


@lean_kernel
def explore(policy: np.ndarray, epsilon: float, streams: np.ndarray, actions: np.ndarray) -> None:
    """Fill `actions` (S,) with ε-greedy draws from `policy` (S, A)."""
    for seed in range(len(actions)):
        if uniform(streams, seed) < epsilon:
            actions[seed] = below(streams, seed, policy.shape[1])
        else:
            actions[seed] = pick(policy[seed], uniform(streams, seed))
