"""Where work runs: in local processes, or on a Ray cluster. Either way an agent gets a process that can be killed."""

import logging
import os
import threading
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from fair_envs.leaderboard.results import SeedResult
from fair_envs.leaderboard.tasks import Task
from fair_envs.support.errors import SimulatorError, needs_extra
from fair_envs.support.worker import Worker

Outcome = tuple[list[SeedResult], dict[str, str]]
"""Each seed's result, and the library versions that produced them."""


@dataclass(frozen=True)
class Work:
    """Some seeds of one agent on one task."""

    task: Task
    agent: bytes
    seeds: tuple[int, ...]
    budget: int
    settings: Mapping[str, Any]
    time_limit: float
    company: str
    """Work shares a process only with work of the same company, so that no agent can disturb another."""
    sources: bytes


class Slot:
    """One worker process, kept between pieces of work to save its start-up."""

    def __init__(self) -> None:
        self.worker: Worker | None = None
        self.company = ""

    def run(self, work: Work) -> Outcome:
        if self.worker is None or self.company != work.company or self.worker.process.poll() is not None:
            self.close()
            self.worker = Worker(
                "the agent's process", Path(__file__).with_name("training.py"), "Trainer", work.sources
            )
            self.company = work.company
        worker = self.worker
        deadline = threading.Timer(work.time_limit, worker.process.kill)
        deadline.daemon = True
        deadline.start()
        try:
            return worker.call("run", work)
        except (SimulatorError, ValueError) as error:
            late = deadline.finished.wait(0.1)
            cause = f"the agent ran past its time limit of {work.time_limit:g} s" if late else str(error)
            return [SeedResult(seed, error=cause) for seed in work.seeds], {}
        finally:
            deadline.cancel()

    def close(self) -> None:
        if self.worker:
            self.worker.close()


class LocalPool:
    def __init__(self, workers: int | None) -> None:
        self.size = workers or (
            len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        )
        self.threads, self.slots = ThreadPoolExecutor(self.size), [Slot() for _ in range(self.size)]
        self.idle: SimpleQueue[Slot] = SimpleQueue()
        for slot in self.slots:
            self.idle.put(slot)

    def submit(self, work: Work) -> Future[Outcome]:
        return self.threads.submit(self._run, replace(work, sources=b""))

    def _run(self, work: Work) -> Outcome:
        slot = self.idle.get()
        try:
            return slot.run(work)
        finally:
            self.idle.put(slot)

    def close(self) -> None:
        self.threads.shutdown(wait=False, cancel_futures=True)
        while self.idle.qsize() < self.size:  # A thread may be about to start its process.
            for slot in self.slots:
                if slot.worker:
                    slot.worker.process.kill()
            threading.Event().wait(0.05)
        for slot in self.slots:
            slot.close()


_node_slot = Slot()


def _run_on_node(work: Work) -> Outcome:
    return _node_slot.run(work)


class RayPool:
    """Work and results travel as messages, so nodes share no files. Ray reruns the work of a lost node."""

    def __init__(self, address: str, workers: int | None) -> None:
        os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
        with needs_extra("ray"):
            import ray

        self.ray, self.owns_connection = ray, not ray.is_initialized()
        if self.owns_connection:
            ray.init(address, logging_level=logging.ERROR)
        self.size = workers or max(1, int(ray.cluster_resources().get("CPU", 1)))
        # A plain function of this module would be pickled with its globals; this one finds them on the node.
        self.remote = ray.remote(num_cpus=1, max_retries=10)(lambda work: _run_on_node(work))

    def submit(self, work: Work) -> Future[Outcome]:
        return self.remote.remote(work).future()

    def close(self) -> None:
        if self.owns_connection:
            self.ray.shutdown()
