"""The leaderboard's tasks. Any change to one needs a new `version`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from fair_envs.support.options import choice
from fair_envs.views.stored import as_json
from fair_envs.welfare import Welfare, named

BUDGETS = (60_000, 600_000)


@dataclass(frozen=True)
class Task:
    name: str
    env: str
    entitlements: Sequence[float]
    floor: str = "random"
    """The heuristic whose score is 0 on the normalised scale."""
    welfare_name: str = "g3f"
    env_kwargs: Mapping[str, Any] = field(default_factory=dict)
    training_kwargs: Mapping[str, Any] = field(default_factory=dict)
    """Options that differ while training."""
    episodes: int = 20
    evaluation_seed: int = 2023
    version: int = 1

    @property
    def welfare(self) -> Welfare:
        return named(self.welfare_name, self.entitlements)

    def options(self, *, training: bool) -> dict[str, Any]:
        return {**self.env_kwargs, **(self.training_kwargs if training else {}), "entitlements": self.entitlements}

    def to_dict(self) -> dict[str, Any]:
        return as_json(asdict(self))


def _species(name: str, response: str, otters: int) -> Task:
    return Task(
        name, "fair/SpeciesConservation-v0", (otters, 10 - otters), env_kwargs={"functional_response": response}
    )


def _traffic(name: str, env: str, episodes: int) -> Task:
    return Task(name, env, (7, 1, 1, 1), "longest-queue", training_kwargs={"simulator": "fast"}, episodes=episodes)


_HOST_0_FIRST = (5, *[1] * 15)

TASKS = {
    task.name: task
    for task in (
        _species("species-otters", "linear-3", 9),
        _species("species-abalone", "linear-3", 1),
        _species("species-conflict", "linear-4", 5),
        _species("species-predation", "hyperbolic-1", 9),
        _traffic("traffic-north", "fair/TrafficLight-v0", 8),
        _traffic("traffic-day", "fair/TrafficLightNonStationary-v0", 2),
        Task("taxi", "fair/Taxi-v0", (1, 1, 1), "drive-empty", "g3f:0.25", episodes=10),
        Task("random-mdp", "fair/RandomMDP-v0", (3, 3, 3, 3, 1, 1, 1, 1)),
        Task("datacenter-tiers", "fair/DataCenter-v0", _HOST_0_FIRST, "aimd", "g3f:0.8", episodes=5),
        Task(
            "datacenter-paper",
            "fair/DataCenter-v0",
            _HOST_0_FIRST,
            env_kwargs={"traffic": "iroko", "reward": "allocation"},
            episodes=5,
        ),
        Task("matthew", "fair/MatthewEffect-v0", (*[3] * 5, *[1] * 5)),
    )
}

SUITES = {"discrete": tuple(TASKS)[:8], "all": tuple(TASKS)}
"""The sets of tasks that are ranked. Every agent can enter the first; the second adds joint actions."""

_GROUPS = {
    **{
        domain: tuple(name for name in TASKS if name.startswith(domain))
        for domain in ("species", "traffic", "datacenter")
    },
    **SUITES,
}


def select(tasks: Iterable[str | Task] | str | None) -> list[Task]:
    """Tasks by name, by domain ("species") or by suite ("discrete")."""
    chosen: dict[str, Task] = {}
    for task in ["all"] if tasks is None else [tasks] if isinstance(tasks, str) else tasks:
        if isinstance(task, Task):
            chosen[task.name] = task
            continue
        for part in task.replace(",", " ").replace(";", " ").split():
            name = choice("task", part, [*TASKS, *_GROUPS])
            chosen.update({member: TASKS[member] for member in _GROUPS.get(name, [name])})
    if not chosen:
        raise ValueError(f"no task was named; choose from {', '.join([*TASKS, *_GROUPS])}")
    return list(chosen.values())
