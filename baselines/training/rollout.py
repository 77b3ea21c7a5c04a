"""An actor-critic's steps in its envs. S is seeds, E each seed's envs, T steps, N = T * E items and D users."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from baselines.kernels.tape import in_numpy
from baselines.networks.mlp import Outputs
from baselines.training.acting import Acting, Memory
from baselines.training.batches import Batch, batch_last, shuffle
from baselines.training.envs import TrainingEnvs
from baselines.training.learning import Progress
from baselines.training.scales import EVERYONE, Normaliser, RewardScale, normalise
from fair_envs.support.jit import lean_kernel


@dataclass(kw_only=True)
class Steps(Batch):
    barred: Tensor | None = None
    """(S, items, choices): true where the env did not allow a choice. `None` if it has given no mask."""
    present: Tensor | None = None
    """(S, items): where a team's agents come and go, 1 if this one acted. The other items must not count."""


@dataclass
class Rollout(Steps):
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
    """E, the envs of each seed."""
    memory: dict[str, Tensor]
    """For recurrent networks, each one's state before the step (S, N, H), and "keeps" (S, N), which is 0 at a start."""
    context: Any = field(default=None, kw_only=True)
    """(S, N, context_size): the inputs that `context` gave."""


@dataclass
class PolicyBatch(Steps):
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
    """The steps in each of those sequences."""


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


class Collector:
    """Plays an actor in its envs, values the steps by the `critic`, and keeps the scales up to date."""

    def __init__(
        self, envs: TrainingEnvs, acting: Acting, critic: Outputs, normaliser: Normaliser, scale: RewardScale
    ) -> None:
        self.envs, self.acting, self.normaliser, self.scale = envs, acting, normaliser, scale
        self.seeds, self.copies, _ = acting.inputs.shape
        self.critic, self.steps = Memory(critic, self.seeds, self.copies), 0
        self.is_recurrent = acting.memory.is_recurrent or self.critic.is_recurrent
        acting.see(envs.start())

    def _allocate(self, steps: int) -> None:
        acting, shape, users = self.acting, (self.seeds, steps * self.copies), self.critic.network.outputs
        self.steps, self.inputs = steps, np.zeros((*shape, acting.inputs.shape[2]), np.float32)
        actions = np.zeros((self.seeds, acting.head.parts, shape[1]), acting.head.dtype).mT
        records = self.inputs, actions, np.zeros(shape, np.float32)
        by_step = zip(*(np.split(record, steps, axis=1) for record in records), strict=True)
        self._records = [(inputs, (drawn, chances)) for inputs, drawn, chances in by_step]
        self.rewards = np.zeros((steps, self.seeds * self.copies, users))
        self.terminated, self.ended, self.present = np.zeros((3, *self.rewards.shape[:2]), bool)
        tensors: Any = *map(torch.from_numpy, records), *(batch_last(*shape, size) for size in (users, users, users, 1))
        self.rollout = Rollout(*tensors, envs=self.copies, memory={})  # type: ignore[misc]
        self._results = [tensor.numpy() for tensor in tensors[3:]]
        self.rollout.context = self.rollout.inputs[..., acting.observer.columns["context"]]
        self.rollout.present = None if self.envs.present() is None else batch_last(*shape, 1)[..., 0]

    def collect(
        self, steps: int, progress: Progress, logit_bonus: Callable[[np.ndarray], np.ndarray] | None = None
    ) -> Rollout | None:
        """`None` if the run was interrupted on the way. `logit_bonus(inputs)` is added to the actor's logits."""
        if steps != self.steps:
            self._allocate(steps)
        acting, envs, episodes, inputs = self.acting, self.envs, self.envs.episodes, self.acting.inputs
        episodes.begin_rollout()
        acting.scaling = self.normaliser.scaling.copy()  # One scale for a whole rollout.
        acting.observer.hold(episodes)
        normalise(inputs, episodes.features, acting.scaling)
        states, lasts, present = [], {}, EVERYONE
        self.terminated[:] = self.ended[:] = False
        for step, (kept_inputs, acting.records) in enumerate(self._records):
            if progress.interrupted:
                return None
            kept_inputs[...] = inputs
            if self.is_recurrent:
                states.append((acting.memory.state, self.critic.state))
                self.critic.step(inputs)
            if self.rollout.present is not None:
                self.present[step], present = envs.present(), self.present[step]
            actions = acting.act(envs.action_mask(), logit_bonus(inputs) if logit_bonus else None)
            if acting.barred is not None or self.rollout.barred is not None:
                self._keep_barred(step)
            observations, self.rewards[step], terminated, ended = envs.step(actions)
            if restarts := ended is not envs.nobody and np.count_nonzero(ended):
                self.terminated[step], self.ended[step] = terminated, ended
            acting.see(observations)
            self.normaliser.update(episodes.features, present)
            if restarts or step == steps - 1:  # After any other step, the next observation is the next item's.
                lasts[step] = inputs.copy(), self.critic.state
            if restarts:
                acting.memory.forget(ended)
                self.critic.forget(ended)
                if (observations := envs.restart(ended)) is not None:
                    acting.see(observations)
        return self._valued(states, lasts)

    def _keep_barred(self, step: int) -> None:
        barred = self.rollout.barred
        if barred is None:
            barred = batch_last(*self.inputs.shape[:2], self.acting.head.outputs).bool()
            self.rollout = replace(self.rollout, barred=barred)
        barred.numpy()[:, step * self.copies :][:, : self.copies] = (
            False if self.acting.barred is None else self.acting.barred
        )

    def _valued(self, states: list[tuple[Tensor, Tensor]], lasts: dict[int, tuple[np.ndarray, Tensor]]) -> Rollout:
        rollout, copies, state, last_state = self.rollout, self.copies, None, None
        paid, values, next_values, ended = self._results
        rewards, terminated = self.by_item(self.rewards), self.by_item(self.terminated)
        present = EVERYONE if rollout.present is None else self.by_item(self.present)
        self.scale.update(rewards.reshape(terminated.size, -1), terminated.ravel(), present.ravel())
        paid[:], ended[..., 0] = rewards, self.by_item(self.ended)
        if self.is_recurrent:
            keeps = 1 - rollout.ended[..., 0].roll(copies, 1)
            keeps[:, :copies] = 1
            actor_state, state = (torch.cat(each, 1) for each in zip(*states, strict=True))
            rollout = replace(rollout, memory={"actor": actor_state, "critic": state, "keeps": keeps.to(state.device)})
            last_state = torch.cat([one for _, one in lasts.values()], 1)
        values[:] = self.critic.run(self.inputs, state)[0]
        next_values[:, :-copies] = values[:, copies:]
        last_values = self.critic.run(np.concatenate([inputs for inputs, _ in lasts.values()], 1), last_state)[0]
        for place, step in enumerate(lasts):
            next_values[:, step * copies : (step + 1) * copies] = last_values[:, place * copies : (place + 1) * copies]
        if np.count_nonzero(terminated):
            next_values *= ~terminated[..., None]
        if rollout.present is not None:
            rollout.present.numpy()[:] = present
            paid[~present] = values[~present] = next_values[~present] = 0
        return rollout

    def by_item(self, record: np.ndarray) -> np.ndarray:
        """(T, S * E, ...) -> (S, N, ...)"""
        return record.reshape(self.steps, self.seeds, -1).swapaxes(0, 1).reshape(self.seeds, -1, *record.shape[2:])


def minibatch_items(items: int, envs: int, length: int, count: int, epochs: int, streams: np.ndarray) -> np.ndarray:
    """(M, S, B) indices that deal a rollout, in each epoch, into `count` minibatches of whole sequences of steps."""
    sequences = np.arange(items).reshape(-1, length, envs)[:, 0].ravel()
    orders, count = np.tile(sequences, (epochs, len(streams), 1)), min(count, len(sequences))
    for order in orders:
        shuffle(order, streams)
    firsts = orders[..., : len(sequences) // count * count].reshape(epochs, len(streams), count, 1, -1).swapaxes(1, 2)
    return np.ascontiguousarray(firsts + envs * np.arange(length)[:, None]).reshape(epochs * count, len(streams), -1)
