"""The leaderboard as Markdown, CSV, LaTeX and plain text."""

import csv
import io
from collections.abc import Callable, Iterator

import numpy as np
from tabulate import tabulate

from fair_envs.leaderboard.report.standings import Board, Leaderboard, Ranking, Row, Standing
from fair_envs.support.text import latex_safe, markdown_safe, one_line, spreadsheet_safe

Table = tuple[str, list[str], list[list[str]]]
RANKING_COLUMNS = ["Rank", "Agent", "Mean score", "IQM", "Regret", "Note"]
TASK_COLUMNS = [
    "Agent",
    "Steps",
    "Seeds",
    "Welfare",
    "Score",
    "Ex post",
    "CV",
    "Min",
    "Max",
    "Price of fairness",
    "Note",
]


def figure(value: float, form: str = ".3f") -> str:
    return "" if np.isnan(value) else f"{value:z{form}}"


def label(entry: Row | Standing) -> str:
    return entry.agent if entry.is_reference else f"{entry.agent} (yours)"


def ranking_cells(rank: int, standing: Standing) -> list[str]:
    if standing.gaps:
        return ["", label(standing), "", "", "", f"Not ranked: {', '.join(standing.gaps)}"]
    return [str(rank), label(standing), standing.mean.text(), standing.iqm.text(), figure(1 - standing.mean.value), ""]


def task_cells(board: Board, row: Row) -> list[str]:
    cells = [label(row), f"{row.budget:,}" if row.budget else "none", str(len(row.result.seeds))]
    if not row.figures:
        return [*cells, *[""] * 7, row.note]
    figures = [figure(row.figures[name], "#.3g") for name in ("ex_post", "cv", "min", "max")]
    score = figure(float(board.normalised(row.welfare.value)), ".2f")
    return [*cells, row.welfare.text("z#.4g"), score, *figures, figure(board.price_of_fairness(row), ".0%"), row.note]


def ranking_table(ranking: Ranking) -> Table:
    return ranking.title, RANKING_COLUMNS, [ranking_cells(*pair) for pair in enumerate(ranking.standings, 1)]


def _tables(leaderboard: Leaderboard, escape: Callable[[str], str]) -> Iterator[Table]:
    tables = [ranking_table(ranking) for ranking in leaderboard.rankings]
    tables += [
        (board.task.name, TASK_COLUMNS, [task_cells(board, row) for row in board.rows]) for board in leaderboard.boards
    ]
    if leaderboard.problems:
        tables.insert(0, ("Left out", ["Cause"], [[problem] for problem in leaderboard.problems]))
    for title, columns, rows in tables:
        used = [index for index in range(len(columns)) if any(row[index] for row in rows)]
        yield (
            escape(title),
            [columns[index] for index in used],
            [[escape(row[index]) for index in used] for row in rows],
        )


def text(leaderboard: Leaderboard) -> str:
    parts = (
        f"{title}\n{tabulate(rows, columns, disable_numparse=True)}\n"
        for title, columns, rows in _tables(leaderboard, one_line)
    )
    return "\n".join(parts)


def markdown(leaderboard: Leaderboard) -> str:
    parts = (
        f"## {title}\n\n{tabulate(rows, columns, 'github', disable_numparse=True)}\n"
        for title, columns, rows in _tables(leaderboard, markdown_safe)
    )
    return "\n".join(parts)


def latex(leaderboard: Leaderboard) -> str:
    lines = []
    for title, columns, rows in _tables(leaderboard, latex_safe):
        body = tabulate(rows, columns, "latex_raw", disable_numparse=True)
        lines += [r"\begin{table}", r"\centering", rf"\caption{{{title}}}", body, r"\end{table}", ""]
    return "\n".join(lines)


def csv_text(leaderboard: Leaderboard) -> str:
    """One row for each task, agent and budget, with numbers at full precision."""
    output, figures = io.StringIO(), ["ex_post", "cv", "min", "max", "total"]
    estimates = [f"{name}{part}" for name in ("welfare", "iqm") for part in ("", "_low", "_high")]
    columns = [
        "task",
        "agent",
        "source",
        "steps",
        "seeds",
        "failed",
        *estimates,
        "score",
        *figures,
        "price_of_fairness",
        "note",
    ]
    table = csv.DictWriter(output, columns)
    table.writeheader()
    for board in leaderboard.boards:
        for row in board.rows:
            texts = {
                "task": board.task.name,
                "agent": row.agent,
                "source": "reference" if row.is_reference else "yours",
                "note": row.note,
            }
            values: dict[str, float] = {
                "steps": row.budget,
                "seeds": len(row.result.seeds),
                "failed": len(row.failures),
                **row.figures,
            }
            if row.figures:
                values.update(zip(estimates, [*vars(row.welfare).values(), *vars(row.iqm).values()], strict=True))
                values.update(
                    score=float(board.normalised(row.welfare.value)), price_of_fairness=board.price_of_fairness(row)
                )
            finite = {name: value for name, value in values.items() if not np.isnan(value)}
            table.writerow({**{name: spreadsheet_safe(value) for name, value in texts.items()}, **finite})
    table.writerows({"note": spreadsheet_safe(problem)} for problem in leaderboard.problems)
    return output.getvalue()
