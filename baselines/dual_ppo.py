"""DualPPO: PPO whose weights on the users are the problem's dual variables, and whose policy sees them.

In shapes, S is seeds, E each seed's envs, N a rollout's items and D users.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from baselines.common.config import by_task, setting
from baselines.common.rollout import ActorPolicy, Collector, Rollout
from baselines.common.steering import show_weights
from baselines.common.training_envs import TrainingEnvs
from baselines.ppo import PPO
from fair_envs.core.policy import Policy
from fair_envs.welfare import G3F, Welfare


class DualPPO(PPO):
    """Its weights move smoothly toward the users who lag, where ψ-PPO's jump between orderings."""

    @dataclass(frozen=True)
    class Config(PPO.Config):
        gamma: float = by_task(0.97, 0.999, continuous=0.8)
        learning_rate: float = by_task(0.00381, 0.005, continuous=0.00502)
        gae_lambda: float = by_task(0.9, 0.97)
        rollout_steps: int = by_task(8, 32)
        barrier: float = by_task(0.0214, 0.0)
        dual_step: float = setting(by_task(0.0134, 1.0, continuous=0.01), 0, 1e9)
        """η: how far each update moves the weights' centre toward the users who lag."""
        steering_steps: float = setting(by_task(42.1, 0.0, continuous=80.0), 0, 1e9)
        """A lag of this many reward deviations in an episode about doubles a user's weight. 0 is no steering."""
        pressure: float = setting(10.0, 0, 1e9)
        """Without steering: how hard a lag in the recent returns, as a share of their mean, pulls on the weights."""

    search_space = {**PPO.search_space, "steering_steps": "20..300:log", "dual_step": "0.001..0.1:log"}

    def weights(self, returns: np.ndarray) -> np.ndarray:
        config, welfare, once = self.config, self.welfare, np.ones(len(returns))
        if not isinstance(welfare, G3F):
            return welfare.weights(returns)
        relative = returns / np.maximum(np.abs(returns).mean(axis=1, keepdims=True), 1e-12)
        centre = welfare.smoothed_weights(self.lead + config.dual_step * relative, once)
        self.lead[:] = 1 - centre / np.maximum(welfare.p, 1e-300)
        return centre if self.extra_inputs else welfare.smoothed_weights(self.lead + config.pressure * relative, once)

    @property
    def extra_inputs(self) -> int:
        return self.users if self.config.steering_steps else 0

    def build(self) -> None:
        super().build()
        self.lead = np.zeros((len(self.seeds), self.users))
        """Each user's summed lead over the others, cut back to what the weights can express."""

    def collector(self, envs: TrainingEnvs) -> Collector:
        return SteeredCollector(self, envs) if self.extra_inputs else super().collector(envs)

    def steering(self, rows: np.ndarray) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
        """`steer` as it now stands, for envs that belong to these rows of the seeds."""
        return partial(steer, self.welfare, self.lead[rows], self.config.steering_steps * self.scale.deviation[rows])

    def build_policy(self, index: int, welfare: Welfare) -> Policy:
        policy: Any = super().build_policy(index, welfare)
        return SteeredPolicy(policy, self.steering(np.array([index])), self.users) if self.extra_inputs else policy


def steer(
    welfare: Welfare, lead: np.ndarray, tolerance: np.ndarray, returns: np.ndarray, steps: np.ndarray
) -> np.ndarray:
    """(envs, D): weights that leave their centre toward whoever lags in each episode's `returns` so far."""
    if isinstance(welfare, G3F):
        return welfare.smoothed_weights(lead + returns / tolerance[:, None], np.ones(len(returns)))
    return welfare.weights(returns / steps.clip(1)[:, None])


class SteeredCollector(Collector):
    """Each env keeps its weights for a whole rollout, so a step's successor is valued at the step's own."""

    def __init__(self, agent: DualPPO, envs: TrainingEnvs) -> None:
        super().__init__(agent, envs)
        self.returns, self.lengths = np.zeros((len(self.features), agent.users)), np.zeros(len(self.features))

    def collect(self, steps: int) -> Rollout | None:
        held = self.agent.steering(np.arange(self.seeds).repeat(self.copies))(self.returns, self.lengths)
        show_weights(held, self.features.reshape(self.seen.shape))
        self.held_by_item = np.tile(held.reshape(self.seeds, self.copies, -1), (1, steps, 1))
        rollout = super().collect(steps)
        present = np.logical_and.accumulate(~self.ended[::-1])[::-1]  # The steps of episodes that go on.
        self.returns = self.returns * present[0, :, None] + (self.rewards * present[..., None]).sum(axis=0)
        self.lengths = self.lengths * present[0] + present.sum(axis=0)
        return rollout

    def weights(self) -> np.ndarray:
        return self.held_by_item


class SteeredPolicy(ActorPolicy):
    def __init__(self, plain: ActorPolicy, steering: Callable[..., np.ndarray], users: int) -> None:
        super().__init__(plain.encoder, plain.scaling, plain.network, plain.head)
        self.steering, self.users = steering, users

    def act(self, observations: Any) -> np.ndarray:
        features, rows = self.acting.features, len(self.streams)
        returns = np.zeros((rows, self.users)) + self.earned
        show_weights(self.steering(returns, np.full(rows, self.steps)), features[None])
        return super().act(observations)
