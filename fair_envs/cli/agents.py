"""`train` and `eval`."""

import json
from pathlib import Path
from typing import Any

import click
import numpy as np

from fair_envs.cli import parsing
from fair_envs.core.options import choice


@click.command()
@click.argument("agent_name", metavar="AGENT")
@click.argument("env")
@click.option("--out", type=Path, required=True, help="The run's folder.")
@click.option("--steps", type=parsing.Count(), help="Env steps for each seed.  [default: 60000]")
@click.option("--seeds", type=parsing.Count(), help="How many seeds to train together.  [default: 1]")
@parsing.entitlements_option
@parsing.welfare_option
@parsing.env_option
@parsing.set_option
@click.option("--device", default="cpu", show_default=True, help="A torch device.")
@click.option("--resume", is_flag=True, help="Go on with the run in --out: finish it, or add --steps to it.")
@click.option("--overwrite", is_flag=True, help="Replace another run in --out.")
def train(
    agent_name: str,
    env: str,
    out: Path,
    steps: int | None,
    seeds: int | None,
    shares: str | None,
    welfare_name: str | None,
    env_pairs: tuple[str, ...],
    set_pairs: tuple[str, ...],
    device: str,
    resume: bool,
    overwrite: bool,
) -> None:
    """Train an agent on any MO-Gymnasium env and save it. Ctrl-C saves the work so far.

    \b
    Example:
      fair-envs train csdqn fair/TrafficLight-v0 --entitlements north=7,east=1,south=1,west=1 \\
          --env simulator=fast --steps 60000 --seeds 10 --out runs/north
    """
    from fair_envs.core.batch import describe
    from fair_envs.core.files import refuse_unwritable
    from fair_envs.leaderboard.entries import load_registered
    from fair_envs.welfare import to_dict

    entry, env, options, out = (
        load_registered(agent_name),
        parsing.env_id(env),
        parsing.settings(env_pairs),
        out.expanduser(),
    )
    if not hasattr(entry, "build"):
        raise ValueError(f"{agent_name} is a leaderboard agent only: use fair-envs run")
    settings = parsing.settings(set_pairs)
    entry.config(settings)
    if resume:
        agent = entry.load(out, env_kwargs=options, device=device)
        asked = entry.objective(_welfare(welfare_name, shares, agent.facts.users, agent.welfare))
        same = {
            "agent": type(agent) is entry.algorithm,
            "env": agent.env in (env, None),
            "number of seeds": seeds in (None, len(agent.seeds)),
            "welfare function": to_dict(asked) == to_dict(agent.welfare),
            "config": all(getattr(agent.config, key) == value for key, value in settings.items()),
        }
        if not all(same.values()):
            raise ValueError(
                f"the run in {out} has another {min(same, key=same.__getitem__)}, which --resume cannot change"
            )
        agent.env = env
    else:
        if not overwrite:
            entry.refuse_to_replace(out, [])
        facts = describe(env, options)
        welfare = _welfare(welfare_name or "g3f", shares, facts.users, None, facts.entitlements)
        agent = entry.build(
            env, welfare, seeds=1 if seeds is None else seeds, env_kwargs=options, device=device, **settings
        )
        agent.scored_by, steps = welfare, 60_000 if steps is None else steps
    refuse_unwritable(out)
    agent.learn(steps).save(out, overwrite=overwrite)
    click.echo(f"Saved {len(agent.seeds)} seed(s) after {agent.steps:,} steps. Next: fair-envs eval {out}")
    if agent.interrupted:
        click.echo("To finish training, run the same command with --resume in place of --steps.")
        raise SystemExit(130)


def _welfare(
    name: str | None, shares: str | None, users: tuple[str, ...], base: Any, default_shares: Any = None
) -> Any:
    """The function that the options ask for. What they leave out comes from `base`."""
    from fair_envs.core.users import normalise_entitlements
    from fair_envs.welfare import from_dict, named, to_dict

    if shares is None:
        return named(name, base.p if base else default_shares) if name else base
    p = normalise_entitlements(parsing.entitlements(shares), users)
    return named(name, p) if name else from_dict(to_dict(base), p)


@click.command("eval")
@click.argument("runs", nargs=-1, required=True, metavar="RUN...")
@click.option("--episodes", type=parsing.Count(), default=20, show_default=True, help="Episodes for each seed.")
@click.option("--seed", type=int, default=0, show_default=True, help="Picks the evaluation episodes.")
@parsing.entitlements_option
@parsing.welfare_option
@parsing.env_option
@click.option("--on", "env", metavar="ENV", help="The env, if it is not the first run's.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON with every seed's returns.")
@click.option("--video", type=Path, metavar="FILE.gif", help="Film the first run's first seed.")
def eval_(
    runs: tuple[str, ...],
    episodes: int,
    seed: int,
    shares: str | None,
    welfare_name: str | None,
    env_pairs: tuple[str, ...],
    env: str | None,
    as_json: bool,
    video: Path | None,
) -> None:
    """Show what each user gets, with several runs side by side. A RUN is a run's folder or a heuristic's name.

    All are scored on the first saved run's env and welfare function. --entitlements and --welfare change
    that function, and re-aim a SteeredDQN run at it without training.

    \b
    Examples:
      fair-envs eval runs/north longest-queue --env simulator=sumo --video north.gif
      fair-envs eval max-min aimd --on fair/DataCenter-v0 --entitlements 'host_0=5,*=1'
    """
    from fair_envs.core.batch import describe
    from fair_envs.evaluation.heuristics import heuristic, heuristics
    from fair_envs.evaluation.rollouts import evaluate_all
    from fair_envs.evaluation.score import table
    from fair_envs.evaluation.video import record_video
    from fair_envs.leaderboard.entries import load_registered

    if video and video.suffix.lower() != ".gif":
        raise ValueError(f"--video writes a GIF, so its name must end in .gif, not {video.name}")
    saved = [run for run in runs if Path(run).expanduser().exists() or "/" in run] or ([] if env else runs[:1])
    agents = {run: load_registered("dqn").load(run) for run in saved}
    first = next(iter(agents.values()), None)
    inherits = first is not None and (env is None or first.env in (None, parsing.env_id(env)))
    env = parsing.env_id(env) if env else first and first.env
    if not env:
        raise ValueError("this run does not name an env that is safe to make unasked: pass --on ENV")
    options = (first.env_kwargs if first and inherits else {}) | parsing.settings(env_pairs)
    facts, base = describe(env, options), first and first.scored_by
    welfare = _welfare(welfare_name or (None if base else "g3f"), shares, facts.users, base, facts.entitlements)
    policies: dict[str, dict[Any, Any]] = {}
    for run in runs:
        if agent := agents.get(run):
            agent.check_env(facts)
            aim = welfare if agent.serves_any_welfare else None
            policies[run] = {
                number: agent.policy(number, aim) for number in agent.seeds if number not in agent.diverged
            }
            if agent.diverged:
                click.echo(f"Warning: seeds {agent.diverged} of {run} diverged and have no score", err=True)
            if not policies[run]:
                raise ValueError(f"every seed of {run} diverged")
        else:
            known = heuristics(env, options)
            policies[run] = {None: heuristic(env, choice("run folder or heuristic", run, known), env_kwargs=options)}
    flat = [policy for by_seed in policies.values() for policy in by_seed.values()]
    scored = iter(evaluate_all(flat, env, episodes=episodes, seed=seed, welfare=welfare, env_kwargs=options))
    scores = {run: {number: next(scored) for number in by_seed} for run, by_seed in policies.items()}
    if as_json:
        entries = [
            _summary(run, by_seed, agents[run].diverged if run in agents else []) for run, by_seed in scores.items()
        ]
        text = json.dumps(
            {
                "env": env,
                "env_kwargs": options,
                "users": facts.users,
                "entitlements": welfare.p.tolist(),
                "runs": entries,
            }
        )
        click.echo(json.dumps(json.loads(text, parse_constant=lambda _: None)))  # JSON has no infinity.
    else:
        click.echo(
            f"{env}: {facts.criterion} reward over {episodes} episodes; ± is the standard deviation over seeds\n"
        )
        click.echo(table({run: list(by_seed.values()) for run, by_seed in scores.items()}))
    if video:
        record_video(flat[0], env, video.expanduser(), seed=seed, env_kwargs=options)


def _summary(run: str, scores: dict[int | None, Any], diverged: list[int]) -> dict[str, Any]:
    return {
        "run": run,
        "welfare": sum(score.welfare for score in scores.values()) / len(scores),
        "mean": np.mean([score.mean for score in scores.values()], axis=0).tolist(),
        "diverged": diverged,
        "seeds": [{"seed": seed, **score.to_dict()} for seed, score in scores.items()],
    }
