"""The batched per-agent view."""

from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper
from gymnasium.vector.utils import batch_space, iterate

from fair_envs.core.agents import Agents, bits_as_choices
from fair_envs.core.masks import choice_counts, with_a_choice
from fair_envs.core.users import listed, normalise_entitlements
from fair_envs.views.actions import holds_numbers
from fair_envs.views.batch import EnvSource, batch_mask, dynamics_of, make_batch
from fair_envs.views.outside_teams import OutsideTeam
from fair_envs.views.vector import autoreset, keep_last_observations


class Teams(VectorWrapper):
    """A batch of envs as its agents see it: observations, actions and rewards are (envs, agents, ...).

    `terminated` and `truncated` are (envs,), and `info["user_rewards"]` is (envs, D). Seeds, `reset_mask` and the
    rest of `info` are the vector env's.

    Args:
        env: The vector env.
        agent_reward: "vector" pays each controller the whole reward vector, and "own" a scalar. Users always get their
            own.
        same_step: Whether a batch without autoreset restarts rows as they end.
    """

    def __init__(self, env: VectorEnv, agent_reward: str = "vector", same_step: bool = False) -> None:
        super().__init__(env)
        if env.metadata.get("autoreset_mode") is AutoresetMode.SAME_STEP:
            raise ValueError("give Teams a batch whose autoreset is disabled, and same_step=True")
        self._same_step = same_step
        self.metadata = {**env.metadata, "autoreset_mode": AutoresetMode.SAME_STEP} if same_step else env.metadata
        self._dynamics = dynamics_of(env)
        self._is_split = bool(self._dynamics and self._dynamics[0].agents)
        if self._is_split:
            _refuse_hidden_wrappers(env, self._dynamics[0])
            self.team: Agents = self._dynamics[0].team
        else:
            actions = bits_as_choices(env.single_action_space)
            self.team = Agents(["controller"], [env.single_observation_space], [actions], False)
        self._outside = [one for one in self._dynamics if isinstance(one, OutsideTeam)]
        self._counts: Any = choice_counts(self.team.action_space)
        inner: Any = env.unwrapped
        self.users, self.can_jam, self.endless = inner.users, inner.can_jam, inner.endless
        self.entitlements = normalise_entitlements(inner.entitlements, self.users)
        self.agents, self.num_agents = tuple(self.team.names), len(self.team.names)
        self.pays_own = self.team.pays_own(agent_reward)
        self.single_observation_space = batch_space(self.team.observation_space, self.num_agents)
        self.single_action_space = _team_actions(self.team)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._action_shape: Any = self.action_space.shape
        self._joint_shape = (self.num_envs, *env.single_action_space.shape)  # type: ignore[misc]
        self._components = None if self.team.act_alike else self.team.components
        self._state: Any = None
        self._user_rewards = np.zeros((self.num_envs, len(self.users)))

    def reset(self, *, seed: Any = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        state, info = self.env.reset(seed=seed, options=options)
        return self.observe(state), info

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict]:
        state, self._user_rewards, terminated, truncated, info = self.env.step(self.join(actions))
        info["user_rewards"] = self._user_rewards
        if self._outside:
            info["agent_terminated"] = np.array([one.agent_terminated for one in self._outside])
        observations = self.observe(state)
        rewards = self.own_rewards() if self.pays_own else self._user_rewards[:, None].repeat(self.num_agents, axis=1)
        if self._same_step and (done := terminated | truncated).any():
            keep_last_observations(info, observations, done)
            observations, _ = self.reset(options={"reset_mask": done})
        return observations, rewards, terminated, truncated, info

    def present(self) -> np.ndarray | None:
        """(envs, agents): who acts at the next step. `None` if the env's agents are always all there.

        Otherwise a step's `info["agent_terminated"]` marks those that ended for good in it. One that leaves without
        that mark was truncated, and the step returned its last observation.
        """
        return np.array([one.present for one in self._outside]) if self._outside else None

    def state(self) -> Any:
        """The global observations, as the vector env gives them, or a PettingZoo env's own `state()`, flattened."""
        states = [one.state() for one in self._outside]
        return np.array(states, np.float32) if states and states[0] is not None else self._state

    def action_mask(self) -> np.ndarray | None:
        """(envs, agents, outputs): the choices that each agent has at the next step. `None` for a `Box`.

        The components of the team's action lie side by side, and each has at least one choice, for absent agents too.
        """
        if self.team.choices is None:
            return None
        return self.own_choices.copy() if (mask := self.given_mask()) is None else mask

    def given_mask(self) -> np.ndarray | None:
        """`action_mask` where the env itself gives a mask, and otherwise `None`."""
        real = self.team.choices
        if real is None:
            return None
        if not self._is_split:
            return None if (joint := batch_mask(self.env)) is None else joint[:, None]
        answers = [one.action_masks() for one in self._dynamics]
        if all(answer is None for answer in answers):
            return None
        shape = (self.num_envs // len(answers), *real.shape)
        mask = np.concatenate([np.broadcast_to(real if answer is None else answer, shape) for answer in answers])
        return with_a_choice(np.logical_and(mask, real), self._counts)

    @cached_property
    def own_choices(self) -> np.ndarray:
        """(envs, agents, outputs): the choices in each agent's own action space, whatever the env allows now."""
        real: Any = self.team.choices
        return with_a_choice(real, self._counts)[None].repeat(self.num_envs, axis=0)

    def neighbours(self) -> np.ndarray:
        """(envs, agents, K): the indices of each agent's neighbours now, padded with -1. K is 0 if there are none."""
        answers: Any = [one.neighbours() for one in self._dynamics]
        if not answers or answers[0] is None:
            return np.zeros((self.num_envs, self.num_agents, 0), np.int64)
        rows = self.num_envs // len(answers)
        return np.concatenate([np.broadcast_to(answer, (rows, *answer.shape[-2:])) for answer in answers])

    def own_rewards(self, weights: Any = 1.0, rewards: np.ndarray | None = None) -> np.ndarray:
        """(envs, agents): what each agent's own users got in the last step, weighted by (envs, D) `weights`.

        Where something else stepped the envs, as in `evaluate`, pass that step's (envs, D) `rewards`.
        """
        rewards = self._user_rewards if rewards is None else rewards
        if self.team.are_users:
            return rewards * weights
        if not self._is_split:
            return (rewards * weights).sum(axis=1, keepdims=True)
        parts = (np.split(array, len(self._dynamics)) for array in np.broadcast_arrays(rewards, weights))
        return np.concatenate([one.own_rewards(*part) for one, *part in zip(self._dynamics, *parts, strict=True)])

    def observe(self, state: Any) -> np.ndarray:
        """The agents' observations, now that the vector env has given `state`."""
        self._state = state
        if self._is_split:
            return np.concatenate([one.observe_agents() for one in self._dynamics])
        if isinstance(state, np.ndarray):
            return state[:, None].copy()
        return np.array([self.team.stack([one]) for one in iterate(self.env.observation_space, state)])

    def join(self, actions: Any) -> np.ndarray:
        """The vector env's actions, from the agents'."""
        try:
            given = np.asarray(actions)
        except ValueError:
            raise ValueError(self._action_error(actions)) from None
        shape = self._action_shape
        # A Box of one number may come without its last axis.
        if given.dtype.kind not in "biuf" or (given.shape != shape and (*given.shape, 1) != shape):
            raise ValueError(self._action_error(actions))
        return (given if self._components is None else given[:, self._components]).reshape(self._joint_shape)

    def _action_error(self, actions: Any) -> str:
        expected = f"actions must have shape {self._action_shape}: (envs, agents, ...), for {listed(self.agents)}"
        if isinstance(actions, dict) or not hasattr(actions, "__len__") or getattr(actions, "ndim", 1) == 0:
            return f"{expected}; got a {type(actions).__name__}"
        if len(actions) != self.num_envs:
            return f"{expected}; got {len(actions)} rows"
        for row, team in enumerate(actions):
            team = list(team) if np.iterable(team) else []
            if len(team) < self.num_agents:
                return f"env {row} has no action for {self.agents[len(team)]}; {expected}"
            for name, action in zip(self.agents, team, strict=False):
                if not holds_numbers(action) or np.shape(action) != self._action_shape[2:]:
                    return f"the action of {name} in env {row} is {action!r}; {expected}"
        return f"{expected}; got more actions than agents, or an array of objects"


def _team_actions(team: Agents) -> spaces.Space:
    """Each agent keeps its own bounds, so that a sample is always a legal action."""
    shared: Any = team.action_space
    own: Any = team.action_spaces
    if isinstance(shared, spaces.Discrete):
        return spaces.MultiDiscrete([space.n for space in own])

    def padded(field: str) -> np.ndarray:
        array = np.tile(getattr(shared, field), (len(own), 1))
        array[team.components] = np.concatenate([getattr(space, field) for space in own], axis=None)
        return array

    if isinstance(shared, spaces.Box):
        return spaces.Box(padded("low"), padded("high"), dtype=shared.dtype)
    return spaces.MultiDiscrete(padded("nvec"))


def _refuse_hidden_wrappers(envs: Any, dynamics: Any) -> None:
    layer = getattr(envs.unwrapped, "envs", [envs])[0]
    same = envs.single_observation_space == dynamics.observation_space
    same = same and envs.single_action_space == dynamics.action_space
    while same and hasattr(layer, "env"):
        same, layer = not isinstance(layer, gym.ObservationWrapper | gym.vector.VectorObservationWrapper), layer.env
    if not same:
        raise ValueError(
            "a wrapper changes this env's global observation or action, which its agents would not notice: "
            "wrap fair_envs.parallel_env(...) instead"
        )


def parallel_vec(
    env: EnvSource,
    num_envs: int = 1,
    *,
    agent_reward: str = "vector",
    autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
    **options: Any,
) -> Teams:
    """Many copies of an env, with an axis for its agents.

    Args:
        env: An id, or a function that makes a PettingZoo `ParallelEnv` or an MO-Gymnasium env.
        num_envs: The number of copies.
        agent_reward: "vector" pays each controller the whole reward vector, and "own" a scalar. Users always get their
            own.
        autoreset_mode: What follows the end of an episode, as in Gymnasium: "NextStep", "SameStep" or "Disabled".
        **options: The env's own, as for `gym.make_vec`.
    """
    mode = autoreset(autoreset_mode)
    same_step = mode is AutoresetMode.SAME_STEP
    batch = make_batch(env, num_envs, options, AutoresetMode.DISABLED if same_step else mode)
    return Teams(batch, agent_reward, same_step)
