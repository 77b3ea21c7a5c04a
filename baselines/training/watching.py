"""What a run shows of itself: learning curves, reports for callbacks, and TensorBoard logs."""

import csv
import io
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fair_envs.evaluation.score import Score
from fair_envs.support.errors import needs_extra
from fair_envs.support.files import write_text
from fair_envs.support.text import one_line, spreadsheet_safe
from fair_envs.welfare import Welfare

EVALUATIONS = "eval_curves.csv"


@dataclass(frozen=True)
class Report:
    """What a callback gets. S is seeds and D users, and "recent" is since the report before."""

    steps: int
    """Env steps so far, for each seed."""
    seeds: tuple[int, ...]
    """The agent's seeds, in the order of every array."""
    users: tuple[str, ...]
    """The users' names."""
    rewards: np.ndarray
    """(S, D): each user's recent reward per step, exploration included."""
    welfare: np.ndarray
    """(S,): the welfare of those rewards, or NaN where it is not defined."""
    losses: dict[str, np.ndarray]
    """(S,) each: "loss", and whatever the agent logs, over its latest updates."""
    weights: np.ndarray
    """(S, D): how much the agent now makes of each user."""
    scores: list[Any] | None = None
    """Each seed's score without exploration, when `eval_every` is due. A diverged seed has `None`."""

    def __str__(self) -> str:
        figures = {"welfare": self.welfare, **self.losses}
        if self.scores:
            figures["score"] = np.array([score.objective if score else np.nan for score in self.scores])
        rewards = ", ".join(
            f"{user} {mean:.3g}" for user, mean in zip(self.users[:8], self.rewards.mean(0), strict=False)
        )
        means = ", ".join(f"{name} {values.mean():.3g}" for name, values in figures.items())
        return f"step {self.steps:,}: {means}; {rewards}{', ...' * (len(self.users) > 8)}"


Callback = Callable[[Report], Any]


def checked_callbacks(callback: Callback | Sequence[Callback] | None) -> list[Any]:
    callbacks = list(callback) if isinstance(callback, list | tuple) else [callback] * (callback is not None)
    if not all(map(callable, callbacks)):
        raise ValueError(f"callback must be a function of a Report, or a list of them, not {callback!r}")
    return callbacks


def asks_to_stop(callbacks: Sequence[Callback], report: Report) -> bool:
    """Call them all, and say whether any returned False."""
    answers = [callback(report) for callback in callbacks]
    return any(isinstance(answer, bool | np.bool_) and not answer for answer in answers)


def welfare_of_each(welfare: Welfare, rewards: np.ndarray) -> np.ndarray:
    """(S,), with NaN where the function is not defined."""
    values = np.full(len(rewards), np.nan)
    for index, row in enumerate(rewards):
        with suppress(ValueError):
            values[index] = welfare(row)
    return values


@dataclass(frozen=True)
class Curves:
    steps: np.ndarray
    """(points,): the steps that each seed had taken."""
    rewards: np.ndarray
    """(seeds, points, D): each user's mean raw reward per step since the point before."""
    eval_steps: np.ndarray
    """(evaluations,): when `eval_every` was due."""
    eval_returns: np.ndarray
    """(seeds, evaluations, D): each user's mean return without exploration."""
    eval_welfare: np.ndarray
    """(seeds, evaluations): each score's `objective`, which is ex post where the domain asks for that."""

    @classmethod
    def empty(cls, seeds: int, users: int) -> "Curves":
        steps, rewards = np.zeros(0, np.int64), np.zeros((seeds, 0, users))
        return cls(steps, rewards, steps, rewards, rewards[..., 0])

    def with_rewards(self, steps: int, rewards: np.ndarray) -> "Curves":
        return replace(self, steps=np.append(self.steps, steps), rewards=np.hstack([self.rewards, rewards[:, None]]))

    def with_scores(self, steps: int, scores: Sequence[Score | None]) -> "Curves":
        missing = np.full(self.rewards.shape[2], np.nan)
        return replace(
            self,
            eval_steps=np.append(self.eval_steps, steps),
            eval_returns=np.hstack([self.eval_returns, [[score.mean if score else missing] for score in scores]]),
            eval_welfare=np.hstack([self.eval_welfare, [[score.objective if score else np.nan] for score in scores]]),
        )

    def write(self, folder: Path, seeds: Sequence[int], users: Sequence[str]) -> None:
        _write_table(folder / "curves.csv", users, seeds, self.steps, self.rewards)
        if len(self.eval_steps):
            values = np.dstack([self.eval_welfare, self.eval_returns])
            _write_table(folder / EVALUATIONS, ["welfare", *users], seeds, self.eval_steps, values)


def _write_table(path: Path, names: Sequence[str], seeds: Sequence[int], steps: np.ndarray, values: np.ndarray) -> None:
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["seed", "step", *map(spreadsheet_safe, names)])
    for seed, curve in zip(seeds, values.tolist(), strict=True):
        table.writerows([seed, step, *point] for step, point in zip(steps.tolist(), curve, strict=True))
    write_text(path, text.getvalue())


class TensorBoard:
    """A callback that writes one TensorBoard run for each seed, in `folder/seed_N`."""

    fork_safe = True

    def __init__(self, folder: str | os.PathLike, seeds: Sequence[int], steps: int, overwrite: bool) -> None:
        if len(seeds) > 100:
            raise ValueError("TensorBoard logs keep a file open for each seed, so they take up to 100 seeds")
        with needs_extra("tensorboard"):
            import tensorboard  # noqa: F401
        from torch.utils.tensorboard import SummaryWriter

        runs = [Path(folder).expanduser() / f"seed_{seed}" for seed in seeds]
        if not (steps or overwrite) and (used := [run for run in runs if any(run.glob("events.*"))]):
            raise FileExistsError(f"{used[0]} holds another run's logs: give each run a TensorBoard folder of its own")
        self.runs, self.first_step, self.open = runs, steps + 1, SummaryWriter
        self.writers: list[Any] = []

    def __call__(self, report: Report) -> None:
        # TensorBoard hides what a killed run logged after its last checkpoint.
        self.writers = self.writers or [self.open(str(run), purge_step=self.first_step) for run in self.runs]
        for index, writer in enumerate(self.writers):
            figures = {"train/welfare": report.welfare[index]}
            figures |= {f"losses/{name}": values[index] for name, values in report.losses.items()}
            by_user = {"rewards": report.rewards[index], "weights": report.weights[index]}
            if report.scores and (score := report.scores[index]):
                figures["eval/welfare"], by_user["eval_returns"] = score.objective, score.mean
            for group, values in by_user.items():
                figures |= {f"{group}/{one_line(user)}": x for user, x in zip(report.users[:64], values, strict=False)}
            for name, value in figures.items():
                writer.add_scalar(name, value, report.steps)

    def close(self) -> None:
        for writer in self.writers:
            writer.close()
