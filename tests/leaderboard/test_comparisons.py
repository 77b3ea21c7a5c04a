"""Comparisons, held-out tests, windows and fronts in every kind of report, on results with chosen figures."""

import csv
import re
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from stored_results import CONFLICT, NASTY, store

from fair_envs import leaderboard
from fair_envs.cli import main
from fair_envs.leaderboard import TRACKS
from fair_envs.leaderboard.reporting import assembly, figures, page, tables, wording
from fair_envs.leaderboard.results import Condition, Result, SeedResult
from fair_envs.welfare import MaxMin, to_dict

SCALE = {"floor": {"welfare": 0}, "best": {"welfare": 1}}
PLAIN = replace(CONFLICT, name="plain", episodes=1, window=None, welfare=to_dict(MaxMin(2)), anchors=SCALE)
LUCK = np.array([0, 0.4, 0.1, 0.3, 0.2])


@pytest.fixture(autouse=True)
def no_reference(tmp_path_factory, monkeypatch):
    """One reference result stands in for them all."""
    folder = tmp_path_factory.mktemp("reference")
    store(folder, "theirs", LUCK, PLAIN)
    monkeypatch.setattr(assembly, "REFERENCE_FOLDER", folder)


@pytest.fixture(scope="module")
def reference():
    return leaderboard.report()


def test_a_small_lead_on_the_same_episodes_is_clear(tmp_path):
    store(tmp_path, "mine", LUCK + [0.01, 0.02, 0.03, 0.04, 0.05], PLAIN)
    store(tmp_path, "mine", [0.1] * 5, replace(PLAIN, name="alone"))
    files = [tmp_path / "out" / f"compared.{suffix}" for suffix in ("md", "tex", "csv")]
    frame = leaderboard.compare("Mine", "theirs", tmp_path, out=files).set_index("task")
    assert frame.index.tolist() == ["plain", "overall"] and frame.better.tolist() == ["mine"] * 2
    # The five differences have a standard error of 0.00707, and t(0.975, 4) = 2.776. Mine wins 15 of the 25 pairs.
    figures = frame.loc["plain", ["score", "other_score", "difference", "difference_low", "improvement"]]
    assert figures.tolist() == pytest.approx([0.23, 0.2, 0.03, 0.03 - 0.01963, 0.6], abs=1e-5)
    markdown, latex, rows = (file.read_text() for file in files)
    assert "+0.030 [+0.010, +0.050] | 0.60 [" in markdown
    assert r"plain & 60,000 & $\mathbf{0.230}$ & $0.200$ & $+0.030 \pm 0.020$ & 0.60 [" in latex
    assert float(next(csv.DictReader(rows.splitlines()))["difference"]) == pytest.approx(0.03)
    printed = CliRunner().invoke(main, ["compare", "theirs", "mine", str(tmp_path)]).stdout
    assert re.search(r"overall .* -0.030 \[-0.050, -0.010\] +0.40 \[.*\] +mine", printed)
    text = tables.text(leaderboard.report(tmp_path, tasks="plain"))
    assert "The best is mine (yours)" in text and "-0.030 [-0.050, -0.010]" in text
    store(tmp_path, "mine", LUCK[::-1] + 0.03, PLAIN)
    assert leaderboard.compare("mine", "theirs", tmp_path).better.tolist() == ["", ""]
    assert "No agent is clearly the best" in tables.text(leaderboard.report(tmp_path, tasks="plain"))
    assert not leaderboard.frame(tmp_path, headline=True, reference=True).is_best.any()


def test_heuristics_namesakes_failures_and_strangers(tmp_path):
    store(tmp_path, "theirs", LUCK + 0.5, PLAIN)
    store(tmp_path, NASTY[0], [0.9, None], PLAIN)
    store(tmp_path, "rule", [0.5] * 5, PLAIN, budget=0)
    store(tmp_path, "longer", [0.9] * 5, PLAIN, budget=600_000)
    assert leaderboard.compare("theirs", "theirs", tmp_path).difference[0] == pytest.approx(0.5)
    assert leaderboard.compare("theirs", "rule", tmp_path).difference[0] == pytest.approx(0.2)
    assert leaderboard.compare("rule", "longer", tmp_path).loc[0, ["budget", "better"]].tolist() == [600_000, "longer"]
    failed = leaderboard.compare(NASTY[0], "rule", tmp_path, out=tmp_path / "failed.csv")
    assert failed.difference.isna().all() and "1 of 2 seeds failed" in failed.note[1]
    assert "'=HYPERLINK" in (tmp_path / "failed.csv").read_text()
    for agent, means, budget in (("rule", [0.5], 0), ("longer", LUCK + 0.6, 600_000)):
        store(tmp_path, agent, means, replace(PLAIN, name="shared", own_episodes=False), budget)
    once = leaderboard.compare("longer", "rule", tmp_path, tasks="shared")
    assert once.difference_low[0] == pytest.approx(0.3 - 0.1963, abs=1e-4)
    for names, cause in [
        (("longer", "theirs"), "share no task at the same budget: longer ran plain for 600,000 steps"),
        (("longer", "longer"), "named twice"),
        (("longer", "there"), "unknown agent"),
    ]:
        with pytest.raises(ValueError, match=cause):
            leaderboard.compare(*names, tmp_path)


def test_a_task_is_ranked_by_its_held_out_tests(tmp_path):
    def seeds(score):
        return [SeedResult(seed, returns=[[score + luck] * 2]) for seed, luck in enumerate(LUCK)]

    known = {**SCALE, "specialist": {"entry": "ppo", "welfare": 0.8}}
    tests = [Condition(replace(PLAIN, test=name, anchors=known), ["a", "b"]) for name in ("rush", "calm")]
    for agent, (trained, rush, calm) in {"narrow": (0.6, 0, 0.2), "broad": (0.1, 0.3, 0.5)}.items():
        runs = zip(seeds(trained), seeds(rush), seeds(calm), strict=True)
        tested = [replace(own, tests={"rush": a, "calm": b}) for own, a, b in runs]
        result = Result(replace(PLAIN, has_tests=True), agent, 100, {}, ["a", "b"], {}, tested, tests=tests)
        result.write(tmp_path / f"{agent}.json")
    files = [tmp_path / "out" / name for name in ("all.md", "all.csv", "all.tex", "all.html")]
    (ranking,) = leaderboard.report(tmp_path, files, reference=False).rankings
    assert ranking.tasks == ["plain/rush", "plain/calm"] and ranking.ranked[0].agent == "broad"
    # Both tests have the same five policies, so the interval is that of one: 2.776 * 0.0707.
    assert ranking.ranked[0].headline.text() == "0.600 [0.404, 0.796]"
    frame = leaderboard.frame(tmp_path).query("agent == 'broad'").groupby(["task", "test", "counts"]).score.mean()
    expected = {("plain", "", False): 0.3, ("plain", "rush", True): 0.5, ("plain", "calm", True): 0.7}
    assert frame.to_dict() == pytest.approx(expected)
    markdown, rows, latex, html = (file.read_text() for file in files)
    assert {(row["task"], row["test"]) for row in csv.DictReader(rows.splitlines())} == {key[:2] for key in expected}
    assert all("have a headline of 0.800" in text and "plain/rush" in text for text in (markdown, latex, html))
    assert re.search(r"Specialists +\| 0.80 +\| 0.80", markdown) and "<tfoot>" in html
    compared = leaderboard.compare("broad", "narrow", tmp_path)
    assert compared.task.tolist() == ["plain", "plain/rush", "plain/calm", "overall"]
    assert compared.difference.tolist() == pytest.approx([-0.5, 0.3, 0.3, 0.1 / 3])


@pytest.mark.parametrize("by_windows", [False, True])
def test_windows_are_shown_beside_results_that_have_none(by_windows, tmp_path):
    task = replace(PLAIN, window=2, by_windows=by_windows)
    for agent, windows in {"turns": [[1, 0], [0, 1], [1, 1]], "steady": [[0.4, 0.4]] * 3}.items():
        returns = [np.average(windows, axis=0, weights=[2, 2, 1]).tolist()]
        seed = SeedResult(0, returns=returns, window_returns=[windows], lengths=[5])
        Result(task, agent, 60_000, {}, ["otters", "abalone"], {}, [seed]).write(tmp_path / f"{agent}.json")
    files = [tmp_path / "out" / name for name in ("all.md", "all.csv", "all.tex", "all.html", "windows.svg")]
    built = leaderboard.report(tmp_path, files, reference=not by_windows)
    assert built.rankings[0].ranked[0].agent == ("steady" if by_windows else "turns")
    markdown, rows, latex, html, picture = (file.read_text() for file in files)
    found = {row["agent"]: row["window_welfare"][:3] for row in csv.DictReader(rows.splitlines())}
    assert found == {"turns": "0.2", "steady": "0.4"} | ({} if by_windows else {"theirs": ""})
    head = "windows of 2 steps" if by_windows else "Over time (2 steps)"
    assert head in markdown and head in html and "plain (2 steps)" in latex and "2-step windows" in picture
    assert re.search(r"turns & (1 & )?" + (r"\$0.200" if by_windows else r"\$0.600\$ & \$0.200"), latex)
    rescored = leaderboard.frame(tmp_path, welfare="utilitarian").groupby("agent").window_welfare.first()
    assert rescored.to_dict() == pytest.approx({"turns": 0.6, "steady": 0.4})


def test_the_front_has_each_entry_and_the_exact_line(tmp_path):
    from matplotlib.figure import Figure

    task = replace(PLAIN, anchors={**SCALE, "front": [[0, 10], [3, 6]]})
    for agent, means in {"lopsided": [[9, 0], [0, 9]], "even": [[5, 4]] * 2, "weak": [[1, 1]] * 2}.items():
        store(tmp_path, agent, means, task)
    built = leaderboard.report(tmp_path, tmp_path / "front.pdf", reference=False)
    axes = Figure().subplots()
    next(figures.Figures(built).front())(axes)
    assert [line.get_xydata().tolist() for line in axes.lines] == [[[4, 9]], [[0, 9]], [[1, 2]], [[0, 10], [3, 6]]]
    assert {row.agent: kind for row, kind in built.boards[0].fronts.items()} == {"lopsided": "Pareto", "even": "Lorenz"}
    with pytest.raises(ValueError, match="needs a task that was run with a window"):
        leaderboard.report(tmp_path, tmp_path / "windows.pdf")


def test_each_track_has_one_ranking_over_the_tasks_that_count(reference):
    names = [ranking.track for ranking in reference.rankings]
    assert len(set(names)) == len(names) >= 3
    for ranking in reference.rankings:
        track = TRACKS[ranking.track]
        assert ranking.budget == track.budget and set(ranking.tasks) <= {task.title for task in track.ranked}
    assert re.search("hardly need fairness and do not count: .*species-otters", wording.method(reference.rankings[0]))


def test_the_reference_results_read_as_they_should(reference):
    boards = {board.task.name: board for board in reference.boards if not board.task.test}
    transit = boards["ingolstadt7-transit"]
    table = tables.task_table(reference, transit)
    for label, user in zip(wording.user_labels(transit), range(2), strict=True):
        waits = [np.mean([seed.extras["waiting_by_user"][user] for seed in row.seeds]) for row in transit.rows]
        assert [cell.value for cell in table.columns[label]] == pytest.approx(waits, rel=0.02)
        assert "seconds" in table.units[label]
    assert "The policy with the highest known total reward scores" in wording.about_task(boards["species-abalone"])[2]
    glossary = page.html(reference).partition('id="glossary"')[2].partition("<dialog")[0]
    assert all(part in glossary for part in ("scores over seeds and tasks", "PPO on the total reward", "new here"))
    looks = [(look.colour, look.shape, look.is_hollow) for look in figures.Figures(reference).styles.values()]
    assert len(set(looks)) == len(looks)
