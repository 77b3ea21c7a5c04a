"""The equal hyperparameter search behind the reference results."""

import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fair_envs.leaderboard import protocol
from fair_envs.leaderboard.costs import seconds
from fair_envs.leaderboard.entries import Entrant
from fair_envs.leaderboard.protocol import Search
from fair_envs.leaderboard.results import slug
from fair_envs.leaderboard.running.experiments import Entry
from fair_envs.leaderboard.running.tuning import tune
from fair_envs.leaderboard.suites import TASKS
from fair_envs.leaderboard.tasks import Task
from fair_envs.support.files import write_text


def search(name: str, terms: Search, work: Path, out: Path, **options: Any) -> None:
    """One entry's trials on one track. Their table, their terms and the winner are then copied to `out`."""
    table, agent = work / "trials" / f"{slug(name)}.csv", Entry(name).agent
    if name not in protocol.tuned_settings(work.name, work.parent):
        space = {key: terms.space.get(key, own) for key, own in agent.search_space.items()}
        tasks = [_judged(TASKS[task], agent) for task in terms.tasks]
        options |= {"trials": terms.trials, "steps": terms.steps, "seeds": terms.seeds, "time_limit": 1e5}
        tune(name, tasks, space=space, out=work, on_twin=True, defaults_first=False, **options)
    out.mkdir(parents=True, exist_ok=True)
    for path in (table, table.with_suffix(".json")):
        shutil.copy(path, out)
    best = protocol.tuned_settings(out.name, out.parent) | {name: protocol.tuned_settings(work.name, work.parent)[name]}
    write_text(out / "best.json", json.dumps({"agents": dict(sorted(best.items()))}, indent=1) + "\n")


def _judged(task: Task, agent: Entrant) -> Task:
    """A blind or GGF entry is judged by its own objective, or its best trial might be one that fails to learn."""
    objective = agent.objective(task.welfare) if hasattr(agent, "objective") else task.welfare
    return task if objective is task.welfare else task.replace(name=f"{task.name}-own", welfare=objective, best=None)


def costs(searches: Mapping[str, Search], agents: Sequence[str] | None, out: Path) -> dict[tuple[str, str], float]:
    """CPU seconds by track and entry, for the searches that are not yet stored in `out`."""
    return {
        (track, name): terms.trials
        * sum(seconds(name, TASKS[task], terms.steps, len(terms.seeds), on_twin=True) for task in terms.tasks)
        for track, terms in searches.items()
        for name in protocol.entries_of(track, agents)
        if name not in protocol.tuned_settings(track, out)
    }
