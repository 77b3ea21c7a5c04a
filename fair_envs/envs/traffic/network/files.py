"""From a user's file options to SUMO's arguments."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fair_envs.support.errors import needs_extra
from fair_envs.support.options import choice

PathLike = str | os.PathLike


def bundled_networks() -> dict[str, Path]:
    """The configurations that the sumo-rl package carries. Importing it would demand SUMO_HOME."""
    with needs_extra("sumo-rl"):
        package = find_spec("sumo_rl")
        if package is None or package.origin is None:
            raise ModuleNotFoundError(name="sumo-rl")
    configurations = sorted(Path(package.origin).with_name("nets").rglob("*.sumocfg"))
    return {path.parent.name: path for path in configurations}


def sumo_arguments(
    network: str | None, sumocfg: PathLike | None, net_file: PathLike | None, route_file: Any
) -> list[str]:
    """Files that are named beside a configuration replace the configuration's own."""
    if network is not None:
        if sumocfg is not None:
            raise ValueError("give network or sumocfg, not both")
        networks = bundled_networks()
        sumocfg = networks[choice("network", network, networks)]
    if sumocfg is None and (net_file is None or route_file is None):
        raise ValueError("your own network needs sumocfg, or both net_file and route_file")
    if isinstance(route_file, str) and not Path(route_file).exists():
        route_file = [name.strip() for name in route_file.split(",") if name.strip()]
    arguments = []
    for option, name, files in (
        ("-c", "sumocfg", sumocfg),
        ("-n", "net_file", net_file),
        ("-r", "route_file", route_file),
    ):
        if files is not None:
            several = files if isinstance(files, list | tuple) else [files]
            arguments += [option, ",".join(_existing(name, file) for file in several)]
    return arguments


def _existing(option: str, file: Any) -> str:
    if not isinstance(file, PathLike):
        raise ValueError(f"{option} must be a path, not {file!r}")
    path = Path(file).expanduser().absolute()
    if not path.is_file():
        raise FileNotFoundError(f"{option}: there is no file {path}")
    if "," in str(path):
        raise ValueError(f"{option}: SUMO reads a comma as a separator, so it cannot open {path}")
    return str(path)
