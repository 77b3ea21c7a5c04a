"""Adapters for policies that act on local observations."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import VectorEnv

from fair_envs.core.policy import Policy, argument_names
from fair_envs.views.batch import dynamics_of
from fair_envs.views.multiagent import agent_infos, joint_action
from fair_envs.views.outside_teams import OutsideTeam
from fair_envs.views.teams import Teams


def from_local(policy: Callable[..., Any]) -> Policy:
    """A policy from one that maps (envs, agents, features) to (envs, agents, ...), as in `parallel_vec`.

    If it has arguments named `action_mask`, `present` or `neighbours`, it is given those too, and one named `teams`
    gets the view itself. Its `reset(seeds)` and `observe(rewards)` are called as any policy's are.

    Args:
        policy: The function of the agents' own observations, which returns their actions.
    """
    return _Local(policy)


def from_parallel(function: Callable[..., dict]) -> Policy:
    """A policy from a function of PettingZoo's dict of observations, which returns a dict of actions.

    If it has an argument named `infos`, it is given those too. It plays one episode at a time, so it may keep state,
    which its `reset()`, if it has one, should clear.

    Args:
        function: The function of one env's observations.
    """
    return _Parallel(function)


class _Attached:
    """Local observations are not part of the global one, so these policies read them from the env being played."""

    observes = "local"

    def __init__(self, act: Callable[..., Any]) -> None:
        if not callable(act):
            raise ValueError(f"a policy must be callable, not {act!r}")
        self.act = act
        self._teams: Teams | None = None
        self.wanted = argument_names(act)

    def attach(self, envs: VectorEnv) -> None:
        """Act in this batch from now on. `evaluate` calls it."""
        self._teams = Teams(envs)

    @property
    def teams(self) -> Teams:
        if self._teams is None:
            raise ValueError("this policy acts on local observations: give it to evaluate, or call attach(envs) first")
        return self._teams

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_teams": None}


class _Local(_Attached):
    def reset(self, seeds: Sequence[int]) -> None:
        if hasattr(self.act, "reset"):
            self.act.reset(seeds)

    def observe(self, rewards: np.ndarray) -> None:
        if hasattr(self.act, "observe"):
            self.act.observe(rewards)

    def __call__(self, observations: Any) -> np.ndarray:
        teams = self.teams
        more = {name: getattr(teams, name)() for name in self.wanted & {"action_mask", "present", "neighbours"}}
        if "teams" in self.wanted:
            more["teams"] = teams
        return teams.join(self.act(teams.observe(observations), **more))


class _Parallel(_Attached):
    max_parallel = 1

    def reset(self, seeds: Sequence[int]) -> None:
        if hasattr(self.act, "reset"):
            self.act.reset()

    def __call__(self, observations: Any) -> np.ndarray:
        teams = self.teams
        dynamics = next(iter(dynamics_of(teams.env)), None)
        if teams.num_envs != 1 or dynamics is None:
            raise ValueError("from_parallel plays one env at a time, which must be a domain or a PettingZoo env")
        absent = {}
        if isinstance(dynamics, OutsideTeam):
            seen, infos = {name: dynamics.seen[name] for name in dynamics.env.agents}, dynamics.infos
            own = zip(dynamics.names, teams.team.action_spaces, strict=True)
            absent = {name: _filler(space) for name, space in own if name not in seen}
        else:
            local = dynamics.observe_locally(0) if dynamics.agents else teams.observe(observations)[0]
            seen = dict(zip(teams.agents, local, strict=True))
            infos = agent_infos(dynamics, dynamics.info()) if "infos" in self.wanted else {}
        actions = self.act(seen, infos=infos) if "infos" in self.wanted else self.act(seen)
        if isinstance(actions, dict):
            actions = {str(name): action for name, action in {**absent, **actions}.items()}
        return joint_action(teams.team, actions, teams.env.single_action_space.shape)[None]


def _filler(space: Any) -> np.ndarray:
    """An action in the space, for an agent whose action is dropped."""
    return np.zeros(space.shape).clip(getattr(space, "low", 0), getattr(space, "high", 0))
