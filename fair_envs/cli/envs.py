"""`list` and `check`."""

import textwrap

import click

from fair_envs.cli import parsing


@click.command("list")
def list_() -> None:
    """Show the envs, the agents and the leaderboard's tasks.

    \b
    Example:
      fair-envs list
    """
    from tabulate import tabulate

    from fair_envs.core.registration import env_ids, fast_options
    from fair_envs.evaluation.heuristics import heuristics
    from fair_envs.leaderboard import TASKS
    from fair_envs.leaderboard.entries import registered
    from fair_envs.views.batch import describe

    rows = []
    for env in env_ids():
        options = fast_options(env)  # So that listing starts no simulator.
        facts = describe(env, options)
        users = ", ".join(facts.users) if len(facts.users) <= 4 else f"{facts.users[0]} ... {facts.users[-1]}"
        names = textwrap.fill(", ".join(heuristics(env, options)), 44, break_on_hyphens=False)
        rows.append([env, users, type(facts.action_space).__name__, names])
    click.echo(tabulate(rows, ["env", "users", "actions", "heuristics"]))
    click.echo(f"\nagents: {', '.join(sorted(registered()))}\n\ntasks: {', '.join(TASKS)}")


@click.command()
@click.argument("envs", nargs=-1, metavar="[ENV]...")
@parsing.env_option
def check(envs: tuple[str, ...], env_pairs: tuple[str, ...]) -> None:
    """Check the spaces, vector rewards and seeding of envs. With no ENV, check all of this project's.

    \b
    Examples:
      fair-envs check fair/TrafficLight-v0 --env simulator=fast
      fair-envs check pond.py:me/Pond-v0
    """
    from fair_envs.core.registration import env_ids, find_env
    from fair_envs.views.batch import make_one
    from fair_envs.views.check import check_env

    for name in envs or env_ids():
        with make_one(env := find_env(name), parsing.env_options(env_pairs)) as made:
            check_env(made, episodes=2, max_steps=400)
        click.echo(f"{env if isinstance(env, str) else name}: ok")
