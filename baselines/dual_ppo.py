"""DualPPO: PPO whose weights on the users are the problem's dual variables, and whose policy sees them.

In shapes, S is seeds, N envs and D users.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from baselines.ppo import PPO
from baselines.presets import preset
from baselines.training.config import Configured, Settings, setting
from baselines.training.episodes import Episodes, Inputs
from baselines.training.rollout import Rollout
from baselines.weighting import as_inputs, recentre, steer
from fair_envs.welfare import G3F, Welfare


@dataclass(frozen=True)
class DualSettings(Settings):
    dual_step: float = setting(0.01, 0, 1e9)
    """η: how far each update moves the weights' centre toward the users who lag."""
    steering_steps: float = setting(0.0, 0, 1e9)
    """A lag of this many reward deviations in an episode about doubles a user's weight. 0 is no steering."""
    pressure: float = setting(10.0, 0, 1e9)
    """Without steering: how hard a lag in the recent returns, as a share of their mean, pulls on the weights."""


class DualAscent(Configured):
    def __init__(self, settings: DualSettings, welfare: Welfare, seeds: int) -> None:
        self.settings, self.welfare, self.lead = settings, welfare, np.zeros((seeds, welfare.n_users))
        """Each user's summed lead over the others, cut back to what the weights can express."""

    def weights(self, returns: np.ndarray) -> np.ndarray:
        """Move the centre, and lean from it toward whoever lags. A smooth function's gradient needs neither."""
        if not isinstance(self.welfare, G3F):
            return self.welfare.weights(returns)
        relative = returns / np.maximum(np.abs(returns).mean(axis=1, keepdims=True), 1e-12)
        lean, once = partial(steer, self.welfare, self.lead, 1.0), np.ones(len(returns))
        recentre(self.lead, centre := lean(self.settings.dual_step * relative, once), self.welfare.p, 1.0)
        return centre if self.settings.steering_steps else lean(self.settings.pressure * relative, once)

    def state(self) -> dict[str, np.ndarray]:
        return {"lead": self.lead}


class DualPPO(PPO):
    """Its weights move smoothly toward the users who lag, where ψ-PPO's jump between orderings."""

    class Config(PPO.Config, DualSettings):
        pass

    defaults, paper_settings, search_space = preset("dual-ppo")
    static_loss = fork_safe = True
    user_weighting: DualAscent

    def steering(self, rows: np.ndarray) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """A function from episodes' returns (N, D) and steps (N,) to weights. `rows` has each env's seed's index."""
        tolerance = self.config.steering_steps * self.scale.deviation[rows]
        return partial(steer, self.welfare, self.user_weighting.lead[rows], tolerance)

    def steered_inputs(self, episodes: Episodes) -> np.ndarray:
        """An env keeps its weights for a whole rollout, so a step's successor is valued at the step's own."""
        weights = episodes.notes["steered"] = self.steering(episodes.seed)(episodes.returns, episodes.steps)
        inputs = np.empty((1, *weights.shape), np.float32)
        as_inputs(weights, inputs)
        return inputs[0]

    def step_weights(self, rollout: Rollout, episodes: Episodes) -> np.ndarray:
        unsteered = super().step_weights(rollout, episodes)  # It also moves the centre.
        if "steered" not in episodes.notes:
            return unsteered
        by_env = episodes.notes["steered"].reshape(len(self.seeds), rollout.envs, -1)
        return np.tile(by_env, (1, rollout.inputs.shape[1] // rollout.envs, 1))

    def further_inputs(self) -> list[Inputs]:
        steered = [Inputs("steering", self.users, self.steered_inputs, held=True)]
        return super().further_inputs() + steered * bool(self.config.steering_steps)

    def build(self) -> None:
        super().build()
        self.user_weighting = DualAscent(self.config, self.welfare, len(self.seeds))
        self.refuse_override(
            DualPPO, *(("weights", "steering") if self.config.steering_steps else ("steering", "weights"))
        )
