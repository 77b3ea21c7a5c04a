"""Ranking agents over several tasks."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from fair_envs.leaderboard import statistics
from fair_envs.leaderboard.boards import Board, Row, headline, headline_weights, observes
from fair_envs.leaderboard.entries import about
from fair_envs.leaderboard.results import Result
from fair_envs.leaderboard.statistics import Estimate, Pair
from fair_envs.leaderboard.suites import TRACKS, shipped, tuned_on

Key = tuple[str, bool]
"""An agent's name, and whether it is a reference entry."""
Rival = TypeVar("Rival")


def pair(board: Board, ours: Row, theirs: Row) -> Pair:
    """Where all seeds meet the same episodes, a heuristic plays them once, and that score holds for every seed."""

    def scores(row: Row, other: Row) -> dict[int, float]:
        played_once = not row.budget and len(row.seeds) == 1 and not board.task.own_episodes
        return dict.fromkeys(board.scores(other), board.score(row)) if played_once else board.scores(row)

    return Pair(scores(ours, theirs), scores(theirs, ours), (board.task.name, board.variant))


def close_behind(rivals: Sequence[Rival], pairs: Callable[[Rival, Rival], list[Pair]]) -> list[Rival]:
    """The rivals that the first one does not clearly lead."""
    return [other for other in rivals[1:] if not statistics.leads(pairs(rivals[0], other))]


class Standing:
    """One agent over several tasks. It has `scores` only if it finished them all, with the same code and settings.

    To be ranked it also needs `fewest_seeds`. `gaps` lists the reasons why it is not ranked.
    """

    def __init__(self, key: Key, rows: dict[Board, Row | None], fewest_seeds: int) -> None:
        self.key, (self.agent, self.is_reference) = key, key
        self.rows = {board: row for board, row in rows.items() if row}
        results = [row.result for row in self.rows.values()]
        self.seeds = min(len(result.seeds) for result in results)
        self.gaps = [f"{board.title} ({_gap(row)})" for board, row in rows.items() if not row or row.failures]
        self.gaps += _differences(results)
        self.scores = [] if self.gaps else [board.scale(row.scores) for board, row in self.rows.items()]
        self._runs = [board.task.name for board in rows]
        self.headline = self.mean = Estimate(np.nan)
        if self.scores:
            self.headline = headline(zip((board.task for board in rows), self.scores, strict=True))
            self.mean = statistics.mean(self.scores, runs=self._runs)
        if self.seeds < fewest_seeds:
            self.gaps.append(f"it has {self.seeds} of the track's {fewest_seeds} seeds")
        self.observes = observes(self.rows.values()) * any(board.is_for_teams for board in rows)
        self.by_hand = about(results[0], self.is_reference).by_hand * any(board.track for board in rows)

    @property
    def sort_key(self) -> tuple[float, ...]:
        """Where headlines tie, as they do below the floor, the unclipped mean decides."""
        return tuple(np.nan_to_num([self.headline.value, self.mean.value]).tolist())

    @cached_property
    def iqm(self) -> Estimate:
        return statistics.iqm(self.scores, self._runs) if self.scores else Estimate(np.nan)

    def pairs(self, other: "Standing") -> list[Pair]:
        """Both agents' scores on each task."""
        return [pair(board, row, other.rows[board]) for board, row in self.rows.items()]

    def headline_pairs(self, other: "Standing") -> list[Pair]:
        """The same, clipped and weighted as the headline is."""
        weights = headline_weights(board.task for board in self.rows)
        return [
            Pair(_clipped(one.ours), _clipped(one.theirs), one.run, weight)
            for one, weight in zip(self.pairs(other), weights, strict=True)
        ]


def _clipped(scores: Any) -> dict[int, float]:
    return {seed: max(score, 0) for seed, score in scores.items()}


def _gap(row: Row | None) -> str:
    return "missing" if row is None else "failed" if row.result.failures else "welfare undefined"


def _differences(results: list[Result]) -> list[str]:
    first, found, inputs = results[0], [], dict(results[0].inputs)
    first_by_search, are_ours = dict[str, Result](), all(shipped(result.task) for result in results)
    for result in results:
        # A default may depend on the task, but given settings may differ only where the tasks are tuned apart.
        alike = first_by_search.setdefault(tuned_on(result.task.name) if are_ours else "", result)
        given = _differing(*(one.config if one.settings is None else one.settings for one in (alike, result)))
        used = _differing(alike.config, result.config)
        found += [f"its setting {key} differs between tasks" for key in given if key in used]
        if any(first.code.get(key) != result.code.get(key) for key in ("agent", "baselines")):
            found.append("its code differs between tasks")
        found += [
            f"its file {path} differs between tasks"
            for path, checksum in result.inputs.items()
            if inputs.setdefault(path, checksum) != checksum
        ]
        if len(first.seeds) != len(result.seeds):
            found.append("its number of seeds differs between tasks")
    return list(dict.fromkeys(found))


def _differing(ours: dict[str, Any], theirs: dict[str, Any]) -> list[str]:
    return [key for key in {**ours, **theirs} if ours.get(key, "unset") != theirs.get(key, "unset")]


class Ranking:
    """The agents that trained for one budget, in order of their headline over some boards.

    A task with held-out tests counts by its tests alone. In a whole track, only the tasks that need fairness count.
    """

    def __init__(self, budget: int, boards: list[Board], *, is_track: bool = False) -> None:
        self.budget = budget
        self.track = boards[0].track * (is_track or _is_whole_track(boards))
        tested = {board.task.name for board in boards if board.task.test}
        boards = [board for board in boards if board.task.test or board.task.name not in tested]
        self.boards = [board for board in boards if board.counts or not self.track]
        self.left_out = [board for board in boards if board not in self.boards]
        self.scope = scope(self.boards, is_track)
        self.title = f"{budget:,} steps, {self.scope}"
        self.tasks = [board.title for board in self.boards]
        rows: dict[Key, dict[Board, Row | None]] = defaultdict(lambda: dict.fromkeys(self.boards))
        for board in self.boards:
            for row in board.rows:
                if row.budget == budget:
                    rows[row.key][board] = row
        fewest_seeds = len(TRACKS[self.track].seeds) if self.track else 1
        self.standings = [Standing(key, own, fewest_seeds) for key, own in rows.items()]
        self.standings.sort(key=lambda one: (bool(one.scores), -len(one.gaps), one.sort_key), reverse=True)
        self.scored = [standing for standing in self.standings if standing.scores]
        self.ranked = [standing for standing in self.standings if not standing.gaps]

    def rank(self, standing: Standing) -> float:
        return np.nan if standing.gaps else 1 + sum(other.sort_key > standing.sort_key for other in self.ranked)

    def mark(self, standing: Standing) -> str:
        """Words that follow an agent's name in a chart, where the agents' numbers of seeds differ."""
        differ = len({one.seeds for one in self.scored}) > 1
        return f", {standing.seeds} seed{'s' * (standing.seeds > 1)}" * differ

    @cached_property
    def close_behind(self) -> list[Standing]:
        """The ranked agents whose headline is not clearly below the first one's."""
        return close_behind(self.ranked, Standing.headline_pairs)

    @property
    def specialists(self) -> float:
        """The headline of entries that were trained again for each held-out test, or NaN if one is missing."""
        return headline((board.task, board.specialist) for board in self.boards).value


@dataclass
class Leaderboard:
    """What a report shows."""

    boards: list[Board]
    """The results on each task, and on each of its held-out tests."""
    problems: list[str]
    """A line for each result that is damaged, left out or set apart."""
    notice: str = ""
    """A sentence that says so, if the results were scored again."""
    tasks_were_chosen: bool = False
    steps_were_chosen: bool = False

    @cached_property
    def agents(self) -> dict[Key, Row]:
        """One row of each agent: the user's, then the learners, then the heuristics."""
        rows = [row for board in self.boards for row in board.rows]
        return {row.key: row for row in sorted(rows, key=lambda row: (row.is_reference, not row.budget, row.agent))}

    @cached_property
    def focus(self) -> list[Board]:
        """The tasks that the study is about: the chosen ones, or else those that the user ran."""
        own = [board for board in self.boards if not all(row.is_reference for row in board.rows)]
        return self.boards if self.tasks_were_chosen or not own else own

    @cached_property
    def groups(self) -> list[list[Board]]:
        """The boards of `focus`, in the groups that are ranked together."""
        if not self.tasks_were_chosen and all(is_reference for _, is_reference in self.agents):
            return _by_track(self.boards) + _ranked_together([board for board in self.boards if board.variant])
        return _ranked_together(self.focus)

    @cached_property
    def budgets(self) -> list[int]:
        return sorted({budget for board in self.boards for budget in board.budgets})

    def rankings_of(self, boards: list[Board]) -> list[Ranking]:
        """The rankings within one of the `groups`, with at most one for each budget."""
        within = [ranking for ranking in self.rankings if set(ranking.boards) <= set(boards)]
        return sorted({one.budget: one for one in reversed(within)}.values(), key=lambda one: one.budget)

    @cached_property
    def rankings(self) -> list[Ranking]:
        """The rankings over the chosen tasks. With no choice, those over the user's runs and one for each track."""
        if self.tasks_were_chosen:
            rankings = [Ranking(budget, group) for group in self.groups for budget in self._ranked_budgets(group)]
            return [ranking for ranking in rankings if ranking.standings]
        rankings = [
            Ranking(budget, group)
            for budget in sorted(_own_budgets(self.boards))
            for group in _ranked_together([board for board in self.boards if budget in _own_budgets([board])])
        ]
        for boards in _by_track(self.boards):
            for budget in self.budgets if self.steps_were_chosen else [TRACKS[boards[0].track].budget]:
                ran = [board for board in boards if budget in board.budgets]
                ranking = Ranking(budget, ran or boards, is_track=True)
                if ranking.ranked and not any((one.budget, one.boards) == (budget, ranking.boards) for one in rankings):
                    rankings.append(ranking)
        return rankings

    def _ranked_budgets(self, boards: list[Board]) -> list[int]:
        """A whole track is ranked at its own budget, and at others only where the user ran or chose them."""
        if _is_whole_track(boards) and not self.steps_were_chosen:
            return sorted({TRACKS[boards[0].track].budget, *_own_budgets(boards)})
        return self.budgets

    def label(self, key: Key) -> str:
        """The user's agents are marked where reference ones stand beside them."""
        return f"{key[0]} (yours)" if not key[1] and self._has_reference else key[0]

    def paper_label(self, key: Key) -> str:
        return f"{key[0]} (reference)" if key[1] and (key[0], False) in self.agents else key[0]

    @cached_property
    def _has_reference(self) -> bool:
        return any(is_reference for _, is_reference in self.agents)


def _own_budgets(boards: Iterable[Board]) -> set[int]:
    return {row.budget for board in boards for row in board.rows if not row.is_reference} - {0}


def _by_track(boards: list[Board]) -> list[list[Board]]:
    return [group for name in TRACKS if (group := [board for board in boards if board.track == name])]


def _is_whole_track(boards: list[Board]) -> bool:
    names = {board.track for board in boards}
    if len(names) != 1 or "" in names:
        return False
    return sum(board.counts for board in boards) == len(TRACKS[boards[0].track].ranked) > 0


def _ranked_together(boards: list[Board]) -> list[list[Board]]:
    """Whole tracks are ranked each by itself, and so are the tasks of an earlier version."""
    current = [board for board in boards if not board.variant]
    tracks = _by_track(current)
    groups = tracks if all(board.track for board in current) and all(map(_is_whole_track, tracks)) else [current]
    earlier = dict.fromkeys(board.variant for board in boards if board.variant)
    return groups + [[board for board in boards if board.variant == variant] for variant in earlier]


def scope(boards: list[Board], is_track: bool = False) -> str:
    if _is_whole_track(boards):
        return f"the {boards[0].track} track"
    if is_track and boards:
        return f"{len(boards)} of the {len(TRACKS[boards[0].track].ranked)} tasks of the {boards[0].track} track"
    names = [board.title for board in boards]
    return ", ".join(names) if len(names) <= 4 else f"{len(names)} tasks from {names[0]} to {names[-1]}"
