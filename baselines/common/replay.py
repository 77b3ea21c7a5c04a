"""Each seed's replay memory, with n-step sampling straight into the networks' inputs.

A slot holds a state's features, the discounted rewards of up to n steps from it, and the four fields
below. An episode's last state has a slot of its own, whose REACH is 0.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from baselines.common.batches import Batch, batch_last
from baselines.common.scales import normalise_into
from fair_envs.core.streams import below, scramble
from fair_envs.support.jit import inline, lean_kernel

DISCOUNT, REACH, ACTION, CELL = range(-4, 0)
"""The bootstrap's discount, how many slots ahead its state is, the action, and its cell of `visits`."""
COUNT, LATEST, LISTED = range(3)
"""The rows of `visits`: how often each cell was tried, its latest slot, and the cells in order of discovery."""
_VISIT_CELLS = 2**14


@dataclass
class QBatch(Batch):
    """Replayed transitions, which the next batch overwrites. S is seeds, B the batch, F inputs and D users."""

    inputs: Tensor
    """(S, B, F), standardised."""
    actions: Tensor
    """(S, B), counted from 0."""
    rewards: Tensor
    """(S, B, D), in the env's units, summed with discounts over up to `n_step` steps."""
    discounts: Tensor
    """(S, B, 1): γ for each of those steps, or 0 after the episode has terminated."""
    next_inputs: Tensor
    """(S, B, F)"""
    visits: Tensor
    """(S, B, 1): with discrete observations, how often the action has been tried in this state."""
    weights: Any = None
    """(S, B, D): for SteeredDQN, each transition's weights on the users, which its inputs also hold."""


class Replay:
    """With `observed` features that identify a discrete state, each state and action hashes to a cell of `visits`."""

    def __init__(
        self, seeds: int, capacity: int, features: int, users: int, observed: int, gamma: float, n_step: int
    ) -> None:
        self.observed, self.gamma, self.n_step, self.users = observed, gamma, n_step, users
        self.slots = np.zeros((seeds, capacity, features + users + 4), np.float32)
        self.heads = np.full(seeds, -1)
        """How many slots each seed has used before its newest."""
        self.visits = np.zeros((seeds, 3, _VISIT_CELLS + 1 if observed else 2), np.int32)
        """The last column of LISTED is the number of cells discovered."""
        self._buffers: dict[tuple[int, int], tuple[tuple, QBatch]] = {}

    def begin(self, rows: np.ndarray, features: np.ndarray) -> None:
        """Start an episode for the seeds that the mask selects."""
        _begin(self.slots, self.heads, rows, features)

    def add(
        self, policy: np.ndarray, actions: np.ndarray, rewards: np.ndarray, features: np.ndarray, terminated: np.ndarray
    ) -> None:
        """Record every seed's step to `features`.

        An action that `policy` (S, A) would never take ends the earlier steps' sums (Watkins, 1989), so that what
        exploring costs is not charged to them.
        """
        memory = self.slots, self.heads, self.visits
        _add(*memory, policy, actions, rewards, features, terminated, self.observed, self.gamma, self.n_step)

    def prefer_untried(self, features: np.ndarray, choices: int, streams: np.ndarray, actions: np.ndarray) -> None:
        """Replace a seed's action by one that it has never tried in this state, if there is one."""
        _prefer_untried(self.visits, features, self.observed, choices, streams, actions)

    def sample(self, size: int, width: int, scaling: np.ndarray, streams: np.ndarray, balanced: float = 0.0) -> QBatch:
        """Inputs get `width` columns. The share `balanced` draws every tried state and action alike."""
        if self.heads[0] < 1:
            raise ValueError("the replay is empty: call learn first")
        if (size, width) not in self._buffers:
            seeds = len(self.heads)
            inputs, next_inputs = torch.zeros(2, seeds, size, width, dtype=torch.float32, device="cpu")
            rewards, discounts, visits = (batch_last(seeds, size, columns) for columns in (self.users, 1, 1))
            fields = [
                inputs,
                torch.from_numpy(np.zeros((seeds, size), np.int64)),
                rewards,
                discounts,
                next_inputs,
                visits,
            ]
            self._buffers[size, width] = tuple(field.numpy() for field in fields), QBatch(*fields)
        arrays, batch = self._buffers[size, width]
        _sample(self.slots, self.heads, self.visits, streams, scaling, balanced if self.observed else 0.0, *arrays)
        return batch

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_buffers": {}}  # A copy would part the arrays from their tensors.

    def state(self) -> dict[str, np.ndarray]:
        used = self.slots[:, : self.heads.max() + 1]
        return {"slots": used, "heads": self.heads, "visits": self.visits}

    def is_sound(self, actions: int) -> bool:
        """Whether every index that the kernels would follow is in range."""
        indices = self.state()["slots"][..., REACH:]
        capacity, cells = self.slots.shape[1], self.visits.shape[2]
        checks = [
            (indices, [capacity, actions, cells]),
            (self.visits[:, LATEST], capacity),
            (self.visits[:, LISTED], cells),
        ]
        return self.heads.min() >= -1 and all(((values >= 0) & (values < limit)).all() for values, limit in checks)


@inline
def _append(slots: np.ndarray, heads: np.ndarray, seed: int, features: np.ndarray) -> None:
    heads[seed] += 1
    slot = slots[seed, heads[seed] % slots.shape[1]]
    for column in range(len(slot)):
        slot[column] = features[seed, column] if column < features.shape[1] else 0


@inline
def _cell(features: np.ndarray, observed: int, action: int, table: np.ndarray) -> int:
    bits = np.uint64(0)
    for column in range(observed):
        if features[column]:
            bits += scramble(np.uint64(np.float32(features[column]).view(np.uint32)) + np.uint64(column << 32))
    return (np.int64(bits >> np.uint64(2)) + action) % (table.shape[1] - 1)


@lean_kernel
def _prefer_untried(
    visits: np.ndarray, features: np.ndarray, observed: int, choices: int, streams: np.ndarray, actions: np.ndarray
) -> None:
    for seed in range(len(actions)):
        first, untried = _cell(features[seed], observed, 0, visits[seed]), 0
        for action in range(choices):
            if visits[seed, COUNT, (first + action) % (visits.shape[2] - 1)] == 0:
                untried += 1
                if below(streams, seed, untried) == 0:
                    actions[seed] = action


@lean_kernel
def _begin(slots: np.ndarray, heads: np.ndarray, rows: np.ndarray, features: np.ndarray) -> None:
    for seed in range(len(heads)):
        if rows[seed]:
            _append(slots, heads, seed, features)


@lean_kernel
def _add(
    slots: np.ndarray,
    heads: np.ndarray,
    visits: np.ndarray,
    policy: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    features: np.ndarray,
    terminated: np.ndarray,
    observed: int,
    gamma: float,
    n_step: int,
) -> None:
    capacity, width = slots.shape[1], features.shape[1]
    for seed in range(len(heads)):
        newest, table = slots[seed, heads[seed] % capacity], visits[seed]
        cell = _cell(newest, observed, actions[seed], table)
        if table[COUNT, cell] == 0:
            table[LISTED, table[LISTED, -1]] = cell
            table[LISTED, -1] += 1
        table[COUNT, cell] += 1
        table[LATEST, cell] = heads[seed] % capacity
        newest[DISCOUNT], newest[ACTION], newest[CELL] = 1, actions[seed], cell
        for back in range(min(n_step, heads[seed] + 1) if policy[seed, actions[seed]] > 0 else 1):
            slot = slots[seed, (heads[seed] - back) % capacity]
            if slot[REACH] != back:
                break
            for user in range(rewards.shape[1]):
                slot[width + user] += slot[DISCOUNT] * rewards[seed, user]
            slot[DISCOUNT] *= 0.0 if terminated[seed] else gamma
            slot[REACH] += 1
        _append(slots, heads, seed, features)


@lean_kernel
def _sample(
    slots: np.ndarray,
    heads: np.ndarray,
    visits: np.ndarray,
    streams: np.ndarray,
    scaling: np.ndarray,
    balanced: float,
    inputs: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    discounts: np.ndarray,
    next_inputs: np.ndarray,
    counts: np.ndarray,
) -> None:
    capacity, width, batch = slots.shape[1], scaling.shape[2], actions.shape[1]
    for seed in range(len(heads)):
        memory, table, filled = slots[seed], visits[seed], min(heads[seed] + 1, capacity)
        # Drawing first lets the processor fetch the scattered slots at the same time.
        for item in range(batch):
            index = below(streams, seed, filled)
            if item < balanced * batch:
                index = table[LATEST, table[LISTED, below(streams, seed, table[LISTED, -1])]]
            while memory[index, REACH] == 0:
                index = below(streams, seed, filled)
            actions[seed, item] = index
        for item in range(batch):
            slot = memory[actions[seed, item]]
            later = actions[seed, item] + int(slot[REACH])
            normalise_into(inputs[seed, item], slot, scaling[seed])
            normalise_into(next_inputs[seed, item], memory[later - capacity * (later >= capacity)], scaling[seed])
            for user in range(rewards.shape[2]):
                rewards[seed, item, user] = slot[np.uint64(width + user)]
            discounts[seed, item, 0], counts[seed, item, 0] = slot[DISCOUNT], table[COUNT, int(slot[CELL])]
            actions[seed, item] = slot[ACTION]
