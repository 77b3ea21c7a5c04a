"""The anchors of the leaderboard's own tasks: python -m fair_envs.leaderboard.retune --help"""

import json
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click
import numpy as np

from fair_envs.leaderboard.anchors import ANCHORS_FILE, Anchors, compute, reached, rules, source, stored
from fair_envs.leaderboard.protocol import ROLES
from fair_envs.leaderboard.results import REFERENCE_FOLDER, Result, read_folder
from fair_envs.leaderboard.selection import select
from fair_envs.leaderboard.suites import CONDITIONS, TRACKS, UNRANKED_FILE, is_city, track_of, unranked
from fair_envs.leaderboard.tasks import Task
from fair_envs.support.files import write_text

_OWN_FILES = ANCHORS_FILE, UNRANKED_FILE
BLIND_ENTRIES = ("ippo", "blind-dqn", "blind-a2c", "blind-ppo")
NEEDS_FAIRNESS = 0.9
"""A task counts toward a headline only if every entry that maximises the total reward scores under this."""


def anchor_of(result: Result, task: Task) -> dict[str, Any]:
    """A result as an anchor. Its seeds, or its only one, have played the episodes of all the track's seeds."""
    returns = np.reshape([seed.returns for seed in result.seeds], (-1, task.episodes, len(result.users)))
    return {"entry": result.agent, "budget": result.budget} | reached(returns, task.welfare, result.task.ex_post)


def _entries(task: Task, results: Sequence[Result]) -> list[dict[str, Any]]:
    """An entry counts by its mean over all the track's seeds, so that no lucky seed sets the scale."""
    seeds = list(TRACKS[track_of(task.name)].seeds)
    return [
        anchor_of(result, task)
        for run in results
        for result in run.conditions()
        if task.matches(result.task) and [seed.seed for seed in result.seeds if not seed.error] == seeds
        if result.agent != "tuned"
    ]


def raised(task: Task, anchors: Anchors, results: Sequence[Result]) -> Anchors:
    """The anchors, with the best known and the best blind policy taken from any run that passes the domain's own.

    Beside the entries' `results`, the runs are those in `anchors` under "specialist", "long" and "delay".
    """
    if anchors["exact"] or "blind" not in anchors:  # Nothing can pass an optimum or a bound.
        return anchors
    own, entries = rules(anchors), _entries(task, results)
    blind = [entry for entry in entries if entry["entry"] in BLIND_ENTRIES]
    further = [anchors[role] for role in ("specialist", "long") if role in anchors]
    found = {
        "blind": anchors.get("delay") or max([own["blind"], *blind], key=lambda anchor: sum(anchor["mean"])),
        "best": max([own["best"], own["blind"], *entries, *further], key=lambda anchor: round(anchor["welfare"], 8)),
    }
    rest = {key: value for key, value in anchors.items() if key != "rules"}
    return rest | found | ({} if found == own else {"rules": own})


def blind_score(task: Task, anchors: Anchors, results: Sequence[Result]) -> float:
    """The highest score of a policy that maximises the total reward.

    A city's rewards are per vehicle, so their total already cares for a quiet street. Only the "delay" run counts.
    """
    entries = [entry for entry in _entries(task, results) if entry["entry"] in BLIND_ENTRIES]
    blind = [anchors.get("delay")] if is_city(task) else [anchors.get("blind"), *entries]
    floor, best = anchors["floor"]["welfare"], anchors["best"]["welfare"]
    return max(((one["welfare"] - floor) / (best - floor) for one in blind if one), default=0)


def publish(own: Mapping[str, Anchors], results: Sequence[Result], to: Path | None = None) -> None:
    """Store these conditions' anchors, as the `results` raise them, and which of the conditions need fairness.

    They replace the package's own, unless they go `to` another folder.
    """
    anchors_file, easy_file = (to / "anchors" / "anchors.json", to / UNRANKED_FILE.name) if to else _OWN_FILES
    # Another folder starts from the package's.
    old_anchors, old_easy = (anchors_file, easy_file) if easy_file.exists() else _OWN_FILES
    anchors, easy = json.loads(old_anchors.read_text()), tomllib.loads(old_easy.read_text())
    for title in own:
        task = CONDITIONS[title]
        found = anchors[title] = raised(task, own[title], results)
        easy[title] = 0 if task.tests else blind_score(task, found, results)
        for key in ("floor", "blind", "specialist", "best"):
            if key in found:
                click.echo(f"{title:36} {key:11}{found[key]['welfare']:9.4f}  {source(found[key])}")
    lines = [f'"{title}" = {round(easy[title], 2)}\n' for title in CONDITIONS if easy.get(title, 0) >= NEEDS_FAIRNESS]
    heading = UNRANKED_FILE.read_text().partition("\n")[0]
    write_text(anchors_file, _text(anchors))
    write_text(easy_file, "".join([heading, "\n", *lines]))
    stored.cache_clear()
    unranked.cache_clear()


def _text(anchors: dict[str, Anchors]) -> str:
    """JSON with a line for each anchor."""
    tasks = (
        f' "{title}": {{\n'
        + ",\n".join(f'  "{key}": {json.dumps(part)}' for key, part in anchors[title].items())
        + "\n }"
        for title in CONDITIONS
        if title in anchors
    )
    return "{\n" + ",\n".join(tasks) + "\n}\n"


@click.command()
@click.argument("tasks", nargs=-1)
@click.option("--results", type=Path, default=REFERENCE_FOLDER, help="The entries.  [default: the reference results]")
@click.option("--results-only", is_flag=True, help="Keep the domains' own policies as they are, and run nothing.")
def main(tasks: tuple[str, ...], results: Path, results_only: bool) -> None:
    """Tune each task's own policies on other episodes and score them, then let any better entry replace them."""
    entries, problems = read_folder(results)
    if problems:
        raise click.ClickException(problems[0])
    for task in (condition for one in select(tasks or None) for condition in one.conditions()):
        kept = stored().get(task.title, {})
        if not results_only:
            trained = {role: kept[role] for role in ROLES if role in kept}
            kept = compute(task, TRACKS[track_of(task.name)].seeds) | trained
        publish({task.title: kept}, entries)


if __name__ == "__main__":
    main()
