"""ERAM (Byeon et al., 2025): PPO against an adversary who moves the weights toward the worst off.

In shapes, S is seeds and D users.
"""

from dataclasses import dataclass

import numpy as np

from baselines.ppo import PPO
from baselines.presets import preset
from baselines.training.config import Configured, Settings, setting


@dataclass(frozen=True)
class AdversarySettings(Settings):
    temperature: float = setting(0.3, 1e-6, 1e6)
    """τ, as a share of the mean size of the returns. Near 0 is max-min, and a large one is utilitarian."""
    inertia: float = setting(0.9, 0, 1)
    """β: the share of the weights' logarithm that each update keeps."""


class Adversary(Configured):
    def __init__(self, settings: AdversarySettings, p: np.ndarray, seeds: int) -> None:
        self.settings, self.p, self.tilt = settings, p, np.zeros((seeds, len(p)))
        """(S, D): log(w / p), up to a constant. A weight that has rounded to zero can still come back."""

    def weights(self, returns: np.ndarray) -> np.ndarray:
        """w ← softmax(β log w + (1 - β)(log p - V / τ)). With equal entitlements, log p drops out."""
        p, beta = self.p, self.settings.inertia
        tau = self.settings.temperature * np.maximum((np.abs(returns) * p).sum(axis=1, keepdims=True), 1e-12)
        self.tilt[:] = beta * self.tilt - (1 - beta) * returns / tau
        entitled = np.where(p > 0, self.tilt, -np.inf)
        weights = p * np.exp(entitled - entitled.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def state(self) -> dict[str, np.ndarray]:
        return {"tilt": self.tilt}


class ERAM(PPO):
    """Maximises a soft minimum of the users' returns, -τ log Σ p exp(-V / τ). Of the welfare it uses only p."""

    class Config(PPO.Config, AdversarySettings):
        pass

    defaults, paper_settings, search_space = preset("eram")
    static_loss = fork_safe = True

    def build(self) -> None:
        super().build()
        self.user_weighting = Adversary(self.config, self.welfare.p, len(self.seeds))
