"""Tracks, the headline, each seed's own episodes, and raising a best known."""

import csv
import re
from dataclasses import replace

import numpy as np
import pytest
from stored_results import CONFLICT, store

import fair_envs
from fair_envs import leaderboard
from fair_envs.leaderboard import TASKS, TRACKS, Task, anchors, retune, scales, selection
from fair_envs.leaderboard.reporting import assembly, tables
from fair_envs.leaderboard.running.experiments import PreparedTask
from fair_envs.leaderboard.task_records import TaskRecord


def store_scores(folder, agent, name, scores, **more):
    """Seeds whose users all get the welfare that has these scores. No env is made."""
    task, known = TASKS[name], anchors.stored()[name]
    floor, best = known["floor"]["welfare"], known["best"]["welfare"]
    record = TaskRecord(**task._stated({}), description="A task.")
    users = [f"user_{index}" for index in range(task.welfare.n_users)]
    store(folder, agent, [floor + score * (best - floor) for score in scores], record, users=users, **more)


def test_the_headline_clips_each_run_and_counts_each_domain_once():
    scores = {"species-otters": [1, 1], "species-abalone": [0.5, 0.5], "taxi": [-3, 0.5], "traffic-north": -np.inf}
    assert leaderboard.headline(scores).value == pytest.approx((0.75 + 0.25 + 0) / 3)
    mine = TASKS["traffic-day"].replace(name="mine")
    assert leaderboard.headline([(mine, 1), ("traffic-north", 0), ("cologne8", 0)]).value == pytest.approx(0.25)
    with pytest.raises(ValueError, match="unknown task"):
        leaderboard.headline({"taxis": 1})


@pytest.mark.parametrize(("apart", "is_ranked"), [("datacenter-tiers", True), ("species-conflict", False)])
def test_settings_may_differ_only_between_tracks(apart, is_ranked, tmp_path):
    for name, rate in (("taxi", 1), ("random-mdp", 1), (apart, 2)):
        store_scores(tmp_path, "mine", name, [0.5] * 10, config={"rate": rate}, settings={"rate": rate})
    (ranking,) = leaderboard.report(tmp_path, tasks=["taxi", "random-mdp", apart], reference=False).rankings
    assert ranking.standings[0].gaps == ([] if is_ranked else ["its setting rate differs between tasks"])


def test_each_track_has_its_own_ranking_in_every_output(tmp_path):
    tracks = ("controller", "teams", "cities")
    for name, task in ((task.name, task) for track in tracks for task in TRACKS[track].tasks):
        store_scores(tmp_path, "steady", name, [0.6, 0.6] * 5, observes="global")
        jams = [-9, 0.9] if name == "traffic-north" else [0.9, 0.9]
        store_scores(
            tmp_path, "bold", name, jams * 5, observes="global" if task in TRACKS["controller"].tasks else "local"
        )
    files = [tmp_path / "out" / name for name in ("table.tex", "headline.csv", "page.html")]
    built = leaderboard.report(tmp_path, files, reference=False)
    assert [ranking.title for ranking in built.rankings] == [f"60,000 steps, the {name} track" for name in tracks]
    # Traffic has 0.45 and the other three domains 0.9; unclipped, one of the five tasks that count has -4.05.
    expected = [1, "bold", (0.45 + 3 * 0.9) / 4, (4 * 0.9 - 4.05) / 5, 0.9]
    frame = leaderboard.frame(tmp_path, headline=True)
    assert frame.loc[0, ["rank", "agent", "headline", "mean_score", "iqm"]].tolist() == pytest.approx(expected)
    assert frame.observes.tolist() == ["", "", "local", "global", "local", "global"]
    latex, tidy, page = (file.read_text() for file in files)
    assert float(next(csv.DictReader(tidy.splitlines()))["headline"]) == pytest.approx(expected[2])
    assert latex.count("begin{tabular}") == 3 and r"\mathbf{0.79}" in latex and "bold & local & " in latex
    assert ">0.787 <" in page and "<td>local</td>" in page
    assert tables.text(built).splitlines()[3].split()[:3] == ["1", "bold", "0.787"]


def test_rankings_show_the_seeds_and_a_track_needs_its_number(tmp_path):
    for task in TRACKS["cities"].tasks:
        for agent, scores in {"hasty": [0.9] * 2, "enough": [0.5] * 5, "more": [0.7] * 10}.items():
            store_scores(tmp_path, agent, task.name, scores)
    frame = leaderboard.frame(tmp_path, headline=True).fillna({"rank": 0})
    assert frame[["rank", "agent", "seeds"]].values.tolist() == [[1, "more", 10], [2, "enough", 5], [0, "hasty", 2]]
    assert (frame.headline[2], frame.note[2]) == (pytest.approx(0.9), "it has 2 of the track's 5 seeds")
    files = [tmp_path / "out" / name for name in ("table.tex", "table.md", "ranking.svg")]
    leaderboard.report(tmp_path, files[0], reference=False)
    assert set(re.findall(r"^(\w+) & .*mathbf", files[0].read_text(), re.MULTILINE)) == {"more"}
    leaderboard.report(tmp_path, files, tasks="cologne8", reference=False)
    latex, markdown, figure = (file.read_text() for file in files)
    assert "Agent & Observes & Seeds & cologne8" in latex and "hasty & -- & 2 & " in latex
    assert re.search(r"\| 1 +\| hasty +\| 0.900 +\| 2 ", markdown) and "hasty, 2 seeds" in figure


def test_each_seed_meets_episodes_of_its_own_and_the_anchors_meet_the_same(tmp_path):
    options = {"env_kwargs": {"max_episode_steps": 20}, "best": "greedy"}
    task = Task("short", "fair/JobScheduling-v0", episodes=3, own_episodes=True, **options)
    greedy = task.heuristics["greedy"]()

    def local(job):
        return fair_envs.from_local(lambda seen: greedy(seen))

    ours, rule = leaderboard.run([local, "greedy"], task, seeds=[2, 4], out=tmp_path, workers=1)
    whole = task.replace(episodes=30, own_episodes=False).evaluate([greedy])[0]
    for result, observes in ((ours, "local"), (rule, "global")):
        np.testing.assert_allclose([seed.returns for seed in result.seeds], [whole.returns[6:9], whole.returns[12:15]])
        assert {seed.observes for seed in result.seeds} == {observes}
    assert ours.task.anchors["best"]["welfare"] == pytest.approx(whole.ex_post_welfare)


@pytest.mark.parametrize(("own", "ex_post", "episodes"), [(True, False, 5), (False, False, 400), (True, True, 3)])
def test_noise_is_the_spread_over_other_episodes(own, ex_post, episodes):
    psi, random = TASKS["traffic-north"].welfare, np.random.default_rng(0)
    returns = random.normal([-2.6, -3.5, -1, -2.7], 0.3, (300, 10 if own else 1, episodes, 4))
    welfare = psi(returns).mean(axis=(1, 2)) if ex_post else psi(returns.mean(axis=2)).mean(axis=1)
    draws = np.broadcast_to(returns[:20], (20, 10, episodes, 4))
    noise = np.mean([anchors.noise_of(draw, psi, ex_post=ex_post, own_episodes=own) for draw in draws])
    assert noise == pytest.approx(welfare.std(), rel=0.15)


def test_a_whole_entry_raises_the_best_known_and_a_lucky_seed_does_not(tmp_path):
    task, known = TASKS["cologne8"], anchors.stored()["cologne8"]
    known = {key: value for key, value in {**known, **known.get("rules", {})}.items() if key != "rules"}
    for agent, means in {"ippo": [-2] * 5, "fair": [-1] * 5, "lucky": [0, -2, -2, -2, -2], "few": [0] * 4}.items():
        store(tmp_path, agent, means, TaskRecord(**task._stated({})), users=list(map(str, range(27))))
    raised = retune.raised(task, known, leaderboard.read_folder(tmp_path)[0])
    assert [(raised[key]["entry"], raised[key]["welfare"]) for key in ("blind", "best")] == [
        ("ippo", pytest.approx(-2)),
        ("fair", pytest.approx(-1)),
    ]
    assert raised["floor"] == known["floor"] and retune.raised(task, raised, []) == known


def test_the_table_of_scales_has_the_gap_and_the_noise(tmp_path, monkeypatch):
    # Two episodes 0.2 apart give a mean with a standard error of 0.1; ten episodes, a third of that.
    store(tmp_path, "optimum", [[[1] * 3, [1.2] * 3] * 5], PreparedTask(TASKS["taxi"]).record, 0, "abc")
    monkeypatch.setattr(assembly, "REFERENCE_FOLDER", tmp_path)
    (line,) = (line for line in scales.table(leaderboard.report().boards).splitlines() if "`taxi`" in line)
    blind, own, noise = map(float, line.split("|")[5:8])
    assert (blind, own, noise) == (0.33, 1.027, pytest.approx(0.1 / 3 / (15 / 14), rel=0.1))


def test_cities_need_their_extra_to_run_and_not_to_report(tmp_path, monkeypatch):
    for module in ("fair_envs.leaderboard.selection", "fair_envs.envs.traffic.network.files"):
        monkeypatch.setattr(f"{module}.find_spec", lambda name: None)
    for name in ("cities", "cologne8"):
        with pytest.raises(ImportError, match=r"the real cities need sumo-rl .*\[sumo-rl\]"):
            leaderboard.run("ippo", name, out=tmp_path)
    with pytest.warns(UserWarning, match="the real cities are left out"):
        left_out = TASKS.keys() - {task.name for task in selection.select("all")}
    assert left_out == {"cologne8", "ingolstadt7", "ingolstadt7-transit", "city-transfer"}
    for task in TRACKS["cities"].tasks:
        store_scores(tmp_path, "mine", task.name, [0.5])
    built = leaderboard.report(tmp_path, tmp_path / "page.html", tasks="cities", reference=False)
    assert built.rankings[0].standings[0].headline.value == pytest.approx(0.5)


def test_scoring_again_refuses_to_drop_entitlements(tmp_path):
    store(tmp_path, "mine", [[0.3, 0.4]], replace(CONFLICT, name="mine"))
    with pytest.raises(ValueError, match="cannot take entitlements"):
        leaderboard.report(tmp_path, welfare="maxmin", entitlements=[9, 1], reference=False)
