"""From what a user names (tasks, domains, tracks and tasks files) to the tasks that it means."""

import os
import re
import warnings
from collections.abc import Iterable
from importlib.util import find_spec
from typing import Any

from fair_envs.leaderboard.suites import GROUPS, TASKS, needs_sumo_rl
from fair_envs.leaderboard.task_files import read_tasks
from fair_envs.leaderboard.tasks import Task
from fair_envs.support.options import choice

TaskChoice = Iterable[str | os.PathLike | Task] | str | os.PathLike | Task | None


def select(tasks: TaskChoice) -> list[Task]:
    """`Task`s, tasks files, and the leaderboard's tasks by name, by domain ("species") or by track ("teams")."""
    chosen: dict[str, Task] = {}
    for part in choices("all" if tasks is None else tasks):
        if isinstance(part, Task):
            found: Iterable[Task] = [part]
        elif is_tasks_file(part):
            found = read_tasks(part, TASKS)
        else:
            name = choice("task", part, [*TASKS, *GROUPS])
            found = _runnable(name)
        for task in found:
            if chosen.setdefault(task.title, task) is not task:
                raise ValueError(f"two different tasks are named {task.name!r}")
    if not chosen:
        raise ValueError(f"no task was named; choose from {', '.join([*TASKS, *GROUPS])}")
    return list(chosen.values())


def _runnable(name: str) -> list[Task]:
    """The tasks of a name. "all" goes on without the real cities if their extra is missing."""
    tasks = list(GROUPS.get(name) or [TASKS[name]])
    if any(map(needs_sumo_rl, tasks)) and not find_spec("sumo_rl"):
        advice = 'need sumo-rl for their networks: run pip install ".[sumo-rl]" in the fair-envs folder'
        if name != "all":
            raise ImportError(f"the real cities {advice}")
        warnings.warn(f"the real cities are left out, because they {advice}", stacklevel=4)
        return [task for task in tasks if not needs_sumo_rl(task)]
    return tasks


def is_tasks_file(part: Any) -> bool:
    return isinstance(part, os.PathLike) or part.lower().endswith(".toml")


def choices(given: Any, whole: Iterable[str] = ()) -> list[Any]:
    """A flat list of choices. Text is split at commas or spaces, unless it is a tasks file or is in `whole`."""
    if isinstance(given, Task | os.PathLike):
        return [given]
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [part for member in given for part in choices(member, whole)]
    if not isinstance(given, str):
        raise ValueError(f"expected a name, not {given!r}")
    if given in whole or (is_tasks_file(given) and os.path.isfile(os.path.expanduser(given))):
        return [given]
    parts = re.split(r"[,;]", given) if re.search(r"[,;]", given) else given.split()
    return [given] if parts == [given] else choices([part.strip() for part in parts], whole)
