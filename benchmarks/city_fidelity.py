"""How closely the twin follows SUMO on whole networks, under six controllers. Finished runs are kept.

python benchmarks/city_fidelity.py [NETWORK ...]   By default RESCO's six cities and two grids; or give .sumocfg files
python benchmarks/city_fidelity.py --generated     Three networks from netgenerate: pip install eclipse-sumo
"""

import os
import subprocess
import sys
from pathlib import Path

import click
import numpy as np
from city_learning import CITIES, ID, RULES, Run, Study
from tabulate import tabulate

from fair_envs.evaluation.trust import Comparison
from fair_envs.views.batch import describe

CONTROLLERS = (*RULES, "longest-queue", "random")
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


def comparison(study: Study, network: str) -> Comparison:
    env = {"sumocfg" if network.endswith(".sumocfg") else "network": network}
    sumo = {name: study.results(Run(name, env)) for name in CONTROLLERS}
    twin = {
        name: {key[5:]: value for key, value in figures.items() if key.startswith("twin_")}
        for name, figures in sumo.items()
    }
    return Comparison(describe(ID, env).users, sumo, twin)


@click.command(help=__doc__)
@click.argument("networks", nargs=-1)
@click.option("--generated", is_flag=True)
@click.option(
    "--sumo-home", type=Path, help="Where netgenerate and the tools are. By default the eclipse-sumo package."
)
@click.option("--episodes", default=4, help="On SUMO. The twin runs eight times as many.")
@click.option("--folder", default="results/cities", type=Path, help="Empty it after a change to the code.")
def main(networks: tuple[str, ...], generated: bool, sumo_home: Path | None, episodes: int, folder: Path) -> None:
    if generated:
        home = sumo_home or Path(__import__("sumo").SUMO_HOME)
        networks += tuple(generate(name, folder / "networks", home) for name in GENERATED)
    study, rows, errors, by_approach = Study(folder, 1, episodes, 0), [], [], []
    for network in networks or (*CITIES, "grid4x4", "arterial4x4"):
        result = comparison(study, network)
        print(f"## {network}\n\n{result}\n", flush=True)
        sumo, twin = (side[[name in result.errors for name in CONTROLLERS]] for side in result.by_user())
        approaches = np.nansum(np.abs(twin - sumo)) / np.nansum(sumo)
        cells = [
            f"{np.median(result.sumo[name]['delay']):.0f} s, {result.errors[name]:+.0%}"
            if name in result.errors
            else "locks up"
            for name in CONTROLLERS
        ]
        rows.append([Path(network).stem, *cells, f"{approaches:.0%}"])
        errors += result.errors.values()
        by_approach.append(approaches)
    print(tabulate(rows, ["Network", *CONTROLLERS, "By approach"], "github", disable_numparse=True))
    print(
        f"\n{len(errors)} cells: mean error {np.abs(errors).mean():.1%}, worst {np.abs(errors).max():.1%}, "
        f"bias {np.mean(errors):+.1%}. By approach: {np.mean(by_approach):.1%}."
    )


if __name__ == "__main__":
    main()
