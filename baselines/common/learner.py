"""An agent's networks, and how a loss updates them."""

import inspect
import zlib
from abc import ABC, abstractmethod
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from math import prod
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from baselines.common.optimiser import Adam
from baselines.common.scales import RewardScale
from baselines.kernels.tape import Replayed, is_recording, watch
from baselines.networks import MLP, Network
from baselines.stacked import Stacked

MAX_BYTES = 16 * 2**30
_OUTSIDE_THE_LOSS = {
    "__init__",
    "build",
    "choose",
    "estimate_returns",
    "fits",
    "learning_rate",
    "user_weights",
    "weights",
}


class Learner(ABC):
    """The part of `Agent` that knows nothing of envs."""

    static_loss = True
    """A promise that the loss runs the same tensor operations at every update, and does nothing else.

    It is then recorded and replayed, which is faster. A subclass that overrides a part of it must promise again.
    """
    _gradients: Callable[[Any], dict[str, Tensor]] | None = None
    _log: dict[str, deque[np.ndarray]] | None = None
    config: Any
    network: Any = None
    """A subclass's own default for `network=`."""
    networks: dict[str, Network]
    optimisers: dict[str, Adam]
    seeds: tuple[int, ...]
    learners: tuple[int, ...]
    """The seed behind each row of a network. A team whose agents have weights of their own has several a seed."""
    device: torch.device
    scale: RewardScale
    steps = planned_steps = 0

    @abstractmethod
    def loss(self, batch: Any) -> Tensor:
        """One number for each seed, which autograd differentiates."""

    def add_network(
        self,
        name: str,
        inputs: int,
        shape: int | tuple[int, ...],
        *,
        units: np.ndarray | None = None,
        dueling: bool = False,
        batch: int = 1,
    ) -> Network:
        """A network for every seed, which `update` trains and `save` keeps: (S, B, inputs) -> (S, B, *shape).

        With `units=self.scale.units` its outputs are the users' values. `batch` is the largest B, for the memory limit.
        """
        shape = shape if isinstance(shape, tuple) else (int(shape),)
        salt = {"q": 0, "actor": 1, "critic": 2}.get(name, zlib.crc32(name.encode()))
        network: Any
        if self.network is None:
            sizes = [inputs, *[self.config.hidden] * self.config.layers, prod(shape)]
            self.refuse_memory(20 * int(np.dot(sizes[:-1], sizes[1:])) + 16 * batch * sum(sizes))
            network = MLP(inputs, shape, self.learners, self.config.hidden, self.config.layers, units, dueling, salt)
        else:
            build = partial(Stacked, self.network, inputs, shape, dueling=dueling, salt=salt)
            one = build(self.seeds[:1], None if units is None else units[:1])
            self.refuse_memory(24 * one.weights.numel() + 16 * batch * (inputs + prod(shape)))
            network = build(self.learners, units)
            network.is_pure &= self.static_loss
        self.networks[name] = network.to(self.device)
        self.optimisers[name] = Adam(network.weights)
        return network

    def update(self, batch: Any) -> None:
        """One step down `loss(batch)`, for every network that the loss used."""
        gradients = self._gradients(batch) if self._gradients else self.gradients(batch)
        for name, gradient in gradients.items():
            self.optimisers[name].step(
                self.networks[name], gradient, self.learning_rate(name), self.config.max_grad_norm
            )

    def gradients(self, batch: Any) -> dict[str, Tensor]:
        """Of `loss(batch)`, for each network that it used. A parameter of your own is left with its `grad`."""
        loss = self.loss(batch)
        if not isinstance(loss, Tensor) or loss.shape != (len(self.learners),):
            given = tuple(loss.shape) if isinstance(loss, Tensor) else type(loss).__name__
            raise ValueError(
                f"loss must give a tensor with one number for each seed, ({len(self.learners)},), not {given}"
            )
        weights = {name: network.weights for name, network in self.networks.items()}
        if is_recording():  # `backward` would copy each gradient.
            found = torch.autograd.grad(
                self.log("loss", loss), [*weights.values()], torch.ones_like(loss), allow_unused=True
            )
        else:
            self.log("loss", loss).backward(torch.ones_like(loss))
            found = tuple(part.grad for part in weights.values())  # type: ignore[misc]
            for part in weights.values():
                part.grad = None
        return {name: gradient for name, gradient in zip(weights, found, strict=True) if gradient is not None}

    def replayed(self, function: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """A function of a batch, replayed from a recording where `static_loss` and the networks allow it."""
        is_static = self.static_loss and not _overrides_the_loss(type(self))
        can_replay = all(network.can_replay() for network in self.networks.values())
        return Replayed(function) if is_static and can_replay else function

    def learning_rate(self, network: str) -> float:
        return self.config.learning_rate * self.remaining

    def value_loss(self, values: Tensor, targets: Tensor) -> Tensor:
        """(S,): the mean Huber loss, or half the squared error, of (S, B, D) values, in each seed's unit of value."""
        if values.shape != targets.shape:
            raise ValueError(f"the target has shape {tuple(targets.shape)}, but the values have {tuple(values.shape)}")
        unit = self.scale.unit(self.device)
        threshold = 1.0 if self.config.huber else torch.inf
        return functional.huber_loss(values.mT / unit, targets.mT / unit, "none", threshold).mean((1, 2))

    def log(self, name: str, value: Tensor) -> Tensor:
        """Show a tensor with the seeds first to callbacks and TensorBoard, as its mean. Returns it unchanged."""
        if self._log is not None:
            kept = self._log[name]
            watch(lambda array: kept.append(array.copy()), value)
        return value

    def take_log(self) -> dict[str, np.ndarray]:
        """(S,) means of what was logged since the last call, over at most the latest 16 updates."""
        seeds, means = len(self.seeds), {}
        for name, kept in (self._log or {}).items():
            if kept:
                means[name] = np.mean([x.reshape(seeds, -1).mean(1) if x.ndim else np.full(seeds, x) for x in kept], 0)
                kept.clear()
        return means

    def refuse_memory(self, bytes_per_seed: int) -> None:
        needed = bytes_per_seed * len(self.learners)
        if needed > MAX_BYTES:
            raise ValueError(
                f"these settings need {needed / 2**30:,.0f} GB, and the limit is {MAX_BYTES // 2**30}: "
                "use fewer seeds at once, or a smaller network, batch or replay_size"
            )

    @property
    def remaining(self) -> float:
        """The share of the planned training that is left, which drives every schedule."""
        return 1 - self.steps / max(self.planned_steps, 1)

    @property
    def diverged(self) -> list[int]:
        """The seeds whose networks are no longer finite."""
        finite = np.all([network.weights.isfinite().all(1).tolist() for network in self.networks.values()], axis=0)
        by_seed = finite.reshape(len(self.seeds), -1).all(axis=1)
        return [seed for seed, healthy in zip(self.seeds, by_seed, strict=True) if not healthy]

    @contextmanager
    def updating(self, logs: bool) -> Iterator[None]:
        """For the length of one `learn`."""
        self._gradients = self.replayed(self.gradients)
        self._log = defaultdict(partial(deque, maxlen=16)) if logs else None
        try:
            yield
        finally:
            self._gradients = self._log = None

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_gradients": None}  # A copy made by a callback must not replay into this agent.


def _overrides_the_loss(agent: type) -> bool:
    """Whether a user's class replaces a method that a loss may call, without promising `static_loss`."""
    shipped = [cls for cls in agent.__mro__ if cls.__module__.startswith("baselines.") or cls in (ABC, object)]
    return any(
        name not in _OUTSIDE_THE_LOSS and any(name in vars(parent) for parent in shipped)
        for cls in agent.__mro__
        if cls not in shipped and not vars(cls).get("static_loss")
        for name, value in vars(cls).items()
        if inspect.isroutine(value) or isinstance(value, property)
    )
