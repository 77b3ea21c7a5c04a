"""The equal hyperparameter search behind the reference results, and the presets that it leads to."""

import json
import re
import shutil
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from fair_envs.leaderboard import protocol
from fair_envs.leaderboard.costs import seconds
from fair_envs.leaderboard.entries import Entrant
from fair_envs.leaderboard.protocol import SEARCHES, Search
from fair_envs.leaderboard.results import slug
from fair_envs.leaderboard.running.experiments import Entry
from fair_envs.leaderboard.running.tuning import tune
from fair_envs.leaderboard.suites import TASKS
from fair_envs.leaderboard.tasks import Task
from fair_envs.support.files import write_text

_KEPT_TRAITS = ("episodic", "separate", "continuous")
"""The kinds of task whose defaults a search on another kind leaves alone, in the order in which they apply."""


def search(name: str, terms: Search, work: Path, out: Path, **options: Any) -> None:
    """One entry's trials on one track. Their table, their terms and the winner are then copied to `out`."""
    table, agent = work / "trials" / f"{slug(name)}.csv", Entry(name).agent
    if not table.exists():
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


def adopt(preset: str, settings: Mapping[str, Any], trait: str = "otherwise") -> str:
    """A preset's text, with these defaults for tasks of one `trait`. Each default must stand on a line of its own."""
    old = tomllib.loads(preset)["defaults"]
    known = [one for one in _KEPT_TRAITS if any(isinstance(value, dict) and one in value for value in old.values())]
    if trait != "otherwise" and trait not in known:
        return preset
    head, heading, rest = preset.partition("[defaults]\n")
    body, bracket, tail = rest.partition("\n[")
    for key, value in settings.items():
        cases = old[key] if isinstance(old.get(key), dict) else {"otherwise": old.get(key, value)}
        kept = {one: cases["otherwise"] for one in known if one not in cases and trait == "otherwise"}
        new = cases | {one: x for one, x in kept.items() if x != value} | {trait: "none" if value is None else value}
        order = [*_KEPT_TRAITS, *(one for one in new if one not in (*_KEPT_TRAITS, "otherwise")), "otherwise"]
        text = ", ".join(f"{one} = {json.dumps(new[one])}" for one in order if one in new)
        line = f"{key} = {{ {text} }}" if len(new) > 1 else f"{key} = {json.dumps(new['otherwise'])}"
        body, count = re.subn(rf"(?m)^{key} = .*$", line, body)
        body = body if count else f"{line}\n{body}"
    return head + heading + body + bracket + tail


def adopt_all(tuning: Path, presets: Path) -> None:
    """Controllers take the controller track's winners, and the other entries those of their own tracks."""
    for track in SEARCHES:
        for name, settings in protocol.tuned_settings(track, tuning).items():
            is_controller = Entry(name).fits(TASKS["species-conflict"])
            if (path := presets / f"{name}.toml").exists() and is_controller == (track == "controller"):
                write_text(path, adopt(path.read_text(), settings, "separate" if track == "cities" else "otherwise"))


def costs(searches: Mapping[str, Search], agents: Sequence[str] | None) -> dict[tuple[str, str], float]:
    """CPU seconds by track and entry."""
    return {
        (track, name): terms.trials
        * sum(seconds(name, TASKS[task], terms.steps, len(terms.seeds), on_twin=True) for task in terms.tasks)
        for track, terms in searches.items()
        for name in protocol.entries_of(track, agents)
    }
