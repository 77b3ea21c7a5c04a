"""The paper's figures, drawn from our runs. Error bars and bands are 95% intervals over seeds."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from fair_envs.leaderboard.statistics import bands
from fair_envs.leaderboard.suites import TASKS
from fair_envs.paper.runs import (
    ACTOR_CRITICS,
    ALPHA_AGENTS,
    CURVE_AGENTS,
    Q_LEARNERS,
    SHARES,
    SWEPT,
    Runs,
    paper_name,
    swept,
)
from fair_envs.support.canvas import colour
from fair_envs.support.files import atomic_write
from fair_envs.welfare import cv, named

Means = Mapping[str, np.ndarray]
"""For each label on the x axis, mean rewards of shape (seeds, D)."""


@contextmanager
def _panels(path: Path, rows: int, columns: int) -> Iterator[Any]:
    figure = Figure((5 * columns, 4 * rows), layout="constrained")
    yield figure.subplots(rows, columns, squeeze=False).ravel()
    with atomic_write(path) as file:
        figure.savefig(file, format="png", dpi=90)


def _bars(axes: Any, title: str, means: Means, series: Mapping[str, Callable[[np.ndarray], np.ndarray]]) -> None:
    width = 0.8 / len(series)
    for index, (name, measure) in enumerate(series.items()):
        values, lows, highs = bands(np.array([measure(seeds) for seeds in means.values()]).T)
        places = np.arange(len(means)) + (index + 0.5) * width - 0.4
        axes.bar(places, values, width, yerr=np.abs([values - lows, highs - values]), color=colour(index), label=name)
    axes.set_xticks(range(len(means)), list(means), rotation=45, ha="right", rotation_mode="anchor")
    axes.set_title(title, fontsize=11)
    if len(series) > 1:
        axes.margins(y=0.2)
        axes.legend(ncols=len(series), fontsize=9, loc="upper center")


def _users(names: Sequence[str], sign: int = 1) -> dict[str, Callable[[np.ndarray], np.ndarray]]:
    return {name: lambda means, user=user: sign * means[:, user] for user, name in enumerate(names)}  # type: ignore[misc]


_SPREAD: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "CV": cv,
    "min": lambda means: means.min(axis=1),
    "max": lambda means: means.max(axis=1),
}


def _curves(axes: Any, title: str, runs: Runs, task: str, *, of_queues: bool = False) -> None:
    """Queues are averaged and drawn on a logarithmic scale, since one gridlock would flatten every other curve."""
    for index, agent in enumerate(CURVE_AGENTS):
        seeds = runs.get(task, agent, runs.short).seeds
        totals = np.array([seed.curve_rewards for seed in seeds]).sum(axis=2)
        values, lows, highs = np.expm1(bands(np.log1p(-totals))) if of_queues else bands(totals)
        steps = np.array(seeds[0].curve_steps) / 1000
        axes.plot(steps, values, color=colour(index), label=paper_name(agent))
        axes.fill_between(steps, lows, highs, color=colour(index), alpha=0.2, linewidth=0)
    if of_queues:
        axes.set_yscale("log")
        axes.set_ylim(top=10 * axes.get_ylim()[1])  # Room for the legend.
    axes.set_xlabel("Thousands of steps")
    axes.set_title(title, fontsize=11)
    axes.legend(fontsize=9, ncols=2)


def draw_all(runs: Runs, folder: Path) -> None:
    otters, species = TASKS["species-otters"], _users(["otters", "abalone"])

    def by_agent(task: str, agents: Sequence[str], welfare: str = "G3F") -> Means:
        return {paper_name(agent, welfare): runs.means(task, agent) for agent in agents}

    def by_share(task: str) -> Means:
        return {
            f"{agent.upper()} {share}": runs.means(swept(TASKS[task], share).name, agent)
            for agent in SWEPT
            for share in SHARES
        }

    with _panels(folder / "figure-1.png", 1, 3) as (a, b, c):
        everyone = by_agent(otters.name, Q_LEARNERS + ACTOR_CRITICS)
        _bars(a, "1a. Species: G3F score, p = (0.9, 0.1)", everyone, {"G3F": otters.welfare})
        _bars(b, "1b. Densities", everyone, species)
        _bars(c, "1c. CV, min and max density", by_agent(otters.name, CURVE_AGENTS[:4]), _SPREAD)
    with _panels(folder / "figure-2.png", 1, 3) as (a, b, c):
        _curves(a, "2a. Species: total density while training", runs, otters.name)
        _bars(b, "2b. Densities, by the otters' entitlement", by_share(otters.name), species)
        _bars(c, "2c. CV, min and max, by the otters' entitlement", by_share(otters.name), _SPREAD)
    with _panels(folder / "figure-3.png", 2, 2) as panels:
        for (a, b), task in zip(panels.reshape(2, 2), ("datacenter-paper", "datacenter-tiers"), strict=True):
            hosts = by_agent(task, ACTOR_CRITICS)
            _bars(
                a, f"3a. {task}: rewards without host 0", {name: means[:, 1:] for name, means in hosts.items()}, _SPREAD
            )
            _bars(b, f"3b. {task}: G3F score", hosts, {"G3F": TASKS[task].welfare})
    with _panels(folder / "figure-4.png", 1, 3) as (a, b, c):
        _bars(
            a,
            "4a. Waiting cars on SUMO, by north's entitlement",
            by_share("traffic-north"),
            _users(["north", "east", "south", "west"], -1),
        )
        _curves(b, "4b. Waiting cars while training, stationary", runs, "traffic-north", of_queues=True)
        _curves(c, "4c. Waiting cars while training, over a day", runs, "traffic-day", of_queues=True)
    with _panels(folder / "figure-alpha.png", 1, 2) as (a, b):
        agents = {
            **by_agent(otters.name, ["blind-dqn", "blind-a2c", "blind-ppo"]),
            **by_agent("species-alpha", ALPHA_AGENTS, "α"),
        }
        psi = named("alpha:2", otters.welfare.p)
        # At α = 2 an extinct species scores minus infinity. The harmonic mean ranks alike and can be drawn.
        _bars(a, "Species, α = 2: weighted harmonic mean density", agents, {"α": lambda means: -1 / psi(means)})
        _bars(b, "Densities", agents, species)
