"""An env and a welfare function as a user would write them."""

import gymnasium as gym
import numpy as np

from fair_envs.welfare import G3F, Welfare

STEEP = G3F([1, 1], [4, 1])


class Pond(gym.Env):
    """Four steps. Action a gives the first user a fish and the second 6 - a."""

    observation_space, action_space = gym.spaces.Box(0, 1, (1,)), gym.spaces.Discrete(6)
    reward_space = gym.spaces.Box(0, 6, (2,))

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.steps = 0
        return self.np_random.random(1, np.float32), {}

    def step(self, action):
        self.steps += 1
        return np.zeros(1, np.float32), np.array([action, 6.0 - action]), self.steps == 4, False, {}


class Roots(Welfare):
    needs_non_negative = True

    def __call__(self, v):
        return np.sqrt(v) @ self.p

    def gradient(self, v):
        return self.p / (2 * np.sqrt(v))
