"""What the charts of a task show, whether Matplotlib or the page draws them."""

from typing import NamedTuple

import numpy as np

from fair_envs.leaderboard.boards import Board, Row
from fair_envs.leaderboard.reporting import wording
from fair_envs.leaderboard.statistics import bands

MOST_NAMED_USERS = 32


class Scatter(NamedTuple):
    """A point for each row, beside a line that no point can pass."""

    title: str
    axes: tuple[str, str]
    points: dict[Row, np.ndarray]
    """The values, the low ends and the high ends of x and y: (3, 2)."""
    line: np.ndarray
    """Its corners: (corners, 2)."""
    line_name: str


def by_user(board: Board, row: Row) -> np.ndarray:
    """(3, users): each user's return in the task's unit, with its interval. Many users go from the worst up."""
    means = row.means if len(board.users) <= MOST_NAMED_USERS else np.sort(row.means, axis=1)
    return bands(means * wording.unit(board).factor)


def front(board: Board) -> Scatter:
    """The total against the worst-off user's return. Both are taken for each seed, and then averaged."""
    unit = wording.unit(board)
    points = {
        row: bands(np.transpose([row.means.min(axis=1), row.means.sum(axis=1)]) * unit.factor)
        for row in board.rows
        if row.seeds
    }
    line = np.reshape(board.anchors.get("front", []), (-1, 2)) * unit.factor
    axes = f"Worst-off user ({unit.name})", "Total of all users" + ", lower is better" * (unit.factor < 0)
    return Scatter(f"The total against the worst off: {unit.direction}", axes, points, line, "Exact front")


def over_time(board: Board) -> list[Scatter]:
    """For each length of window, the welfare of windows against that of whole episodes."""
    found = []
    for window in board.windows:
        rows = [row for row in board.rows if row.window == window]
        points = {row: bands(np.transpose([row.ex_post, row.over_time])) for row in rows}
        if points := {row: point for row, point in points.items() if np.isfinite(point[0]).all()}:
            ends = np.quantile([point[0] for point in points.values()], [0, 1])
            axes = wording.welfare_axis(board, "Welfare of episodes"), f"Welfare of {window:,}-step windows"
            found.append(Scatter("Fairness over time", axes, points, np.transpose([ends, ends]), "As fair as episodes"))
    return found
