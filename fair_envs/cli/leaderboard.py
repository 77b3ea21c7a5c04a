"""`run`, `report` and `paper`."""

from pathlib import Path
from typing import Any

import click

from fair_envs.cli import parsing
from fair_envs.support.text import one_line

_workers_option = click.option("--workers", type=int, help="Jobs at once.  [default: every core]")
_ray_option = click.option(
    "--ray", metavar="ADDRESS", help="Run on this Ray cluster, whose nodes have fair-envs installed."
)


@click.command()
@click.argument("agents", nargs=-1, required=True, metavar="AGENT...")
@click.option(
    "--tasks",
    multiple=True,
    help="Tasks, domains (species, traffic, datacenter) or suites (discrete, all).  [default: all]",
)
@click.option(
    "--steps",
    type=parsing.Count(),
    multiple=True,
    default=[60_000],
    show_default=True,
    help="The budget for each seed. Repeatable.",
)
@click.option("--seeds", type=parsing.Count(), default=10, show_default=True)
@click.option("--out", type=Path, default="results", show_default=True, help="The results folder.")
@click.option("--name", help="The agent's name in the report.")
@parsing.set_option
@click.option("--time-limit", type=float, default=3600, show_default=True, help="Seconds for each seed.")
@click.option("--retry-failed", is_flag=True, help="Run again the jobs that have a failed seed.")
@_workers_option
@_ray_option
def run(
    agents: tuple[str, ...], tasks: tuple[str, ...], name: str | None, set_pairs: tuple[str, ...], **options: Any
) -> None:
    """Run agents on the leaderboard's tasks. Run it again to resume.

    An AGENT is a name from `fair-envs list`, `heuristics`, `module:attribute` or `file.py:attribute`.

    \b
    Example:
      fair-envs run csdqn my_package:MyAgent --tasks species-conflict --seeds 10 --out results
    A quick subset, in a folder of its own:
      fair-envs run my_agent.py:MyAgent --tasks random-mdp,taxi --steps 5000 --seeds 2 --out quick
    """
    from tabulate import tabulate

    from fair_envs import leaderboard

    if name and len(agents) > 1:
        raise ValueError("--name needs a single agent")
    results = leaderboard.run(
        {name: agents[0]} if name else agents, tasks or None, settings=parsing.settings(set_pairs), **options
    )
    rows = []
    for result in results:
        scores, failures = [score.welfare for score in result.scores()], list(result.failures.values())
        note = f"{len(failures)} of {len(result.seeds)} seeds failed: {one_line(failures[0])}" if failures else ""
        rows.append(
            [
                result.task.name,
                one_line(result.agent),
                result.budget,
                f"{sum(scores) / len(scores):.4g}" if scores else "",
                note,
            ]
        )
    click.echo(tabulate(rows, ["task", "agent", "steps", "welfare", ""], disable_numparse=True))
    click.echo(f"\nNext: fair-envs report {options['out']} --out report.html")
    if any(result.failures for result in results):
        raise SystemExit(1)


@click.command()
@click.argument("results", nargs=-1, type=Path)
@click.option("--out", type=Path, multiple=True, help="A .html, .md, .csv or .tex file. Repeatable.  [default: print]")
@parsing.welfare_option
@parsing.entitlements_option
@click.option("--reference/--no-reference", default=True, help="Whether to show the reference results too.")
def report(
    results: tuple[Path, ...], out: tuple[Path, ...], welfare_name: str | None, shares: str | None, reference: bool
) -> None:
    """Rank the results in these folders beside the reference results.

    \b
    Examples:
      fair-envs report results --out report.html
      fair-envs report results --welfare nash --entitlements otters=1,abalone=3 --out table.tex
    """
    from fair_envs import leaderboard
    from fair_envs.leaderboard.report.tables import text

    built = leaderboard.report(
        results, out, welfare=welfare_name, entitlements=parsing.entitlements(shares), reference=reference
    )
    for problem in built.problems if out else []:
        click.echo(f"Warning: {one_line(problem)}", err=True)
    click.echo("\n".join(f"Wrote {path}" for path in out) or text(built))


@click.command()
@click.option(
    "--out", type=Path, help="The folder for figures, verdicts and results.  [default: paper, or paper/quick]"
)
@click.option(
    "--quick", is_flag=True, help="Two seeds and a fortieth of the steps: it shows the pipeline, not the findings."
)
@_workers_option
@_ray_option
def paper(out: Path | None, quick: bool, **options: Any) -> None:
    """Rerun the experiments of Yu, Siddique and Weng (2023), draw the figures and judge its five claims.

    \b
    Example:
      fair-envs paper --quick
    """
    from fair_envs.paper.experiments import reproduce

    click.echo(reproduce((out or Path("paper", "quick" * quick)).expanduser(), quick=quick, **options))
