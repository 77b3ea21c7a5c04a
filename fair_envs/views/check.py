"""An executable form of the env contract, for the vector rewards that Gymnasium's checker ignores."""

import copy
from contextlib import closing
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.utils.env_checker import data_equivalence

from fair_envs.core.users import normalise_entitlements
from fair_envs.views.batch import SCALAR_REWARD, make_one
from fair_envs.views.env_masks import EnvMasks


def check_env(env: gym.Env | str, *, episodes: int = 3, max_steps: int = 2_000) -> None:
    """Play seeded random episodes twice, and raise a `ValueError` that names the first fault.

    Args:
        env: An env, or its id.
        episodes: How many to play.
        max_steps: The most steps in each.
    """
    if isinstance(env, str):
        with closing(make_one(env)) as made:
            return check_env(made, episodes=episodes, max_steps=max_steps)
    _check_users(env.unwrapped)
    first = _play(env, episodes, max_steps)
    if env.spec and env.spec.nondeterministic:
        return None
    for episode, pair in enumerate(zip(first, _play(env, episodes, max_steps), strict=True)):
        _require(data_equivalence(*pair, exact=True), f"episode {episode} differs between two runs of one seed")
    return None


def _require(condition: Any, fault: str) -> None:
    if not condition:
        raise ValueError(fault)


def _check_users(env: Any) -> None:
    space: Any = getattr(env, "reward_space", None)
    _require(isinstance(space, spaces.Box) and len(space.shape) == 1, "reward_space must be a Box of shape (D,)")
    size = space.shape[0]
    _require(getattr(env, "reward_dim", size) == size, f"reward_dim must be {size}, as in reward_space")
    if hasattr(env, "users"):
        _require(len(env.users) == len(set(env.users)) == size, f"users must be {size} different names")
        shares = getattr(env, "entitlements", None)
        clean = normalise_entitlements(shares, env.users)
        _require(shares is None or np.allclose(shares, clean), "entitlements must sum to 1")


def _play(env: gym.Env, episodes: int, max_steps: int) -> list[list]:
    env.action_space.seed(0)
    record, masks = [], EnvMasks(env)
    for episode in range(episodes):
        observation, info = env.reset(seed=0 if episode == 0 else None)
        _check_observation(env, observation, f"the reset of episode {episode}")
        steps, before = [copy.deepcopy(observation)], {"observation": observation, "info": info}
        for step in range(max_steps):
            observation, reward, terminated, truncated, info = env.step(masks.sample(observation, info))
            place = f"step {step} of episode {episode}"
            _check_observation(env, observation, place)
            _check_reward(env, reward, place)
            _require(np.asarray([terminated, truncated]).dtype == bool, f"the end flags at {place} are not bool")
            _require(isinstance(info, dict), f"the info at {place} is not a dict")
            now = {"observation": observation, "reward": reward, "info": info}
            for name, old in before.items():
                _require(not _shared(old, now[name]), f"the {name} at {place} reuses the previous one's memory")
            steps.append(copy.deepcopy((observation, reward, terminated, truncated)))
            before = now
            if terminated or truncated:
                break
        record.append(steps)
    return record


def _check_observation(env: gym.Env, observation: Any, place: str) -> None:
    space = env.observation_space
    _require(observation in space, f"the observation at {place} is NaN or outside observation_space")


def _check_reward(env: gym.Env, reward: Any, place: str) -> None:
    space = env.get_wrapper_attr("reward_space")
    _require(np.ndim(reward) > 0, SCALAR_REWARD)
    _require(isinstance(reward, np.ndarray), f"the reward at {place} is not a NumPy array")
    _require(reward.shape == space.shape, f"the reward at {place} has shape {reward.shape}, not {space.shape}")
    _require(np.isfinite(reward).all(), f"the reward at {place} is NaN or infinite")
    slack = 1e-6 * (1 + np.abs(reward))
    if ((reward < space.low - slack) | (reward > space.high + slack)).any():
        raise ValueError(f"the reward at {place}, {reward}, is outside reward_space {space}")


def _shared(old: Any, new: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return old is new or any(_shared(old[key], new[key]) for key in old.keys() & new.keys())
    return isinstance(old, np.ndarray) and isinstance(new, np.ndarray) and np.shares_memory(old, new)
