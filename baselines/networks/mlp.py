"""Networks with a leading seed axis, so that one call serves every seed: (S, B, inputs) -> (S, B, *shape).

A network has one parameter, `weights` (S, P). Each seed's row is clipped, saved and checked for NaN alone.
"""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from math import prod
from typing import Any, Protocol, Self, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from baselines import kernels
from baselines.kernels.tape import in_numpy

MOST_ACTING_ROWS = 256
_MOST_CALLS, _NO_CALL = 4, (None,) * 5
Array = TypeVar("Array", Tensor, np.ndarray)


class Outputs(Protocol):
    """What an actor or a critic is to the rest: a network, or several that act as one."""

    inputs: int
    outputs: int
    state_size: int
    weights: Any

    def __call__(self, inputs: Tensor, /) -> Tensor: ...

    def predict(self, inputs: np.ndarray) -> np.ndarray: ...


def leading(inputs: Array, network: Outputs) -> Array:
    """As many of the first inputs as the network takes. A central critic takes more than its actor."""
    return inputs if inputs.shape[2] == network.inputs else inputs[..., : network.inputs]


def as_values(outputs: Tensor, units: Tensor, shape: tuple[int, ...]) -> Tensor:
    """Outputs (S, B, K) as values (S, B, *shape) in the env's own units, given `RewardScale.units` (S, D + 1).

    Outputs beyond the shape are the state's values of a dueling network (Wang et al., 2016, equation 9).
    """
    (seeds, batch, width), users = outputs.shape, shape[-1]
    parts = outputs.reshape(seeds, batch, width // users, users)
    if width > prod(shape):
        advantages, state = parts.split_with_sizes([width // users - 1, 1], 2)
        parts = advantages + (state - advantages.mean(2, keepdim=True))
    offsets, unit = units.view(seeds, 1, 1, -1).split_with_sizes([users, 1], 3)
    return torch.addcmul(offsets, unit, parts).reshape(seeds, batch, *shape)


class Network(nn.Module, ABC):
    """With `units`, the outputs are values whose last axis is the users. The array is read afresh at every call."""

    weights: Any
    state_size = 0
    """The numbers that a recurrent network carries from step to step."""

    def __init__(
        self, inputs: int, shape: tuple[int, ...], seeds: int, units: np.ndarray | None, dueling: bool
    ) -> None:
        super().__init__()
        self.inputs, self.shape, self.outputs = inputs, shape, prod(shape)
        self.raw_outputs = self.outputs + shape[-1] * dueling
        self.units = np.zeros((seeds, 0)) if units is None else units
        self._array: tuple[int, Any] = 0, None

    @abstractmethod
    def module(self, index: int = 0) -> nn.Module:
        """A copy of one seed's network as an ordinary module, without the scaling of values."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """What a checkpoint records, to notice that it is loaded into another network."""

    @property
    @abstractmethod
    def fork_safe(self) -> bool:
        """Whether its seeds may train apart."""

    @abstractmethod
    def can_replay(self) -> bool:
        """Whether its operations can be recorded once and replayed."""

    def hold(self, weights: Tensor) -> None:
        """Make these the `weights`, with zeros to a whole cache line, so that every seed's row starts on one."""
        self.weights = nn.Parameter(nn.functional.pad(weights, (0, -weights.shape[1] % 16)))
        vars(self)["weights"] = self.weights  # A module's own lookup costs as much as a small forward pass.

    def shaped(self, outputs: Tensor) -> Tensor:
        if not self.units.size:
            return outputs.unflatten(2, self.shape)
        return as_values(outputs, in_numpy(lambda: self.units).to(outputs), self.shape)

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        """The outputs as a NumPy array, for acting."""
        with torch.no_grad():
            return self(torch.from_numpy(inputs).to(self.weights.device)).cpu().numpy()

    def array(self) -> np.ndarray:
        """The weights' own memory. Making the view anew would cost as much as a small forward pass."""
        weights = self.weights
        if weights.data_ptr() != self._array[0]:
            self._array = weights.data_ptr(), weights.detach().numpy()
        return self._array[1]

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_array": (0, None)}

    def frozen_copy(self) -> Self:
        """A copy that takes no gradient, and shares the values' units."""
        return copy.deepcopy(self, {id(self.units): self.units}).requires_grad_(False)

    def of_seed(self, index: int | list[int]) -> Self:
        """A snapshot of one seed's row, or rows, on the CPU."""
        rows = np.atleast_1d(index).tolist()
        own = {id(whole): whole[rows].detach().cpu() for whole in self.buffers()}
        own[id(self.weights)] = nn.Parameter(self.weights[rows].detach().cpu(), requires_grad=False)
        return copy.deepcopy(self, {**own, id(self.units): self.units[rows]})


class MLP(Network):
    """The default: `layers` ReLU layers of `hidden` units. On most CPUs it runs as one fused operation."""

    def __init__(
        self,
        inputs: int,
        shape: tuple[int, ...],
        seeds: Sequence[int],
        hidden: int = 64,
        layers: int = 2,
        units: np.ndarray | None = None,
        dueling: bool = False,
        salt: int = 0,
    ) -> None:
        super().__init__(inputs, shape, len(seeds), units, dueling)
        self.sizes = np.array([inputs, *[hidden] * layers, self.raw_outputs])
        self._calls: dict[tuple, Any] = {}
        """`predict`'s calls of the kernel, with their memory, for the latest shapes. Making one costs more than it."""
        self.widths = layers, hidden, self.raw_outputs
        self.layers = list(pairwise(self.sizes.tolist()))
        self.is_small = max(map(prod, self.layers)) <= kernels.LARGEST_LAYER
        self.hold(torch.tensor(np.array([self._initial(seed, salt) for seed in seeds])))

    def _initial(self, seed: int, salt: int) -> np.ndarray:
        random, parts = np.random.RandomState([seed, salt]), []
        for layer, (inputs, outputs) in enumerate(self.layers, 1):
            # A last layer near zero starts from a uniform policy and from the mean value.
            bound = (0.01 if layer == len(self.layers) else 1) / inputs**0.5
            parts += [random.uniform(-bound, bound, inputs * outputs) * 3**0.5, random.uniform(-bound, bound, outputs)]
        return np.concatenate(parts, dtype=np.float32)

    def forward(self, inputs: Tensor) -> Tensor:
        weights, fused = self.weights, self.fused()
        if not fused or inputs.requires_grad or inputs.dtype is not torch.float32:
            return self.in_torch(inputs)
        if weights.requires_grad and torch.is_grad_enabled():
            return fused.Operation.apply(weights, inputs.contiguous(), self)
        return fused.run_on_tensor(self, inputs.contiguous(), False)[0]

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        buffer, weights, outputs, call, _ = self._calls.get(inputs.shape, _NO_CALL)
        if weights is not None and weights is self.array():
            buffer[...] = inputs
            call()
        elif fused := self.fused():
            if inputs.shape[1] > MOST_ACTING_ROWS:
                return fused.run(self, np.ascontiguousarray(inputs, np.float32), False)[0]
            outputs, work, call = fused.run(self, buffer := np.array(inputs, np.float32, order="C"), False)
            if len(self._calls) == _MOST_CALLS:
                self._calls.clear()
            self._calls[inputs.shape] = buffer, self.array(), outputs, call, work
        else:
            return super().predict(inputs)
        return outputs.copy("K")

    def can_replay(self) -> bool:
        return bool(self.fused())

    @property
    def fork_safe(self) -> bool:
        return bool(self.fused())  # Torch's own products round differently for another number of seeds.

    def fused(self) -> Any:
        """The kernel's module, or something false where torch does the work."""
        return self.is_small and self.weights.is_cpu and kernels.fused()

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_calls": {}}

    def in_torch(self, inputs: Tensor) -> Tensor:
        for layer, (matrix, bias) in enumerate(self.matrices()):
            inputs = torch.baddbmm(bias, inputs.relu() if layer else inputs, matrix)
        return self.shaped(inputs)

    def matrices(self) -> list[tuple[Tensor, Tensor]]:
        """Each layer's weights (S, in, out) and bias (S, 1, out), as views."""
        counts = [rows * outputs for inputs, outputs in self.layers for rows in (inputs, 1)]
        parts = self.weights.split([*counts, self.weights.shape[1] - sum(counts)], 1)
        return [
            (parts[2 * n].unflatten(1, sizes), parts[2 * n + 1].unsqueeze(1)) for n, sizes in enumerate(self.layers)
        ]

    def module(self, index: int = 0) -> nn.Module:
        layers: list[nn.Module] = []
        for matrix, bias in self.matrices():
            linear = nn.Linear(matrix.shape[1], matrix.shape[2], device="meta")
            linear.weight, linear.bias = (
                nn.Parameter(part.detach().clone()) for part in (matrix[index].T, bias[index, 0])
            )
            layers += [linear, nn.ReLU()]
        return nn.Sequential(*layers[:-1])

    def describe(self) -> dict[str, Any]:
        return {}
