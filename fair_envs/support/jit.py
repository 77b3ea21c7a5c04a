"""How the project compiles its hot loops."""

from collections.abc import Callable
from typing import Any

from numba import njit

from fair_envs.support.kernel_cache import KernelCache

# No "nnan" or "ninf": a diverging seed must stay detectable.
_RELAXED = {"contract", "reassoc", "arcp", "nsz"}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call. The machine code is kept on disk until anything that it was built from changes."""
    return _cached(function)


def lean_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that allocates nothing, and so skips reference counting on every slice and helper call.

    It may also reorder floating-point sums, so that its loops use vector instructions.
    """
    return _cached(function, fastmath=_RELAXED, _nrt=False)


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that is compiled into each kernel that calls it."""
    return njit(inline="always", error_model="numpy")(function)


def routine(function: Callable[..., Any]) -> Callable[..., Any]:
    """A part of a large lean kernel. LLVM inlines it, which for nested parts compiles far faster than `inline`."""
    return njit(
        forceinline=True,
        error_model="numpy",
        fastmath={"contract", "arcp", "nsz"},
        _nrt=False,
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
    )(function)


def _cached(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    compiled = njit(error_model="numpy", **options)(function)
    compiled._cache = KernelCache(compiled)
    return compiled
