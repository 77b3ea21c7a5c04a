"""Verifying results, the equal search, regenerating the reference results, and the paper's theorem."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from fair_envs import leaderboard
from fair_envs.cli import main
from fair_envs.leaderboard import TASKS, TRACKS, protocol, regenerate, search, verification
from fair_envs.leaderboard.results import REFERENCE_FOLDER, SeedResult, file_name, read, read_folder
from fair_envs.leaderboard.running.experiments import Entry
from fair_envs.leaderboard.suites import tuned_on
from fair_envs.paper import theorem
from fair_envs.welfare import G3F

A2C = read(REFERENCE_FOLDER / file_name("species-conflict", "a2c", 60_000))


def scaled(result, factor):
    return replace(
        result, seeds=[replace(one, returns=(factor * np.array(one.returns)).tolist()) for one in result.seeds]
    )


def test_verify_passes_a_reference_result_and_fails_a_doctored_one(tmp_path):
    A2C.write(tmp_path / "honest.json")
    replace(scaled(A2C, 1.5), agent="mine").write(tmp_path / "doctored.json")
    done = CliRunner().invoke(main, ["verify", str(tmp_path), "--workers", "1"])
    verdicts = {words[1]: words[6] for words in map(str.split, done.output.splitlines()) if "species-conflict" in words}
    assert (done.exit_code, verdicts) == (1, {"a2c": "agrees", "mine": "DIFFERS"}), done.output


def test_verify_allows_for_another_processor():
    """There every seed is a fresh draw. On the same one, a much smaller change shows."""
    random, function = np.random.default_rng(0), {"": TASKS["species-conflict"].welfare}

    def draw(mean):
        seeds = [SeedResult(seed, returns=[[value] * 2]) for seed, value in enumerate(random.normal(mean, 0.02, 10))]
        return replace(A2C, seeds=seeds, functions=function)

    def agrees(stored, rerun):
        return all(check.agrees for check in verification._checks(stored, rerun))

    assert sum(agrees(draw(0.4), draw(0.4)) for _ in range(100)) >= 99
    assert sum(agrees(draw(0.48), draw(0.4)) for _ in range(50)) <= 1
    assert not agrees(scaled(same := draw(0.4), 1.01), same)
    assert not agrees(same, replace(same, seeds=[SeedResult(0, error="it broke"), *same.seeds[1:]]))


def test_verify_runs_no_code_that_a_result_names(tmp_path):
    (tmp_path / "trap.py").write_text("raise SystemExit('it ran')")
    named = {"agent": f"{tmp_path}/trap.py:Agent", "task": ""}
    replace(A2C, named_as=named).write(tmp_path / "result.json")
    with pytest.raises(ValueError, match="name its agent and task"):
        leaderboard.verify(tmp_path)
    replace(A2C, budget=1000).write(tmp_path / "result.json")
    with pytest.raises(ValueError, match="past its budget of 1,000"):
        leaderboard.verify(tmp_path)


def test_a_track_takes_every_entry_that_fits_it():
    some = ["dqn", "paper-ppo", "conditioned-ppo", "mappo", "allocator"]
    assert {track: set(protocol.entries_of(track, some)) for track in ("controller", "teams", "charging")} == {
        "controller": {"dqn", "paper-ppo", "conditioned-ppo"},
        "teams": {"paper-ppo", "conditioned-ppo", "mappo"},
        "charging": {"allocator"},
    }
    assert all(TASKS[task] in TRACKS[name].tasks for name, terms in protocol.SEARCHES.items() for task in terms.tasks)


def test_regenerating_replaces_our_results_and_sets_anchors(tmp_path, monkeypatch):
    monkeypatch.setitem(TRACKS, "transfer", replace(TRACKS["transfer"], budget=200, seeds=range(1)))
    arguments = (
        f"datacenter-transfer --agents dual-ppo,specialist --work {tmp_path}/work --out {tmp_path}/out --workers 1"
    )
    done = CliRunner().invoke(main, ["run-reference", *arguments.split()], catch_exceptions=False)
    assert "CPU hours in all" in done.output and done.exit_code == 0, done.output
    (result,), _ = read_folder(tmp_path / "out")
    assert (result.agent, result.budget, len(result.tests)) == ("dual-ppo", 200, 2)
    found = json.loads((tmp_path / "out/anchors/anchors.json").read_text())["datacenter-transfer/last-host"]
    assert found["specialist"]["budget"] == 200 and found["specialist"]["welfare"] < found["best"]["welfare"]
    assert "Reused 1 of 1 seeds" in CliRunner().invoke(main, ["run-reference", *arguments.split()]).output

    task = TASKS["datacenter-transfer"]
    monkeypatch.setattr(protocol, "shipped_entries", lambda among=None: ["dual-ppo", "ppo"])
    assert regenerate.unfinished([task], tmp_path / "out") == [task]
    monkeypatch.setattr(protocol, "shipped_entries", lambda among=None: ["dual-ppo"])
    assert regenerate.unfinished([task], tmp_path / "out") == []
    for stale in (replace(result, settings={"gamma": 0.5}), replace(result, code=result.code | {"baselines": "old"})):
        regenerate._replace([stale], tmp_path / "out", whole=False)
        assert regenerate.unfinished([task], tmp_path / "out") == [task]

    submitted = replace(result, agent="theirs")
    regenerate._replace([submitted, replace(result, budget=100)], tmp_path / "out", whole=False)
    regenerate._replace([result], tmp_path / "out", whole=True)
    assert [(one.agent, one.budget) for one in read_folder(tmp_path / "out")[0]] == [("dual-ppo", 200), ("theirs", 200)]


def test_the_search_keeps_its_trials_and_never_starts_from_the_defaults(tmp_path):
    terms = protocol.Search(("species-abalone",), 100, range(100, 101), {"gamma": "0.5,0.6", "colour": "1,2"}, trials=2)
    for _ in range(2):  # The second finds it finished.
        search.search("blind-a2c", terms, tmp_path / "work", tmp_path / "controller", workers=1)
    trials = list(csv.DictReader((tmp_path / "controller/blind-a2c.csv").read_text().splitlines()))
    assert len(trials) == 2 and {trial["gamma"] for trial in trials} <= {"0.5", "0.6"}
    best = protocol.tuned_settings("controller", tmp_path)["blind-a2c"]
    assert (
        best.keys() == Entry("a2c").agent.search_space.keys()
        and str(best["learning_rate"]) == trials[0]["learning_rate"]
    )
    assert search.costs({"controller": terms}, ["blind-a2c", "a2c"], tmp_path).keys() == {("controller", "a2c")}
    assert read_folder(tmp_path / "work/results")[0][0].task.welfare["kind"] == "Utilitarian"


def test_a_transfer_task_has_the_search_of_the_task_that_it_is_made_from():
    names = ("taxi", "taxi-transfer", "junction-transfer", "datacenter-transfer", "city-transfer")
    assert list(map(tuned_on, names)) == ["controller"] * 3 + ["teams", "cities"]
    assert set(map(tuned_on, TASKS)) == protocol.SEARCHES.keys()


def test_the_discounted_optimum_s_loss_falls_with_one_minus_gamma():
    ratios = theorem.random_losses() / (1 - np.array(theorem.GAMMAS))
    assert ratios.min() > -1e-4 and ratios.max() < 1 and np.median(ratios[:, -1]) > 0.01
    np.testing.assert_allclose(ratios[:, -1], ratios[:, -2], atol=0.02)
    # By hand: the best is a half each, and the discounted optimum ends on one island, which is worth a third.
    assert theorem.losses(theorem.ISLANDS, G3F([1, 1])) == pytest.approx([1 / 6] * 4, abs=1e-6)
