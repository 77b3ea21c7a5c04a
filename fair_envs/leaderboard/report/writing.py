"""Reading results and writing a report."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from fair_envs.core.users import Entitlements
from fair_envs.leaderboard.results import REFERENCE_FOLDER, read_folder
from fair_envs.support.files import write_text
from fair_envs.support.options import choice

if TYPE_CHECKING:
    from fair_envs.leaderboard.report.standings import Leaderboard

PathLike = str | os.PathLike


def report(
    results: PathLike | Iterable[PathLike] = (),
    out: PathLike | Iterable[PathLike] = (),
    *,
    welfare: str | None = None,
    entitlements: Entitlements = None,
    reference: bool = True,
) -> "Leaderboard":
    """Rank the results in some folders beside the reference results, and write each file in `out`.

    A file's suffix picks its format: .html, .md, .csv, .tex or .txt. `welfare` (a name, as in
    `fair_envs.welfare.named`) and `entitlements` score the stored returns again.
    """
    # scipy.stats is slow to import, and workers never need it.
    from fair_envs.leaderboard.report import page, standings, tables

    formats = {
        ".html": page.html,
        ".md": tables.markdown,
        ".csv": tables.csv_text,
        ".tex": tables.latex,
        ".txt": tables.text,
    }
    writers = {path: formats[choice("report suffix", path.suffix, formats)] for path in _paths(out)}
    found, problems = [], []
    folders = [(folder, False) for folder in _paths(results)] + [(REFERENCE_FOLDER, True)] * reference
    for folder, is_reference in folders:
        sound, damaged = read_folder(folder)
        if not sound and not damaged:
            raise ValueError(f"{folder} holds no result files")
        found += [(result, is_reference) for result in sound]
        problems += damaged
    leaderboard = standings.build(found, problems, welfare, entitlements)
    for path, write in writers.items():
        write_text(path, write(leaderboard))
    return leaderboard


def _paths(given: PathLike | Iterable[PathLike]) -> list[Path]:
    return [Path(path).expanduser() for path in ([given] if isinstance(given, PathLike) else given)]
