"""Each task's floor, blind optimum and best-known score, from policies that the project ships."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from fair_envs.core.policy import Policy
from fair_envs.evaluation.heuristics import heuristic, heuristics
from fair_envs.leaderboard.tasks import Task
from fair_envs.welfare import Welfare

ANCHORS_FILE = Path(__file__).with_name("anchors.json")
EXACT = ("fair/Taxi-v0", "fair/RandomMDP-v0", "fair/DataCenter-v0")


@cache
def stored() -> dict[str, Any]:
    return json.loads(ANCHORS_FILE.read_text())


def heuristic_names(task: Task) -> list[str]:
    own = list(heuristics(task.env, task.options(training=True)))
    return [*own, "optimum"] if task.env in EXACT else [*own, "tuned"] if task.name in stored() else own


@dataclass(frozen=True)
class Heuristic:
    """A policy that needs no training, as a leaderboard entry."""

    name: str

    def __call__(self, job: Any) -> Policy:
        task = job.task
        recipe = stored()[task.name]["best"]["recipe"] if self.name == "tuned" else {"name": self.name}
        return build_policy(task, task.welfare, recipe)


def build_policy(task: Task, welfare: Welfare, recipe: dict[str, Any]) -> Policy:
    if recipe["name"] == "optimum":
        # It loads SciPy's solvers, which most workers never need.
        from fair_envs.evaluation.optima import optimum

        return optimum(task.env, welfare=welfare, env_kwargs=task.env_kwargs).policy
    return heuristic(task.env, env_kwargs=task.options(training=True), **recipe)
