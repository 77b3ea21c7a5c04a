"""Tiny MO-Gymnasium envs whose answers are known."""

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from pettingzoo import ParallelEnv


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


class Relay(ParallelEnv):
    """An outside team of unlike agents. Each is paid its action. "short" stays 3 steps, and "long" 6."""

    metadata = {"name": "relay"}
    possible_agents = ["short", "long"]

    def __init__(self, continuous=False):
        self.observation_spaces = {
            "short": spaces.Dict({"clock": spaces.Box(0, 9, (1,)), "action_mask": spaces.MultiBinary(2)}),
            "long": spaces.Box(0, 9, (5,)),
        }
        self.action_spaces = {"short": spaces.Discrete(2, dtype=np.int32), "long": spaces.Discrete(4)}
        if continuous:
            self.action_spaces = {"short": spaces.Box(0, 1, (1,)), "long": spaces.Box(-1, 3, (3,))}

    def observation_space(self, agent):
        return self.observation_spaces[agent]

    def action_space(self, agent):
        return self.action_spaces[agent]

    def reset(self, seed=None, options=None):
        self.agents, self.clock, self.luck = self.possible_agents.copy(), 0, np.random.default_rng(seed)
        return self._seen(), {agent: {} for agent in self.agents}

    def _seen(self):
        short = {"clock": np.float32([self.clock]), "action_mask": np.int8([1, self.clock % 2])}
        seen = {"short": short, "long": self.luck.random(5, np.float32)}
        return {agent: seen[agent] for agent in self.agents}

    def step(self, actions):
        assert list(actions) == self.agents
        assert all(action in self.action_space(agent) for agent, action in actions.items())
        self.clock += 1
        seen, paid = self._seen(), {agent: float(np.sum(action)) for agent, action in actions.items()}
        left = {agent: agent == "short" and self.clock == 3 for agent in self.agents}
        over = dict.fromkeys(self.agents, self.clock == 6)
        self.agents = [agent for agent in self.agents if not (left[agent] or over[agent])]
        return seen, paid, left, over, {agent: {} for agent in seen}
