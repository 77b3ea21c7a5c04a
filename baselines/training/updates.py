"""From a loss to each network's gradient, by autograd or by a replay."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from baselines.kernels.tape import Replayed, is_recording, recheck_recordings, watch
from baselines.networks.mlp import Network


def gradients_of(loss: Tensor, networks: Mapping[str, Network]) -> dict[str, Tensor]:
    """For each network that the (S,) loss used. Any other parameter is left with its `grad`."""
    weights = [network.weights for network in networks.values()]
    if is_recording():  # `backward` would copy each gradient.
        found = torch.autograd.grad(loss, weights, torch.ones_like(loss), allow_unused=True)
    else:
        loss.backward(torch.ones_like(loss))
        found = tuple(part.grad for part in weights)
        for part in weights:
            part.grad = None
    return {name: gradient for name, gradient in zip(networks, found, strict=True) if gradient is not None}


class Updates:
    """What one `learn` keeps about its updates: the recordings that it replays, and what its loss logged."""

    def __init__(self) -> None:
        self.replays, self.logs = False, False
        self.recordings: dict[str, Replayed] = {}
        self.minibatch: Any = None
        self.kind_of_minibatch: list[Any] = []
        self.logged: dict[str, deque[np.ndarray]] = defaultdict(partial(deque, maxlen=16))

    def __reduce__(self) -> tuple:
        return Updates, ()  # A copy made by a callback must not replay into the agent that is learning.

    @contextmanager
    def during_a_run(self, replays: bool, logs: bool) -> Iterator[None]:
        self.replays, self.logs = replays, logs
        try:
            yield
            for recording in self.recordings.values():
                recording.verify()
        finally:
            vars(self).update(vars(Updates()))

    def replayed(self, function: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """A function of a batch, from a recording under its name if the run replays."""
        if self.replays and function.__name__ not in self.recordings:
            self.recordings[function.__name__] = Replayed(function)
        return self.recordings[function.__name__] if self.replays else function

    def minibatches(self, whole: Any, items: np.ndarray) -> Iterator[Any]:
        """`whole.split(items)`. A replay reads one batch's memory, so there each minibatch goes straight into it."""
        if not self.replays or whole.memory:
            return whole.split(items)
        others = [x.shape[2:] if isinstance(x, Tensor) else x for x in vars(whole).values()]
        if (kind := [type(whole), items.shape[1:], others]) != self.kind_of_minibatch:
            self.kind_of_minibatch, self.minibatch = kind, next(whole.split(items[:1]))
        return whole.refill(self.minibatch, items)

    def discard(self) -> None:
        self.recordings = {}

    def recheck(self, replays: bool) -> None:
        """Outside code has run, so the recordings are dropped, or checked before their next use."""
        self.replays, self.recordings = replays, self.recordings if replays else {}
        recheck_recordings()

    def log(self, name: str, value: Tensor) -> None:
        if self.logs:
            kept = self.logged[name]
            watch(lambda array: kept.append(array.copy()), value)

    def take_log(self, seeds: int) -> dict[str, np.ndarray]:
        """(S,) means of what was logged since the last call, over at most the latest 16 updates."""
        means = {}
        for name, kept in self.logged.items():
            if kept:
                each = (x.reshape(seeds, -1).mean(1) if x.ndim else np.full(seeds, x) for x in kept)
                means[name] = np.asarray(sum(each)) / len(kept)  # In one order, for any number of seeds.
                kept.clear()
        return means
