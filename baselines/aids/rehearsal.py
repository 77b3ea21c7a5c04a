"""What an actor-critic has tried in a small world of categories, replayed so that a rare success is not drowned.

A policy gradient sees an action only as often as it takes it, so one that is fined in most states is soon taken in
none. S is seeds, A actions and D users. A cell is a state x and an action a, numbered x * A + a.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from scipy.special import log_softmax

from baselines.networks.mlp import Outputs
from baselines.training.config import Settings, setting
from baselines.training.features import Encoder
from baselines.training.rollout import Collector, PolicyBatch, Rollout
from fair_envs.core.streams import below
from fair_envs.support.jit import lean_kernel

MAX_CELLS = 4096
_UNTRIED_BONUS = np.float32(20)
_IMITATION = 10.0
"""At the start: how many ordinary steps a rehearsed one counts for, if it did better than its state's value."""


@dataclass(frozen=True)
class RehearsalSettings(Settings):
    rehearsals: int = setting(0, 0, 100)
    """With a few categorical observations: updates on replayed steps after each rollout. 0 also ends `novelty`."""
    novelty: float = setting(0.0, 0, 1e6)
    """With rehearsals: a bonus of this many times the largest reward over an action's tries, fading to zero."""


class Rehearsal:
    """Each seed's count of every cell, and what its latest try led to."""

    def __init__(self, encoder: Encoder, actor: Outputs, critic: Outputs, streams: np.ndarray) -> None:
        seeds, actions, users = len(streams), actor.outputs, critic.outputs
        self.encoder, self.actor, self.critic, self.streams = encoder, actor, critic, streams
        self.actions, self.seeds = actions, np.arange(seeds)[:, None]
        self.counts = np.zeros((seeds, encoder.states * actions), np.int64)
        self.rewards = np.zeros((*self.counts.shape, users), np.float32)
        self.successors = np.zeros(self.counts.shape, np.int64)
        """The next state, or -1 for a termination."""
        self.bonus = np.zeros((seeds, 1), np.float32)
        """That of a first try."""

    def state(self) -> dict[str, np.ndarray]:
        return {"counts": self.counts, "rewards": self.rewards, "successors": self.successors}

    def logit_bonus(self, inputs: np.ndarray) -> np.ndarray:
        """(S, B, A): what to add to the logits at inputs (S, B, F), so that an untried action is taken first."""
        by_state = self.counts.reshape(len(inputs), -1, self.actions)
        return _UNTRIED_BONUS * (by_state[self.seeds, self.encoder.state_numbers(inputs)] == 0)

    def add(self, collector: Collector, novelty: float) -> None:
        """Record the steps just collected, and add the bonus to their rewards."""
        copies, rewards = collector.copies, collector.rollout.rewards.numpy()
        terminated, ended = map(collector.by_item, (collector.terminated, collector.ended))
        states = self.encoder.state_numbers(np.concatenate([collector.inputs, collector.acting.inputs], axis=1))
        cells = states[:, :-copies] * self.actions + collector.rollout.actions.numpy()[..., 0]
        successors = np.where(terminated, -1, states[:, copies:])
        _record(cells, rewards, successors, ended & ~terminated, self.counts, self.rewards, self.successors)
        self.bonus = novelty * np.abs(self.rewards).max(axis=(1, 2))[:, None]
        rewards += self._bonuses(cells)

    def _bonuses(self, cells: np.ndarray) -> np.ndarray:
        return (self.bonus / np.maximum(self.counts[self.seeds, cells], 1))[..., None]

    def batch(self, rollout: Rollout, weights: np.ndarray, size: int, gamma: float, remaining: float) -> PolicyBatch:
        """`size` tried cells for each seed, all equally likely, as a batch for the agent's own loss.

        The actor imitates those that did better than their state's value (Oh et al., 2018), by `weights` on the users
        over the rewards' deviation. The critic leans toward them too, and both fade with the training `remaining`.
        The critic also learns the present policy's value of their states.
        """
        cells, fading = np.zeros((len(self.counts), size), np.int64), _IMITATION * remaining
        _draw_tried(self.counts, self.streams, cells)
        (states, actions), successors = np.divmod(cells, self.actions), self.successors[self.seeds, cells]
        both = np.tile(rollout.inputs.numpy()[:, :size], (1, 2, 1))  # Inputs beyond the observation's stay as they are.
        numbers = np.hstack([states, np.maximum(successors, 0)])
        self.encoder.encode_states(numbers.ravel(), both.reshape(numbers.size, -1))
        inputs, values = np.ascontiguousarray(both[:, :size]), self.critic.predict(both)

        rewards = self.rewards[self.seeds, cells] + self._bonuses(cells)
        errors = rewards + gamma * (successors[..., None] >= 0) * values[:, size:] - values[:, :size]
        gains = np.maximum((errors * weights[:, :size]).sum(axis=2), 0)
        chances = np.take_along_axis(log_softmax(self.actor.predict(inputs), axis=2), actions[..., None], 2)[..., 0]
        returns = values[:, :size] + (self.actions * np.exp(chances) + fading * (gains > 0))[..., None] * errors
        floats = (part.astype(np.float32) for part in (chances, fading * gains, returns))
        tensors: Any = map(torch.from_numpy, (inputs, actions[..., None], *floats))
        return PolicyBatch(*tensors, memory={}, sequence_steps=1)  # type: ignore[misc]


@lean_kernel
def _record(
    cells: np.ndarray,
    rewards: np.ndarray,
    successors: np.ndarray,
    is_cut: np.ndarray,
    counts: np.ndarray,
    kept_rewards: np.ndarray,
    kept_successors: np.ndarray,
) -> None:
    for seed in range(len(cells)):
        for item in range(cells.shape[1]):
            if not is_cut[seed, item]:  # Else the next item belongs to another episode.
                cell = cells[seed, item]
                counts[seed, cell] += 1
                kept_successors[seed, cell] = successors[seed, item]
                for user in range(rewards.shape[2]):
                    kept_rewards[seed, cell, user] = rewards[seed, item, user]


@lean_kernel
def _draw_tried(counts: np.ndarray, streams: np.ndarray, cells: np.ndarray) -> None:
    for seed in range(len(cells)):
        tried = np.argmax(counts[seed])
        for item in range(cells.shape[1]):
            for _ in range(64):  # Where few cells can be reached, one may be drawn twice running.
                cell = below(streams, seed, counts.shape[1])
                if counts[seed, cell]:
                    tried = cell
                    break
            cells[seed, item] = tried
