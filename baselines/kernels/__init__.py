"""The default network's fused operation. It rests on private parts of Numba and LLVM, so torch can replace it."""

import os
import warnings
from functools import cache
from types import ModuleType

LARGEST_LAYER = 256 * 256
"""In weights. Past this, torch's cache blocking and threads win."""


@cache
def fused() -> ModuleType | None:
    """The module `kernels.mlp`, unless it is switched off, suits another processor or no longer works."""
    if os.environ.get("FAIR_ENVS_FUSED", "").strip().lower() in ("0", "off", "false", "no"):
        return None
    try:
        from baselines.kernels import lanes, mlp

        if not lanes.HAS_MASKS:
            return None
        mlp.check()
    except Exception as error:
        warnings.warn(f"the fused network kernel failed, so torch takes over, more slowly: {error!r}", stacklevel=2)
        return None
    return mlp
