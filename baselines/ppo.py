"""ψ-PPO and ψ-A2C: a critic for each user, and advantages weighted toward the users who are worst off.

In shapes, S is seeds, N a rollout's items, B a minibatch's, F a network's inputs and D users.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import gcd
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium.spaces import Discrete
from torch import Tensor
from torch.nn import functional

from baselines.common.agent import Agent
from baselines.common.batches import weighted
from baselines.common.config import by_task, setting
from baselines.common.distributions import Categorical, Gaussian, head_for
from baselines.common.rehearsal import MAX_CELLS, Tried, rehearse
from baselines.common.rollout import ActorPolicy, Collector, PolicyBatch, Rollout, discounted_sums, minibatch_items
from baselines.common.scales import Normaliser, ValueBounds
from baselines.common.training_envs import TrainingEnvs
from baselines.kernels.tape import in_numpy
from fair_envs.core.policy import Policy
from fair_envs.welfare import Welfare


class PPO(Agent):
    """ψ-PPO: the clipped policy gradient of the welfare of the mean return, by the chain rule."""

    @dataclass(frozen=True)
    class Config(Agent.Config):
        gamma: float = by_task(0.98, 0.999, continuous=0.7)
        learning_rate: float = by_task(0.00476, 0.005, continuous=0.00381)
        value_scale: float = by_task(20.0, 10.0, continuous=5.0)
        max_grad_norm: float = 0.5
        jam_scale: float = 4.0
        clip_values: bool = True
        """In an env that can jam: whether targets use only values that the rewards seen so far could add up to."""
        restart_every: int | None = by_task(1000, 2000, continuous=2000)
        n_envs: int = setting(10, 1, 1024)
        rollout_steps: int = setting(by_task(16, 32, continuous=8), 1, 100_000)
        epochs: int = setting(by_task(8, 4), 1, 100)
        minibatches: int = setting(by_task(1, 4), 1, 1024)
        sequence_steps: int = setting(16, 1, 100_000)
        """How far back a recurrent network's gradient reaches."""
        gae_lambda: float = setting(by_task(0.8, 0.97), 0, 1)
        clip: float = setting(0.2, 0, 1e9)
        entropy: float = setting(by_task(0.01, 0.2), 0, 100)
        """The entropy bonus of discrete actions at the start. It falls linearly to zero."""
        barrier: float = setting(by_task(0.015, 0.0), 0, 100)
        """A bonus for the discrete actions' mean log probability, so that none dies out. It falls likewise."""
        rehearsals: int = setting(by_task(2, 0), 0, 100)
        """With a few categorical observations: updates on replayed steps after each rollout. 0 also ends `novelty`."""
        novelty: float = setting(0.3, 0, 1e6)
        """With them: a bonus of this many times the largest reward over an action's tries, fading to zero."""
        initial_std: float = setting(by_task(0.5, 0.3), 1e-6, 10)
        final_std: float = setting(0.02, 1e-6, 10)
        """The noise of continuous actions, in half-widths of their range. It falls geometrically."""
        stretch: float = setting(10.0, 0, 30)
        """How fast an unbounded action grows with the actor's output. 0 is linearly."""
        return_window: int = setting(2000, 1, 10**9)
        """The number of steps over which the current policy's return is estimated."""

    tried: Tried | None = None
    value_bounds: ValueBounds | None = None
    paper_settings = {**Agent.paper_settings, "barrier": 0, "rehearsals": 0, "clip_values": False}
    search_space: ClassVar[Mapping[str, str]] = {
        "learning_rate": "1e-3..1e-2:log",
        "gamma": "0.95,0.97,0.98,0.99",
        "gae_lambda": "0.5,0.8,0.9",
        "rollout_steps": "8,16,32",
        "epochs": "4,8",
        "barrier": "0.002..0.05:log",
        "value_scale": "5,10,20",
        "restart_every": "500,1000,2000",
    }

    def loss(self, batch: PolicyBatch) -> Tensor:
        """(S,): the actor's loss and the critic's. They share no weights, so neither needs a coefficient."""
        policy = self.distribution(batch)
        spread = self.config.entropy * self.log("entropy", policy.entropy())
        if self.config.barrier:
            spread = spread + self.config.barrier * policy.barrier()
        actor_loss = policy.overshoot - self.objective(policy.log_prob(batch.actions), batch)
        actor_loss = actor_loss - in_numpy(lambda: self.remaining) * spread
        return actor_loss.mean(1) + self.log("critic", self.value_loss(self.outputs("critic", batch), batch.returns))

    def objective(self, log_probabilities: Tensor, batch: PolicyBatch) -> Tensor:
        """(S, B): the clipped surrogate (Schulman et al., 2017, equation 7)."""
        ratio, clip = (log_probabilities - batch.log_probabilities).clamp(max=10).exp(), self.config.clip
        return torch.minimum(ratio * batch.advantages, ratio.clamp(1 - clip, 1 + clip) * batch.advantages)

    def weights(self, returns: np.ndarray) -> np.ndarray:
        """(S, D): how much each user's advantage counts, given their estimated returns (S, D). It is ψ's gradient."""
        return self.welfare.weights(returns)

    def advantages(self, rollout: Rollout) -> Tensor:
        """(S, N, D): each user's generalised advantage (Schulman et al., 2016, equation 16)."""
        gamma, trace = self.config.gamma, self.config.gae_lambda
        errors = rollout.rewards + gamma * rollout.next_values - rollout.values
        return discounted_sums(errors, gamma * trace * (1 - rollout.ended), rollout.envs)

    def prepare(self, rollout: Rollout, weights: Tensor) -> PolicyBatch:
        """The whole rollout as one batch, for weights (S, 1 or N, D). The users' advantages are scaled together."""
        advantages = self.advantages(rollout)
        combined = weighted(advantages, weights / self.scale.unit(self.device))
        steps = combined.shape[1] // rollout.envs
        return PolicyBatch(
            rollout.inputs,
            rollout.actions,
            rollout.log_probabilities,
            functional.layer_norm(combined, combined.shape[1:], eps=1e-12),
            rollout.values + advantages,
            rollout.memory,
            gcd(steps, min(steps, self.config.sequence_steps)) if rollout.memory else 1,
        )

    def train(self, envs: TrainingEnvs) -> Iterator[np.ndarray]:
        config, collector = self.config, self.collector(envs)
        prepare = self.replayed(lambda rollout: self.prepare(rollout, in_numpy(collector.weights).to(self.device)))
        while steps := min(config.n_envs * config.rollout_steps, self.planned_steps - self.steps) // self.envs_per_seed:
            self.head.explore(config, self.remaining)
            if (rollout := collector.collect(steps)) is None:
                return
            earned = collector.earned()
            self.latest_weights[:] = self.weights(self.estimate_returns(earned, collector.ended))
            for batch in self.minibatches(prepare(rollout), rollout.envs):
                self.update(batch)
            for _ in range(config.rehearsals if self.tried and type(batch) is PolicyBatch else 0):
                self.update(rehearse(self, collector, batch.inputs.shape[1]))
            self.steps += steps * self.envs_per_seed
            yield earned

    def collector(self, envs: TrainingEnvs) -> Collector:
        return Collector(self, envs)

    def minibatches(self, whole: PolicyBatch, envs: int) -> Iterator[PolicyBatch]:
        config = self.config
        for _ in range(config.epochs):
            if config.minibatches == 1 and not whole.memory:
                yield whole
            else:
                items = whole.inputs.shape[1]
                yield from whole.split(
                    minibatch_items(items, envs, whole.sequence_steps, config.minibatches, self.streams)
                )

    def distribution(self, batch: PolicyBatch) -> Categorical | Gaussian:
        """The present policy at the batch's steps."""
        return self.head.distribution(self.outputs("actor", batch))

    def outputs(self, name: str, batch: PolicyBatch) -> Tensor:
        """The present outputs (S, B, K) of the "actor" or the "critic", which may be recurrent."""
        network: Any = self.networks[name]
        if not network.state_size:
            return network(batch.inputs)
        sequences = batch.inputs.shape[1] // batch.sequence_steps
        return network.unroll(batch.inputs, batch.memory[name][:, :sequences], batch.memory["keeps"])[0]

    def estimate_returns(self, earned: np.ndarray, ended: np.ndarray) -> np.ndarray:
        """(S, D), as the env is scored, from a rollout's totals (S, D) and its endings (T, S * E)."""
        items, window = len(ended) * self.envs_per_seed, self.config.return_window
        share = min(1.0, items / min(window, self.steps + items))
        self.recent *= 1 - share
        self.recent[:, :-1] += earned * (share / items)
        if self.facts.criterion == "average":
            return self.recent[:, :-1].copy()
        self.recent[:, -1] += share * ended.reshape(len(ended), len(earned), -1).mean(axis=(0, 2))
        return self.recent[:, :-1] / np.maximum(self.recent[:, -1:], 1 / window)

    def learning_rate(self, network: str) -> float:
        return super().learning_rate(network) * (self.head.step_scale if network == "actor" else 1)

    def build(self) -> None:
        config, seeds = self.config, len(self.seeds)
        self.head = head_for(self.facts.action_space, config.stretch)
        # Where each env is a process, fewer of them take longer rollouts.
        self.envs_per_seed = config.n_envs if self.facts.max_parallel > 2 else 1
        self.normaliser = Normaliser(seeds, np.append(self.encoder.standardised, np.zeros(self.extra_inputs)))
        inputs, items = self.encoder.size + self.extra_inputs, config.n_envs * config.rollout_steps
        self.actor = self.add_network("actor", inputs, self.head.outputs, batch=items)
        self.critic = self.add_network("critic", inputs, self.users, units=self.scale.units, batch=items)
        self.check_sequences()
        cells = self.encoder.states * self.head.outputs * isinstance(self.facts.action_space, Discrete)
        rehearses = config.rehearsals and 0 < cells <= MAX_CELLS and not self.actor.state_size
        self.tried = Tried(self.encoder, seeds, self.head.outputs, self.users) if rehearses else None
        self.bound_values()
        self.recent = np.zeros((seeds, self.users + 1))
        """The current policy's mean reward for each user, then its episode endings, per step."""
        self.latest_weights = np.tile(self.welfare.p, (seeds, 1))

    def bound_values(self) -> None:
        if self.config.clip_values and self.facts.can_jam:
            self.value_bounds = ValueBounds(len(self.learners), self.critic.outputs, self.config.gamma)

    def check_sequences(self) -> None:
        config = self.config
        if self.actor.state_size and config.rollout_steps % min(config.rollout_steps, config.sequence_steps):
            raise ValueError(
                f"a recurrent network needs rollout_steps to be a multiple of sequence_steps ({config.sequence_steps})"
            )

    def user_weights(self, rewards: np.ndarray) -> np.ndarray:
        return self.latest_weights.copy()

    def build_policy(self, index: int, welfare: Welfare) -> Policy:
        head = head_for(self.facts.action_space, self.config.stretch)
        return ActorPolicy(self.encoder, self.normaliser.scaling[[index]], self.actor.of_seed(index), head)


class A2C(PPO):
    """ψ-A2C: one step on each short rollout."""

    @dataclass(frozen=True)
    class Config(PPO.Config):
        gamma: float = by_task(0.98, 0.999, continuous=0.7)
        learning_rate: float = by_task(0.00927, 0.005, continuous=0.0118)
        value_scale: float = by_task(5.0, 10.0)
        gae_lambda: float = by_task(0.9, 0.97)
        rollout_steps: int = by_task(5, 32, continuous=2)
        epochs: int = 1
        minibatches: int = 1
        entropy: float = by_task(0.01, 0.3)
        barrier: float = by_task(0.132, 0.0)
        rehearsals: int = by_task(1, 0)
        initial_std: float = 0.3
        restart_every: int | None = by_task(2000, 1000, continuous=1000)

    search_space = {
        **{name: values for name, values in PPO.search_space.items() if name != "epochs"},
        "rollout_steps": "2,3,5",
        "barrier": "0.02..0.3:log",
    }

    def objective(self, log_probabilities: Tensor, batch: PolicyBatch) -> Tensor:
        """(S, B): the policy gradient's. A second step on the same rollout would need PPO's clip."""
        if self.config.epochs * self.config.minibatches > 1:
            return super().objective(log_probabilities, batch)
        return log_probabilities * batch.advantages
