"""Our team agents on an env that we did not write. MPE is in requirements-views.txt."""

from functools import partial

import numpy as np
import pytest
from mpe2 import simple_speaker_listener_v4, simple_spread_v4

import baselines


def test_ippo_learns_simple_spread():
    agent = baselines.IPPO(simple_spread_v4.parallel_env)
    (before,) = agent.evaluate(50)
    (after,) = agent.learn(40_000).evaluate(50)
    print(f"simple_spread, return of an agent: {before.mean.mean():.1f} untrained, {after.mean.mean():.1f} trained")
    assert after.mean.mean() > before.mean.mean() + 3


@pytest.mark.parametrize("name", ["IPPO", "SOTO", "FEN", "SteeredIPPO"])
@pytest.mark.parametrize("continuous", [False, True])
def test_unlike_agents_train_and_reload(name, continuous, tmp_path):
    make = partial(simple_speaker_listener_v4.parallel_env, continuous_actions=continuous)
    agent = getattr(baselines, name)(make, n_envs=2).learn(200, out=tmp_path / "run")
    ours, loaded = (one.evaluate(2)[0].returns for one in (agent, baselines.load(tmp_path / "run", env=make)))
    assert np.isfinite(ours).all() and (ours == loaded).all()
