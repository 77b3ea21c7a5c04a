"""Running a sample of stored results again, to test whether they are what they claim to be."""

import os
import random
import tempfile
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import scipy

from fair_envs.leaderboard import anchors
from fair_envs.leaderboard.entries import Entrant, registered
from fair_envs.leaderboard.results import REFERENCE_FOLDER, Result, read_folder
from fair_envs.leaderboard.running.experiments import Entry, Experiment, PreparedTask, named_agents, plan
from fair_envs.leaderboard.running.runner import Runner
from fair_envs.leaderboard.selection import TaskChoice, select
from fair_envs.leaderboard.suites import TASKS, shipped
from fair_envs.leaderboard.tasks import Task
from fair_envs.support.options import whole_number

SIGNIFICANCE_LEVEL = 0.001
"""How often an honest result fails one check, where its seeds' welfares are normal."""
TOLERANCE = 0.005
"""A difference under this share of the task's scale (or of the welfare, if it has no scale) does not count."""
_CODE = ("agent", "fair_envs", "baselines")


@dataclass(frozen=True)
class Check:
    """One stored result beside its rerun, on the task as it trained or on one held-out test."""

    task: str
    """The task's name, with the test's after a slash."""
    agent: str
    """The agent's name."""
    budget: int
    """Env steps for each seed."""
    stored: float
    """The mean welfare over the stored seeds."""
    rerun: float
    """The same over the new runs of those seeds."""
    margin: float
    """The largest difference that chance and rounding explain. It is infinite for one seed of a learner."""
    note: str = ""
    """How many seeds came out identical, and whether the code has changed since, or why the rerun failed."""

    @property
    def agrees(self) -> bool:
        """Whether the difference is within the margin."""
        return bool(self.stored == self.rerun or abs(self.stored - self.rerun) <= self.margin)


def verify(
    results: str | os.PathLike = REFERENCE_FOLDER,
    *,
    tasks: TaskChoice = None,
    agents: Any = None,
    sample: int | None = 3,
    seed: int | None = None,
    **options: Any,
) -> list[Check]:
    """Run a random sample of the results in a folder again, and test whether the stored welfares agree.

    Processors round differently, so a run on another one is a fresh draw. The test is therefore Student's, on the
    differences seed by seed. A result file never chooses what code runs: your own agents and tasks must be named.

    Args:
        results: A folder or one result file. By default it is the reference results.
        tasks: Only these, as `run` takes them. By default they are the leaderboard's.
        agents: Only these, as `run` takes them. By default they are the registered agents and the heuristics.
        sample: How many results to run again, or `None` for all. Learners are drawn before heuristics.
        seed: Fixes the sample, which otherwise differs each time.
        **options: `workers`, `ray`, `time_limit` and `progress`, as for `run`.

    Raises:
        ValueError: A file is damaged or claims more steps than its budget, or no result can be run again.
    """
    stored, problems = read_folder(results)
    problems += [
        f"{result.agent} on {result.task.title} took {one.steps:,} steps, past its budget of {result.budget:,}"
        for result in stored
        for one in result.seeds
        if one.steps > result.budget
    ]
    if problems:
        raise ValueError("; ".join(problems[:3]))
    known = TASKS if tasks is None else {task.title: task for task in select(tasks)}
    pairs = [
        (result, agent)
        for result in stored
        if result.task.title in known and len(result.failures) < len(result.seeds)
        if (tasks is not None or shipped(result.task)) and (agent := _agent_of(result, agents)) is not None
    ]
    random.Random(seed).shuffle(pairs)
    pairs.sort(key=lambda pair: not pair[0].budget)
    runnable = (pair for pair in pairs if agents is not None or _is_installed(*pair))
    pairs = list(islice(runnable, None if sample is None else whole_number("sample", sample, 1, 10**6)))
    if not pairs:
        raise ValueError(f"none of the {len(stored)} results in {results} can be run again: name its agent and task")
    with tempfile.TemporaryDirectory() as folder, Runner(Path(folder), **options) as runner:
        runner.counts_reused = False
        reruns = runner.run(
            _experiment(result, known[result.task.title], agent, Path(folder)) for result, agent in pairs
        )
    return [check for (old, _), new in zip(pairs, reruns, strict=True) for check in _checks(old, new)]


def _agent_of(result: Result, agents: Any) -> Any:
    """What the user named for this result, or else the registered agent or heuristic that it names."""
    named = (result.named_as or {}).get("agent") or result.config.get("agent", result.agent)
    if agents is None:
        is_known = named in registered() or (not result.budget and ":" not in named)
        return named if is_known else None
    for name, spec in named_agents(agents):
        is_object = not isinstance(spec, str) or ":" in spec
        if (name or (Entry(spec).name if is_object else spec)) == result.agent or spec == named:
            return spec
    return None


def _is_installed(result: Result, agent: str) -> bool:
    """Whether the extras that the agent and the task need are installed."""
    try:
        if result.budget:
            Entry(agent)
        if shipped(result.task):
            select(result.task.name)
    except ImportError as error:
        warnings.warn(f"{result.agent} on {result.task.name} is skipped: {error}", stacklevel=1)
        return False
    return True


def _experiment(result: Result, task: Task, agent: Entrant, folder: Path) -> Experiment:
    """The rerun of a result. It gets the stored settings, even where a default has changed since."""
    needs_anchors = not result.budget and agent in ("tuned", "optimum")
    prepared = PreparedTask(task, folder if needs_anchors else None)
    if [one.task.identity() for one in result.conditions()] != [one.record.identity() for one in prepared.conditions]:
        raise ValueError(f"{result.agent} ran on another version of {task.title} than the one given")
    seeds, given = tuple(seed.seed for seed in result.seeds if not seed.error), result.settings or {}
    if not result.budget:
        (experiment,) = plan({result.agent: agent}, [prepared], [], seeds, given, {})
        return experiment
    entry = Entry(agent, result.agent, given)
    defaults = entry.config_on(task)
    # Formats 1 to 3 hold a table, or nothing, for a default that depends on the task.
    stated = {
        key: x for key, x in result.config.items() if result.settings is not None or not isinstance(x, dict | None)
    }
    changed = {key: x for key, x in stated.items() if key != "agent" and defaults.get(key, x) != x}
    return Experiment(prepared, entry.varied(result.agent, given | changed), result.budget, seeds)


def _checks(stored: Result, rerun: Result) -> Iterable[Check]:
    for old, new in zip(stored.conditions(), rerun.conditions(), strict=True):
        who = old.task.title, old.agent, old.budget
        function = new.functions[new.task.test]
        before = dict(zip(_finished(old), (score.objective for score in old.scores(function)), strict=True))
        after = dict(zip(_finished(new), (score.objective for score in new.scores()), strict=True))
        if not before:
            continue
        if missing := before.keys() - after.keys():
            cause = new.failures.get(min(missing), "it has no such seed")
            yield Check(*who, float(np.mean(list(before.values()))), np.nan, np.nan, f"the rerun failed: {cause}")
            continue
        ours, theirs = np.array([(before[seed], after[seed]) for seed in before]).T
        ends = anchors.of(old.task) if shipped(old.task) else None
        scale = ends["best"]["welfare"] - ends["floor"]["welfare"] if ends else abs(theirs.mean())
        margin = max(_half_width(ours - theirs) if old.budget else 0, TOLERANCE * scale)
        note = f"{np.isclose(ours, theirs, 1e-8, 0).sum()} of {len(ours)} seeds are identical"
        note += ", and the code has changed since" * any(old.code.get(key) != new.code.get(key) for key in _CODE)
        yield Check(*who, float(ours.mean()), float(theirs.mean()), float(margin), note)


def _finished(result: Result) -> list[int]:
    return [seed.seed for seed in result.seeds if not seed.error]


def _half_width(differences: np.ndarray) -> float:
    """Half the width of Student's interval for the mean difference."""
    if (count := len(differences)) < 2:
        return np.inf
    error = differences.std(ddof=1) / np.sqrt(count)
    return float(scipy.special.stdtrit(count - 1, 1 - SIGNIFICANCE_LEVEL / 2) * error)
