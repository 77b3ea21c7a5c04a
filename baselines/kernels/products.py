"""A matrix product with a bias and a gate, and a transposition.

BLAS is built for large matrices. On the small ones here, one fused kernel is over twice as fast.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from baselines.kernels.lanes import NARROW, WIDE, add_multiple, gated, load, store, transpose_tile, zeros
from fair_envs.support.jit import inline, lean_kernel


@lean_kernel
def transpose(source: np.ndarray, target: np.ndarray) -> None:
    for row in range(0, source.shape[0], NARROW):
        for column in range(0, source.shape[1], NARROW):
            transpose_tile(source, target, row, column)


@lean_kernel
def multiply(left: np.ndarray, right: np.ndarray, bias: np.ndarray, gate: np.ndarray, out: np.ndarray) -> None:
    """Set `out` to `left @ right + bias`, and then to 0 wherever `gate <= 0`. Either may have no rows.

    With `out` as its own gate that is a ReLU layer, and with a layer's activations it is ReLU's derivative.
    """
    matrices, columns, start = (left, right, bias, gate, out), out.shape[1], 0
    while start < columns:
        if columns >= WIDE and columns - start > NARROW:  # The last strip may overlap the one before.
            _strip(matrices, min(start, columns - WIDE), zeros(WIDE))
            start += WIDE
        else:
            _strip(matrices, start, zeros(NARROW))
            start += NARROW


def product_call(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> Callable[[], None]:
    """A call that sets `out` (S, M, N) to `left @ right`. `right` is contiguous by rows or by columns."""
    nothing, turned = np.empty((0, 0), np.float32), not right[0].flags.c_contiguous
    scratch = np.empty(right.shape[1:], np.float32) if turned else nothing
    matrices = list(zip(left, right.mT if turned else right, out, strict=True))

    def call() -> None:
        for first, second, target in matrices:
            if turned:
                transpose(second, scratch)
            multiply(first, scratch if turned else second, nothing, nothing, target)

    return call


@lean_kernel
def sum_rows(matrix: np.ndarray, total: np.ndarray) -> None:
    for start in range(0, len(total), NARROW):
        even, odd = zeros(NARROW), zeros(NARROW)
        for row in range(len(matrix)):
            even, odd = odd, add_multiple(even, np.float32(1), load(matrix[row], start, zeros(NARROW)))
        store(total, start, add_multiple(even, np.float32(1), odd))


@lean_kernel
def total(values: np.ndarray, scratch: np.ndarray) -> np.float32:
    """The sum, in an order that trailing zeros do not change. A seed's padding depends on the seeds beside it."""
    lanes = zeros(NARROW)
    for start in range(0, len(values), NARROW):
        lanes = add_multiple(lanes, np.float32(1), load(values, start, zeros(NARROW)))
    store(scratch, 0, lanes)
    return scratch[:NARROW].sum()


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
