"""One result file on its way to being written: its lock, its pieces of work, and the seeds that are already stored."""

import secrets
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import cloudpickle
from filelock import FileLock

from fair_envs.leaderboard import results
from fair_envs.leaderboard.fingerprints import Code, portable
from fair_envs.leaderboard.results import Condition, Result
from fair_envs.leaderboard.running.experiments import Experiment
from fair_envs.leaderboard.running.pools import Outcome, Work
from fair_envs.support.inputs import changes


class PendingResult:
    """One experiment's result so far. `platform` has the digests and versions that every result depends on."""

    def __init__(
        self, experiment: Experiment, folder: Path, platform: Mapping[str, str], retry_failed: bool, rerun_changed: bool
    ) -> None:
        task, entry = experiment.task, experiment.entry
        self.experiment, self.retry_failed, self.rerun_changed = experiment, retry_failed, rerun_changed
        self.blank = self.result = Result(
            task.record,
            entry.name,
            experiment.budget,
            entry.config_on(task.task),
            list(task.task.facts.users),
            versions={},
            seeds=[],
            code={"agent": entry.code.digest, **platform, **task.code.libraries, **entry.code.libraries},
            description=entry.description,
            settings=portable(entry.settings),
            tests=[Condition(test.record, list(test.task.facts.users)) for test in task.tests],
            paper=entry.paper,
            named_as={"agent": entry.named_as, "task": task.task.source},
            functions={one.task.test: one.task.welfare for one in task.conditions},
        )
        self._pieces: dict[Path, Result] = {}
        self._ran = 0
        self.identity = _identity(self.blank)
        self.path = folder / results.file_name(task.record.title, entry.name, experiment.budget)
        self.unfinished = folder / "unfinished" / f"{self.path.stem}_{Code(sorted(self.identity.items())).digest}"
        """The folder that has a file for each finished piece of work, until the result is complete."""
        # The system frees the lock when its holder dies, so a killed runner leaves nothing to clean up.
        self.lock = FileLock(folder / ".locks" / self.path.name)

    @property
    def missing(self) -> list[int]:
        done = {seed.seed for seed in self.result.seeds}
        return [seed for seed in self.experiment.seeds if seed not in done]

    @property
    def reused(self) -> int:
        """How many of its seeds come from an earlier run, or another runner."""
        return len(self.result.seeds) - self._ran

    def is_finished(self) -> bool:
        """Read the stored seeds, and say whether that is all. It changes files only while it holds the lock."""
        self.result = self.blank
        if stored := self._stored():
            self._add(stored)
            if not self.missing:
                is_same = (stored.task, stored.tests) == (self.blank.task, self.blank.tests)
                if not is_same and self.lock.is_locked:  # A new description or new anchors.
                    self.result.write(self.path)
                return is_same or self.lock.is_locked
        self._pieces = {path: piece for path in self.unfinished.glob("*.json") if (piece := self._read(path))}
        is_current = cache(lambda inputs: not changes(dict(inputs)))
        for piece in self._pieces.values():
            if is_current(tuple(piece.inputs.items())):
                self._add(piece)
        return self.lock.is_locked and self._finish()

    def _stored(self) -> Result | None:
        old = self._read(self.path)
        difference = old and self._difference(old)
        if not old or not difference:
            return old
        if not self.rerun_changed and len(old.failures) < len(old.seeds):
            raise ValueError(
                f"{self.path} comes from another experiment ({difference}): "
                "use another folder or name, or --rerun-changed to replace it"
            )
        if self.lock.is_locked:
            names = (self.path.parent / "replaced" / f"{self.path.stem}_{number}.json" for number in count(1))
            kept = next(name for name in names if not name.exists())
            kept.parent.mkdir(exist_ok=True)
            self.path.replace(kept)
        return None

    def _read(self, path: Path) -> Result | None:
        try:
            return results.read(path)
        except FileNotFoundError:
            return None
        except results.NewerFormat:
            raise
        except ValueError as error:
            if self.lock.is_locked:
                kept = path.replace(path.with_suffix(".damaged"))
                warnings.warn(f"{error}; it is kept as {kept.name}, and its job runs again", stacklevel=1)
            return None

    def _difference(self, old: Result) -> str:
        if not old.code:
            return "an earlier release wrote it, and did not record the agent's code"
        ours, theirs = self.identity, _identity(old)
        for key in {**ours, **theirs}:
            if ours.get(key, "unset") != theirs.get(key, "unset"):
                return _CHANGES.get(key) or f"{key} was {theirs.get(key)!r} and is now {ours.get(key)!r}"
        if others := [seed.seed for seed in old.seeds if seed.seed not in self.experiment.seeds]:
            return f"it has seeds that were not asked for, such as {others[0]}"
        return "; ".join(changes(old.inputs)[:3])

    def _add(self, part: Result | Outcome) -> None:
        is_old = isinstance(part, Result)
        seeds = {seed.seed: seed for seed in self.result.seeds}
        for seed in part.seeds:
            is_retried = seed.has_failed and is_old and self.retry_failed
            is_settled = seed.seed in seeds and not seeds[seed.seed].has_failed
            if seed.seed in self.experiment.seeds and not is_retried and not is_settled:
                seeds[seed.seed] = seed
        self.result = replace(
            self.result,
            seeds=[seeds[seed] for seed in sorted(seeds)],
            versions={**self.result.versions, **part.versions},
            inputs={**self.result.inputs, **part.inputs},
        )

    def pieces(self, time_limit: float) -> list[Work]:
        task, entry, missing = self.experiment.task, self.experiment.entry, self.missing
        groups = [tuple(missing)] if getattr(entry.agent, "batched", False) else [(seed,) for seed in missing]
        codes = [*(one.code for one in task.conditions), entry.code]
        files = {path: checksum for one in task.conditions for path, checksum in one.files.items()}
        constants = {name: value for code in codes for name, value in code.constants.items()}
        shared = {
            "payload": cloudpickle.dumps((task.task.replace(tests=None), entry.agent, entry.settings, constants)),
            "tests": cloudpickle.dumps([test.task for test in task.tests]),
            "sources": {name: source for code in codes for name, source in code.sources.items()},
            "isolation_key": (
                entry.code.digest * entry.code.is_users,
                *sorted({one.record.code for one in task.conditions}),
                *files.values(),
            ),
            "shipped": {name: self.blank.code[name] for name in ("fair_envs", "baselines") if name in self.blank.code},
            "files": files,
        }
        budget = self.experiment.budget
        return [Work(seeds, budget, time_limit * len(seeds), **shared) for seeds in groups]  # type: ignore[arg-type]

    def changed_input(self, outcome: Outcome) -> str:
        """Names a file that these seeds read in another state than the result's other seeds did."""
        known = self.result.inputs
        return "; ".join(
            f"{path} has changed" for path, read in outcome.inputs.items() if known.get(path, read) != read
        )

    def receive(self, outcome: Outcome) -> bool:
        """Store these seeds at once, and say whether they were the last."""
        self._ran += len(outcome.seeds)
        self._add(outcome)
        if self._finish():
            return True
        path = self.unfinished / f"{secrets.token_hex(8)}.json"
        self._pieces[path] = replace(self.blank, seeds=outcome.seeds, versions=outcome.versions, inputs=outcome.inputs)
        self._pieces[path].write(path)
        return False

    def _finish(self) -> bool:
        if self.missing:
            return False
        self.result.write(self.path)
        for path, piece in self._pieces.items():
            if all(seed.seed in self.experiment.seeds for seed in piece.seeds):
                path.unlink(missing_ok=True)
        with suppress(OSError):  # It may hold other seeds.
            self.unfinished.rmdir()
        return True


_CHANGES = {
    "the version of agent": "the agent's code, or a value that it uses, has changed",
    "the version of baselines": "the code of the baselines has changed",
    "the version of fair_envs": "the code of fair-envs has changed",
    "the task's code": "the code of the task's env or welfare function has changed",
    "the task's tests": "the task's held-out tests have changed",
    "the task's files": "a file that the task's env reads has changed",
}


def _identity(result: Result) -> dict[str, Any]:
    """What must match for a stored result to be this experiment's."""
    return {
        **{f"the task's {key}": value for key, value in result.task.identity().items()},
        "the task's window": result.task.window,
        "the task's by_windows": result.task.by_windows,
        "the task's tests": [test.task.identity() for test in result.tests],
        **{f"the setting {key}": value for key, value in result.config.items()},
        **{f"the version of {key}": value for key, value in result.code.items()},
    }
