"""ConditionedPPO: one policy for all entitlements. S is seeds, N envs and D users."""

from typing import ClassVar

import numpy as np

from baselines.ppo import PPO
from baselines.presets import preset
from baselines.training.config import setting
from baselines.training.episodes import Episodes
from baselines.training.rollout import Rollout
from baselines.weighting import steer


class ConditionedPPO(PPO):
    """PPO that sees the entitlements, and trains over random ones. `policy(welfare=...)` serves any."""

    class Config(PPO.Config):
        steering_steps: float = setting(40.0, 1e-3, 1e9)
        """A lag of this many reward deviations in an episode about doubles a user's weight."""
        steer_every: int = setting(8, 1, 10**9)
        """The steps for which an episode keeps its weights."""
        return_window: ClassVar[int] = 0  # type: ignore[misc]  # Each episode's own return sets its weights.

    defaults, paper_settings, search_space = preset("conditioned-ppo")
    static_loss = fork_safe = serves_any_welfare = True

    @property
    def context_size(self) -> int:
        return 2 * self.users

    def context(self, episodes: Episodes) -> np.ndarray:
        """Each episode's entitlements, and the weights ω that its welfare function now gives the users."""
        welfares = episodes.notes.setdefault("welfares", [episodes.welfare] * len(episodes.steps))
        shown = episodes.notes.setdefault("shown", np.zeros((len(welfares), 2, self.users)))
        tolerance = self.config.steering_steps * self.scale.deviation[episodes.seed]
        for env in np.flatnonzero(episodes.steps % self.config.steer_every == 0).tolist():
            if episodes.training and not episodes.steps[env]:  # Exponential shares are uniform on the simplex.
                welfares[env] = self.welfare.with_entitlements(1e-9 - np.log1p(-episodes.uniform(env, self.users)))
            own = np.s_[env : env + 1]
            weights = steer(welfares[env], 0.0, tolerance[own], episodes.returns[own], episodes.steps[own])
            shown[env] = welfares[env].p, weights[0]
        return np.log2(1 + self.users * shown).reshape(len(shown), -1) - 1

    def step_weights(self, rollout: Rollout, episodes: Episodes) -> np.ndarray:
        """(S, items, D): the ω that each step saw."""
        return (2 ** (rollout.context[..., self.users :].numpy() + 1) - 1) / self.users

    def build(self) -> None:
        super().build()
        self.refuse_override(ConditionedPPO, "weights", "step_weights")
        self.welfare.with_entitlements(self.welfare.p)  # It raises for a function that has none.
