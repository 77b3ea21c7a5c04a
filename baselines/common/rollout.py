"""An actor-critic's steps in its envs. S is seeds, E each seed's envs, T steps, N = T * E items and D users."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from baselines.common.batches import Batch, batch_last, shuffle
from baselines.common.distributions import BoxHead, DiscreteHead
from baselines.common.features import Encoder
from baselines.common.scales import normalise
from baselines.common.training_envs import TrainingEnvs
from baselines.kernels.tape import in_numpy
from baselines.networks import Network
from fair_envs.core.policy import StatefulPolicy
from fair_envs.core.streams import new_streams
from fair_envs.support.jit import lean_kernel


@dataclass
class Rollout(Batch):
    """Item t * E + e is env e's step t. The next rollout overwrites the tensors."""

    inputs: Tensor
    """(S, N, F), standardised."""
    actions: Tensor
    """(S, N, P): choices counted from 0, or points whose bounds are -1 and 1."""
    log_probabilities: Tensor
    """(S, N)"""
    rewards: Tensor
    """(S, N, D), in the env's units."""
    values: Tensor
    """(S, N, D): the critic's, in the env's units."""
    next_values: Tensor
    """(S, N, D): those of the true next observation, even at a time limit, and 0 after a termination."""
    ended: Tensor
    """(S, N, 1): 1 where the episode ended in any way."""
    envs: int
    memory: dict[str, Tensor]
    """For recurrent networks, each one's state before the step (S, N, H), and "keeps" (S, N), which is 0 at a start."""


@dataclass
class PolicyBatch(Batch):
    """Steps of the last rollout, or a rehearsal of earlier ones."""

    inputs: Tensor
    """(S, B, F), standardised."""
    actions: Tensor
    """(S, B, P), with P parts to an action: choices counted from 0, or points whose bounds are -1 and 1."""
    log_probabilities: Tensor
    """(S, B): those of the actions when they were taken."""
    advantages: Tensor
    """(S, B): summed over the users by `weights`, and standardised. A rehearsal's are its gains."""
    returns: Tensor
    """(S, B, D): the critic's targets, in the env's units."""
    memory: dict[str, Tensor]
    """Recurrent networks' states, as in `Rollout`. The items are then whole sequences, step after step."""
    sequence_steps: int


def discounted_sums(terms: Tensor, discounts: Tensor, envs: int) -> Tensor:
    """x[t] = terms[t] + discounts[t] * x[t + 1] along each env's steps. Terms are (S, N, D) and discounts (S, N, 1)."""

    def scan(terms: np.ndarray, discounts: np.ndarray) -> np.ndarray:
        sums = terms.mT.copy()
        _scan(sums, np.ascontiguousarray(discounts), envs)
        return sums.mT

    return in_numpy(scan, terms, discounts)


@lean_kernel
def _scan(sums: np.ndarray, discounts: np.ndarray, envs: int) -> None:
    for seed in range(len(sums)):
        for row in sums[seed]:
            for item in range(len(row) - envs - 1, -1, -1):
                row[item] += discounts[seed, item, 0] * row[item + envs]


class Memory:
    """A network's outputs step by step, with the state that it carries if it is recurrent."""

    def __init__(self, network: Network, rows: int) -> None:
        self.network: Any = network
        self.is_recurrent = bool(network.state_size)
        self.state = network.weights.new_zeros(len(network.weights), rows, network.state_size)

    def step(self, inputs: np.ndarray) -> np.ndarray:
        if not self.is_recurrent:
            return self.network.predict(inputs)
        outputs, self.state = self._run(inputs, self.state)
        return outputs

    def outputs(self, inputs: np.ndarray, state: Tensor | None) -> np.ndarray:
        """For steps that have been taken, each from its own state."""
        return self._run(inputs, state)[0] if self.is_recurrent else self.network.predict(inputs)

    @torch.no_grad()
    def _run(self, inputs: np.ndarray, state: Any) -> tuple[np.ndarray, Tensor]:
        outputs, state = self.network.unroll(torch.from_numpy(inputs).to(state.device), state)
        return outputs.numpy(force=True), state

    def forget(self, rows: np.ndarray) -> None:
        if self.is_recurrent:
            self.state = self.state.masked_fill(
                torch.from_numpy(rows).to(self.state.device).view(len(self.state), -1, 1), 0
            )


class Collector:
    """Plays an agent's `actor` in its envs, values the steps by its `critic`, and keeps its scales up to date."""

    def __init__(self, agent: Any, envs: TrainingEnvs) -> None:
        self.agent, self.envs, self.streams = agent, envs, new_streams(envs.seeds, -1)
        self.seeds, self.copies = len(agent.learners), len(envs.seeds) // len(agent.learners)
        self.seen = np.zeros((self.seeds, self.copies, agent.normaliser.scaling.shape[2]), np.float32)
        self.features = np.zeros_like(self.seen).reshape(len(envs.seeds), -1)
        self.actor, self.critic = Memory(agent.actor, self.copies), Memory(agent.critic, self.copies)
        self.is_recurrent, self.steps = self.actor.is_recurrent or self.critic.is_recurrent, 0
        agent.encoder.encode(envs.start(), self.features)

    def _allocate(self, steps: int) -> None:
        agent, shape = self.agent, (self.seeds, steps * self.copies)
        self.steps, self.inputs = steps, np.zeros((*shape, self.seen.shape[2]), np.float32)
        self.actions = np.zeros((self.seeds, agent.head.parts, shape[1]), agent.head.dtype).mT
        self.log_probabilities = np.zeros(shape, np.float32)
        self.rewards = np.zeros((steps, len(self.features), agent.critic.outputs))
        self.terminated, self.ended = np.zeros((2, steps, len(self.features)), bool)
        paid, values, next_values = (batch_last(*shape, agent.critic.outputs) for _ in range(3))
        known = map(torch.from_numpy, (self.inputs, self.actions, self.log_probabilities))
        tensors: Any = *known, paid, values, next_values, batch_last(*shape, 1)
        self.rollout = Rollout(*tensors, self.copies, {})  # type: ignore[call-arg]
        parts = (np.split(record, steps, axis=1) for record in (self.inputs, self.actions, self.log_probabilities))
        self._records = list(zip(*parts, strict=True))

    def collect(self, steps: int) -> Rollout | None:
        """`None` if the agent was interrupted on the way."""
        if steps != self.steps:
            self._allocate(steps)
        agent, features, inputs = self.agent, self.features, self.seen
        scaling = agent.normaliser.scaling.copy()  # One scale for a whole rollout.
        normalise(inputs, features, scaling)
        states, lasts = [], {}
        for step, (kept_inputs, drawn, log_probabilities) in enumerate(self._records):
            if agent.interrupted:
                return None
            kept_inputs[...] = inputs
            if self.is_recurrent:
                states.append((self.actor.state, self.critic.state))
                self.critic.step(inputs)
            outputs = self.actor.step(inputs)
            if agent.tried:
                outputs = outputs + agent.tried.urge(inputs)
            actions = agent.head.act(outputs, self.streams, drawn, log_probabilities)
            observations, rewards, terminated, ended = self.envs.step(actions)
            self.rewards[step], self.terminated[step], self.ended[step] = rewards, terminated, ended
            agent.encoder.encode(observations, features)
            agent.normaliser.update(features)
            normalise(inputs, features, scaling)
            restarts = np.count_nonzero(ended)
            if restarts or step == steps - 1:  # After any other step, the next observation is the next item's.
                lasts[step] = inputs.copy(), self.critic.state
            if restarts:
                agent.encoder.encode(self.envs.restart(ended), features)
                normalise(inputs, features, scaling)
                self.actor.forget(ended)
                self.critic.forget(ended)
        return self._valued(states, lasts)

    def _valued(self, states: list[tuple[Tensor, Tensor]], lasts: dict[int, tuple[np.ndarray, Tensor]]) -> Rollout:
        rollout, state, last_state = self.rollout, None, None
        rewards, terminated = self.by_item(self.rewards), self.by_item(self.terminated)
        self.agent.scale.update(rewards.reshape(terminated.size, -1), terminated.ravel())
        paid, values, next_values = rollout.rewards.numpy(), rollout.values.numpy(), rollout.next_values.numpy()
        paid[:], rollout.ended.numpy()[..., 0] = rewards, self.by_item(self.ended)
        last_inputs, last_states = zip(*lasts.values(), strict=True)
        if self.is_recurrent:
            keeps = 1 - rollout.ended[..., 0].roll(self.copies, 1)
            keeps[:, : self.copies] = 1
            actor_state, state = (torch.cat(each, 1) for each in zip(*states, strict=True))
            rollout = replace(rollout, memory={"actor": actor_state, "critic": state, "keeps": keeps.to(state.device)})
            last_state = torch.cat(last_states, 1)
        values[:] = self.critic.outputs(self.inputs, state)
        next_values[:, : -self.copies] = values[:, self.copies :]
        last_values = self.critic.outputs(np.concatenate(last_inputs, 1), last_state)
        by_step = next_values.reshape(self.seeds, self.steps, self.copies, -1)
        by_step[:, list(lasts)] = last_values.reshape(self.seeds, len(lasts), self.copies, -1)
        if self.agent.value_bounds:
            self.agent.value_bounds.clip(paid, next_values)
        if np.count_nonzero(terminated):
            next_values *= ~terminated[..., None]
        if self.agent.tried:
            self.agent.tried.add(self, self.agent.config.novelty * self.agent.remaining)
        return rollout.to(self.agent.device)

    def by_item(self, record: np.ndarray) -> np.ndarray:
        """(T, S * E, ...) -> (S, N, ...)"""
        return record.reshape(self.steps, self.seeds, -1).swapaxes(0, 1).reshape(self.seeds, -1, *record.shape[2:])

    def weights(self) -> np.ndarray:
        """How much each user counts in the last rollout's items: (S, 1, D), or (S, N, D) where they differ."""
        return self.agent.latest_weights[:, None]

    def earned(self) -> np.ndarray:
        """(S, D): each user's total in the last rollout."""
        return self.rewards.sum(axis=0).reshape(self.seeds, self.copies, -1).sum(axis=1)


def minibatch_items(items: int, envs: int, length: int, count: int, streams: np.ndarray) -> np.ndarray:
    """(M, S, B) indices that deal a rollout into `count` minibatches of whole sequences, laid out step after step."""
    sequences = np.arange(items).reshape(-1, length, envs)[:, 0].ravel()
    orders, count = np.tile(sequences, (len(streams), 1)), min(count, len(sequences))
    shuffle(orders, streams)
    firsts = orders[:, : len(sequences) // count * count].reshape(len(streams), count, 1, -1).swapaxes(0, 1)
    return (firsts + envs * np.arange(length)[:, None]).reshape(count, len(streams), -1)


class Acting:
    """A policy's buffers, for each of the `actor`'s rows. Fill `features`, and call it for the env's actions."""

    def __init__(self, actor: Memory, scaling: np.ndarray, head: DiscreteHead | BoxHead) -> None:
        self.actor, self.scaling, self.head = actor, scaling, head
        (seeds, rows, _), width = actor.state.shape, scaling.shape[2]
        self.features = np.zeros((seeds * rows, width), np.float32)
        self.inputs = np.zeros((seeds, rows, width), np.float32)
        self.records = np.zeros((seeds, rows, head.parts), head.dtype), np.zeros((seeds, rows), np.float32)

    def __call__(self, streams: np.ndarray) -> np.ndarray:
        normalise(self.inputs, self.features, self.scaling)
        return self.head.act(self.actor.step(self.inputs), streams, *self.records)


class ActorPolicy(StatefulPolicy):
    """Samples discrete actions, and takes the mean of continuous ones."""

    def __init__(self, encoder: Encoder, scaling: np.ndarray, network: Network, head: DiscreteHead | BoxHead) -> None:
        super().__init__()
        self.encoder, self.scaling, self.network, self.head = encoder, scaling, network, head

    def reset(self, seeds: Sequence[int]) -> None:
        super().reset(seeds)
        self.acting = Acting(Memory(self.network, len(seeds)), self.scaling, self.head)

    def act(self, observations: Any) -> np.ndarray:
        self.encoder.encode(observations, self.acting.features)
        return self.acting(self.streams)
