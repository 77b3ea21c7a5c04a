"""Timing a piece of our work beside a peer's."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass

Work = Callable[[], float]
"""Does some work and returns how many units it did."""


@dataclass(frozen=True)
class Row:
    what: str
    peer: str
    ours: float
    theirs: float
    unit: str = "/s"
    target: float = 1.0
    """The least ratio that the project aims for."""

    @property
    def ratio(self) -> float:
        """Above 1, we are ahead."""
        return self.ours / self.theirs if self.unit == "/s" else self.theirs / self.ours

    def __str__(self) -> str:
        ours, theirs, ratio = (f"{x:,.0f}" if x >= 100 else f"{x:.3g}" for x in (self.ours, self.theirs, self.ratio))
        target = f"{self.target:,.4g}×" + " (behind)" * bool(self.ratio < self.target)
        return f"| {self.what} | {ours}{self.unit} | {self.peer} | {theirs}{self.unit} | {ratio}× | {target} |"


HEADER = "| What | Ours | Peer | Peer's | Ratio | Target |\n|---|--:|---|--:|--:|--:|"


def rates(*works: Work, rounds: int = 3, seconds: float = 0.1, warms_up: bool = True) -> list[float]:
    """Each one's best units a second, after a warm-up. They take turns, so that drift in the machine hits all."""
    best = [0.0] * len(works)
    for warm in [False] * warms_up + [True] * rounds:
        for index, work in enumerate(works):
            start, units = time.perf_counter(), 0.0
            while not units or time.perf_counter() - start < seconds:
                units += work()
            best[index] = max(best[index], warm * units / (time.perf_counter() - start))
    return best


def compare(what: str, ours: Work, peer: str, theirs: Work, target: float = 1.0, rounds: int = 3) -> Row:
    mine, other = rates(ours, theirs, rounds=rounds)
    return Row(what, peer, mine, other, target=target)


def pin(cores: int) -> None:
    """Keep this thread, and the threads and processes that it starts, on so many cores."""
    os.sched_setaffinity(0, range(cores))
    os.environ["FAIR_ENVS_CORES"] = str(cores)


def on_cores(cores: int, work: Work) -> Work:
    def pinned() -> float:
        pin(cores)
        try:
            return work()
        finally:
            pin(1)

    return pinned


def repeated(call: Callable[[], object], units: float = 1, times: int = 1) -> Work:
    def work() -> float:
        for _ in range(times):
            call()
        return units * times

    return work
