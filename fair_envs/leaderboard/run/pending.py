"""One result file on its way to being written: its lock, its pieces of work, and what is already stored."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle
from filelock import FileLock

from fair_envs.leaderboard import results
from fair_envs.leaderboard.entries import Entry
from fair_envs.leaderboard.results import Result
from fair_envs.leaderboard.run.pools import Outcome, Work
from fair_envs.leaderboard.tasks import Task
from fair_envs.views.batch import describe


def _identity(task: Task, seeds: int, config: Mapping[str, Any]) -> dict[str, Any]:
    """What must match for a stored result to be this experiment's."""
    return {**task.to_dict(), "seeds": seeds, **{f"config {key}": value for key, value in config.items()}}


@dataclass
class PendingResult:
    path: Path
    task: Task
    entry: Entry
    budget: int
    seeds: tuple[int, ...]
    retry_failed: bool
    outcomes: list[Outcome] = field(default_factory=list)

    def __post_init__(self) -> None:
        # The system frees the lock when its holder dies, so a killed runner leaves nothing to clean up.
        self.lock = FileLock(self.path.parent / ".locks" / self.path.name)

    def is_finished(self) -> bool:
        if not self.path.exists():
            return False
        try:
            old = results.read(self.path)
        except results.NewerFormat:
            raise
        except ValueError as error:
            if self.lock.is_locked:
                kept = self.path.replace(self.path.with_suffix(".damaged"))
                warnings.warn(f"{error}; it is kept as {kept.name}, and its job runs again", stacklevel=1)
            return False
        if old.failures and self.retry_failed:
            return False
        ours = _identity(self.task, len(self.seeds), self.entry.config)
        theirs = _identity(old.task, len(old.seeds), old.config)
        for key in {**ours, **theirs}:
            if ours.get(key) != theirs.get(key):
                if len(old.failures) == len(old.seeds):  # It holds no score to protect.
                    return False
                raise ValueError(
                    f"{self.path} comes from another experiment ({key} was {theirs.get(key)!r} and is now "
                    f"{ours.get(key)!r}): use another folder or name, or delete the file"
                )
        return True

    def pieces(self, settings: Mapping[str, Any], time_limit: float) -> list[Work]:
        entry = self.entry
        groups = [self.seeds] if getattr(entry.agent, "batched", False) else [(seed,) for seed in self.seeds]
        agent, company = cloudpickle.dumps(entry.agent), entry.config.get("source", "")
        return [
            Work(self.task, agent, seeds, self.budget, settings, time_limit * len(seeds), company, entry.sources)
            for seeds in groups
        ]

    def finish(self) -> Result | None:
        """Write the file once every seed is in."""
        seeds = sorted((seed for part, _ in self.outcomes for seed in part), key=lambda seed: seed.seed)
        if len(seeds) < len(self.seeds):
            return None
        users = list(describe(self.task.env, self.task.options(training=True)).users)
        versions = {name: version for _, part in self.outcomes for name, version in part.items()}
        result = Result(self.task, self.entry.name, self.budget, self.entry.config, users, versions, seeds)
        result.write(self.path)
        self.lock.release()
        return result
