"""What a policy earned, per user and per episode, and the figures that follow from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from tabulate import tabulate

from fair_envs import welfare as metrics
from fair_envs.support.options import choice
from fair_envs.welfare import Utilitarian, Welfare

FIGURES = ("welfare", "ex_post_welfare", "cv", "min", "max", "gini", "jain")


@dataclass(frozen=True, eq=False)
class Score:
    returns: np.ndarray
    """Raw returns of shape (episodes, D), under `criterion`."""
    users: tuple[str, ...]
    welfare_function: Welfare
    criterion: str = "average"
    gamma: float | None = None

    def __post_init__(self) -> None:
        self.welfare_function.check_users(self.users)
        self.welfare_function.check_utilities(self.mean, self.users)

    @property
    def mean(self) -> np.ndarray:
        return self.returns.mean(axis=0)

    @property
    def welfare(self) -> float:
        """The welfare of the mean return: the paper's objective."""
        return float(self.welfare_function(self.mean))

    @property
    def ex_post_welfare(self) -> float:
        """The mean of each episode's welfare. It is lower when users only take turns across episodes."""
        self.welfare_function.check_utilities(self.returns, self.users)
        return float(np.mean(self.welfare_function(self.returns)))

    @property
    def cv(self) -> float:
        return float(metrics.cv(self.mean))

    @property
    def min(self) -> float:
        return float(self.mean.min())

    @property
    def max(self) -> float:
        return float(self.mean.max())

    @property
    def gini(self) -> float:
        return float(metrics.gini(self.mean))

    @property
    def jain(self) -> float:
        return float(metrics.jain(self.mean))

    def subset(self, users: Sequence[str]) -> "Score":
        """The score of some users only, for its inequality figures. Its welfare is their plain mean."""
        columns = [self.users.index(choice("user", name, self.users)) for name in users]
        names = tuple(self.users[column] for column in columns)
        return Score(self.returns[:, columns], names, Utilitarian(np.ones(len(names))), self.criterion, self.gamma)

    def to_dict(self) -> dict[str, Any]:
        return {
            "users": list(self.users),
            "welfare_function": metrics.to_dict(self.welfare_function),
            "criterion": self.criterion,
            "gamma": self.gamma,
            "mean": self.mean.tolist(),
            **{name: getattr(self, name) for name in FIGURES},
            "returns": self.returns.tolist(),
        }

    def __repr__(self) -> str:
        return table({f"{self.criterion} reward": [self]})


def table(columns: dict[str, Sequence[Score]]) -> str:
    """Users and figures down the side, and a column for each list of scores, which holds one per seed."""
    first = next(iter(columns.values()))[0]

    def cell(values: list[float]) -> str:
        with np.errstate(invalid="ignore"):
            return f"{np.mean(values):.4g}" + (f" ± {np.std(values, ddof=1):.2g}" if len(values) > 1 else "")

    rows = [
        [user, f"{share:.3g}", *(cell([score.mean[index] for score in scores]) for scores in columns.values())]
        for index, (user, share) in enumerate(zip(first.users, first.welfare_function.p, strict=True))
    ]
    rows.append([""])
    labels = {"welfare": f"welfare ({type(first.welfare_function).__name__})", "ex_post_welfare": "ex-post welfare"}
    for name in FIGURES:
        rows.append(
            [labels.get(name, name), "", *(cell([getattr(s, name) for s in scores]) for scores in columns.values())]
        )
    return tabulate(rows, ["user", "entitlement", *columns], disable_numparse=True)
