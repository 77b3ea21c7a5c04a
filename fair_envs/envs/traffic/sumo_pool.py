"""One SUMO process for each row, because libsumo holds a single simulation per process."""

from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from fair_envs.support.errors import SimulatorError
from fair_envs.support.worker import Worker

MAX_SUMO_ENVS = 128
PARALLEL_EPISODES = 2


class SumoPool:
    """Workers start on first use. A copy starts its own, and replays the episode to catch up."""

    def __init__(self, num_envs: int, session: str, *arguments: Any) -> None:
        if find_spec("libsumo") is None:
            raise SimulatorError('libsumo is not installed, or has no wheel for this platform: use simulator="fast"')
        if num_envs > MAX_SUMO_ENVS:
            raise ValueError(
                f"SUMO needs a process for each env, so the limit is {MAX_SUMO_ENVS}, not {num_envs:,}; "
                'simulator="fast" has no such cost'
            )
        self.session, self.arguments = session, arguments
        self.workers: dict[int, Worker] = {}
        self.episodes: list[list[tuple]] = [[] for _ in range(num_envs)]

    def worker(self, row: int) -> Worker:
        if row not in self.workers:
            module = Path(__file__).with_name("sumo_sessions.py")
            self.workers[row] = Worker("the SUMO worker", module, self.session, *self.arguments)
            for call in self.episodes[row]:
                self.workers[row].call(*call)
        return self.workers[row]

    def reset(self, rows: np.ndarray, seeds: np.ndarray) -> None:
        for row in rows:
            self.episodes[row] = []
            if row in self.workers and self.workers[row].process.poll() is not None:
                self.workers.pop(row).close()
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
        while self.workers:
            self.workers.popitem()[1].close()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "workers": {}}
