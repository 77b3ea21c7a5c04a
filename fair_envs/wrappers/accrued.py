"""The accrued reward that CDQN and CSDQN observe."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from fair_envs.support.jit import kernel
from fair_envs.support.options import number


class Accrued:
    """Each row's discounted reward so far over the sum of the discounts. Zero at an episode's start."""

    def __init__(self, rows: int, users: int, gamma: float) -> None:
        self.gamma = gamma
        self.mean = np.zeros((rows, users))
        self.discount_sum = np.zeros(rows)

    def reset(self, rows: Any) -> None:
        self.mean[rows] = 0
        self.discount_sum[rows] = 0

    def add(self, rewards: np.ndarray) -> None:
        _accrue(self.mean, self.discount_sum, rewards, self.gamma)


@kernel
def _accrue(mean: np.ndarray, discount_sum: np.ndarray, rewards: np.ndarray, gamma: float) -> None:
    for row in range(len(mean)):
        longer = 1 + gamma * discount_sum[row]
        share = 1 - discount_sum[row] / longer
        discount_sum[row] = longer
        for user in range(mean.shape[1]):
            mean[row, user] += share * (rewards[row, user] - mean[row, user])


class AccruedReward(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Flattens the observation and appends the accrued reward to it.

    Args:
        env: An env with a vector reward.
        gamma: The discount factor of the accrued reward.
    """

    def __init__(self, env: gym.Env, gamma: float = 0.99) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, gamma=gamma)
        gym.Wrapper.__init__(self, env)
        flat: Any = spaces.flatten_space(env.observation_space)
        rewards = env.get_wrapper_attr("reward_space")
        low = np.concatenate([flat.low, np.minimum(rewards.low, 0)], dtype=np.float32)
        high = np.concatenate([flat.high, np.maximum(rewards.high, 0)], dtype=np.float32)
        self.observation_space = spaces.Box(low, high)
        self.accrued = Accrued(1, rewards.shape[0], number("gamma", gamma, 0, 1))

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        observation, info = self.env.reset(seed=seed, options=options)
        self.accrued.reset(0)
        return self._extended(observation), info

    def step(self, action: Any) -> tuple[np.ndarray, Any, bool, bool, dict]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        self.accrued.add(np.asarray(reward, np.float64).reshape(self.accrued.mean.shape))
        return self._extended(observation), reward, terminated, truncated, info

    def _extended(self, observation: Any) -> np.ndarray:
        flat: Any = spaces.flatten(self.env.observation_space, observation)
        return np.concatenate([flat, self.accrued.mean[0]], dtype=np.float32)
