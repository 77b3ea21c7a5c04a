"""`networks.MLP` and its backward pass as one call each, seed after seed, so that a seed's work stays in the cache.

S is seeds and B the batch. `sizes` holds the layers' widths, and a seed's weights are each layer's (in, out) matrix
and then its bias. Outputs are (S, K, B): torch is slow along a short last axis, so the batch comes last in memory.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from baselines.kernels.lanes import HAS_MASKS
from baselines.kernels.products import multiply, sum_rows, total, transpose
from baselines.kernels.tape import note
from fair_envs.support.jit import inline, lean_kernel

IS_SUITED = HAS_MASKS
Call = Callable[[], Any]
_BLOCK = 128
"""Rows that go through all layers together."""
_spare: list[np.ndarray] = []


class Workspace:
    """Aligned memory that goes back to a pool, because fresh pages would cost more than the arithmetic."""

    def __init__(self, size: int) -> None:
        self.pool = _spare
        self.memory = _spare.pop() if _spare else np.empty(0, np.float32)
        if len(self.memory) < size:
            memory = np.empty(size + 16, np.float32)
            self.memory = memory[-memory.ctypes.data % 64 // 4 :]

    def __del__(self) -> None:
        self.pool.append(self.memory)


@inline
def _matrix(flat: np.ndarray, start: int, rows: int, columns: int) -> np.ndarray:
    return flat[start : start + rows * columns].reshape(rows, columns)


@inline
def _aligned(size: int) -> int:
    return (size + 15) // 16 * 16


@lean_kernel
def forward(
    weights: np.ndarray,
    sizes: np.ndarray,
    inputs: np.ndarray,
    units: np.ndarray,
    memory: np.ndarray,
    keep: bool,
    outputs: np.ndarray,
) -> None:
    """With `keep`, `memory` is left with every seed's activations. `units` (S, D + 1) makes the outputs values."""
    seeds, batch, _ = inputs.shape
    layers, hidden, width = len(sizes) - 2, sizes[1], sizes[-1]
    stride, nothing = _aligned(batch * hidden), _matrix(memory, 0, 0, 0)
    scratch = (seeds if keep else 1) * layers * stride
    last, turned = _matrix(memory, scratch, batch, width), _matrix(memory, scratch + batch * width, width, batch)
    for seed in range(seeds):
        for first in range(0, batch, _BLOCK):
            below, place = inputs[seed, first : first + _BLOCK], 0
            for layer in range(layers + 1):
                rows, columns = sizes[layer], sizes[layer + 1]
                matrix = _matrix(weights[seed], place, rows, columns)
                bias = _matrix(weights[seed], place + rows * columns, 1, columns)
                place += (rows + 1) * columns
                if layer == layers:
                    multiply(below, matrix, bias, nothing, last[first : first + _BLOCK])
                else:
                    start = (seed * layers + layer) * stride + first * hidden if keep else layer * stride
                    above = _matrix(memory, start, len(below), hidden)
                    multiply(below, matrix, bias, above, above)
                    below = above
        if units.size:
            transpose(last, turned)
            _read_values(turned, units[seed], outputs[seed])
        else:
            transpose(last, outputs[seed])


@inline
def _read_values(parts: np.ndarray, units: np.ndarray, values: np.ndarray) -> None:
    """`networks.as_values`. Parts beyond the values' rows are a dueling network's state values."""
    users, rows, batch = len(units) - 1, len(values), values.shape[1]
    unit, share = np.float32(units[users]), np.float32(users / rows)
    duels = len(parts) > rows
    if duels:
        state = parts[rows:].reshape(users * batch)
        for action in range(0, rows, users):
            advantages = parts[action : action + users].reshape(users * batch)
            for item in range(len(state)):
                state[item] -= share * advantages[item]
    for user in range(users):
        offset = np.float32(units[user])
        for row in range(user, rows, users):
            for item in range(batch):
                values[row, item] = offset + unit * (parts[row, item] + (parts[rows + user, item] if duels else 0))


@inline
def _unread_values(slopes: np.ndarray, units: np.ndarray, parts: np.ndarray) -> None:
    """The transpose of `_read_values`. Without units it copies."""
    unit, given, flat = np.float32(units[-1] if len(units) else 1), slopes.reshape(-1), parts.reshape(-1)
    state = flat[len(given) :]
    for item in range(len(given)):
        flat[item] = unit * given[item]
    if len(state):
        share = np.float32(len(state) / len(given))
        state[:] = 0
        for start in range(0, len(given), len(state)):
            action = flat[start : start + len(state)]
            for item in range(len(state)):
                state[item] += action[item]
        for start in range(0, len(given), len(state)):
            action = flat[start : start + len(state)]
            for item in range(len(state)):
                action[item] -= share * state[item]


@lean_kernel
def backward(
    weights: np.ndarray,
    sizes: np.ndarray,
    inputs: np.ndarray,
    units: np.ndarray,
    memory: np.ndarray,
    slopes: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """Fill `gradient`, shaped like `weights`, from the `slopes` of a loss at the outputs."""
    seeds, batch, _ = inputs.shape
    layers, hidden, width = len(sizes) - 2, sizes[1], sizes[-1]
    stride, nothing = _aligned(batch * hidden), _matrix(memory, 0, 0, 0)
    errors = seeds * layers * stride
    spare = errors + 2 * stride
    parts = _matrix(memory, spare + _aligned(hidden * max(hidden, width)), width, batch)
    end = 0
    for layer in range(layers + 1):
        end += (sizes[layer] + 1) * sizes[layer + 1]
    for seed in range(seeds):
        own, found, place = weights[seed], gradient[seed], end - (hidden + 1) * width
        found[end:] = 0
        _unread_values(slopes[seed], units[seed], parts)
        # The last layer is narrow, so its products run transposed, with the hidden units along the lanes.
        below, turned = (
            _matrix(memory, ((seed + 1) * layers - 1) * stride, batch, hidden),
            _matrix(memory, spare, width, hidden),
        )
        multiply(parts, below, nothing, nothing, turned)
        transpose(turned, _matrix(found, place, hidden, width))
        for output in range(width):
            found[end - width + output] = total(parts[output], memory[errors:])
        transpose(_matrix(own, place, hidden, width), turned)
        error = _matrix(memory, errors + layers % 2 * stride, batch, hidden)
        multiply(parts.T, turned, nothing, below, error)
        for layer in range(layers - 1, -1, -1):
            rows = sizes[layer]
            place -= (rows + 1) * hidden
            below = _matrix(memory, (seed * layers + layer - 1) * stride, batch, hidden) if layer else inputs[seed]
            multiply(below.T, error, nothing, nothing, _matrix(found, place, rows, hidden))
            sum_rows(error, found[place + rows * hidden : place + (rows + 1) * hidden])
            if layer:
                turned, lower = (
                    _matrix(memory, spare, hidden, hidden),
                    _matrix(memory, errors + layer % 2 * stride, batch, hidden),
                )
                transpose(_matrix(own, place, hidden, hidden), turned)
                multiply(error, turned, nothing, below, lower)
                error = lower


def run(network: Any, inputs: np.ndarray, keep: bool) -> tuple[np.ndarray, Workspace, Call]:
    """Outputs (S, B, *shape), the activations if `keep`, and the call that made them."""
    seeds, batch, _ = inputs.shape
    weights, (layers, hidden, width) = network.array(), network.widths
    if inputs.shape[2] != network.inputs or seeds != len(weights):
        raise ValueError(
            f"the network takes ({len(weights)} seeds, batch, {network.inputs} inputs), not {inputs.shape}"
        )
    stride = batch * hidden + 16
    work = Workspace((seeds * keep + 1) * layers * stride + 2 * stride + (hidden + 2 * batch) * (hidden + width) + 16)
    outputs = np.empty((seeds, network.outputs, batch), np.float32)
    call = partial(forward, weights, network.sizes, inputs, network.units, work.memory, keep, outputs)
    call()
    return outputs.mT.reshape(seeds, batch, *network.shape), work, call


def run_on_tensor(network: Any, inputs: torch.Tensor, keep: bool) -> tuple[torch.Tensor, Workspace]:
    array, work, call = run(network, inputs.numpy(), keep)
    outputs = torch.from_numpy(array)
    note(call, [inputs], [outputs], work)
    return outputs, work


class Operation(torch.autograd.Function):
    """The whole network as one node of autograd's graph."""

    @staticmethod
    def forward(context: Any, weights: torch.Tensor, inputs: torch.Tensor, network: Any) -> torch.Tensor:
        outputs, context.work = run_on_tensor(network, inputs, True)
        context.network = network
        context.save_for_backward(weights, inputs)
        return outputs

    @staticmethod
    def backward(context: Any, slopes: torch.Tensor) -> tuple[torch.Tensor, None, None]:  # type: ignore[override]
        network, (weights, inputs) = context.network, context.saved_tensors
        if torch.is_grad_enabled():  # A gradient that will itself be differentiated.
            return torch.autograd.grad(network.in_torch(inputs), weights, slopes, create_graph=True)[0], None, None
        turned, gradient = slopes.movedim(1, -1).contiguous(), torch.empty_like(weights)
        fixed = network.array(), network.sizes, inputs.numpy(), network.units, context.work.memory
        call = partial(backward, *fixed, turned.numpy().reshape(len(weights), network.outputs, -1), gradient.numpy())
        call()
        note(call, [turned], [gradient])
        return gradient, None, None


def check() -> None:
    """Raise unless both kernels compile, and give a tiny network's answers."""
    weights, sizes = np.array([[2, 1, 3, -1]], np.float32), np.ones(3, np.int64)
    inputs, outputs, gradient = np.array([[[1], [-1]]], np.float32), np.zeros((1, 1, 2), np.float32), 0 * weights
    fixed = weights, sizes, inputs, np.zeros((1, 0)), np.zeros(128, np.float32)
    forward(*fixed, True, outputs)
    backward(*fixed, np.ones_like(outputs), gradient)
    if [*outputs.flat, *gradient.flat] != [8, -1, 3, 3, 3, 2]:
        raise ArithmeticError("its answers are wrong")
