"""Any MO-Gymnasium env as a batch, for trainers and for scoring."""

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space, concatenate, create_empty_array

from fair_envs.core.dynamics import Dynamics
from fair_envs.core.registration import MAX_ENVS, find_env, is_domain
from fair_envs.core.users import anonymous_users, normalise_entitlements
from fair_envs.support.options import whole_number
from fair_envs.views.actions import OutsideActions
from fair_envs.views.env_masks import EnvMasks
from fair_envs.views.outside_teams import OutsideTeamEnv
from fair_envs.views.vector import reset_mask, row_seeds
from fair_envs.views.view import View

EnvSource = str | Callable[..., Any]
"""An id, or a function that makes an MO-Gymnasium env or a PettingZoo `ParallelEnv`."""

SCALAR_REWARD = (
    "the env gives a scalar reward, so its users cannot be told apart: "
    "use an MO-Gymnasium env, without LinearReward or any other wrapper that sums the reward"
)
_SEED_RANGE = "Scoring and training use seeds below 2**31: if it takes fewer, reduce the seed in its reset."
_ONE_LIBSUMO = (
    "the env runs on libsumo, which holds one simulation in a process, so two copies of it would disturb each other. "
    "Let it use TraCI (for sumo-rl, unset LIBSUMO_AS_TRACI), or set max_parallel = 1 on the unwrapped env and train "
    "one seed without eval_every"
)
_DECLARED = ("criterion", "max_parallel", "ex_post", "description", "has_optimum")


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
    ex_post: bool = False
    description: str = ""
    has_optimum: bool = False
    files: tuple[str, ...] = ()
    num_agents: int = 1
    gamma: float = 0.99
    """The discount of the criterion "discounted"."""


def make_one(env: EnvSource, env_kwargs: Mapping[str, Any] | None = None) -> gym.Env:
    env, options = find_env(env), dict(env_kwargs or {})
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
    made = env(**options)
    if not isinstance(made, gym.Env) and (hasattr(made, "possible_agents") or hasattr(type(made), "max_num_agents")):
        if hasattr(made, "agent_iter"):
            raise ValueError(
                "a turn-based PettingZoo env cannot be batched: give the function that makes its parallel_env"
            )
        return OutsideTeamEnv(made)
    return made


def describe(env: EnvSource, env_kwargs: Mapping[str, Any] | None = None) -> EnvFacts:
    with closing(make_one(env, env_kwargs)) as made:
        return facts_of(made)


def facts_of(env: gym.Env) -> EnvFacts:
    inner = env.unwrapped
    declared: dict[str, Any] = {"criterion": "total", "max_parallel": 16}
    if isinstance(inner, View):
        declared = {name: getattr(inner.dynamics, name) for name in _DECLARED}
        declared |= {"files": tuple(map(str, inner.dynamics.files)), "num_agents": len(inner.dynamics.team.names)}
    declared["max_parallel"] = _max_copies(env) or declared["max_parallel"]
    can_jam = bool(getattr(inner, "can_jam", False))
    return EnvFacts(env.observation_space, env.action_space, *_users(env), can_jam=can_jam, **declared)


def _core(env: gym.Env) -> Any:
    """The Gymnasium or PettingZoo env beneath all wrappers."""
    inner = env.unwrapped
    return inner.outside.env.unwrapped if isinstance(inner, OutsideTeamEnv) else inner


def _max_copies(env: gym.Env) -> int | None:
    """An outside env's `max_parallel`: how many copies of it can run in one process."""
    most = getattr(_core(env), "max_parallel", None) if is_outside(env) else None
    return None if most is None else whole_number("the env's max_parallel", most, 1, MAX_ENVS)


def _users(env: gym.Env) -> tuple[spaces.Box, tuple[str, ...], np.ndarray]:
    """The reward space, the users and their entitlements."""
    if not env.has_wrapper_attr("reward_space"):
        raise ValueError(SCALAR_REWARD)
    reward_space, users = env.get_wrapper_attr("reward_space"), tuple(getattr(env.unwrapped, "users", ()))
    if len(users) != reward_space.shape[0]:
        users, shares = anonymous_users(reward_space.shape[0]), None
    else:
        shares = getattr(env.unwrapped, "entitlements", None)
    return reward_space, users, normalise_entitlements(shares, users)


def make_batch(
    env: EnvSource,
    num_envs: int,
    env_kwargs: Mapping[str, Any] | None = None,
    autoreset_mode: AutoresetMode = AutoresetMode.DISABLED,
) -> VectorEnv:
    """A vector env, by default without autoreset: the caller sees true last observations and resets by mask."""
    if hasattr(env, "make_batch"):  # The leaderboard's envs, which count their steps.
        return env.make_batch(num_envs) if autoreset_mode is AutoresetMode.DISABLED else env.make_vec(num_envs)  # type: ignore[union-attr]
    if is_domain(env := find_env(env)):
        return gym.make_vec(str(env), num_envs, autoreset_mode=autoreset_mode, **(env_kwargs or {}))
    count = whole_number("num_envs", num_envs, 1, MAX_ENVS)
    return EnvList([make_one(env, env_kwargs) for _ in range(count)], autoreset_mode)


def dynamics_of(envs: VectorEnv) -> list[Dynamics]:
    """The `Dynamics` beneath a batch: one for a native vector env, one a row for a list, and none for other envs."""
    inner: Any = envs.unwrapped
    views = [env.unwrapped for env in getattr(inner, "envs", [inner])]
    return [view.dynamics for view in views if isinstance(view, View)]


def episode_extras(envs: VectorEnv, rows: np.ndarray) -> dict[str, np.ndarray]:
    found = dynamics_of(envs)
    if len(found) <= 1:
        return found[0].extras(rows) if found else {}
    each = [found[row].extras(np.zeros(1, np.int64)) for row in rows]
    return {name: np.concatenate([figures[name] for figures in each]) for name in each[0]}


def batch_mask(envs: VectorEnv) -> np.ndarray | None:
    """The `action_mask()` of the batch beneath any wrappers, or `None` if it has none."""
    inner: Any = envs.unwrapped
    return inner.action_mask() if hasattr(inner, "action_mask") else None


def is_outside(env: gym.Env) -> bool:
    """Whether no registered domain runs beneath this env."""
    return not isinstance(_core(env), View)


def is_outside_team(env: gym.Env) -> bool:
    return isinstance(env, OutsideTeamEnv) and is_outside(env)


def _libsumo_runs() -> bool:
    return "libsumo" in sys.modules and sys.modules["libsumo"].simulation.isLoaded()


class EnvList(VectorEnv):
    """Separate envs stepped in a loop. Gymnasium's own sync vector env rejects vector rewards."""

    def __init__(self, envs: Sequence[gym.Env], autoreset_mode: AutoresetMode = AutoresetMode.DISABLED) -> None:
        if autoreset_mode is AutoresetMode.SAME_STEP:
            raise ValueError("a list of envs has next-step autoreset or none")
        if len({id(_core(env)) for env in envs}) < len(envs):
            raise ValueError("the function returns the same env every time, but it must make a new one")
        if len(envs) > (most := _max_copies(envs[0]) or MAX_ENVS):
            raise ValueError(
                f"the env's max_parallel is {most}, but the seeds and envs need {len(envs)} copies at once"
            )
        self.envs, self.num_envs, self.metadata = envs, len(envs), {"autoreset_mode": autoreset_mode}
        first, inner = envs[0], envs[0].unwrapped
        self.single_observation_space, self.single_action_space = first.observation_space, first.action_space
        self.observation_space = batch_space(first.observation_space, self.num_envs)
        self.action_space = batch_space(first.action_space, self.num_envs)
        self.single_reward_space, self.users, self.entitlements = _users(first)
        self.reward_space, self._reward_shape = self.single_reward_space, self.single_reward_space.shape
        self.endless, self.can_jam = (bool(getattr(inner, name, False)) for name in ("endless", "can_jam"))
        checks_itself = isinstance(inner, View) and first.action_space is inner.action_space
        self._actions = None if checks_itself else OutsideActions(first.action_space, self.num_envs)
        self._masks = [EnvMasks(env) for env in envs]
        self._observations: list[Any] = [None] * len(envs)
        self._infos: list[Any] = [None] * len(envs)
        self._to_restart = np.zeros(self.num_envs, bool)
        self._is_outside, self._holds_libsumo = is_outside(first), False

    def reset(self, *, seed: Any = None, options: dict | None = None) -> tuple[Any, dict]:
        seeds = row_seeds(seed, self.num_envs) or [None] * self.num_envs
        for row in np.flatnonzero(reset_mask(options, self.num_envs)).tolist():
            is_free = self._is_outside and not _libsumo_runs()
            try:
                self._observations[row], self._infos[row] = self.envs[row].reset(seed=seeds[row])
            except Exception as error:
                if seeds[row] is not None:
                    error.add_note(f"The env was reset with seed={seeds[row]}. {_SEED_RANGE}")
                raise
            self._to_restart[row] = False
            self._holds_libsumo |= is_free and _libsumo_runs()
            if self._holds_libsumo and self.num_envs > 1:
                raise ValueError(_ONE_LIBSUMO)
        return self._stacked(), {}

    def step(self, actions: Any) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray, dict]:
        actions = self._actions.load(actions) if self._actions else actions
        if len(actions) != self.num_envs:
            raise ValueError(f"got {len(actions)} actions for {self.num_envs} envs")
        if self._holds_libsumo and not _libsumo_runs():  # Another copy has started and closed libsumo.
            raise ValueError(_ONE_LIBSUMO)
        rewards = np.zeros((self.num_envs, *self._reward_shape))
        terminated, truncated, jammed = np.zeros((3, self.num_envs), bool)
        for row, (env, restart) in enumerate(zip(self.envs, self._to_restart.tolist(), strict=True)):
            if restart:
                self._observations[row], self._infos[row] = env.reset()
                continue
            self._observations[row], reward, terminated[row], truncated[row], info = env.step(actions[row])
            self._infos[row], jammed[row] = info, info.get("jammed", False)
            shape = np.shape(reward)  # type: ignore[call-overload]
            if shape != self._reward_shape:
                mismatch = f"the env's reward has shape {shape}, but its reward_space has {self._reward_shape}"
                raise ValueError(mismatch if shape else SCALAR_REWARD)
            rewards[row] = reward
        if not np.isfinite(rewards).all():
            raise ValueError("the env gave a reward that is NaN or infinite")
        if self.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP:
            self._to_restart = terminated | truncated
        return self._stacked(), rewards, terminated, truncated, {"jammed": jammed}

    def action_mask(self) -> np.ndarray | None:
        """(envs, outputs): the choices allowed at the next step, with components side by side. `None` means all."""
        masks = list(map(EnvMasks.allowed, self._masks, self._observations, self._infos))
        for some in masks:
            if some is not None:
                return np.array([np.ones_like(some) if mask is None else mask for mask in masks])
        return None

    def _stacked(self) -> Any:
        space = self.single_observation_space
        if space.shape is not None:
            return np.array(self._observations, space.dtype)
        empty: Any = create_empty_array(space, self.num_envs)
        return concatenate(space, self._observations, empty)

    def close_extras(self, **kwargs: Any) -> None:
        for env in self.envs:
            env.close()
