"""The PettingZoo views."""

from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import parallel_to_aec

from fair_envs.core.dynamics import Agents, Dynamics
from fair_envs.core.registration import build_dynamics, domain_spec
from fair_envs.core.users import Entitlements, listed
from fair_envs.views.vector import time_limit
from fair_envs.views.view import RENDER_METADATA, View, first_row

_ALONE = "controller"


class FairParallelEnv(View, ParallelEnv):
    """Where users act, each is an agent with a scalar reward. Controllers get the reward vector."""

    def __init__(
        self,
        dynamics: Dynamics,
        entitlements: Entitlements = None,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
    ) -> None:
        super().__init__(dynamics, entitlements, render_mode)
        team = dynamics.agents or Agents(
            [_ALONE], [dynamics.observation_space], [dynamics.action_space], are_users=False
        )
        self.metadata = {**RENDER_METADATA, "name": type(dynamics).__name__, "is_parallelizable": True}
        self.max_episode_steps = time_limit(max_episode_steps, dynamics)
        self.possible_agents = list(team.names)
        self.agents: list[str] = []
        self.observation_spaces = dict(zip(team.names, team.observation_spaces, strict=True))
        self.action_spaces = dict(zip(team.names, team.action_spaces, strict=True))
        self.state_space = dynamics.observation_space
        whole = dynamics.reward_space
        self.reward_spaces = {
            name: spaces.Box(whole.low[index], whole.high[index], (), np.float64) if team.are_users else whole
            for index, name in enumerate(team.names)
        }
        self._agents_are_users = team.are_users
        self._elapsed = 0

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reward_space(self, agent: str) -> spaces.Space:
        return self.reward_spaces[agent]

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        self._start_episodes(self._all_rows, [seed])
        self.agents, self._elapsed = self.possible_agents.copy(), 0
        infos: dict[str, dict] = {agent: {"entitlements": self.entitlements} for agent in self.agents}
        if self._agents_are_users:
            for agent, share in zip(self.agents, self._entitlements.tolist(), strict=True):
                infos[agent]["entitlement"] = share
        return self._observations(), infos

    def step(self, actions: dict[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        agents, dynamics = self.agents, self.dynamics
        if not agents:
            raise ValueError("no episode is running: call reset() first")
        reward = dynamics.step(self._joint_action(actions))[0]
        self._elapsed += 1
        terminated = dynamics.terminated is not None and bool(dynamics.terminated[0])
        truncated = self._elapsed == self.max_episode_steps
        if terminated or truncated:
            self.agents = []
        facts = self._step_facts()
        if dynamics.agents is None:  # Comprehensions would cost one controller as much as its step.
            seen, info = {_ALONE: self.state()}, {_ALONE: first_row(facts) if facts else {}}
            return seen, {_ALONE: reward.copy()}, {_ALONE: terminated}, {_ALONE: truncated}, info
        if self._agents_are_users:
            rewards = dict(zip(agents, reward.tolist(), strict=True))
        else:
            rewards = {agent: reward.copy() for agent in agents}
        infos = {agent: first_row(facts) if facts else {} for agent in agents}
        ended = dict.fromkeys(agents, terminated), dict.fromkeys(agents, truncated)
        return self._observations(), rewards, *ended, infos

    def _joint_action(self, actions: dict[str, Any]) -> np.ndarray:
        if actions.keys() != self.action_spaces.keys():
            raise ValueError(f"need one action for each of {listed(self.agents)}; got {listed([*map(str, actions)])}")
        if len(actions) == 1 and (not self._actions.shape or self.dynamics.agents is None):
            return self._actions.load_one(actions[self.agents[0]])
        parts = [actions[agent] for agent in self.agents]
        try:
            joint = np.array(parts).reshape(self._actions.shape)
        except ValueError:
            shapes = {agent: np.shape(action) for agent, action in actions.items()}
            raise ValueError(f"the actions' shapes do not fit the agents' action spaces: {shapes}") from None
        return self._actions.load_one(joint)

    def _observations(self) -> dict[str, np.ndarray]:
        if self.dynamics.agents is None:
            return {_ALONE: self.state()}
        return dict(zip(self.possible_agents, self.dynamics.observe_locally(0), strict=True))

    def state(self) -> np.ndarray:
        """The global observation, as the Gymnasium view gives it."""
        return self.dynamics.observe()[0].copy()

    def render(self) -> Any:
        return self._frame(0)

    def close(self) -> None:
        self.agents = []
        self._close()


def parallel_env(
    env_id: str,
    *,
    entitlements: Entitlements = None,
    render_mode: str | None = None,
    max_episode_steps: int | None = None,
    **options: Any,
) -> FairParallelEnv:
    """A registered domain as a PettingZoo `ParallelEnv`. It takes the same options as `gym.make`."""
    spec = domain_spec(env_id)
    limit = spec.max_episode_steps if max_episode_steps is None else max_episode_steps
    return FairParallelEnv(build_dynamics(env_id, 1, options), entitlements, render_mode, limit)


def aec_env(env_id: str, **options: Any) -> AECEnv:
    """A registered domain as a PettingZoo `AECEnv`. The world moves once every agent has acted."""
    parallel = parallel_env(env_id, **options)
    env = parallel_to_aec(parallel)
    env.reward_space = parallel.reward_space
    return env
