"""A task as plain data."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class TaskRecord:
    """A task as a result file holds it: plain data, from which a report needs none of the task's code."""

    name: str
    env: str
    welfare: dict[str, Any]
    env_kwargs: dict[str, Any]
    training_kwargs: dict[str, Any] | list[dict[str, Any]]
    episodes: int
    evaluation_seed: int
    version: int
    criterion: str = "average"
    gamma: float | None = None
    ex_post: bool = False
    own_episodes: bool = False
    code: str = ""
    """A digest of the env's and the welfare function's code, where that is the user's."""
    files: list[list[str]] = field(default_factory=list)
    """The name and checksum of each file that the env read."""
    description: str = ""
    anchors: dict[str, Any] | None = None
    test: str = ""
    """The name of the held-out test that this is, or nothing for the task as it trains."""
    has_tests: bool = False
    window: int | None = None
    by_windows: bool = False
    unit: str = ""
    unit_factor: float = 1.0

    @property
    def title(self) -> str:
        return title_of(self.name, self.test)

    def identity(self) -> dict[str, Any]:
        """What must match for two results to be comparable."""
        defining = {key: value for key, value in vars(self).items() if key not in _NOT_DEFINING}
        further = {"test": self.test, "window": self.by_windows and self.window}
        return rounded(defining | {key: value for key, value in further.items() if value})


_NOT_DEFINING = ("description", "anchors", "test", "has_tests", "window", "by_windows", "unit", "unit_factor")
"""`identity` adds back a test's name and a window that sets the score, but only where the task has one."""


def title_of(name: str, test: str) -> str:
    return f"{name}/{test}" if test else name


def rounded(data: dict[str, Any]) -> dict[str, Any]:
    """Floats are cut to 12 digits, because processors differ in the last digit of a weight."""
    return json.loads(json.dumps(data), parse_float=lambda text: float(f"{float(text):.12g}"))


def weight_ratio(stored: Mapping[str, Any]) -> float | None:
    """The ratio of each rank weight of a stored welfare function to the one before, if it is constant."""
    weights = np.array(stored.get("w", []))
    is_geometric = len(weights) > 1 and np.allclose(weights[1:], weights[:-1] * weights[1] / weights[0])
    return float(weights[1] / weights[0]) if is_geometric else None
