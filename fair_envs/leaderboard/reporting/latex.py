"""Tables for a paper. They need no LaTeX package."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fair_envs.leaderboard import statistics
from fair_envs.leaderboard.boards import Board, Row, observes
from fair_envs.leaderboard.reporting import wording
from fair_envs.leaderboard.reporting.comparisons import Comparison
from fair_envs.leaderboard.reporting.standings import Key, Leaderboard, Ranking, Standing, close_behind, pair, scope
from fair_envs.leaderboard.reporting.wording import number_format
from fair_envs.leaderboard.statistics import Estimate, Pair
from fair_envs.support.text import latex_safe

Cells = dict[Key, str]
_FRAME = r"""\begin{table}
\centering
\caption{%s}
\smallskip
%% booktabs gives finer rules, and graphicx fits a wide table to the line.
\providecommand{\toprule}{\hline}\providecommand{\midrule}{\hline}\providecommand{\bottomrule}{\hline}
\sbox0{\begin{tabular}{l%s}
\toprule
%s
\bottomrule
\end{tabular}}
\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi
\usebox0
\end{table}
"""


def latex(leaderboard: Leaderboard) -> str:
    """One table of agents by tasks, or one for each track where whole tracks are reported."""
    return "\n".join(_table(leaderboard, boards) for boards in leaderboard.groups)


def comparison(leaderboard: Leaderboard, compared: Comparison) -> str:
    names = [latex_safe(leaderboard.paper_label(key)) for key in (compared.agent, compared.other)]
    heads = ["Task", "Steps", *names, "Difference", "Probability of improvement"]
    lines = [_line(heads), r"\midrule"]
    for line in compared.lines:
        scores = zip((line.score, line.other_score), (compared.agent, compared.other), strict=True)
        figures = [_cell(Estimate(score), "z,.3f", key == line.better) for score, key in scores]
        figures += [_cell(line.difference, "+z,.3f"), _interval(line.improvement)]
        lines.append(_line([latex_safe(line.task) + r"$^\dagger$" * bool(line.note), f"{line.budget:,}", *figures]))
    method = latex_safe(f"{wording.COMPARING} {leaderboard.notice}".replace("called better", "in bold"))
    failed = r" $\dagger$: a seed failed." * any(line.note for line in compared.lines)
    return _framed(f"Scores of {names[0]} and {names[1]}. {method}{failed}", len(heads), lines)


def _table(leaderboard: Leaderboard, boards: list[Board]) -> str:
    rankings = {ranking.budget: ranking for ranking in leaderboard.rankings_of(boards)}
    budgets = sorted({row.budget for board in boards for row in board.rows}, key=lambda budget: budget or np.inf)
    groups = {budget: _columns(boards, budget, rankings.get(budget)) for budget in budgets}
    shown = dict.fromkeys(name for columns in groups.values() for name, cells in columns.items() if cells)
    heads = [name for name in max(groups.values(), key=len) if name in shown]
    lines = [_line(["Agent", *heads])]
    for budget, columns in groups.items():
        lines.append(r"\midrule")
        if len(groups) > 1:
            title = f"{budget:,} steps" if budget else "No training"
            lines.append(rf"\multicolumn{{{len(heads) + 1}}}{{l}}{{\emph{{{title}}}}} \\")
        rows = {row.key: row for board in boards for row in board.rows if row.budget == budget}
        ranked = [standing.key for standing in rankings[budget].standings] if budget in rankings else []
        for key in dict.fromkeys([*ranked, *(key for key in leaderboard.agents if key in rows)]):
            name = latex_safe(leaderboard.paper_label(key)) + "$^*$" * _had_work_by_hand(boards, rows[key])
            lines.append(_line([name, *(columns.get(head, {}).get(key) or "--" for head in heads)]))
    return _framed(_caption(leaderboard, boards, list(rankings.values()), heads), len(heads) + 1, lines)


def _columns(boards: list[Board], budget: int, ranking: Ranking | None) -> dict[str, Cells]:
    """The cells of the agents with one budget, by their column's head."""
    own: dict[Key, list[Row]] = {}
    for row in (row for board in boards for row in board.rows if row.budget == budget):
        own.setdefault(row.key, []).append(row)
    columns: dict[str, Cells] = {}
    if any(board.is_for_teams for board in boards):
        columns["Observes"] = {key: observes(rows) for key, rows in own.items()}
    if len({len(row.result.seeds) for board in boards for row in board.rows if row.budget}) > 1:
        counts = {key: sorted({len(row.result.seeds) for row in rows if budget}) for key, rows in own.items()}
        columns["Seeds"] = {key: " or ".join(map(str, seeds)) for key, seeds in counts.items()}
    unranked = _short_of_seeds(ranking) if ranking else set()
    for board in boards:
        columns |= _task_columns(board, budget, unranked)
    return columns | (_overall_columns(ranking, unranked) if ranking and len(boards) > 1 else {})


def _task_columns(board: Board, budget: int, unranked: set[Key]) -> dict[str, Cells]:
    """A row with a failed seed has no figure, since a mean over the other seeds would be biased."""
    form, title = number_format(row.welfare.value for row in board.rows), latex_safe(board.title)
    rows = [row for row in board.rows if row.budget == budget and not row.failures]
    rivals = [row for row in rows if row.key not in unranked]
    best = _clear_best(rivals, lambda row: row.welfare.value, lambda ours, theirs: [pair(board, ours, theirs)])
    cells = {row.key: r"--$^\dagger$" for row in board.rows if row.budget == budget}
    columns = {title: cells | {row.key: _cell(row.welfare, form, row is best) for row in rows}}
    for window in board.windows * (not board.task.by_windows):
        over_time = {row.key: statistics.mean([row.over_time]) for row in rows if row.window == window}
        columns[f"{title} ({window:,} steps)"] = {key: _cell(one, form) for key, one in over_time.items()}
    return columns


def _overall_columns(ranking: Ranking, unranked: set[Key]) -> dict[str, Cells]:
    scored, rivals = ranking.scored, [one for one in ranking.scored if one.key not in unranked]
    by_headline = _clear_best(rivals, lambda one: one.headline.value, Standing.headline_pairs)
    by_mean = _clear_best(rivals, lambda one: one.mean.value, Standing.pairs)
    return {
        "Headline": {one.key: _cell(one.headline, "z.2f", one is by_headline) for one in scored},
        "Mean score": {one.key: _cell(one.mean, "z.2f", one is by_mean) for one in scored},
        "IQM": {one.key: _cell(one.iqm, "z.2f") for one in scored},
        "Beats the first": {one.key: _interval(statistics.improvement(one.pairs(scored[0]))) for one in scored[1:]},
    }


def _clear_best(rivals: Sequence[Any], value: Callable[[Any], float], pairs: Callable[[Any, Any], list[Pair]]) -> Any:
    ordered = sorted(rivals, key=value, reverse=True)
    return ordered[0] if len(ordered) > 1 and not close_behind(ordered, pairs) else None


def _had_work_by_hand(boards: list[Board], row: Row) -> bool:
    return any(board.track for board in boards) and bool(wording.about_agent(row).by_hand)


def _short_of_seeds(ranking: Ranking) -> set[Key]:
    """The entries that have too few seeds for a rank. None of them can be marked as the best."""
    return {standing.key for standing in ranking.scored if standing.gaps and ranking.ranked}


def _cell(estimate: Estimate, form: str, is_best: bool = False) -> str:
    if np.isnan(estimate.value):
        return "--"
    value = rf"\mathbf{{{estimate.value:{form}}}}" if is_best else f"{estimate.value:{form}}"
    half = max(estimate.high - estimate.value, estimate.value - estimate.low)
    margin = "" if np.isnan(half) else rf" \pm {half:{form.lstrip('+')}}"
    return f"${value}{margin}$".replace(",", "{,}").replace("inf", r"\infty")


def _interval(estimate: Estimate) -> str:
    return "--" if np.isnan(estimate.value) else estimate.text(".2f")


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _framed(caption: str, columns: int, lines: list[str]) -> str:
    return _FRAME % (caption, "r" * (columns - 1), "\n".join(lines))


def _caption(leaderboard: Leaderboard, boards: list[Board], rankings: list[Ranking], heads: list[str]) -> str:
    rows = [row for board in boards for row in board.rows]
    budgets, counts = {row.budget for row in rows}, sorted({len(row.result.seeds) for row in rows if row.budget})
    after = f" after {max(budgets):,} steps" * (len(budgets) == 1 and max(budgets) > 0)
    over = f": the mean over {' or '.join(map(str, counts))} seeds, with its 95\\% interval" * (counts[-1:] > [1])
    where = f" on {scope(boards)}" * (len(leaderboard.groups) > 1 and bool(boards[0].track))
    best = "Bold marks a clear lead over all others in the column" + " and group" * (len(budgets) > 1)
    best += ", among entries with the track's number of seeds" * any(map(_short_of_seeds, rankings)) + "."
    windows = ", ".join(f"{board.title} ({board.task.window:,} steps)" for board in boards if board.task.by_windows)
    parts = [
        f"Welfare{where}{after}{over}.",
        best,
        "A column with a number of steps has the mean welfare of windows of that length."
        * any(board.windows and not board.task.by_windows for board in boards),
        latex_safe(f"Welfare is taken in windows on {windows}.") * bool(windows),
        latex_safe(wording.method(rankings[0])) if "Headline" in heads else "",
        "The last column is the probability that a run beats one of the first agent's." * ("Beats the first" in heads),
        latex_safe(leaderboard.notice),
        "$*$: it was also developed by hand on these tasks." * any(_had_work_by_hand(boards, row) for row in rows),
        r"$\dagger$: a seed failed." * any(row.failures for row in rows),
    ]
    return " ".join(filter(None, parts))
