"""The kernels that turn a step's readings into the users' rewards and the signals' own."""

import numpy as np

from fair_envs.envs.traffic.network.overflow import measure_overflow
from fair_envs.envs.traffic.network.physics import WAITED
from fair_envs.support.threads import row_kernel


@row_kernel
def reward_users(
    row: int,
    sums: np.ndarray,
    halted_on_approaches: np.ndarray,
    owners: np.ndarray,
    cost: int,
    divisors: np.ndarray,
    seconds: int,
    step_sums: np.ndarray,
    episode_sums: np.ndarray,
    rewards: np.ndarray,
    waiting_outside: np.ndarray,
    halted: np.ndarray,
    target_approaches: np.ndarray,
    most_seconds: float,
    kept: np.ndarray,
    overflow: np.ndarray,
) -> None:
    """Add up the readings by user. `cost` is the measure that rewards count, which is WAITED or LOST."""
    measure_overflow(sums[row, cost], owners, target_approaches, most_seconds, kept[row], overflow[row])
    (targets, kinds), users, approaches = owners.shape, rewards.shape[1], halted_on_approaches.shape[1]
    own = step_sums[row]
    own.fill(0)
    for target in range(targets):
        for kind in range(kinds):
            owner = np.uint64(owners[target, kind])
            for measure in range(3):
                own[measure, owner] += sums[row, measure, target, kind]
    for measure in range(3):
        for user in range(users + 1):
            episode_sums[row, measure, user] += own[measure, user]
    for user in range(users):
        rewards[row, user], halted[row, user] = min(own[cost, user] / divisors[user], 0.0), 0
    waiting_outside[row] = own[WAITED, users] / seconds
    for approach in range(approaches):
        user = owners[targets - 1 - approaches + approach, 0]
        if user < users:
            halted[row, user] += halted_on_approaches[row, approach]


@row_kernel
def reward_signals(
    row: int,
    sums: np.ndarray,
    cost: int,
    owners: np.ndarray,
    signals: np.ndarray,
    approaches: np.ndarray,
    kept: np.ndarray,
    prices: np.ndarray,
    own: np.ndarray,
) -> None:
    """Charge each signal for the vehicles that meet it next, apart from the overflow."""
    for target in range(len(owners) - 1):
        for kind in range(owners.shape[1]):
            if owners[target, kind] < prices.shape[1]:
                seconds = sums[row, cost, target, kind] * kept[row, approaches[target]]
                own[row, signals[target]] += seconds * prices[row, owners[target, kind]]
