"""The leaderboard's tables, and their plain text and Markdown forms."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np
from tabulate import tabulate

from fair_envs.leaderboard import statistics
from fair_envs.leaderboard.boards import Board, observes
from fair_envs.leaderboard.reporting import wording
from fair_envs.leaderboard.reporting.comparisons import Comparison, of_headlines
from fair_envs.leaderboard.reporting.standings import Key, Leaderboard, Ranking
from fair_envs.leaderboard.reporting.wording import number, number_format
from fair_envs.leaderboard.statistics import Estimate
from fair_envs.support.text import markdown_safe, one_line

_MOST_RIVALS, MOST_USER_COLUMNS = 16, 4


@dataclass(frozen=True)
class Cell:
    text: str
    value: float = np.nan
    interval: str = ""
    ends: tuple[float, ...] = ()

    def __str__(self) -> str:
        return f"{self.text} {self.interval}".strip()


@dataclass
class Table:
    title: str
    columns: dict[str, list[Cell]]
    keys: list[Key] = field(default_factory=list)
    """Each row's agent."""
    budgets: list[int] = field(default_factory=list)
    note: str = ""
    units: dict[str, str] = field(default_factory=dict)
    """The unit of each column that has one, by the column's name."""
    footer: list[Cell] = field(default_factory=list)
    """A last row that does not belong to an agent."""

    def __post_init__(self) -> None:
        self.columns = {name: cells for name, cells in self.columns.items() if any(cell.text for cell in cells)}

    @property
    def rows(self) -> Iterator[tuple[Cell, ...]]:
        return zip(*self.columns.values(), strict=True)


def _numbers(values: list[float], form: str = "") -> list[Cell]:
    form = form or number_format(values)
    return [Cell(number(value, form), value) for value in values]


def _estimates(estimates: list[Estimate], form: str) -> list[Cell]:
    return [
        Cell(number(one.value, form), one.value)
        if np.isnan(one.low)
        else Cell(number(one.value, form), one.value, f"[{one.low:{form}}, {one.high:{form}}]", (one.low, one.high))
        for one in estimates
    ]


def ranking_table(leaderboard: Leaderboard, ranking: Ranking) -> Table:
    standings = ranking.standings
    columns = {
        "Rank": _numbers([ranking.rank(standing) for standing in standings], ".0f"),
        "Agent": [Cell(leaderboard.label(standing.key)) for standing in standings],
        "Headline": _estimates([standing.headline for standing in standings], "z.3f"),
        "Seeds": _numbers([standing.seeds for standing in standings], ".0f"),
        "Observes": [Cell(standing.observes) for standing in standings],
        "By hand": [Cell("yes" * bool(standing.by_hand)) for standing in standings],
        "Regret": _numbers([1 - standing.headline.value for standing in standings], "z.3f"),
        "Mean score": _estimates([standing.mean for standing in standings], "z.3f"),
        "IQM": _estimates([standing.iqm for standing in standings], "z.3f"),
        "Note": [Cell(f"Not ranked: {', '.join(standing.gaps)}" * bool(standing.gaps)) for standing in standings],
    }
    by_hand = "“By hand” marks agents that were also developed by hand on these tasks."
    notes = [
        wording.verdict(leaderboard, ranking),
        wording.method(ranking),
        by_hand * any(s.by_hand for s in standings),
    ]
    return Table(ranking.title, columns, [standing.key for standing in standings], note=" ".join(filter(None, notes)))


def scores_table(leaderboard: Leaderboard, ranking: Ranking) -> Table:
    """Each agent's score on each task and held-out test that counts."""
    columns = {"Agent": [Cell(leaderboard.label(standing.key)) for standing in ranking.scored]}
    for index, board in enumerate(ranking.boards):
        columns[board.title] = _numbers([standing.scores[index].mean() for standing in ranking.scored], "z,.2f")
    table = Table(f"{ranking.title}, by task", columns, [standing.key for standing in ranking.scored])
    specialists = [board.specialist for board in ranking.boards]
    if not np.isnan(specialists).all():
        table.footer = [Cell("Specialists"), *_numbers(specialists, "z,.2f")]
        table.note = "A specialist was trained again for that one test."
    return table


def leader_table(leaderboard: Leaderboard, ranking: Ranking) -> Table:
    """Each ranked agent against the first."""
    first, *others = ranking.ranked
    lines, name = [of_headlines("", ranking.budget, one, first) for one in others], leaderboard.label(first.key)
    columns = {
        "Agent": [Cell(leaderboard.label(standing.key)) for standing in others],
        "Difference": _estimates([line.difference for line in lines], "+z.3f"),
        "Probability of improvement": _estimates([line.improvement for line in lines], ".2f"),
    }
    note = f"Each agent's headline minus that of {name}, and the chance that one of its runs beats one of {name}."
    return Table(f"{ranking.title}, against {name}", columns, [standing.key for standing in others], note=note)


def comparison_table(leaderboard: Leaderboard, comparison: Comparison) -> Table:
    lines, (ours, theirs) = comparison.lines, map(leaderboard.paper_label, (comparison.agent, comparison.other))
    columns = {
        "Task": [Cell(line.task) for line in lines],
        "Steps": _steps([line.budget for line in lines]),
        f"Score of {ours}": _numbers([line.score for line in lines], "z,.3f"),
        f"Score of {theirs}": _numbers([line.other_score for line in lines], "z,.3f"),
        "Difference": _estimates([line.difference for line in lines], "+z,.3f"),
        "Probability of improvement": _estimates([line.improvement for line in lines], ".2f"),
        "Better": [Cell(leaderboard.paper_label(line.better) if line.better else "") for line in lines],
        "Note": [Cell(line.note) for line in lines],
    }
    return Table(f"{ours} against {theirs}", columns, note=f"{wording.COMPARING} {leaderboard.notice}".strip())


def rivals_table(leaderboard: Leaderboard, ranking: Ranking) -> Table:
    """The chance that the row's agent beats the column's, among the best agents and the best of the user's."""
    yours = [standing for standing in ranking.ranked[_MOST_RIVALS:] if not standing.is_reference]
    shown = ranking.ranked[:_MOST_RIVALS] + yours[:4]
    columns = {"Agent": [Cell(leaderboard.label(standing.key)) for standing in shown]}
    for theirs in shown:
        chances = [statistics.probability_of_improvement(ours.scores, theirs.scores) for ours in shown]
        columns[f"vs {leaderboard.label(theirs.key)}"] = _numbers(chances, ".2f")
    note = f"It shows {len(shown)} of {len(ranking.ranked)} agents." * (len(shown) < len(ranking.ranked))
    return Table(f"{ranking.title}, head to head", columns, [standing.key for standing in shown], note=note)


def _of_board(leaderboard: Leaderboard, board: Board, title: str, columns: dict[str, list[Cell]], note: str) -> Table:
    agents = {"Agent": [Cell(leaderboard.label(row.key)) for row in board.rows]}
    return Table(title, agents | columns, [row.key for row in board.rows], [row.budget for row in board.rows], note)


def _steps(budgets: list[int]) -> list[Cell]:
    return [Cell(f"{budget:,}" if budget else "none", budget) for budget in budgets]


def _by_user(board: Board) -> dict[str, list[Cell]]:
    means = np.array([row.means.mean(axis=0) if row.seeds else np.full(len(board.users), np.nan) for row in board.rows])
    means *= wording.unit(board).factor
    form, labels = number_format(means.ravel()), wording.user_labels(board)
    return {label: _numbers(user, form) for label, user in zip(labels, means.T.tolist(), strict=True)}


def task_table(leaderboard: Leaderboard, board: Board) -> Table:
    """A few users have a column each, and many have the worst and the best off."""
    rows, task, unit = board.rows, board.task, wording.unit(board)
    form = number_format(row.welfare.value for row in rows)
    ends = [[row.figures[name] * unit.factor for row in rows] for name in ("min", "max")]
    worst, best = (_numbers(values, number_format(np.ravel(ends))) for values in ends)
    has_few = len(board.users) <= MOST_USER_COLUMNS
    users = _by_user(board) if has_few else {"Worst off": worst, "Best off": best}
    columns = {
        "Welfare": _estimates([row.welfare for row in rows], form),
        "Score": _numbers([board.score(row) for row in rows], "z,.2f"),
        **users,
        "Noise": _numbers([board.noise(row) for row in rows], "z,.3f"),
        "Observes": [Cell(observes([row]) * board.is_for_teams) for row in rows],
        "Steps": _steps([row.budget for row in rows]),
        "Seeds": _numbers([len(row.result.seeds) for row in rows], ".0f"),
    }
    for other in ["ex_ante", "ex_post"] if task.by_windows else ["ex_ante" if task.ex_post else "ex_post"]:
        columns[other.replace("ex_", "Ex ")] = _numbers([row.figures[other] for row in rows], form)
    for window in board.windows * (not task.by_windows):
        figures = [row.figures["window_welfare"] if row.window == window else np.nan for row in rows]
        columns[f"Over time ({window:,} steps)"] = _numbers(figures, form)
    columns["CV"] = _numbers([row.figures["cv"] for row in rows], "z,.3f")
    columns["Price of fairness"] = _numbers([board.price_of_fairness(row) for row in rows], "z,.0%")
    columns["Front"] = [Cell(board.fronts.get(row, "") * (len(rows) > 1)) for row in rows]
    for name in dict.fromkeys(name for row in rows for name in row.extras):
        columns[wording.extra_label(board, name)] = _numbers([row.extras.get(name, np.nan) for row in rows])
    columns["Note"] = [Cell(row.note) for row in rows]
    note = f"The users' columns show {unit.name}: {unit.direction}." + " Their entitlements are in brackets." * has_few
    note += f" Welfare is taken in windows of {task.window} steps." * task.by_windows
    table = _of_board(leaderboard, board, board.title, columns, f"{note} {wording.role(board)}".strip())
    table.units = dict.fromkeys(users, unit.name)
    return table


def users_table(leaderboard: Leaderboard, board: Board) -> Table:
    columns = {**_by_user(board), "Steps": _steps([row.budget for row in board.rows])}
    return _of_board(leaderboard, board, f"{board.title}, by user", columns, "")


def _written(table: Table, escape: Callable[[str], str], style: str) -> str:
    cells = [*table.rows, table.footer]
    rows = [[escape(str(cell)) if np.isnan(cell.value) else str(cell) for cell in row] for row in cells if row]
    body = tabulate(rows, list(map(escape, table.columns)), style, disable_numparse=True)
    return f"{body}\n" + f"\n{escape(table.note)}\n" * bool(table.note)


def markdown_table(table: Table) -> str:
    """One table and its note, without its title."""
    return _written(table, markdown_safe, "github")


def as_markdown(tables: list[Table]) -> str:
    return "\n".join(f"## {markdown_safe(table.title)}\n\n{markdown_table(table)}" for table in tables)


def as_text(tables: list[Table]) -> str:
    return "\n".join(f"{one_line(table.title)}\n{_written(table, one_line, 'simple')}" for table in tables)


def _every_table(leaderboard: Leaderboard) -> list[Table]:
    tables = [Table("Problems", {"Cause": [Cell(problem) for problem in leaderboard.problems]})]
    tables *= bool(leaderboard.problems)
    for ranking in leaderboard.rankings:
        tables.append(ranking_table(leaderboard, ranking))
        if len(ranking.ranked) > 1:
            tables.append(leader_table(leaderboard, ranking))
        if ranking.scored and any(board.task.test for board in ranking.boards):
            tables.append(scores_table(leaderboard, ranking))
    return tables + [task_table(leaderboard, board) for board in leaderboard.boards]


def text(leaderboard: Leaderboard) -> str:
    return f"{one_line(leaderboard.notice)}\n\n".lstrip() + as_text(_every_table(leaderboard))


def markdown(leaderboard: Leaderboard) -> str:
    return f"{markdown_safe(leaderboard.notice)}\n\n".lstrip() + as_markdown(_every_table(leaderboard))
