"""The two commands that make the reference results: `tune-reference`, and then `run-reference`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from fair_envs.cli.leaderboard import worker_options
from fair_envs.support.options import choice

_plan_option = click.option(
    "--plan", "plan_only", is_flag=True, help="Print the estimate of CPU time, and run nothing."
)


@click.command("tune-reference")
@click.argument("tracks", nargs=-1)
@click.option("--agents", help="Only these entries.")
@click.option("--work", type=Path, default="runs/search", show_default=True, help="Holds all that is finished.")
@click.option("--quick", is_flag=True, help="Two short trials each. They stay in the work folder.")
@_plan_option
@worker_options
def tune_reference(
    tracks: tuple[str, ...], agents: str | None, work: Path, quick: bool, plan_only: bool, **options: Any
) -> None:
    """Give every entry of each track the same hyperparameter search, cheapest first. Run it again to resume.

    It is for maintainers, and takes many hours. TRACKS keep only those. Each entry's trials and winner go to
    the package's reference results when its search ends. To repeat a search, take the entry out of `best.json` there.

    \b
    Example:
      fair-envs tune-reference controller --plan
    """
    from fair_envs.leaderboard import protocol, search
    from fair_envs.leaderboard.costs import plan_table
    from fair_envs.leaderboard.selection import choices

    chosen = [choice("agent", name, protocol.shipped_entries()) for name in choices(agents)] if agents else None
    named = [choice("track", name, protocol.SEARCHES) for name in choices(tracks)]
    searches = {track: terms for track, terms in protocol.SEARCHES.items() if track in named or not named}
    out = protocol.TUNING_FOLDER
    if quick:
        searches = {track: replace(terms, trials=2, steps=terms.steps // 100) for track, terms in searches.items()}
        work, out = work / "quick", work / "quick" / "tuning"
    costs = search.costs(searches, chosen, out)
    click.echo(plan_table(costs))
    if plan_only:
        return
    for track, name in sorted(costs, key=costs.__getitem__):
        click.echo(f"Searching for {name} on the {track} track.")
        search.search(name, searches[track], work / track, out / track, **options)
    click.echo(f"The trials and the winners are in {out}.")


@click.command("run-reference")
@click.argument("names", nargs=-1)
@click.option("--agents", help="Only these entries, heuristics, or the anchors' runs: specialist, long and delay.")
@click.option("--work", type=Path, default="runs/reference", show_default=True, help="Holds all that is finished.")
@click.option("--out", type=Path, help="Where the results go.  [default: the package's reference results]")
@_plan_option
@worker_options
def run_reference(
    names: tuple[str, ...], agents: str | None, work: Path, out: Path | None, plan_only: bool, **options: Any
) -> None:
    """Make the reference results, their anchors and the paper's verdicts again. Run it again to resume.

    It is for maintainers, and takes many hours. NAMES keep only those tracks or tasks, or `paper`. Each task replaces
    its stored results when it ends, and one whose results already come from this code is passed over.

    \b
    Example:
      fair-envs run-reference charging --plan
    """
    from fair_envs.leaderboard import protocol, regenerate
    from fair_envs.leaderboard.costs import plan_table
    from fair_envs.leaderboard.results import REFERENCE_FOLDER
    from fair_envs.leaderboard.selection import choices, select
    from fair_envs.leaderboard.suites import TASKS
    from fair_envs.paper import experiments

    known = [*protocol.shipped_entries(), "heuristics", *protocol.ROLES]
    chosen = [choice("agent", name, known) for name in choices(agents)] if agents else None
    named, out = [name for name in choices(names) if name != "paper"], out or REFERENCE_FOLDER
    tasks = [TASKS[choice("task", task.name, TASKS)] for task in select(named or None)] if named or not names else []
    tasks = tasks if chosen else regenerate.unfinished(tasks, out)
    has_paper = "paper" in choices(names) or not (names or agents)
    click.echo(plan_table(regenerate.costs(tasks, chosen) | (experiments.costs() if has_paper else {})))
    if plan_only:
        return
    for task in tasks:
        click.echo(f"\nRunning {task.name}.")
        regenerate.regenerate(task, chosen, work, out, **options)
    if has_paper:
        click.echo("\nRunning the paper's experiments.")
        experiments.publish(work / "paper", out, **options)
