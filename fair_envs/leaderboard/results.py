"""Result files: one JSON file for each task, agent and budget."""

import hashlib
import json
import os
import re
import shlex
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from fair_envs.evaluation.score import Score
from fair_envs.leaderboard.suites import shipped
from fair_envs.leaderboard.task_records import TaskRecord
from fair_envs.support.files import write_text
from fair_envs.support.options import plain
from fair_envs.welfare import Welfare, from_dict, named, to_dict

FORMAT = 5
REFERENCE_FOLDER = Path(__file__).with_name("reference")
MAX_FILE_BYTES = 200_000_000


@dataclass(frozen=True)
class SeedResult:
    """What one training seed did."""

    seed: int
    steps: int = 0
    seconds: float = 0.0
    """Wall time. Seeds that trained in one pass share it equally."""
    error: str | None = None
    returns: list[list[float]] = field(default_factory=list)
    """Each evaluation episode's return under the task's criterion, for each user."""
    curve_steps: list[int] = field(default_factory=list)
    curve_rewards: list[list[float]] = field(default_factory=list)
    """Each user's return while training, averaged over the interval that ends at each of `curve_steps`."""
    traceback: str = ""
    extras: dict[str, Any] = field(default_factory=dict)
    """The means of the domain's further figures, such as delay."""
    own_welfare: dict[str, Any] | None = None
    """A custom welfare function's values, since a file holds no code: "mean", "episodes", "windows" and "curve"."""
    observes: str = ""
    """Whether the policy acts on "local" observations or the "global" one. Formats 1 and 2 do not say."""
    window_returns: list[list[list[float]]] = field(default_factory=list)
    """(episodes, windows, users), with NaN past an episode's end, where the task has a window."""
    lengths: list[int] = field(default_factory=list)
    """Each episode's steps, where the task has a window."""
    tests: dict[str, "SeedResult"] = field(default_factory=dict)
    """The same policy's figures on each held-out test."""

    @property
    def has_failed(self) -> bool:
        """Whether it failed in training or on any test."""
        return bool(self.error) or any(test.error for test in self.tests.values())


@dataclass(frozen=True)
class Condition:
    """A held-out test, whose users may be others than those of training."""

    task: TaskRecord
    users: list[str]


@dataclass(frozen=True)
class Result:
    """One agent's runs on one task at one budget: what a result file holds."""

    task: TaskRecord
    """The task, as plain data."""
    agent: str
    """The agent's name."""
    budget: int
    """Env steps for each seed; 0 for a heuristic."""
    config: dict[str, Any]
    """The settings that were used on this task. Before format 4, a default may be listed for each kind of task."""
    users: list[str]
    """The users' names."""
    versions: dict[str, str]
    """The versions of Python, fair-envs and the libraries that simulate."""
    seeds: list[SeedResult]
    """Each seed's steps, time, learning curve and returns, or its error."""
    code: dict[str, str] = field(default_factory=dict)
    """Digests of the agent and of this project, and the versions of the libraries that the agent imports."""
    inputs: dict[str, str] = field(default_factory=dict)
    """The checksum of every other file that the agent read, by its path."""
    description: str = ""
    """The first paragraph of the agent's docstring."""
    settings: dict[str, Any] | None = None
    """The settings that the user gave. Formats 1 to 3 do not say."""
    tests: list[Condition] = field(default_factory=list)
    """The task's held-out tests. `conditions` gives the result of each."""
    paper: str = ""
    """The agent's `paper` attribute."""
    named_as: dict[str, str] | None = None
    """How a command names the "agent" and the "task". Each is empty for an object. Formats 1 to 4 do not say."""
    functions: dict[str, Welfare] = field(default_factory=dict, compare=False, repr=False)
    """Each condition's welfare function, on the results that a run returns. They are not stored."""

    @property
    def failures(self) -> dict[int, str]:
        """The error of each seed that failed. A failure on a held-out test is in that test's result."""
        return {seed.seed: seed.error for seed in self.seeds if seed.error}

    def conditions(self) -> list["Result"]:
        """This result, and then one for each held-out test. A seed that failed in training fails them all."""

        def tested(seed: SeedResult, test: str) -> SeedResult:
            failed = SeedResult(seed.seed, error=seed.error)
            return replace(seed.tests.get(test, failed), steps=seed.steps)

        return [
            self,
            *(
                replace(self, **vars(test), seeds=[tested(seed, test.task.test) for seed in self.seeds], tests=[])
                for test in self.tests
            ),
        ]

    def scores(self, welfare: Welfare | None = None) -> list[Score]:
        """One score for each seed that finished.

        Args:
            welfare: The function to score by. By default it is the task's.
        """
        task = self.task
        function = welfare or self.functions.get(task.test) or from_dict(task.welfare)

        def score(seed: SeedResult) -> Score:
            terms = np.array(seed.returns), tuple(self.users), function, task.criterion, task.gamma
            if not seed.window_returns:
                return Score(*terms, ex_post=task.ex_post)
            windows: dict[str, Any] = {"window": task.window, "window_returns": np.array(seed.window_returns)}
            return Score(*terms, np.array(seed.lengths), ex_post=task.ex_post, by_windows=task.by_windows, **windows)

        return [score(seed) for seed in self.seeds if not seed.error]

    @property
    def command(self) -> str:
        """The command that runs it again, or nothing if its agent, task or a setting was a Python object."""
        is_ours = not self.budget or "baselines" in self.code
        earlier = {"agent": self.config.get("agent", self.agent) * is_ours, "task": ""}
        named = earlier if self.named_as is None else self.named_as
        agent, task = named.get("agent"), self.task.name if shipped(self.task) else named.get("task")
        settings = self.settings or {}
        if not agent or not task or any(re.fullmatch(r"<.*>", str(value)) for value in settings.values()):
            return ""
        words = ["fair-envs", "run", agent, "--tasks", task]
        words += ["--steps", str(self.budget)] * bool(self.budget)
        words += ["--seeds", _typed([seed.seed for seed in self.seeds])]
        words += ["--name", self.agent] * (self.agent not in (agent, agent.rpartition(":")[2]))
        words += [word for key, value in settings.items() for word in ("--set", f"{key}={json.dumps(value)}")]
        return shlex.join(words)

    def write(self, path: Path) -> None:
        """Store it, so that a reader sees either the old file or the whole new one.

        Args:
            path: The file.
        """
        content = {"format": FORMAT, **vars(self)}
        del content["functions"]
        content = json.loads(json.dumps(content, default=vars))
        write_text(path, json.dumps({**content, "checksum": _checksum(content)}, separators=(",", ":")) + "\n")


def _typed(seeds: list[int]) -> str:
    is_range = seeds and seeds == list(range(seeds[0], seeds[-1] + 1))
    return f"{seeds[0]}-{seeds[-1]}" if is_range else ",".join(map(str, seeds))


def file_name(task: str, agent: str, budget: int) -> str:
    return f"{slug(task)}_{slug(agent)}_{budget}.json"


def slug(name: str) -> str:
    """A name that is not already a plain lower-case word gets a hash, so that no two share a file."""
    word = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")[:60]
    return word if word == name else f"{word}-{hashlib.sha256(name.encode()).hexdigest()[:8]}".lstrip("-")


def _checksum(content: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


class NewerFormat(ValueError):
    pass


def _task_from_format_1(welfare_name: str, entitlements: list[float], floor: str, **rest: Any) -> dict[str, Any]:
    """Later formats store the rank weights. In this one, a name with no ratio meant halving for any number of users."""
    name = f"{welfare_name}:0.5" if plain(welfare_name) in ("g3f", "ggf") else welfare_name
    return {**rest, "welfare": to_dict(named(name, entitlements))}


def _seed(stored: dict[str, Any]) -> SeedResult:
    return replace(SeedResult(**stored), tests={name: _seed(test) for name, test in stored.get("tests", {}).items()})


def read(path: Path) -> Result:
    """Raises a `ValueError` that names the file if it is cut short, edited or not a result."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_FILE_BYTES:,} bytes")
        content = json.loads(path.read_bytes())
        if content["format"] > FORMAT:
            raise NewerFormat(f"{path} has format {content['format']}, and this release reads up to {FORMAT}")
        if content.pop("checksum") != _checksum(content):
            raise ValueError("its checksum does not match, so it was changed after it was written")
        if content.pop("format") == 1:
            content["task"] = _task_from_format_1(**content["task"])
        tests = [Condition(TaskRecord(**test["task"]), test["users"]) for test in content.get("tests", [])]
        parts = {"task": TaskRecord(**content["task"]), "seeds": list(map(_seed, content["seeds"])), "tests": tests}
        result = Result(**content | parts)
        for one in result.conditions():
            if any(
                np.shape(seed.returns) != (one.task.episodes, len(one.users)) for seed in one.seeds if not seed.error
            ):
                raise ValueError("its returns do not have one row for each episode and one column for each user")
    except NewerFormat:
        raise
    except json.JSONDecodeError:
        raise ValueError(f"{path} is damaged: it is cut short, or is not JSON") from None
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError(f"{path} is not a result file: {error!r}") from None
    except ValueError as error:
        raise ValueError(f"{path} is damaged: {error}") from None
    return result


def read_folder(folder: str | os.PathLike) -> tuple[list[Result], list[str]]:
    """Read the result files in a folder. Reading runs no code.

    Args:
        folder: The folder, or one result file.

    Returns:
        The valid results, and one line for each file that is damaged.
    """
    path = Path(folder).expanduser()
    if not path.exists():
        raise FileNotFoundError(f"there is no results folder {path}")
    results, problems = [], []
    for file in sorted(path.glob("*.json")) if path.is_dir() else [path]:
        try:
            results.append(read(file))
        except (ValueError, OSError) as error:
            problems.append(str(error))
    return results, problems


def welfare_where_defined(psi: Welfare, utilities: np.ndarray) -> np.ndarray:
    """The welfare along the last axis, with NaN where the function is undefined, as for a negative utility."""
    defined = np.isfinite(utilities).all(axis=-1) & ~(psi.needs_non_negative & (utilities < 0).any(axis=-1))
    values = np.full(defined.shape, np.nan)
    if defined.any():
        values[defined] = psi(utilities[defined])
    return values
