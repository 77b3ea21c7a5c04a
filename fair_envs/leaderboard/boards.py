"""One task's results: each agent's figures, and the scale on which they become scores."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fair_envs.evaluation.windows import welfare_over_time
from fair_envs.leaderboard import anchors, statistics
from fair_envs.leaderboard.results import Result, SeedResult, welfare_where_defined
from fair_envs.leaderboard.statistics import Estimate
from fair_envs.leaderboard.suites import CONDITIONS, TRACKS, counts, domain_of, shipped, track_of
from fair_envs.leaderboard.task_records import TaskRecord
from fair_envs.leaderboard.tasks import Task
from fair_envs.support.options import choice
from fair_envs.welfare import Welfare, cv


class Row:
    """One agent on one task at one budget. `psi` is the welfare function, or `None` to use the stored values."""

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
        scores = self._over_time(seeds) if result.task.by_windows else ex_post if result.task.ex_post else ex_ante
        kept = ~np.isnan(scores)
        for index in np.flatnonzero(~kept):
            judged = np.array(seeds[index].window_returns) if result.task.by_windows else returns[index]
            user = result.users[np.nanargmin(judged) % len(result.users)]
            self.failures[seeds[index].seed] = f"the welfare function cannot take the negative return of {user}"
        self.seeds = [seed for seed, is_kept in zip(seeds, kept, strict=True) if is_kept]
        self._returns = returns[kept]
        self.means, self.ex_ante, self.ex_post = returns[kept].mean(axis=1), ex_ante[kept], ex_post[kept]
        self.scores = scores[kept]
        """Each seed's welfare, before normalising. The function is applied before seeds are averaged."""
        self.welfare = statistics.mean([self.scores]) if self.seeds else Estimate(np.nan)

    @property
    def window(self) -> int | None:
        """The steps in a window, if every seed has recorded its windows."""
        return self.result.task.window if self.seeds and all(seed.window_returns for seed in self.seeds) else None

    @cached_property
    def over_time(self) -> np.ndarray:
        """Each seed's mean welfare of windows, or NaN if there are none."""
        return self._over_time(self.seeds) if self.window else np.full(len(self.seeds), np.nan)

    def _over_time(self, seeds: list[SeedResult]) -> np.ndarray:
        if self.psi and seeds:
            return self._windows(seeds).mean(axis=1)
        return np.array([_own(seed)["windows"] for seed in seeds])

    def _windows(self, seeds: list[SeedResult]) -> np.ndarray:
        """(seeds, episodes): the mean welfare of each episode's windows."""
        task, most = self.result.task, max(len(seed.window_returns[0]) for seed in seeds)
        assert self.psi and task.window
        windows = np.full((len(seeds), task.episodes, most, len(self.result.users)), np.nan)
        for padded, seed in zip(windows, seeds, strict=True):
            padded[:, : len(seed.window_returns[0])] = seed.window_returns
        terms = np.concatenate(windows), np.concatenate([seed.lengths for seed in seeds]), task.window, task.gamma
        return welfare_over_time(partial(welfare_where_defined, self.psi), *terms).reshape(len(seeds), -1)

    @cached_property
    def figures(self) -> dict[str, float]:
        parts = {
            "ex_ante": self.ex_ante,
            "ex_post": self.ex_post,
            "window_welfare": self.over_time,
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
        if task.by_windows:
            episodes = self._windows(self.seeds)[..., None]
            return statistics.evaluation_noise(episodes, lambda one: one[..., 0], own_episodes=task.own_episodes)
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
        """The learning curve, as four rows: the steps, the mean welfare over seeds, and its interval's ends."""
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
    """The figure that agents are ranked by: the mean score, with each run's clipped below at 0.

    Each domain counts once, however many tasks and held-out tests it has.

    Args:
        scores: A dict from each task to its seeds' scores, or a list of such pairs. A task of the leaderboard may be
            given by its name, and one of its held-out tests as "task/test".
    """
    pairs = list(scores.items() if isinstance(scores, Mapping) else scores)
    clipped = [np.ravel(np.asarray(values, float)).clip(0) for _, values in pairs]
    if not clipped or not all(map(len, clipped)):
        raise ValueError("a headline needs at least one task, and a score on each")
    tasks = [CONDITIONS[choice("task", task, CONDITIONS)] if isinstance(task, str) else task for task, _ in pairs]
    runs = [task.name if task.test else index for index, task in enumerate(tasks)]
    return statistics.mean(clipped, headline_weights(tasks), runs)


def headline_weights(tasks: Iterable[Task | TaskRecord]) -> list[float]:
    domains = [domain_of(task) for task in tasks]
    sizes = Counter(domains)
    return [1 / sizes[domain] for domain in domains]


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
    reference_rows: list[Row] = field(default_factory=list)
    """The reference results, shown or not. Under another welfare function they help to set the scale."""
    variant: str = ""
    """A label such as "version 1", if this is not the current task. Such boards are ranked separately."""

    @property
    def title(self) -> str:
        return f"{self.task.title} ({self.variant})" if self.variant else self.task.title

    @cached_property
    def track(self) -> str:
        """The leaderboard's track, where this is the current version of one of its tasks."""
        return track_of(self.task.name) if shipped(self.task) else ""

    @cached_property
    def counts(self) -> bool:
        """Whether it counts toward the headline of its whole track."""
        return counts(self.task)

    @cached_property
    def budgets(self) -> list[int]:
        return sorted({row.budget for row in self.rows} - {0})

    @cached_property
    def windows(self) -> list[int]:
        """The lengths of window that its rows have recorded."""
        return sorted({row.window for row in self.rows if row.window})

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
                rivals = [row.welfare.value for row in self.reference_rows]
                rivals.append(self._welfare(self.anchors.get("blind", {})))
                best, names[1] = float(np.fmax.reduce([best, *rivals])), "the best reference policy"
            elif names[1] == "hindsight":
                names[1] = "the hindsight bound, of a planner who knows each episode in advance"
            elif "blind" in self.anchors:
                names[1] = "the exact optimum" if self.anchors["exact"] else f"the best known, by {names[1]}"
            if np.isfinite([floor, best]).all() and best - floor > 1e-9 * abs(best):
                return Scale(floor, best, names[0], names[1])
        if self.rescored and any(row.seeds for row in self.reference_rows):
            return relative_scale(self.reference_rows, "among the reference results")
        return relative_scale(self.rows)

    def _welfare(self, anchor: dict[str, Any]) -> float:
        if not self.rescored:
            return anchor["welfare"]
        if "mean" not in anchor or self.psi is None:
            return np.nan
        return float(welfare_where_defined(self.psi, np.array(anchor.get("returns", [anchor["mean"]]))).mean())

    def score(self, row: Row) -> float:
        return float(self.scale(row.scores).mean()) if row.seeds else np.nan

    def scores(self, row: Row) -> dict[int, float]:
        """Each seed's score, by its number."""
        return dict(zip((seed.seed for seed in row.seeds), self.scale(row.scores).tolist(), strict=True))

    @property
    def specialist(self) -> float:
        """On a held-out test, the score of an entry that was trained on it, where that is known."""
        known = "specialist" in self.anchors and not self.rescored
        return float(self.scale(self.anchors["specialist"]["welfare"])) if known else np.nan

    @cached_property
    def fronts(self) -> dict[Row, str]:
        """Whether a row is on the "Pareto" front, or the "Lorenz" one too, among rows that trained no longer."""
        from fair_envs.evaluation.fronts import fronts_over_seeds  # Workers never need its libraries.

        found: dict[Row, str] = {}
        for budget in {row.budget for row in self.rows if row.seeds and not row.failures}:
            rows = [row for row in self.rows if row.seeds and not row.failures and row.budget <= (budget or np.inf)]
            for kind, indices in fronts_over_seeds([row.means for row in rows]).items():
                found |= {rows[index]: kind.title() for index in indices if rows[index].budget == budget}
        return found

    def noise(self, row: Row) -> float:
        """The row's evaluation noise, as a share of the scale."""
        width = self.scale.best - self.scale.floor
        return row.noise / width if width else np.nan

    def price_of_fairness(self, row: Row) -> float:
        """The share of the blind optimum's total reward that the agent gives up."""
        most = sum(self.anchors.get("blind", {}).get("mean", []))
        return (most - row.figures["total"]) / abs(most) if most else np.nan
