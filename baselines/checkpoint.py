"""A run folder: `checkpoint.npz`, which holds everything, and `curves.csv` for people."""

import csv
import io
import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from fair_envs.support.files import atomic_write, write_text
from fair_envs.support.text import spreadsheet_safe

FORMAT = 2
FILE = "checkpoint.npz"


def write(folder: Path, header: dict[str, Any], arrays: dict[str, Any]) -> None:
    text = np.frombuffer(json.dumps({"format": FORMAT, **header}).encode(), np.uint8)
    with atomic_write(folder / FILE) as file:
        np.savez(file, header=text, **arrays)


def read(folder: Path, header_only: bool = False) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    """Arrays and JSON only, never pickles. The archive's checksums reveal damage."""
    path = folder / FILE
    if not path.is_file():
        raise FileNotFoundError(f"{folder} is not a saved run: it has no {FILE}")
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            header = json.loads(archive["header"].tobytes())
            version, _ = header["format"], header["run_id"]
            if not header_only and archive.zip.testzip():  # type: ignore[union-attr]
                raise ValueError("a checksum is wrong")
            arrays = {} if header_only else {name: archive[name] for name in archive}
    except (zipfile.BadZipFile, zlib.error, ValueError, KeyError, TypeError, EOFError, OSError, RuntimeError) as error:
        raise ValueError(f"the checkpoint {path} is damaged: {error}") from None
    if version not in range(1, FORMAT + 1):
        raise ValueError(f"the checkpoint {path} has format {version}, and this release reads up to {FORMAT}")
    return header, arrays


def refuse_to_replace(folder: Path, history: list[str]) -> None:
    """A save may replace only a checkpoint that this agent wrote or was loaded from."""
    if folder.exists() and not folder.is_dir():
        raise FileExistsError(f"{folder} is a file; a run needs a folder")
    if (folder / FILE).exists():
        try:
            ours = read(folder, header_only=True)[0]["run_id"] in history
        except ValueError:
            ours = False
    else:
        ours = not (folder / "curves.csv").exists()
    if not ours:
        raise FileExistsError(
            f"{folder} holds another run: choose a new folder, or overwrite it (overwrite=True, --overwrite)"
        )


def write_curves(
    folder: Path, seeds: tuple[int, ...], users: tuple[str, ...], steps: np.ndarray, rewards: np.ndarray
) -> None:
    text = io.StringIO()
    table = csv.writer(text)
    table.writerow(["seed", "step", *map(spreadsheet_safe, users)])
    for seed, curve in zip(seeds, rewards.tolist(), strict=True):
        table.writerows([seed, step, *point] for step, point in zip(steps.tolist(), curve, strict=True))
    write_text(folder / "curves.csv", text.getvalue())
