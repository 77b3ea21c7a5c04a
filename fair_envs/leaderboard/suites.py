"""The leaderboard's own tasks, and the sets of them that are ranked. Any change to a task needs a new `version`."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from fair_envs.leaderboard.tasks import Task, TaskRecord
from fair_envs.support.options import choice

BUDGETS = (60_000, 600_000)
SEEDS = range(10)

_Task = partial(Task, criterion="average", ex_post=False)
"""Stating these lets a report recognise a task without making its env."""


def _species(name: str, response: str, otters: int, description: str) -> Task:
    options = {"functional_response": response}
    return _Task(
        name, "fair/SpeciesConservation-v0", (otters, 10 - otters), env_kwargs=options, description=description
    )


def _traffic(name: str, env: str, episodes: int, demand: str) -> Task:
    return _Task(
        name,
        env,
        (7, 1, 1, 1),
        floor="longest-queue",
        training_kwargs={"simulator": "fast"},
        episodes=episodes,
        description=f"{demand} Agents train on the twin and are scored on SUMO.",
    )


def _datacenter(name: str, **options: Any) -> Task:
    return _Task(name, "fair/DataCenter-v0", (5, *[1] * 15), episodes=5, **options)


_SPECIES = (
    _species("species-otters", "linear-3", 9, "The ecology is the paper's."),
    _species("species-abalone", "linear-3", 1, "The ecology is the paper's."),
    _species("species-conflict", "linear-4", 5, "Otters eat more than in the paper's task."),
    _species("species-predation", "hyperbolic-1", 9, "The otters' appetite levels off as abalone grow dense."),
)
_TRAFFIC = (
    _traffic("traffic-north", "fair/TrafficLight-v0", 8, "Demand is steady."),
    _traffic("traffic-day", "fair/TrafficLightNonStationary-v0", 2, "Demand changes over a day."),
)
_TABULAR = (
    _Task("taxi", "fair/Taxi-v0", (1, 1, 1), floor="drive-empty", welfare="g3f:0.25", episodes=10),
    _Task("random-mdp", "fair/RandomMDP-v0", (3, 3, 3, 3, 1, 1, 1, 1)),
)
_DATACENTER = (
    _datacenter("datacenter-tiers", floor="aimd", welfare="g3f:0.8"),
    _datacenter(
        "datacenter-paper",
        env_kwargs={"traffic": "iroko", "reward": "allocation"},
        description="It has the paper's traffic pattern and reward.",
    ),
)
_MATTHEW = _Task("matthew", "fair/MatthewEffect-v0", (*[3] * 5, *[1] * 5))


@dataclass(frozen=True)
class Suite:
    """Tasks that are ranked together."""

    tasks: tuple[Task, ...]
    title: str
    """What follows the number of tasks in a heading."""


SUITES = {
    "discrete": Suite((*_SPECIES, *_TRAFFIC, *_TABULAR), "discrete-action tasks"),
    "all": Suite((*_SPECIES, *_TRAFFIC, *_TABULAR, *_DATACENTER, _MATTHEW), "leaderboard tasks"),
}
TASKS = {task.name: task for task in SUITES["all"].tasks}
GROUPS = {
    "species": _SPECIES,
    "traffic": _TRAFFIC,
    "datacenter": _DATACENTER,
    **{name: suite.tasks for name, suite in SUITES.items()},
}

TaskChoice = Iterable[str | os.PathLike | Task] | str | os.PathLike | Task | None


def shipped(record: TaskRecord) -> Task | None:
    """The leaderboard's task, if the record is of its current version."""
    task = TASKS.get(record.name)
    return task if task and task.matches(record) else None


def select(tasks: TaskChoice) -> list[Task]:
    """`Task`s, tasks files, and the leaderboard's tasks by name, by domain ("species") or by suite ("discrete")."""
    from fair_envs.leaderboard.task_files import read_tasks

    chosen: dict[str, Task] = {}
    for part in choices("all" if tasks is None else tasks):
        if isinstance(part, Task):
            found: Iterable[Task] = [part]
        elif is_tasks_file(part):
            found = read_tasks(part, TASKS)
        else:
            name = choice("task", part, [*TASKS, *GROUPS])
            found = GROUPS.get(name) or [TASKS[name]]
        for task in found:
            if chosen.setdefault(task.name, task) is not task:
                raise ValueError(f"two different tasks are named {task.name!r}")
    if not chosen:
        raise ValueError(f"no task was named; choose from {', '.join([*TASKS, *GROUPS])}")
    return list(chosen.values())


def is_tasks_file(part: Any) -> bool:
    return isinstance(part, os.PathLike) or part.lower().endswith(".toml")


def choices(given: Any, whole: Iterable[str] = ()) -> list[Any]:
    """One choice or many, with text split at its separators. Existing files and the names in `whole` are not split."""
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
