"""Long queues, for which all of a network's signals are charged together.

A long queue blocks other junctions, and the vehicles that it holds there count for other signals. A signal that paid
only for its own vehicles would gain by letting such a queue stand. The queue is also so large that one action's effect
on it is lost in a critic's error, unless only its change is paid for.
"""

from typing import Any

import numpy as np

from fair_envs.envs.traffic.network.layout import Layout
from fair_envs.support.jit import routine
from fair_envs.support.options import number, plain

LONG_QUEUE = 10
"""The vehicles on the way to one approach beyond which the rest are its overflow, by default."""
CHARGED_STEPS = 10
"""A vehicle that joins an overflow costs this many steps' waiting at once, and gives them back when it leaves."""


class Overflow:
    """Each env's vehicles beyond the first `long_queue` of each approach. `None` is no limit."""

    def __init__(self, num_envs: int, layout: Layout, users: int, long_queue: Any, step_seconds: int) -> None:
        is_off = long_queue is None or plain(long_queue) == "none"
        self.most_seconds = np.inf if is_off else step_seconds * number("long_queue", long_queue, 1, 10**6)
        self.approaches = layout.target_approaches
        self.kept = np.ones((num_envs, len(layout.approaches) + 1))
        """The part of each approach's waiting in the last step that is not overflow."""
        self.seconds = np.zeros((num_envs, 2, users + 1))
        """The waiting in overflows over the last step and the one before, by user. The last column is for no user."""

    def charge(self, prices: np.ndarray) -> np.ndarray:
        """(N, 1): what every signal is paid, given the reward (N, users) for a second of each user's waiting."""
        growth = self.seconds[:, 0, :-1] - self.seconds[:, 1, :-1]
        return CHARGED_STEPS * (growth * prices).sum(axis=1, keepdims=True)


@routine
def measure_overflow(
    waited: np.ndarray, owners: np.ndarray, approaches: np.ndarray, most: float, kept: np.ndarray, seconds: np.ndarray
) -> None:
    """Bring one env's `kept` and `seconds` up to date with a step's `waited` seconds, by target and kind."""
    for user in range(seconds.shape[1]):
        seconds[0, user], seconds[1, user] = 0, seconds[0, user]
    for approach in range(len(kept)):
        kept[approach] = 0
    for target in range(len(approaches)):
        for kind in range(waited.shape[1]):
            kept[np.uint64(approaches[target])] += waited[target, kind]
    is_long = False
    for approach in range(len(kept)):
        is_long |= kept[approach] > most
        kept[approach] = most / kept[approach] if kept[approach] > most else 1
    for target in range(len(approaches) * is_long):
        for kind in range(waited.shape[1]):
            seconds[0, owners[target, kind]] += (1 - kept[approaches[target]]) * waited[target, kind]
