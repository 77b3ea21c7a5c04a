"""Turns the env's file options into SUMO's, and finds the bundled networks."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fair_envs.support.errors import needs_extra
from fair_envs.support.options import choice, plain

PathLike = str | os.PathLike

_OWN = {"downtown": Path(__file__).with_name("downtown") / "downtown.sumocfg"}
"""The networks that need no other package."""
_WITHOUT_SIGNALS = ("OW", "simple")
_LOST_ROUTES = {"2way-single-intersection": "single-intersection-vhvh.rou.xml"}
"""Stand-ins for route files that a configuration names and the package lacks."""


def bundled_networks() -> dict[str, Path]:
    """The configurations that the sumo-rl package carries. Importing it would demand SUMO_HOME."""
    with needs_extra("sumo-rl"):
        package = find_spec("sumo_rl")
        if package is None or package.origin is None:
            raise ModuleNotFoundError(name="sumo-rl")
    configurations = sorted(Path(package.origin).with_name("nets").rglob("*.sumocfg"))
    return {path.parent.name: path for path in configurations if path.parent.name not in _WITHOUT_SIGNALS}


def named_files(
    network: str | None, sumocfg: PathLike | None, net_file: PathLike | None, route_file: Any
) -> tuple[Path | None, dict[str, str]]:
    """The configuration, and the SUMO options that replace its own."""
    if network is not None:
        if sumocfg is not None:
            raise ValueError("give network or sumocfg, not both")
        networks = _OWN if plain(network) in _OWN else _OWN | bundled_networks()
        network = choice("network", network, networks)
        sumocfg = networks[network]
        if route_file is None and network in _LOST_ROUTES:
            route_file = sumocfg.with_name(_LOST_ROUTES[network])
    if sumocfg is None and (net_file is None or route_file is None):
        raise ValueError("your own network needs sumocfg, or both net_file and route_file")
    if isinstance(route_file, str) and not os.path.exists(route_file):  # `Path` raises on a long list.
        route_file = [name.strip() for name in route_file.split(",") if name.strip()]
    replaced = {}
    for option, name, files in (("net-file", "net_file", net_file), ("route-files", "route_file", route_file)):
        if files is not None:
            several = files if isinstance(files, list | tuple) else [files]
            replaced[option] = ",".join(str(existing(name, file)) for file in several)
    return None if sumocfg is None else existing("sumocfg", sumocfg), replaced


def absolute(option: str, file: Any) -> Path:
    if not isinstance(file, PathLike):
        raise ValueError(f"{option} must be a path, not {file!r}")
    return Path(file).expanduser().absolute()


def existing(option: str, file: Any) -> Path:
    path = absolute(option, file)
    if not path.is_file():
        raise FileNotFoundError(f"{option}: there is no file {path}")
    if "," in str(path):
        raise ValueError(f"{option}: SUMO reads a comma as a separator, so it cannot open {path}")
    return path
