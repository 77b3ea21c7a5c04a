"""`eval`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import gymnasium as gym
import numpy as np

from fair_envs.cli import parsing
from fair_envs.core.registration import find_env
from fair_envs.support.options import choice

if TYPE_CHECKING:
    from fair_envs.cli.saved import SavedAgent

_WELFARES = ("welfare", "ex_post_welfare", "objective")


@click.command("eval")
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@click.option("--episodes", type=parsing.Count(), default=20, show_default=True, help="Episodes for each seed.")
@click.option("--seed", type=int, default=0, show_default=True, help="Picks the evaluation episodes.")
@click.option(
    "--window", type=parsing.Count(), metavar="STEPS", help="Also show the mean welfare of windows of this many steps."
)
@parsing.entitlements_option
@parsing.welfare_option
@parsing.env_option
@click.option("--on", "env_name", metavar="ENV", help="The env to score on, if it is not the first run's.")
@click.option(
    "--agent",
    "classes",
    multiple=True,
    metavar="FILE.py:CLASS",
    help="The class of a run that your own agent made. Repeatable.",
)
@click.option("--network", metavar="FILE.py:NAME", help="The network that runs were trained with, if it is your own.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON with every seed's returns.")
@click.option("--video", type=Path, metavar="FILE.gif", help="Save an animation of the first run.")
def eval_(
    runs: tuple[str, ...],
    episodes: int,
    seed: int,
    window: int | None,
    shares: str | None,
    welfare_name: str | None,
    env_pairs: tuple[str, ...],
    env_name: str | None,
    classes: tuple[str, ...],
    network: str | None,
    as_json: bool,
    video: Path | None,
) -> None:
    """Show what each user gets, with several runs side by side. A RUN is a run's folder or a heuristic's name.

    All are scored on the first saved run's env and welfare function. --entitlements and --welfare change
    that function. An agent that serves any welfare function, such as SteeredDQN, then aims at the new one.

    The Pareto front names the runs that no other beats for every user. The Lorenz front names those of them that are
    worth choosing where all users are equally entitled.

    \b
    Examples:
      fair-envs eval runs/north longest-queue --env simulator=sumo --video north.gif
      fair-envs eval max-min aimd --on fair/DataCenter-v0 --entitlements 'host_0=5,*=1'
      fair-envs eval runs/first --window 500
      fair-envs eval runs/mine runs/ppo --agent mine.py:MyPPO
    """
    from fair_envs.evaluation.fronts import fronts_over_seeds
    from fair_envs.evaluation.heuristics import heuristic, heuristics
    from fair_envs.evaluation.rollouts import evaluate_all
    from fair_envs.evaluation.score import table
    from fair_envs.evaluation.video import record_video
    from fair_envs.leaderboard.entries import load_registered
    from fair_envs.support.loading import load_object
    from fair_envs.views.batch import describe

    if video and video.suffix.lower() != ".gif":
        raise ValueError(f"--video writes a GIF, so its name must end in .gif, not {video.name}")
    saved = [run for run in runs if Path(run).expanduser().exists() or "/" in run] or ([] if env_name else runs[:1])
    own = {"agent": [load_object(name) for name in classes], "network": network and load_object(network)}
    agents = {run: load_registered("dqn").load(run, prefer_stored=True, **own) for run in saved}
    first = next(iter(agents.values()), None)
    env = find_env(env_name or (first and first.env))
    if not env_name and env not in gym.registry:
        raise ValueError("this run's env is your own code, which files do not hold: pass --on FILE.py:NAME")
    inherits = first is not None and find_env(first.env) in (None, env)
    label = env if isinstance(env, str) else env_name
    options = parsing.env_options(env_pairs)
    if first and inherits:
        first.env = env
        first.change_env(options)
        first.check_files()
        options = first.env_kwargs
    facts, base = describe(env, options), first and first.scored_by
    welfare = parsing.welfare(welfare_name or (None if base else "g3f"), shares, facts.users, base, facts.entitlements)
    policies: dict[str, dict[Any, Any]] = {}
    for run in runs:
        if run in agents:
            agents[run].check_env(agents[run].describe_env(env, options))
            policies[run] = _policies_by_seed(run, agents[run], welfare)
        else:
            known = heuristics(env, options)
            policies[run] = {None: heuristic(env, choice("run folder or heuristic", run, known), env_kwargs=options)}
    flat = [policy for by_seed in policies.values() for policy in by_seed.values()]
    terms = {"episodes": episodes, "seed": seed, "welfare": welfare, "env_kwargs": options, "window": window}
    scored = iter(evaluate_all(flat, env, **terms))
    scores = {run: {number: next(scored) for number in by_seed} for run, by_seed in policies.items()}
    found = fronts_over_seeds([np.array([score.mean for score in by_seed.values()]) for by_seed in scores.values()])
    fronts = {kind: [list(scores)[index] for index in indices] for kind, indices in found.items()}
    if as_json:
        entries = [
            _summary(run, by_seed, agents[run].diverged if run in agents else []) for run, by_seed in scores.items()
        ]
        about = {"env": label, "env_kwargs": options, "users": facts.users, "entitlements": welfare.p.tolist()}
        text = json.dumps({**about, "runs": entries, **fronts})
        click.echo(json.dumps(json.loads(text, parse_constant=lambda _: None)))  # JSON has no infinity.
    else:
        spread = "; ± is the standard deviation over seeds" * (len(flat) > len(policies))
        click.echo(f"{label}: {facts.criterion} reward over {episodes} episode(s){spread}\n")
        click.echo(table({run: list(by_seed.values()) for run, by_seed in scores.items()}))
        if len(scores) > 1:
            click.echo(f"\nPareto front: {', '.join(fronts['pareto'])}\nLorenz front: {', '.join(fronts['lorenz'])}")
    if video:
        record_video(flat[0], env, video.expanduser(), seed=seed, env_kwargs=options)


def _policies_by_seed(run: str, agent: "SavedAgent", welfare: Any) -> dict[int, Any]:
    diverged, aim = agent.diverged, welfare if agent.serves_any_welfare else None
    if len(diverged) == len(agent.seeds):
        raise ValueError(f"every seed of {run} diverged")
    if diverged:
        click.echo(f"Warning: seeds {diverged} of {run} diverged and have no score", err=True)
    return {seed: agent.policy(seed, aim) for seed in agent.seeds if seed not in diverged}


def _summary(run: str, scores: dict[int | None, Any], diverged: list[int]) -> dict[str, Any]:
    names = _WELFARES + ("window_welfare",) * any(score.window for score in scores.values())
    return {
        "run": run,
        **{name: sum(getattr(score, name) for score in scores.values()) / len(scores) for name in names},
        "mean": np.mean([score.mean for score in scores.values()], axis=0).tolist(),
        "extras": {
            name: np.mean([score.extras[name] for score in scores.values()], axis=0).tolist()
            for name in next(iter(scores.values())).extras
        },
        "diverged": diverged,
        "seeds": [{"seed": seed, **score.to_dict()} for seed, score in scores.items()],
    }
