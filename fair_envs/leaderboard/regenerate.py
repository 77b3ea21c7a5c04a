"""Making the reference results and their anchors again."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fair_envs.leaderboard import anchors, protocol, retune
from fair_envs.leaderboard.costs import seconds
from fair_envs.leaderboard.fingerprints import SHIPPED, shipped_digest
from fair_envs.leaderboard.protocol import ROLES, Run
from fair_envs.leaderboard.results import REFERENCE_FOLDER, Result, file_name, read_folder, slug
from fair_envs.leaderboard.running.experiments import Entry, Experiment, PreparedTask, plan
from fair_envs.leaderboard.running.runner import Runner
from fair_envs.leaderboard.suites import CONDITIONS, TRACKS, track_of, tuned_on
from fair_envs.leaderboard.tasks import Task
from fair_envs.support.files import write_text

_RULES_IN_ALL = 10
"""About how many times a task's episodes are played for its heuristics and their anchors."""


def regenerate(task: Task, agents: Sequence[str] | None, work: Path, out: Path, **options: Any) -> None:
    """Run a task in `work`, which holds all that is finished, and replace its results and anchors in `out`.

    With `agents`, only those run, and all else that is stored stays.
    """
    seeds, runs = TRACKS[track_of(task.name)].seeds, sorted(protocol.runs_on(task, agents), key=_seconds, reverse=True)
    with_rules = agents is None or "heuristics" in agents
    own = {}
    for condition in task.conditions():
        stored = dict(anchors.stored().get(condition.title, {}) if agents else {})
        trained = {role: stored[role] for role in ROLES if role in stored}
        own[condition.title] = _rules_anchors(condition, seeds, work) | trained if with_rules or not stored else stored
    prepared = PreparedTask(task)
    prepared.recipes = anchors.recipes(task, own[task.title])

    def experiment(run: Run) -> Experiment:
        entry = Entry(run.agent, None, _settings(run))
        return Experiment(prepared if run.role == "entry" else PreparedTask(run.task), entry, run.budget, (*run.seeds,))

    rules = plan("heuristics", [prepared], [], tuple(seeds), {}, {}) if with_rules else []
    results = _run([experiment(run) for run in runs if run.role == "entry"] + rules, work / "entries", options)
    for role in ROLES:
        chosen = [run for run in runs if run.role == role]
        for run, result in zip(chosen, _run(list(map(experiment, chosen)), work / role, options), strict=True):
            own[run.task.title][role] = retune.anchor_of(result, CONDITIONS[run.task.title])
    _replace(results, out, whole=agents is None)
    retune.publish(own, read_folder(out)[0], None if out == REFERENCE_FOLDER else out)


def unfinished(tasks: Sequence[Task], out: Path) -> list[Task]:
    """Those tasks on which some entry has no result in `out` from this very code and its tuned settings."""
    digests = {package: shipped_digest(package) for package in SHIPPED}
    current = {
        (result.task.name, result.agent, result.budget): result.settings
        for result in (read_folder(out)[0] if out.exists() else ())
        if digests.items() <= result.code.items()
    }
    return [
        task
        for task in tasks
        if any(
            current.get((task.name, run.agent, run.budget)) != _settings(run)
            for run in protocol.runs_on(task)
            if run.role == "entry"
        )
    ]


def _settings(run: Run) -> dict[str, Any]:
    return protocol.tuned_settings(tuned_on(run.task.name)).get(run.agent, {})


def _rules_anchors(task: Task, seeds: range, work: Path) -> anchors.Anchors:
    path = work / "anchors" / f"{slug(task.title)}_{shipped_digest('fair_envs')}.json"
    if not path.exists():
        print(f"Measuring the floor and the best rule of {task.title}.", flush=True)
        write_text(path, json.dumps(anchors.compute(task, seeds)))
    return json.loads(path.read_text())


def _run(experiments: list[Experiment], folder: Path, options: dict[str, Any]) -> list[Result]:
    if not experiments:
        return []
    with Runner(folder, time_limit=1e5, retry_failed=True, **options) as runner:
        results = runner.run(experiments, in_order=True)
    for result in (condition for one in results for condition in one.conditions()):
        for cause in result.failures.values():
            raise ValueError(f"{result.agent} failed on {result.task.title}, so nothing is replaced: {cause}")
    return results


def _replace(results: list[Result], out: Path, *, whole: bool) -> None:
    """Where they are the `whole` of a task, its other results of our own go. Those that others submitted stay."""
    out.mkdir(parents=True, exist_ok=True)
    names = {file_name(result.task.name, result.agent, result.budget): result for result in results}
    for name, result in names.items():
        result.write(out / name)
    ours = {*protocol.shipped_entries(), *(result.agent for result in results)}
    for old in read_folder(out)[0]:
        name = file_name(old.task.name, old.agent, old.budget)
        is_replaced = whole and old.task.name == results[0].task.name and name not in names
        if is_replaced and (old.agent in ours or not old.budget):
            (out / name).unlink(missing_ok=True)


def _seconds(run: Run) -> float:
    return seconds(run.agent, run.task, run.budget, len(run.seeds))


def costs(tasks: Sequence[Task], agents: Sequence[str] | None) -> dict[tuple[str, str], float]:
    """CPU seconds by track and entry."""
    found = defaultdict[tuple[str, str], float](float)
    for task in tasks:
        track = track_of(task.name)
        for run in protocol.runs_on(task, agents):
            found[track, run.agent if run.role == "entry" else f"({run.role})"] += _seconds(run)
        if agents is None or "heuristics" in agents:
            found[track, "heuristics"] += _RULES_IN_ALL * seconds("ppo", task, 0, len(TRACKS[track].seeds))
    return dict(found)
