"""Estimates of CPU time, from the times in the stored results. They are good to about a factor of two."""

from collections.abc import Mapping
from functools import cache

import numpy as np
from tabulate import tabulate

from fair_envs.leaderboard.results import REFERENCE_FOLDER, read_folder
from fair_envs.leaderboard.task_records import TaskRecord
from fair_envs.leaderboard.tasks import Task


def seconds(agent: str, task: Task, budget: int, seeds: int, *, on_twin: bool = False) -> float:
    """For one run's training, and for scoring it on the task and its tests. A new entry counts as PPO."""
    steps, scoring = _stored_times()
    like = agent if any(name == agent for name, _ in steps) else "ppo"
    episodes = sum(condition.episodes for condition in task.conditions()) * (not on_twin)
    return seeds * (_step(like, _kind(task)) * budget + scoring.get(_kind(task), 0) * episodes)


def _kind(task: Task | TaskRecord) -> str:
    """Tasks of one kind cost the same for a step."""
    return f"{task.env} {task.env_kwargs.get('network', '')}"


@cache
def _step(agent: str, kind: str) -> float:
    """Where the pair has not run, it is the agent's usual cost, and a half of the least that others paid there."""
    steps, _ = _stored_times()
    if (agent, kind) in steps:
        return steps[agent, kind]
    usual = np.median([cost for (name, _), cost in steps.items() if name == agent])
    alike = [cost for (_, other), cost in steps.items() if other == kind]
    cities = [cost for (_, other), cost in steps.items() if other.split()[1:]]
    return float(usual + min(alike or cities) / 2)


@cache
def _stored_times() -> tuple[dict[tuple[str, str], float], dict[str, float]]:
    """A training step's seconds by agent and kind of task, and a scoring episode's by kind."""
    steps, scoring = dict[tuple[str, str], float](), dict[str, float]()
    for result in sorted(read_folder(REFERENCE_FOLDER)[0], key=lambda result: result.budget):
        took, kind = float(np.mean([seed.seconds for seed in result.seeds])), _kind(result.task)
        episodes = sum(one.task.episodes for one in result.conditions())
        if result.budget:
            step = max(took - scoring.get(kind, 0) * episodes, took / 4) / result.budget
            steps[result.agent, kind] = min(step, steps.get((result.agent, kind), np.inf))
        else:
            scoring[kind] = min(took / episodes, scoring.get(kind, np.inf))
    return steps, scoring


def plan_table(costs: Mapping[tuple[str, str], float]) -> str:
    """CPU minutes by entry and track, from seconds by (track, entry)."""
    tracks, names = (list(dict.fromkeys(key[place] for key in costs)) for place in (0, 1))
    rows = [
        [name, *(costs[track, name] / 60 if (track, name) in costs else None for track in tracks)] for name in names
    ]
    rows.append(["all", *(sum(cost for key, cost in costs.items() if key[0] == track) / 60 for track in tracks)])
    table = tabulate(rows, ["CPU minutes", *tracks], floatfmt=".1f")
    return f"{table}\n\nAbout {sum(costs.values()) / 3600:.1f} CPU hours in all, by the times in the stored results."
