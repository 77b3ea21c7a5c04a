"""How the project compiles its hot loops."""

from collections.abc import Callable
from typing import Any

from numba import njit

# No "nnan" or "ninf": a diverging seed must stay detectable.
_RELAXED = {"contract", "reassoc", "arcp", "nsz"}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call, and cache the machine code on disk."""
    return njit(cache=True, error_model="numpy")(function)


def lean_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that allocates nothing, and so skips reference counting on every slice and helper call.

    It may also reorder floating-point sums, so that its loops use vector instructions.
    """
    return njit(cache=True, error_model="numpy", fastmath=_RELAXED, _nrt=False)(function)


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that is compiled into each kernel that calls it."""
    return njit(inline="always", error_model="numpy")(function)
