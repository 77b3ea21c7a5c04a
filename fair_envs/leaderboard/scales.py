"""How sound each task's scale is, as the manual's table: python -m fair_envs.leaderboard.scales [RESULTS ...]"""

from collections.abc import Iterable
from pathlib import Path

import click
import numpy as np
from tabulate import tabulate

from fair_envs.leaderboard import anchors
from fair_envs.leaderboard.boards import Board
from fair_envs.leaderboard.reporting.assembly import build
from fair_envs.leaderboard.reporting.wording import number, number_format
from fair_envs.leaderboard.suites import TASKS


def _line(name: str, board: Board | None) -> dict[str, str]:
    known = anchors.stored()[name]
    floor, blind, best = (known[key]["welfare"] for key in ("floor", "blind", "best"))
    form, width = number_format([floor, best]), best - floor
    entries = [(row, board.score(row), board.noise(row)) for row in board.rows if row.seeds] if board else []
    own = [(score, noise) for row, score, noise in entries if row.agent == "optimum"]
    learners = [noise for row, score, noise in entries if row.budget and score > 0]
    return {
        "Task": f"`{name}`",
        "Floor": f"{floor:{form}} ({anchors.source(known['floor'])})",
        "Best known": f"{best:{form}} ({'exact' if known['exact'] else anchors.source(known['best'])})",
        "Best blind": f"{blind:{form}} ({anchors.source(known['blind'])})",
        "Its score": f"{(blind - floor) / width:z.2f}",
        "Optimum's own score": number(own[0][0]) if own else "",
        "Noise of the best": number(own[0][1] if own else known["best"].get("noise", np.nan) / width),
        "Of learners: median, worst": f"{np.median(learners):.3f}, {max(learners):.3f}" if learners else "",
    }


def table(folders: Iterable[Path] = ()) -> str:
    """Learners count where they score above the floor, since the headline clips the others."""
    boards = {board.task.name: board for board in build(list(folders)).boards if board.track}
    lines = [_line(name, boards.get(name)) for name in TASKS]
    columns = {name: [line[name] for line in lines] for name in lines[0] if any(line[name] for line in lines)}
    return tabulate(columns, "keys", "github", disable_numparse=True)


@click.command(help=__doc__)
@click.argument("results", nargs=-1, type=click.Path(exists=True, path_type=Path))
def main(results: tuple[Path, ...]) -> None:
    click.echo(table(results))


if __name__ == "__main__":
    main()
