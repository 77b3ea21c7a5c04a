"""From folders of result files to a board for each task."""

import gc
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from fair_envs.core.users import Entitlements, listed, normalise_entitlements
from fair_envs.leaderboard.boards import Board, Row
from fair_envs.leaderboard.reporting.standings import Leaderboard
from fair_envs.leaderboard.results import REFERENCE_FOLDER, Result, read_folder
from fair_envs.leaderboard.selection import TaskChoice, choices, is_tasks_file, select
from fair_envs.leaderboard.suites import GROUPS, TASKS, shipped
from fair_envs.leaderboard.tasks import Task
from fair_envs.support.options import choice
from fair_envs.welfare import Welfare, from_dict, named
from fair_envs.welfare.names import named_with

Paths = str | os.PathLike | Iterable[str | os.PathLike]


def paths(given: Paths) -> list[Path]:
    return [Path(path).expanduser() for path in ([given] if isinstance(given, str | os.PathLike) else given)]


@contextmanager
def _without_collection() -> Iterator[None]:
    """Results are millions of small lists with no cycles. Searching them for garbage would double the time to read."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_without_collection()
def build(
    folders: Paths,
    *,
    tasks: TaskChoice = None,
    agents: str | Iterable[str] | None = None,
    steps: int | Iterable[int] | None = None,
    welfare: str | Welfare | None = None,
    entitlements: Entitlements = None,
    reference: bool = True,
) -> Leaderboard:
    """See `report` for the options."""
    own, problems = _read(paths(folders))
    rescored = welfare is not None or entitlements is not None
    ours, damaged = _read([REFERENCE_FOLDER] * (reference or rescored))
    found = [(result, False) for result in own] + [(result, True) for result in ours if reference]
    problems += damaged
    names = list({**TASKS, **dict.fromkeys(result.task.name for result, _ in found)})
    if tasks is not None:
        names = _task_names(tasks, {result.task.name for result, _ in found})
    else:
        names.sort(key=lambda name: name not in {result.task.name for result in own})
    found = _chosen([pair for pair in found if pair[0].task.name in names], agents, steps)
    boards, left_out = [], []
    for results in _by_version(found, problems):
        scales = {json.dumps(result.task.anchors) for result, _ in results if result.task.anchors}
        if len(scales) > 1 and not shipped(results[0][0].task):
            problems.append(
                f"{results[0][0].task.title} has several floors or bests: run its agents again to give it one"
            )
        try:
            boards.append(_board(results, ours, welfare, entitlements))
        except ValueError as error:
            left_out.append((results[0][0].task.title, str(error)))
    if not boards:
        causes = [*dict.fromkeys(reason for _, reason in left_out), *problems]
        raise ValueError("; ".join(causes[:3]) or "there are no results to report")
    problems += [f"{name} is left out: {reason}" for name, reason in left_out]
    problems += _mark_variants(boards)
    problems += [note for board in boards for note in _changed_inputs(board)]
    boards.sort(key=lambda board: (bool(board.variant), names.index(board.task.name), bool(board.task.test)))
    return Leaderboard(boards, problems, _notice(welfare, entitlements, left_out), tasks is not None, steps is not None)


def _read(folders: list[Path]) -> tuple[list[Result], list[str]]:
    results, problems = [], []
    for folder in folders:
        sound, damaged = read_folder(folder)
        if not sound and not damaged:
            raise ValueError(f"{folder} holds no result files")
        results += [condition for result in sound for condition in result.conditions()]
        problems += damaged
    return results, problems


def _task_names(tasks: TaskChoice, present: set[str]) -> list[str]:
    names = []
    for part in choices(tasks, present):
        if isinstance(part, Task) or (part not in present and is_tasks_file(part)):
            names += [task.name for task in select(part)]
        else:
            name = choice("task", part, dict.fromkeys([*sorted(present), *GROUPS]))
            names += [name] if name in present else [task.name for task in GROUPS[name]]
    return list(dict.fromkeys(names))


def _chosen(found: list[tuple[Result, bool]], agents: Any, steps: Any) -> list[tuple[Result, bool]]:
    if steps is not None:
        stored = [str(budget) for budget in sorted({result.budget for result, _ in found} - {0})]
        budgets = [int(choice("budget", one, stored)) for one in (steps if isinstance(steps, Iterable) else [steps])]
        found = [pair for pair in found if pair[0].budget in (0, *budgets)]
    if agents is None:
        return found
    present = sorted({result.agent for result, _ in found} | {"heuristics"})
    names = {choice("agent", name, present) for name in choices(agents, present)}
    own = {result.agent for result, is_reference in found if not is_reference}
    return [
        (result, is_reference)
        for result, is_reference in found
        if result.agent in names or ("heuristics" in names and not result.budget)
        if not (is_reference and result.agent in own)  # A name that the user ran means theirs.
    ]


def _by_version(found: list[tuple[Result, bool]], problems: list[str]) -> Iterable[list[tuple[Result, bool]]]:
    versions: dict[str, dict[tuple, tuple[Result, bool]]] = defaultdict(dict)
    for result, is_reference in found:
        results = versions[json.dumps(result.task.identity(), sort_keys=True)]
        first, _ = results.setdefault((result.agent, result.budget, is_reference), (result, is_reference))
        if first is not result and first != result:
            label = f"{result.agent} on {result.task.title} at {result.budget:,} steps"
            problems.append(f"{label} is stored twice with different content; only the first is shown")
    return [list(results.values()) for results in versions.values()]


def _board(
    results: Sequence[tuple[Result, bool]],
    ours: list[Result],
    welfare: str | Welfare | None,
    entitlements: Entitlements,
) -> Board:
    task, users = next((r.task for r, _ in results if r.task.anchors), results[0][0].task), results[0][0].users
    shares = None if entitlements is None else normalise_entitlements(entitlements, users)
    if isinstance(welfare, Welfare):
        welfare.check_users(users)
        psi: Welfare | None = welfare
    elif welfare is not None:
        psi = named(welfare, task.welfare["p"]) if shares is None else named_with(welfare, shares)
    else:
        psi = None if shares is None and task.welfare.get("custom") else from_dict(task.welfare, shares)
    board = Board(task, users, psi, rescored=welfare is not None or entitlements is not None)
    board.rows = [Row(result, is_reference, psi) for result, is_reference in results]
    board.rows.sort(key=lambda row: (bool(row.failures), -row.welfare.value if row.seeds else np.inf))
    if board.rescored:
        undefined = [row for row in board.rows if len(row.failures) > len(row.result.failures)]
        if undefined and not any(row.seeds for row in board.rows):
            raise ValueError("its rewards are negative, which this welfare function cannot take")
        same = (
            result for result in ours if result.task.title == task.title and result.task.identity() == task.identity()
        )
        board.reference_rows = [Row(result, True, psi) for result in same]
    return board


def _mark_variants(boards: list[Board]) -> list[str]:
    """Of the boards that share a name, the current one is the leaderboard's, or else has the highest version."""
    by_name, notes = defaultdict(list), []
    for board in boards:
        by_name[board.task.title].append(board)
    for name, same in by_name.items():
        newest = max(same, key=lambda board: (bool(shipped(board.task)), board.task.version))
        ours = TASKS.get(newest.task.name)
        is_outdated = ours and not shipped(newest.task) and newest.task.version < ours.version
        current = ours.version if ours and is_outdated else newest.task.version
        for number, board in enumerate((board for board in same if is_outdated or board is not newest), 2):
            board.variant = f"version {board.task.version}" if board.task.version != current else f"variant {number}"
            agents = ", ".join(dict.fromkeys(row.agent for row in board.rows))
            files = sorted({file for file, checksum in board.task.files if [file, checksum] not in newest.task.files})
            other = f"other files ({listed(files)})" if files else "another version of the task"
            notes.append(f"{agents} on {name} ran on {other}, so it is shown separately as {board.title}")
    return notes


def _changed_inputs(board: Board) -> list[str]:
    """Notes on agents that read different versions of a file, which the env opened too late to count as its own."""
    first: dict[str, tuple[str, str]] = {}
    return [
        f"{first[path][1]} and {row.agent} on {board.title} read different versions of {path}"
        for row in board.rows * (not board.task.test)
        for path, checksum in row.result.inputs.items()
        if first.setdefault(path, (checksum, row.agent))[0] != checksum
    ]


def _notice(welfare: Any, entitlements: Entitlements, left_out: list[tuple[str, str]]) -> str:
    if welfare is None and entitlements is None:
        return ""
    shares = entitlements.tolist() if isinstance(entitlements, np.ndarray) else entitlements
    given = {"welfare function": welfare, "entitlements": shares}
    terms = [f"the {name} {value}" for name, value in given.items() if value is not None]
    dropped = f" Left out: {', '.join(dict.fromkeys(name for name, _ in left_out))}." * bool(left_out)
    return f"These results were scored again, with {' and '.join(terms)}. No agent trained for that.{dropped}"
