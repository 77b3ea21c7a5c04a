"""Files that released versions wrote."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest

from fair_envs import leaderboard
from fair_envs.leaderboard.results import _checksum, read
from fair_envs.welfare import G3F

STORED = Path(__file__).parents[1] / "stored"


def test_a_format_1_result_opens_whole():
    stored, result = json.loads((STORED / "format-1-result.json").read_text()), read(STORED / "format-1-result.json")
    assert [{key: getattr(seed, key) for key in stored["seeds"][0]} for seed in result.seeds] == stored["seeds"]
    assert all(getattr(result, key) == stored[key] for key in ("agent", "budget", "config", "users", "versions"))
    psi = result.scores()[0].welfare_function
    np.testing.assert_allclose([psi.p[0] / psi.p[1], psi.w[1] / psi.w[0]], [5, 0.8])
    assert result.task.episodes == 5 and result.task.version == 1


@pytest.mark.parametrize("name", ["format-1-result-matthew.json", *(f"format-{n}-result.json" for n in (2, 3, 4))])
def test_every_stored_figure_is_kept(name):
    stored, result = json.loads((STORED / name).read_text()), read(STORED / name)
    assert [{key: getattr(seed, key) for key in stored["seeds"][0]} for seed in result.seeds] == stored["seeds"]
    newer = result.task.own_episodes, result.seeds[0].observes
    assert newer == ((True, "local") if stored["format"] >= 3 else (False, ""))
    assert (result.config, result.settings) == (stored["config"], stored.get("settings"))


def test_a_format_5_result_keeps_its_tests_and_windows():
    stored, result = json.loads((STORED / "format-5-result.json").read_text()), read(STORED / "format-5-result.json")
    assert [asdict(seed) for seed in result.seeds] == stored["seeds"]
    assert [asdict(test) for test in result.tests] == stored["tests"] and len(result.task.training_kwargs) == 2
    trained, abalone, hungry = result.conditions()
    assert (abalone.task.title, abalone.task.welfare["p"]) == ("otters/abalone", pytest.approx([0.1, 0.9]))
    score = hungry.scores()[1]
    assert score.window_returns.shape == (2, 3, 2) and score.objective == score.window_welfare
    assert trained.command == "fair-envs run conditioned-ppo --tasks tasks.toml --steps 600 --seeds 0-1 --set epochs=2"


@pytest.mark.parametrize(
    ("name", "title", "scale"),
    [
        ("format-1-result.json", "datacenter-tiers (version 1)", (0.3286, 0.4253)),
        ("format-1-result-matthew.json", "matthew (version 1)", (0.0014, 0.0987)),
        ("format-2-result.json", "species-conflict (version 1)", (0.2244, 0.4730)),
        ("format-3-result-city.json", "ingolstadt7-transit (version 1)", (-15.5077, -1.5091)),
    ],
)
def test_an_earlier_version_is_shown_on_its_own_scale(name, title, scale):
    (board,) = leaderboard.report(STORED / name, reference=False).boards
    assert (board.title, board.track) == (title, "")
    assert (board.scale.floor, board.scale.best) == pytest.approx(scale, abs=1e-4)


def test_a_format_1_result_of_many_users_keeps_its_halving_weights(tmp_path):
    stored = json.loads((STORED / "format-1-result.json").read_text())
    del stored["checksum"]
    stored["task"] |= {"welfare_name": "g3f", "entitlements": [1] * 54}
    stored |= {"users": list(map(str, range(54))), "seeds": []}
    (tmp_path / "many.json").write_text(json.dumps({**stored, "checksum": _checksum(stored)}))
    assert read(tmp_path / "many.json").task.welfare["w"][:3] == pytest.approx([0.5, 0.25, 0.125])


def test_default_weights_follow_a_task_to_more_users_and_chosen_ones_stay():
    def ratio(function):
        weights = leaderboard.Task("crowd", "fair/RandomMDP-v0", np.ones(64), welfare=function).welfare.w
        return weights[1] / weights[0]

    assert (ratio(G3F([1, 1])), ratio(G3F([1, 1], [1, 0.8]))) == pytest.approx((0.5**0.25, 0.8))
