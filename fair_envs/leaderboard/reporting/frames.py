"""Results as tidy data."""

import csv
import io
from collections.abc import Iterator
from dataclasses import astuple
from typing import TYPE_CHECKING, Any

import numpy as np

from fair_envs.leaderboard import statistics
from fair_envs.leaderboard.boards import Board, Row, observes
from fair_envs.leaderboard.reporting.comparisons import Comparison
from fair_envs.leaderboard.reporting.standings import Leaderboard
from fair_envs.leaderboard.statistics import Estimate
from fair_envs.leaderboard.suites import domain_of
from fair_envs.support.errors import needs_extra
from fair_envs.support.text import spreadsheet_safe

if TYPE_CHECKING:
    import pandas as pd

FRAMES = ("seeds", "curves", "headline")
_ESTIMATES = ("headline", "mean_score", "iqm")
_STANDING = [
    *("ranking", "budget", "rank", "agent", "source", "observes"),
    *(f"{name}{end}" for name in _ESTIMATES for end in ("", "_low", "_high")),
    *("note", "seeds", "is_best"),
]
_TEXT_COLUMNS = {"task", "test", "better", "agent", "user", "error", "domain", "observes", "ranking", "note"}
Columns = dict[str, Any]
"""Each holds one value for each seed or point of a curve, or one for each user there."""


def data_frame(leaderboard: Leaderboard, kind: str) -> "pd.DataFrame":
    """`kind` is one of `FRAMES`."""
    with needs_extra("report"):
        import pandas as pd

    if kind == "headline":
        return pd.DataFrame(list(_standings(leaderboard)), columns=_STANDING)
    blocks = [_block(board, row, kind == "curves") for board in leaderboard.boards for row in board.rows]
    columns = {}
    for name in dict.fromkeys(name for block in blocks for name in block):
        parts = [block[name] if name in block else np.full(len(block["user"]), np.nan) for block in blocks]
        columns[name] = np.concatenate(parts)
    return pd.DataFrame(columns)


def _standings(leaderboard: Leaderboard) -> Iterator[list[Any]]:
    for ranking in leaderboard.rankings:
        for one in ranking.standings:
            who = [one.agent, "reference" if one.is_reference else "yours", one.observes]
            figures = [value for estimate in (one.headline, one.mean, one.iqm) for value in astuple(estimate)]
            is_best = len(ranking.ranked) > 1 and one is ranking.ranked[0] and not ranking.close_behind
            place = [ranking.scope, ranking.budget, ranking.rank(one)]
            yield [*place, *who, *figures, ", ".join(one.gaps), one.seeds, is_best]


def comparison_frame(leaderboard: Leaderboard, comparison: Comparison) -> "pd.DataFrame":
    with needs_extra("report"):
        import pandas as pd

    estimates = [f"{name}{end}" for name in ("difference", "improvement") for end in ("", "_low", "_high")]
    rows = [
        [line.task, line.budget, line.score, line.other_score, *astuple(line.difference), *astuple(line.improvement)]
        + [leaderboard.paper_label(line.better) if line.better else "", line.note]
        for line in comparison.lines
    ]
    return pd.DataFrame(rows, columns=["task", "budget", "score", "other_score", *estimates, "better", "note"])


def _task(board: Board) -> str:
    return f"{board.task.name} ({board.variant})" if board.variant else board.task.name


def _block(board: Board, row: Row, curves: bool) -> dict[str, np.ndarray]:
    before, rewards, after = _curves(row) if curves else _seeds(board, row)
    groups, users = rewards.shape
    source = "reference" if row.is_reference else "yours"

    def repeated(**texts: str) -> dict[str, np.ndarray]:
        return {name: np.array([text], object).repeat(rewards.size) for name, text in texts.items()}

    return {
        **repeated(task=_task(board), agent=row.agent, source=source),
        "budget": np.full(rewards.size, row.budget),
        **{name: np.repeat(values, users) for name, values in before.items()},
        "user": np.tile(np.array(board.users, object), groups),
        "entitlement": np.tile(board.entitlements, groups),
        "reward": rewards.ravel(),
        **{name: np.repeat(values, users) if values.ndim == 1 else values.ravel() for name, values in after.items()},
        **repeated(track=board.track, domain=domain_of(board.task), observes=observes([row]), test=board.task.test),
        "counts": np.full(rewards.size, board.counts),
    }


def _seeds(board: Board, row: Row) -> tuple[Columns, np.ndarray, Columns]:
    numbers = np.array([seed.seed for seed in row.result.seeds], np.int64)
    finished = np.array([seed not in row.failures for seed in numbers.tolist()], bool)

    def spread(values: Any) -> np.ndarray:
        whole = np.full((len(numbers), *np.shape(values)[1:]), np.nan)
        whole[finished] = values
        return whole

    figures = {"welfare": row.scores, "ex_ante": row.ex_ante, "ex_post": row.ex_post, "score": board.scale(row.scores)}
    figures |= {"window": np.full(len(row.seeds), row.window or np.nan), "window_welfare": row.over_time}
    after = {name: spread(values) for name, values in figures.items()}
    after["error"] = np.array([row.failures.get(seed) for seed in numbers.tolist()], object)
    for name in row.seeds[0].extras if row.seeds else ():
        after[f"extra_{name}"] = spread([seed.extras[name] for seed in row.seeds])
    return {"seed": numbers}, spread(row.means), after


def _curves(row: Row) -> tuple[Columns, np.ndarray, Columns]:
    training = [row.training(seed) for seed in row.seeds]
    points = np.array([(seed.seed, step) for seed in row.seeds for step in seed.curve_steps], np.int64).reshape(-1, 2)
    rewards = np.concatenate([row.means[:0], *(rewards for rewards, _ in training)])
    welfare = np.concatenate([[], *(welfare for _, welfare in training)])
    return {"seed": points[:, 0], "step": points[:, 1]}, rewards, {"welfare": welfare}


def as_csv(frame: "pd.DataFrame") -> str:
    frame = frame.copy(deep=False)
    for name in _TEXT_COLUMNS.intersection(frame):
        frame[name] = frame[name].map({text: spreadsheet_safe(text) for text in frame[name].dropna().unique()})
    return frame.to_csv(index=False)


def csv_text(leaderboard: Leaderboard) -> str:
    """One row for each task, agent and budget, with numbers at full precision."""
    output, figures = io.StringIO(), ["ex_post", "cv", "min", "max", "total"]
    estimates = [f"{name}{part}" for name in ("welfare", "iqm") for part in ("", "_low", "_high")]
    counts = ["steps", "seeds", "failed"]
    further = ["price_of_fairness", "note", "track", "observes", "noise", "test", "counts"]
    further += ["ex_ante", "window", "window_welfare", "front"]
    table = csv.DictWriter(output, ["task", "agent", "source", *counts, *estimates, "score", *figures, *further])
    table.writeheader()
    for board in leaderboard.boards:
        for row in board.rows:
            source = "reference" if row.is_reference else "yours"
            texts = {"task": _task(board), "agent": row.agent, "source": source, "note": row.note}
            texts |= {"track": board.track, "observes": observes([row]), "test": board.task.test}
            texts["front"] = board.fronts.get(row, "")
            iqm = statistics.iqm([row.scores]) if row.seeds else Estimate(np.nan)
            values = {
                **dict(zip(counts, [row.budget, len(row.result.seeds), len(row.failures)], strict=True)),
                **dict(zip(estimates, [*vars(row.welfare).values(), *vars(iqm).values()], strict=True)),
                **{name: row.figures[name] for name in [*figures, "ex_ante", "window_welfare"]},
                "counts": board.counts,
                "window": row.window or np.nan,
                "score": board.score(row),
                "noise": board.noise(row),
                "price_of_fairness": board.price_of_fairness(row),
            }
            known = {name: value for name, value in values.items() if not np.isnan(value)}
            table.writerow({**{name: spreadsheet_safe(value) for name, value in texts.items()}, **known})
    table.writerows({"note": spreadsheet_safe(note)} for note in [leaderboard.notice, *leaderboard.problems] if note)
    return output.getvalue()
