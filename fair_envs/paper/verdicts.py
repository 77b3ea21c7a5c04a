"""The five questions of the paper's section 6, each answered by differences between runs."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from tabulate import tabulate

from fair_envs.leaderboard.statistics import Estimate, difference
from fair_envs.leaderboard.suites import TASKS
from fair_envs.paper.runs import ALIKE, SHARES, SWEPT, Runs, paper_name, swept
from fair_envs.welfare import cv

Comparisons = Iterator[tuple[str, Estimate]]
"""Each is named, and is positive where the paper's claim is right."""
HOLDS, FAILS, UNCLEAR = "holds", "does not hold", "no clear difference"


def _fairer(runs: Runs) -> Comparisons:
    """Do the G3F agents score higher than their blind and GGF versions? The paper: yes, all of them."""
    for task, bases in (
        ("species-otters", "dqn a2c ppo"),
        ("datacenter-paper", "a2c ppo"),
        ("datacenter-tiers", "a2c ppo"),
    ):
        for base in bases.split():
            for rival in (f"blind-{base}", f"ggf-{base}"):
                gap = difference(runs.welfare(task, base), runs.welfare(task, rival))
                yield f"{task}: G3F score, {paper_name(base)} minus {paper_name(rival)}", gap


def _control(runs: Runs) -> Comparisons:
    """How much control does p give? The paper: a user gets more as its entitlement rises."""
    for task, user in (("species-otters", "otters"), ("traffic-north", "north")):
        for agent in SWEPT:
            low, high = (runs.means(swept(TASKS[task], share).name, agent)[:, 0] for share in (SHARES[0], SHARES[-1]))
            yield f"{task}, {paper_name(agent)}: reward of {user} at p = 0.9 minus at p = 0.1", difference(high, low)


def _equals(runs: Runs) -> Comparisons:
    """Are equally entitled users still treated equally? The paper: yes, with a lower CV than under blind agents."""
    for task in ("datacenter-paper", "datacenter-tiers"):
        for base in ("a2c", "ppo"):
            blind, fair = (cv(runs.means(task, agent)[:, 1:]) for agent in (f"blind-{base}", base))
            yield f"{task}: CV without host 0, {base.upper()} minus {paper_name(base)}", difference(blind, fair)


def _memory(runs: Runs) -> Comparisons:
    """Do the accrued reward and a stochastic policy help? The paper: nearly always, from DQN to CDQN to CSDQN."""
    for task in ("species-otters", "traffic-north", "traffic-day"):
        for plainer, richer in pairwise(ALIKE):
            gap = difference(runs.welfare(task, ALIKE[richer]), runs.welfare(task, ALIKE[plainer]))
            yield f"{task}: G3F score, {paper_name(richer)} minus {paper_name(plainer)}", gap


def _efficiency(runs: Runs) -> Comparisons:
    """When are the DQN variants preferable? The paper: when steps are few, since they learn faster than A2C and PPO."""
    for task in ("species-otters", "traffic-north", "traffic-day"):
        for rival in ("a2c", "ppo"):
            gap = difference(runs.welfare(task, "csdqn"), runs.welfare(task, rival, runs.short))
            yield f"{task}: G3F score at {runs.short:,} steps, G3F-CSDQN minus {paper_name(rival)}", gap


def verdict(gap: Estimate) -> str:
    return HOLDS if gap.low > 0 else FAILS if gap.high < 0 else UNCLEAR


def overall(each: list[str]) -> str:
    """A claim fails if any comparison clearly contradicts it, and holds if otherwise most clearly support it."""
    return FAILS if FAILS in each else HOLDS if np.mean([one == HOLDS for one in each]) > 0.5 else UNCLEAR


def _tally(gaps: list[Estimate]) -> str:
    each = list(map(verdict, gaps))
    return f"**{overall(each)}** ({each.count(HOLDS)} for, {each.count(FAILS)} against, {each.count(UNCLEAR)} unclear)"


def verdicts(published: Runs, defaults: Runs) -> str:
    """The verdicts of the paper's own algorithms, with those of our defaults beside them, in Markdown."""
    sections, headings = [], ["Comparison", "The paper's algorithms", "Verdict", "Our defaults", "Verdict"]
    for number, question in enumerate((_fairer, _control, _equals, _memory, _efficiency), 1):
        theirs, ours = dict(question(published)), dict(question(defaults))
        rows = [
            [name, *(cell for gap in (theirs[name], ours[name]) for cell in (gap.text("+.3g"), verdict(gap)))]
            for name in theirs
        ]
        heading, _, claim = str(question.__doc__).partition("? ")
        found = f"Verdict: {_tally([*theirs.values()])}. With our defaults: {_tally([*ours.values()])}."
        sections.append(f"## {number}. {heading}?\n\n{claim}\n\n{found}\n\n{tabulate(rows, headings, 'github')}\n")
    return "\n".join(sections)
