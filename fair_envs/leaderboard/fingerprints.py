"""Digests that tell whether two runs are the same experiment.

An object is hashed by its pickle, the user's modules by their files and imports, and installed libraries by version.
Code that a worker cannot import, such as a script's, is hashed by its bytecode and the values that it uses.
"""

import dis
import hashlib
import importlib.util
import os
import pickle
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from importlib import metadata
from itertools import islice
from pathlib import Path
from pkgutil import resolve_name
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, NamedTuple

import cloudpickle

from fair_envs.leaderboard.constants import changed_constants
from fair_envs.support.inputs import LIBRARY_FOLDERS
from fair_envs.views.stored import as_json

SHIPPED = ("fair_envs", "baselines")
CORE_LIBRARIES = ("numpy", "numba", "gymnasium", "libsumo", "torch")
MAX_SOURCE_BYTES = 50_000_000
_PLANNING = ("protocol.py", "search.py", "regenerate.py", "costs.py", "retune.py", "scales.py", "verification.py")
_NO_EFFECT = ("cli/", "paper/", *(f"leaderboard/{x}" for x in ("reporting/", "reference/", "anchors.json", *_PLANNING)))
_INCIDENTAL = {"__dict__", "__weakref__", "__doc__", "__slotnames__", "_abc_impl", "__firstlineno__", "__module__"}


class Source(NamedTuple):
    path: str
    text: bytes


class _Needs(NamedTuple):
    modules: list[str]
    names: set[str]
    """The globals that the code uses."""
    literals: str
    """Its constants as text, if it reads environment variables."""


class Code:
    """The digest of some objects and `modules`, the user's files that they need, and their libraries' versions.

    The packages in `own` count as the user's, wherever they are installed.
    """

    def __init__(self, *objects: Any, modules: Iterable[str] = (), own: Iterable[str] = ()) -> None:
        self.sources: dict[str, Source] = {}
        """By their place on the import path, such as "package/module.py"."""
        self.libraries: dict[str, str] = {}
        self.constants: dict[str, Any] = {}
        """The modules' constants whose values in this process differ from those in the files."""
        self.is_users = False
        self._own, self._followed, self._variables = set(own), {"", "__main__", "fair_envs"}, dict[str, str]()
        self._seen: dict[int, tuple[int, Any]] = {}
        for module in modules:
            self._follow(module)
        digest = hashlib.sha256()
        pickler = type("Pickler", (cloudpickle.Pickler,), {"persistent_id": self._persistent_id})
        writer = pickler(SimpleNamespace(write=digest.update), protocol=4)
        writer.fast = True  # Otherwise it would matter which equal strings are one object.
        try:
            writer.dump(objects)
            writer.dump(sorted(self.constants.items()))
        except (TypeError, pickle.PicklingError) as error:
            raise ValueError(f"a worker process needs a copy of the agent and the task, but {error}") from None
        writer.dump((sorted((name, file.text) for name, file in self.sources.items()), sorted(self._variables.items())))
        self.digest, self._seen = digest.hexdigest()[:16], {}

    def _persistent_id(self, value: Any) -> Any:
        """What is pickled in place of a value whose own pickle holds addresses or line numbers, or omits its code."""
        if value is None or type(value) in (bool, int, float, complex, str, bytes, tuple):
            return None
        if type(value) in (set, frozenset):
            return "set", sorted(value, key=lambda member: Code(member).digest)
        if isinstance(value, CodeType):
            return value.co_code, value.co_names, value.co_varnames, value.co_consts, value.co_exceptiontable
        if id(value) in self._seen:
            return "again", self._seen[id(value)][0]
        self._seen[id(value)] = len(self._seen), value
        module = value.__name__ if isinstance(value, ModuleType) else str(getattr(value, "__module__", ""))
        self._follow(module)
        if isinstance(value, ModuleType):
            return module
        if isinstance(value, type | FunctionType):
            return (module, value.__qualname__) if _is_importable(value) else self._definition(value, module)
        if type(value).__module__.startswith("numba") and hasattr(value, "py_func"):
            return value.py_func, getattr(value, "targetoptions", None)
        if "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor):
            return str(value.dtype), value.detach().cpu().to_dense().double().numpy()
        return None

    def _definition(self, value: type | FunctionType, module: str) -> tuple:
        self.is_users |= module.partition(".")[0] not in SHIPPED
        members = {name: member for name, member in sorted(vars(value).items()) if name not in _INCIDENTAL}
        if isinstance(value, type):
            return value.__qualname__, value.__bases__, members
        self._take(needs := _needs(value.__code__))
        used = {name: value.__globals__[name] for name in sorted(needs.names & value.__globals__.keys())}
        return value.__code__, value.__defaults__, value.__kwdefaults__, value.__closure__, members, used

    def _take(self, needs: _Needs) -> None:
        for module in needs.modules:
            self._follow(module)
        self._variables |= {name: value for name, value in os.environ.items() if repr(name) in needs.literals}

    def _follow(self, module: str) -> None:
        top = module.partition(".")[0]
        if top in self._followed:
            return
        self._followed.add(top)
        for place in _places(top):
            if top in SHIPPED:
                self.libraries[top] = shipped_digest(top)
            elif top not in self._own and is_installed(place) and (version := _published_version(top)):
                self.libraries[top] = version
            elif not is_standard(place):
                self.is_users = True
                self._read(place)

    def _read(self, place: Path) -> None:
        files = _files(place, "*.py")
        if sum(file.stat().st_size for file in files.values()) > MAX_SOURCE_BYTES:
            raise ValueError(f"the Python files of {place} exceed the limit of {MAX_SOURCE_BYTES:,} bytes")
        for name, file in files.items():
            self.sources[name] = Source(str(file), file.read_bytes())
            with suppress(SyntaxError):  # A file that cannot be imported imports nothing.
                self._take(_needs(self.sources[name].text))
                self.constants.update(changed_constants(module_name(name), self.sources[name].text))


@lru_cache(10_000)
def _needs(code: CodeType | bytes) -> _Needs:
    steps = list(_instructions(code if isinstance(code, CodeType) else compile(code, "<file>", "exec")))
    # An import's level is loaded two steps before it. Relative ones stay in a package, all of whose files count.
    imports = [step for level, step in zip(steps, steps[2:], strict=False) if not level.argval]
    reads_variables = any(step.argval in ("environ", "getenv") for step in steps)
    return _Needs(
        [step.argval for step in imports if step.opname == "IMPORT_NAME"],
        {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")},
        repr([step.argval for step in steps if step.opname == "LOAD_CONST"]) if reads_variables else "",
    )


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _instructions(inner)


def _is_importable(value: Any) -> bool:
    if value.__module__ in sys.modules and value.__module__ not in ("builtins", "__main__"):
        with suppress(AttributeError, ValueError):
            return resolve_name(f"{value.__module__}:{value.__qualname__}") is value
    return value.__module__ == "builtins"


def _places(top: str) -> list[Path]:
    """A top-level module's file, or a package's folders."""
    with suppress(ImportError, ValueError):
        if spec := importlib.util.find_spec(top):
            places = spec.submodule_search_locations or [str(spec.origin)] * spec.has_location
            return [Path(place).absolute() for place in places if os.path.exists(place)]
    return []


def _files(place: Path, pattern: str) -> dict[str, Path]:
    """The matching files by their place on the import path, without hidden files and caches."""
    named = {file.relative_to(place.parent).as_posix(): file for file in [place, *sorted(place.rglob(pattern))]}
    return {name: file for name, file in named.items() if file.is_file() and not re.search(r"/\.|/__pycache__/", name)}


def module_name(source: str) -> str:
    return source.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def is_installed(path: Path) -> bool:
    return not LIBRARY_FOLDERS.isdisjoint(path.parts)


def is_standard(path: Path) -> bool:
    return path.is_relative_to(sysconfig.get_path("stdlib")) and not is_installed(path)


_distributions = cache(metadata.packages_distributions)


def _published_version(top: str) -> str | None:
    """`None` for a package from a folder or a repository, which can change and keep its version."""
    for name in versions([top]) or _distributions().get(top, []):  # The second is slow.
        origin = metadata.distribution(name).read_text("direct_url.json") or ""
        return None if "dir_info" in origin or "vcs_info" in origin else metadata.version(name)
    return None


def versions(libraries: Iterable[str]) -> dict[str, str]:
    """The version of each of these libraries that is installed."""
    return {name: found.version for name in libraries for found in islice(metadata.distributions(name=name), 1)}


def shipped_digest(package: str) -> str:
    """A digest of all the code and data in one of this project's packages that can affect a result."""
    digest = hashlib.sha256()
    for name, file in sorted(_files(_places(package)[0], "*").items()):
        if not name.partition("/")[2].startswith(_NO_EFFECT):
            digest.update(name.encode() + file.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:16]


def is_plain(value: Any) -> bool:
    try:
        as_json(value)
    except (TypeError, ValueError):
        return False
    return True


def portable(options: Mapping[str, Any]) -> dict[str, Any]:
    """Options as JSON data. Any other object is replaced by its name."""
    return {
        key: as_json(value) if is_plain(value) else f"<{getattr(value, '__name__', type(value).__name__)}>"
        for key, value in options.items()
    }
