"""The figures of docs/teams.md, in Markdown. Run it again and it goes on where it stopped.

python benchmarks/team_figures.py FOLDER [AGENT:TASK:STEPS[:TRIALS] ...]

With TRIALS, the settings come from a search of that many trials on that task, on seed 100.
"""

import json
import sys
from itertools import product
from pathlib import Path

import numpy as np

import baselines
from fair_envs import leaderboard
from fair_envs.support.files import write_text
from fair_envs.welfare import G3F, Nash

AGENTS = ("IPPO", "SOTO", "FEN", "SteeredIPPO")
TASKS = {
    "jobs": ("fair/JobScheduling-v0", None),
    "jobs-nash": ("fair/JobScheduling-v0", Nash([3, 1, 1, 1])),
    "matthew": ("fair/MatthewEffect-v0", None),
    "datacenter-tiers": ("fair/DataCenter-v0", G3F([5] + [1] * 15, 0.8 ** np.arange(16))),
}
SEEDS = {600_000: 10, 10_000_000: 3}
LONG_RUNS = {"n_envs": 128}
"""Settings past a million steps."""
CELLS = [
    *(f"{agent}:{task}:600000" for task, agent in product(("jobs", "matthew", "datacenter-tiers"), AGENTS)),
    "SteeredIPPO:jobs-nash:600000",
    "SOTO:jobs:10000000",
    "FEN:jobs:10000000",
    "SOTO:matthew:10000000",
    "FEN:matthew:10000000",
    "SOTO:jobs:600000:38",
    "FEN:jobs:600000:32",
]


def searched(folder: Path, name: str, task: str, steps: int, trials: int) -> dict:
    env, welfare = TASKS[task]
    goal = leaderboard.Task(task, env, welfare=welfare or "g3f", ex_post=True, episodes=10, best=None)
    best = leaderboard.tune(name.lower(), goal, trials=trials, steps=steps, seeds=[100], workers=1, out=folder)
    return best[name.lower()]


def figures(run: Path, name: str, task: str, steps: int, trials: int = 0) -> list[list[float]]:
    """For each seed: the ex-post welfare, the total, the CV and the first user's share."""
    if (stored := run / "figures.json").exists():
        return json.loads(stored.read_text())
    if baselines.Baseline.holds_a_run(run):
        agent = baselines.load(run)
    else:
        (env, welfare), settings = TASKS[task], LONG_RUNS if steps > 10**6 else {}
        if trials:
            settings = searched(run / "tuning", name, task, steps, trials)
        agent = getattr(baselines, name)(env, welfare=welfare, seeds=SEEDS.get(steps, 3), **settings)
    if not agent.steps or not agent.finished:
        agent.learn(None if agent.planned_steps else steps, out=run)
    if agent.interrupted:
        sys.exit("Interrupted. The same command goes on.")
    found = [[s.ex_post_welfare, s.episode_total, s.episode_cv, s.mean[0] / s.mean.sum()] for s in agent.evaluate(20)]
    write_text(stored, json.dumps(found))
    return found


def main(folder: str, *cells: str) -> None:
    print("| Task | Agent | Steps | Ex-post welfare | Worst seed | Total | CV | First user's share |")
    print("|---|---|--:|--:|--:|--:|--:|--:|")
    for cell in cells or CELLS:
        name, task, steps, *trials = cell.split(":")
        found = np.array(figures(Path(folder, cell.replace(":", "_")), name, task, int(steps), *map(int, trials)))
        name += "".join(f", after {count} trials" for count in trials)
        (welfare, total, cv, share), error = found.mean(axis=0), found[:, 0].std(ddof=1) / len(found) ** 0.5
        print(
            f"| {task} | {name} | {int(steps):,} | {welfare:.3f} ± {error:.3f} | {found[:, 0].min():.3f} "
            f"| {total:,.0f} | {cv:.3f} | {share:.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(*sys.argv[1:])
