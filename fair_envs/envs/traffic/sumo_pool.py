"""One SUMO process for each row, because libsumo holds a single simulation per process."""

import contextlib
import math
import weakref
from collections.abc import Callable, Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from fair_envs.support.errors import SimulatorError
from fair_envs.support.worker import Worker

MAX_SUMO_ENVS = 128
PARALLEL_EPISODES = 2
"""How many SUMO envs a trainer runs at once. Scoring asks `episodes_at_once` instead."""
_MOST_AT_ONCE, _MOST_FILE_BYTES = 16, 200e6
_SIGNAL_STEPS = 2000
"""The work (steps times signals) that is worth a process. It takes about four times as long as starting one."""

# No vehicle may vanish or jump a queue, and no schema is fetched.
FORCED_ARGUMENTS = (
    *("--time-to-teleport", "-1", "--collision.action", "none", "--no-step-log"),
    *("--xml-validation", "never", "--xml-validation.routes", "never"),
)


def episodes_at_once(episodes: int, signal_steps: int, file_bytes: int = 0) -> int:
    """How many processes should score these episodes, given each one's steps times its signals.

    The cores play no part, since a policy's random numbers and rounding may depend on the size of its batch. The
    scenario's `file_bytes` stand for the memory that each process needs.
    """
    worthwhile = min(episodes * signal_steps // _SIGNAL_STEPS, _MOST_FILE_BYTES // max(file_bytes, 1), _MOST_AT_ONCE)
    waves = math.ceil(episodes / max(worthwhile, PARALLEL_EPISODES))
    return math.ceil(episodes / waves)  # Equal waves waste the fewest processes in the last one.


def start_worker(module: Path, session: str, *arguments: Any) -> Worker:
    return Worker("the SUMO worker", module, session, *arguments)


def require_libsumo(advice: str) -> None:
    if find_spec("libsumo") is None:
        raise SimulatorError(f"libsumo is not installed, or has no wheel for this platform: {advice}")


class SumoPool:
    """Workers start on first use. A copy or a forked child starts its own, and replays the episode to catch up.

    `on_close` names a method that is called in each worker before it is ended.
    """

    def __init__(self, num_envs: int, start: Callable[[], Worker], on_close: str | None = None) -> None:
        require_libsumo('use simulator="fast"')
        if num_envs > MAX_SUMO_ENVS:
            raise ValueError(
                f"SUMO needs a process for each env, so the limit is {MAX_SUMO_ENVS}, not {num_envs:,}; "
                'simulator="fast" has no such cost'
            )
        self.start, self.on_close = start, on_close
        self.workers: dict[int, Worker] = {}
        self.finalizers: dict[int, Callable[[], Any]] = {}
        self.episodes: list[list[tuple]] = [[] for _ in range(num_envs)]

    def worker(self, row: int) -> Worker:
        if row not in self.workers or not self.workers[row].owned:
            self.workers[row] = self.start()
            self.finalizers[row] = weakref.finalize(self, _end, self.workers[row], self.on_close)
            for call in self.episodes[row]:
                self.workers[row].call(*call)
        return self.workers[row]

    def reset(self, rows: np.ndarray, seeds: np.ndarray) -> None:
        for row in rows:
            self.episodes[row] = []
            if row in self.workers and not _is_alive(self.workers[row]):
                self._drop(row)
        # SUMO crashes on seeds of 2**31 and over.
        self.run(rows.tolist(), [("reset", seed % 2**31) for seed in seeds.tolist()])

    def run(self, rows: Iterable[int], calls: Iterable[tuple]) -> list[Any]:
        """Make one state-changing call in each row, all at once."""
        busy = []
        for row, call in zip(rows, calls, strict=True):
            busy.append(self.worker(row))
            busy[-1].send(*call)
            self.episodes[row].append(call)
        return [worker.receive() for worker in busy]

    def close(self) -> None:
        with contextlib.ExitStack() as stack:
            for row in reversed(self.workers):
                stack.callback(self._drop, row)

    def _drop(self, row: int) -> None:
        del self.workers[row]
        self.finalizers.pop(row)()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "workers": {}, "finalizers": {}}


def _is_alive(worker: Worker) -> bool:
    return worker.owned and worker.process.poll() is None


def _end(worker: Worker, on_close: str | None) -> None:
    with contextlib.closing(worker):
        if on_close and _is_alive(worker):
            worker.call(on_close)
