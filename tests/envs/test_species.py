import gymnasium as gym
import numpy as np
import pytest

import fair_envs
from fair_envs.envs.species import parameters as model

ID = "fair/SpeciesConservation-v0"


def always(action):
    return lambda observations: np.full(len(observations), action)


def with_otters(action):
    return lambda observations: np.where(observations[:, -1] == 0, 1, action)


def test_derived_constants():
    derived = (model.CAPACITY, model.GROWTH, model.LESLIE_GROWTH, model.START_DENSITIES[0])
    assert derived == pytest.approx((1.918552, 1.287906, 1.033752, 0.048003), abs=1e-6)


@pytest.mark.parametrize(
    ("policy", "published"),
    [
        (always(0), (0, 0.202)),
        (always(1), (0.029, 1.042)),
        (always(2), (0, 1.059)),
        (always(4), (0, 0.631)),
        (with_otters(2), (0.787, 0.577)),
        (with_otters(3), (0.549, 0.011)),
        (with_otters(4), (0.583, 0.295)),
        (fair_envs.heuristic(ID, "random"), (0.063, 0.583)),
    ],
)
def test_mean_rewards_match_the_published_environment(policy, published):
    assert fair_envs.evaluate(policy, ID, episodes=8).mean == pytest.approx(published, abs=0.015)


@pytest.mark.parametrize(("response", "density"), [("linear-3", 0.515), ("linear-4", 0.106), ("hyperbolic-1", 0.343)])
def test_year_99_matches_chades(response, density):
    envs = gym.make_vec(ID, 2000, functional_response=response, growth_noise=True)
    observations, _ = envs.reset(seed=0)
    for _ in range(99):
        observations, rewards, *_ = envs.step(with_otters(2)(observations))
    otters, abalone = np.sort(rewards, axis=0)[50:-50].mean(axis=0)
    assert (otters, abalone) == pytest.approx((3230 / 4073, density), abs=0.02)


@pytest.mark.parametrize("response", model.FUNCTIONAL_RESPONSES)
def test_no_density_is_negative_and_the_reward_is_the_state(response):
    envs = gym.make_vec(ID, 64, functional_response=response, growth_noise=True)
    observations, _ = envs.reset(seed=0)
    for year in range(400):
        observations, rewards, *_ = envs.step(with_otters(np.arange(64) % 5 if year < 300 else 2)(observations))
        assert observations in envs.observation_space
        np.testing.assert_allclose(observations[:, :-1].sum(axis=1), rewards[:, 1], atol=1e-6)


@pytest.mark.parametrize("response", [name for name in model.FUNCTIONAL_RESPONSES if "linear" not in name])
def test_saturating_otters_eat_18_a_day_at_capacity(response):
    most, power, half, saturation = model.FUNCTIONAL_RESPONSES[response]
    assert most * model.CAPACITY**power / (half + saturation * model.CAPACITY**power) == pytest.approx(18)
