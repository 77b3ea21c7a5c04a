"""The data centre on real Linux queues, inside namespaces that the env makes for itself."""

import copy
import os
import signal
import time
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from processes import eventually, is_running, script

from fair_envs.envs.datacenter import kernel
from fair_envs.support.errors import SimulatorError

ID = "fair_envs:fair/DataCenter-v0"
BEST = np.array([0.5, 0.25, 0.25, 0.75] + [0.5] * 12)


@pytest.fixture
def env():
    try:
        made = gym.make(ID, simulator="kernel")
        made.reset()
    except SimulatorError as error:
        pytest.skip(str(error))
    with made:
        yield made


def settled(env, rates):
    """Mean goodput and backlogs over steps 20 to 35."""
    env.reset()
    steps = [(env.step(rates)[0][:80], env.unwrapped.dynamics.traffic[0].copy()) for _ in range(35)]
    backlogs, goodput = zip(*steps[20:], strict=True)
    return np.mean(goodput, axis=0), np.mean(backlogs, axis=0)


@pytest.mark.real_time
@pytest.mark.parametrize("rates", [0.9 * BEST, np.where(np.isin(np.arange(16), [7, 14]), 0.8, 0.1)])
def test_kernel_and_fluid_agree(env, rates):
    (goodput, backlogs), (fluid_goodput, fluid_backlogs) = settled(env, rates), settled(gym.make(ID), rates)
    np.testing.assert_allclose(goodput, fluid_goodput, atol=0.07)
    np.testing.assert_allclose(backlogs, fluid_backlogs, atol=0.05)


@pytest.mark.real_time
def test_two_envs_at_once_do_not_see_each_other(env):
    with gym.make(ID, simulator="kernel") as other:
        other.reset()
        for _ in range(4):
            busy, idle = env.step(np.ones(16))[0], other.step(np.zeros(16))[0]
        assert busy[:80].max() > 0.9 and not idle.any()
    with pytest.raises(TypeError, match="cannot be copied"):
        copy.deepcopy(env)


def test_a_starved_sender_is_an_error_and_not_a_low_score(env):
    env.step(0.5 * BEST)
    sender = env.unwrapped.dynamics.queues.workers[0].process
    sender.send_signal(signal.SIGSTOP)
    time.sleep(0.8)
    sender.send_signal(signal.SIGCONT)
    with pytest.raises(SimulatorError, match="keep a core free"):
        env.step(0.5 * BEST)
    env.reset()
    env.step(0 * BEST)


def test_it_has_its_own_network_and_dies_with_its_parent(env):
    before = Path("/proc/self/net/dev").read_text().count(":")
    with script(
        f"import time, gymnasium as gym; env = gym.make('{ID}', simulator='kernel'); env.reset(); env.step([0.1] "
        "* 16)\n"
        "print(env.unwrapped.dynamics.queues.workers[0].process.pid, flush=True); time.sleep(600)"
    ) as parent:
        child = int(parent.stdout.readline())
        try:
            assert all(
                os.readlink(f"/proc/{child}/ns/{kind}") != os.readlink(f"/proc/self/ns/{kind}")
                for kind in ("net", "user")
            )
            masks = [line.split()[7] for line in Path(f"/proc/{child}/net/route").read_text().splitlines()[1:]]
            assert set(masks) == {"FFFFFFFF"}
        finally:
            parent.kill()
    assert eventually(lambda: not is_running(child))
    assert Path("/proc/self/net/dev").read_text().count(":") == before


def test_missing_tools_get_one_line(monkeypatch):
    monkeypatch.setattr(kernel.shutil, "which", lambda *_, **__: None)
    with pytest.raises(SimulatorError, match="iproute2"):
        gym.make(ID, simulator="kernel")
