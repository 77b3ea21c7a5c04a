"""The commands that run jobs: `run`, `tune`, `verify` and `paper`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from fair_envs.cli import parsing
from fair_envs.support.text import one_line

_MOST_TRACEBACKS = 3


def _together(*options: Callable) -> Callable:
    def apply(command: Callable) -> Callable:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


worker_options = _together(
    click.option("--workers", type=int, help="How many jobs run at once.  [default: one for each core]"),
    click.option("--ray", metavar="ADDRESS", help="Run on this Ray cluster, whose nodes have fair-envs installed."),
)
_pool_options = _together(
    click.option("--rerun-changed", is_flag=True, help="Replace results whose code, settings or files have changed."),
    worker_options,
)
_job_options = _together(
    click.argument("agents", nargs=-1, required=True, metavar="AGENT..."),
    click.option(
        "--tasks",
        multiple=True,
        help="Tasks, tracks (such as controller), domains (such as species) or .toml files.  [default: all]",
    ),
    click.option(
        "--steps",
        type=parsing.Count(),
        multiple=True,
        default=[60_000],
        show_default=True,
        help="The budget for each seed. Repeatable.",
    ),
    click.option("--name", help="The agent's name in the report."),
    parsing.set_option,
    parsing.paper_settings_option,
    click.option("--time-limit", type=float, default=3600, show_default=True, help="The most seconds for a seed."),
    click.option("--retry-failed", is_flag=True, help="Run the failed seeds again."),
)


def _named(agents: tuple[str, ...], name: str | None) -> Any:
    if name and len(agents) > 1:
        raise ValueError("--name needs a single agent")
    return {name: agents[0]} if name else agents


@click.command()
@_job_options
@click.option("--seeds", default="10", show_default=True, help="A count from 0, a range (100-104) or a list (3,5,8).")
@click.option("--settings", type=Path, help="A JSON file of settings, such as the best.json of `tune`.")
@click.option("--out", type=Path, default="results", show_default=True, help="The results folder.")
@_pool_options
def run(
    agents: tuple[str, ...], tasks: tuple[str, ...], name: str | None, set_pairs: tuple[str, ...], **options: Any
) -> None:
    """Run agents on the leaderboard's tasks, or on your own. Run it again to resume.

    An AGENT is a name from `fair-envs list`, `heuristics`, `module:attribute` or `file.py:attribute`. Where a task has
    held-out tests, the agent trains once and is scored on each.

    \b
    Example:
      fair-envs run csdqn my_package:MyAgent --tasks species-conflict --seeds 10 --out results
    Your own tasks, with tuned settings:
      fair-envs run mine.py:MyPPO --tasks my_tasks.toml --seeds 100-104 --settings tuning/best.json
    """
    from tabulate import tabulate

    from fair_envs import leaderboard

    runs = leaderboard.run(_named(agents, name), tasks or None, overrides=parsing.settings(set_pairs), **options)
    results = [condition for result in runs for condition in result.conditions()]
    rows, traces = [], dict[str | None, str]()
    for result in results:
        scores, failures = [score.objective for score in result.scores()], list(result.failures.values())
        note = f"{len(failures)} of {len(result.seeds)} seeds failed: {failures[0]}" if failures else ""
        welfare = f"{sum(scores) / len(scores):.4g}" if scores else ""
        rows.append([one_line(result.task.title), one_line(result.agent), result.budget, welfare, one_line(note)])
        for seed in result.seeds:
            if seed.traceback:
                where = one_line(f"{result.agent} on {result.task.title}, seed {seed.seed}")
                traces.setdefault(seed.error, f"{where}:\n{seed.traceback}")
    for trace in list(traces.values())[:_MOST_TRACEBACKS]:
        click.echo(trace, err=True)
    click.echo(tabulate(rows, ["task", "agent", "steps", "welfare", ""], disable_numparse=True))
    click.echo(f"\nNext: fair-envs report {options['out']} --out report.html")
    if any(result.failures for result in results):
        raise SystemExit(1)


@click.command()
@_job_options
@click.option(
    "--space",
    multiple=True,
    metavar="KEY=VALUES",
    help="A range (0.9..0.99, 1e-4..1e-2:log) or choices (2,4,8). Repeatable.  [default: the agent's search_space]",
)
@click.option("--trials", type=parsing.Count(), default=16, show_default=True, help="Trials for each agent.")
@click.option("--seeds", default="3", show_default=True, help="A count from 1000, a range (100-102) or a list.")
@click.option("--out", type=Path, default="tuning", show_default=True, help="The folder for trials and best.json.")
@click.option("--on-twin", is_flag=True, help="Score traffic trials on the twin, the fast surrogate of SUMO.")
@click.option(
    "--defaults-first/--no-defaults-first", default=True, help="Whether the first trial has the agent's defaults."
)
@_pool_options
def tune(
    agents: tuple[str, ...],
    tasks: tuple[str, ...],
    name: str | None,
    set_pairs: tuple[str, ...],
    space: tuple[str, ...],
    **options: Any,
) -> None:
    """Search for each agent's best hyperparameters, on separate seeds and episodes. Run it again to resume.

    An AGENT is named as for `run`. A task's held-out tests are never used.

    \b
    Example:
      fair-envs tune mine.py:MyPPO --tasks species --space learning_rate=1e-4..1e-2:log --space epochs=2,4,8
    """
    from fair_envs import leaderboard

    texts = dict(zip(parsing.settings(space), (pair.partition("=")[2] for pair in space), strict=True))
    best = leaderboard.tune(
        _named(agents, name), tasks or None, space=texts, settings=parsing.settings(set_pairs), **options
    )
    for agent, settings in best.items():
        click.echo(one_line(f"{agent}: {' '.join(f'{key}={value}' for key, value in settings.items())}"))
    out = options["out"]
    click.echo(f"\nEvery trial is in {out / 'trials'}. Next: fair-envs run ... --settings {out / 'best.json'}")


@click.command()
@click.argument("results", type=Path, required=False)
@click.option("--tasks", multiple=True, help="Only these tasks, tracks or .toml files.  [default: the leaderboard's]")
@click.option(
    "--agent",
    "agents",
    multiple=True,
    help="Only this agent, such as ppo or mine.py:MyPPO. Repeatable.  [default: the registered ones and heuristics]",
)
@click.option("--sample", type=parsing.Count(), default=3, show_default=True, help="How many results to run again.")
@click.option("--seed", type=int, help="Fixes the sample, which otherwise differs each time.")
@worker_options
def verify(results: Path | None, tasks: tuple[str, ...], agents: tuple[str, ...], **options: Any) -> None:
    """Run a random sample of the results in the folder RESULTS again, and test whether they agree.

    Without RESULTS it checks the reference results. Another processor gives other numbers seed for seed, so the test
    is statistical. A result file never chooses what code runs: name your own agent and tasks.

    \b
    Examples:
      fair-envs verify --tasks controller
      fair-envs verify study --agent mine.py:MyPPO --tasks my_tasks.toml
    """
    from tabulate import tabulate

    from fair_envs import leaderboard

    checks = leaderboard.verify(*filter(None, [results]), tasks=tasks or None, agents=agents or None, **options)
    rows = [
        [one_line(check.task), one_line(check.agent), check.budget]
        + [f"{value:.4g}" for value in (check.stored, check.rerun, check.margin)]
        + ["agrees" if check.agrees else "DIFFERS", one_line(check.note)]
        for check in checks
    ]
    click.echo(tabulate(rows, ["task", "agent", "steps", "stored", "rerun", "margin", "", ""], disable_numparse=True))
    if differing := sum(not check.agrees for check in checks):
        raise click.ClickException(f"{differing} of {len(checks)} stored welfares differ from their reruns")


@click.command()
@click.option(
    "--out", type=Path, help="The folder for figures, verdicts and results.  [default: paper, or paper/quick]"
)
@click.option("--quick", is_flag=True, help="Run two seeds for 1% of the steps, which is too few for any finding.")
@_pool_options
def paper(out: Path | None, quick: bool, **options: Any) -> None:
    """Rerun the experiments of Yu, Siddique and Weng (2023), draw its figures and judge its claims.

    \b
    Example:
      fair-envs paper --quick
    """
    from fair_envs.paper.experiments import reproduce

    click.echo(reproduce((out or Path("paper", "quick" * quick)).expanduser(), quick=quick, **options))
