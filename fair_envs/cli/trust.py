"""`trust`."""

from pathlib import Path

import click

from fair_envs.cli import parsing


@click.command()
@click.argument("network", required=False)
@parsing.env_option
@click.option(
    "--controller",
    "controllers",
    multiple=True,
    help="A heuristic to run. Repeatable. By default existing-plan, fixed-cycle, max-pressure and random.",
)
@click.option("--episodes", default=3, show_default=True, help="Episodes on SUMO for each controller.")
def trust(network: str | None, env_pairs: tuple[str, ...], controllers: tuple[str, ...], episodes: int) -> None:
    """Say whether to trust the twin, our fast surrogate of SUMO, on a road network.

    It runs both on the same files, and prints the twin's errors, its speed and what it leaves out of the files.

    NETWORK is a SUMO configuration, or the name of a bundled network.

    \b
    Examples:
      fair-envs trust city.sumocfg
      fair-envs trust cologne8 --controller actuated --controller max-pressure
      fair-envs trust --env net_file=city.net.xml --env route_file=cars.rou.xml
    """
    from fair_envs.evaluation.trust import CONTROLLERS, compare

    options = parsing.env_options(env_pairs)
    if network is not None:
        is_file = bool(Path(network).suffix) or Path(network).is_file()
        options["sumocfg" if is_file else "network"] = network
    if not options.keys() & {"sumocfg", "network", "net_file"}:
        raise click.UsageError("name a .sumocfg file or a bundled network")
    click.echo(compare(options, controllers or CONTROLLERS, episodes))
