"""Anyone's PettingZoo parallel env as a domain, so that every view, agent and score takes it."""

from itertools import compress
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space, create_empty_array, iterate

from fair_envs.core.agents import Agents, bits_as_choices
from fair_envs.core.dynamics import Dynamics
from fair_envs.core.masks import given_mask, read_mask
from fair_envs.core.users import anonymous_users
from fair_envs.support.options import numbers
from fair_envs.views.single import FairEnv
from fair_envs.views.view import View


class OutsideTeam(Dynamics):
    """One `ParallelEnv`. Its agents are the users, unless they are controllers who share a reward vector.

    An agent is present while it is in `env.agents` and not flagged as terminated or truncated. The episode ends when
    none is. An agent without an observation sees zeros, and the action of one outside `env.agents` is dropped.
    """

    criterion, ex_post, max_parallel = "total", True, 16
    terminated: np.ndarray

    def __init__(self, env: Any) -> None:
        super().__init__(1)
        if not hasattr(env, "possible_agents"):
            raise ValueError(
                "the env needs possible_agents, which lists every agent that may appear: they are the users"
            )
        self.env, self.names = env, list(env.possible_agents)
        self.seed: int | None = None
        self.terminated, self.truncated = np.zeros(1, bool), False
        self.ours: Any = env.unwrapped.dynamics if isinstance(env.unwrapped, View) else None
        rewards: Any = getattr(env.unwrapped, "reward_space", None)
        shape: Any = getattr(rewards(self.names[0]) if callable(rewards) else rewards, "shape", None) or ()
        are_users = not shape or (shape == (1,) and len(getattr(env.unwrapped, "users", ())) != 1)
        seen, actions = ([ask(name) for name in self.names] for ask in (env.observation_space, env.action_space))
        self.agents = team = Agents([*map(str, self.names)], seen, [*map(bits_as_choices, actions)], are_users)
        self._action_spaces, self._splits = actions, team.components.sum(axis=1).cumsum()[:-1]
        self.users = tuple(team.names)
        if not are_users:
            self.users = tuple(getattr(env.unwrapped, "users", None) or anonymous_users(shape[0]))
        self.reward_space = spaces.Box(-np.inf, np.inf, (len(self.users),), np.float64)
        self.action_space = _joint_actions(team)
        self._stacked_space = batch_space(team.observation_space, len(self.names))
        self.observation_space = spaces.flatten_space(self._stacked_space)
        self._blanks = [_blank(space) for space in seen]
        self.observations = team.stack(self._blanks)
        self.present, self.agent_terminated, self._has_ended = np.zeros((3, len(self.names)), bool)
        self.seen: dict[Any, Any] = {}
        self.infos: dict[Any, dict] = {}
        self.same_users = self.ours is not None and self.users == tuple(self.ours.users)
        """Whether this is one of our own domains, with its own users."""
        if self.ours is not None:
            about_users = ("ex_post", "description") if self.same_users else ()
            for name in ("criterion", "max_parallel", "files", "commands", *about_users):
                setattr(self, name, getattr(self.ours, name))

    def reset(self, rows: np.ndarray) -> None:
        started = self.env.reset(seed=self.seed)
        if not isinstance(started, tuple):
            raise ValueError("the env's reset must return observations and infos, as it does since PettingZoo 1.23")
        self.present[:] = self.agent_terminated[:] = self._has_ended[:] = self.terminated[0] = self.truncated = False
        self.seen = {}
        self._record(started[0], started[1], {}, {})
        if not self.present.any():
            raise ValueError("the env has no agents after its reset, so its episode has no step")

    def step(self, actions: np.ndarray) -> np.ndarray:
        parts, acted = np.split(actions[0].ravel(), self._splits), self.present
        own = dict(zip(self.names, zip(self._action_spaces, parts, strict=True), strict=True))
        chosen = {name: _typed(*own[name]) for name in self.env.agents}
        seen, paid, terminated, truncated, infos = self.env.step(chosen)
        self._record(seen, infos, terminated, truncated)
        left = acted & ~self.present
        # An agent that only vanishes has ended for good, and so has one with both flags, as in Gymnasium.
        self.agent_terminated = left & (self._flags(terminated) | ~self._flags(truncated))
        self.truncated = not self.present.any() and bool((left & ~self.agent_terminated).any())
        self.terminated[0] = not self.present.any() and not self.truncated
        return self._rewards(paid, acted)[None]

    def _flags(self, by_name: Any) -> np.ndarray:
        return np.array([bool(by_name.get(name)) for name in self.names])

    def _record(self, seen: dict, infos: dict, terminated: dict, truncated: dict) -> None:
        """Record who is present and what they see. An active agent without a new observation keeps its last one."""
        listed = set(self.env.agents)
        if unknown := listed.difference(self.names):
            raise ValueError(f"the env's agent {unknown.pop()!r} is not among its possible_agents")
        is_listed = np.array([name in listed for name in self.names])
        is_flagged = np.array([name in terminated or name in truncated for name in self.names])
        has_ended = np.where(is_flagged, self._flags(terminated) | self._flags(truncated), self._has_ended)
        self._has_ended = has_ended & is_listed
        involved = compress(self.names, self.present | is_listed)
        self.present = is_listed & ~has_ended
        self.seen = {name: self.seen[name] for name in involved if name in self.seen} | dict(seen)
        self.infos = infos or {}
        shown = zip(self.names, self.team.observation_spaces, self._blanks, strict=True)
        self.observations = self.team.stack(
            [_in_space(self.seen[name], space) if name in self.seen else blank for name, space, blank in shown]
        )

    def _rewards(self, paid: dict, acted: np.ndarray) -> np.ndarray:
        if self.team.are_users:
            rewards = numbers("the env's rewards", [np.squeeze(paid.get(name, 0.0)) for name in self.names])
        else:
            given = [np.ravel(paid[name]) for name in compress(self.names, acted) if name in paid]
            vectors = numbers("the env's rewards", given or [np.zeros(len(self.users))])
            rewards = vectors[0] if (vectors == vectors[0]).all() else vectors
        if rewards.shape != self.reward_space.shape:
            raise ValueError("each agent's reward must be one number, or one vector that is the same for all of them")
        return rewards

    def state(self) -> np.ndarray | None:
        """The env's own `state()`, flattened, or `None` if it has none."""
        try:
            state = self.env.state() if callable(getattr(self.env, "state", None)) else None
        except NotImplementedError:
            return None
        space = getattr(self.env, "state_space", None)
        if state is None or space is None:
            return None if state is None else np.ravel(state)
        return np.asarray(spaces.flatten(space, state))

    def observe(self) -> np.ndarray:
        return np.asarray(spaces.flatten(self._stacked_space, self.observations))[None]

    def observe_agents(self) -> np.ndarray:
        return self.observations[None]

    def action_masks(self) -> np.ndarray | None:
        """PettingZoo's two conventions: "action_mask" in an agent's observation, or in its info."""
        real, masks = self.team.choices, None
        if real is None:
            return None
        for index, (name, space) in enumerate(zip(self.names, self._action_spaces, strict=True)):
            if (given := given_mask(self.seen.get(name), self.infos.get(name))) is not None:
                masks = real.copy() if masks is None else masks
                masks[index, real[index]] = read_mask(given, space, str(name))
        return masks

    def neighbours(self) -> np.ndarray | None:
        return self.ours and self.ours.neighbours()

    def own_rewards(self, rewards: np.ndarray, weights: Any = 1.0) -> np.ndarray:
        return self.ours.own_rewards(rewards, weights) if self.same_users else super().own_rewards(rewards, weights)

    def jammed(self) -> np.ndarray | None:
        return self.ours and self.ours.jammed()

    def extras(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        figures = self.ours.extras(rows) if self.ours else {}
        return {name: values for name, values in figures.items() if self.same_users or values.ndim == 1}

    def render(self, row: int) -> np.ndarray:
        return self.env.render()

    def close(self) -> None:
        self.env.close()


class OutsideTeamEnv(FairEnv):
    """The Gymnasium view of an `OutsideTeam`. Seeds reach the env as they are, and it sets its own time limit."""

    def __init__(self, env: Any) -> None:
        team = OutsideTeam(env)
        render_mode = "rgb_array" if getattr(env, "render_mode", None) == "rgb_array" else None
        super().__init__(team, env.unwrapped.entitlements if team.same_users else None, render_mode)
        self.outside = team

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        self.outside.seed = None if seed is None else int(seed)
        return super().reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[np.ndarray, Any, bool, bool, dict]:
        observation, reward, terminated, _, info = super().step(action)
        return observation, reward, terminated, self.outside.truncated, info


def _joint_actions(team: Agents) -> spaces.Space:
    own: Any = team.action_spaces
    if isinstance(team.action_space, spaces.Box):
        low, high = (np.concatenate([getattr(box, side) for box in own], axis=None) for side in ("low", "high"))
        return spaces.Box(low, high, dtype=own[0].dtype)
    return spaces.MultiDiscrete(np.concatenate([space.nvec if space.shape else space.n for space in own], axis=None))


def _typed(space: Any, action: np.ndarray) -> Any:
    return action.astype(space.dtype).reshape(space.shape)[()]


def _in_space(observation: Any, space: spaces.Space) -> Any:
    """PettingZoo's tutorial wraps an observation and its mask in a dict, which its space does not mention."""
    is_wrapped = isinstance(observation, dict) and not isinstance(space, spaces.Dict)
    return observation["observation"] if is_wrapped else observation


def _blank(space: spaces.Space) -> Any:
    return next(iterate(batch_space(space, 1), create_empty_array(space, 1)))
