"""Every agent with its defaults beside a random policy, on the MO-Gymnasium envs that install without extras.

python benchmarks/outside_envs.py [--agents A,B] [--envs X,Y] [--seeds 3] [--first-seed 0] [--set KEY=VALUE]

A cell is the G3F of the mean return, then the mean G3F of an episode, averaged over the seeds after 60,000 steps.
A star marks a figure that is not above random's.
"""

import warnings

import click
import numpy as np
from tabulate import tabulate

import baselines
import fair_envs
from fair_envs.cli import parsing

AGENTS = "DQN,CDQN,CSDQN,SteeredDQN,A2C,PPO,DualPPO"
ENVS = (
    "deep-sea-treasure,resource-gathering,fishwood,breakable-bottles,minecart,mo-mountaincar,water-reservoir,"
    "four-room,fruit-tree"
)
EPISODES = 32


def figures(scores: list) -> np.ndarray:
    return np.mean([[score.welfare, score.ex_post_welfare] for score in scores], axis=0)


def row(name: str, agents: list[str], seeds: range, settings: dict) -> list[str]:
    env = f"{name}-v0"
    chance = figures([fair_envs.evaluate(fair_envs.heuristic(env, "random"), env, episodes=8 * EPISODES)])
    cells = [name, " / ".join(f"{figure:.3g}" for figure in chance)]
    for algorithm in (getattr(baselines, agent) for agent in agents):
        if algorithm.fits(algorithm.describe_env(env, {})):
            ours = figures(algorithm(env, seeds=seeds, **settings).learn(60_000, progress=False).evaluate(EPISODES))
            cells.append(" / ".join(f"{a:.3g}" + "\\*" * bool(a <= b) for a, b in zip(ours, chance, strict=True)))
        else:
            cells.append("")
    click.echo(" | ".join(cells), err=True)
    return cells


@click.command()
@click.option("--agents", default=AGENTS)
@click.option("--envs", default=ENVS)
@click.option("--seeds", default=3)
@click.option("--first-seed", default=0)
@parsing.set_option
def main(agents: str, envs: str, seeds: int, first_seed: int, set_pairs: tuple[str, ...]) -> None:
    warnings.filterwarnings("ignore", module="gymnasium")
    chosen, settings = range(first_seed, first_seed + seeds), parsing.settings(set_pairs)
    rows = [row(name, agents.split(","), chosen, settings) for name in envs.split(",")]
    print(tabulate(rows, ["Env", "Random", *agents.split(",")], "github", disable_numparse=True))


if __name__ == "__main__":
    main()
