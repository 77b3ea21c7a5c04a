import csv
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from stored_results import CONFLICT, NASTY, store

from fair_envs import leaderboard
from fair_envs.leaderboard import TASKS, TRACKS, anchors
from fair_envs.leaderboard.reporting import assembly, figures, tables
from fair_envs.leaderboard.reporting.wording import number_format
from fair_envs.leaderboard.running.experiments import PreparedTask

STORED = Path(__file__).parents[1] / "stored"


@pytest.fixture
def reference(tmp_path_factory, monkeypatch):
    """Stands in for the reference results."""
    folder = tmp_path_factory.mktemp("reference")
    for name, mean in (("species-conflict", 0.45), ("taxi", 0.5), ("traffic-north", -4)):
        task = PreparedTask(TASKS[name])
        for agent, budget in (("ppo", 60_000), ("dqn", 60_000), ("random", 0)):
            store(folder, agent, [mean, mean + 0.01] * 5, task.record, budget, task.task.facts.users)
    monkeypatch.setattr(assembly, "REFERENCE_FOLDER", folder)


def test_welfare_is_taken_per_seed_and_can_be_changed_afterwards(tmp_path):
    store(tmp_path, "lopsided", [[0.9, 0], [0, 0.9]])

    def row(**options):
        return leaderboard.report(tmp_path, reference=False, **options).boards[0].rows[0]

    assert row().welfare.value == pytest.approx(0.3)
    assert row(welfare="maxmin").welfare.value == 0
    assert row(welfare="utilitarian", entitlements={"otters": 1, "abalone": 0}).scores.tolist() == [0.9, 0]


def test_more_episodes_do_not_narrow_an_interval(tmp_path):
    for episodes in (2, 200):
        store(
            tmp_path,
            "a",
            [[0.1, 0.1], [0.2, 0.2], [0.4, 0.4]],
            replace(CONFLICT, name=f"t{episodes}", episodes=episodes),
        )
    few, many = (board.rows[0].welfare for board in leaderboard.report(tmp_path, reference=False).boards)
    assert few.high - few.low == pytest.approx(many.high - many.low)


def test_gaps_are_shown_and_budgets_are_ranked_apart(tmp_path, reference):
    floor, best = (anchors.stored()[CONFLICT.name][key]["welfare"] for key in ("floor", "best"))
    store(tmp_path, "whole", [[floor] * 2, [best] * 2])
    store(tmp_path, "flaky", [[0.6, 0.6], None])
    store(tmp_path, "longer", [[0.6, 0.6]] * 2, budget=600_000)
    store(tmp_path, "stale", [[0.6, 0.6]] * 2, replace(CONFLICT, version=0))
    (tmp_path / "cut.json").write_text('{"format": 1')
    built = leaderboard.report(tmp_path, reference=False)
    whole, flaky = built.rankings[0].standings
    assert (whole.agent, whole.mean.value, flaky.gaps) == ("whole", pytest.approx(0.5), ["species-conflict (failed)"])
    assert [[standing.agent for standing in one.standings] for one in built.rankings[1:]] == [["stale"], ["longer"]]
    for part in (
        "cut.json",
        "stale on species-conflict",
        "species-conflict (version 0)",
        "1 of 2 seeds failed: it broke",
    ):
        assert part in tables.text(built)
    assert "taxi (missing)" in tables.text(leaderboard.report(tmp_path))


def test_an_ex_post_task_is_ranked_by_single_episodes(tmp_path):
    task = replace(CONFLICT, name="turns", episodes=2, ex_post=True)
    store(tmp_path, "turns", [[[0.9, 0], [0, 0.9]]], task)
    store(tmp_path, "even", [[0.4, 0.4]], task)
    frame = leaderboard.frame(tmp_path).groupby("agent").first()
    assert frame.loc["turns", ["welfare", "ex_ante", "score"]].tolist() == pytest.approx([0.3, 0.45, 0])


@pytest.mark.parametrize(
    ("other", "gap"),
    [
        ({"config": {"rate": 2}}, "its setting rate differs"),
        ({"config": {"rate": 2, "gamma": 0.9}, "settings": {"rate": 2}}, "its setting rate differs"),
        ({"code": {"agent": "edited"}}, "its code differs"),
        ({"inputs": {"a.yaml": "2"}}, "its file a.yaml differs"),
        ({"means": [[0.5, 0.5]]}, "its number of seeds differs"),
    ],
)
def test_one_name_for_two_experiments_is_not_ranked(other, gap, tmp_path):
    same = {"means": [[0.5, 0.5]] * 2, "inputs": {"a.yaml": "1"}}
    store(tmp_path, "a", **same)
    store(tmp_path, "a", task=replace(CONFLICT, name="other"), **{**same, **other})
    (standing,) = leaderboard.report(tmp_path, reference=False).rankings[0].standings
    assert standing.gaps == [f"{gap} between tasks"]


def test_scoring_again_is_announced_and_does_not_depend_on_who_is_shown(tmp_path, reference):
    store(tmp_path, "mine", [[0.3, 0.4]])
    for welfare in ("blind", "nash"):
        scores = [leaderboard.frame(tmp_path, welfare=welfare, agents="mine", reference=on).score[0] for on in (0, 1)]
        assert scores[0] == scores[1] < 1
    built = leaderboard.report(welfare="nash", steps=60_000)
    assert re.search("scored again, with the welfare function nash.*Left out: .*traffic-north", tables.text(built))
    assert (
        built.rankings[0].title
        == f"60,000 steps, 2 of the {len(TRACKS['controller'].ranked)} tasks of the controller track"
    )


def test_filters_choose_what_is_ranked(tmp_path, reference):
    store(tmp_path, "ppo", [[0.3, 0.4]])
    built = leaderboard.report(tmp_path, tasks="Species-Conflict", agents=["PPO, dqn", "heuristics"], steps=60_000)
    (ranking,) = built.rankings
    assert {standing.key for standing in ranking.standings} == {("ppo", False), ("dqn", True)}
    assert ("random", True) in built.agents
    for wrong in ({"tasks": "taxis"}, {"agents": "pop"}, {"steps": 5}):
        with pytest.raises(ValueError, match="unknown .*; choose from"):
            leaderboard.report(tmp_path, **wrong)


def test_the_latex_table_is_one_table_with_only_a_clear_lead_in_bold(tmp_path):
    other = replace(CONFLICT, name="other")
    for agent, task, means in (("a", CONFLICT, [0.1, 0.2, 0.3]), ("b", CONFLICT, [0.4] * 3), ("a", other, [2000] * 3)):
        store(tmp_path, agent, [[mean] * 2 for mean in means], task)
    store(tmp_path, "b", [[3000, 3000], None], other)
    leaderboard.report(tmp_path, tmp_path / "table.tex", reference=False)
    latex = (tmp_path / "table.tex").read_text()
    assert (
        latex.count("begin{tabular}") == 1
        and "Agent & Seeds & species-conflict & other & Headline & Mean score & IQM" in latex
    )
    # t(0.975, 2) = 4.303, and the standard error is 0.1 / sqrt(3).
    assert r"a & 3 & $0.200 \pm 0.248$ & $2{,}000$ &" in latex
    assert r"b & 2 or 3 & $0.400$ & --$^\dagger$ & --" in latex and "mathbf" not in latex
    # This lead is far smaller, but every seed has it.
    store(tmp_path, "b", [[mean] * 2 for mean in (0.11, 0.211, 0.309)])
    leaderboard.report(tmp_path, tmp_path / "table.tex", reference=False)
    assert re.findall(r"^(\w) .*mathbf{(.*?)}", (tmp_path / "table.tex").read_text(), re.MULTILINE) == [("b", "0.210")]


def test_numbers_are_fit_for_a_paper():
    values = [-138.0, -3.02, 1.45e-17, -1e-17, 0.5]
    assert [format(value, number_format(values)) for value in values] == ["-138.00", "-3.02", "0.00", "0.00", "0.50"]
    assert format(0.000123456, number_format([0.000123456, 0])) == "0.000123"


def test_figures_draw_the_values(tmp_path):
    from matplotlib.figure import Figure

    for share in (0.2, 0.8):
        task = replace(CONFLICT, name=f"p{share}", welfare={"kind": "Utilitarian", "p": [share, 1 - share]})
        store(tmp_path, "a", [[share + shift, -5] for shift in (-0.1, 0, 0.1)], task)
    drawing = figures.Figures(leaderboard.report(tmp_path, reference=False))

    def first(panels, along=1):
        axes = Figure().subplots()
        next(panels)(axes)
        return axes.lines[0].get_xydata().astype(float), axes.collections[0].get_paths()[0].vertices[:, along]

    points, interval = first(drawing.users(), along=0)
    np.testing.assert_allclose([*points[:, 0], *interval], [0.2, -5, 0.2 - 0.2484, 0.2 + 0.2484], atol=1e-4)
    np.testing.assert_allclose(first(drawing.tradeoff())[0], [[0.2, 0.2], [0.8, 0.8]])
    points, band = first(drawing.curves())
    np.testing.assert_allclose(points, [[30_000, -1.98], [60_000, -3.96]])
    assert band.min() == pytest.approx(-3.96 - 0.2 * 0.2484, abs=1e-4)


def test_names_stay_text_in_every_output(tmp_path):
    task = replace(CONFLICT, name=NASTY[2])
    for name in NASTY:
        store(tmp_path, name, [[0.3, 0.4], [0.4, 0.4]], task, users=NASTY[:2])
    names = ["out.csv", "seeds.csv", "my-curves.csv", "out.md", "out.TEX", "users.svg", "ranking.png", "curves.pdf"]
    leaderboard.report(tmp_path, [tmp_path / name for name in names], reference=False)
    for name in names[:3]:
        rows = list(csv.DictReader((tmp_path / name).read_text().splitlines()))
        assert {row["agent"] for row in rows} == {"'" + NASTY[0], NASTY[1], NASTY[2], "a|b [c](d)", NASTY[4]}
    assert {row["user"] for row in rows} == {"'" + NASTY[0], NASTY[1]} and len(rows) == 5 * 2 * 2 * 2
    markdown, latex, svg = ((tmp_path / name).read_text() for name in names[3:6])
    assert r"a\|b \[c\](d)" in markdown and r"\<script\>" in markdown
    assert r"\textbackslash{}input\{a\} 5\% \& \$\_\#" in latex and r"\input" not in latex
    assert r"$\alpha$-" in latex and "_α-$x^$" in svg and "<script" not in svg
    assert Image.open(tmp_path / "ranking.png").width > 600
    assert (tmp_path / "curves.pdf").read_bytes().count(b"/Type /Page ") == 1


def test_agents_that_read_different_versions_of_a_file_are_named(tmp_path):
    for agent, checksum in (("a", "1"), ("b", "1"), ("c", "2")):
        store(tmp_path, agent, [[0.5, 0.5]], inputs={"late.csv": checksum})
    (problem,) = leaderboard.report(tmp_path, reference=False).problems
    assert problem == "a and c on species-conflict read different versions of late.csv"
