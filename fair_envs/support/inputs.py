"""The files that an env's options name, so that a run or a result remembers which ones it used."""

import hashlib
import os
import re
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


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


def relocated(
    options: Mapping[str, Any], checksums: Mapping[str, str], run: Path
) -> tuple[dict[str, Any], dict[str, str]]:
    """The result of `pinned`, with the paths that its files have on this machine.

    A file inside a library is taken from the copy installed here. Other missing files are searched for together, by
    their checksums: in and above the `run`'s folder, in the current folder and on the import path.
    """
    libraries = [*(Path(folder).absolute() for folder in sys.path), Path(__file__).parents[2]]
    moves, gone = {}, {}
    for path in checksums:
        parts = re.split(r"[/\\]", path)
        if inside := [parts[index + 1 :] for index, part in enumerate(parts) if part in LIBRARY_FOLDERS]:
            here = (folder.joinpath(*inside[-1]) for folder in libraries)
            moves[path] = str(next(filter(os.path.isfile, here), path))
        elif not os.path.isfile(path):
            gone[path] = parts
    folder = Path(os.path.abspath(run))
    moves |= _found(gone, checksums, [folder, *folder.parents, Path.cwd(), *libraries])

    def moved(value: Any) -> Any:
        if isinstance(value, list | tuple) and value and isinstance(value[0], str):
            return [moved(part) for part in value]
        if isinstance(value, str):
            return moves.get(value) or ",".join(moves.get(part, part) for part in value.split(","))
        return value

    files = {moves.get(path, path): known for path, known in checksums.items()}
    return {name: moved(value) for name, value in options.items()}, files


def _found(gone: Mapping[str, list[str]], checksums: Mapping[str, str], roots: list[Path]) -> dict[str, str]:
    """Files may name each other by relative paths, so they count as found only if they have kept their layout."""
    shared = len(os.path.commonprefix([parts[:-1] for parts in gone.values()]))
    for dropped in range(1, shared + 1):
        for root in roots:
            moves = {path: str(root.joinpath(*parts[dropped:])) for path, parts in gone.items()}
            if not changes({new: checksums[path] for path, new in moves.items()}):
                return moves
    return {}
