"""One task's results: each agent's figures, and the scale on which they become scores."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fair_envs.leaderboard import anchors, statistics
from fair_envs.leaderboard.results import Result, SeedResult, welfare_where_defined
from fair_envs.leaderboard.statistics import Estimate
from fair_envs.leaderboard.suites import TASKS, TRACKS, domain_of, shipped, track_of
from fair_envs.leaderboard.tasks import Task, TaskRecord
from fair_envs.support.options import choice
from fair_envs.welfare import Welfare, cv


class Row:
    """One agent on one task at one budget. With no `psi`, the stored values of the user's own function stand in."""

    def __init__(self, result: Result, is_reference: bool, psi: Welfare | None) -> None:
        self.result, self.is_reference, self.psi = result, is_reference, psi
        self.agent, self.budget, self.failures = result.agent, result.budget, result.failures
        self.key = self.agent, is_reference
        seeds = [seed for seed in result.seeds if not seed.error]
        returns = np.array([seed.returns for seed in seeds]).reshape(-1, result.task.episodes, len(result.users))
        if psi:
            ex_ante, episodes = (welfare_where_defined(psi, part) for part in (returns.mean(axis=1), returns))
        else:
            ex_ante, episodes = (np.array([_own(seed)[key] for seed in seeds]) for key in ("mean", "episodes"))
        ex_post = episodes.reshape(returns.shape[:2]).mean(axis=1)
        kept = ~np.isnan(ex_post if result.task.ex_post else ex_ante)
        for index in np.flatnonzero(~kept):
            user = result.users[returns[index].min(axis=0).argmin()]
            self.failures[seeds[index].seed] = f"the welfare function cannot take the negative return of {user}"
        self.seeds = [seed for seed, is_kept in zip(seeds, kept, strict=True) if is_kept]
        self._returns = returns[kept]
        self.means, self.ex_ante, self.ex_post = returns[kept].mean(axis=1), ex_ante[kept], ex_post[kept]
        """Each has a row for each of `seeds`. The welfare function is applied before seeds are averaged."""
        self.scores = self.ex_post if result.task.ex_post else self.ex_ante
        self.welfare = statistics.mean([self.scores]) if self.seeds else Estimate(np.nan)

    @cached_property
    def figures(self) -> dict[str, float]:
        parts = {
            "ex_ante": self.ex_ante,
            "ex_post": self.ex_post,
            "cv": cv(self.means),
            "min": self.means.min(axis=1),
            "max": self.means.max(axis=1),
            "total": self.means.sum(axis=1),
        }
        return {name: float(values.mean()) if self.seeds else np.nan for name, values in parts.items()}

    @cached_property
    def noise(self) -> float:
        """The standard error that the draw of the evaluation episodes gives its welfare."""
        task = self.result.task
        if self.psi is None or not self.seeds:
            return np.nan
        return anchors.noise_of(self._returns, self.psi, ex_post=task.ex_post, own_episodes=task.own_episodes)

    @cached_property
    def extras(self) -> dict[str, float]:
        """The domain's further figures, where they are one number."""
        names = [name for seed in self.seeds[:1] for name, value in seed.extras.items() if np.isscalar(value)]
        return {name: float(np.mean([seed.extras.get(name, np.nan) for seed in self.seeds])) for name in names}

    @property
    def note(self) -> str:
        if not self.failures:
            return ""
        return f"{len(self.failures)} of {len(self.result.seeds)} seeds failed: {next(iter(self.failures.values()))}"

    def training(self, seed: SeedResult) -> tuple[np.ndarray, np.ndarray]:
        """One seed's curve: each user's reward, and the welfare."""
        rewards = np.array(seed.curve_rewards).reshape(-1, len(self.result.users))
        return rewards, welfare_where_defined(self.psi, rewards) if self.psi else np.array(_own(seed)["curve"])

    def curve(self) -> np.ndarray:
        """Rows of steps, mean welfare over seeds, and its interval's ends, as far as every seed has a curve."""
        if not self.seeds or not all(seed.curve_steps for seed in self.seeds):
            return np.empty((4, 0))
        grids = [seed.curve_steps for seed in self.seeds]
        values = [self.training(seed)[1] for seed in self.seeds]
        steps = np.array(max(grids, key=len))
        if any(grid != grids[0] for grid in grids):
            steps = steps.clip(max(grid[0] for grid in grids), min(grid[-1] for grid in grids))
            steps = np.unique(steps)
            values = [np.interp(steps, grid, value) for grid, value in zip(grids, values, strict=True)]
        return np.vstack([steps, statistics.bands(np.array(values))])


def observes(rows: Iterable[Row]) -> str:
    """It is "local" only if every run acts on local observations. Older results do not say."""
    seen = {seed.observes for row in rows for seed in row.seeds}
    return "local" if seen == {"local"} else "global" * ("global" in seen)


def _own(seed: SeedResult) -> dict[str, Any]:
    return seed.own_welfare or {}


@dataclass(frozen=True)
class Scale:
    """The welfare that scores 0 and the one that scores 1, and where each comes from."""

    floor: float
    best: float
    floor_name: str
    best_name: str
    is_relative: bool = False

    def __call__(self, welfare: Any) -> np.ndarray:
        if self.best == self.floor:
            return np.where(np.asarray(welfare) < self.best, 0.0, 1.0)
        scores = (np.asarray(welfare) - self.floor) / (self.best - self.floor)
        return scores.clip(0) if self.is_relative else scores  # A welfare of minus infinity is the worst.


def headline(scores: Mapping[Any, ArrayLike] | Iterable[tuple[str | Task | TaskRecord, ArrayLike]]) -> Estimate:
    """What agents are ranked by: each run's score is clipped below at 0, and each domain counts once.

    `scores` pairs each task, or a leaderboard task's name, with its seeds' scores. A task may come twice.
    """
    pairs = list(scores.items() if isinstance(scores, Mapping) else scores)
    runs = [np.ravel(np.asarray(values, float)).clip(0) for _, values in pairs]
    if not runs or not all(map(len, runs)):
        raise ValueError("a headline needs at least one task, and a score on each")
    domains = [domain_of(TASKS[choice("task", task, TASKS)] if isinstance(task, str) else task) for task, _ in pairs]
    sizes = Counter(domains)
    return statistics.mean(runs, [1 / sizes[domain] for domain in domains])


def relative_scale(rows: Iterable[Row], whose: str = "shown") -> Scale:
    scores = np.concatenate([[], *(row.scores for row in rows)])
    finite = scores[np.isfinite(scores)] if np.isfinite(scores).any() else np.zeros(1)
    return Scale(float(finite.min()), float(finite.max()), f"the worst run {whose}", f"the best run {whose}", True)


@dataclass(eq=False)
class Board:
    """Everything about one version of one task."""

    task: TaskRecord
    users: list[str]
    psi: Welfare | None
    rescored: bool = False
    rows: list[Row] = field(default_factory=list)
    yardstick: list[Row] = field(default_factory=list)
    """The reference results, shown or not. Under another welfare function they help to set the scale."""
    variant: str = ""
    """What sets this board apart from the current version of its task. Such a board is in no overall ranking."""

    @property
    def title(self) -> str:
        return f"{self.task.name} ({self.variant})" if self.variant else self.task.name

    @cached_property
    def track(self) -> str:
        """The leaderboard's track, where this is the current version of one of its tasks."""
        return track_of(self.task.name) if shipped(self.task) else ""

    @cached_property
    def is_for_teams(self) -> bool:
        """Whether it matters which observations an entry acts on."""
        return bool(self.track and TRACKS[self.track].has_teams) or any(observes([row]) == "local" for row in self.rows)

    @property
    def entitlements(self) -> np.ndarray:
        return self.psi.p if self.psi else np.array(self.task.welfare["p"])

    @cached_property
    def anchors(self) -> anchors.Anchors:
        return anchors.of(self.task) or {}

    @cached_property
    def scale(self) -> Scale:
        if self.anchors:
            floor, best = (self._welfare(self.anchors[key]) for key in ("floor", "best"))
            names = [anchors.source(self.anchors[key]) for key in ("floor", "best")]
            if self.rescored:
                rivals = [self._welfare(self.anchors.get("blind", {})), *(row.welfare.value for row in self.yardstick)]
                best, names[1] = float(np.fmax.reduce([best, *rivals])), "the best reference policy"
            elif "blind" in self.anchors:
                names[1] = "the exact optimum" if self.anchors["exact"] else f"the best known, by {names[1]}"
            if np.isfinite([floor, best]).all() and best - floor > 1e-9 * abs(best):
                return Scale(floor, best, names[0], names[1])
        if self.rescored and any(row.seeds for row in self.yardstick):
            return relative_scale(self.yardstick, "among the reference results")
        return relative_scale(self.rows)

    def _welfare(self, anchor: dict[str, Any]) -> float:
        if not self.rescored:
            return anchor["welfare"]
        if "mean" not in anchor or self.psi is None:
            return np.nan
        return float(welfare_where_defined(self.psi, np.array(anchor.get("returns", [anchor["mean"]]))).mean())

    def score(self, row: Row) -> float:
        return float(self.scale(row.scores).mean()) if row.seeds else np.nan

    def noise(self, row: Row) -> float:
        """The row's evaluation noise, as a share of the scale."""
        width = self.scale.best - self.scale.floor
        return row.noise / width if width else np.nan

    def price_of_fairness(self, row: Row) -> float:
        """The share of the blind optimum's total reward that the agent gives up."""
        most = sum(self.anchors.get("blind", {}).get("mean", []))
        return (most - row.figures["total"]) / abs(most) if most else np.nan
