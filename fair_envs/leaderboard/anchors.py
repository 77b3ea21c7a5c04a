"""A task's anchors: the welfare that scores 0 (the floor) and the one that scores 1 (the best)."""

import json
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from fair_envs.core.dynamics import Dynamics, Recipe
from fair_envs.core.policy import Policy
from fair_envs.evaluation.heuristics import build_heuristic
from fair_envs.evaluation.score import Score
from fair_envs.leaderboard import statistics
from fair_envs.leaderboard.fingerprints import Code, shipped_digest
from fair_envs.leaderboard.results import welfare_where_defined
from fair_envs.leaderboard.suites import SEEDS, shipped
from fair_envs.leaderboard.task_records import TaskRecord
from fair_envs.leaderboard.tasks import Task
from fair_envs.support.files import write_text
from fair_envs.support.options import choice
from fair_envs.views.batch import make_one
from fair_envs.welfare import Welfare, named

ANCHORS_FILE = Path(__file__).with_name("anchors.json")
_EARLIER_FILE = ANCHORS_FILE.with_name("earlier_anchors.json")
_FEWEST_SEARCH_EPISODES = 20
Anchors = dict[str, Any]
"""The "floor", the "best", whether the best is "exact", and perhaps the "blind" policy, which has the highest total.

Each anchor has a "welfare". If a policy reached it, it also has each user's "mean", the "returns" whose mean welfare
it is, and either a heuristic's "recipe" or a reference result's "entry" and "budget". Where an entry has beaten the
domain's own policies, those are kept under "rules". A held-out test may have a "specialist", which trained on it.
"""


@cache
def stored() -> dict[str, Anchors]:
    """The anchors of the leaderboard's own tasks, by title."""
    return json.loads(ANCHORS_FILE.read_text())


@cache
def _earlier() -> list[dict[str, Any]]:
    """Each earlier version of a leaderboard "task", with its last "anchors". Results in format 1 hold none."""
    return json.loads(_EARLIER_FILE.read_text())


def of(record: TaskRecord) -> Anchors | None:
    """A result's anchors. The package's come first, so that a raised best holds for older results too."""
    if shipped(record) and record.title in stored():
        return stored()[record.title]
    identity = record.identity()
    return next((old["anchors"] for old in _earlier() if old["task"] == identity), record.anchors)


def source(anchor: dict[str, Any]) -> str:
    """The name of the entry or heuristic that reached an anchor."""
    return anchor.get("entry") or anchor.get("recipe", {}).get("name", "as given")


def rules(anchors: Anchors) -> Anchors:
    """The "blind" and the "best" of the domain's own policies, whether or not an entry has beaten them."""
    return {key: anchors.get("rules", anchors)[key] for key in ("blind", "best")}


def find(task: Task, record: TaskRecord, folder: Path, measure: Callable[[], Anchors]) -> Anchors | None:
    """A user's task is measured once for each state of its code and files, and its anchors are kept in `folder`."""
    if (ours := shipped(record)) and record.title in stored():
        if (task.floor, task.best) != (ours.floor, ours.best):
            raise ValueError(
                f"{task.name} is the leaderboard's task: to change its floor or best, give it another name"
            )
        return stored()[record.title]
    if task.best is None or (task.best == "auto" and not _has_policies(task)):
        return None
    digest = Code(record.identity(), task.floor, task.best, shipped_digest("fair_envs")).digest
    path = folder / "anchors" / f"{digest}.json"
    with suppress(FileNotFoundError, json.JSONDecodeError):
        return json.loads(path.read_text())
    try:
        anchors = measure()
    except ValueError as error:
        raise ValueError(
            f"could not measure the floor and best of {task.title} (best=None skips them): {error}"
        ) from error
    write_text(path, json.dumps(anchors))
    return anchors


def _has_policies(task: Task) -> bool:
    return task.facts.has_optimum or _has_hindsight(task) or len(task.heuristics) > 1


def _has_hindsight(task: Task) -> bool:
    """The hindsight bound needs the domain's own criterion, and welfare that is taken in each episode."""
    with closing(make_one(task.env, task.options(training=True))) as env:
        dynamics = getattr(env.unwrapped, "dynamics", None)
        has_bound = isinstance(dynamics, Dynamics) and dynamics.has_hindsight
        return has_bound and task.facts.ex_post and task.facts.criterion == dynamics.criterion  # type: ignore[union-attr]


def compute(task: Task, seeds: range = SEEDS) -> Anchors:
    """Where seeds have episodes of their own, each policy is scored as an agent with these `seeds` would be."""
    task = task.replace()  # This drops what it has cached of its env, whose files may have changed.
    fair, blind, measure = task.welfare, named("blind", task.welfare.p), _Measurer(task, seeds)
    anchors = {"version": task.version, "exact": False, "floor": measure(fair, task.floor)}
    if task.best != "auto":
        return {**anchors, "best": measure(fair, task.best)}  # type: ignore[arg-type]
    if task.facts.has_optimum:
        with suppress(ValueError):  # It may be too large, or need another kind of welfare function.
            found = {"blind": measure(blind, "optimum"), "best": measure(fair, "optimum")}
            return {**anchors, "exact": "returns" not in found["best"], **found, **_front(task)}
    if _has_hindsight(task) and not task.by_windows:
        return {**anchors, "best": measure.hindsight()}
    return {**anchors, "blind": measure(blind, "tuned"), "best": measure(fair, "tuned")}


def _front(task: Task) -> dict[str, Any]:
    """The exact trade-off between the total reward and the worst-off user's, which reports draw."""
    from fair_envs.evaluation.fronts import exact_front

    with suppress(ValueError):
        if task.facts.criterion == task.replace(criterion=None).facts.criterion:
            return {"front": exact_front(task.env, task.options(training=False))}
    return {}


class _Measurer:
    def __init__(self, task: Task, seeds: range) -> None:
        self.task, self.seeds = task, seeds if task.own_episodes else seeds[:1]
        self.played: dict[str, dict[str, Any]] = {}

    def __call__(self, objective: Welfare, anchor: str | float) -> dict[str, Any]:
        # These load SciPy's solvers, which most workers never need.
        from fair_envs.evaluation.optima import optimum
        from fair_envs.evaluation.tuning import tune

        if not isinstance(anchor, str):
            return {"welfare": float(anchor)}
        task, facts = self.task, self.task.facts
        options, recipe = task.options(training=False), {"name": heuristic_named(task, anchor)}
        if recipe["name"] == "tuned":
            episodes = max(task.episodes, _FEWEST_SEARCH_EPISODES * task.own_episodes)
            search: dict[str, Any] = {"ex_post": facts.ex_post, "episodes": episodes, "seed": task.evaluation_seed + 1}
            search |= {"criterion": facts.criterion, "gamma": task.gamma}
            recipe = tune(task.env, welfare=objective, env_kwargs=options, **search)
        if recipe["name"] == "optimum" and facts.criterion == task.replace(criterion=None).facts.criterion:
            mean = optimum(task.env, welfare=objective, env_kwargs=options).mean
            exact = {"recipe": recipe, "mean": mean.tolist(), "welfare": float(task.welfare(mean))}
            # No policy does better within episodes or windows than the optimum does on average, so reaching it there
            # is exact too.
            if not (facts.ex_post or task.by_windows) or np.isclose(
                self.play(objective, recipe)["welfare"], exact["welfare"], 1e-6
            ):
                return exact
        return self.play(objective, recipe)

    def play(self, objective: Welfare, recipe: Recipe) -> dict[str, Any]:
        key = json.dumps([recipe, recipe["name"] == "optimum" and objective is self.task.welfare])
        if key not in self.played:
            policy = build_policy(self.task, objective, recipe)
            scores = self.task.evaluate([policy] * len(self.seeds), self.seeds)
            self.played[key] = {"recipe": recipe, **reached_by(scores)}
        return self.played[key]

    def hindsight(self) -> dict[str, Any]:
        from fair_envs.evaluation.optima import hindsight

        task, seeds = self.task, len(self.seeds)
        terms: dict[str, Any] = {"welfare": task.welfare, "env_kwargs": task.options(training=False)}
        bound = hindsight(task.env, episodes=task.episodes * seeds, seed=task.evaluation_seed, **terms)
        returns = bound.returns.reshape(seeds, task.episodes, -1)
        return {"recipe": {"name": "hindsight"}, **reached(returns, task.welfare, ex_post=True)}


def reached_by(scores: Sequence[Score]) -> dict[str, Any]:
    """An anchor's figures, from one score for each seed."""
    first = scores[0]
    if not first.by_windows:
        return reached(np.array([score.returns for score in scores]), first.welfare_function, first.ex_post)
    windows = np.concatenate([np.reshape(score.window_returns, (-1, len(first.users))) for score in scores])  # type: ignore[arg-type]
    found = reached(windows[None, ~np.isnan(windows[:, 0])], first.welfare_function, ex_post=True)
    found.pop("noise", None)  # An episode's windows are not independent.
    return found | {"welfare": float(np.mean([score.window_welfare for score in scores]))}


def reached(returns: np.ndarray, psi: Welfare, ex_post: bool) -> dict[str, Any]:
    """An anchor's figures, from the returns of (seeds, episodes, users) where no two seeds share an episode."""
    judged = returns.reshape(-1, psi.n_users) if ex_post else returns.mean(axis=1)
    psi.check_utilities(judged)
    noise = noise_of(returns, psi, ex_post=ex_post, own_episodes=True)
    return {
        "welfare": float(np.mean(psi(judged))),
        **({"noise": noise} if np.isfinite(noise) else {}),
        "mean": judged.mean(axis=0).tolist(),
        "returns": [[float(f"{value:.10g}") for value in row] for row in judged.tolist()],
    }


def noise_of(returns: np.ndarray, psi: Welfare, *, ex_post: bool, own_episodes: bool) -> float:
    """`statistics.evaluation_noise` of a task's welfare."""
    welfare = partial(welfare_where_defined, psi)
    if ex_post:
        return statistics.evaluation_noise(
            welfare(returns)[..., None], lambda one: one[..., 0], own_episodes=own_episodes
        )
    return statistics.evaluation_noise(returns, welfare, own_episodes=own_episodes)


def heuristic_named(task: Task, name: str) -> str:
    return choice("heuristic", name, [*task.heuristics, "optimum", "tuned"])


def recipes(task: Task, anchors: Anchors | None) -> dict[str, Recipe]:
    """The policies that need no training: the domain's heuristics, and its "optimum" or the "tuned" one."""
    found = {name: {"name": name} for name in task.heuristics}
    if anchors and "blind" in anchors:
        best = rules(anchors)["best"]["recipe"]
        found["optimum" if best["name"] == "optimum" else "tuned"] = best
    return found


@dataclass(frozen=True)
class Heuristic:
    """A policy that needs no training, as an agent."""

    named_as: str
    recipe: Recipe
    defaults: dict[str, Any]
    """What a result records of its settings."""
    batched = True

    def __call__(self, job: Any) -> list[Callable[[Task], Policy]]:
        """The policy is built anew for each held-out test, but a tuned one keeps its settings from training."""
        build = cache(lambda condition: build_policy(condition, condition.welfare, self.recipe | job.settings))
        return [build] * len(job.seeds)


def build_policy(task: Task, welfare: Welfare, recipe: Recipe) -> Policy:
    if recipe["name"] == "optimum":
        from fair_envs.evaluation.optima import optimum

        return optimum(task.env, welfare=welfare, env_kwargs=task.env_kwargs).policy
    return build_heuristic(task.heuristics, **recipe)
