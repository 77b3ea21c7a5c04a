"""From result files to ranked tables. Every output format shows these."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from fair_envs.core.users import Entitlements, normalise_entitlements
from fair_envs.leaderboard import anchors
from fair_envs.leaderboard.results import Result
from fair_envs.leaderboard.statistics import Estimate, mean_and_iqm
from fair_envs.leaderboard.tasks import SUITES, TASKS, Task
from fair_envs.welfare import Welfare, cv, named


@dataclass(eq=False)
class Row:
    """One agent on one task at one budget."""

    result: Result
    is_reference: bool
    psi: Welfare

    def __post_init__(self) -> None:
        self.agent, self.budget, self.failures = self.result.agent, self.result.budget, self.result.failures
        finished = []
        for seed in self.result.seeds:
            if not seed.error:
                returns = np.array(seed.returns)
                try:
                    self.psi.check_utilities(returns, self.result.users)
                    finished.append(returns)
                except ValueError as error:
                    self.failures[seed.seed] = str(error)
        returns = np.array(finished).reshape(-1, self.result.task.episodes, self.psi.n_users)
        self.means = returns.mean(axis=1)
        """(seeds, D). The welfare function is applied to each seed before seeds are averaged."""
        self.scores = self.psi(self.means)
        self.figures: dict[str, float] = {}
        if finished:
            self.welfare, self.iqm = mean_and_iqm([self.scores])
            parts = {
                "ex_post": self.psi(returns),
                "cv": cv(self.means),
                "min": self.means.min(axis=1),
                "max": self.means.max(axis=1),
                "total": self.means.sum(axis=1),
            }
            self.figures = {name: float(values.mean()) for name, values in parts.items()}

    @property
    def note(self) -> str:
        if not self.failures:
            return ""
        return f"{len(self.failures)} of {len(self.result.seeds)} seeds failed: {next(iter(self.failures.values()))}"


@dataclass
class Board:
    """Everything about one task."""

    task: Task
    users: list[str]
    psi: Welfare
    rescored: bool
    rows: list[Row] = field(default_factory=list)

    @cached_property
    def scale(self) -> tuple[float, float] | None:
        """The floor and the best known. Under another welfare function, the best is the best stored mean."""
        anchor = anchors.stored().get(self.task.name)
        if anchor is None or (self.psi.needs_non_negative and min(anchor["floor"]["mean"]) < 0):
            return None
        floor, best = (float(self.psi(anchor[key]["mean"])) for key in ("floor", "best"))
        if self.rescored:
            best = max([best, *(row.welfare.value for row in self.rows if row.is_reference and row.figures)])
        return (floor, best) if np.isfinite(floor) and best - floor > 1e-9 * abs(best) else None

    @property
    def best_kind(self) -> str:
        if self.rescored:
            return "best stored"
        return "exact optimum" if anchors.stored()[self.task.name]["exact"] else "best known"

    def normalised(self, welfare: np.ndarray | float) -> np.ndarray:
        floor, best = self.scale or (np.nan, np.nan)
        return (np.asarray(welfare) - floor) / (best - floor)

    def price_of_fairness(self, row: Row) -> float:
        """The share of the blind optimum's total reward that the agent gives up."""
        most = sum(anchors.stored()[self.task.name]["blind"]["mean"]) if self.task.name in anchors.stored() else np.nan
        return (most - row.figures["total"]) / abs(most)


@dataclass
class Standing:
    """One agent over a suite. It is ranked only with every seed of every task."""

    agent: str
    is_reference: bool
    scores: list[np.ndarray]
    gaps: list[str]

    def __post_init__(self) -> None:
        self.mean, self.iqm = (Estimate(np.nan),) * 2 if self.gaps else mean_and_iqm(self.scores)


@dataclass
class Ranking:
    suite: str
    budget: int
    tasks: list[str]
    standings: list[Standing]

    @property
    def title(self) -> str:
        kind = "all" if self.suite == "all" else "the"
        return f"{self.budget:,} steps, {kind} {len(self.tasks)} {'discrete-action ' * (self.suite == 'discrete')}tasks"


@dataclass
class Leaderboard:
    boards: list[Board]
    rankings: list[Ranking]
    problems: list[str]


def build(
    results: Sequence[tuple[Result, bool]], problems: Sequence[str], welfare: str | None, entitlements: Entitlements
) -> Leaderboard:
    """`results` pairs each result with whether it is a reference result."""
    problems, boards = list(problems), dict[str, Board]()
    left_out: dict[str, str] = {}
    seen: dict[tuple, Result] = {}
    for result, is_reference in results:
        task, label = result.task, f"{result.agent} on {result.task.name} at {result.budget:,} steps"
        expected = TASKS.get(task.name) or (boards[task.name].task if task.name in boards else task)
        first = seen.setdefault((task.name, result.agent, result.budget, is_reference), result)
        if task.to_dict() != expected.to_dict():
            problems.append(f"{label} is left out: it ran on another version of the task")
        elif first is not result:
            problems += [f"{label} is stored twice with different content; only the first is shown"] * (first != result)
        elif task.name not in left_out:
            try:
                if task.name not in boards:
                    shares = task.entitlements if entitlements is None else entitlements
                    psi = named(welfare or task.welfare_name, normalise_entitlements(shares, result.users))
                    boards[task.name] = Board(task, result.users, psi, welfare is not None or entitlements is not None)
            except ValueError as error:
                left_out[task.name] = str(error)
                continue
            boards[task.name].rows.append(Row(result, is_reference, boards[task.name].psi))
    if not boards:
        raise ValueError(
            "; ".join([*dict.fromkeys(left_out.values()), *problems][:3]) or "there are no results to report"
        )
    problems += [f"{name} is left out: {reason}" for name, reason in left_out.items()]
    for board in boards.values():
        board.rows.sort(key=lambda row: (bool(row.failures), -row.welfare.value if row.figures else np.inf))
    ordered = [boards[name] for name in {**TASKS, **boards} if name in boards]
    return Leaderboard(ordered, _rankings([board for board in ordered if board.scale]), problems)


def _rankings(boards: list[Board]) -> list[Ranking]:
    rows: dict[int, dict[tuple[str, bool], dict[str, Row]]] = defaultdict(lambda: defaultdict(dict))
    for board in boards:
        for row in board.rows:
            if row.budget:
                rows[row.budget][row.agent, row.is_reference][board.task.name] = row
    rankings: list[Ranking] = []
    for budget in sorted(rows):
        for suite, names in SUITES.items():
            members = [board for board in boards if board.task.name in names]
            tasks = [board.task.name for board in members]
            if not tasks or any((ranking.budget, ranking.tasks) == (budget, tasks) for ranking in rankings):
                continue
            standings = [_standing(*key, members, by_task) for key, by_task in rows[budget].items()]
            standings.sort(key=lambda standing: (len(standing.gaps), -np.nan_to_num(standing.mean.value)))
            rankings.append(Ranking(suite, budget, tasks, standings))
    return rankings


def _standing(agent: str, is_reference: bool, boards: list[Board], by_task: dict[str, Row]) -> Standing:
    scores, gaps = [], []
    for board in boards:
        row = by_task.get(board.task.name)
        if row is None or row.failures:
            gaps.append(f"{board.task.name} ({'failed' if row else 'missing'})")
        else:
            scores.append(board.normalised(row.scores))
    return Standing(agent, is_reference, scores, gaps)
