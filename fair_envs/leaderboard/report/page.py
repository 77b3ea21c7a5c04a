"""The leaderboard as one HTML file with no scripts and no outside resources."""

from pathlib import Path
from typing import Any

import numpy as np

from fair_envs.leaderboard.report import tables
from fair_envs.leaderboard.report.standings import Board, Leaderboard, Ranking, Row
from fair_envs.leaderboard.statistics import Estimate, chance_to_beat
from fair_envs.support.canvas import colour
from fair_envs.support.errors import needs_extra

_MOST_CURVES, _MOST_RIVALS = 8, 12
_PLOT = (52, 10, 410, 190)


def html(leaderboard: Leaderboard) -> str:
    with needs_extra("report"):
        import jinja2

    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    template = environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8"))
    helpers = {
        function.__name__: function for function in (colour, interval_bar, rivals, user_bars, user_range, curves)
    }
    return template.render(leaderboard=leaderboard, tables=tables, **helpers)


def interval_bar(estimate: Estimate) -> list[float]:
    """The low end, the value and the high end, in percent of an axis that runs from -0.1 to 1.1."""
    points = np.nan_to_num([estimate.low, estimate.value, estimate.high], nan=estimate.value)
    return ((points.clip(-0.1, 1.1) + 0.1) / 1.2 * 100).round(1).tolist()


def rivals(ranking: Ranking) -> list[tuple[str, list[float]]]:
    ranked = [standing for standing in ranking.standings if not standing.gaps]
    yours = [standing for standing in ranked[_MOST_RIVALS:] if not standing.is_reference]
    shown = ranked[:_MOST_RIVALS] + yours[:4]
    return [(tables.label(ours), [chance_to_beat(ours.scores, theirs.scores) for theirs in shown]) for ours in shown]


def user_range(board: Board) -> tuple[float, float]:
    """The bars' common axis. It follows the better half of the rows, so that one disaster flattens nothing."""
    finished = [row.means.mean(axis=0) for row in board.rows if row.figures]
    means = np.array(finished[: len(finished) // 2 + 1] or [0.0])
    low, high = min(0, 1.25 * means.min()), max(0, 1.25 * means.max())
    return low, high if high > low else low + 1


def user_bars(board: Board, row: Row, limits: tuple[float, float]) -> list[dict[str, Any]]:
    """Bars in a box that is 100 wide and 30 high."""
    low, high = limits
    means, width = row.means.mean(axis=0), 100 / len(board.users)
    zero, tips = 30 * high / (high - low), 30 * (high - means.clip(low, high)) / (high - low)
    return [
        {
            "x": round(index * width, 1),
            "width": round(0.8 * width, 1),
            "y": round(min(tip, zero), 1),
            "height": round(max(abs(tip - zero), 0.4), 1),
            "title": f"{user}: {mean:.3g}",
        }
        for index, (user, mean, tip) in enumerate(zip(board.users, means.tolist(), tips.tolist(), strict=True))
    ]


def _curve(board: Board, row: Row) -> tuple[np.ndarray, np.ndarray]:
    seeds = [seed for seed in row.result.seeds if not seed.error]
    points = min(len(seed.curve_steps) for seed in seeds)
    rewards = np.array([seed.curve_rewards[:points] for seed in seeds]).reshape(len(seeds), points, len(board.users))
    welfare = board.psi(rewards.clip(0) if board.psi.needs_non_negative else rewards)
    return np.array(seeds[0].curve_steps[:points]), welfare.mean(axis=0)


def curves(board: Board) -> list[dict[str, Any]]:
    """One plot for each budget: the user's agents and the best reference ones."""
    plots, (left, top, right, bottom) = [], _PLOT
    for budget in sorted({row.budget for row in board.rows} - {0}):
        rows = sorted(
            (row for row in board.rows if row.budget == budget and row.figures), key=lambda row: row.is_reference
        )
        lines = {tables.label(row): _curve(board, row) for row in rows[:_MOST_CURVES]}
        values = np.concatenate([[], *(welfare[np.isfinite(welfare)] for _, welfare in lines.values())])
        if not len(values):
            continue
        low, high = np.quantile(values, 0.08), values.max()
        high += 1e-9 + 0.05 * (high - low)
        drawn = []
        for name, (steps, welfare) in lines.items():
            xs = left + (right - left) * steps / budget
            ys = bottom - (bottom - top) * ((welfare - low) / (high - low)).clip(0, 1)
            drawn.append((name, " ".join(f"{x:.0f},{y:.1f}" for x, y in zip(xs, ys, strict=True))))
        ticks = [(bottom - (bottom - top) * share, f"{low + share * (high - low):.3g}") for share in (0, 0.5, 1)]
        plots.append({"budget": budget, "lines": drawn, "ticks": ticks})
    return plots
