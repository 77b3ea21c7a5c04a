"""How the project compiles its hot loops.

Numba's private parts only make them faster. Without those, kernels compile in each process and count references.
"""

import warnings
from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from numba import njit

# No "nnan" or "ninf": a diverging seed must stay detectable.
_RELAXED = {"contract", "reassoc", "arcp", "nsz"}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call. The machine code is kept on disk until anything that it was built from changes."""
    return _cached(function)


def lean_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that allocates nothing, and so skips reference counting on every slice and helper call.

    It may also reorder floating-point sums, so that its loops use vector instructions.
    """
    return _cached(function, fastmath=_RELAXED, **_if_known(_nrt=False))


def thread_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A lean kernel that gives up Python's lock while it runs, so that other threads go on."""
    return _cached(function, nogil=True, **_if_known(_nrt=False))


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """A helper that is compiled into each kernel that calls it."""
    return njit(inline="always", error_model="numpy")(function)


def routine(function: Callable[..., Any]) -> Callable[..., Any]:
    """A part of a large lean kernel. LLVM inlines it, which for nested parts compiles far faster than `inline`."""
    private = _if_known(forceinline=True, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
    return njit(error_model="numpy", fastmath={"contract", "arcp", "nsz"}, **private)(function)


def _if_known(**options: bool) -> dict[str, bool]:
    """Those of these private options that this Numba has. It would refuse another only once it compiles."""
    try:
        known = resolve_name("numba.core.registry:cpu_target.options")
    except (ImportError, AttributeError):
        return {}
    return {name: value for name, value in options.items() if hasattr(known, name)}


def _cached(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    compiled = njit(error_model="numpy", **options)(function)
    try:
        from fair_envs.support.kernel_cache import KernelCache

        compiled._cache = KernelCache(compiled)
    except (ImportError, AttributeError) as error:
        warnings.warn(f"with this Numba, kernels compile in every process: {error}", stacklevel=1)
    return compiled
