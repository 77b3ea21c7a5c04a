"""How closely the twin follows SUMO on whole networks, under `trust`'s controllers. SUMO's finished runs are kept.

python benchmarks/city_fidelity.py [NETWORK ...]   Names, .sumocfg files or folders. By default seven cities
python benchmarks/city_fidelity.py --generated     Three networks from netgenerate: pip install eclipse-sumo
"""

import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import click
import numpy as np
from tabulate import tabulate

from fair_envs.envs.traffic.network.protocols import RESCO
from fair_envs.evaluation.trust import CONTROLLERS, ENV_ID, TWIN_EPISODES, Comparison, run
from fair_envs.views.batch import make_one

CITIES = ("cologne1", "cologne3", "cologne8", "ingolstadt1", "ingolstadt7", "ingolstadt21", "downtown")
GENERATED = {
    "grid": ("--grid --grid.number 3 --grid.length 150 --grid.attach-length 100 -L 2 --tls.guess", 1.5),
    "spider": ("--spider --spider.arm-number 5 --spider.circle-number 3 --spider.omit-center --tls.guess -L 2", 2),
    "random": ("--rand --rand.iterations 40 --seed 3 --random-lanenumber -L 3 --random-priority --tls.guess", 2),
}
"""netgenerate's options, and the seconds between trips."""


def generate(name: str, folder: Path, sumo_home: Path) -> str:
    (options, period), config = GENERATED[name], folder / f"{name}.sumocfg"
    if not config.exists():
        folder.mkdir(parents=True, exist_ok=True)
        trips = f"-n {name}.net.xml -o {name}.trips.xml -e 3600 -p {period} --fringe-factor 5 --seed 1 --validate"
        for command in (
            [sumo_home / "bin/netgenerate", *options.split(), "-o", f"{name}.net.xml"],
            [sys.executable, sumo_home / "tools/randomTrips.py", *trips.split()],
        ):
            subprocess.run(
                command, cwd=folder, check=True, capture_output=True, env=os.environ | {"SUMO_HOME": str(sumo_home)}
            )
        config.write_text(
            f'<configuration><net-file value="{name}.net.xml"/><route-files value="{name}.trips.xml"/></configuration>'
        )
    return str(config)


def named(network: str) -> dict[str, dict[str, str]]:
    """The env's options for a bundled network, a configuration, or each one in a folder or its subfolders."""
    path = Path(network)
    if path.is_dir():
        return {config.parent.name: {"sumocfg": str(config)} for config in sorted(path.rglob("*.sumocfg"))}
    return {path.stem: {"sumocfg" if path.suffix else "network": network}}


def comparison(name: str, files: dict, episodes: int, twin_episodes: int, folder: Path) -> Comparison:
    options, sumo = {**files, "observation": "movements"}, {}
    for controller in CONTROLLERS:
        kept = folder / f"{name}-{controller}-{episodes}.npz"
        if not kept.exists():
            folder.mkdir(parents=True, exist_ok=True)
            np.savez(kept, **run(options, [controller], episodes)[0][controller])
        sumo[controller] = dict(np.load(kept))
    options |= {"simulator": "fast", "approximate": True}
    with closing(make_one(ENV_ID, options)) as env:
        dynamics = env.unwrapped.dynamics
    return Comparison(dynamics.users, sumo, run(options, CONTROLLERS, twin_episodes)[0], None, dynamics.approximations)


@click.command(help=__doc__)
@click.argument("networks", nargs=-1)
@click.option("--generated", is_flag=True)
@click.option("--resco", is_flag=True, help="Use RESCO's signals, and not the defaults.")
@click.option(
    "--sumo-home", type=Path, help="Where netgenerate and the tools are. By default the eclipse-sumo package."
)
@click.option("--episodes", default=3, help="On SUMO.")
@click.option("--twin-episodes", default=TWIN_EPISODES)
@click.option("--folder", default="results/fidelity", type=Path, help="Empty it after a change to SUMO's side.")
def main(
    networks: tuple[str, ...],
    generated: bool,
    resco: bool,
    sumo_home: Path | None,
    episodes: int,
    twin_episodes: int,
    folder: Path,
) -> None:
    if generated:
        home = sumo_home or Path(__import__("sumo").SUMO_HOME)
        networks += tuple(generate(name, folder / "networks", home) for name in GENERATED)
    rows, errors, by_approach = [], [], []
    for name, files in (pair for network in networks or CITIES for pair in named(network).items()):
        result = comparison(name + "-resco" * resco, files | (RESCO if resco else {}), episodes, twin_episodes, folder)
        print(f"## {name}\n\n{result}\n", flush=True)
        sumo, twin = (side[[one in result.errors for one in CONTROLLERS]] for side in result.by_user())
        approaches = np.nansum(np.abs(twin - sumo)) / np.nansum(sumo)
        cells = [
            f"{result.medians(one)[0]:.0f} s, {result.errors[one]:+.0%}" if one in result.errors else "gridlock"
            for one in CONTROLLERS
        ]
        rows.append([name, *cells, f"{approaches:.0%}"])
        errors += result.errors.values()
        by_approach.append(approaches)
    print(tabulate(rows, ["Network", *CONTROLLERS, "By approach"], "github", disable_numparse=True))
    print(
        f"\n{len(errors)} cells: mean error {np.abs(errors).mean():.1%}, worst {np.abs(errors).max():.1%}, "
        f"bias {np.mean(errors):+.1%}. By approach: {np.mean(by_approach):.1%}."
    )


if __name__ == "__main__":
    main()
