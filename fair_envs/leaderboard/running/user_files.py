"""A worker's view of the user's files: their code as it was when the run began, and a record of what else it reads."""

import importlib.util
import os
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType
from typing import Any

from fair_envs.leaderboard.fingerprints import SHIPPED, Source, is_installed, is_standard, module_name
from fair_envs.support.inputs import checksum

_SYSTEM = ("/proc/", "/sys/", "/dev/", "/etc/", "/usr/lib/", "/usr/share/", "/lib/", "/System/", "/Library/")
_NOT_THE_USERS = (*_SYSTEM, *(os.path.join(Path(__file__).parents[3], package, "") for package in SHIPPED))
_CACHES = (".nbi", ".nbc", ".kernel")


class Snapshot:
    """Imports the user's modules from `sources`, so that neither a later edit nor stale bytecode gets into a result."""

    def __init__(self, sources: Mapping[str, Source]) -> None:
        self.modules = {module_name(name): source for name, source in sources.items() if name.endswith(".py")}
        if all(os.path.exists(source.path) for source in sources.values()):
            sys.path += {source.path.removesuffix(name) for name, source in sources.items()}
            sys.meta_path.insert(0, self)
        else:  # The files are not on this machine, so write copies.
            self.folder = tempfile.TemporaryDirectory()
            for name, source in sources.items():
                Path(self.folder.name, name).parent.mkdir(parents=True, exist_ok=True)
                Path(self.folder.name, name).write_bytes(source.text)
            sys.path.insert(0, self.folder.name)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if source := self.modules.get(name):
            return importlib.util.spec_from_file_location(name, source.path, loader=_Loader(name, source))
        return None


class _Loader(SourceFileLoader):
    def __init__(self, name: str, source: Source) -> None:
        super().__init__(name, source.path)
        self.text = source.text

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.text, self.path)


class Reads:
    """The checksums of the files that this process reads through Python, such as an agent's settings or an env's data.

    The `known` files are left out, as are libraries, system files, hidden folders and what the work itself makes.
    """

    def __init__(self, known: set[str]) -> None:
        self.start = time.time()
        """When the present piece of work began."""
        self._checksums: dict[str, tuple[str, str]] = {}
        self._seen, self._written, self._home = known, set[str](), os.getcwd()
        sys.addaudithook(self._audit)

    def checksums(self) -> dict[str, str]:
        """Each file's checksum by its path, which is relative if the code opened it by a relative path."""
        return dict(pair for path, pair in self._checksums.items() if path not in self._written)

    def _audit(self, event: str, arguments: tuple) -> None:
        if event == "open" and not isinstance(arguments[0], int):
            with suppress(OSError, ValueError):
                self._opened(os.fsdecode(arguments[0]), arguments[2])
        elif event == "os.rename":
            self._written.add(os.path.abspath(os.fsdecode(arguments[1])))

    def _opened(self, given: str, flags: int) -> None:
        given = importlib.util.source_from_cache(given) if given.endswith(".pyc") else given
        path = os.path.abspath(given)
        if flags & (os.O_WRONLY | os.O_RDWR):
            self._written.add(path)
        elif path not in self._seen and os.path.isfile(path):
            self._seen.add(path)
            if self._is_input(Path(path)):
                self._checksums[path] = given if os.getcwd() == self._home else path, checksum(path)

    def _is_input(self, path: Path) -> bool:
        if str(path).startswith(_NOT_THE_USERS) or is_installed(path) or is_standard(path):
            return False
        is_cache = path.suffix in _CACHES or any(
            folder.name.startswith(".") and not Path(self._home).is_relative_to(folder) for folder in path.parents
        )
        return not is_cache and not self.start <= path.stat().st_mtime <= time.time()
