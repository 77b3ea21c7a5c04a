"""Figures for a paper. Bars and bands are 95% intervals over seeds."""

import json
import math
import os
import re
import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from fair_envs.leaderboard.boards import Board, Row
from fair_envs.leaderboard.reporting import charts
from fair_envs.leaderboard.reporting.standings import Key, Leaderboard, Ranking
from fair_envs.leaderboard.reporting.styles import SHAPES, styles
from fair_envs.leaderboard.reporting.wording import unit, user_labels, welfare_axis
from fair_envs.leaderboard.statistics import bands
from fair_envs.support.text import one_line

_RC: Any = {
    "text.parse_math": False,  # Names stay text.
    "text.usetex": False,
    "pdf.fonttype": 42,  # Publishers refuse Type 3 fonts.
    "font.size": 8,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eceff2",
    "axes.formatter.useoffset": False,
}
_MARKERS, _DASHES = dict(zip(SHAPES, "osD^vPX", strict=True)), ("-", "--", ":")
_PANEL, _MOST_PANELS, _USER_HEIGHT = (3.4, 2.6), 100, 0.16
Panel = Callable[[Any], list[Key]]
"""Draws on some axes, and returns the agents that need a legend."""


class Figures:
    def __init__(self, leaderboard: Leaderboard) -> None:
        self.leaderboard, self.styles = leaderboard, styles(leaderboard)

    def label(self, key: Key) -> str:
        return textwrap.fill(one_line(self.leaderboard.paper_label(key)), 32, max_lines=3, placeholder="…")

    def look(self, key: Key) -> dict[str, Any]:
        style = self.styles[key]
        marker = {"marker": _MARKERS[style.shape], "markersize": 4, "markeredgewidth": 0.8}
        fill = "none" if style.is_hollow else style.colour
        return {"color": style.colour, "linestyle": _DASHES[style.dash], "markerfacecolor": fill, **marker}

    def by_budget(self, board: Board) -> Iterator[tuple[str, list[Row]]]:
        """A title and the rows to draw for each budget, with the heuristics beside each."""
        order = list(self.styles)
        budgets = sorted({row.budget for row in board.rows if row.seeds} - {0})
        for budget in budgets or [0]:
            rows = sorted(
                (r for r in board.rows if r.seeds and r.budget in (0, budget)), key=lambda r: order.index(r.key)
            )
            if rows:
                yield _title(board.title) + f", {budget:,} steps" * (len(budgets) > 1), rows

    def ranking(self) -> Iterator[Panel]:
        for boards in self.leaderboard.groups:
            for ranking in self.leaderboard.rankings_of(boards):
                if ranking.scored:
                    yield partial(self._ranking, ranking)

    def _ranking(self, ranking: Ranking, axes: Any) -> list[Key]:
        for place, standing in enumerate(ranking.scored):
            headline = standing.headline
            axes.errorbar(headline.value, place, xerr=headline.high - headline.value, **self.look(standing.key))
        names = [self.label(standing.key) + ranking.mark(standing) for standing in ranking.scored]
        axes.set_yticks(range(len(names)), names)
        absent = [self.label(standing.key) for standing in ranking.standings if standing.gaps]
        note = "\n" + _title(f"Not ranked ({len(absent)}): {', '.join(absent)}") if absent else ""
        if relative := [board.title for board in ranking.boards if board.scale.is_relative]:
            note += "\n" + _title(f"From the worst run to the best on {', '.join(relative)}")
        if not np.isnan(ranking.specialists):
            axes.axvline(ranking.specialists, color="#555f6b", linewidth=0.8, linestyle="--")
            note += "\nDashed: specialists, trained on each test"
        axes.set(title=_title(ranking.title), xlabel=f"Headline score{note}", ylim=(len(names) - 0.5, -0.5))
        return []

    def curves(self) -> Iterator[Panel]:
        for board in self.leaderboard.focus:
            for title, rows in self.by_budget(board):
                if curves := {row.key: curve for row in rows if (curve := row.curve()).size}:
                    yield partial(self._curves, title, board, curves)

    def _curves(self, title: str, board: Board, curves: dict[Key, np.ndarray], axes: Any) -> list[Key]:
        for key, (steps, values, lows, highs) in curves.items():
            every = (self.styles[key].index % min(6, len(steps)), 6)
            axes.plot(steps, values, linewidth=1.2, markevery=every, **self.look(key))
            axes.fill_between(steps, lows, highs, color=self.styles[key].colour, alpha=0.15, linewidth=0)
        axes.xaxis.set(major_formatter=EngFormatter(sep=""), major_locator=MaxNLocator(6))
        axes.set(
            title=title, xlabel="Steps", ylabel=_axis(welfare_axis(board, "Welfare in training"), 34), xlim=(0, None)
        )
        return list(curves)

    def users(self) -> Iterator[Panel]:
        for board in self.leaderboard.focus:
            for title, rows in self.by_budget(board):
                yield partial(self._users, title, board, rows)

    def _users(self, title: str, board: Board, rows: list[Row], axes: Any) -> list[Key]:
        places, measure = np.arange(len(board.users)), _axis(unit(board).axis)
        if len(places) > charts.MOST_NAMED_USERS:
            for row in rows:
                every = (self.styles[row.key].index % 7 / 50, 0.15)
                axes.plot(
                    places + 1, charts.by_user(board, row)[0], linewidth=1.2, markevery=every, **self.look(row.key)
                )
            axes.set(title=title, xlabel="Users, from the worst off to the best off", ylabel=measure)
            return [row.key for row in rows]
        for index, row in enumerate(rows):
            values, _, highs = charts.by_user(board, row)
            shifted = places + 0.7 * ((index + 0.5) / len(rows) - 0.5)
            axes.errorbar(
                values, shifted, xerr=highs - values, elinewidth=0.8, **self.look(row.key) | {"linestyle": ""}
            )
        axes.set_yticks(places, [_axis(label, 26) for label in user_labels(board)], fontsize=7)
        axes.grid(axis="y", visible=False)
        for place in places[1::2]:
            axes.axhspan(place - 0.5, place + 0.5, color="#f5f7f9", linewidth=0, zorder=0)
        axes.set(title=title, xlabel=measure, ylabel="User (entitlement)", ylim=(len(places) - 0.5, -0.5))
        return [row.key for row in rows]

    def front(self) -> Iterator[Panel]:
        return self._scatters(lambda board: [charts.front(board)])

    def windows(self) -> Iterator[Panel]:
        return self._scatters(charts.over_time)

    def _scatters(self, scatters_of: Callable[[Board], list[charts.Scatter]]) -> Iterator[Panel]:
        for board in self.leaderboard.focus:
            for scatter in scatters_of(board):
                for title, rows in self.by_budget(board):
                    if shown := [row for row in rows if row in scatter.points]:
                        yield partial(self._scatter, title, scatter, shown)

    def _scatter(self, title: str, scatter: charts.Scatter, rows: list[Row], axes: Any) -> list[Key]:
        for row in rows:
            values, _, highs = scatter.points[row]
            halves = highs - values
            axes.errorbar(*values, xerr=halves[0], yerr=halves[1], elinewidth=0.6, **self.look(row.key))
        if len(scatter.line):
            dot = {"marker": "o", "markersize": 9, "linestyle": ""} if len(scatter.line) == 1 else {}
            axes.plot(*scatter.line.T, color="#b8c0c9", linewidth=1.5, zorder=1, label=scatter.line_name, **dot)
            axes.legend(frameon=False, fontsize=7)
        axes.set(title=title, xlabel=_axis(scatter.axes[0]), ylabel=_axis(scatter.axes[1]))
        return [row.key for row in rows]

    def tradeoff(self) -> Iterator[Panel]:
        """Users' returns against an entitlement, for each family of tasks that differ in nothing else."""
        families: dict[str, list[Board]] = defaultdict(list)
        for board in self.leaderboard.focus:
            kind = {
                key: value for key, value in board.task.identity().items() if key not in ("name", "version", "test")
            }
            kind["trained on"] = board.task.name * bool(board.task.test or board.task.has_tests)
            kind["welfare"] = {key: value for key, value in kind["welfare"].items() if key != "p"}
            # A user's welfare function holds its entitlements, so its digest varies with them.
            kind["code"] *= not kind["welfare"].get("custom")
            families[json.dumps(kind, sort_keys=True)] += [board] * (not board.variant)
        for boards in filter(None, families.values()):
            shares = np.array([board.task.welfare["p"] for board in boards])
            if not np.ptp(shares, axis=0).any():
                continue
            varied, count = int(np.ptp(shares, axis=0).round(9).argmax()), shares.shape[1]
            others = [user for user in range(count) if user != varied]
            for budget in sorted({row.budget for board in boards for row in board.rows} - {0}) or [0]:
                for users in [[varied], *([[user] for user in others] if count <= 4 else [others])]:
                    yield partial(self._tradeoff, boards, budget, varied, users)

    def _tradeoff(self, boards: list[Board], budget: int, varied: int, users: list[int], axes: Any) -> list[Key]:
        points = defaultdict(list)
        for board in sorted(boards, key=lambda board: board.task.welfare["p"][varied]):
            for row in board.rows:
                if row.seeds and row.budget in (0, budget):
                    estimate = bands(row.means[:, users].mean(axis=1, keepdims=True) * unit(board).factor)[:, 0]
                    points[row.key].append([board.task.welfare["p"][varied], *estimate])
        for key, line in points.items():
            shares, values, _, highs = np.array(line).T
            axes.errorbar(shares, values, highs - values, linewidth=1.2, elinewidth=0.8, **self.look(key))
        names, family = boards[0].users, os.path.commonprefix([board.task.name for board in boards])
        whose = names[users[0]] if len(users) == 1 else f"the mean of the other {len(users)}"
        axes.xaxis.set_major_formatter(PercentFormatter(1, decimals=0))
        steps = f", {budget:,} steps" * (len(self.leaderboard.budgets) > 1)
        family = family if family == boards[0].task.name else family.rpartition("-")[0]
        axes.set_title(_title(f"{family or boards[0].task.env}{steps}: {whose}"))
        axes.set(xlabel=_title(f"Entitlement of {names[varied]}"), ylabel=_axis(unit(boards[0]).axis))
        return list(points)

    def size(self, name: str, panels: list[Panel]) -> tuple[float, float]:
        (rows, columns), boards = _grid(panels), self.leaderboard.focus
        if name == "ranking":
            agents = len({row.key for board in boards for row in board.rows if row.budget})
            return columns * _PANEL[0], rows * min(20, 1.4 + 0.16 * agents)
        named = [
            len(board.users) for board in boards if name == "users" and len(board.users) <= charts.MOST_NAMED_USERS
        ]
        height = max(_PANEL[1], 0.9 + _USER_HEIGHT * max(named, default=0))
        agents = len({row.key for board in boards for row in board.rows})
        return columns * _PANEL[0], rows * height + 0.15 * math.ceil(agents / (2 * columns)) + 0.1

    def draw(self, figure: Any, panels: list[Panel]) -> None:
        rows, columns = _grid(panels)
        grid = figure.add_gridspec(rows, columns)
        drawn = {key for index, panel in enumerate(panels) for key in panel(figure.add_subplot(grid[index]))}
        if keys := [key for key in self.styles if key in drawn]:
            handles = [Line2D([], [], linewidth=1.2, **self.look(key)) for key in keys]
            labels = [f" {self.label(key)}" for key in keys]  # A leading underscore would hide a name.
            across = max(1, int(columns * 52 / (8 + max(map(len, labels)))))
            figure.legend(handles, labels, loc="outside lower center", ncols=across, frameon=False, columnspacing=1)


def _title(text: str) -> str:
    return textwrap.fill(one_line(text), 46, max_lines=2, placeholder="…")


def _axis(text: str, width: int = 40) -> str:
    """A long label breaks before its unit."""
    parts = re.split(r" (?=\()", one_line(text), maxsplit=1) if len(text) > width else [one_line(text)]
    return "\n".join(textwrap.fill(part, width, max_lines=2, placeholder="…") for part in parts)


def _grid(panels: list[Panel]) -> tuple[int, int]:
    columns = 2 if len(panels) == 4 else min(3, len(panels))
    return math.ceil(len(panels) / columns), columns


_NEEDS = {
    "ranking": "an agent that finished every task",
    "curves": "an agent that trained",
    "users": "a seed that finished",
    "front": "a seed that finished",
    "windows": "a task that was run with a window",
    "tradeoff": "tasks that differ only in their entitlements, as from Task.sweep",
}


def render(leaderboard: Leaderboard, suffix: str, only: str | None) -> bytes:
    """One figure, or all that have data: a page each in a PDF, and one below another in an image."""
    figures, output = Figures(leaderboard), BytesIO()
    sheets = {name: panels for name in ([only] if only else _NEEDS) if (panels := list(getattr(figures, name)()))}
    if not sheets:
        raise ValueError(f"there is nothing to draw: the {only or 'users'} figure needs {_NEEDS[only or 'users']}")
    if max(map(len, sheets.values())) > _MOST_PANELS:
        raise ValueError(f"a figure takes up to {_MOST_PANELS} panels: choose fewer tasks or budgets")
    sizes = [figures.size(name, panels) for name, panels in sheets.items()]
    with matplotlib.rc_context(_RC):
        if suffix == ".pdf":
            with PdfPages(output, metadata={"CreationDate": None}) as pages:
                for panels, size in zip(sheets.values(), sizes, strict=True):
                    figures.draw(figure := Figure(size, layout="constrained"), panels)
                    pages.savefig(figure)
        else:
            widths, heights = zip(*sizes, strict=True)
            figure = Figure((max(widths), sum(heights)), layout="constrained")
            parts = figure.subfigures(len(sheets), height_ratios=heights, squeeze=False)[:, 0]
            for part, panels in zip(parts, sheets.values(), strict=True):
                figures.draw(part, panels)
            figure.savefig(output, format=suffix[1:], dpi=min(200, 12_000 / sum(heights)))
    return output.getvalue()
