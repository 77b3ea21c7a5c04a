"""Searching for an agent's settings with Optuna. Each trial is an ordinary experiment of the runner's."""

import csv
import io
import json
import math
import os
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from fair_envs.leaderboard import results
from fair_envs.leaderboard.boards import Board, Row, headline
from fair_envs.leaderboard.fingerprints import is_plain, portable
from fair_envs.leaderboard.running.experiments import (
    Entry,
    Experiment,
    PreparedTask,
    Seeds,
    SettingsByAgent,
    budgets_of,
    named_agents,
    read_settings,
    seeds_of,
)
from fair_envs.leaderboard.running.pending import PendingResult
from fair_envs.leaderboard.running.runner import Runner
from fair_envs.leaderboard.running.spaces import read_space
from fair_envs.leaderboard.selection import TaskChoice, select
from fair_envs.leaderboard.suites import SEEDS
from fair_envs.support.errors import needs_extra
from fair_envs.support.files import write_text
from fair_envs.support.options import whole_number
from fair_envs.support.text import spreadsheet_safe
from fair_envs.support.worker import WorkerTraceback
from fair_envs.views.stored import as_json

_FIRST_SEED, _RANDOM_TRIALS, _DRAWS = 1000, 6, 200


def tune(
    agents: Any,
    tasks: TaskChoice = None,
    *,
    space: Mapping[str, Any] | None = None,
    trials: int = 16,
    out: str | os.PathLike = "tuning",
    steps: int | Sequence[int] = 60_000,
    seeds: Seeds = 3,
    settings: Mapping[str, Any] | None = None,
    paper_settings: bool = False,
    on_twin: bool = False,
    defaults_first: bool = True,
    **options: Any,
) -> SettingsByAgent:
    """Search for each agent's best settings, with the same number of trials for each.

    A trial is judged by its `headline` over the tasks, budgets and seeds. It is scored on other episodes than the
    tasks' own, and never on a held-out test. Call it again to resume, or with more `trials` to go on.

    Args:
        agents: The agents, as `run` takes them.
        tasks: The tasks, likewise.
        space: For each setting to search, a range ("1e-4..1e-2:log") or choices ("2,4,8", or a list). By default it
            is each agent's `search_space`.
        trials: The number of trials for each agent.
        out: The folder for the trials, their results and `best.json`.
        steps: The budget for each seed, or several.
        seeds: The training seeds, or a count of them from 1000. Seeds 0 to 9 are the leaderboard's, and are refused.
        settings: Settings that stay fixed.
        paper_settings: Whether each agent's `paper_settings` stay fixed too, except those in `space`.
        on_twin: Whether trials are scored in the simulator that they trained in, which saves SUMO's time.
        defaults_first: Whether the first trial has the agent's defaults. Turn it off to compare agents whose defaults
            have had different amounts of work.
        **options: The further options of `run`.

    Returns:
        Each agent's best settings, which `run` takes as `settings`.
    """
    folder, count, budgets = Path(out).expanduser(), whole_number("trials", trials, 1, 10_000), budgets_of(steps)
    chosen = seeds_of(seeds, first=_FIRST_SEED)
    if set(chosen) & set(SEEDS):
        raise ValueError(f"seeds {SEEDS[0]} to {SEEDS[-1]} are the leaderboard's: tune on others, such as 100-102")
    as_trained = [task.replace(tests=None) for task in select(tasks)]  # Tuning never sees a held-out test.
    with Runner(folder / "results", **options) as runner:
        prepared = [_on_other_episodes(PreparedTask(task, runner.folder), on_twin) for task in as_trained]
        entries = [Entry(agent, name, settings) for name, agent in named_agents(agents)]
        entries = [entry.as_published(without=space or ()) if paper_settings else entry for entry in entries]
        if len({entry.name for entry in entries}) < len(entries):
            raise ValueError("two agents have the same name: give them names")
        searches = [_Search(entry, space, prepared, budgets, chosen, folder, runner) for entry in entries]
        with runner.bar(count * len(searches), "trial") as bar:
            while True:
                wanting = [search for search in searches if search.wants(count)]
                if wanting and runner.has_room:
                    wanting[0].propose(defaults_first)  # One agent after another, since each needs workers of its own.
                    runner.advance(timeout=0)
                elif runner.is_busy:
                    runner.advance()
                else:
                    break
                bar.update(sum(map(_Search.finished, searches)) - bar.n)
        return _conclude(searches, folder)


def _on_other_episodes(prepared: PreparedTask, on_twin: bool) -> PreparedTask:
    """The task on the episodes of `evaluation_seed + 2`, since its anchors were tuned on those of `+ 1`."""
    task, options = prepared.task, prepared.task.env_kwargs
    if on_twin and "simulator" in task.training_mix[0]:
        options = {**options, "simulator": task.training_mix[0]["simulator"]}
    return prepared.varied(evaluation_seed=task.evaluation_seed + 2, env_kwargs=options)


class _Search:
    """One agent's trials. They are stored before they run, and each suggestion gets a new Optuna study of them."""

    def __init__(
        self,
        entry: Entry,
        space: Mapping[str, Any] | None,
        tasks: list[PreparedTask],
        budgets: list[int],
        seeds: tuple[int, ...],
        folder: Path,
        runner: Runner,
    ) -> None:
        with needs_extra("tune"):
            import optuna

        self.optuna, self.entry, self.runner, self.is_exhausted = optuna, entry, runner, False
        self.path = folder / "trials" / f"{results.slug(entry.name)}.json"
        self.experiments = [
            Experiment(task, entry, budget, seeds) for task in tasks if entry.fits(task.task) for budget in budgets
        ]
        if not self.experiments:
            raise ValueError(f"{entry.name} fits none of these tasks")
        if twice := (space or {}).keys() & entry.settings.keys():
            raise ValueError(f"{min(twice)} is both fixed and searched")
        given = space or getattr(entry.agent, "search_space", {})
        self.space = read_space({key: given[key] for key in given if key not in entry.settings}, entry.config)
        if not self.space:
            raise ValueError(
                f"{entry.name} has no search_space left to search: give one, as in learning_rate=1e-4..1e-2:log"
            )
        for name, axis in self.space.items():
            for value in axis.samples:
                entry.varied(entry.name, {**entry.settings, name: value}).config  # noqa: B018 - it refuses bad ones.
        self.definition = as_json(
            {
                "space": {name: vars(axis) for name, axis in self.space.items()},
                "tasks": sorted({experiment.task.task.name for experiment in self.experiments}),
                "steps": sorted(budgets),
                "seeds": seeds,
                "fixed settings": portable(entry.settings),
            }
        )
        try:
            runner.enter_context(FileLock(folder / "results" / ".locks" / f"trials-{self.path.name}", timeout=0))
        except Timeout:
            raise ValueError(f"another process is tuning {entry.name} in {folder}") from None
        self.trials: list[dict[str, Any]] = []
        self.files: list[list[PendingResult]] = []
        self._rows: dict[PendingResult, Row] = {}
        for trial in self._stored():
            self._queue(trial)

    def _stored(self) -> list[dict[str, Any]]:
        try:
            stored = json.loads(self.path.read_bytes())
            changed = [key for key, value in self.definition.items() if stored[key] != value]
            trials = [dict(trial) for trial in stored["trials"]]
        except FileNotFoundError:
            return []
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"{self.path} is damaged: restore it, or use another folder") from None
        if changed:
            key = changed[0]
            raise ValueError(f"{self.path} is from another search, with the {key} {stored[key]}: use another folder")
        return trials

    def _queue(self, trial: dict[str, Any]) -> None:
        entry = self.entry.varied(f"{self.entry.name} trial {len(self.trials) + 1}", {**self.entry.settings, **trial})
        self.files.append(self.runner.add(replace(experiment, entry=entry) for experiment in self.experiments))
        self.trials.append(trial)

    def wants(self, count: int) -> bool:
        return len(self.trials) < count and not self.is_exhausted

    def finished(self) -> int:
        return sum(not any(map(self.runner.holds, files)) for files in self.files)

    def propose(self, defaults_first: bool) -> None:
        if defaults_first and not self.trials and self.space.keys() <= self.entry.config.keys():
            defaults = {name: self.entry.config[name] for name in self.space}
            # A default that depends on the task is left for the agent to pick.
            trial: dict[str, Any] | None = {name: x for name, x in defaults.items() if not isinstance(x, dict | None)}
        else:
            trial = self._suggestion()
        if trial is None:
            self.is_exhausted = True
            return
        write_text(self.path, json.dumps({**self.definition, "trials": [*self.trials, trial]}, indent=1) + "\n")
        self._queue(trial)

    def _suggestion(self) -> dict[str, Any] | None:
        """Settings that no trial has had, if the space has any left."""
        optuna, scores = self.optuna, self.scores()
        distributions = {name: axis.distribution(optuna) for name, axis in self.space.items()}
        points = [
            {name: axis.drawn(trial[name]) if name in trial else None for name, axis in self.space.items()}
            for trial in self.trials
        ]
        inside = [(point, score) for point, score in zip(points, scores, strict=True) if None not in point.values()]
        size = math.prod(axis.size for axis in self.space.values())
        if len(inside) >= size:
            return None
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
            sampler = optuna.samplers.TPESampler(
                n_startup_trials=_RANDOM_TRIALS, multivariate=True, constant_liar=True, seed=len(self.trials)
            )
            study = optuna.create_study(direction="maximize", sampler=sampler)
            optuna.logging.set_verbosity(verbosity)
            for point, score in inside:
                state = {"state": optuna.trial.TrialState.RUNNING} if np.isnan(score) else {"value": score}
                study.add_trial(optuna.trial.create_trial(params=point, distributions=distributions, **state))
            for draw in range(_DRAWS * (1 + len(inside))):
                if draw == 3:  # TPE keeps repeating earlier trials, so draw at random.
                    study.sampler = optuna.samplers.RandomSampler(len(self.trials))
                drawn = study.ask(distributions).params
                trial = {name: axis.value(drawn[name]) for name, axis in self.space.items()}
                if trial not in self.trials:
                    return trial
        return None

    def row(self, file: PendingResult) -> Row:
        if file not in self._rows:
            self._rows[file] = Row(file.result, False, file.experiment.task.task.welfare)
        return self._rows[file]

    def scores(self) -> np.ndarray:
        """Each trial's headline: NaN while it runs, and minus infinity if a seed failed."""
        done = [index for index, files in enumerate(self.files) if not any(map(self.runner.holds, files))]
        rows = [[self.row(file) for file in self.files[index]] for index in done]
        boards = {one.task: Board(one.task.record, [], None) for one in self.experiments}
        for trial in rows:
            for experiment, row in zip(self.experiments, trial, strict=True):
                boards[experiment.task].rows.append(row)
        scores = np.full(len(self.trials), np.nan)
        for index, trial in zip(done, rows, strict=True):
            if any(row.failures for row in trial):
                scores[index] = -np.inf
                continue
            pairs = zip(self.experiments, trial, strict=True)
            each = [(one.task.record, boards[one.task].scale(row.scores)) for one, row in pairs]
            # Where no run passes the floor, the unclipped mean still tells trials apart.
            scores[index] = headline(each).value or np.mean([runs for _, runs in each])
        return scores

    def table(self) -> str:
        """The trials, best first."""
        output, scores = io.StringIO(), self.scores()
        headings = [f"{one.task.task.name} welfare at {one.budget}" for one in self.experiments]
        writer = csv.writer(output)
        writer.writerow(["trial", "score", *map(spreadsheet_safe, [*self.space, *headings]), "error"])
        for index in np.argsort(-scores, kind="stable"):
            rows = [self.row(file) for file in self.files[index]]
            values = [self.trials[index].get(name, "default") for name in self.space]
            error = next((row.note for row in rows if row.note), "")
            figures = [scores[index], *values, *(row.welfare.value for row in rows), error]
            writer.writerow([index + 1, *(spreadsheet_safe(one) if isinstance(one, str) else one for one in figures)])
        return output.getvalue()


def _conclude(searches: list[_Search], folder: Path) -> SettingsByAgent:
    best, all_failed = SettingsByAgent(), []
    for search in searches:
        write_text(search.path.with_suffix(".csv"), search.table())
        scores, name = search.scores(), search.entry.name
        failed = [seed for files in search.files for file in files for seed in file.result.seeds if seed.error]
        finished = [
            index for index, files in enumerate(search.files) if not any(file.result.failures for file in files)
        ]
        broken = len(scores) - len(finished)
        if broken == len(scores):
            all_failed.append((name, failed[0]))
            continue
        if broken:
            warnings.warn(f"{broken} of {len(scores)} trials of {name} failed: {failed[0].error}", stacklevel=3)
        best[name] = {**search.entry.settings, **search.trials[max(finished, key=lambda index: scores[index])]}
    path, stored = folder / "best.json", {}
    with FileLock(folder / "results" / ".locks" / path.name):
        with suppress(FileNotFoundError):
            stored = dict(read_settings(path))
        plain = {name: {key: one for key, one in found.items() if is_plain(one)} for name, found in best.items()}
        if best:
            write_text(path, json.dumps({"agents": as_json({**stored, **plain})}, indent=1) + "\n")
    for name, seed in all_failed:
        raise ValueError(f"every trial of {name} failed: {seed.error}") from WorkerTraceback(seed.traceback)
    return best
