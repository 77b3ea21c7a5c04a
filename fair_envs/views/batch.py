"""Any MO-Gymnasium env as a batch, for trainers and for scoring."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import concatenate, create_empty_array

from fair_envs.core.registration import is_domain
from fair_envs.core.users import anonymous_users, normalise_entitlements
from fair_envs.views.vector import row_seeds
from fair_envs.views.view import View

EnvSource = str | Callable[..., gym.Env]

SCALAR_REWARD = (
    "the env gives a scalar reward, so its users cannot be told apart: "
    "use an MO-Gymnasium env, without LinearReward or any other wrapper that sums the reward"
)


@dataclass(frozen=True)
class EnvFacts:
    """What an agent or a score needs to know about an env."""

    observation_space: spaces.Space
    action_space: spaces.Space
    reward_space: spaces.Box
    users: tuple[str, ...]
    entitlements: np.ndarray
    criterion: str
    max_parallel: int
    can_jam: bool


def make_one(env: EnvSource, env_kwargs: Mapping[str, Any] | None = None) -> gym.Env:
    options = dict(env_kwargs or {})
    if is_domain(env):
        return gym.make(str(env), **options)
    if isinstance(env, str):
        import mo_gymnasium

        try:
            return mo_gymnasium.make(env, **options)
        except TypeError as error:  # An option that the env does not take.
            raise ValueError(f"{env}: {error}") from error
    if not callable(env):
        raise ValueError(f"env must be an id or a function that makes a new env, not {env!r}")
    return env(**options)


def describe(env: EnvSource, env_kwargs: Mapping[str, Any] | None = None) -> EnvFacts:
    with closing(make_one(env, env_kwargs)) as made:
        if not made.has_wrapper_attr("reward_space"):
            raise ValueError(SCALAR_REWARD)
        reward_space, inner = made.get_wrapper_attr("reward_space"), made.unwrapped
        users = tuple(getattr(inner, "users", ()))
        if len(users) != reward_space.shape[0]:
            users, shares = anonymous_users(reward_space.shape[0]), None
        else:
            shares = getattr(inner, "entitlements", None)
        return EnvFacts(
            made.observation_space,
            made.action_space,
            reward_space,
            users,
            normalise_entitlements(shares, users),
            criterion="average" if isinstance(inner, View) else "total",
            max_parallel=inner.dynamics.max_parallel if isinstance(inner, View) else 16,
            can_jam=bool(getattr(inner, "can_jam", False)),
        )


def make_batch(env: EnvSource, num_envs: int, env_kwargs: Mapping[str, Any] | None = None) -> VectorEnv:
    """A vector env without autoreset: the caller sees true last observations and resets by mask."""
    if hasattr(env, "make_batch"):  # The leaderboard's envs, which count their steps.
        return env.make_batch(num_envs)
    if is_domain(env):
        return gym.make_vec(str(env), num_envs, autoreset_mode=AutoresetMode.DISABLED, **(env_kwargs or {}))
    return EnvList([make_one(env, env_kwargs) for _ in range(num_envs)])


class EnvList(VectorEnv):
    """Separate envs stepped in a loop. Gymnasium's own sync vector env rejects vector rewards."""

    metadata = {"autoreset_mode": AutoresetMode.DISABLED}

    def __init__(self, envs: Sequence[gym.Env]) -> None:
        self.envs, self.num_envs = envs, len(envs)
        self.single_observation_space = envs[0].observation_space
        self.single_action_space = envs[0].action_space
        self._reward_shape = envs[0].get_wrapper_attr("reward_space").shape
        self._observations: list[Any] = [None] * len(envs)
        self.endless = bool(getattr(envs[0].unwrapped, "endless", False))

    def reset(self, *, seed: Any = None, options: dict | None = None) -> tuple[Any, dict]:
        seeds = row_seeds(seed, self.num_envs) or [None] * self.num_envs
        for row in np.flatnonzero((options or {}).get("reset_mask", [True] * self.num_envs)).tolist():
            self._observations[row], _ = self.envs[row].reset(seed=seeds[row])
        return self._stacked(), {}

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict]:
        if len(actions) != self.num_envs:
            raise ValueError(f"got {len(actions)} actions for {self.num_envs} envs")
        rewards = np.empty((self.num_envs, *self._reward_shape))
        terminated, truncated = np.empty(self.num_envs, bool), np.empty(self.num_envs, bool)
        jammed = np.empty(self.num_envs, bool)
        for row, env in enumerate(self.envs):
            self._observations[row], reward, terminated[row], truncated[row], info = env.step(actions[row])
            jammed[row] = info.get("jammed", False)
            shape = np.shape(reward)  # type: ignore[call-overload]
            if shape != self._reward_shape:
                mismatch = f"the env's reward has shape {shape}, but its reward_space has {self._reward_shape}"
                raise ValueError(mismatch if shape else SCALAR_REWARD)
            rewards[row] = reward
        if not np.isfinite(rewards).all():
            raise ValueError("the env gave a reward that is NaN or infinite")
        return self._stacked(), rewards, terminated, truncated, {"jammed": jammed}

    def _stacked(self) -> Any:
        space = self.single_observation_space
        if space.shape is not None:
            return np.array(self._observations, space.dtype)
        empty: Any = create_empty_array(space, self.num_envs)
        return concatenate(space, self._observations, empty)

    def close_extras(self, **kwargs: Any) -> None:
        for env in self.envs:
            env.close()
