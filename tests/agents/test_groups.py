"""Seeds that train in several processes give what one process gives."""

import multiprocessing
import os
import signal

import mo_gymnasium
import numpy as np
import pytest
from numpy.testing import assert_array_equal

from baselines import DQN, PPO, kernels, load
from baselines.checkpoints.saving import SHIPPED, saved_arrays
from baselines.training import groups
from fair_envs.support import forks
from fair_envs.support.cores import _limit as limit
from fair_envs.support.errors import SimulatorError
from fair_envs.welfare import G3F, Nash

pytestmark = pytest.mark.skipif(not kernels.fused(), reason="only the fused network trains apart")
SPECIES, JOBS = "fair/SpeciesConservation-v0", "fair/JobScheduling-v0"
Q = {"learning_starts": 20, "restart_every": 30}
TEAM = {"n_envs": 4, "env_kwargs": {"max_episode_steps": 30}}


@pytest.fixture
def cores(monkeypatch):
    """Sets the cores for work of any size, and returns the children that are forked from then on."""
    children, fork = [], os.fork
    monkeypatch.setattr(groups, "LEAST_WORK", 0)
    monkeypatch.setattr(groups, "_BYTES_PER_STEP", np.inf)
    monkeypatch.setattr(os, "fork", lambda: children.append(fork()) or children[-1])

    def use(count):
        monkeypatch.setattr(forks, "cores", lambda: min(count, limit.get()))
        children.clear()
        return children

    return use


def safe(function):
    function.fork_safe = True
    return function


@safe
def seldom_masked():
    env = mo_gymnasium.make("deep-sea-treasure-v0")
    env.unwrapped.action_masks = lambda: np.array([1, 1, 1, env.unwrapped.current_state[1] < 2], bool)
    return env


def assert_same(first, second):
    ours, theirs = saved_arrays(first), saved_arrays(second)
    assert ours.keys() == theirs.keys() and first.steps == second.steps
    for name in ours:
        assert_array_equal(ours[name], theirs[name], name)


@pytest.mark.parametrize(
    ("name", "env", "steps", "options"),
    [
        *((name, SPECIES, 60, Q) for name in ("DQN", "CDQN", "SteeredDQN", "WelfareQ")),
        ("CSDQN", "deep-sea-treasure-v0", 60, Q),  # Episodes end at different steps, and so do the replays.
        *((name, seldom_masked, 60, options) for name, options in (("DQN", Q), ("A2C", {"n_envs": 1}))),
        *((name, SPECIES, 400, {"welfare": Nash([1, 2])}) for name in ("A2C", "ConditionedPPO")),
        ("PPO", "fair/TrafficLight-v0", 400, {"env_kwargs": {"simulator": "fast"}, "minibatches": 2}),
        ("DualPPO", "fair/Taxi-v0", 400, {}),
        ("ERAM", "fair/DataCenter-v0", 400, {}),
        *((name, JOBS, 300, TEAM) for name in ("SteeredIPPO", "MAPPO", "SOTO", "FEN")),
        ("IPPO", JOBS, 300, {**TEAM, "share_weights": False}),
        ("Allocator", "fair/DataCenter-v0", 300, TEAM),
    ],
)
def test_any_number_of_cores_gives_the_same_run(cores, name, env, steps, options):
    agents = []
    for count in (1, 2):
        children = cores(count)
        agents.append(SHIPPED[name](env, seeds=[7, 1, 4], **options).learn(steps).learn(steps // 2))
        assert len(children) == 2 * (count - 1)
    assert_same(*agents)


@pytest.mark.parametrize("has_gpu", [False, True])
def test_reports_evaluations_stops_and_checkpoints_are_the_same(cores, monkeypatch, tmp_path, has_gpu):
    monkeypatch.setattr(groups, "_has_gpu", lambda: has_gpu)
    runs = []
    for count in (1, 3):
        children, reports, out = cores(count), [], tmp_path / str(count)
        watch = safe(lambda report, reports=reports: reports.append(report) or report.steps < 600)
        agent = PPO(SPECIES, seeds=3, env_kwargs={"max_episode_steps": 20})
        agent.learn(2000, callback=watch, eval_every=300, eval_episodes=2, out=out, save_every=0)
        assert (agent.steps, agent.interrupted) == (640, "a callback")
        assert_same(agent, load(out))
        runs.append((agent, reports))
    assert len(children) == (4 if has_gpu else 2)
    assert_same(runs[0][0], runs[1][0])
    for alone, apart in zip(runs[0][1], runs[1][1], strict=True):
        assert str(alone) == str(apart)
        assert_array_equal([*alone.losses.values(), *alone.weights.T], [*apart.losses.values(), *apart.weights.T])


def test_only_code_that_promises_is_forked(cores):
    class Own(PPO):
        pass

    class Promising(PPO):
        fork_safe = True

    class OwnWelfare(G3F):
        pass

    patched, replaced = PPO(SPECIES, seeds=2), PPO(SPECIES, seeds=2)
    patched.weights, replaced.user_weighting = np.ones_like, Nash([1, 1])
    for agent, callback, expected in [
        (Own(SPECIES, seeds=2), (), 0),
        (Promising(SPECIES, seeds=2), (), 1),
        (PPO(SPECIES, seeds=2), lambda _: None, 0),
        (PPO(SPECIES, seeds=2, welfare=OwnWelfare([1, 1])), (), 0),
        (PPO(SPECIES, seeds=2, threads=2), (), 0),
        (patched, (), 0),
        (replaced, (), 0),
    ]:
        children = cores(2)
        agent.learn(10, callback=callback)
        assert len(children) == expected


def test_slow_evaluations_are_shared(cores, monkeypatch):
    agent, returns = PPO(SPECIES, seeds=6, env_kwargs={"max_episode_steps": 20}).learn(320), []
    monkeypatch.setattr(forks, "_WORTH_SECONDS", 0)
    for count in (1, 3):
        children = cores(count)
        returns.append([score.returns for score in agent.evaluate(2)])
        assert len(children) == count - 1
    assert_array_equal(*returns)
    assert len(np.unique(returns[0], axis=0)) > 1


def test_small_work_stays_in_one_process(cores, monkeypatch):
    children = cores(2)
    monkeypatch.setattr(groups, "LEAST_WORK", 20_000)
    PPO(SPECIES, seeds=2).learn(320)
    assert not children


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_to_every_process_stops_all_seeds_at_one_step(cores, number):
    children = cores(2)
    send = safe(lambda report: report.steps == 30 and [os.kill(pid, number) for pid in (*children, os.getpid())] or 1)
    with pytest.warns(UserWarning, match="interrupted after 30 of 3,000"):
        agent = DQN(SPECIES, seeds=2, **Q).learn(3000, callback=send)
    cores(1)
    assert_same(agent, DQN(SPECIES, seeds=2, **Q).learn(3000, callback=lambda report: report.steps < 30))


def test_an_error_in_a_child_is_raised_with_its_traceback(cores):
    class Failing(PPO):
        fork_safe = True

        def weights(self, returns):
            if self.steps > 300 and 1 in self.seeds:
                raise KeyError("seed 1")
            return super().weights(returns)

    children, agent = cores(2), Failing(SPECIES, seeds=2)
    with pytest.raises(KeyError, match="seed 1") as caught:
        agent.learn(1000)
    assert "in weights" in str(caught.value.__cause__) and agent.steps == 320 and agent.normaliser.counts.min() >= 320
    with pytest.raises(ChildProcessError):
        os.waitpid(children[0], os.WNOHANG)


def test_a_killed_child_leaves_the_last_whole_state(cores, tmp_path):
    children, agent = cores(2), PPO(SPECIES, seeds=2)
    kill = safe(lambda report: report.steps < 480 or os.kill(children[0], signal.SIGKILL))
    with pytest.raises(SimulatorError, match=r"the seeds \[1\] died"):
        agent.learn(1600, callback=kill, out=tmp_path, save_every=0)
    assert agent.steps == agent.curves.steps[-1] == agent.normaliser.counts[1] == 320
    assert_same(agent, load(tmp_path))
    assert agent.learn().steps == 1600


def test_a_daemonic_child_of_the_users_can_learn_on_several_cores(cores):
    children = cores(2)
    learn = lambda: os._exit(PPO(SPECIES, seeds=2).learn(160).steps != 160 or len(children) != 2)  # noqa: E731
    process = multiprocessing.get_context("fork").Process(target=learn, daemon=True)
    process.start()
    process.join()
    assert process.exitcode == 0


def test_a_fork_that_cannot_differentiate_is_not_used(cores, monkeypatch):
    def refuse(_):
        raise RuntimeError("Unable to handle autograd's threading in combination with fork-based multiprocessing")

    cores(2)
    monkeypatch.setattr(groups, "_has_gpu", lambda: True)
    monkeypatch.setattr("torch.Tensor.backward", refuse)
    with pytest.warns(UserWarning, match="CUDA_VISIBLE_DEVICES"):
        assert PPO(SPECIES, seeds=2).learn(160).steps == 160
