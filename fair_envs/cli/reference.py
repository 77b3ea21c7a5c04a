"""The two commands that make the reference results: `tune-reference`, and then `run-reference`."""

import shutil
from collections import defaultdict
from dataclasses import replace
from importlib.util import find_spec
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
@click.option("--quick", is_flag=True, help="Two short trials each. They and the new presets stay in the work folder.")
@_plan_option
@worker_options
def tune_reference(
    tracks: tuple[str, ...], agents: str | None, work: Path, quick: bool, plan_only: bool, **options: Any
) -> None:
    """Give every entry of each track the same hyperparameter search, cheapest first. Run it again to resume.

    It is for maintainers, and takes many hours. TRACKS keep only those. The trials go to the package's reference
    results, and at the very end the winners go into its presets. The code must not change in between.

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
    out, presets = protocol.TUNING_FOLDER, Path(str(find_spec("baselines").origin)).with_name("presets")  # type: ignore[union-attr]
    if quick:
        searches = {track: replace(terms, trials=2, steps=terms.steps // 100) for track, terms in searches.items()}
        work = work / "quick"
        out, presets = work / "tuning", Path(shutil.copytree(presets, work / "presets", dirs_exist_ok=True))
    costs = search.costs(searches, chosen)
    click.echo(plan_table(costs))
    if plan_only:
        return
    for track, name in sorted(costs, key=costs.__getitem__):
        click.echo(f"Searching for {name} on the {track} track.")
        search.search(name, searches[track], work / track, out / track, **options)
    search.adopt_all(out, presets)
    click.echo(f"The trials are in {out}, and the winners in {presets}.")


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
    """Make the reference results, their anchors and the paper's verdicts again, cheapest first. Run it again to resume.

    It is for maintainers, and takes many hours. NAMES keep only those tracks or tasks, or `paper`. Each track replaces
    its stored results when it ends. The code must not change in between.

    \b
    Example:
      fair-envs run-reference charging --plan
    """
    from fair_envs.leaderboard import protocol, regenerate
    from fair_envs.leaderboard.costs import plan_table
    from fair_envs.leaderboard.results import REFERENCE_FOLDER
    from fair_envs.leaderboard.selection import choices, select
    from fair_envs.leaderboard.suites import TRACKS, track_of
    from fair_envs.paper import experiments

    known = [*protocol.shipped_entries(), "heuristics", *protocol.ROLES]
    chosen = [choice("agent", name, known) for name in choices(agents)] if agents else None
    named, tracks, out = (
        [name for name in choices(names) if name != "paper"],
        defaultdict(list),
        out or REFERENCE_FOLDER,
    )
    for task in select(named or None) if named or not names else ():
        tracks[choice("track", track_of(task.name) or task.name, TRACKS)].append(task)
    costs = {key: cost for tasks in tracks.values() for key, cost in regenerate.costs(tasks, chosen).items()}
    if "paper" in choices(names) or not (names or agents):
        costs |= experiments.costs()
    click.echo(plan_table(costs))
    totals = {part: sum(costs[key] for key in costs if key[0] == part) for part, _ in costs}
    for part in () if plan_only else sorted(totals, key=totals.__getitem__):
        click.echo(f"\nRunning {part}.")
        if part == "paper":
            experiments.publish(work / "paper", out, **options)
        else:
            regenerate.regenerate(tracks[part], chosen, work, out, **options)
