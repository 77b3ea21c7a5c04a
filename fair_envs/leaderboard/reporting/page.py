"""The leaderboard as one HTML file that needs no network. Its tables are plain HTML, and Plotly draws its charts."""

import base64
import hashlib
import json
from collections import Counter
from dataclasses import astuple
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from fair_envs.leaderboard.boards import Board
from fair_envs.leaderboard.reporting import charts, tables, wording
from fair_envs.leaderboard.reporting.standings import Key, Leaderboard, Ranking
from fair_envs.leaderboard.reporting.styles import styles
from fair_envs.leaderboard.suites import TRACKS
from fair_envs.support.errors import needs_extra

_OUTLINES = {
    "circle": "M-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "square": "M-4-4h8v8h-8z",
    "diamond": "M0-5l5 5-5 5-5-5z",
    "triangle-up": "M0-4.5l5 8h-10z",
    "triangle-down": "M0 4.5l5-8h-10z",
    "cross": "M-1.5-5h3v3.5H5v3H1.5V5h-3V1.5H-5v-3h3.5z",
    "x": "M0-2l2.5-2.5 2 2L2 0l2.5 2.5-2 2L0 2l-2.5 2.5-2-2L-2 0l-2.5-2.5 2-2z",
}


def html(leaderboard: Leaderboard) -> str:
    with needs_extra("report"):
        import jinja2

        library = (resources.files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")

    environment = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    folder = Path(__file__).parent
    template, style, *parts = (
        (folder / name).read_text("utf-8") for name in ("page.html", "page.css", "page_charts.js", "page.js")
    )
    scripts, looks = [library, "".join(parts)], styles(leaderboard)
    places = {key: look.index for key, look in looks.items()}
    agents = [
        {
            "label": leaderboard.label(key),
            "yours": not row.is_reference,
            "heuristic": not row.budget,
            "colour": looks[key].colour,
            "shape": looks[key].shape,
            "dash": looks[key].dash,
            **wording.about_agent(row)._asdict(),
        }
        for key, row in leaderboard.agents.items()
    ]
    settings: dict[str, int] = {}
    boards = [_board(board, places, settings) for board in leaderboard.boards]
    rankings = [_ranking(leaderboard, ranking, places) for ranking in leaderboard.rankings]
    return environment.from_string(template).render(
        leaderboard=leaderboard,
        places=places,
        data={"agents": agents, "rankings": rankings, "boards": boards, "settings": list(settings)},
        outlines=_OUTLINES,
        tables=tables,
        wording=wording,
        style=style,
        scripts=scripts,
        hashes=[base64.b64encode(hashlib.sha256(code.encode()).digest()).decode() for code in scripts],
    )


def _ranking(leaderboard: Leaderboard, ranking: Ranking, places: dict[Key, int]) -> dict[str, Any]:
    return {
        "title": ranking.title,
        "budget": ranking.budget,
        "boards": [leaderboard.boards.index(board) for board in ranking.boards],
        "specialists": _finite(ranking.specialists),
        "rows": [
            {"agent": places[one.key], "headline": _finite(astuple(one.headline)), "seeds": ranking.mark(one)}
            for one in ranking.ranked
        ],
    }


def _board(board: Board, places: dict[Key, int], settings: dict[str, int]) -> dict[str, Any]:
    """`settings` numbers each distinct text of settings, since many rows share one."""
    scatters, unit = [charts.front(board), *charts.over_time(board)], wording.unit(board)
    rows = [
        {
            "agent": places[row.key],
            "budget": row.budget,
            "command": row.result.command,
            "settings": settings.setdefault(_listed(row.result.config), len(settings)),
            "users": _finite(charts.by_user(board, row)) if row.seeds else None,
            "curve": _finite(curve) if (curve := row.curve()).size else None,
            "points": [_finite(one.points[row]) if row in one.points else None for one in scatters],
        }
        for row in board.rows
    ]
    return {
        "title": board.title,
        "budgets": board.budgets,
        "budget": _first_budget(board),
        "users": wording.user_labels(board) if len(board.users) <= charts.MOST_NAMED_USERS else None,
        "unit": unit.axis,
        "direction": unit.direction,
        "welfare": wording.welfare_axis(board),
        "scatters": [
            {"title": one.title, "axes": one.axes, "line": _finite(one.line.T), "name": one.line_name}
            for one in scatters
        ],
        "rows": rows,
    }


def _first_budget(board: Board) -> int:
    """The budget to show first: the track's, or else the commonest. The user's own budgets take precedence."""
    rows = [row for row in board.rows if row.budget]
    budgets = Counter(row.budget for row in [row for row in rows if not row.is_reference] or rows)
    if board.track and TRACKS[board.track].budget in budgets:
        return TRACKS[board.track].budget
    return max(budgets, key=lambda budget: (budgets[budget], budget), default=0)


def _listed(config: dict[str, Any]) -> str:
    return "\n".join(f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in config.items())


def _finite(values: Any) -> Any:
    """JSON has no NaN or infinity, and a chart leaves a gap for null."""
    return np.where(np.isfinite(values), values, np.array(None)).tolist()
