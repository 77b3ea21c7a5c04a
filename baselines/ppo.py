"""ψ-PPO (Yu, Siddique and Weng, 2023, section 5): a critic for each user, and advantages weighted by ψ's gradient.

In shapes, S is seeds, N a rollout's items, B a minibatch's, F a network's inputs and D users.
"""

import copy
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from math import gcd
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete, Space
from torch import Tensor
from torch.nn import functional

from baselines.agent import Agent
from baselines.aids.barrier import BarrierSettings, log_barrier
from baselines.aids.rehearsal import MAX_CELLS, Rehearsal, RehearsalSettings
from baselines.aids.value_bounds import BoundsSettings, ValueBounds
from baselines.kernels.tape import in_numpy
from baselines.networks.distributions import IMPOSSIBLE, Distribution, head_for
from baselines.networks.mlp import leading
from baselines.presets import preset
from baselines.training.acting import Acting, AgentPolicy, begin_acting
from baselines.training.batches import standardised, weighted
from baselines.training.config import setting
from baselines.training.envs import TrainingEnvs
from baselines.training.episodes import Episodes
from baselines.training.rollout import Collector, PolicyBatch, Rollout, discounted_sums, minibatch_items
from baselines.training.scales import Normaliser
from baselines.weighting import ReturnEstimate, Weighting
from fair_envs.core.policy import Policy


class ActorCritic(Agent):
    """PPO's update, which single controllers and teams share. `actor` and `critic` are its networks."""

    @dataclass(frozen=True)
    class Config(Agent.Config, BarrierSettings, BoundsSettings):
        n_envs: int = setting(10, 1, 1024, fixed=True)
        """Each seed's copies of the env."""
        rollout_steps: int = setting(16, 1, 100_000)
        """The steps in each copy between two rounds of updates."""
        epochs: int = setting(4, 1, 100)
        """The passes over each rollout."""
        minibatches: int = setting(1, 1, 1024)
        """The updates in each pass."""
        sequence_steps: int = setting(16, 1, 100_000)
        """How far back a recurrent network's gradient reaches."""
        gae_lambda: float = setting(0.95, 0, 1)
        """λ of the generalised advantage: 0 trusts the critic after one step, and 1 never."""
        clip: float = setting(0.2, 0, 1e9)
        """ε: the objective gains nothing once an action's probability has changed by this share."""
        entropy: float = setting(0.01, 0, 100)
        """The entropy bonus of discrete actions at the start. It falls linearly to zero."""
        critic_rate: float = setting(1.0, 0, 1e6)
        """The critic's learning rate, as a multiple of the actor's."""
        initial_std: float = setting(0.3, 1e-6, 10)
        """The noise of continuous actions at the start, in half-widths of their range."""
        final_std: float = setting(0.02, 1e-6, 10)
        """The noise of continuous actions at the end, to which it falls geometrically."""
        stretch: float = setting(10.0, 0, 30, fixed=True)
        """How fast an unbounded action grows with the actor's output. 0 is linearly."""

    actor: Any
    critic: Any

    def loss(self, batch: PolicyBatch) -> Tensor:
        """(S,): the actor's loss and the critic's. They share no weights, so neither needs a coefficient."""
        policy, values = self.distribution(batch), self.outputs("critic", batch)
        spread = self.config.entropy * self.log("entropy", policy.entropy())
        if self.config.barrier:  # An aid.
            spread = spread + self.config.barrier * log_barrier(policy)
        actor_loss = policy.overshoot - self.objective(policy.log_prob(batch.actions), batch)
        actor_loss = actor_loss - in_numpy(lambda: self.remaining) * spread
        if batch.present is not None:
            actor_loss, values = actor_loss * batch.present, batch.returns.lerp(values, batch.present.unsqueeze(2))
        return actor_loss.mean(1) + self.log("critic", self.value_loss(values, batch.returns))

    def objective(self, log_probabilities: Tensor, batch: PolicyBatch) -> Tensor:
        """(S, B): the clipped surrogate (Schulman et al., 2017, equation 7), at the present `log_probabilities`."""
        ratio, clip = (log_probabilities - batch.log_probabilities).clamp(max=10).exp(), self.config.clip
        return torch.minimum(ratio * batch.advantages, ratio.clamp(1 - clip, 1 + clip) * batch.advantages)

    def advantages(self, rollout: Rollout) -> Tensor:
        """(S, N, D): each user's generalised advantage (Schulman et al., 2016, equation 16)."""
        gamma, trace, next_values = self.config.gamma, self.config.gae_lambda, rollout.next_values
        if self.value_bounds:  # An aid.
            next_values = self.value_bounds.clip(rollout.rewards, next_values, gamma)
        errors = rollout.rewards + gamma * next_values - rollout.values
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
            functional.layer_norm(combined, combined.shape[1:], eps=1e-12)
            if rollout.present is None
            else standardised(combined, rollout.present.unsqueeze(1)),
            rollout.values + advantages,
            rollout.memory,
            gcd(steps, min(steps, self.config.sequence_steps)) if rollout.memory else 1,
        )

    def optimise(self, whole: PolicyBatch, rollout: Rollout) -> PolicyBatch:
        """Update on each epoch's minibatches of the prepared rollout. Returns the last."""
        if rollout.barred is not None or rollout.present is not None:
            whole = copy.copy(whole)
            whole.barred, whole.present = rollout.barred, rollout.present
        config, batches = self.config, [whole] * self.config.epochs
        if config.minibatches > 1 or whole.memory:
            shape = whole.inputs.shape[1], rollout.envs, whole.sequence_steps, config.minibatches, config.epochs
            batches = self._updates.minibatches(whole, minibatch_items(*shape, self.streams))  # type: ignore[assignment]
        for batch in batches:
            self.update(batch)
        return batch

    def distribution(self, batch: PolicyBatch) -> Distribution:
        """The present policy at the batch's steps."""
        outputs = self.outputs("actor", batch)
        return self.head.distribution(
            outputs if batch.barred is None else outputs.masked_fill(batch.barred, IMPOSSIBLE)
        )

    def outputs(self, name: str, batch: PolicyBatch) -> Tensor:
        """The present outputs (S, B, K) of the "actor", the "critic" or another network, which may be recurrent."""
        network: Any = self.networks.get(name) or getattr(self, name)
        inputs = leading(batch.inputs, network)
        if not network.state_size:
            return network(inputs)
        sequences = inputs.shape[1] // batch.sequence_steps
        return network.unroll(inputs, batch.memory[name][:, :sequences], batch.memory["keeps"])[0]

    def learning_rate(self, network: str) -> float:
        if network.endswith("critic"):
            return super().learning_rate(network) * self.config.critic_rate
        return super().learning_rate(network) * (self.head.step_scale if network.endswith("actor") else 1)

    def collector(self, envs: TrainingEnvs) -> Collector:
        acting = Acting(self.observer(), self.actor, self.normaliser.scaling, self.head, envs.episodes)
        return Collector(envs, acting, self.critic, self.normaliser, self.scale)

    def collect(
        self, collector: Collector, logit_bonus: Callable[[np.ndarray], np.ndarray] | None = None
    ) -> Rollout | None:
        """The next rollout, or `None` if the run is over."""
        self.head.explore(self.config.initial_std, self.config.final_std, self.remaining)
        steps = min(self.rollout_length, (self.planned_steps - self.steps) // self.envs_per_seed)
        return collector.collect(steps, self, logit_bonus) if steps else None

    @property
    def rollout_length(self) -> int:
        """Where each env is a process, fewer of them take longer rollouts."""
        return self.config.n_envs * self.config.rollout_steps // self.envs_per_seed

    def build_actor_critic(self, actions: Space, values: int) -> None:
        """All that the update needs, for critics with this many `values`."""
        config = self.config
        self.head = head_for(actions, config.stretch)
        self.envs_per_seed = config.n_envs if self.facts.max_parallel > 2 else 1
        self.normaliser = Normaliser(len(self.learners), self.observer().deviations)
        self.value_bounds = (
            ValueBounds(len(self.learners), values) if config.clip_values and self.facts.can_jam else None
        )
        self.add_networks()
        if self.actor.state_size and config.rollout_steps % min(config.rollout_steps, config.sequence_steps):
            raise ValueError(
                f"a recurrent network needs rollout_steps to be a multiple of sequence_steps ({config.sequence_steps})"
            )

    def add_networks(self) -> None:
        inputs, items = self.observer().size, self.config.n_envs * self.config.rollout_steps
        self.actor = self.add_network("actor", inputs, self.head.outputs, batch=items)
        self.critic = self.add_network("critic", inputs, self.users, units=self.scale.units, batch=items)


class PPO(ActorCritic):
    """ψ-PPO: the clipped policy gradient of the welfare of the mean return, by the chain rule."""

    @dataclass(frozen=True)
    class Config(ActorCritic.Config, RehearsalSettings):
        return_window: int = setting(2000, 1, 10**9)
        """The number of steps over which the present policy's return is estimated."""

    defaults, paper_settings, search_space = preset("ppo")
    static_loss = fork_safe = True
    for_training = Agent.for_training | {"rehearsal"}

    def weights(self, returns: np.ndarray) -> np.ndarray:
        """(S, D): how much each user's advantage counts, given their estimated returns (S, D). It is ψ's gradient."""
        return (self.user_weighting or self.welfare).weights(returns)

    def step_weights(self, rollout: Rollout, episodes: Episodes) -> np.ndarray:
        """(S, 1, D), or (S, N, D) to give each item its own. By default all have `weights` of the recent returns."""
        returns = self.return_estimate.update(episodes, self.config.return_window, self.steps)
        self.latest_weights[:] = self.weights(returns)
        return self.latest_weights[:, None].copy()

    def train(self, envs: TrainingEnvs) -> Iterator[np.ndarray]:
        collector, rehearsal = self.collector(envs), self.rehearsal

        def prepare(rollout: Rollout) -> PolicyBatch:
            return self.prepare(rollout, in_numpy(lambda: weights).to(self.device))

        while rollout := self.collect(collector, rehearsal.logit_bonus if rehearsal else None):
            rehearsal = rehearsal if rollout.barred is None else None  # Its table knows no masks.
            if rehearsal:  # An aid.
                rehearsal.add(collector, self.config.novelty * self.remaining)
            weights = self.step_weights(rollout, envs.episodes)
            self.latest_weights[:] = weights.mean(axis=1) if weights.shape[1] > 1 else weights[:, 0]
            moved = rollout.to(self.device)
            last = self.optimise(self._updates.replayed(prepare)(moved), moved)
            if rehearsal and type(last) is PolicyBatch:
                terms = weights / self.scale.deviation[:, None, None], last.inputs.shape[1], self.config.gamma
                for _ in range(self.config.rehearsals):
                    self.update(rehearsal.batch(rollout, *terms, self.remaining).to(self.device))
            self.steps += rollout.inputs.shape[1]
            yield envs.episodes.reward_sums

    def build(self) -> None:
        space, seeds = self.facts.action_space, len(self.seeds)
        self.build_actor_critic(space, self.users)
        self.user_weighting: Weighting | None = None
        """What sets the users' weights, if not the welfare function."""
        self.return_estimate = ReturnEstimate(seeds, self.users, self.facts.criterion)
        self.latest_weights = np.tile(self.welfare.p, (seeds, 1))
        cells = self.encoder.states * self.head.outputs * isinstance(space, Discrete)
        rehearses = self.config.rehearsals and 0 < cells <= MAX_CELLS and not self.actor.state_size
        self.rehearsal = Rehearsal(self.encoder, self.actor, self.critic, self.streams) if rehearses else None

    def user_weights(self, rewards: np.ndarray) -> np.ndarray:
        return self.latest_weights.copy()

    def build_policy(self, index: int) -> Policy:
        observer, head = self.observer(), head_for(self.facts.action_space, self.config.stretch)
        episodes = partial(Episodes, self.facts, self.welfare, [index], width=observer.size)
        begin = partial(begin_acting, observer, self.actor, self.normaliser.scaling, head, episodes)
        return AgentPolicy(begin, self.config.action_masks)
