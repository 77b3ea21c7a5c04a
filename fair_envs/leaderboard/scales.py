"""The manual's table of each task's floor, best and noise: python -m fair_envs.leaderboard.scales [RESULTS ...]"""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
import numpy as np
from tabulate import tabulate

from fair_envs.leaderboard import anchors, report
from fair_envs.leaderboard.boards import Board
from fair_envs.leaderboard.reporting.wording import number, number_format
from fair_envs.leaderboard.suites import CONDITIONS


def _line(title: str, board: Board | None) -> dict[str, str]:
    known = anchors.stored()[title]
    floor, best = (known[key]["welfare"] for key in ("floor", "best"))
    form, width = number_format([floor, best]), best - floor
    entries = [(row, board.score(row), board.noise(row)) for row in board.rows if row.seeds] if board else []
    own = [(score, noise) for row, score, noise in entries if row.agent == "optimum"]
    learners = [noise for row, score, noise in entries if row.budget and score > 0]

    def described(anchor: dict[str, Any]) -> str:
        steps = f" at {anchor['budget']:,}" if anchor.get("budget") else ""
        return f"{anchor['welfare']:{form}} ({anchors.source(anchor)}{steps})"

    return {
        "Task": f"`{title}`",
        "Floor": described(known["floor"]),
        "Best": f"{best:{form}} (exact)" if known["exact"] else described(known["best"]),
        "Highest total": described(known["blind"]) if "blind" in known else "",
        "Its score": f"{(known['blind']['welfare'] - floor) / width:z.2f}" if "blind" in known else "",
        "Optimum's own score": number(own[0][0]) if own else "",
        "Noise of the best": number(own[0][1] if own else known["best"].get("noise", np.nan) / width),
        "Of learners: median, worst": f"{np.median(learners):.3f}, {max(learners):.3f}" if learners else "",
    }


def table(boards: Iterable[Board]) -> str:
    """Learners' noise counts only where they score above the floor, since the headline clips the others."""
    current = {board.task.title: board for board in boards if board.track}
    lines = [_line(title, current.get(title)) for title in CONDITIONS]
    columns = {name: [line[name] for line in lines] for name in lines[0] if any(line[name] for line in lines)}
    return tabulate(columns, "keys", "github", disable_numparse=True)


@click.command(help=__doc__)
@click.argument("results", nargs=-1, type=click.Path(exists=True, path_type=Path))
def main(results: tuple[Path, ...]) -> None:
    click.echo(table(report(results).boards))


if __name__ == "__main__":
    main()
