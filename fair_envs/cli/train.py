"""`train`."""

from pathlib import Path

import click

from fair_envs.cli import parsing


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
    from fair_envs.leaderboard.entries import load_registered
    from fair_envs.support.files import refuse_unwritable
    from fair_envs.views.batch import describe
    from fair_envs.welfare import to_dict

    entry = load_registered(agent_name)
    env = parsing.env_id(env)
    options = parsing.settings(env_pairs)
    out = out.expanduser()
    if not hasattr(entry, "build"):
        raise ValueError(f"{agent_name} is a leaderboard agent only: use fair-envs run")
    settings = parsing.settings(set_pairs)
    entry.config(settings)
    if resume:
        agent = entry.load(out, env_kwargs=options, device=device)
        asked = entry.objective(parsing.welfare(welfare_name, shares, agent.facts.users, agent.welfare))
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
        welfare = parsing.welfare(welfare_name or "g3f", shares, facts.users, None, facts.entitlements)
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
