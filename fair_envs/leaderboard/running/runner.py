"""Running agents on tasks: resumable, safe beside other runners, and not stopped by an agent that fails."""

import os
import sys
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import Timeout
from tqdm import tqdm

from fair_envs.leaderboard.fingerprints import CORE_LIBRARIES, shipped_digest, versions
from fair_envs.leaderboard.results import Result
from fair_envs.leaderboard.running.experiments import (
    Experiment,
    PreparedTask,
    Seeds,
    Settings,
    budgets_of,
    entries_of,
    plan,
    read_settings,
    seeds_of,
)
from fair_envs.leaderboard.running.pending import PendingResult
from fair_envs.leaderboard.running.pools import LocalPool, Outcome, RayPool
from fair_envs.leaderboard.selection import TaskChoice, select
from fair_envs.support.files import refuse_unwritable
from fair_envs.support.options import number, whole_number


def run(
    agents: Any,
    tasks: TaskChoice = None,
    *,
    out: str | os.PathLike = "results",
    steps: int | Sequence[int] = 60_000,
    seeds: Seeds = 10,
    settings: Settings = None,
    overrides: Mapping[str, Any] | None = None,
    paper_settings: bool = False,
    **options: Any,
) -> list[Result]:
    """Run every agent on every task that it fits. Call it again to resume.

    Args:
        agents: One agent, a list, or a dict from names to agents. Each is a registered name, a heuristic's name,
            "heuristics" for all of those, "file.py:Name", "module:Name" or an object.
        tasks: `Task`s, tasks files, or the names of the leaderboard's tasks, domains or tracks. By default it is all.
        out: The results folder.
        steps: The budget for each seed, or several.
        seeds: The training seeds, or a count of them from 0.
        settings: A dict for every agent, what `tune` returned, or a JSON file of either.
        overrides: Settings that go on top of those.
        paper_settings: Whether each agent starts from its `paper_settings`, and not from its defaults.
        **options: `workers` is the number of jobs at once, and `ray` a cluster's address. `time_limit` is in seconds
            for each seed. `retry_failed` runs failed seeds again. `rerun_changed` replaces results whose code,
            settings or files have changed. `progress=False` prints nothing.

    Returns:
        The results, both the stored ones and the new.
    """
    folder, budgets, chosen, given = Path(out).expanduser(), budgets_of(steps), seeds_of(seeds), read_settings(settings)
    entries_of(agents)  # A wrong name is refused before any floor is measured.
    with Runner(folder, **options) as runner:
        prepared = [PreparedTask(task, folder) for task in select(tasks)]
        return runner.run(plan(agents, prepared, budgets, chosen, given, overrides or {}, paper_settings))


class Runner(ExitStack):
    """Fills a folder with results. `run` describes its options."""

    counts_reused = True
    """Whether `run` ends by saying how many seeds were already stored."""

    def __init__(
        self,
        folder: Path,
        *,
        workers: int | None = None,
        ray: str | None = None,
        time_limit: float = 3600,
        retry_failed: bool = False,
        rerun_changed: bool = False,
        progress: bool | None = None,
    ) -> None:
        super().__init__()
        self.folder, self.ray, self.progress, self._reuse = folder, ray, progress, (retry_failed, rerun_changed)
        self.workers = None if workers is None else whole_number("workers", workers, 1, 10_000)
        self.time_limit = number("time_limit", time_limit, 0.001, 1e6)
        self._platform = {"fair_envs": shipped_digest("fair_envs"), **versions(CORE_LIBRARIES)}
        self._waiting: deque[PendingResult] = deque()
        self._running: dict[Future[Outcome], PendingResult] = {}

    @cached_property
    def pool(self) -> LocalPool | RayPool:
        refuse_unwritable(self.folder)
        return self.enter_context(
            closing(LocalPool(self.workers) if self.ray is None else RayPool(self.ray, self.workers))
        )

    @property
    def is_busy(self) -> bool:
        return bool(self._waiting or self._running)

    @property
    def has_room(self) -> bool:
        return not self._waiting and len(self._running) < self.pool.size

    def run(self, experiments: Iterable[Experiment], *, in_order: bool = False) -> list[Result]:
        files = self.add(experiments, in_order=in_order)
        if self.is_busy:
            with self.bar(len(files), "result") as bar:
                bar.update(len(files) - len(self._waiting))
                while self.is_busy:
                    for file in self.advance():
                        state = "failed" if any(seed.has_failed for seed in file.result.seeds) else "done"
                        bar.set_postfix_str(f"{file.result.task.name} {state}", refresh=False)
                        bar.update()
        if self.progress is not False and self.counts_reused:
            reused, seeds = sum(file.reused for file in files), sum(len(file.result.seeds) for file in files)
            print(f"Reused {reused:,} of {seeds:,} seeds from {self.folder}.", file=sys.stderr)
        return [file.result for file in files]

    def bar(self, total: int, unit: str) -> tqdm:
        return tqdm(total=total, unit=unit, disable=None if self.progress is None else not self.progress)

    def add(self, experiments: Iterable[Experiment], *, in_order: bool = False) -> list[PendingResult]:
        """Queue what is not yet stored. Every clash is found before any work starts."""
        files: dict[Path, PendingResult] = {}
        for experiment in experiments:
            file = PendingResult(experiment, self.folder, self._platform, *self._reuse)
            if files.setdefault(file.path, file).identity != file.identity:
                raise ValueError(f"two different agents are named {experiment.entry.name!r}: give them names")
        waiting = [file for file in files.values() if not file.is_finished()]
        # Otherwise the longest jobs go first, so that all workers end together.
        self._waiting += waiting if in_order else sorted(waiting, key=lambda file: -file.experiment.budget)
        return list(files.values())

    def holds(self, file: PendingResult) -> bool:
        return file in self._waiting or file in self._running.values()

    def advance(self, timeout: float = 1) -> list[PendingResult]:
        """Start what there is room for, wait a little for work to end, and return the completed files."""
        finished = self._start()
        stale = ""
        for future in wait(self._running, timeout=timeout, return_when=FIRST_COMPLETED).done:
            file, outcome = self._running.pop(future), future.result()
            if change := outcome.stale or file.changed_input(outcome):
                stale = stale or change
            elif file.receive(outcome):
                file.lock.release()
                finished.append(file)
        if stale:
            raise ValueError(f"{stale} since the run began, or differs on a node; the finished seeds are stored")
        return finished

    def _start(self) -> list[PendingResult]:
        finished = []
        for _ in range(len(self._waiting)):
            if len(self._running) >= self.pool.size:
                break
            file = self._waiting.popleft()
            with suppress(Timeout):
                file.lock.acquire(timeout=0 if self._running else 0.1)
                self.callback(file.lock.release, force=True)
            if not file.lock.is_locked:  # Another runner has it, but may die, so look again later.
                self._waiting.append(file)
            elif file.is_finished():
                file.lock.release()
                finished.append(file)
            else:
                self._running.update({self.pool.submit(work): file for work in file.pieces(self.time_limit)})
        return finished
