import csv
import os
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from fair_envs import leaderboard
from fair_envs.leaderboard import TASKS, anchors, retune
from fair_envs.leaderboard.report import tables
from fair_envs.leaderboard.results import REFERENCE_FOLDER, Result, SeedResult, file_name

CONFLICT = TASKS["species-conflict"]
NASTY = ['=HYPERLINK("x")', "<script>document.title='run'</script><img src=x>", r"\input{a} 5% & $_#", "a|b\n[c](d)"]


def store(folder, agent, means, task=CONFLICT, budget=60_000):
    """One seed for each mean. `None` is a seed that failed."""
    seeds = [
        SeedResult(seed, error="it broke")
        if mean is None
        else SeedResult(seed, returns=[mean] * task.episodes, curve_steps=[9], curve_rewards=[mean])
        for seed, mean in enumerate(means)
    ]
    Result(task, agent, budget, {}, ["otters", "abalone"], {}, seeds).write(
        folder / file_name(task.name, agent, budget)
    )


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


def test_gaps_are_shown_and_budgets_are_ranked_apart(tmp_path):
    floor, best = (anchors.stored()[CONFLICT.name][key]["welfare"] for key in ("floor", "best"))
    store(tmp_path, "whole", [[floor] * 2, [best] * 2])
    store(tmp_path, "flaky", [[0.6, 0.6], None])
    store(tmp_path, "longer", [[0.6, 0.6]] * 2, budget=600_000)
    store(tmp_path, "stale", [[0.6, 0.6]] * 2, replace(CONFLICT, version=0))
    (tmp_path / "cut.json").write_text('{"format": 1')
    built = leaderboard.report(tmp_path, reference=False)
    whole, flaky = built.rankings[0].standings
    assert (whole.agent, whole.mean.value, flaky.gaps) == ("whole", pytest.approx(0.5), ["species-conflict (failed)"])
    assert [standing.agent for standing in built.rankings[1].standings] == ["longer"]
    for part in ("cut.json", "stale on species-conflict", "1 of 2 seeds failed: it broke"):
        assert part in tables.text(built)
    assert "taxi (missing)" in tables.text(leaderboard.report(tmp_path))


def test_names_stay_text_in_every_table(tmp_path):
    for name in NASTY:
        store(tmp_path, name, [[0.3, 0.4], [0.4, 0.4]])
    leaderboard.report(tmp_path, [tmp_path / f"out.{kind}" for kind in ("csv", "md", "TEX")], reference=False)
    agents = {row["agent"] for row in csv.DictReader((tmp_path / "out.csv").read_text().splitlines())}
    assert agents == {"'" + NASTY[0], *NASTY[1:3], "a|b [c](d)"}
    markdown, latex = (tmp_path / "out.md").read_text(), (tmp_path / "out.TEX").read_text()
    assert r"a\|b \[c\](d)" in markdown and r"\<script\>" in markdown
    assert r"\textbackslash{}input\{a\} 5\% \& \$\_\#" in latex and r"\input" not in latex


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_in_a_browser(tmp_path):
    for name in NASTY:
        store(tmp_path, name, [[0.3, 0.4], [0.4, 0.4]])
    leaderboard.report(tmp_path, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert "http" not in page.replace("http-equiv", "")
    # Without the page's own policy, so that only the escaping keeps the names inert.
    (tmp_path / "page.html").write_text(page.replace("Content-Security-Policy", "none"))
    (tmp_path / "phone.html").write_text(
        '<iframe src="page.html" width="375" onload="const page = contentDocument; document.body.textContent = ['
        "page.title, page.querySelectorAll('script, img').length, page.body.innerText.includes('<img src=x>'),"
        "page.documentElement.scrollWidth <= 375, page.querySelectorAll('polyline').length > 50]\"></iframe>"
    )
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync"
    flags += " --allow-file-access-from-files --dump-dom" + " --no-sandbox" * (os.geteuid() == 0)
    browser = [
        "chromium",
        *flags.split(),
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={tmp_path / 'profile'}",
    ]
    shown = subprocess.run(
        [*browser, (tmp_path / "phone.html").as_uri()], capture_output=True, text=True, timeout=120
    ).stdout
    assert "fair-envs leaderboard,0,true,true,true" in shown


def test_the_reference_results_are_whole_and_current():
    from fair_envs.leaderboard.entries import registered, resolve

    results, problems = leaderboard.read_folder(REFERENCE_FOLDER)
    assert not problems and not any(result.failures for result in results)
    assert not leaderboard.report().problems
    trained = [result for result in results if result.budget]
    configs = {name: resolve(name, None, {})[0].config for name in registered()}
    assert all(result.config == configs[result.agent] and len(result.seeds) == 10 for result in trained)
    assert len(trained) == 6 * 8 + 7 * 11 * 2


@pytest.mark.parametrize(("task", "agent"), [("random-mdp", "ppo"), ("species-conflict", "a2c")])
def test_a_rerun_lands_inside_the_reference_interval(task, agent, tmp_path):
    leaderboard.run(agent, task, out=tmp_path)
    (board,) = (board for board in leaderboard.report(tmp_path).boards if board.task.name == task)
    rows = {row.is_reference: row.welfare for row in board.rows if (row.agent, row.budget) == (agent, 60_000)}
    # Another processor rounds differently, which makes the rerun an independent sample.
    assert rows[True].low <= rows[False].high and rows[False].low <= rows[True].high


@pytest.mark.parametrize("name", ["taxi", "random-mdp", "datacenter-tiers", "datacenter-paper"])
def test_exact_anchors_match_the_code(name):
    fresh, kept = retune.compute(TASKS[name]), anchors.stored()[name]
    np.testing.assert_allclose(
        *([anchor[key]["welfare"] for key in ("floor", "best")] for anchor in (fresh, kept)), atol=1e-6
    )
