"""Tune each task's anchor policies on other episodes, score them on the task's own, and rewrite `anchors.json`.

python -m fair_envs.leaderboard.retune [TASK ...]
"""

import itertools
import json
import sys
from typing import Any

import numpy as np

from fair_envs.evaluation.optima import optimum
from fair_envs.evaluation.rollouts import evaluate_all
from fair_envs.evaluation.tuning import tune_linear_controller
from fair_envs.leaderboard.anchors import ANCHORS_FILE, EXACT, build_policy, stored
from fair_envs.leaderboard.tasks import Task, select
from fair_envs.support.files import write_text
from fair_envs.welfare import Welfare, named


def _grid(name: str, **axes: Any) -> list[dict[str, Any]]:
    return [{"name": name, **dict(zip(axes, point, strict=True))} for point in itertools.product(*axes.values())]


_CANDIDATES = {
    "fair/SpeciesConservation-v0": [
        *_grid("protect-only"),
        *_grid("introduce-and-protect", year=range(0, 5000, 50)),
        *_grid("introduce-and-protect", restart_below=(np.arange(1, 21) / 20).tolist()),
    ],
    "fair/MatthewEffect-v0": [*_grid("greedy"), *_grid("leaders-wait", lead=(0, 1, 2, 3, 5, 8, 12, 20, 40))],
}


def _best_recipe(task: Task, welfare: Welfare) -> dict[str, Any]:
    if task.env in EXACT:
        return {"name": "optimum"}
    if task.env not in _CANDIDATES:
        return {
            "name": "linear",
            "weights": tune_linear_controller(task.env, welfare=welfare).weights.round(4).tolist(),
        }
    recipes = _CANDIDATES[task.env]
    policies = [build_policy(task, welfare, recipe) for recipe in recipes]
    scores = evaluate_all(
        policies,
        task.env,
        episodes=task.episodes,
        seed=task.evaluation_seed + 1,
        welfare=welfare,
        env_kwargs=task.env_kwargs,
    )
    return recipes[int(np.argmax([score.welfare for score in scores]))]


def _measure(task: Task, welfare: Welfare, recipe: dict[str, Any]) -> dict[str, Any]:
    if recipe["name"] == "optimum":
        mean = optimum(task.env, welfare=welfare, env_kwargs=task.env_kwargs).mean
    else:
        policies = [build_policy(task, welfare, recipe)]
        mean = evaluate_all(
            policies, task.env, episodes=task.episodes, seed=task.evaluation_seed, env_kwargs=task.env_kwargs
        )[0].mean
    return {"recipe": recipe, "mean": mean.tolist(), "welfare": float(task.welfare(mean))}


def compute(task: Task) -> dict[str, Any]:
    fair, blind = task.welfare, named("blind", task.entitlements)
    return {
        "version": task.version,
        "exact": task.env in EXACT,
        "floor": _measure(task, fair, {"name": task.floor}),
        "blind": _measure(task, blind, _best_recipe(task, blind)),
        "best": _measure(task, fair, _best_recipe(task, fair)),
    }


def main(names: list[str]) -> None:
    anchors = dict(stored())
    for task in select(names or None):
        anchor = anchors[task.name] = compute(task)
        print(task.name, *(f"{key} {anchor[key]['welfare']:.4f}" for key in ("floor", "blind", "best")), sep="  ")
        write_text(ANCHORS_FILE, json.dumps(anchors, indent=1) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])
