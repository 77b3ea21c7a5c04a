"""The leaderboard's own tasks, and the tracks in which they are ranked.

Any change to a task needs a new `version`, and its old anchors then move to `earlier_anchors.json`.
"""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from fair_envs.leaderboard.task_records import TaskRecord
from fair_envs.leaderboard.tasks import Task
from fair_envs.welfare import G3F

UNRANKED_FILE = Path(__file__).with_name("reference") / "unranked.toml"
SEEDS = range(10)

_Task = partial(Task, criterion="average", ex_post=False, own_episodes=True, version=2)
"""Stating these lets a report recognise a task without making its env."""
_TeamTask = partial(_Task, ex_post=True)


def _species(name: str, response: str, otters: int, description: str, **more: Any) -> Task:
    options, more["unit"] = {"functional_response": response}, "density"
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
    return _TeamTask(
        name, "fair/DataCenter-v0", (5, *[1] * 15), episodes=5, unit="reward per step, in link capacities", **options
    )


def _city(
    name: str, entitlements: Sequence[int], welfare: str, description: str, network: dict[str, Any], **more: Any
) -> Task:
    return _Task(
        name,
        "fair/TrafficLight-v0",
        entitlements,
        welfare=welfare,
        env_kwargs={**network, "observation": "movements", "reward": "per_vehicle"},
        training_kwargs={"simulator": "fast"},
        unit_factor=-1,
        description=f"{description} Agents train on the twin and are scored on SUMO.",
        **{"floor": "max-pressure", "episodes": 3, "unit": "seconds of waiting per vehicle", **more},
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
_JOBS = _TeamTask("jobs", "fair/JobScheduling-v0", (1, 1, 1, 1), version=1, unit="share of steps on the resource")
_MATTHEW = _TeamTask(
    "matthew", "fair/MatthewEffect-v0", (12, 12, *[1] * 8), welfare="g3f:0.8", floor="greedy", unit="resources per step"
)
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
        {"network": "cologne8"},
    ),
    _city(
        "ingolstadt7",
        [20 if approach in _MAIN_ROAD else 1 for approach in range(21)],
        "g3f:0.9",
        "Seven signals in Ingolstadt. Four approaches on the main road are favoured.",
        {"network": "ingolstadt7"},
        floor="actuated",
        episodes=6,
    ),
    _city(
        "ingolstadt7-transit",
        (40, 1),
        "g3f",
        "Seven signals in Ingolstadt, where 38 of 3,031 vehicles are buses.",
        {"network": "ingolstadt7", "users": "vehicle_class"},
    ),
    _city(
        "downtown",
        (1, 5),
        "g3f",
        "Four signals with crossings, in a generated network. Pedestrians are favoured over vehicles.",
        {"network": "downtown", "users": {"vehicles": ["bus", "passenger"], "pedestrians": ["pedestrian"]}},
        floor="existing-plan",
        version=1,
        unit="seconds of waiting per trip",
    ),
)


_TRAINS_ON: dict[str, str] = {}
"""For each task of the transfer track, the task of another track that it is made from."""


def _transfer(name: str, base: Task, tests: dict[str, dict[str, Any]], **changes: Any) -> Task:
    _TRAINS_ON[f"{name}-transfer"] = base.name
    return base.replace(name=f"{name}-transfer", tests=tests, version=1, window=None, **changes)


def _entitled(**shares: Sequence[int]) -> dict[str, dict[str, Any]]:
    return {name.replace("_", "-"): {"entitlements": entitlements} for name, entitlements in shares.items()}


def _demand(north: float, east: float, south: float, west: float) -> dict[str, Any]:
    """The junction's default demand, with each approach's multiplied by a factor."""
    usual = {"north": (30, 120, 380), "east": (120, 480, 40), "south": (20, 80, 30), "west": (100, 400, 40)}
    factors = zip(usual.items(), (north, east, south, west), strict=True)
    return {"demand": {name: [round(factor * flow) for flow in flows] for (name, flows), factor in factors}}


_UNSEEN_ENTITLEMENTS = (
    _transfer("species", _SPECIES[2], _entitled(otters_10=(1, 9), otters_30=(3, 7), otters_70=(7, 3))),
    _transfer("taxi", _TAXI, _entitled(first_route=(8, 1, 1), outer_routes=(4, 1, 4))),
    _transfer("random-mdp", _RANDOM_MDP, _entitled(reversed=(*[1] * 4, *[3] * 4), first_user=(8, *[1] * 7))),
    _transfer("datacenter", _DATACENTER[0], _entitled(last_host=(*[1] * 15, 5), fifth_host=(*[1] * 4, 5, *[1] * 11))),
)
_UNSEEN_DEMAND = (
    _transfer(
        "junction",
        _TRAFFIC[0],
        {
            "rush": {
                "env_kwargs": _demand(1.15, 1.15, 1.15, 1.15),
                "floor": "max-pressure",
                "episodes": 8,
                "description": "All demand is 15% higher, which is too much for longest-queue.",
            },
            "diversion": {"env_kwargs": _demand(1, 0.7, 4, 0.7), "description": "Traffic is diverted to the south."},
        },
        training_kwargs=[{"simulator": "fast", **_demand(*[factor] * 4)} for factor in (0.8, 1)],
        description="Agents train on the twin, at 80% and 100% of the usual demand, and are scored on SUMO.",
    ),
    _transfer(
        "city",
        _CITIES[2],
        {"rush": {"env_kwargs": {"sumo_args": "--scale 1.2"}, "description": "All demand is 20% higher."}},
    ),
)
_RESIDENTS = {"TRO_R": 77, "OSL_T": 62, "OSL_S": 28, "all": 244}


def _site(site: str, period: str, description: str) -> dict[str, Any]:
    """Every sixth resident has four times the entitlement, and the rank weights fall a hundredfold."""
    users = _RESIDENTS[site]
    welfare = G3F(np.where(np.arange(users) % 6, 1, 4), np.geomspace(1, 0.01, users))
    return {"env_kwargs": {"site": site, "period": period}, "welfare": welfare, "description": description}


def _charging(name: str, site: str, **others: dict[str, Any]) -> Task:
    return Task(
        name,
        "fair/EVCharging-v0",
        **_site(site, "train", f"Agents train on the earlier weeks of the site {site}."),
        tests={"later": _site(site, "test", f"These are later weeks at {site}."), **others},
        episodes=8,
        criterion="total",
        ex_post=True,
        floor="first-come",
        unit="% of the energy asked for",
        unit_factor=100,
    )


_CHARGING = (
    _charging(
        "charging-trondheim",
        "TRO_R",
        unseen=_site("OSL_S", "test", "The site OSL_S is new to the agent."),
        pooled=_site("all", "test", "All sites share one connection."),
    ),
    _charging("charging-oslo", "OSL_T"),
)


def is_city(task: Task) -> bool:
    """Whether it is on a road network."""
    return task.env == "fair/TrafficLight-v0" and "network" in task.env_kwargs


def needs_sumo_rl(task: Task) -> bool:
    """Whether its network comes with that package. Reports do not need it."""
    return is_city(task) and task.env_kwargs["network"] != "downtown"


@cache
def unranked() -> dict[str, float]:
    """The conditions that hardly need fairness, with the score of an entry that maximises the total reward."""
    return tomllib.loads(UNRANKED_FILE.read_text())


@dataclass(frozen=True)
class Track:
    """Tasks that are ranked together, by domain."""

    domains: dict[str, tuple[Task, ...]]
    """Each domain counts once in the headline."""
    budget: int
    """The steps for each seed at which its entries are ranked."""
    seeds: range = SEEDS
    """Those of the reference results, on whose episodes the anchors are measured."""
    has_teams: bool = False
    """Whether an entry may act on local observations, or on the global one."""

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
        return tuple(one for one in self.conditions if not one.tests and one.title not in unranked())


TRACKS = {
    "controller": Track(
        {"species": _SPECIES, "traffic": _TRAFFIC, "taxi": (_TAXI,), "random-mdp": (_RANDOM_MDP,)}, 60_000
    ),
    "teams": Track({"datacenter": _DATACENTER, "jobs": (_JOBS,), "matthew": (_MATTHEW,)}, 600_000, has_teams=True),
    "cities": Track({"cities": _CITIES}, 600_000, range(5), has_teams=True),
    "transfer": Track({task.name: (task,) for task in _UNSEEN_ENTITLEMENTS + _UNSEEN_DEMAND}, 600_000, range(5)),
    "charging": Track({"charging": _CHARGING}, 2_000_000, range(5)),
}
"""The leaderboard's tracks, by name."""
TASKS = {task.name: task for track in TRACKS.values() for task in track.tasks}
"""The leaderboard's tasks, by name."""
CONDITIONS = {one.title: one for track in TRACKS.values() for one in track.conditions}
_DOMAINS = {name: tasks for track in TRACKS.values() for name, tasks in track.domains.items()}
GROUPS = {
    **{name: tasks for name, tasks in _DOMAINS.items() if name not in TASKS},
    **{name: track.tasks for name, track in TRACKS.items()},
    "unseen-entitlements": _UNSEEN_ENTITLEMENTS,
    "unseen-demand": _UNSEEN_DEMAND,
    "discrete": TRACKS["controller"].tasks,
    "all": tuple(TASKS.values()),
}


def track_of(name: str) -> str:
    """The track that has a task of this name, or else nothing."""
    return next((title for title, track in TRACKS.items() if TASKS.get(name) in track.tasks), "")


def tuned_on(name: str) -> str:
    """The track whose search gives the settings for this task. A transfer task has that of the task it is made from."""
    return track_of(_TRAINS_ON.get(name, name))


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
