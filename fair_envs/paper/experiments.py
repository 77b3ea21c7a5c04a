"""The experiments of Yu, Siddique and Weng (2023), as leaderboard jobs."""

import shutil
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from fair_envs import __version__
from fair_envs.leaderboard.costs import seconds
from fair_envs.leaderboard.protocol import tuned_settings
from fair_envs.leaderboard.results import REFERENCE_FOLDER
from fair_envs.leaderboard.running.experiments import Entry, Experiment, PreparedTask
from fair_envs.leaderboard.running.runner import Runner
from fair_envs.leaderboard.suites import SEEDS, TASKS
from fair_envs.leaderboard.tasks import Task
from fair_envs.paper import theorem
from fair_envs.paper.runs import (
    ACTOR_CRITICS,
    ALIKE,
    ALPHA_AGENTS,
    CURVE_AGENTS,
    DEFAULTS,
    PUBLISHED,
    Q_LEARNERS,
    SHARES,
    SWEPT,
    Runs,
    swept,
)
from fair_envs.paper.verdicts import verdicts
from fair_envs.support.errors import needs_extra
from fair_envs.support.files import write_text

SHORT, LONG = 60_000, 600_000
"""The paper's budgets for the Q-learners and for the actor-critics."""
QUICK = 100
"""How many times shorter the quick form's runs are."""


def _plan(family: str) -> list[tuple[Task, Sequence[str], int]]:
    """The figures are of the paper's own algorithms, so our defaults run only what the verdicts need."""
    otters, north, day = (TASKS[name] for name in ("species-otters", "traffic-north", "traffic-day"))
    alpha, has_figures = otters.replace(name="species-alpha", welfare="alpha:2"), family == PUBLISHED
    shares, curves = (SHARES, CURVE_AGENTS) if has_figures else ((SHARES[0], SHARES[-1]), CURVE_AGENTS[3:])
    return [
        (otters, Q_LEARNERS, SHORT),
        *((task, ACTOR_CRITICS, LONG) for task in (otters, TASKS["datacenter-paper"], TASKS["datacenter-tiers"])),
        *((swept(task, share), SWEPT, SHORT) for task in (otters, north) for share in shares),
        *((task, [*curves, *ALIKE.values()], SHORT) for task in (otters, north, day)),
        *[(alpha, ALPHA_AGENTS[:3], SHORT), (alpha, ALPHA_AGENTS[3:], LONG)] * has_figures,
    ]


def planned() -> list[tuple[Task, str, str, int]]:
    """Each job's task, family, agent and budget."""
    jobs = {
        (task.name, family, agent, budget): task
        for family in (PUBLISHED, DEFAULTS)
        for task, agents, budget in _plan(family)
        for agent in agents
    }
    return [(task, *rest) for (_, *rest), task in jobs.items()]  # type: ignore[misc]


def algorithm_of(family: str, name: str) -> str:
    """The registered entry that an agent of the experiments is a form of."""
    return family + name.partition("-as-")[0].rpartition("-")[2]


def costs() -> dict[tuple[str, str], float]:
    """CPU seconds by entry, for the plan of the reference results."""
    found = defaultdict[tuple[str, str], float](float)
    for task, family, agent, budget in planned():
        found["paper", algorithm_of(family, agent)] += seconds(algorithm_of(family, agent), task, budget, len(SEEDS))
    return dict(found)


def _entry(family: str, name: str, track: str) -> Entry:
    """The paper's own algorithms have the winners of the track's search, and the others their defaults."""
    form, _, model = name.partition("-as-")
    agent = replace(Entry(algorithm_of(family, name)).agent, objective=Entry(form).agent.objective)
    tuned = tuned_settings(track).get(algorithm_of(family, model or name), {}) if family == PUBLISHED else {}
    settings = Entry(family + model, None, tuned).config_on(TASKS["species-otters"]) if model else tuned
    return Entry(agent, family + name, {key: value for key, value in settings.items() if key != "agent"})


def _track(task: Task) -> str:
    return "teams" if task.env == TASKS["datacenter-paper"].env else "controller"


def _quick(task: Task) -> Task:
    return task.replace(episodes=1, env_kwargs=task.env_kwargs | task.training_kwargs)


def reproduce(folder: Path, *, quick: bool = False, **options: Any) -> str:
    """Write every figure, `verdicts.md` and `theorem.md`, and return their text. Finished jobs are not run again."""
    start = time.perf_counter()
    with needs_extra("report"):
        from fair_envs.paper.figures import draw_all

    jobs, factor, seeds = planned(), QUICK if quick else 1, tuple(SEEDS[:2] if quick else SEEDS)
    tasks = {task.name: task for task, *_ in jobs}
    prepared = {name: PreparedTask(_quick(task) if quick else task) for name, task in tasks.items()}
    entry = cache(_entry)
    with Runner(folder / "results", **options) as runner:
        results = runner.run(
            Experiment(prepared[task.name], entry(family, agent, _track(task)), budget // factor, seeds)
            for task, family, agent, budget in jobs
        )
    published, defaults = (Runs(results, SHORT // factor, LONG // factor, family) for family in (PUBLISHED, DEFAULTS))
    draw_all(published, folder)
    source = f"Release {__version__} made these verdicts, and the figures are of the paper's own algorithms."
    caution = "This is the quick form: its runs are too short for the verdicts to mean anything."
    text, check = f"{caution if quick else source}\n\n{verdicts(published, defaults)}", theorem.table() + "\n"
    write_text(folder / "verdicts.md", text)
    write_text(folder / "theorem.md", check)
    timing = f"Wall time: {(time.perf_counter() - start) / 60:.1f} minutes for {len(results)} jobs."
    return f"{text}\n## Theorem 1\n\n{check}\nWrote {folder}. {timing}"


def publish(work: Path, out: Path, **options: Any) -> None:
    """Run it all in `work`, and copy the texts to the results in `out`. In a checkout, the manual gets the figures."""
    reproduce(work, **options)
    out.mkdir(parents=True, exist_ok=True)
    for name in ("verdicts.md", "theorem.md"):
        shutil.copy(work / name, out)
    if out == REFERENCE_FOLDER and (pictures := out.parents[2] / "docs" / "pictures").is_dir():
        for figure in work.glob("figure-*.png"):
            shutil.copy(figure, pictures)
