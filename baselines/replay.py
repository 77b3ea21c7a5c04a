"""Each seed's replay memory, with n-step sampling straight into the networks' inputs.

A slot holds a state's features, the discounted rewards of up to n steps from it, and the four fields
below. An episode's last state has a slot of its own, whose REACH is 0.
"""

import numpy as np

from baselines.scales import normalise_into
from fair_envs.core.streams import below, scramble
from fair_envs.support.jit import inline, lean_kernel

DISCOUNT, REACH, ACTION, CELL = range(-4, 0)
"""The bootstrap's discount, how many slots ahead its state is, the action, and its cell of `visits`."""
COUNT, LATEST, LISTED = range(3)
"""The rows of `visits`: how often each cell was tried, its latest slot, and the cells in order of discovery."""
_VISIT_CELLS = 2**14


class Replay:
    """With discrete observations, each state and action hashes to a cell of `visits`."""

    def __init__(self, seeds: int, capacity: int, features: int, users: int, counts_visits: bool) -> None:
        self.slots = np.zeros((seeds, capacity, features + users + 4), np.float32)
        self.heads = np.full(seeds, -1)
        """How many slots each seed has used before its newest."""
        self.visits = np.zeros((seeds, 3, _VISIT_CELLS + 1 if counts_visits else 2), np.int32)
        """The last column of LISTED is the number of cells discovered."""

    def state(self) -> dict[str, np.ndarray]:
        used = self.slots[:, : self.heads.max() + 1]
        return {"replay.slots": used, "replay.heads": self.heads, "replay.visits": self.visits}

    def is_sound(self, actions: int) -> bool:
        """Whether every index that the kernels would follow is in range."""
        indices = self.state()["replay.slots"][..., REACH:]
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
    for column in range(observed if table.shape[1] > 2 else 0):
        if features[column]:
            bits += scramble(np.uint64(np.float32(features[column]).view(np.uint32)) + np.uint64(column << 32))
    return (np.int64(bits >> np.uint64(2)) + action) % (table.shape[1] - 1)


@lean_kernel
def prefer_untried(
    visits: np.ndarray, features: np.ndarray, observed: int, choices: int, streams: np.ndarray, actions: np.ndarray
) -> None:
    """Replace a seed's action by one that it has never tried in this state, if there is one."""
    for seed in range(len(actions)):
        first, untried = _cell(features[seed], observed, 0, visits[seed]), 0
        for action in range(choices):
            if visits[seed, COUNT, (first + action) % (visits.shape[2] - 1)] == 0:
                untried += 1
                if below(streams, seed, untried) == 0:
                    actions[seed] = action


@lean_kernel
def begin(slots: np.ndarray, heads: np.ndarray, rows: np.ndarray, features: np.ndarray) -> None:
    """Start an episode in the rows that the mask selects."""
    for seed in range(len(heads)):
        if rows[seed]:
            _append(slots, heads, seed, features)


@lean_kernel
def add(
    slots: np.ndarray,
    heads: np.ndarray,
    visits: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    features: np.ndarray,
    terminated: np.ndarray,
    observed: int,
    gamma: float,
    n_step: int,
) -> None:
    """Record a step to `features`, whose first `observed` columns identify a state."""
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
        for back in range(min(n_step, heads[seed] + 1)):
            slot = slots[seed, (heads[seed] - back) % capacity]
            if slot[REACH] != back:
                break
            for user in range(rewards.shape[1]):
                slot[width + user] += slot[DISCOUNT] * rewards[seed, user]
            slot[DISCOUNT] *= 0.0 if terminated[seed] else gamma
            slot[REACH] += 1
        _append(slots, heads, seed, features)


@lean_kernel
def sample(
    slots: np.ndarray,
    heads: np.ndarray,
    visits: np.ndarray,
    streams: np.ndarray,
    scaling: np.ndarray,
    deviation: np.ndarray,
    novelty: float,
    balanced: float,
    inputs: np.ndarray,
    next_inputs: np.ndarray,
    actions: np.ndarray,
    returns: np.ndarray,
) -> None:
    """Fill (S, B, ...) batches. A row of `returns` (S * B, D + 1) gets the rewards, then the discount."""
    capacity, width, batch = slots.shape[1], scaling.shape[2], actions.shape[1]
    for seed in range(len(heads)):
        memory, table, filled = slots[seed], visits[seed], min(heads[seed] + 1, capacity)
        # Drawing first lets the processor fetch the scattered slots at the same time.
        for item in range(batch):
            index = below(streams, seed, filled)
            if item < balanced * batch:  # Every state and action alike, however rarely it was tried.
                index = table[LATEST, table[LISTED, below(streams, seed, table[LISTED, -1])]]
            while memory[index, REACH] == 0:
                index = below(streams, seed, filled)
            actions[seed, item] = index
        for item in range(batch):
            slot, total = memory[actions[seed, item]], returns[seed * batch + item]
            later = actions[seed, item] + int(slot[REACH])
            normalise_into(inputs[seed, item], slot, scaling[seed])
            normalise_into(next_inputs[seed, item], memory[later - capacity * (later >= capacity)], scaling[seed])
            bonus = novelty * deviation[seed] / np.sqrt(table[COUNT, int(slot[CELL])]) if novelty else 0.0
            for user in range(len(total) - 1):
                total[user] = slot[np.uint64(width + user)] + bonus
            total[-1], actions[seed, item] = slot[DISCOUNT], slot[ACTION]
