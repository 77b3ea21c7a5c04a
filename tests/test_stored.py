"""Files that a release wrote must open, whole, in every later one. Never regenerate `stored/`."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from baselines import load
from baselines.checkpoints import archive
from baselines.checkpoints.saving import saved_arrays
from fair_envs.leaderboard.results import read

STORED = Path(__file__).with_name("stored")
OBSERVATIONS = np.linspace(0, 1, 88, dtype=np.float32).reshape(8, 11)


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("name", ["steered-dqn", "dual-ppo"])
def test_a_checkpoint(version, name, tmp_path):
    shutil.copytree(STORED / f"format-{version}-{name}", tmp_path / "run")
    agent = load(tmp_path / "run")
    assert (agent.seeds, agent.steps, agent.config.hidden) == ((0, 1), 600, 4)
    actions = agent.policy(1)(OBSERVATIONS)
    assert actions.tolist() == np.loadtxt(tmp_path / "run" / "actions.txt").tolist()
    assert agent.learn(100).save(tmp_path / "run").steps == 700


def test_a_migrated_run_learns_on_as_it_did_in_its_own_release():
    policy = load(STORED / "format-1-csdqn").learn(20).policy(1)
    policy(OBSERVATIONS)
    expected = np.loadtxt(STORED / "format-1-csdqn" / "values-20-steps-later.txt")
    np.testing.assert_allclose(policy.actor.values().reshape(8, -1), expected, atol=1e-3)
    assert load(STORED / "format-1-dual-ppo").config.restart_every is None


def test_a_format_1_checkpoint_keeps_its_inputs_when_it_is_saved_again(tmp_path):
    load(STORED / "format-1-fruit-tree").save(tmp_path)
    actions = load(tmp_path).policy()(np.array([[5, column] for column in range(32)]))
    assert actions.tolist() == np.loadtxt(STORED / "format-1-fruit-tree" / "actions.txt").tolist()


def test_a_format_1_result():
    result = read(STORED / "format-1-result.json")
    assert (result.task.name, result.agent) == ("datacenter-tiers", "max-min")
    assert result.scores()[0].welfare == pytest.approx(0.372, abs=5e-4)


@pytest.mark.parametrize(
    "name", ["3-steered-ippo", "4-dual-ppo", "5-soto", "5-fen", "5-eram", "6-dual-ppo", "7-steered-ippo"]
)
def test_a_checkpoint_scores_as_it_did_and_learns_on(name):
    agent = load(STORED / f"format-{name}")
    expected = np.loadtxt(STORED / f"format-{name}" / "returns.txt")
    np.testing.assert_allclose(agent.evaluate(4)[1].returns, expected, atol=1e-6)
    assert agent.learn(160).steps == 760


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("4-dual-ppo", "tried.counts", "rehearsal.counts"),
        ("3-dual-ppo", "lead", "user_weighting.lead"),
        ("5-eram", "tilt", "user_weighting.tilt"),
        ("5-eram", "recent", "return_estimate.rates"),
        ("5-dqn", "replay.visits", "novelty_visits.table"),
    ],
)
def test_arrays_that_moved_into_parts_are_not_lost(name, old, new):
    stored = archive.read(STORED / f"format-{name}")[1][old]
    assert stored.any() and np.array_equal(saved_arrays(load(STORED / f"format-{name}"))[new], stored)


def test_an_earlier_actor_critic_goes_on_without_what_its_format_lacked():
    config = load(STORED / "format-3-dual-ppo").config
    assert (config.barrier, config.rehearsals, config.steering_steps) == (0, 0, 0)


def test_an_earlier_q_learner_goes_on_without_what_its_format_lacked():
    config = load(STORED / "format-3-steered-dqn").config
    assert (config.centring, config.cut_sums) == (0, False)


@pytest.mark.parametrize(("version", "jam_scale", "clip_values"), [(4, 1, False), (5, 4, True)])
def test_a_junctions_actor_sees_what_it_was_trained_on(version, jam_scale, clip_values):
    agent = load(STORED / f"format-{version}-a2c")
    policy = agent.policy(1)
    policy(np.linspace(0, 1, 28 * 32, dtype=np.float32).reshape(32, 28))
    expected = np.loadtxt(STORED / f"format-{version}-a2c" / "logits.txt")
    np.testing.assert_allclose(policy.actor.memory.step(policy.actor.inputs)[0], expected, atol=1e-5)
    assert (agent.config.jam_scale, agent.config.clip_values) == (jam_scale, clip_values)
    assert agent.learn(100).steps == 700
