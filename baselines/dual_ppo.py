"""DualPPO: PPO whose weights on the users are the problem's dual variables."""

from dataclasses import dataclass

import numpy as np

from baselines.common.config import by_task, setting
from baselines.ppo import PPO
from fair_envs.welfare import G3F


class DualPPO(PPO):
    """Its weights move smoothly toward the users who lag, where ψ-PPO's jump between orderings."""

    @dataclass(frozen=True)
    class Config(PPO.Config):
        entropy: float = by_task(0.03, 0.2)
        pressure: float = setting(10.0, 0, 1e9)
        """How hard a present lag, as a share of the mean return, pulls on the weights."""
        dual_step: float = setting(1.0, 0, 1e9)
        """η: how far each update moves the weights' centre toward the users who lag."""

    search_space = {**PPO.search_space, "pressure": "1..30:log", "dual_step": "0.03..3:log"}

    def weights(self, returns: np.ndarray) -> np.ndarray:
        config, welfare, once = self.config, self.welfare, np.ones(len(returns))
        if not isinstance(welfare, G3F):
            return welfare.weights(returns)
        relative = returns / np.maximum(np.abs(returns).mean(axis=1, keepdims=True), 1e-12)
        centre = welfare.smoothed_weights(self.lead + config.dual_step * relative, once)
        self.lead[:] = 1 - centre / np.maximum(welfare.p, 1e-300)
        return welfare.smoothed_weights(self.lead + config.pressure * relative, once)

    def build(self) -> None:
        super().build()
        self.lead = np.zeros((len(self.seeds), self.users))
        """Each user's summed lead over the others, cut back to what the weights can express."""
