"""Anyone's PettingZoo parallel env as a domain, so that every view, agent and score takes it."""

from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space, create_empty_array, iterate

from fair_envs.core.agents import Agents
from fair_envs.core.dynamics import Dynamics
from fair_envs.core.users import anonymous_users
from fair_envs.support.options import numbers
from fair_envs.views.single import FairEnv
from fair_envs.views.view import View


class OutsideTeam(Dynamics):
    """One `ParallelEnv`. Its agents are the users, unless they are controllers who share a reward vector.

    An agent that is not in the episode sees zeros and earns nothing, and its action is dropped.
    """

    criterion, ex_post, max_parallel = "total", True, 16
    terminated: np.ndarray

    def __init__(self, env: Any) -> None:
        super().__init__(1)
        self.env, self.names = env, list(env.possible_agents)
        self.seed: int | None = None
        self.terminated, self.truncated = np.zeros(1, bool), False
        self.ours: Any = env.unwrapped.dynamics if isinstance(env.unwrapped, View) else None
        paid: Any = getattr(env.unwrapped, "reward_space", None)
        paid = paid(self.names[0]) if callable(paid) else paid
        are_users = not getattr(paid, "shape", ())
        seen, done = ([ask(name) for name in self.names] for ask in (env.observation_space, env.action_space))
        self.agents = team = Agents([str(name) for name in self.names], seen, done, are_users)
        self.users = tuple(team.names)
        if not are_users:
            self.users = tuple(getattr(env.unwrapped, "users", None) or anonymous_users(paid.shape[0]))
        self.reward_space = spaces.Box(-np.inf, np.inf, (len(self.users),), np.float64)
        self.action_space = _joint_actions(team)
        self._stacked_space = batch_space(team.observation_space, len(self.names))
        self.observation_space = spaces.flatten_space(self._stacked_space)
        self.observations = team.stack([_blank(space) for space in seen])
        self.seen: dict[Any, Any] = {}
        self.infos: dict[Any, dict] = {}
        self.is_whole = self.ours is not None and self.users == tuple(self.ours.users)
        """Whether this is one of our own domains, with its own users."""
        if self.ours is not None:
            for name in ("criterion", "max_parallel", "files", "commands", *("ex_post", "description") * self.is_whole):
                setattr(self, name, getattr(self.ours, name))

    def reset(self, rows: np.ndarray) -> None:
        self._keep(*self.env.reset(seed=self.seed))
        self.terminated[0] = self.truncated = False

    def step(self, actions: np.ndarray) -> np.ndarray:
        team, present = self.team, set(self.env.agents)
        parts = np.split(actions[0].ravel(), team.components.sum(axis=1).cumsum()[:-1])
        chosen = {
            name: part.astype(space.dtype).reshape(space.shape)[()]
            for name, space, part in zip(self.names, team.action_spaces, parts, strict=True)
            if name in present
        }
        seen, paid, _, truncated, infos = self.env.step(chosen)
        self._keep(seen, infos)
        self.truncated = not self.env.agents and any(truncated.values())
        self.terminated[0] = not self.env.agents and not self.truncated
        if team.are_users:
            rewards = numbers("the env's rewards", [paid.get(name, 0.0) for name in self.names])
        else:
            vectors = numbers("the env's rewards", list(paid.values()))
            rewards = vectors[0] if (vectors == vectors[0]).all() else vectors
        if rewards.shape != self.reward_space.shape:
            raise ValueError("each agent's reward must be one number, or one vector that is the same for all of them")
        return rewards[None]

    def _keep(self, seen: dict, infos: dict) -> None:
        self.seen, self.infos = seen, infos
        pairs = zip(self.names, self.team.observation_spaces, strict=True)
        self.observations = self.team.stack([seen[name] if name in seen else _blank(space) for name, space in pairs])

    def observe(self) -> np.ndarray:
        return np.asarray(spaces.flatten(self._stacked_space, self.observations))[None]

    def observe_agents(self) -> np.ndarray:
        return self.observations[None]

    def action_masks(self) -> np.ndarray | None:
        """PettingZoo's two conventions: "action_mask" in an agent's observation, or in its info."""
        if self.team.choices is None:
            return None
        masks = self.team.choices.copy()
        for index, name in enumerate(self.names):
            for holder in (self.infos.get(name), self.seen.get(name)):
                if isinstance(holder, dict) and np.any(mask := holder.get("action_mask", ())):
                    masks[index, : len(mask)] = mask
        return masks

    def neighbours(self) -> np.ndarray | None:
        return self.ours and self.ours.neighbours()

    def own_rewards(self, rewards: np.ndarray, weights: Any = 1.0) -> np.ndarray:
        return self.ours.own_rewards(rewards, weights) if self.is_whole else super().own_rewards(rewards, weights)

    def jammed(self) -> np.ndarray | None:
        return self.ours and self.ours.jammed()

    def extras(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        figures = self.ours.extras(rows) if self.ours else {}
        return {name: values for name, values in figures.items() if self.is_whole or values.ndim == 1}

    def render(self, row: int) -> np.ndarray:
        return self.env.render()

    def close(self) -> None:
        self.env.close()


class OutsideTeamEnv(FairEnv):
    """The Gymnasium view of an `OutsideTeam`. Seeds reach the env as they are, and it sets its own time limit."""

    def __init__(self, env: Any) -> None:
        team = OutsideTeam(env)
        render_mode = "rgb_array" if getattr(env, "render_mode", None) == "rgb_array" else None
        super().__init__(team, env.unwrapped.entitlements if team.is_whole else None, render_mode)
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


def _blank(space: spaces.Space) -> Any:
    return next(iterate(batch_space(space, 1), create_empty_array(space, 1)))
