"""The native vector view."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from fair_envs.core.dynamics import Dynamics
from fair_envs.core.registration import build_dynamics, domain_spec
from fair_envs.core.users import Entitlements
from fair_envs.support.options import choice, whole_number
from fair_envs.views.view import RENDER_METADATA, View, joint_mask, not_started

_NEVER = 2**62


class FairVectorEnv(View, VectorEnv):
    """Many copies stepped in one call. Row i under seed s is the single env under seed s + i.

    Args:
        dynamics: The domain.
        entitlements: Each user's entitlement, in order or by name. They are scaled to sum to 1, and are equal by
            default.
        render_mode: "rgb_array" to draw frames.
        max_episode_steps: The time limit. `None` is the env's own, and -1 is none.
        autoreset_mode: What follows the end of an episode, as in Gymnasium: "NextStep", "SameStep" or "Disabled".
    """

    def __init__(
        self,
        dynamics: Dynamics,
        entitlements: Entitlements = None,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    ) -> None:
        super().__init__(dynamics, entitlements, render_mode)
        self.autoreset_mode = autoreset(autoreset_mode)
        self.metadata = {**RENDER_METADATA, "autoreset_mode": self.autoreset_mode}
        self.max_episode_steps = time_limit(max_episode_steps, dynamics)
        self.num_envs = dynamics.num_envs
        self.single_observation_space = dynamics.observation_space
        self.single_action_space = dynamics.action_space
        self.single_reward_space = self.reward_space = dynamics.reward_space
        self.observation_space = batch_space(dynamics.observation_space, self.num_envs)
        self.action_space = batch_space(dynamics.action_space, self.num_envs)
        # Deadlines on one clock, so that an ordinary step does no per-row bookkeeping.
        self._clock = 0
        self._deadlines = np.full(self.num_envs, _NEVER)
        self._first_deadline = _NEVER
        self._ended: np.ndarray | None = None

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: dict | None = None
    ) -> tuple[np.ndarray, dict]:
        """Reset every row, or those in `options["reset_mask"]`."""
        mask = reset_mask(options, self.num_envs)
        if not self._started and not mask.all():
            raise not_started()
        self._restart(mask, row_seeds(seed, self.num_envs))
        if isinstance(seed, int):
            super().reset(seed=seed)
        shares = np.tile(self._entitlements, (self.num_envs, 1))
        return self.dynamics.observe().copy(), {"entitlements": shares, "_entitlements": mask.copy()}

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict]:
        dynamics, ended, rewards = self.dynamics, self._ended, self.advance(actions)
        info: dict[str, Any] = {}
        for name, values in self._step_info().items():
            info[name] = values.copy()
            info[f"_{name}"] = np.ones(self.num_envs, bool) if ended is None else ~ended
        if ended is not None:
            rewards[ended] = 0
            self._restart(ended)
        flags = self.endings(ended, info) or (np.zeros(self.num_envs, bool), np.zeros(self.num_envs, bool))
        return dynamics.observe().copy(), rewards, *flags, info

    def advance(self, actions: Any) -> np.ndarray:
        """The first half of `step`: it checks the `actions`, moves the envs and returns their rewards.

        A trainer without autoreset may call this and then `endings` in place of `step`, and so save the infos.
        """
        if not self._started:
            raise not_started()
        checked, ended = self._actions.load(actions), self._ended
        if ended is not None and self.autoreset_mode is AutoresetMode.DISABLED:
            raise ValueError(f"rows {np.flatnonzero(ended).tolist()} have ended: reset them before the next step")
        self._clock += 1
        if ended is not None and ended.all():
            return np.zeros((self.num_envs, self.reward_dim))
        return self.dynamics.step(checked).copy()

    def action_mask(self) -> np.ndarray | None:
        """(envs, outputs): the choices allowed at the next step, with components side by side. `None` means all."""
        return joint_mask(self.dynamics)

    def endings(self, restarted: np.ndarray | None, info: dict) -> tuple[np.ndarray, np.ndarray] | None:
        """Which rows have just terminated and been truncated, or `None` if none can have.

        Rows `restarted` in this step never count. Same-step autoreset adds the last observations to `info`.
        """
        flags = self.dynamics.terminated
        if flags is None and self._clock < self._first_deadline:
            return None
        terminated = np.zeros(self.num_envs, bool) if flags is None else flags.astype(bool)
        if restarted is not None:
            terminated[restarted] = False
        truncated = self._deadlines <= self._clock
        done = terminated | truncated
        if done.any():
            self._ended = done
            if self.autoreset_mode is AutoresetMode.SAME_STEP:
                keep_last_observations(info, self.dynamics.observe(), done)
                self._restart(done)
        return terminated, truncated

    def _restart(self, mask: np.ndarray, seeds: Sequence[int | None] | None = None) -> None:
        rows = np.flatnonzero(mask)
        self._start_episodes(rows, seeds)
        self._deadlines[rows] = self._clock + (self.max_episode_steps or _NEVER)
        self._first_deadline = int(self._deadlines.min())
        if self._ended is not None:
            waiting = self._ended & ~mask
            self._ended = waiting if waiting.any() else None

    def render(self) -> Any:
        return tuple(self._frame(row) for row in range(self.num_envs))

    def close(self, **kwargs: Any) -> None:
        self._close()
        self.closed = True


def autoreset(mode: AutoresetMode | str) -> AutoresetMode:
    return AutoresetMode(choice("autoreset_mode", getattr(mode, "value", mode), [one.value for one in AutoresetMode]))


def reset_mask(options: dict | None, num_envs: int) -> np.ndarray:
    mask = np.asarray((options or {}).get("reset_mask", np.ones(num_envs, bool)))
    if mask.shape != (num_envs,) or mask.dtype != bool:
        raise ValueError(f"reset_mask must be {num_envs} booleans, got {mask.dtype} {mask.shape}")
    return mask


def keep_last_observations(info: dict, observations: np.ndarray, done: np.ndarray) -> None:
    """Add what Gymnasium's same-step autoreset reports of the episodes that it is about to restart."""
    final = np.full(len(done), None, object)
    for row in np.flatnonzero(done):
        final[row] = observations[row].copy()
    final_info = {name: values.copy() for name, values in info.items()}
    info.update(final_obs=final, _final_obs=done.copy(), final_info=final_info, _final_info=done.copy())


def time_limit(max_episode_steps: int | None, dynamics: Dynamics) -> int | None:
    """As in `gym.make`: `None` is the env's own limit, and -1 is no limit."""
    if max_episode_steps is None:
        return dynamics.horizon
    return None if max_episode_steps == -1 else whole_number("max_episode_steps", max_episode_steps, 1, 10**9)


def row_seeds(seed: Any, num_envs: int) -> Sequence[int | None] | None:
    if seed is None:
        return None
    if np.ndim(seed) == 0:
        first = whole_number("seed", seed, 0, 2**1000)
        return range(first, first + num_envs)
    if len(seed) != num_envs:
        raise ValueError(f"got {len(seed)} seeds for {num_envs} envs")
    return seed.tolist() if isinstance(seed, np.ndarray) else seed  # Gymnasium takes only Python's integers.


def make_vector_env(domain: str, num_envs: int = 1, **options: Any) -> VectorEnv:
    names = ("entitlements", "render_mode", "max_episode_steps", "autoreset_mode")
    view_options = {name: options.pop(name) for name in names if name in options}
    if view_options.get("max_episode_steps", -1) is None:  # gym.make_vec fills in the limit only if it is left out.
        view_options["max_episode_steps"] = domain_spec(domain).max_episode_steps
    return FairVectorEnv(build_dynamics(domain, num_envs, options), **view_options)
