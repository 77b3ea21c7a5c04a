"""SteeredIPPO: IPPO whose agents are paid what their rewards are worth to the welfare, less what the others lose.

N is envs, A agents and D users.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from baselines.common.config import setting
from baselines.teams.acting import Episodes
from baselines.teams.ippo import IPPO


class SteeredIPPO(IPPO):
    """Maximises the welfare of each episode's own return. Agents share only their returns so far."""

    @dataclass(frozen=True)
    class Config(IPPO.Config):
        steering_steps: float = setting(100.0, 1e-3, 1e9)
        """1/η in reward deviations: a user who lags by this many gets about twice the weight."""
        price: float = setting(0.7, 0, 1)

    def steer(self, episodes: Episodes) -> np.ndarray:
        """(N, D): ω, SteeredDQN's weights on the users given their returns so far, with a mean of 1."""
        steps = np.maximum(episodes.steps, 1)
        pressure = steps / (self.config.steering_steps * self.user_scale.deviation[episodes.seed])
        return self.users * self.welfare.smoothed_weights(episodes.returns / steps[:, None], pressure)

    def context(self, episodes: Episodes) -> np.ndarray:
        weights = episodes.notes["weights"] = self.steer(episodes)
        if not self.facts.team.are_users:
            return np.log1p(weights)[:, self.served] - np.log(2)
        others = (self.users - weights) / max(self.users - 1, 1)
        rates = weights - self.config.price * others
        episodes.notes["rates"] = rates
        return 2 * rates[..., None]

    def pay(self, episodes: Episodes, own_rewards: np.ndarray) -> np.ndarray:
        if not self.facts.team.are_users:
            return episodes.teams.own_rewards(episodes.notes["weights"])
        return own_rewards * episodes.notes["rates"]

    @cached_property
    def served(self) -> np.ndarray:
        """(A, K): the users that each controller serves. One with fewer than K sees some twice."""
        each = [np.flatnonzero(row) for row in self.facts.team.serves]
        return np.array([np.resize(users, max(map(len, each))) for users in each])

    @property
    def context_size(self) -> int:
        return 1 if self.facts.team.are_users else self.served.shape[1]
