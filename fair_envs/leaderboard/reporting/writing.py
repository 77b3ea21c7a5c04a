"""The ways to read results: a report in files, a data frame, and a comparison of two agents."""

import re
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fair_envs.leaderboard.reporting import comparisons, frames, latex, page, tables
from fair_envs.leaderboard.reporting.assembly import Paths, build, paths
from fair_envs.leaderboard.reporting.standings import Leaderboard
from fair_envs.support.errors import needs_extra
from fair_envs.support.files import atomic_write, write_text
from fair_envs.support.options import choice

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".html", ".md", ".txt", ".csv", ".tex", ".pdf", ".png", ".svg")
FIGURES = ("ranking", "curves", "users", "front", "windows", "tradeoff")


def report(results: Paths = (), out: Paths = (), **options: Any) -> Leaderboard:
    """Rank the results in some folders beside the reference results, and write the report.

    Args:
        results: A folder of result files, or several. With none, the report has the reference results alone.
        out: A file to write, or several. The suffix picks the format: .html, .md, .txt, .csv, .tex, .pdf, .png or
            .svg. A name that ends in `seeds.csv`, `curves.csv` or `headline.csv` gets one of the tables of `frame`.
            A picture whose name ends in `ranking`, `curves`, `users`, `front`, `windows` or `tradeoff` holds that
            figure alone.
        **options: `tasks`, `agents` and `steps` keep only those, and the ranking is then over the chosen tasks.
            `welfare` (a function or its name) and `entitlements` score the stored returns again.
            `reference=False` leaves the reference results out.

    Returns:
        What the report shows: its `rankings`, its `boards` with each task's results, and any `problems`.
    """
    suffixes = {path: choice("report suffix", path.suffix, SUFFIXES) for path in paths(out)}
    leaderboard = build(results, **options)
    for path, suffix in suffixes.items():
        content = _content(leaderboard, path, suffix)
        with atomic_write(path) as file:
            file.write(content if isinstance(content, bytes) else content.encode())
    return leaderboard


def _content(leaderboard: Leaderboard, path: Path, suffix: str) -> str | bytes:
    part = re.split(r"[\W_]+", path.stem.lower().replace("trade-off", "tradeoff"))[-1]
    if suffix == ".csv" and part in frames.FRAMES:
        return frames.as_csv(frames.data_frame(leaderboard, part))
    texts = {
        ".html": page.html,
        ".md": tables.markdown,
        ".txt": tables.text,
        ".csv": frames.csv_text,
        ".tex": latex.latex,
    }
    if suffix in texts:
        return texts[suffix](leaderboard)
    with needs_extra("report"):
        from fair_envs.leaderboard.reporting.figures import render
    return render(leaderboard, suffix, part if part in FIGURES else None)


def frame(results: Paths = (), *, curves: bool = False, headline: bool = False, **options: Any) -> "pd.DataFrame":
    """Results as a pandas frame, with a row for each task, held-out test, agent, budget, seed and user.

    The column `test` has a held-out test's name, or "" for the task as it trained.

    Args:
        results: A folder of result files, or several. With none, the frame has the reference results.
        curves: Give the learning curves instead, with a row for each of their points too.
        headline: Give the rankings instead, with a row for each ranking and agent.
        **options: Those of `report`.
    """
    if curves and headline:
        raise ValueError("a frame holds either the curves or the headline")
    leaderboard = _with_warnings(build(results, **{"reference": not results, **options}))
    return frames.data_frame(leaderboard, "headline" if headline else "curves" if curves else "seeds")


def compare(agent: str, other: str, results: Paths = (), *, out: Paths = (), **options: Any) -> "pd.DataFrame":
    """Compare two agents on each task that both ran with the same budget, and overall.

    A name that you ran means your run, and any other means the reference entry. The same name twice compares your run
    with the reference one.

    Args:
        agent: The first agent's name.
        other: The second agent's name. It may be a heuristic's.
        results: A folder of result files, or several.
        out: A .md, .txt, .tex or .csv file to write the comparison to, or several.
        **options: Those of `report`.

    Returns:
        A pandas row for each task, and for each budget one whose `task` is "overall". Where both ran a whole track,
        another row compares their headlines. `difference` is `score` minus `other_score`, and `improvement` is the
        probability that a run of `agent` beats a run of `other`. Each has the `_low` and `_high` ends of a 95%
        interval. `better` names an agent only where its lead is clear.
    """
    return frames.comparison_frame(*write_comparison(agent, other, results, out, **options))


def write_comparison(
    agent: str, other: str, results: Paths, out: Paths, **options: Any
) -> tuple[Leaderboard, comparisons.Comparison]:
    suffixes = {path: choice("comparison suffix", path.suffix, (".md", ".txt", ".tex", ".csv")) for path in paths(out)}
    leaderboard = _with_warnings(build(results, **options))
    comparison = comparisons.compare(leaderboard, agent, other)
    table = tables.comparison_table(leaderboard, comparison)
    texts = {
        ".md": lambda: tables.as_markdown([table]),
        ".txt": lambda: tables.as_text([table]),
        ".tex": lambda: latex.comparison(leaderboard, comparison),
        ".csv": lambda: frames.as_csv(frames.comparison_frame(leaderboard, comparison)),
    }
    for path, suffix in suffixes.items():
        write_text(path, texts[suffix]())
    return leaderboard, comparison


def _with_warnings(leaderboard: Leaderboard) -> Leaderboard:
    for problem in leaderboard.problems:
        warnings.warn(problem, stacklevel=3)
    return leaderboard
