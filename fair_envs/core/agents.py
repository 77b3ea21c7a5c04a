"""Who acts in a domain, and how their observations and actions line up in one array."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces

from fair_envs.core.masks import choice_counts
from fair_envs.support.options import choice


@dataclass(frozen=True)
class Agents:
    """Who acts in the per-agent views. The joint action is their actions, end to end."""

    names: Sequence[str]
    """The agents' names."""
    observation_spaces: Sequence[spaces.Space]
    """What each agent observes."""
    action_spaces: Sequence[spaces.Space]
    """What each agent may do."""
    are_users: bool
    """Whether each agent is a user, and gets its own component of the reward. Controllers get the whole vector."""
    serves: Any = None
    """For controllers, a dense or sparse (agents, D) matrix of the fraction of each user's reward that counts as each
    agent's own. With `None`, every agent's own reward is the sum over all users."""

    @cached_property
    def observation_space(self) -> spaces.Space:
        """One space that holds any agent's observation. Those that differ are flattened and padded with zeros."""
        given: Any = self.observation_spaces
        if not self._padded:
            if not isinstance(given[0], spaces.Box):
                return given[0]
            low, high = np.min([box.low for box in given], axis=0), np.max([box.high for box in given], axis=0)
            return spaces.Box(low, high, dtype=given[0].dtype)
        flat: Any = [spaces.flatten_space(space) for space in given]
        low, high = (_padded([getattr(box, side) for box in flat], np.float32) for side in ("low", "high"))
        return spaces.Box(low.min(axis=0), high.max(axis=0))

    @cached_property
    def _padded(self) -> bool:
        first = self.observation_spaces[0]
        if isinstance(first, spaces.Box):
            form = spaces.Box, first.shape, first.dtype
            return any((type(space), space.shape, space.dtype) != form for space in self.observation_spaces)
        return first.shape is None or any(space != first for space in self.observation_spaces)

    @cached_property
    def features(self) -> np.ndarray:
        """(agents, features): which entries of a padded observation are real."""
        return _prefix_mask([spaces.flatdim(space) for space in self.observation_spaces])

    @cached_property
    def _size(self) -> int:
        return int(self.features.sum() if self._padded else len(self.names) * np.prod(self.observation_space.shape))  # type: ignore[arg-type]

    def stack(self, seen: Any) -> np.ndarray:
        """What the agents have `seen` in one env, one after another, as an array in `observation_space`."""
        if not self._padded:
            return np.array(seen, self.observation_space.dtype)
        return _padded([spaces.flatten(*pair) for pair in zip(self.observation_spaces, seen, strict=True)], np.float32)

    def unstack(self, stacked: np.ndarray) -> Any:
        """Each agent's own observation, in new arrays, from those that were `stacked`."""
        if not self._padded:
            return stacked.copy()
        parts = zip(self.observation_spaces, stacked, self.features, strict=True)
        return [spaces.unflatten(space, row[real]) for space, row, real in parts]

    def split(self, observations: np.ndarray) -> np.ndarray:
        """(N, agents, ...) from N observations that are the agents' own, end to end."""
        shape: Any = (len(observations), len(self.names), *self.observation_space.shape)  # type: ignore[misc]
        if observations.size != len(observations) * self._size:
            raise ValueError("the agents' observations are not parts of the global one: define observe_agents")
        if not self._padded:
            return observations.reshape(shape)
        seen = np.zeros(shape, np.float32)
        seen[:, self.features] = observations
        return seen

    @cached_property
    def action_space(self) -> spaces.Space:
        """One space that holds any agent's action: the most choices, or the most components."""
        given: Any = self.action_spaces
        first = given[0]
        for name, space in zip(self.names, given, strict=True):
            if not isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.Box):
                raise ValueError(
                    f"the actions of {name} must be Discrete, MultiDiscrete, MultiBinary or Box, not {space}"
                )
            if type(space) is not type(first) or np.any(getattr(space, "start", 0)):
                raise ValueError(
                    f"a team's action spaces must be of one kind and count from 0; {name} has {space}"
                    + f" and {self.names[0]} has {first}" * (space is not first)
                )
        if isinstance(first, spaces.Discrete):
            return spaces.Discrete(max(space.n for space in given))
        if isinstance(first, spaces.MultiDiscrete):
            return spaces.MultiDiscrete(_padded([space.nvec for space in given], np.int64).max(axis=0))
        low, high = (_padded([getattr(box, side) for box in given], first.dtype) for side in ("low", "high"))
        real = self.components
        return spaces.Box(
            np.where(real, low, high.max()).min(axis=0), np.where(real, high, low.min()).max(axis=0), dtype=first.dtype
        )

    @cached_property
    def components(self) -> np.ndarray:
        """(agents, components): which entries of a padded action are real."""
        return _prefix_mask([np.prod(space.shape or (), dtype=int) for space in self.action_spaces])

    @cached_property
    def choices(self) -> np.ndarray | None:
        """(agents, outputs): which of the team's discrete choices each agent has, with components side by side."""
        own = [choice_counts(space) for space in self.action_spaces]
        if any(counts is None for counts in own):
            return None
        return np.hstack([_prefix_mask(counts) for counts in _padded(own, np.int64).T])

    @cached_property
    def act_alike(self) -> bool:
        """Whether no action needs padding."""
        return bool(self.components.all())

    @cached_property
    def have_all_choices(self) -> bool:
        """Whether actions are discrete, and no agent lacks a choice that another has."""
        return self.choices is not None and bool(self.choices.all())

    def pays_own(self, agent_reward: str) -> bool:
        """Whether each agent's reward is a scalar under this value of `agent_reward`."""
        return choice("agent_reward", agent_reward, ("vector", "own")) == "own" or self.are_users

    def owner(self, component: int) -> str:
        """The agent that sets this component of the flattened joint action."""
        return self.names[np.nonzero(self.components)[0][component]]


def bits_as_choices(space: spaces.Space) -> spaces.Space:
    """A team takes each bit of a `MultiBinary` action for a choice between two. Other spaces stay as they are."""
    return spaces.MultiDiscrete(np.full(space.shape, 2)) if isinstance(space, spaces.MultiBinary) else space


def _prefix_mask(counts: Sequence[int] | np.ndarray) -> np.ndarray:
    return np.arange(max(counts)) < np.array(counts)[:, None]


def _padded(parts: Sequence[Any], dtype: Any) -> np.ndarray:
    real = _prefix_mask([np.size(part) for part in parts])
    padded = np.zeros(real.shape, dtype)
    padded[real] = np.concatenate(parts, axis=None)
    return padded
