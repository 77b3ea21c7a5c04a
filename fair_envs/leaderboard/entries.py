"""Finding agents, and other objects, by the names that users give them."""

import inspect
import os
import sys
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from fair_envs.support.options import choice


def registered() -> dict[str, Any]:
    return {point.name: point for point in entry_points(group="fair_envs.agents")}


def load_registered(name: str) -> Any:
    known = registered()
    return known[choice("agent", name, sorted(known))].load()


def load_agent(spec: Any) -> Any:
    """The agent behind a registered name, "file.py:Name", "module:Name" or an object. A class gives its `entry()`."""
    if isinstance(spec, str):
        spec = load_object(spec) if ":" in spec else load_registered(spec)
    return spec.entry() if inspect.isclass(spec) and hasattr(spec, "entry") else spec


def load_object(spec: str) -> Any:
    """What "file.py:Name" or "module:Name" names, or with no name the module. The current folder is searched too."""
    module, _, attribute = spec.rpartition(":")
    folder = os.getcwd()
    if module.endswith(".py"):
        path = Path(module).expanduser().absolute()
        if not path.is_file():
            raise FileNotFoundError(f"the file {path} does not exist")
        folder, module = str(path.parent), path.stem
        if (
            module in sys.modules
            and Path(getattr(sys.modules[module], "__file__", "") or "").resolve() != path.resolve()
        ):
            raise ValueError(f"another module is already named {module}: rename {path}")
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        return resolve_name(f"{module}:{attribute}") if attribute else import_module(module)
    except Exception as error:
        raise ValueError(f"could not import {spec}: {type(error).__name__}: {error}") from error
