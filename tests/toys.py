"""Tiny MO-Gymnasium envs whose answers are known."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces


class Share(gym.Env):
    """Action i pays user i. A Box action pays its share to the first user and the rest to the second."""

    reward_space = spaces.Box(0, 2, (2,))

    def __init__(self, length=20, pay=(1, 1), terminates=False, action_space=None, observation_space=None):
        self.length, self.pay, self.terminates = length, np.array(pay, float), terminates
        self.action_space = action_space or spaces.Discrete(2)
        self.observation_space = observation_space or spaces.Box(0, 1, (1,))
        self.observation_space.seed(0)
        self.observation = self.observation_space.sample()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.clock = 0
        return self.observation, {}

    def step(self, action):
        assert action in self.action_space
        self.clock += 1
        second = np.mean(action - getattr(self.action_space, "start", 0))
        over = self.clock >= self.length
        return (
            self.observation,
            self.pay * [1 - second, second],
            over and self.terminates,
            over and not self.terminates,
            {},
        )
