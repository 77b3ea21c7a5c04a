"""Results as tidy data."""

from typing import TYPE_CHECKING, Any

import numpy as np

from fair_envs.leaderboard.boards import Board, Row
from fair_envs.leaderboard.report.standings import Leaderboard
from fair_envs.support.errors import needs_extra
from fair_envs.support.text import spreadsheet_safe

if TYPE_CHECKING:
    import pandas as pd

Columns = dict[str, Any]
"""Each is one value, or one for each group of rows, or one for each row. A group has a row for each user."""


def data_frame(leaderboard: Leaderboard, curves: bool) -> "pd.DataFrame":
    with needs_extra("report"):
        import pandas as pd

    blocks = [_block(board, row, curves) for board in leaderboard.boards for row in board.rows]
    columns = {}
    for name in dict.fromkeys(name for block in blocks for name in block):
        parts = [block[name] if name in block else np.full(len(block["user"]), np.nan) for block in blocks]
        columns[name] = np.concatenate(parts)
    return pd.DataFrame(columns)


def _block(board: Board, row: Row, curves: bool) -> dict[str, np.ndarray]:
    before, rewards, after = _curves(row) if curves else _seeds(board, row)
    groups, users = rewards.shape
    source = "reference" if row.is_reference else "yours"
    who = {"task": board.title, "agent": row.agent, "source": source}
    return {
        **{name: np.array([value], object).repeat(rewards.size) for name, value in who.items()},
        "budget": np.full(rewards.size, row.budget),
        **{name: np.repeat(values, users) for name, values in before.items()},
        "user": np.tile(np.array(board.users, object), groups),
        "entitlement": np.tile(board.entitlements, groups),
        "reward": rewards.ravel(),
        **{name: np.repeat(values, users) if values.ndim == 1 else values.ravel() for name, values in after.items()},
    }


def _seeds(board: Board, row: Row) -> tuple[Columns, np.ndarray, Columns]:
    numbers = np.array([seed.seed for seed in row.result.seeds], np.int64)
    finished = np.array([seed not in row.failures for seed in numbers.tolist()], bool)

    def spread(values: Any) -> np.ndarray:
        whole = np.full((len(numbers), *np.shape(values)[1:]), np.nan)
        whole[finished] = values
        return whole

    figures = {"welfare": row.scores, "ex_ante": row.ex_ante, "ex_post": row.ex_post, "score": board.scale(row.scores)}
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


def tidy_csv(leaderboard: Leaderboard, curves: bool) -> str:
    frame = data_frame(leaderboard, curves)
    for name in {"task", "agent", "user", "error"} & set(frame):
        frame[name] = frame[name].map({text: spreadsheet_safe(text) for text in frame[name].dropna().unique()})
    return frame.to_csv(index=False)
