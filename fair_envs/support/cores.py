"""How many processor cores this process may use."""

import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from fair_envs.support.options import whole_number

_CGROUPS = Path("/sys/fs/cgroup")
_limit = ContextVar("cores", default=math.inf)


def cores() -> int:
    """`FAIR_ENVS_CORES`, or else `OMP_NUM_THREADS`, but no more than the CPU affinity and the container allow."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allowed = math.ceil(min(allowed, _quota(), _limit.get()))
    for name in ("FAIR_ENVS_CORES", "OMP_NUM_THREADS"):
        if text := os.environ.get(name, "").split(",")[0].strip():  # OpenMP lists a number for each level of nesting.
            return min(allowed, whole_number(name, int(text) if text.isdecimal() else text, 1, 10**6))
    return allowed


@contextmanager
def limited_to(count: int) -> Iterator[None]:
    """Leave the other cores to this process's siblings."""
    before = _limit.set(count)
    try:
        yield
    finally:
        _limit.reset(before)


@cache
def _quota(root: Path = _CGROUPS, membership: Path = Path("/proc/self/cgroup")) -> float:
    """The least CPU limit, in cores, of this process's control groups and of those above them."""
    limits = [math.inf]
    for line in membership.read_text().splitlines() if membership.exists() else ():
        _, controller, path = line.split(":", 2)
        # Version 2 has one unnamed hierarchy, and keeps both numbers in one file.
        names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controller else ("cpu.max",)
        group = Path(path.lstrip("/"))
        for folder in (root / controller / above for above in (group, *group.parents)):
            if (folder / names[0]).exists():
                time, period = " ".join((folder / name).read_text() for name in names).split()
                limits += [int(time) / int(period)] if time.isdecimal() else []
    return min(limits)
