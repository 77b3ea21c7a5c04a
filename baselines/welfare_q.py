"""Welfare Q-learning (Fan et al., 2023): act on the welfare of the reward so far plus the values to come.

In shapes, S is seeds, B the batch, N rows, A actions and D users.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from torch import Tensor

from baselines.dqn import DQN
from baselines.presets import preset
from baselines.training.q_acting import Actor
from baselines.training.replay import QBatch

# Beside the reward so far, a smaller share of Q would round away and every action would tie.
_LEAST_DISCOUNT = 1e-9


class AccruingActor(Actor):
    """Adds each episode's reward so far to the values. The network never sees it."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.returns = np.zeros((len(self.features), 1, self.agent.users))
        self.steps = np.zeros((len(self.features), 1, 1))

    def add_rewards(self, rewards: np.ndarray) -> None:
        self.returns += self.discount() * rewards[:, None]
        self.steps += 1

    def forget(self, rows: np.ndarray) -> None:
        self.returns[rows] = self.steps[rows] = 0

    def discount(self) -> np.ndarray | float:
        config = self.agent.config
        return np.maximum(config.gamma**self.steps, _LEAST_DISCOUNT) if config.discounts_time else 1.0

    def values(self) -> np.ndarray:
        """(N, A, D): the reward so far + γᵗ Q."""
        config, totals = self.agent.config, self.returns + self.discount() * super().values()
        if self.agent.facts.criterion == "average" and not (config.discounts_time or self.welfare.ignores_scale):
            totals /= 1 + (1 - config.gamma) * self.steps  # As many steps' worth of reward as Q holds.
        return totals


class WelfareQ(DQN):
    """Learns the values of a stationary policy, and departs from it in each episode in favour of whoever lags."""

    @dataclass(frozen=True)
    class Config(DQN.Config):
        discounts_time: bool = False
        """Whether step t of an episode counts γᵗ when it acts, or else 1, as in an average or a total."""

    defaults, paper_settings, search_space = preset("welfare-q")
    static_loss = fork_safe = True
    actor_class = AccruingActor

    def next_policy(self, next_q: Tensor, batch: QBatch) -> Tensor:
        """(S, B, A): the best action for ψ(γ Q(s', ·))."""
        return self.best(self.config.gamma * next_q)
