"""The Gymnasium view: a batch of one."""

import sys
from typing import Any

import gymnasium as gym
import numpy as np

from fair_envs.core.dynamics import Dynamics
from fair_envs.core.registration import build_dynamics
from fair_envs.core.users import Entitlements
from fair_envs.views.view import RENDER_METADATA, View, first_row, not_started


class FairEnv(View, gym.Env):
    """An MO-Gymnasium env whose reward has one component for each of `users`.

    Args:
        dynamics: The domain.
        entitlements: Each user's entitlement, in order or by name. They are scaled to sum to 1, and are equal by
            default.
        render_mode: "rgb_array" to draw frames.
    """

    metadata = RENDER_METADATA

    def __init__(self, dynamics: Dynamics, entitlements: Entitlements = None, render_mode: str | None = None) -> None:
        super().__init__(dynamics, entitlements, render_mode)
        self.observation_space = dynamics.observation_space
        self.action_space = dynamics.action_space
        self.reward_space = dynamics.reward_space

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        self._start_episodes(self._all_rows, [seed])
        super().reset(seed=None if seed is None else int(seed))
        return self.dynamics.observe()[0].copy(), {"entitlements": self._entitlements.copy()}

    def step(self, action: Any) -> tuple[np.ndarray, Any, bool, bool, dict]:
        if not self._started:
            raise not_started()
        dynamics = self.dynamics
        reward = dynamics.step(self._actions.load_one(action))[0].copy()
        terminated = dynamics.terminated is not None and bool(dynamics.terminated[0])
        info = self._step_info()
        return dynamics.observe()[0].copy(), reward, terminated, False, first_row(info) if info else {}

    def render(self) -> Any:
        return self._frame(0)

    def close(self) -> None:
        self._close()


def make_env(domain: str, entitlements: Any = None, render_mode: str | None = None, **options: Any) -> gym.Env:
    env = FairEnv(build_dynamics(domain, 1, options), entitlements, render_mode)
    # A scenario can set its own length, which no registered limit could know. gym.make tells an env nothing of the
    # limit that it is about to apply, so read it from its frame. Otherwise the scenario's could override it.
    making = sys._getframe(1).f_locals
    limits = making.get("max_episode_steps"), making.get("env_spec", gym.spec(domain)).max_episode_steps
    if env.dynamics.horizon and limits == (None, None):
        return gym.wrappers.TimeLimit(env, env.dynamics.horizon)
    return env


# gym.make reads this to offer render_mode="human" and "rgb_array_list" through its own wrappers.
make_env.metadata = {"render_modes": ["rgb_array"]}  # type: ignore[attr-defined]
