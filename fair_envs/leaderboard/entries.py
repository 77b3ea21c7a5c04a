"""Finding agents by name, and packing them for a worker."""

import hashlib
import inspect
import io
import os
import sys
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from fair_envs.leaderboard.anchors import Heuristic, heuristic_names
from fair_envs.leaderboard.tasks import TASKS
from fair_envs.support.options import choice
from fair_envs.views.stored import as_json

_SHIPPED = ("fair_envs", "baselines")
MAX_SOURCE_BYTES = 50_000_000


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


@dataclass(frozen=True)
class Entry:
    name: str
    agent: Any
    config: dict[str, Any]
    """What must stay the same for two results to be the same experiment."""
    sources: bytes
    """A zip of the agent's own Python files, for workers on other machines."""


def resolve(spec: Any, name: str | None, settings: Mapping[str, Any]) -> list[Entry]:
    """A registered name, a heuristic, "heuristics", "module:attribute", "file.py:attribute", or an object."""
    if isinstance(spec, str) and ":" not in spec:
        heuristics = sorted({found for task in TASKS.values() for found in heuristic_names(task)})
        spec = choice("agent", spec, [*sorted(registered()), *heuristics, "heuristics"])
        if spec == "heuristics":
            return [Entry(found, Heuristic(found), {}, b"") for found in heuristics]
        if spec in heuristics:
            return [Entry(name or spec, Heuristic(spec), {}, b"")]
        agent, default_name = load_registered(spec), spec
    else:
        agent = load_object(spec) if isinstance(spec, str) else spec
        default_name = getattr(agent, "name", None) or getattr(agent, "__name__", type(agent).__name__)
    if not callable(agent):
        raise ValueError(f"the agent {spec!r} must be a class or a function that takes a job")
    module = getattr(agent, "__module__", None) or ""
    if module.partition(".")[0] in _SHIPPED and hasattr(agent, "config"):
        return [Entry(name or default_name, agent, {"agent": default_name, **agent.config(settings)}, b"")]
    sources, fingerprint = _sources(agent, module)
    return [Entry(name or str(default_name), agent, as_json({"source": fingerprint, **settings}), sources)]


def load_object(spec: str) -> Any:
    """What "file.py:Name" or "module:Name" names. The current folder is searched for modules."""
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
        return resolve_name(f"{module}:{attribute}")
    except Exception as error:
        raise ValueError(f"could not import {spec}: {type(error).__name__}: {error}") from error


def _sources(agent: Any, module: str) -> tuple[bytes, str]:
    """The files of the agent's top-level module or package, and a fingerprint of them."""
    top, file = sys.modules.get(module.partition(".")[0]), getattr(sys.modules.get(module), "__file__", None)
    if module == "__main__" or top is None or file is None:
        return b"", hashlib.sha256(_compiled(agent).encode()).hexdigest()[:16]
    folders = [Path(folder) for folder in getattr(top, "__path__", [])]
    files = {path.relative_to(folder.parent): path for folder in folders for path in sorted(folder.rglob("*.py"))}
    archive, digest = io.BytesIO(), hashlib.sha256(getattr(agent, "__qualname__", "").encode())
    with zipfile.ZipFile(archive, "w") as packed:
        for name, path in (files or {Path(Path(file).name): Path(file)}).items():
            source = path.read_bytes()
            packed.writestr(name.as_posix(), source)
            digest.update(source)
            if archive.tell() > MAX_SOURCE_BYTES:
                raise ValueError(f"the Python files of {top.__name__} exceed the limit of {MAX_SOURCE_BYTES:,} bytes")
    return archive.getvalue(), digest.hexdigest()[:16]


def _compiled(part: Any) -> str:
    """A script's or a notebook's agent may have no source file, so its bytecode stands for it."""
    if inspect.isclass(part):
        return "".join(
            _compiled(member) for name, member in vars(part).items() if name == "__init__" or name[:2] != "__"
        )
    code = getattr(part, "__code__", part)
    if inspect.iscode(code):
        return f"{code.co_code.hex()}{code.co_names}" + "".join(map(_compiled, code.co_consts))
    return repr(part) if isinstance(part, int | float | str) else type(part).__name__
