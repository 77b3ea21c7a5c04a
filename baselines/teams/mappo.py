"""MAPPO: the paper's ψ-PPO for a team, with local actors and a central critic (Yu et al., 2022).

S is seeds, N envs, A agents and D users.
"""

from typing import ClassVar

import numpy as np

from baselines.presets import preset
from baselines.teams.ippo import IPPO
from baselines.teams.rows import TeamEpisodes
from baselines.training.config import setting
from baselines.training.rollout import Rollout
from baselines.weighting import ReturnEstimate


class MAPPO(IPPO):
    """The critic sees the global state and values every user. Each actor follows their advantages, weighted by ∇ψ."""

    class Config(IPPO.Config):
        return_window: int = setting(2000, 1, 10**9)
        """The number of steps over which the present policy's return is estimated."""
        team_share: ClassVar[float] = 0.0  # type: ignore[misc]  # All agents have the same pay already.

    defaults, paper_settings, search_space = preset("mappo")
    static_loss = fork_safe = central_critic = True

    @property
    def pay_size(self) -> int:
        return self.users

    def pay(self, episodes: TeamEpisodes, own_rewards: np.ndarray) -> np.ndarray:
        """(N, A, D): every user's reward, in place of the agents' `own_rewards`."""
        return np.broadcast_to(episodes.rewards, (*own_rewards.shape, self.users))

    def weights(self, returns: np.ndarray) -> np.ndarray:
        """(S, D): how much each user's advantage counts, given their estimated returns (S, D). It is ψ's gradient."""
        return self.welfare.weights(returns)

    def step_weights(self, rollout: Rollout, episodes: TeamEpisodes) -> np.ndarray:
        returns = self.return_estimate.update(episodes, self.config.return_window, self.steps)
        self.latest_weights[:] = self.weights(returns)
        return self.latest_weights[:, None]

    def user_weights(self, rewards: np.ndarray) -> np.ndarray:
        return self.latest_weights.copy()

    def build(self) -> None:
        super().build()
        self.return_estimate = ReturnEstimate(len(self.seeds), self.users, self.facts.criterion)
        self.latest_weights = np.tile(self.welfare.p, (len(self.seeds), 1))
