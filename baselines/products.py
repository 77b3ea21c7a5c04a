"""The one operation that the networks are made of: a matrix product for each seed, with a bias and a gate.

BLAS is built for large matrices. On the small ones here, one fused kernel is over twice as fast.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

from baselines.lanes import HAS_MASKS, NARROW, WIDE, add_multiple, gated, load, store, zeros
from fair_envs.support.jit import inline, lean_kernel

_LARGEST_FUSED = 256 * 256
"""Weights in a layer. Past this, torch's cache blocking and threads win."""

Step = Callable[[], Any]


def suits_kernel(weights: torch.Tensor) -> bool:
    return HAS_MASKS and weights.is_cpu and weights[0].numel() <= _LARGEST_FUSED


def product(
    left: torch.Tensor,
    right: torch.Tensor,
    out: torch.Tensor,
    *,
    fused: bool,
    bias: torch.Tensor | None = None,
    gate: torch.Tensor | None = None,
) -> list[Step]:
    """The calls that set `out` (S, M, N) to `left @ right + bias`, and then to 0 wherever `gate <= 0`.

    With `out` as its own gate that is a ReLU layer, and with a layer's activations it is ReLU's derivative.
    """
    steps: list[Step] = []
    if not fused:
        multiply: Any = torch.bmm if bias is None else partial(torch.baddbmm, bias)
        steps.append(partial(multiply, left, right, out=out))
        if gate is not None:
            steps.append(partial(torch.ops.aten.threshold_backward.grad_input, out, gate, 0, grad_input=out))
        return steps
    if not right.is_contiguous():
        turned, right = right.mT, torch.empty(right.shape, dtype=right.dtype, device=right.device)
        steps.append(partial(_transpose, turned.numpy(), right.numpy()))
    absent = out.new_empty(len(out), 0, 0)
    tensors = left, right, absent if bias is None else bias, absent if gate is None else gate, out
    return [*steps, partial(_multiply, *(tensor.numpy() for tensor in tensors))]


@lean_kernel
def _transpose(source: np.ndarray, target: np.ndarray) -> None:
    for seed in range(len(source)):
        for row in range(target.shape[1]):
            for column in range(target.shape[2]):
                target[seed, row, column] = source[seed, column, row]


@lean_kernel
def _multiply(left: np.ndarray, right: np.ndarray, bias: np.ndarray, gate: np.ndarray, out: np.ndarray) -> None:
    columns = out.shape[2]
    for seed in range(len(out)):
        matrices = left[seed], right[seed], bias[seed], gate[seed], out[seed]
        start = 0
        while start < columns:
            if columns >= WIDE and columns - start > NARROW:  # The last strip may overlap the one before.
                _strip(matrices, min(start, columns - WIDE), zeros(WIDE))
                start += WIDE
            else:
                _strip(matrices, start, zeros(NARROW))
                start += NARROW


@lean_kernel
def _strip(matrices: tuple, start: int, zero: Any) -> None:
    """As many columns as `zero` has lanes, four rows at a time, which is what the registers hold."""
    left, right, bias, gate, out = matrices
    last, offset = len(out) - 1, load(bias[0], start, zero) if len(bias) else zero
    for row in range(0, len(out), 4):
        rows = row, min(row + 1, last), min(row + 2, last), min(row + 3, last)
        a, b, c, d = offset, offset, offset, offset
        for inner in range(len(right)):
            lanes = load(right[inner], start, zero)
            a, b = add_multiple(a, left[rows[0], inner], lanes), add_multiple(b, left[rows[1], inner], lanes)
            c, d = add_multiple(c, left[rows[2], inner], lanes), add_multiple(d, left[rows[3], inner], lanes)
        _finish(a, gate, out, rows[0], start)
        _finish(b, gate, out, rows[1], start)
        _finish(c, gate, out, rows[2], start)
        _finish(d, gate, out, rows[3], start)


@inline
def _finish(total: Any, gate: np.ndarray, out: np.ndarray, row: int, start: int) -> None:
    if len(gate):
        total = gated(total, total if gate is out else load(gate[row], start, total))
    store(out[row], start, total)
