"""What the reference results consist of: who runs on each track, how entries are tuned, and what that costs."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from fair_envs.leaderboard import anchors
from fair_envs.leaderboard.entries import registered
from fair_envs.leaderboard.results import REFERENCE_FOLDER
from fair_envs.leaderboard.running.experiments import Entry
from fair_envs.leaderboard.suites import TRACKS, is_city, track_of, tuned_on
from fair_envs.leaderboard.tasks import Task

TUNING_FOLDER = REFERENCE_FOLDER / "tuning"
LONG_RUN = 10
"""How many times the track's budget a run has that may set a best known."""


@dataclass(frozen=True)
class Search:
    """The terms of a track's hyperparameter search, which are the same for all of its entries."""

    tasks: tuple[str, ...]
    steps: int
    seeds: range
    space: Mapping[str, str] = field(default_factory=dict)
    """It replaces an entry's own range for each of these settings that it searches."""
    trials: int = 16


_SHORT_HORIZONS = {"gamma": "0.7,0.8,0.9,0.95,0.98", "gae_lambda": "0.1,0.4,0.8"}
SEARCHES = {
    "controller": Search(
        ("species-abalone", "species-conflict", "traffic-north", "taxi", "random-mdp"), 60_000, range(100, 103)
    ),
    "teams": Search(("datacenter-tiers", "jobs", "matthew"), 150_000, range(100, 102), _SHORT_HORIZONS),
    "cities": Search(
        ("ingolstadt7-transit",), 150_000, range(100, 102), _SHORT_HORIZONS | {"steering_steps": "20..10000:log"}
    ),
    "charging": Search(("charging-trondheim",), 1_000_000, range(100, 102)),
}
"""The transfer track trains on the other tracks' tasks, and takes their winners."""

GUESTS = {"transfer": ("steered-dqn", "pcn", "steered-ippo")}
"""Entries that fit only some of a track's tasks, and run on those. A ranking over all has no place for them."""
CITY_BEST, CITY_BLIND = "steered-ippo", "ippo"
SPECIALISTS = {"controller": "dual-ppo", "teams": "steered-ippo", "cities": CITY_BEST}
"""The entry that is trained again on each test of a transfer task, by the track of the task that it is made from."""
ROLES = ("specialist", "long", "delay")
"""The runs that set anchors: on a held-out test, at `LONG_RUN` times the budget, and on a city's total delay."""


@dataclass(frozen=True)
class Run:
    """One agent on one task. An "entry" is published, and the others only set the task's anchors."""

    agent: str
    task: Task
    budget: int
    seeds: range
    role: Literal["entry", "specialist", "long", "delay"] = "entry"


def entries_of(track: str, agents: Iterable[str] | None = None) -> list[str]:
    """Those of the `agents` that fit every task of the track. By default they are all that we ship."""
    return [name for name in shipped_entries(agents) if all(map(Entry(name).fits, TRACKS[track].tasks))]


def shipped_entries(among: Iterable[str] | None = None) -> list[str]:
    ours = [name for name, point in registered().items() if point.module.startswith("baselines.")]
    return [name for name in ours if among is None or name in among]


def runs_on(task: Task, agents: Iterable[str] | None = None) -> list[Run]:
    """Every run that trains, for the reference results of one task."""
    terms = TRACKS[track := track_of(task.name)]
    guests = [name for name in shipped_entries(agents) if name in GUESTS.get(track, ()) and Entry(name).fits(task)]
    entries = [Run(name, task, terms.budget, terms.seeds) for name in entries_of(track, agents) + guests]
    anchoring = (run for condition in task.conditions() for run in _anchor_runs(track, condition))
    return entries + [run for run in anchoring if agents is None or run.role in agents]


def _anchor_runs(track: str, task: Task) -> Iterator[Run]:
    terms = TRACKS[track]
    if task.test and track == "transfer":
        yield Run(SPECIALISTS[tuned_on(task.name)], task, terms.budget, terms.seeds, "specialist")
    if is_city(task):
        # One seed plays the episodes of all the track's seeds.
        alone = task.replace(own_episodes=False, episodes=task.episodes * len(terms.seeds), tests=None)
        delay = alone.replace(training_kwargs=task.training_kwargs | {"reward": "delay"})
        yield Run(CITY_BLIND, delay, terms.budget, range(1), "delay")
        if track == "cities":
            yield Run(CITY_BEST, alone, LONG_RUN * terms.budget, range(1), "long")
    elif track == "controller" and not anchors.stored()[task.title]["exact"]:
        yield Run("ppo", task, LONG_RUN * terms.budget, terms.seeds, "long")


def tuned_settings(track: str, folder: Path = TUNING_FOLDER) -> dict[str, dict[str, Any]]:
    """The winner of each entry's search on a track, if that has been run."""
    path = folder / track / "best.json"
    return json.loads(path.read_text())["agents"] if path.exists() else {}
