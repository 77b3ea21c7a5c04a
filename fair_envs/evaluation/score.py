"""A policy's returns, per user and per episode, and the figures that follow from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from typing import Any

import numpy as np
from tabulate import tabulate

from fair_envs import welfare as metrics
from fair_envs.evaluation.windows import welfare_over_time
from fair_envs.support.options import choice
from fair_envs.welfare import Utilitarian, Welfare

FIGURES = ("welfare", "ex_post_welfare", "cv", "min", "max", "gini", "jain")
EPISODE_FIGURES = ("episode_total", "episode_cv")
_LABELS = {"ex_post_welfare": "ex-post welfare", "episode_total": "total an episode", "episode_cv": "cv in an episode"}


@dataclass(frozen=True, eq=False)
class Score:
    """What a policy gave each user in each episode, as `evaluate` returns it. Printing it shows a table."""

    returns: np.ndarray
    """Each episode's return for each user, under `criterion`. Its shape is (episodes, users)."""
    users: tuple[str, ...]
    """The users' names, in the order of the reward vector."""
    welfare_function: Welfare
    """The function behind every welfare figure here."""
    criterion: str = "average"
    """Whether a return is an episode's "average" reward a step, its "total" or its "discounted" total."""
    gamma: float | None = None
    """The discount factor of the criterion "discounted"."""
    lengths: np.ndarray | None = None
    """The number of steps in each episode."""
    episode_extras: Mapping[str, np.ndarray] = field(default_factory=dict)
    """The env's own figures, such as delay. Each has the shape (episodes,) or (episodes, users)."""
    ex_post: bool = False
    """Whether the env or task asks for fairness within each episode."""
    window: int | None = None
    """The number of steps in a window, if `evaluate` was given one."""
    window_returns: np.ndarray | None = None
    """The return that the episode would have had, if all of it had gone as each window did.

    Its shape is (episodes, windows, users), with NaN after an episode's end. Under the criterion "average" it is
    each window's mean reward a step.
    """
    by_windows: bool = False
    """Whether the task asks for fairness within each window."""

    def __post_init__(self) -> None:
        self.welfare_function.check_users(self.users)
        self.welfare_function.check_utilities(self.mean, self.users)

    @property
    def mean(self) -> np.ndarray:
        """Each user's return, averaged over the episodes."""
        return self.returns.mean(axis=0)

    @property
    def welfare(self) -> float:
        """The welfare of the mean return over episodes, which is also called the ex-ante welfare."""
        return float(self.welfare_function(self.mean))

    @property
    def ex_post_welfare(self) -> float:
        """The mean of each episode's welfare. It is lower when users only take turns across episodes."""
        self.welfare_function.check_utilities(self.returns, self.users)
        return float(np.mean(self.welfare_function(self.returns)))

    @property
    def window_welfare(self) -> float:
        """The mean welfare of consecutive windows. It is lower when users only take turns over longer spans.

        Every episode counts once, and a last window that is cut short counts by its steps.
        """
        if self.window_returns is None or self.window is None or self.lengths is None:
            raise ValueError("this score has no windows: give evaluate a number of steps, as in window=500")
        welfare = self.welfare_function
        welfare.check_utilities(np.fmin.reduce(self.window_returns, axis=(0, 1)), self.users)
        return float(welfare_over_time(welfare, self.window_returns, self.lengths, self.window, self.gamma).mean())

    @property
    def objective(self) -> float:
        """The figure that the env or task is judged by: `welfare`, `ex_post_welfare` or `window_welfare`."""
        if self.by_windows:
            return self.window_welfare
        return self.ex_post_welfare if self.ex_post else self.welfare

    @property
    def extras(self) -> dict[str, Any]:
        """The mean of each of `episode_extras`, over the episodes that have it."""
        return {name: _known_mean(values) for name, values in self.episode_extras.items()}

    @property
    def episode_total(self) -> float:
        """The reward of all users over a whole episode. It is NaN for average returns without `lengths`."""
        steps = 1 if self.criterion != "average" else np.nan if self.lengths is None else self.lengths
        return float(np.mean(self.returns.sum(axis=1) * steps))

    @property
    def episode_cv(self) -> float:
        """The mean of each episode's CV, with the sample deviation (over D - 1), as multi-agent papers report it."""
        users = len(self.users)
        return float(np.mean(metrics.cv(self.returns)) * np.sqrt(users / max(users - 1, 1)))

    @property
    def cv(self) -> float:
        """The coefficient of variation of `mean`: its standard deviation over its absolute mean. 0 is equality."""
        return float(metrics.cv(self.mean))

    @property
    def min(self) -> float:
        """The worst-off user's mean return."""
        return float(self.mean.min())

    @property
    def max(self) -> float:
        """The best-off user's mean return."""
        return float(self.mean.max())

    @property
    def gini(self) -> float:
        """The Gini coefficient of `mean`. It is 0 at equality."""
        return float(metrics.gini(self.mean))

    @property
    def jain(self) -> float:
        """Jain's index of `mean`. It is 1 at equality."""
        return float(metrics.jain(self.mean))

    def subset(self, users: Sequence[str]) -> "Score":
        """The score of some users only, for its inequality figures. Its welfare is their plain mean.

        Args:
            users: The names of the users to keep.
        """
        columns = [self.users.index(choice("user", name, self.users)) for name in users]
        names = tuple(self.users[column] for column in columns)
        extras = {name: one[:, columns] if one.ndim > 1 else one for name, one in self.episode_extras.items()}
        mean = Utilitarian(np.ones(len(names)))
        windows = None if self.window_returns is None else self.window_returns[..., columns]
        kept: dict[str, Any] = {"returns": self.returns[:, columns], "episode_extras": extras}
        return replace(self, users=names, welfare_function=mean, window_returns=windows, **kept)

    def to_dict(self) -> dict[str, Any]:
        """The figures and the returns as plain lists and numbers, ready for JSON."""
        plain = {
            "users": list(self.users),
            "welfare_function": metrics.to_dict(self.welfare_function),
            "criterion": self.criterion,
            "gamma": self.gamma,
            "mean": self.mean.tolist(),
            **{name: getattr(self, name) for name in FIGURES + EPISODE_FIGURES},
            "ex_post": self.ex_post,
            "extras": {name: np.asarray(value).tolist() for name, value in self.extras.items()},
            "episode_extras": {name: values.tolist() for name, values in self.episode_extras.items()},
            "returns": self.returns.tolist(),
        }
        if self.window_returns is not None:
            played = [windows[~np.isnan(windows[:, 0])].tolist() for windows in self.window_returns]
            plain |= {"window": self.window, "window_welfare": self.window_welfare, "window_returns": played}
        return plain

    def __repr__(self) -> str:
        return table({f"{self.criterion} reward": [self]})


def _known_mean(values: np.ndarray) -> Any:
    with np.errstate(invalid="ignore"):
        mean = np.nansum(values, axis=0) / np.count_nonzero(~np.isnan(values), axis=0)
    return mean if mean.ndim else float(mean)


def _number(value: Any) -> str:
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"


def table(columns: dict[str, Sequence[Score]]) -> str:
    """Users and figures down the side, and a column for each list of scores, which holds one per seed."""
    first = next(iter(columns.values()))[0]

    def cell(values: np.ndarray) -> str:
        with np.errstate(invalid="ignore"):
            return _number(np.mean(values)) + (f" ± {np.std(values, ddof=1):.2g}" if len(values) > 1 else "")

    def lines(labels: Sequence[str], read: Callable[[Score], Any], notes: Sequence[str] = ()) -> list[list[str]]:
        """`read` gives one figure for each label."""
        figures = [np.reshape([read(score) for score in scores], (len(scores), -1)) for scores in columns.values()]
        return [
            [label, notes[index] if notes else "", *(cell(column[:, index]) for column in figures)]
            for index, label in enumerate(labels)
        ]

    names = FIGURES[:2] + ("window_welfare",) * bool(first.window) + FIGURES[2:] + EPISODE_FIGURES * first.ex_post
    labels = {**_LABELS, "welfare": f"welfare ({type(first.welfare_function).__name__})"}
    labels["window_welfare"] = f"welfare over time ({first.window} steps)"
    rows = lines(first.users, lambda score: score.mean, [f"{share:.3g}" for share in first.welfare_function.p])
    rows += [[""], *lines([labels.get(name, name) for name in names], attrgetter(*names))]
    rows += [[""]] * bool(first.extras)
    for name, value in sorted(first.extras.items(), key=lambda item: np.ndim(item[1])):
        label = name.replace("_", " ")
        each = [f"{label}: {user}" for user in first.users] if np.ndim(value) else [label]
        rows += lines(each, lambda score, name=name: score.extras[name])  # type: ignore[misc]
    return tabulate(rows, ["user", "entitlement", *columns], disable_numparse=True)
