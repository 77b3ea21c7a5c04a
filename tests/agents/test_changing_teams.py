"""Teams whose agents arrive, leave and have masks."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch
from comings_and_goings import Shift, Visitors, VisitorsWithState
from numpy.testing import assert_allclose, assert_array_equal

from baselines import FEN, IPPO, MAPPO, SOTO, SteeredIPPO
from fair_envs.welfare import Utilitarian

SMALL = {"n_envs": 2, "rollout_steps": 30, "minibatches": 2, "epochs": 1, "hidden": 16}


@pytest.mark.parametrize(
    ("algorithm", "kind", "masks", "alike"),
    [
        (IPPO, "MultiDiscrete", "observation", False),
        (IPPO, "MultiBinary", "info", False),
        (MAPPO, "MultiDiscrete", "info", True),
        (SteeredIPPO, "MultiBinary", "observation", True),
        (SOTO, "MultiDiscrete", "info", False),
        (FEN, "Discrete", "observation", False),
    ],
)
def test_no_masked_action_is_sent_in_training_or_scoring(algorithm, kind, masks, alike):
    agent = algorithm(partial(VisitorsWithState, kind, masks, alike=alike, untidy=not alike), **SMALL).learn(120)
    assert all(np.isfinite(network.array()).all() for network in agent.networks.values())
    assert agent.evaluate(3)[0].mean.sum() > 0


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("share_weights", [False, True])
def test_advantages_are_those_of_each_stay_alone(seed, share_weights):
    agent = IPPO(partial(Visitors, alike=True), seeds=[seed], share_weights=share_weights, gae_lambda=0.7, **SMALL)
    gamma, (centre, factor) = agent.config.gamma, agent.learn(60).normaliser.scaling.copy().swapaxes(0, 1)
    envs = agent.open_envs()
    rollout = agent.collector(envs).collect(40, agent)
    by_row = agent.advantages(rollout).numpy().reshape(len(agent.learners), 40, -1).mT.reshape(-1, 40)
    found, endings = envs.episodes.to_envs(by_row), set()

    def value(index, seen):
        learner, features = index * (not share_weights), np.append(seen, np.eye(4)[index] if share_weights else [])
        return agent.critic.predict(np.float32((features - centre) * factor).clip(-10, 10)[:, None])[learner, 0, 0]

    for row, env in enumerate(envs.batch.unwrapped.envs):
        for index, name in enumerate(env.outside.names):
            expected = []
            for stay in (life for who, life in env.outside.env.lives if who == name):
                errors = [
                    reward + gamma * value(index, after) * (not ended) - value(index, before)
                    for before, reward, after, ended, _ in stay
                ]
                expected += [np.polyval(errors[step:][::-1], gamma * 0.7) for step in range(len(stay))]
                endings.update(step[3:] for step in stay)
            assert_allclose(found[row, index][found[row, index] != 0], expected, atol=1e-3)
    assert {(True, False), (False, True)} <= endings


def test_absent_agents_change_neither_the_loss_nor_the_scales():
    agent = IPPO(partial(Visitors, alike=True), **SMALL)
    envs = agent.open_envs()
    rollout = agent.collector(envs).collect(40, agent)
    paid = [step[1] for env in envs.batch.unwrapped.envs for _, life in env.outside.env.lives for step in life]
    assert agent.normaliser.counts[0] == rollout.present.sum() == len(paid) < 200
    assert_allclose([agent.scale.sums[0, 0], agent.scale.deviation[0]], [np.mean(paid), np.std(paid)])
    noise = (1 - rollout.present[..., None]) * torch.rand(1, 320, 1, generator=torch.Generator().manual_seed(0))
    changed = replace(rollout, **{name: getattr(rollout, name) + noise for name in ("inputs", "rewards", "values")})
    batches = [replace(agent.to_batch(one, envs.episodes), present=rollout.present) for one in (rollout, changed)]
    assert_array_equal(*(agent.loss(batch).detach() for batch in batches))


@pytest.mark.parametrize(
    ("algorithm", "settings", "pay", "low", "high"),
    [
        (IPPO, {}, (1, 3, 1), 19.5, 22),
        (IPPO, {}, (-1, -3, -1), -3.5, -3),
        (SOTO, {}, (1, 3, 1), 19.5, 22),
        (SOTO, {}, (-1, -3, -1), -3.5, -3),
        (MAPPO, {}, (1, 3, -5), 19.5, 22),
        (SteeredIPPO, {"team_share": 250}, (1, 3, -5), 19.5, 22),
    ],
)
def test_an_agent_leaves_only_if_that_pays(algorithm, settings, pay, low, high):
    small = {"n_envs": 4, "rollout_steps": 10, "minibatches": 1, "hidden": 16, "welfare": Utilitarian([1, 1])}
    agent = algorithm(partial(Shift, *pay), gamma=0.9, learning_rate=0.02, **small, **settings).learn(2400)
    assert low <= agent.evaluate(8)[0].mean[0] <= high
