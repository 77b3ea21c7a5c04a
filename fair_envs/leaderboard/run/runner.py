"""Running agents on tasks: resumable, safe beside other runners, and unharmed by an agent that fails."""

import os
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from filelock import Timeout
from tqdm import tqdm

from fair_envs.leaderboard import results
from fair_envs.leaderboard.anchors import Heuristic, heuristic_names
from fair_envs.leaderboard.entries import Entry, resolve
from fair_envs.leaderboard.results import Result
from fair_envs.leaderboard.run.pending import PendingResult
from fair_envs.leaderboard.run.pools import LocalPool, Outcome, RayPool
from fair_envs.leaderboard.tasks import Task, select
from fair_envs.support.options import number, whole_number
from fair_envs.views.batch import EnvFacts, describe

Experiment = tuple[Task, Entry, int]
"""A task, an agent and a budget: what one result file holds."""


def run(
    agents: Any,
    tasks: Iterable[str | Task] | str | None = None,
    *,
    out: str | os.PathLike = "results",
    steps: int | Sequence[int] = 60_000,
    settings: Mapping[str, Any] | None = None,
    **options: Any,
) -> list[Result]:
    """Run every agent on every task that it fits, and return the results, old and new.

    `agents` is one agent, a list, or a dict from names to agents; see `entries.resolve`. `steps` is the
    budget for each seed, or several. The further options are those of `run_experiments`.
    """
    if isinstance(agents, Mapping):
        named = list(agents.items())
    else:
        named = [(None, agent) for agent in (agents if isinstance(agents, list | tuple) else [agents])]
    entries = [entry for name, agent in named for entry in resolve(agent, name, settings or {})]
    budgets = [
        whole_number("steps", budget, 1, 10**12) for budget in (steps if isinstance(steps, Iterable) else [steps])
    ]
    experiments = []
    for task in select(tasks):
        facts = describe(task.env, task.options(training=True))
        for entry in entries:
            if _fits(entry.agent, task, facts):
                experiments += [
                    (task, entry, budget) for budget in ([0] if isinstance(entry.agent, Heuristic) else budgets)
                ]
    if not experiments:
        raise ValueError(
            "none of these agents fits any of these tasks; joint and continuous actions need ppo, a2c or dual-ppo"
        )
    return run_experiments(experiments, Path(out).expanduser(), settings=settings or {}, **options)


def _fits(agent: Any, task: Task, facts: EnvFacts) -> bool:
    if isinstance(agent, Heuristic):
        return agent.name in heuristic_names(task)
    return not hasattr(agent, "fits") or agent.fits(facts)


def run_experiments(
    experiments: Sequence[Experiment],
    folder: Path,
    *,
    seeds: int = 10,
    settings: Mapping[str, Any] | None = None,
    workers: int | None = None,
    ray: str | None = None,
    time_limit: float = 3600,
    retry_failed: bool = False,
    progress: bool | None = None,
) -> list[Result]:
    """`time_limit` is in seconds for each seed. `ray` is a cluster's address; the default is local processes."""
    count, limit = whole_number("seeds", seeds, 1, 1_000), number("time_limit", time_limit, 0.001, 1e6)
    workers = None if workers is None else whole_number("workers", workers, 1, 10_000)
    files: dict[Path, PendingResult] = {}
    for task, entry, budget in experiments:
        path = folder / results.file_name(task.name, entry.name, budget)
        file = PendingResult(path, task, entry, budget, tuple(range(count if budget else 1)), retry_failed)
        if files.setdefault(path, file).entry.config != entry.config:
            raise ValueError(f"two different agents are named {entry.name!r}")
    # Every clash is found before any work starts. The longest jobs go first, so that all workers end together.
    waiting = sorted((file for file in files.values() if not file.is_finished()), key=lambda file: -file.budget)
    if waiting:
        with (
            closing(LocalPool(workers) if ray is None else RayPool(ray, workers)) as pool,
            tqdm(
                total=len(files),
                initial=len(files) - len(waiting),
                unit="result",
                disable=None if progress is None else not progress,
            ) as bar,
        ):
            _schedule(deque(waiting), pool, settings or {}, limit, bar)
    return [results.read(path) for path in files]


def _schedule(
    waiting: deque[PendingResult], pool: LocalPool | RayPool, settings: Mapping[str, Any], time_limit: float, bar: tqdm
) -> None:
    running: dict[Future[Outcome], PendingResult] = {}
    with ExitStack() as locks:
        while waiting or running:
            for _ in range(len(waiting)):
                if len(running) >= pool.size:
                    break
                file = waiting.popleft()
                with suppress(Timeout):
                    file.lock.acquire(timeout=0 if running else 0.1)
                    locks.callback(file.lock.release, force=True)
                if not file.lock.is_locked:  # Another runner has it, and may yet die.
                    waiting.append(file)
                elif file.is_finished():
                    file.lock.release()
                    bar.update()
                else:
                    running.update({pool.submit(work): file for work in file.pieces(settings, time_limit)})
            for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                file = running.pop(future)
                file.outcomes.append(future.result())
                if result := file.finish():
                    bar.set_postfix_str(f"{result.task.name} {'failed' if result.failures else 'done'}", refresh=False)
                    bar.update()
