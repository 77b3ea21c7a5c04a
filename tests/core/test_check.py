import gymnasium as gym
import numpy as np
import pytest
from gymnasium.wrappers import TransformObservation, TransformReward

import fair_envs

BUFFER = np.zeros(2)


def reused(reward):
    BUFFER[:] = reward
    return BUFFER


@pytest.mark.parametrize(
    ("change", "fault"),
    [
        (lambda reward: reward[None], "shape"),
        (lambda reward: reward + 9, "outside reward_space"),
        (lambda reward: reward * np.nan, "NaN"),
        (lambda reward: reward.sum(), "scalar"),
        (list, "not a NumPy array"),
        (reused, "reuses"),
        (lambda reward: reward * np.random.default_rng().random(), "differs between two runs"),
    ],
)
def test_a_faulty_reward_is_caught(change, fault):
    with pytest.raises(ValueError, match=fault):
        fair_envs.check_env(TransformReward(gym.make("fair/SpeciesConservation-v0", max_episode_steps=9), change))


def test_a_faulty_observation_is_caught():
    with pytest.raises(ValueError, match="observation"):
        fair_envs.check_env(TransformObservation(gym.make("fair/Taxi-v0"), lambda seen: seen + 9, None))


def test_an_env_that_we_did_not_write_passes_and_a_scalar_one_does_not():
    fair_envs.check_env("deep-sea-treasure-v0")
    with pytest.raises(ValueError, match="reward_space"):
        fair_envs.check_env("CartPole-v1")
