"""A weighted sum of each row's sorted values, which is G3F when entitlements are equal."""

from functools import cache

import numpy as np

from fair_envs.support.jit import lean_kernel

_LARGEST_NETWORK = 32
"""Past this many users, NumPy's sort is faster."""
_BLOCK = 64


def sorted_sums(v: np.ndarray, w: np.ndarray) -> np.ndarray:
    """(N, D), (D,) -> (N,). A row with NaN gives NaN."""
    if len(w) > _LARGEST_NETWORK or len(v) < 2 * _BLOCK:
        return np.sort(v) @ w
    sums = np.empty(len(v))
    _sum_by_network(v, w, _exchanges(len(w)), np.zeros((len(w) + 1, _BLOCK)), sums)
    return sums


@cache
def _exchanges(size: int) -> np.ndarray:
    """Batcher's odd-even merge sort: pairs of places that, put in order one after another, sort any row."""
    runs = [2**power for power in range((size - 1).bit_length())]
    pairs = [
        (low, low + gap)
        for run in runs
        for gap in reversed(runs[: run.bit_length()])
        for start in range(gap % run, size - gap, 2 * gap)
        for low in range(start, min(start + gap, size - gap))
        if low // (2 * run) == (low + gap) // (2 * run)
    ]
    return np.array(pairs, np.uint64).reshape(-1, 2)


@lean_kernel
def _sum_by_network(v: np.ndarray, w: np.ndarray, pairs: np.ndarray, work: np.ndarray, sums: np.ndarray) -> None:
    """Every row takes the same exchanges, so vector instructions sort many rows at once."""
    totals = work[len(w)]
    for start in range(0, len(v), _BLOCK):
        block = v[start : start + _BLOCK]
        for row in range(len(block)):
            for user in range(len(w)):
                work[user, row] = block[row, user]
        for pair in range(len(pairs)):
            low, high = work[pairs[pair, 0]], work[pairs[pair, 1]]
            for row in range(len(block)):
                first, second = low[row], high[row]
                low[row], high[row] = (first if first < second else second), (second if first < second else first)
        totals[:] = 0
        for place in range(len(w)):
            for row in range(len(block)):
                totals[row] += w[place] * work[place, row]
        for row in range(len(block)):
            sums[start + row] = totals[row]
