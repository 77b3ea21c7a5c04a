"""An algorithm's settings, from its class and its preset, and its scores, from the stored results."""

import dataclasses
from functools import cache
from typing import Any

import numpy as np
from tabulate import tabulate

from baselines.presets import preset
from baselines.training.config import ByTask
from building import public
from fair_envs import leaderboard
from generated.reference import definitions

stored = cache(leaderboard.report)


def _table(rows: list[list[str]], headers: list[str], left: int = 1) -> str:
    aligned = ["left"] * left + ["right"] * (len(headers) - left)
    return tabulate(rows, headers, "pipe", disable_numparse=True, colalign=aligned)


def _value(default: Any) -> str:
    if not isinstance(default, ByTask):
        return f"`{default!r}`"
    cases = ", ".join(f"`{value!r}` if *{trait}*" for trait, value in default.cases)
    return f"{cases}, and otherwise `{default.otherwise!r}`"


def settings(name: str, refused: str = "") -> str:
    """Every setting but those named in `refused`. Those that the class adds to its parent's come first."""
    agent = public.agents()[name]
    fields, texts = {field.name: field for field in dataclasses.fields(agent.Config)}, public.settings(agent)
    fields = {key: field for key, field in fields.items() if key not in refused.split()}
    levels = [vars(config).get("__dataclass_fields__", {}) for config in agent.Config.__mro__]
    entries = {}
    for key in sorted(fields, key=lambda key: max(place for place, level in enumerate(levels) if key in level)):
        text = f"{texts[key]} The default is {_value(fields[key].default)}."
        if key in agent.paper_settings:
            text += f" With `paper_settings` it is {_value(agent.paper_settings[key])}."
        if key in agent.search_space:
            text += f" `tune` searches `{agent.search_space[key]}`."
        entries[f"`{key}`"] = text
    note = "Pass these as keywords, or with `--set`. A word in italics is [a trait of the task](../agents.md#settings)."
    return f"{note}\n\n{definitions(entries)}"


def defaults(*entries: str) -> str:
    """The values that these presets hold."""
    presets = [preset(entry).defaults for entry in entries]
    keys = dict.fromkeys(key for values in presets for key in values)
    rows = [[f"`{key}`", *(_value(values[key]) if key in values else "" for values in presets)] for key in keys]
    return _table(rows, ["Setting", *(f"`{entry}`" for entry in entries)], left=len(entries) + 1)


def scores(*entries: str, docs: str = "../") -> str:
    """For each budget, the entries' normalised scores by task, and their places in the rankings."""
    parts = [part for budget in stored().budgets for part in _scores(entries, budget)]
    command = f"`fair-envs run {' '.join(entries)} --tasks TASK --steps STEPS --seeds SEEDS`"
    if not parts:
        return f"The stored results have no run of it yet. {command} measures it on a task."
    note = (
        "These are the mean normalised scores of the stored runs, where 0 is a task's floor and 1 its best known. "
        f"[The leaderboard]({docs}leaderboard.md) has their intervals and seeds, and says which code made them. "
        f"{command} measures a task with the defaults. [The tuning's page]({docs}defaults.md) shows how to give it "
        "the leaderboard's settings."
    )
    if any("/" in part for part in parts):
        note += f" A name after a slash is one of the task's [held-out tests]({docs}study.md#held-out-tests)."
    return "\n\n".join([note, *parts])


def _scores(entries: tuple[str, ...], budget: int) -> list[str]:
    cells: dict[str, dict[str, str]] = {}
    for board in stored().boards:
        for row in board.rows:
            if row.agent in entries and row.budget == budget:
                cells.setdefault(f"`{board.title}`", {})[row.agent] = f"{board.score(row):.2f}"
    for ranking in stored().rankings:
        for one in ranking.ranked if ranking.budget == budget else ():
            if one.agent in entries:
                place = f"{one.headline.value:.2f} ({ranking.rank(one)} of {len(ranking.ranked)})"
                cells.setdefault(f"Headline and rank on {ranking.scope}", {})[one.agent] = f"**{place}**"
    shown = [entry for entry in entries if any(entry in row for row in cells.values())]
    rows = [[label, *(row.get(entry, "") for entry in shown)] for label, row in cells.items()]
    return [_table(rows, [f"{budget:,} steps", *(f"`{entry}`" for entry in shown)])] if rows else []


def team_measures(tasks: list[str], entries: list[str], budget: int) -> str:
    """The stored runs by the measures of the multi-agent literature."""
    rows = []
    for board in (board for board in stored().boards if board.title in tasks):
        for row in (row for row in board.rows if row.agent in entries and row.budget == budget):
            runs = row.result.scores()
            welfare = np.array([run.ex_post_welfare for run in runs])
            spread = f"{welfare.mean():.3f} ± {welfare.std(ddof=1) / len(runs) ** 0.5:.3f}"
            rest = welfare.min(), np.mean([run.mean.sum() for run in runs]), np.mean([run.episode_cv for run in runs])
            rows.append([f"`{board.title}`", f"`{row.agent}`", spread, *(f"{figure:.3f}" for figure in rest)])
    return _table(rows, ["Task", "Agent", "Welfare", "Worst seed", "Total a step", "CV"], left=2)
