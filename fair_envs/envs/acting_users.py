"""What the domains whose users each pick one of five moves have in common."""

import numpy as np
from gymnasium import spaces

from fair_envs.core.dynamics import Agents, Dynamics

STAY, UP, DOWN, LEFT, RIGHT = range(5)
MOVES = np.array([(0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)])
"""What each action adds to a position, which is (down, right) from the top left corner."""


class ActingUsers(Dynamics):
    """Every user is an agent. The global observation is their local ones, end to end."""

    ex_post = True

    def __init__(self, num_envs: int, count: int, local_size: int, max_reward: float) -> None:
        super().__init__(num_envs)
        self.users = tuple(f"agent_{index}" for index in range(count))
        self.observation_space = spaces.Box(-1, 1, (count * local_size,))
        self.action_space = spaces.MultiDiscrete([len(MOVES)] * count)
        self.reward_space = spaces.Box(0, max_reward, (count,), np.float64)
        local = [spaces.Box(-1, 1, (local_size,)) for _ in self.users]
        self.agents = Agents(self.users, local, [spaces.Discrete(len(MOVES)) for _ in self.users], are_users=True)
        self.observations = np.zeros((num_envs, count * local_size), np.float32)
        self.rewards = np.zeros((num_envs, count))
        self.returns = np.zeros((num_envs, count))

    def observe(self) -> np.ndarray:
        return self.observations


def towards(offsets: np.ndarray) -> np.ndarray:
    """The move along the longer axis of each (..., 2) offset, or STAY where it is zero."""
    return (offsets @ MOVES.T).argmax(axis=-1)
