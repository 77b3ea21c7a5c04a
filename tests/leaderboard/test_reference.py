"""The shipped anchors, reference results and tuning trials."""

import csv
import json

import numpy as np
import pytest

from fair_envs import leaderboard
from fair_envs.leaderboard import TASKS, TRACKS, anchors, protocol, retune
from fair_envs.leaderboard.entries import described
from fair_envs.leaderboard.reporting.wording import about_agent
from fair_envs.leaderboard.suites import CONDITIONS, tuned_on, unranked

NOT_YET_RERUN = "cities"
"""The track whose stored results predate the equal search, as the manual says."""


@pytest.fixture(scope="module")
def built():
    return leaderboard.report()


def test_the_reference_results_are_whole_and_of_the_current_tasks(built):
    """Their settings are not compared with the defaults: each result holds its own, and `verify` runs it with those."""
    assert not built.problems and all(about_agent(row).description for row in built.agents.values())
    assert anchors.stored().keys() == CONDITIONS.keys() and described().keys() >= set(protocol.shipped_entries())
    for board in built.boards:
        seeds = list(TRACKS[board.track].seeds)
        for row in board.rows:
            expected = seeds if row.budget or board.task.own_episodes else [0]
            assert [seed.seed for seed in row.seeds] == expected, (board.title, row.agent)


def test_the_scales_are_sound(built):
    noisy = []
    for board in built.boards:
        scores = {row: board.score(row) for row in board.rows}
        assert all(score <= 1 + board.noise(row) + 1e-6 for row, score in scores.items()), board.title
        if board.anchors["exact"]:
            assert [score for row, score in scores.items() if row.agent == "optimum"] == [pytest.approx(1, abs=0.02)]
        # Charging's bound is of the very episodes that are played, and a city's scale waits for its learners.
        is_judged = board.track != "charging" and any(row.budget for row in scores)
        if is_judged and board.noise(max(scores, key=scores.get)) >= 0.02:
            noisy.append(board.task.title)
    assert noisy == ["junction-transfer/rush"], "the manual names the one test whose leading entry misses this aim"


def test_a_task_counts_only_where_blind_policies_fall_short(built):
    for board in built.boards:
        task, results = CONDITIONS[board.task.title], [row.result for row in board.rows]
        if not task.tests:
            is_easy = retune.blind_score(task, board.anchors, results) >= retune.NEEDS_FAIRNESS
            assert is_easy == (task.title in unranked()) == (task not in TRACKS[board.track].ranked), task.title


@pytest.mark.parametrize("track", TRACKS)
def test_one_commit_made_every_ranking_with_every_entry_that_fits(track, built):
    if track == NOT_YET_RERUN:
        pytest.skip("this track has not yet been run again")
    boards = [board for board in built.boards if board.track != NOT_YET_RERUN]
    results = [row.result for board in boards for row in board.rows]
    ours = [result for result in results if not result.budget or result.agent in protocol.shipped_entries()]
    assert len({(result.versions["fair-envs"], result.code["fair_envs"]) for result in ours}) == 1
    assert len({result.code["baselines"] for result in ours if result.budget}) == 1
    conditions = [one.title for one in TRACKS[track].conditions]
    assert [board.task.title for board in boards if board.track == track] == conditions
    installed = set(protocol.shipped_entries()) - {"nlmoppo", "pcn"}  # Only `make peers` installs their package.
    (ranking,) = (ranking for ranking in built.rankings if ranking.track == track)
    assert {one.agent for one in ranking.ranked} >= set(protocol.entries_of(track, installed))
    for result in ours:
        tuned = protocol.tuned_settings(tuned_on(result.task.name))
        assert result.settings == tuned.get(result.agent, {}), (result.task.title, result.agent)


@pytest.mark.parametrize("track", protocol.SEARCHES)
def test_every_entry_of_a_track_had_the_same_search(track, built):
    terms, budget = protocol.SEARCHES[track], TRACKS[track].budget
    entries = {
        row.agent for board in built.boards if board.track == track for row in board.rows if row.budget == budget
    }
    for name in entries & set(protocol.shipped_entries()):
        path = protocol.TUNING_FOLDER / track / f"{name}.csv"
        stored = json.loads(path.with_suffix(".json").read_text())
        assert len(list(csv.DictReader(path.read_text().splitlines()))) == terms.trials
        assert (stored["steps"], stored["seeds"]) == ([terms.steps], list(terms.seeds))
        assert {task.removesuffix("-own") for task in stored["tasks"]} == set(terms.tasks)


@pytest.mark.parametrize("name", ["taxi", "random-mdp", "datacenter-tiers", "datacenter-paper", "jobs"])
def test_anchors_match_the_code(name):
    fresh, kept = anchors.compute(TASKS[name]), anchors.stored()[name]
    kept = {**kept, **kept.get("rules", {})}
    np.testing.assert_allclose(
        *([anchor[key]["welfare"] for key in ("floor", "best")] for anchor in (fresh, kept)), atol=1e-6
    )
    assert ("front" in fresh) == ("front" in kept) == kept["exact"]
