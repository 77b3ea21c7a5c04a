"""`train`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from fair_envs.cli import parsing
from fair_envs.core.registration import find_env

if TYPE_CHECKING:
    from fair_envs.cli.saved import SavedAgent


@click.command()
@click.argument("agent_name", metavar="AGENT")
@click.argument("env_name", metavar="ENV")
@click.option("--out", type=Path, required=True, help="The run's folder. It is saved every two minutes.")
@click.option("--steps", type=parsing.Count(), help="Env steps for each seed.  [default: 60000]")
@click.option("--seeds", type=parsing.Count(), help="How many seeds to train together.  [default: 1]")
@parsing.entitlements_option
@parsing.welfare_option
@parsing.env_option
@parsing.set_option
@parsing.paper_settings_option
@click.option("--network", metavar="FILE.py:NAME", help="A function from (inputs, outputs) to an nn.Module.")
@click.option("--eval-every", type=parsing.Count(), help="Score without exploration every so many steps.")
@click.option("--tensorboard", type=Path, metavar="FOLDER", help="Write TensorBoard logs there.")
@click.option("--device", default="cpu", show_default=True, help="A torch device.")
@click.option(
    "--resume", is_flag=True, help="Go on with the run in --out: finish it, or add --steps to a finished one."
)
@click.option("--overwrite", is_flag=True, help="Replace another run in --out.")
def train(
    agent_name: str,
    env_name: str,
    out: Path,
    steps: int | None,
    seeds: int | None,
    shares: str | None,
    welfare_name: str | None,
    env_pairs: tuple[str, ...],
    set_pairs: tuple[str, ...],
    paper_settings: bool,
    network: str | None,
    eval_every: int | None,
    tensorboard: Path | None,
    device: str,
    resume: bool,
    overwrite: bool,
) -> None:
    """Train an agent on any MO-Gymnasium env and save it. Ctrl-C and SIGTERM save the work so far.

    AGENT is a name from `fair-envs list`, or FILE.py:CLASS for your own subclass.
    ENV is an id, FILE.py:ID for one that the file registers, or FILE.py:FUNCTION.

    \b
    Example:
      fair-envs train csdqn fair/TrafficLight-v0 --entitlements north=7,east=1,south=1,west=1 \\
          --env simulator=fast --steps 60000 --seeds 10 --out runs/north
    """
    from fair_envs.leaderboard.entries import load_agent
    from fair_envs.support.loading import load_object

    entry, env, out = load_agent(agent_name), find_env(env_name), out.expanduser()
    if not hasattr(entry, "build"):
        raise ValueError(f"{agent_name} is a leaderboard agent only: use fair-envs run")
    entry = replace(entry, network=load_object(network)) if network else entry
    options = parsing.env_options(env_pairs)
    settings = {**(entry.paper_settings if paper_settings else {}), **parsing.settings(set_pairs)}
    config = entry.config(settings)
    if resume and entry.holds_a_run(out):
        agent = entry.reopen(out, device)
        asked = entry.objective(parsing.welfare(welfare_name, shares, agent.facts.users, agent.welfare))
        stated = settings.keys() | (entry.defaults.keys() & entry.paper_settings.keys())
        _refuse_changes(agent, out, env, options, seeds, asked, {name: config[name] for name in stated})
        if steps == agent.planned_steps and not agent.finished:  # The run's first command, so add no steps.
            steps = None
    else:
        if not overwrite:
            entry.refuse_to_replace(out, [])
        if resume:
            click.echo(f"{out} holds no run yet, so one starts.")
        facts = entry.algorithm.describe_env(env, options)
        welfare = parsing.welfare(welfare_name or "g3f", shares, facts.users, None, facts.entitlements)
        agent = entry.build(
            env, welfare, seeds=1 if seeds is None else seeds, env_kwargs=options, device=device, **settings
        )
        steps = 60_000 if steps is None else steps
    if steps is not None or not agent.finished:
        agent.learn(steps, eval_every=eval_every, tensorboard=tensorboard, out=out, overwrite=overwrite)
    own = f" --agent {agent_name}" * (":" in agent_name) + f" --network {network}" * bool(network)
    own += f" --on {env_name}" * (":" in env_name)
    click.echo(f"Saved {len(agent.seeds)} seed(s) after {agent.steps:,} steps. Next: fair-envs eval {out}{own}")
    if agent.interrupted:
        click.echo("To finish training, run the same command with --resume.")
        raise SystemExit(143 if agent.interrupted == "SIGTERM" else 130)


def _refuse_changes(
    agent: "SavedAgent",
    out: Path,
    env: Any,
    options: dict[str, Any],
    seeds: int | None,
    welfare: Any,
    config: dict[str, Any],
) -> None:
    """A resumed run stays the same experiment. Its files may have moved, if they are named again."""
    from fair_envs.views.stored import as_json
    from fair_envs.welfare import to_dict

    def refuse(what: str) -> ValueError:
        return ValueError(f"the run in {out} has another {what}, which --resume cannot change")

    same = {
        "env": find_env(agent.env) in (env, None),
        "number of seeds": seeds in (None, len(agent.seeds)),
        "welfare function": to_dict(welfare) == to_dict(agent.welfare),
        **{
            f"config ({name}={getattr(agent.config, name)})": getattr(agent.config, name) == config[name]
            for name in config
        },
    }
    if not all(same.values()):
        raise refuse(min(same, key=same.__getitem__))
    before, files = agent.env_kwargs, agent.files
    agent.env = env
    agent.change_env(options)
    if files and sorted(agent.files.values()) != sorted(files.values()):
        raise refuse(f"content in its env's files ({', '.join(files)})")
    for name, value in options.items():
        has_moved = any(path in str(before.get(name)) for path in files) and agent.env_kwargs[name] != before.get(name)
        if not has_moved and (name not in before or before[name] not in as_json([value, agent.env_kwargs[name]])):
            raise refuse(f"env option ({name}={before[name]})" if name in before else f"env, without the option {name}")
