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


class Stocked(Pond):
    """Each user but the first gets the rest of the `fish`."""

    def __init__(self, fish=6, users=2):
        if fish < 0:
            raise ValueError("a pond needs fish")
        self.fish, self.reward_space = fish, gym.spaces.Box(0, 10_000, (users,))

    def step(self, action):
        observation, _, *rest = super().step(action)
        return observation, np.array([action, *[self.fish - action] * (self.reward_space.shape[0] - 1)], float), *rest


class Dial:
    """It serves any welfare function, and fails if it is handed anything of a held-out test."""

    def __init__(self, job):
        self.job, self.env = job, job.make_env()
        handed = repr([vars(job), vars(job.task), vars(self.env.unwrapped)])
        assert not any(word in handed for word in ("7777", "second", "rich", "three", "broken"))

    def learn(self, steps):
        for step in range(steps):
            if step % 4 == 0:
                self.env.reset()
            self.env.step(0)

    def policy(self, welfare=None):
        shares = (welfare or self.job.welfare).p
        return lambda observations: np.full(
            len(observations), self.job.settings.get("most", 5) * (shares.argmax() == 0)
        )
