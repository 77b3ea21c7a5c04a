"""Two agents side by side: on each task that both ran, and overall."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fair_envs.leaderboard import statistics
from fair_envs.leaderboard.boards import Board, Row
from fair_envs.leaderboard.reporting.standings import Key, Leaderboard, Standing, pair
from fair_envs.leaderboard.statistics import Estimate, Pair
from fair_envs.support.options import choice


@dataclass(frozen=True)
class Line:
    """The comparison on one task, or over several."""

    task: str
    budget: int
    score: float = np.nan
    other_score: float = np.nan
    difference: Estimate = Estimate(np.nan)
    improvement: Estimate = Estimate(np.nan)
    better: Key | None = None
    """The agent whose lead is clear, if either's is."""
    note: str = ""


@dataclass(frozen=True)
class Comparison:
    agent: Key
    other: Key
    lines: list[Line]


def compare(leaderboard: Leaderboard, agent: str, other: str) -> Comparison:
    """A name means the user's run if there is one. The same name twice compares that with the reference entry."""
    known = sorted({name for name, _ in leaderboard.agents})
    agent, other = choice("agent", agent, known), choice("agent", other, known)
    ours = agent, (agent, False) not in leaderboard.agents
    theirs = other, other == agent or (other, False) not in leaderboard.agents
    if ours == theirs or theirs not in leaderboard.agents:
        raise ValueError(
            f"{agent} is named twice, which compares your run with the reference one, but only one is here"
        )
    lines = []
    for budget, shared in sorted(_shared_rows(leaderboard, ours, theirs).items()):
        lines += [_over(board.title, budget, {board: rows}) for board, rows in shared.items()]
        lines.append(_over("overall", budget, shared))
        for ranking in leaderboard.rankings:
            scored = {standing.key: standing for standing in ranking.scored}
            if ranking.budget == budget and ranking.track and {ours, theirs} <= scored.keys():
                lines.append(of_headlines(f"headline of {ranking.scope}", budget, scored[ours], scored[theirs]))
    if not lines:
        raise ValueError(
            f"{agent} and {other} share no task at the same budget: "
            f"{_what_ran(leaderboard, ours)}, and {_what_ran(leaderboard, theirs)}"
        )
    return Comparison(ours, theirs, lines)


def _shared_rows(leaderboard: Leaderboard, ours: Key, theirs: Key) -> dict[int, dict[Board, tuple[Row, Row]]]:
    """The pairs of rows to compare, by budget. A heuristic is compared with a learner at every budget."""
    shared: dict[int, dict[Board, tuple[Row, Row]]] = defaultdict(dict)
    for board in leaderboard.boards:
        for one in (row for row in board.rows if row.key == ours):
            for other in (row for row in board.rows if row.key == theirs):
                if one.budget == other.budget or not (one.budget and other.budget):
                    shared[max(one.budget, other.budget)][board] = one, other
    return shared


def _what_ran(leaderboard: Leaderboard, key: Key) -> str:
    runs = [(board.title, row.budget) for board in leaderboard.boards for row in board.rows if row.key == key]
    return f"{key[0]} ran {runs[0][0]} for {runs[0][1]:,} steps" + f" (and {len(runs) - 1} more)" * (len(runs) > 1)


def _over(title: str, budget: int, shared: dict[Board, tuple[Row, Row]]) -> Line:
    """If a seed failed there are no figures, since a mean over the other seeds would be biased."""
    for board, rows in shared.items():
        if failed := [row for row in rows if row.failures]:
            return Line(title, budget, note=f"{failed[0].agent} on {board.title}: {failed[0].note}")
    pairs = [pair(board, *rows) for board, rows in shared.items()]
    ours, theirs = next(iter(shared.values()))
    return _line(title, budget, (ours.key, theirs.key), pairs, pairs)


def of_headlines(title: str, budget: int, ours: Standing, theirs: Standing) -> Line:
    return _line(title, budget, (ours.key, theirs.key), ours.headline_pairs(theirs), ours.pairs(theirs))


def _line(title: str, budget: int, keys: tuple[Key, Key], scored: Sequence[Pair], raw: Sequence[Pair]) -> Line:
    means = [[side.mean() for side in one.arrays()] for one in scored]
    scores = np.average(means, axis=0, weights=[one.weight for one in scored]).tolist()
    difference = statistics.paired_difference(scored)
    is_ahead = difference.value > 0
    is_clear = statistics.leads([one if is_ahead else one._replace(ours=one.theirs, theirs=one.ours) for one in scored])
    better = keys[not is_ahead] if is_clear else None
    return Line(title, budget, scores[0], scores[1], difference, statistics.improvement(raw), better)
