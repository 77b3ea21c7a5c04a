"""`report` and `compare`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from fair_envs.cli import parsing
from fair_envs.support.text import one_line


def _result_options(command: Callable) -> Callable:
    options = [
        click.option(
            "--tasks", multiple=True, help="Keep only these tasks, domains or tracks, and rank them together."
        ),
        click.option("--steps", type=parsing.Count(), multiple=True, help="Keep only this budget. Repeatable."),
        parsing.welfare_option,
        parsing.entitlements_option,
        click.option("--reference/--no-reference", default=True, help="Whether to include the reference results."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def _chosen(welfare_name: str | None, shares: str | None, reference: bool, **filters: Any) -> dict[str, Any]:
    kept = {key: value for key, value in filters.items() if value}
    return {"welfare": welfare_name, "entitlements": shares, "reference": reference, **kept}


@click.command()
@click.argument("results", nargs=-1, type=Path)
@click.option(
    "--out",
    type=Path,
    multiple=True,
    help="Write a .html, .md, .txt, .csv, .tex, .pdf, .png or .svg file. Repeatable.  [default: print]",
)
@click.option("--agents", multiple=True, help="Keep only these agents.")
@_result_options
def report(results: tuple[Path, ...], out: tuple[Path, ...], **options: Any) -> None:
    """Rank the results in the folders RESULTS beside the reference results.

    A file named seeds.csv, curves.csv or headline.csv gets a table that is ready for analysis. A picture named
    ranking, curves, users, front, windows or tradeoff holds that figure alone. --welfare and --entitlements score the
    stored returns again, without running anything.

    \b
    Examples:
      fair-envs report results --out report.html
      fair-envs report study --tasks rooms,taxi --agents ppo,MyPPO --out table.tex --out front.pdf
      fair-envs report results --welfare nash --entitlements otters=1,abalone=3
    """
    from fair_envs import leaderboard
    from fair_envs.leaderboard.reporting.tables import text

    built = leaderboard.report(results, out, **_chosen(**options))
    for problem in built.problems if out else []:
        click.echo(f"Warning: {one_line(problem)}", err=True)
    click.echo("\n".join(f"Wrote {path}" for path in out) or text(built))


@click.command()
@click.argument("agent")
@click.argument("other")
@click.argument("results", nargs=-1, type=Path)
@click.option(
    "--out", type=Path, multiple=True, help="Write a .md, .txt, .tex or .csv file. Repeatable.  [default: print]"
)
@_result_options
def compare(agent: str, other: str, results: tuple[Path, ...], out: tuple[Path, ...], **options: Any) -> None:
    """Compare two agents on each task that both ran, and overall.

    It shows AGENT's score minus OTHER's, and the probability that a run of AGENT beats a run of OTHER, each with a 95%
    interval. A name in the folders RESULTS means your run, and any other means the reference entry. The same name twice
    compares your run with the reference one.

    \b
    Examples:
      fair-envs compare steered-dqn dual-ppo
      fair-envs compare mine dual-ppo results --out comparison.tex
    """
    from fair_envs.leaderboard.reporting.tables import as_text, comparison_table
    from fair_envs.leaderboard.reporting.writing import write_comparison

    compared = write_comparison(agent, other, results, out, **_chosen(**options))
    click.echo("\n".join(f"Wrote {path}" for path in out) or as_text([comparison_table(*compared)]))
