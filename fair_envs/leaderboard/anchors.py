"""A task's floor, blind optimum and best known, from the policies that its domain declares."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from fair_envs.core.dynamics import Recipe
from fair_envs.core.policy import Policy
from fair_envs.evaluation.heuristics import heuristic, heuristics
from fair_envs.leaderboard.fingerprints import Code, shipped_digest
from fair_envs.leaderboard.suites import shipped
from fair_envs.leaderboard.tasks import Task, TaskRecord
from fair_envs.support.files import write_text
from fair_envs.support.options import choice
from fair_envs.welfare import Welfare, named

ANCHORS_FILE = Path(__file__).with_name("anchors.json")
Anchors = dict[str, Any]
"""Whether the best is "exact", and the "floor", the "best" and perhaps the "blind" optimum.

Each has its "welfare". One that a policy reached also has its "recipe" and each user's "mean".
"""


@cache
def stored() -> dict[str, Anchors]:
    """Those of the leaderboard's own tasks."""
    return json.loads(ANCHORS_FILE.read_text())


def of(record: TaskRecord) -> Anchors | None:
    """The leaderboard's best known can rise, and then it holds for older results too."""
    return (shipped(record) and stored().get(record.name)) or record.anchors


def find(task: Task, record: TaskRecord, folder: Path) -> Anchors | None:
    """A user's task is measured once, and its anchors are kept in `folder`."""
    if (ours := shipped(record)) and record.name in stored():
        if (task.floor, task.best) != (ours.floor, ours.best):
            raise ValueError(
                f"{task.name} is the leaderboard's task: to change its floor or best, give it another name"
            )
        return stored()[record.name]
    if task.best is None or (task.best == "auto" and not _has_policies(task)):
        return None
    path = (
        folder
        / "anchors"
        / f"{Code(record.identity(), task.floor, task.best, shipped_digest('fair_envs')).digest}.json"
    )
    with suppress(FileNotFoundError, json.JSONDecodeError):
        return json.loads(path.read_text())
    try:
        anchors = compute(task)
    except ValueError as error:
        raise ValueError(
            f"could not measure the floor and best of {task.name} (best=None skips them): {error}"
        ) from error
    write_text(path, json.dumps(anchors))
    return anchors


def _has_policies(task: Task) -> bool:
    return task.facts.has_optimum or len(heuristics(task.env, task.options(training=True))) > 1


def compute(task: Task) -> Anchors:
    fair, blind = task.welfare, named("blind", task.welfare.p)
    anchors = {"version": task.version, "exact": False, "floor": _measure(task, fair, task.floor)}
    if task.best != "auto":
        return {**anchors, "best": _measure(task, fair, task.best)}  # type: ignore[arg-type]
    if task.facts.has_optimum:
        with suppress(ValueError):  # It may be too large, or need another kind of welfare function.
            found = {"blind": _measure(task, blind, "optimum"), "best": _measure(task, fair, "optimum")}
            return {**anchors, "exact": _optimum_is_exact(task), **found}
    return {**anchors, "blind": _measure(task, blind, "tuned"), "best": _measure(task, fair, "tuned")}


def _optimum_is_exact(task: Task) -> bool:
    return not task.facts.ex_post and task.facts.criterion == task.replace(criterion=None).facts.criterion


def _measure(task: Task, objective: Welfare, anchor: str | float) -> dict[str, Any]:
    # These load SciPy's solvers, which most workers never need.
    from fair_envs.evaluation.optima import optimum
    from fair_envs.evaluation.tuning import tune

    if not isinstance(anchor, str):
        return {"welfare": float(anchor)}
    options, ex_post = task.options(training=False), task.facts.ex_post
    recipe = {"name": heuristic_named(task, anchor)}
    if recipe["name"] == "optimum" and _optimum_is_exact(task):
        mean = optimum(task.env, welfare=objective, env_kwargs=options).mean
        return {"recipe": recipe, "mean": mean.tolist(), "welfare": float(task.welfare(mean))}
    if recipe["name"] == "tuned":
        search: dict[str, Any] = {"ex_post": ex_post, "episodes": task.episodes, "seed": task.evaluation_seed + 1}
        search |= {"criterion": task.facts.criterion, "gamma": task.gamma}
        recipe = tune(task.env, welfare=objective, env_kwargs=options, **search)
    (score,) = task.evaluate([build_policy(task, objective, recipe)])
    measured = {"recipe": recipe, "mean": score.mean.tolist(), "welfare": score.objective}
    return {**measured, "returns": score.returns.tolist()} if ex_post else measured


def heuristic_named(task: Task, name: str) -> str:
    return choice("heuristic", name, [*heuristics(task.env, task.options(training=True)), "optimum", "tuned"])


def recipes(task: Task, anchors: Anchors | None) -> dict[str, Recipe]:
    """The entries that need no training: the domain's heuristics, and its "optimum" or the "tuned" one."""
    found = {name: {"name": name} for name in heuristics(task.env, task.options(training=True))}
    if anchors and "blind" in anchors:
        best = anchors["best"]["recipe"]
        found["optimum" if best["name"] == "optimum" else "tuned"] = best
    return found


@dataclass(frozen=True)
class Heuristic:
    """A policy that needs no training, as an agent."""

    recipe: Recipe

    def __call__(self, job: Any) -> Policy:
        return build_policy(job.task, job.welfare, {**self.recipe, **job.settings})


def build_policy(task: Task, welfare: Welfare, recipe: Recipe) -> Policy:
    if recipe["name"] == "optimum":
        from fair_envs.evaluation.optima import optimum

        return optimum(task.env, welfare=welfare, env_kwargs=task.env_kwargs).policy
    return heuristic(task.env, env_kwargs=task.options(training=True), **recipe)
