"""The files that an env's options name, so that a run or a result remembers which ones it used."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any


def pinned(options: Mapping[str, Any], read: Iterable[str | Path] = ()) -> tuple[dict[str, Any], dict[str, str]]:
    """The options with every file's path made absolute, and each file's checksum by its path.

    `read` is what the env says that it read (`Dynamics.files`), which includes the files that those files name.
    """
    files = {os.path.abspath(path) for path in read}

    def pin(value: Any) -> Any:
        if isinstance(value, list | tuple) and value and isinstance(value[0], str | os.PathLike):
            return [pin(part) for part in value]
        if not isinstance(value, str | os.PathLike):
            return value
        text = os.fspath(value)
        path = os.path.abspath(os.path.expanduser(text))
        # A bare word such as "fast" is a choice, even where a file happens to have that name.
        if os.path.isfile(path) and (path in files or "." in text or os.sep in text):
            files.add(path)
            return path
        if "," in text and all(os.path.isfile(part.strip()) for part in text.split(",")):
            return ",".join(pin(part.strip()) for part in text.split(","))
        return value

    absolute = {name: pin(value) for name, value in options.items()}
    return absolute, {path: checksum(path) for path in sorted(files)}


def checksum(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def changes(checksums: Mapping[str, str]) -> list[str]:
    """A phrase for each file that is no longer what it was."""
    return [
        f"{path} has changed" if os.path.isfile(path) else f"{path} is gone"
        for path, known in checksums.items()
        if not os.path.isfile(path) or checksum(path) != known
    ]
