"""Making the reference results and their anchors again."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fair_envs.leaderboard import anchors, protocol, retune
from fair_envs.leaderboard.costs import seconds
from fair_envs.leaderboard.fingerprints import shipped_digest
from fair_envs.leaderboard.protocol import ROLES, Run
from fair_envs.leaderboard.results import REFERENCE_FOLDER, Result, file_name, read_folder, slug
from fair_envs.leaderboard.running.experiments import Entry, Experiment, PreparedTask, plan
from fair_envs.leaderboard.running.runner import Runner
from fair_envs.leaderboard.suites import CONDITIONS, TRACKS, track_of
from fair_envs.leaderboard.tasks import Task
from fair_envs.support.files import write_text

_RULES_IN_ALL = 10
"""About how many times a task's episodes are played for its heuristics and their anchors."""


def regenerate(tasks: Sequence[Task], agents: Sequence[str] | None, work: Path, out: Path, **options: Any) -> None:
    """Run some of one track's tasks in `work`, which holds all that is finished, and replace their results in `out`.

    With `agents`, only those run, and all else that is stored stays.
    """
    track, runs = track_of(tasks[0].name), sorted(protocol.runs_on(tasks, agents), key=_seconds)
    seeds = TRACKS[track].seeds
    with_rules = agents is None or "heuristics" in agents
    own = {}
    for task in (condition for one in tasks for condition in one.conditions()):
        stored = dict(anchors.stored().get(task.title, {}) if agents else {})
        trained = {role: stored[role] for role in ROLES if role in stored}
        own[task.title] = _rules_anchors(task, seeds, work) | trained if with_rules or not stored else stored
    prepared, settings = {task: PreparedTask(task) for task in tasks}, protocol.tuned_settings(track)
    for task, one in prepared.items():
        one.recipes = anchors.recipes(task, own[task.title])

    def experiment(run: Run) -> Experiment:
        entry = Entry(run.agent, None, settings.get(run.agent))
        return Experiment(prepared.get(run.task) or PreparedTask(run.task), entry, run.budget, tuple(run.seeds))

    rules = plan("heuristics", list(prepared.values()), [], tuple(seeds), {}, {}) if with_rules else []
    results = _run(rules + [experiment(run) for run in runs if run.role == "entry"], work / "entries", options)
    for role in ROLES:
        chosen = [run for run in runs if run.role == role]
        for run, result in zip(chosen, _run(list(map(experiment, chosen)), work / role, options), strict=True):
            own[run.task.title][role] = retune.anchor_of(result, CONDITIONS[run.task.title])
    _replace(results, [task.name for task in tasks] * (agents is None), out)
    retune.publish(own, read_folder(out)[0], None if out == REFERENCE_FOLDER else out)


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


def _replace(results: list[Result], whole_tasks: list[str], out: Path) -> None:
    """On `whole_tasks`, any other result of our own entries goes. Those that others submitted stay."""
    out.mkdir(parents=True, exist_ok=True)
    names = {file_name(result.task.name, result.agent, result.budget): result for result in results}
    for name, result in names.items():
        result.write(out / name)
    ours = {*protocol.shipped_entries(), *(result.agent for result in results)}
    for old in read_folder(out)[0]:
        name = file_name(old.task.name, old.agent, old.budget)
        if old.task.name in whole_tasks and name not in names and (old.agent in ours or not old.budget):
            (out / name).unlink(missing_ok=True)


def _seconds(run: Run) -> float:
    return seconds(run.agent, run.task, run.budget, len(run.seeds))


def costs(tasks: Sequence[Task], agents: Sequence[str] | None) -> dict[tuple[str, str], float]:
    """CPU seconds by track and entry."""
    track, found = track_of(tasks[0].name), defaultdict[tuple[str, str], float](float)
    for run in protocol.runs_on(tasks, agents):
        found[track, run.agent if run.role == "entry" else f"({run.role})"] += _seconds(run)
    for task in tasks if agents is None or "heuristics" in agents else ():
        found[track, "heuristics"] += _RULES_IN_ALL * seconds("ppo", task, 0, len(TRACKS[track].seeds))
    return dict(found)
