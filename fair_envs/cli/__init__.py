"""The `fair-envs` command. Each subcommand parses, calls the library and prints, and imports only when it runs."""

import warnings
from functools import cache
from typing import Any

import click
import gymnasium as gym

from fair_envs import __version__
from fair_envs.cli import envs, evaluate, leaderboard, reference, report, train, trust
from fair_envs.support.errors import SimulatorError
from fair_envs.support.text import one_line


class _Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        """Bad input is one line and exit status 1, with no traceback unless one is asked for."""
        with warnings.catch_warnings():
            once = cache(lambda text: click.echo(f"Warning: {text}", err=True))
            warnings.showwarning = lambda message, *_, **__: once(str(message))
            try:
                return super().invoke(context)
            except BrokenPipeError:
                raise
            except (ValueError, OSError, ImportError, NotImplementedError, SimulatorError, gym.error.Error) as error:
                if context.params["traceback"]:
                    raise
                raise click.ClickException(one_line(str(error))) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__)
@click.option("--traceback", is_flag=True, help="Show where an error came from, inside workers too.")
def main(traceback: bool) -> None:
    """Environments, baselines and a leaderboard for fair reinforcement learning.

    \b
    Example:
      fair-envs train csdqn fair/SpeciesConservation-v0 --out runs/first
      fair-envs eval runs/first
    """


for _command in (
    envs.list_,
    envs.check,
    train.train,
    evaluate.eval_,
    trust.trust,
    leaderboard.run,
    leaderboard.tune,
    report.report,
    report.compare,
    leaderboard.verify,
    leaderboard.paper,
    reference.tune_reference,
    reference.run_reference,
):
    main.add_command(_command)
