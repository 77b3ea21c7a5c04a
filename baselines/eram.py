"""ERAM (Byeon et al., 2025): PPO against an adversary who moves the weights toward the worst off.

In shapes, S is seeds and D users.
"""

from dataclasses import dataclass

import numpy as np

from baselines.common.config import by_task, setting
from baselines.ppo import PPO


class ERAM(PPO):
    """Maximises a soft minimum of the users' returns, -τ log Σ p exp(-V / τ). Of the welfare it uses only p."""

    @dataclass(frozen=True)
    class Config(PPO.Config):
        gamma: float = by_task(0.98, 0.999, continuous=0.7)
        learning_rate: float = by_task(0.00534, 0.005, continuous=0.001)
        value_scale: float = by_task(5.0, 10.0)
        restart_every: int | None = 2000
        rollout_steps: int = by_task(8, 32)
        epochs: int = by_task(4, 4, continuous=8)
        initial_std: float = by_task(0.7, 0.3)
        barrier: float = by_task(0.0179, 0.0)
        return_window: int = 250
        """Short, since the weights already average the returns, and a second lag would make them swing."""
        temperature: float = setting(by_task(0.036, 0.3, continuous=0.3), 1e-6, 1e6)
        """τ, as a share of the mean size of the returns. Near 0 is max-min, and a large one is utilitarian."""
        inertia: float = setting(by_task(0.8, 0.9, continuous=0.9), 0, 1)
        """β: the share of the weights' logarithm that each update keeps."""

    search_space = {**PPO.search_space, "temperature": "0.03..3:log", "inertia": "0.5,0.8,0.9,0.97"}

    def weights(self, returns: np.ndarray) -> np.ndarray:
        """w ← softmax(β log w + (1 - β)(log p - V / τ)). With equal entitlements, log p drops out."""
        p, beta = self.welfare.p, self.config.inertia
        tau = self.config.temperature * np.maximum(np.abs(returns) @ p, 1e-12)[:, None]
        self.tilt[:] = beta * self.tilt - (1 - beta) * returns / tau
        entitled = np.where(p > 0, self.tilt, -np.inf)
        weights = p * np.exp(entitled - entitled.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def build(self) -> None:
        super().build()
        self.tilt = np.zeros((len(self.seeds), self.users))
        """(S, D): log(w / p), up to a constant. A weight that has rounded to zero can still come back."""
