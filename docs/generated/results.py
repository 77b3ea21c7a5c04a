"""The tables of the leaderboard, the tuning and the paper, from the stored results."""

import csv
import json
from typing import Any

import numpy as np
from tabulate import tabulate

from fair_envs import __version__, leaderboard
from fair_envs.leaderboard import TASKS, TRACKS, protocol, scales
from fair_envs.leaderboard.entries import described
from fair_envs.leaderboard.reporting import tables
from fair_envs.leaderboard.results import REFERENCE_FOLDER
from fair_envs.leaderboard.suites import CONDITIONS, GROUPS, unranked
from fair_envs.leaderboard.task_records import weight_ratio
from fair_envs.leaderboard.tasks import Task
from fair_envs.welfare import to_dict
from generated.algorithms import stored as _report


def _table(rows: list[list[Any]], headings: list[str]) -> str:
    return tabulate(rows, headings, "github", disable_numparse=True)


def _names(names: Any) -> str:
    return ", ".join(f"`{name}`" for name in names)


def tracks() -> str:
    rows = [
        [f"`{name}`", _names(task.name for task in track.tasks), f"{track.budget:,}", len(track.seeds)]
        for name, track in TRACKS.items()
    ]
    return _table(rows, ["Track", "Tasks", "Steps for each seed", "Seeds"])


def provenance() -> str:
    results = [row.result for board in _report().boards for row in board.rows]
    older = {result.task.name for result in results if result.versions["fair-envs"] != __version__}
    if not older:
        return f"All reference results were made from one commit of release {__version__}."
    return (
        f"**The results on these tasks predate release {__version__} and its equal search:** "
        f"{_names(name for name in TASKS if name in older)}. They come from several states of the code, lack some "
        "entries, and have the defaults of their time. Each result holds the settings that it ran with. The results "
        "on the other tasks were made from one commit of this release."
    )


def ranking(track: str) -> str:
    found = [one for one in _report().rankings if one.track == track and one.ranked]
    if not found:
        return f"No entry has a stored result on every task of the {track} track, so it has no ranking yet."
    table = tables.ranking_table(_report(), found[0])
    return f"This ranking is at {table.title}.\n\n{tables.markdown_table(table)}"


def held_out(group: str, *agents: str) -> str:
    """Each test's scores, and the headline over the tests that count. A specialist trained on that very test."""
    boards = {board.task.title: board for board in _report().boards if board.track}
    tests = [boards[one.title] for task in GROUPS[group] for one in task.conditions()[1:] if one.title in boards]
    columns: dict[str, dict[str, Any]] = {}
    for board in tests:
        for row in board.rows:
            if row.agent in agents and row.seeds:
                label = f"`{row.agent}`" + f" at {row.budget:,}" * (row.budget not in (0, TRACKS[board.track].budget))
                columns.setdefault(label, {})[board.task.title] = board.scale(row.scores)
        if specialist := board.anchors.get("specialist"):
            judged = CONDITIONS[board.task.title].welfare(np.array(specialist["returns"]))
            by_seed = judged.reshape(len(TRACKS[board.track].seeds), -1).mean(axis=1)
            columns.setdefault("A specialist", {})[board.task.title] = board.scale(by_seed)
    if not columns:
        return "No results are stored for these tests yet."
    titles = [board.task.title for board in tests]
    counted = [title for title in titles if title not in unranked()]
    rows = [
        [f"`{title}`" + " (not counted)" * (title not in counted)]
        + [f"{scores[title].mean():.2f}" if title in scores else "" for scores in columns.values()]
        for title in titles
    ]
    headlines = [
        leaderboard.headline([(CONDITIONS[title], scores[title]) for title in counted]).text(".2f")
        if scores.keys() >= set(counted)
        else ""
        for scores in columns.values()
    ]
    return _table([*rows, ["**Headline**", *headlines]], ["Test", *columns])


def _shares(task: Task) -> str:
    ratios = np.round(task.welfare.p / task.welfare.p.min(), 2)
    if len(set(ratios)) == 1:
        return "Equal"
    if len(ratios) <= 4:
        return " : ".join(f"{ratio:g}" for ratio in ratios)
    return f"{ratios.max():g} for {np.count_nonzero(ratios > 1)} of {len(ratios)} users, else 1"


def tasks() -> str:
    rows = [
        [f"`{title}`", task.version, f"`{task.env}`", _shares(task), f"{weight_ratio(to_dict(task.welfare)):.2g}"]
        + [task.episodes, task.description]
        for title, task in CONDITIONS.items()
    ]
    return _table(rows, ["Task or test", "Version", "Env", "Entitlements", "Ratio", "Episodes", "Notes"])


def scale_table() -> str:
    return scales.table(_report().boards)


def not_counted() -> str:
    return _table([[f"`{title}`", f"{score:.2f}"] for title, score in unranked().items()], ["Task", "Blind score"])


def searches() -> str:
    rows = [
        [f"`{track}`", terms.trials, _names(terms.tasks), f"{terms.steps:,}", f"{terms.seeds[0]} to {terms.seeds[-1]}"]
        for track, terms in protocol.SEARCHES.items()
    ]
    return _table(rows, ["Track", "Trials", "Tasks", "Steps for each seed", "Seeds"])


def trials() -> str:
    rows = []
    for path in sorted(protocol.TUNING_FOLDER.glob("*/*.csv")):
        scores = [float(trial["score"]) for trial in csv.DictReader(path.read_text().splitlines())]
        space = json.loads(path.with_suffix(".json").read_text())["space"]
        figures = len(scores), _names(space), f"{np.median(scores):.2f}", f"{max(scores):.2f}"
        rows.append([f"`{path.parent.name}`", f"`{path.stem}`", *figures])
    return _table(rows, ["Track", "Entry", "Trials", "Settings searched", "Median trial", "Best trial"])


def by_hand() -> str:
    work: dict[str, list[str]] = {}
    for name, about in described().items():
        work.setdefault(about.by_hand, []).append(name)
    return _table([[_names(names), text] for text, names in work.items() if text], ["Entries", "Work by hand"])


def stored(name: str) -> str:
    """What `fair-envs paper` wrote, with its headings one level down."""
    return (REFERENCE_FOLDER / name).read_text("utf-8").replace("\n## ", "\n### ")
