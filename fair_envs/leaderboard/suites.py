"""The leaderboard's own tasks, and the tracks in which they are ranked.

Any change to a task needs a new `version`, and its old anchors then move to `earlier_anchors.json`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

from fair_envs.leaderboard.tasks import Task, TaskRecord

BUDGETS = (60_000, 600_000)
SEEDS = range(10)

_Task = partial(Task, criterion="average", ex_post=False, own_episodes=True, version=2)
"""Stating these lets a report recognise a task without making its env."""
_TeamTask = partial(_Task, ex_post=True)


def _species(name: str, response: str, otters: int, description: str, **more: Any) -> Task:
    options = {"functional_response": response}
    return _Task(
        name, "fair/SpeciesConservation-v0", (otters, 10 - otters), env_kwargs=options, description=description, **more
    )


def _traffic(name: str, env: str, episodes: int, demand: str) -> Task:
    return _Task(
        name,
        env,
        (7, 1, 1, 1),
        floor="longest-queue",
        training_kwargs={"simulator": "fast"},
        episodes=episodes,
        window=60,
        unit="cars waiting",
        unit_factor=-1,
        description=f"{demand} Agents train on the twin and are scored on SUMO.",
    )


def _datacenter(name: str, **options: Any) -> Task:
    return _TeamTask(name, "fair/DataCenter-v0", (5, *[1] * 15), episodes=5, **options)


def _city(
    name: str, entitlements: Sequence[int], welfare: str, description: str, floor: str = "max-pressure", **options: Any
) -> Task:
    return _Task(
        name,
        "fair/TrafficLight-v0",
        entitlements,
        welfare=welfare,
        floor=floor,
        env_kwargs={**options, "observation": "movements", "reward": "per_vehicle"},
        training_kwargs={"simulator": "fast"},
        episodes=3,
        unit="seconds of waiting a vehicle",
        unit_factor=-1,
        description=f"{description} Agents train on the twin and are scored on SUMO.",
    )


_SPECIES = (
    _species("species-otters", "linear-3", 9, "The ecology is the paper's."),
    _species("species-abalone", "linear-3", 1, "The ecology is the paper's."),
    _species("species-conflict", "linear-4", 5, "Otters eat more than in the paper's task.", window=500),
    _species("species-predation", "hyperbolic-1", 9, "The otters' appetite levels off as abalone grow dense."),
)
_TRAFFIC = (
    _traffic("traffic-north", "fair/TrafficLight-v0", 5, "Demand is steady."),
    _traffic("traffic-day", "fair/TrafficLightNonStationary-v0", 2, "Demand changes over a day."),
)
_TAXI = _Task("taxi", "fair/Taxi-v0", (1, 1, 1), floor="drive-empty", welfare="g3f:0.25", episodes=10, window=500)
# The optimum ties several users, so any error in their means lowers its welfare. This many steps make that small.
_RANDOM_MDP = _Task(
    "random-mdp", "fair/RandomMDP-v0", (3, 3, 3, 3, 1, 1, 1, 1), env_kwargs={"max_episode_steps": 10_000}, episodes=128
)
_DATACENTER = (
    _datacenter("datacenter-tiers", floor="aimd", welfare="g3f:0.8"),
    _datacenter(
        "datacenter-paper",
        env_kwargs={"traffic": "iroko", "reward": "allocation"},
        description="It has the paper's traffic pattern and reward.",
    ),
)
_JOBS = _TeamTask("jobs", "fair/JobScheduling-v0", (1, 1, 1, 1), version=1)
_MATTHEW = _TeamTask("matthew", "fair/MatthewEffect-v0", (12, 12, *[1] * 8), welfare="g3f:0.8", floor="greedy")
_SIDE_STREETS = (0, 2, 11, 13)
"""Of cologne8's approaches, the four that cross the road 186623965."""
_MAIN_ROAD = (1, 3, 11, 12)
"""Of ingolstadt7's, the four that wait longest under a blind learner. All are on its main road."""
_CITIES = (
    _city(
        "cologne8",
        [20 if approach in _SIDE_STREETS else 1 for approach in range(27)],
        "g3f:0.9",
        "Eight signals in Cologne. The four side streets that cross one main road are favoured.",
        network="cologne8",
    ),
    _city(
        "ingolstadt7",
        [20 if approach in _MAIN_ROAD else 1 for approach in range(21)],
        "g3f:0.9",
        "Seven signals in Ingolstadt. Four approaches on the main road are favoured.",
        floor="actuated",
        network="ingolstadt7",
    ),
    _city(
        "ingolstadt7-transit",
        (40, 1),
        "g3f",
        "Seven signals in Ingolstadt, where 38 of 3,031 vehicles are buses.",
        network="ingolstadt7",
        users="vehicle_class",
    ),
)


@dataclass(frozen=True)
class Track:
    """Tasks that are ranked together, by domain."""

    domains: dict[str, tuple[Task, ...]]
    budget: int
    """The steps for each seed at which its entries are ranked."""
    seeds: range = SEEDS
    """Those of the reference results, on whose episodes the anchors are measured."""
    has_teams: bool = False
    """Whether an entry may act on local observations, or on the global one."""
    extra: str = ""
    """The package, and the extra of the same name, that its envs need. Reports do not."""
    unranked: tuple[str, ...] = ()
    """The tasks that hardly need fairness, since an entry that maximises the total reward scores 0.9 or more."""

    @property
    def can_run(self) -> bool:
        return not self.extra or find_spec(self.extra.replace("-", "_")) is not None

    @property
    def tasks(self) -> tuple[Task, ...]:
        return tuple(task for tasks in self.domains.values() for task in tasks)

    @property
    def conditions(self) -> tuple[Task, ...]:
        """Each task as it trains, and each held-out test."""
        return tuple(condition for task in self.tasks for condition in task.conditions())

    @property
    def ranked(self) -> tuple[Task, ...]:
        """The conditions that count toward the headline."""
        return tuple(one for one in self.conditions if not one.tests and one.title not in self.unranked)


TRACKS = {
    "controller": Track(
        {"species": _SPECIES, "traffic": _TRAFFIC, "taxi": (_TAXI,), "random-mdp": (_RANDOM_MDP,)},
        60_000,
        unranked=("species-otters", "species-predation", "traffic-day"),
    ),
    "teams": Track({"datacenter": _DATACENTER, "jobs": (_JOBS,), "matthew": (_MATTHEW,)}, 600_000, has_teams=True),
    "cities": Track({"cities": _CITIES}, 600_000, range(5), has_teams=True, extra="sumo-rl"),
}
TASKS = {task.name: task for track in TRACKS.values() for task in track.tasks}
CONDITIONS = {one.title: one for track in TRACKS.values() for one in track.conditions}
_DOMAINS = {name: tasks for track in TRACKS.values() for name, tasks in track.domains.items()}
GROUPS = {
    **{name: tasks for name, tasks in _DOMAINS.items() if name not in TASKS},
    **{name: track.tasks for name, track in TRACKS.items()},
    "discrete": TRACKS["controller"].tasks,
    "all": tuple(TASKS.values()),
}


def track_of(name: str) -> str:
    """The track that has a task of this name, or else nothing."""
    return next((title for title, track in TRACKS.items() if TASKS.get(name) in track.tasks), "")


def domain_of(task: Task | TaskRecord) -> str:
    """Tasks on one env share a domain, as do the leaderboard's tasks that are listed under one."""
    alike = [(ours.name, name) for name, tasks in _DOMAINS.items() for ours in tasks if ours.env == task.env]
    if alike:
        return dict(alike).get(task.name, alike[0][1])
    # Functions that make different envs can have one name, but not one digest.
    return f"{task.env} {task.code}".strip() if isinstance(task, TaskRecord) else str(task.env)


def shipped(record: TaskRecord) -> Task | None:
    """The leaderboard's task, if the record is of its current version."""
    task = CONDITIONS.get(record.title)
    return task if task and task.matches(record) else None


def counts(record: TaskRecord) -> bool:
    """Whether a result on this condition counts toward a headline."""
    if task := shipped(record):
        return task in TRACKS[track_of(task.name)].ranked
    return not record.has_tests


def unit_of(record: TaskRecord) -> tuple[str, float]:
    """The unit in which to show a user's return, and the factor that converts to it."""
    task = shipped(record) or record
    return task.unit, task.unit_factor
