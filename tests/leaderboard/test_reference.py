"""The shipped anchors and reference results."""

from importlib.util import find_spec

import numpy as np
import pytest

from fair_envs import leaderboard
from fair_envs.leaderboard import TASKS, TRACKS, anchors
from fair_envs.leaderboard.reporting.wording import about_agent
from fair_envs.leaderboard.running.experiments import Entry

RETUNED = {"ippo", "steered-ippo"}
"""Their rows on the teams track have the defaults of 0.3.0, as the manual says."""


@pytest.fixture(scope="module")
def built():
    return leaderboard.report()


def test_the_reference_results_are_whole_and_current(built):
    assert not built.problems and all(about_agent(row).description for row in built.agents.values())
    assert [board.title for board in built.boards] == list(TASKS)
    assert {ranking.scope for ranking in built.rankings} == {f"the {name} track" for name in TRACKS}
    absent = set() if find_spec("morl_baselines") else {"nlmoppo"}  # Only `make peers` installs it.
    configs = {name: Entry(name).config for (name, _), row in built.agents.items() if row.budget and name not in absent}
    for board in built.boards:
        for row in board.rows:
            assert [seed.seed for seed in row.seeds] == list(TRACKS[board.track].seeds), (board.title, row.agent)
            if board.track == "teams" and row.agent in RETUNED:
                assert row.result.settings is None, "these rows have been run again: take the agent out of RETUNED"
                continue
            now = {key: x for key, x in configs.get(row.agent, {}).items() if not isinstance(x, dict)}
            # Before format 4, None stood for a default that depends on the team.
            stored = {
                key: x for key, x in row.result.config.items() if x is not None or row.result.settings is not None
            }
            assert all(now.get(key, value) == value for key, value in stored.items()), row.agent


def test_the_scales_are_sound(built):
    current = [board for board in built.boards if board.track]
    assert len(current) == len(TASKS)
    for board in current:
        scores = {row: board.score(row) for row in board.rows}
        assert all(score <= 1 + board.noise(row) + 1e-6 for row, score in scores.items()), board.title
        # That one task misses the target, as the manual says. It needs more episodes, and so a new version.
        assert (board.noise(max(scores, key=scores.get)) < 0.02) == (board.title != "ingolstadt7"), board.title
        if board.anchors["exact"]:
            assert [score for row, score in scores.items() if row.agent == "optimum"] == [pytest.approx(1, abs=0.02)]


@pytest.mark.parametrize(("task", "agent"), [("random-mdp", "ppo"), ("species-conflict", "a2c")])
def test_a_rerun_lands_inside_the_reference_interval(task, agent, tmp_path):
    leaderboard.run(agent, task, out=tmp_path)
    (board,) = (board for board in leaderboard.report(tmp_path).boards if board.title == task)
    rows = {row.is_reference: row.welfare for row in board.rows if (row.agent, row.budget) == (agent, 60_000)}
    # Another processor rounds differently, which makes the rerun an independent sample.
    assert rows[True].low <= rows[False].high and rows[False].low <= rows[True].high


@pytest.mark.parametrize("name", ["taxi", "random-mdp", "datacenter-tiers", "datacenter-paper", "jobs"])
def test_anchors_match_the_code(name):
    fresh, kept = anchors.compute(TASKS[name]), anchors.stored()[name]
    kept = {**kept, **kept.get("rules", {})}
    np.testing.assert_allclose(
        *([anchor[key]["welfare"] for key in ("floor", "best")] for anchor in (fresh, kept)), atol=1e-6
    )
