"""A2C, PPO and DualPPO: a vector critic, and advantages weighted toward the users who are worst off."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from baselines import advantages
from baselines.agent import Agent
from baselines.config import ActorCriticConfig, DualPPOConfig, PPOConfig
from baselines.heads import head_for
from baselines.network import Pass
from baselines.rollout import Rollout
from baselines.scales import Normaliser, normalise
from baselines.training_envs import TrainingEnvs
from fair_envs.core.policy import Policy, StatefulPolicy
from fair_envs.core.streams import new_streams
from fair_envs.welfare import G3F, Welfare


class A2C(Agent):
    """ψ-A2C: the policy gradient of the welfare of the mean return, by the chain rule."""

    config_class: ClassVar[type[ActorCriticConfig]] = ActorCriticConfig

    def build(self) -> None:
        config, seeds = self.config, len(self.seeds)
        self.head = head_for(self.facts.action_space)
        # Where each env is a process, fewer of them take longer rollouts.
        self.envs_per_seed = config.n_envs if self.facts.max_parallel > 2 else 1
        items = config.n_envs * config.rollout_steps
        self.normaliser = Normaliser(seeds, self.encoder.standardised)
        self.actor = self.new_network(self.encoder.size, self.head.outputs, items, salt=1)
        self.critic = self.new_network(self.encoder.size, self.users, items, salt=2)
        self.networks = {"actor": self.actor, "critic": self.critic}
        self.recent = np.zeros((seeds, self.users + 1))
        """The current policy's mean reward for each user, then its episode endings, per step."""

    def weights(self, returns: np.ndarray) -> np.ndarray:
        """How much each user's advantage counts, given (S, D) estimated returns."""
        return self.welfare.weights(returns)

    def train(self, envs: TrainingEnvs) -> Iterator[np.ndarray]:
        config, copies = self.config, self.envs_per_seed
        features = np.zeros((len(self.seeds) * copies, self.encoder.size), np.float32)
        streams = new_streams(envs.seeds, -1)
        self.encoder.encode(envs.start(), features)
        rollout = None
        while steps := min(config.n_envs * config.rollout_steps, self.planned_steps - self.steps) // copies:
            if rollout is None or rollout.steps != steps:
                rollout = Rollout(self, steps)
            self.head.explore(config, self.remaining)
            rollout.collect(envs, features, streams)
            earned = rollout.rewards.sum(axis=0).reshape(len(self.seeds), copies, -1).sum(axis=1)
            self.update(rollout, self.weights(self.estimate_returns(rollout, earned)))
            self.steps += rollout.items
            yield earned

    def estimate_returns(self, rollout: Rollout, earned: np.ndarray) -> np.ndarray:
        share = min(1.0, rollout.items / min(self.config.return_window, self.steps + rollout.items))
        self.recent *= 1 - share
        self.recent[:, :-1] += earned * (share / rollout.items)
        if self.facts.criterion == "average":
            return self.recent[:, :-1].copy()
        self.recent[:, -1] += share * rollout.ended.reshape(rollout.steps, len(earned), -1).mean(axis=(0, 2))
        return self.recent[:, :-1] / np.maximum(self.recent[:, -1:], 1 / self.config.return_window)

    def update(self, rollout: Rollout, weights: np.ndarray) -> None:
        config, values = self.config, rollout.values.forward()
        advantages.vector_gae(
            values,
            rollout.next_values.forward(),
            rollout.rewards,
            rollout.terminated,
            rollout.ended,
            self.scale.units,
            config.gamma,
            config.gae_lambda,
            rollout.advantages,
        )
        advantages.combine(rollout.advantages, values, weights, rollout.records)
        rate = config.learning_rate * self.remaining
        for _ in range(config.epochs):
            advantages.shuffle(rollout.orders, self.streams)
            for start in range(0, rollout.items - rollout.batch + 1, rollout.batch):
                advantages.gather(rollout.values.inputs.array, rollout.orders, start, rollout.actor.inputs.array)
                advantages.gather(rollout.records, rollout.orders, start, rollout.batch_records)
                advantages.gather(rollout.advantages, rollout.orders, start, rollout.batch_targets)
                self.head.errors(
                    rollout.actor.forward(), rollout.batch_records, config.clip, rollout.actor.errors.array
                )
                rollout.actor.backward()
                self.actor.step(rate * self.head.step_scale, config.max_grad_norm)
                advantages.value_errors(rollout.critic.forward(), rollout.batch_targets, rollout.critic.errors.array)
                rollout.critic.backward()
                self.critic.step(rate, config.max_grad_norm)

    def build_policy(self, index: int, welfare: Welfare) -> Policy:
        return ActorPolicy(self, index)

    def state(self) -> dict[str, Any]:
        return {**super().state(), "recent": self.recent}


class PPO(A2C):
    """ψ-PPO: A2C's objective, with several clipped passes over each longer rollout."""

    config_class: ClassVar[type[PPOConfig]] = PPOConfig


class DualPPO(PPO):
    """PPO whose weights move smoothly toward the users who lag, where ψ-PPO's jump between orderings."""

    config_class = DualPPOConfig

    def build(self) -> None:
        super().build()
        self.lead = np.zeros((len(self.seeds), self.users))
        """Each user's summed lead over the others, cut back to what the weights can express."""

    def weights(self, returns: np.ndarray) -> np.ndarray:
        config, welfare, once = self.config, self.welfare, np.ones(len(returns))
        if not isinstance(welfare, G3F):
            return welfare.weights(returns)
        relative = returns / np.maximum(np.abs(returns).mean(axis=1, keepdims=True), 1e-12)
        centre = welfare.smoothed_weights(self.lead + config.dual_step * relative, once)
        self.lead[:] = 1 - centre / np.maximum(welfare.p, 1e-300)
        return welfare.smoothed_weights(self.lead + config.pressure * relative, once)

    def state(self) -> dict[str, Any]:
        return {**super().state(), "lead": self.lead}


class ActorPolicy(StatefulPolicy):
    """Samples discrete actions, and takes the mean of continuous ones."""

    def __init__(self, agent: A2C, index: int) -> None:
        super().__init__()
        self.encoder, self.head = agent.encoder, head_for(agent.facts.action_space)
        self.parameters, self.scaling = agent.actor.parameters.of_seed(index), agent.normaliser.scaling[[index]]

    def reset(self, seeds: Sequence[int]) -> None:
        super().reset(seeds)
        self.network = Pass(self.parameters, len(seeds))
        self.features = np.zeros((len(seeds), self.encoder.size), np.float32)
        self.records = np.zeros((1, len(seeds), self.head.width + 2), np.float32)

    def act(self, observations: Any) -> np.ndarray:
        self.encoder.encode(observations, self.features)
        normalise(self.network.inputs.array, self.features, self.scaling)
        return self.head.act(self.network.forward(), self.streams, self.records)
