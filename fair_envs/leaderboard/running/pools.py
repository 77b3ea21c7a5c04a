"""Where work runs: in local processes, or on a Ray cluster. Either way an agent gets a process that can be killed."""

import logging
import os
import threading
from collections.abc import Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

from fair_envs.leaderboard.fingerprints import Source
from fair_envs.leaderboard.results import SeedResult
from fair_envs.support.cores import cores
from fair_envs.support.errors import SimulatorError, needs_extra
from fair_envs.support.inputs import changes
from fair_envs.support.worker import Worker


@dataclass(frozen=True)
class Work:
    """Some seeds of one agent on one task."""

    seeds: tuple[int, ...]
    budget: int
    time_limit: float
    payload: bytes
    """The task, the agent, its settings and changed constants. They are unpickled once `sources` can be imported."""
    tests: bytes
    """The task's held-out tests, which are unpickled only once training has ended."""
    sources: Mapping[str, Source]
    isolation_key: tuple[str, ...]
    """Work shares a process only with work that has the same key, so that no user's code can disturb another's."""
    shipped: Mapping[str, str]
    """The digests that this project's packages must have where the work runs."""
    files: Mapping[str, str]
    """The checksums that the task's files must have there."""


@dataclass(frozen=True)
class Outcome:
    seeds: list[SeedResult]
    versions: dict[str, str] = field(default_factory=dict)
    inputs: dict[str, str] = field(default_factory=dict)
    stale: str = ""
    """The code or file that has changed since the run began, if any. The outcome is then discarded."""


class Slot:
    """One worker process, kept between pieces of work to save its start-up."""

    def __init__(self) -> None:
        self.worker: Worker | None = None
        self.isolation_key: tuple[str, ...] = ()
        self.inputs: dict[str, str] = {}
        """The files that the process has read, and whose old content it may still hold."""

    def run(self, work: Work) -> Outcome:
        is_reusable = self.isolation_key == work.isolation_key and not changes(self.inputs)
        if self.worker is None or not is_reusable or self.worker.process.poll() is not None:
            self.close()
            self.worker = Worker(
                "the agent's process", Path(__file__).with_name("training.py"), "Trainer", work.sources
            )
            self.isolation_key = work.isolation_key
        worker = self.worker
        deadline = threading.Timer(work.time_limit, worker.process.kill)
        deadline.daemon = True
        deadline.start()
        try:
            outcome = worker.call("run", work)
            self.inputs = outcome.inputs
            return outcome
        except (SimulatorError, ValueError) as error:
            late = deadline.finished.wait(0.1)
            cause = f"the agent ran past its time limit of {work.time_limit:g} s" if late else str(error)
            trace = str(error.__cause__ or "")
            return Outcome([SeedResult(seed, error=cause, traceback=trace) for seed in work.seeds])
        finally:
            deadline.cancel()

    def close(self) -> None:
        if self.worker:
            self.worker.close()


class LocalPool:
    def __init__(self, workers: int | None) -> None:
        self.size = workers or cores()
        self.threads, self.slots = ThreadPoolExecutor(self.size), [Slot() for _ in range(self.size)]
        self.idle, self.lock = self.slots.copy(), threading.Lock()

    def submit(self, work: Work) -> Future[Outcome]:
        return self.threads.submit(self._run, work)

    def _run(self, work: Work) -> Outcome:
        with self.lock:  # A warm process saves seconds.
            slot = max(self.idle, key=lambda slot: (slot.isolation_key == work.isolation_key, slot.worker is None))
            self.idle.remove(slot)
        try:
            return slot.run(work)
        finally:
            with self.lock:
                self.idle.append(slot)

    def close(self) -> None:
        self.threads.shutdown(wait=False, cancel_futures=True)
        while len(self.idle) < self.size:  # A thread may be about to start its process.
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
