"""One look for each agent, the same in every chart and table of a report."""

from dataclasses import dataclass

from fair_envs.leaderboard.reporting.standings import Key, Leaderboard
from fair_envs.support.canvas import PALETTE

_COLOURS = (*PALETTE[:9], "#c2185b", "#1a237e", "#7cb342", "#111111")
SHAPES = ("circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "x")


@dataclass(frozen=True)
class Style:
    """Thirteen colours and seven shapes give 91 learners a mark each, and as many heuristics a hollow one."""

    index: int
    is_hollow: bool

    @property
    def colour(self) -> str:
        return _COLOURS[self.index % len(_COLOURS)]

    @property
    def shape(self) -> str:
        return SHAPES[self.index % len(SHAPES)]

    @property
    def dash(self) -> int:
        """Which of three kinds of line it has, so that agents with one colour differ there too."""
        return self.index // len(_COLOURS) % 3


def styles(leaderboard: Leaderboard) -> dict[Key, Style]:
    return {key: Style(index, not row.budget) for index, (key, row) in enumerate(leaderboard.agents.items())}
