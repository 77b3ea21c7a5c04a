"""The PettingZoo views."""

import copy
from typing import Any

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils import OrderEnforcingWrapper
from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from fair_envs.core.dynamics import Agents, Dynamics
from fair_envs.core.masks import sample_mask
from fair_envs.core.registration import build_dynamics, domain_spec
from fair_envs.core.users import Entitlements, listed
from fair_envs.views.actions import holds_numbers
from fair_envs.views.vector import time_limit
from fair_envs.views.view import RENDER_METADATA, View, first_row


class FairParallelEnv(View, ParallelEnv):
    """Where users act, each is an agent with a scalar reward. Controllers get the reward vector, or their own part.

    An agent's info has its "action_mask", and its "neighbours" as indices into `possible_agents`, padded with -1.
    """

    def __init__(
        self,
        dynamics: Dynamics,
        entitlements: Entitlements = None,
        render_mode: str | None = None,
        max_episode_steps: int | None = None,
        agent_reward: str = "vector",
    ) -> None:
        super().__init__(dynamics, entitlements, render_mode)
        self._team = team = dynamics.team
        self._pays_own = team.pays_own(agent_reward)
        self.metadata = {**RENDER_METADATA, "name": type(dynamics).__name__, "is_parallelizable": True}
        self.max_episode_steps = time_limit(max_episode_steps, dynamics)
        self.possible_agents = list(team.names)
        self.agents: list[str] = []
        self.observation_spaces = dict(zip(team.names, team.observation_spaces, strict=True))
        self.action_spaces = dict(zip(team.names, team.action_spaces, strict=True))
        self.state_space = dynamics.observation_space
        whole: Any = dynamics.reward_space
        if team.are_users:
            own = [spaces.Box(low, high, (), np.float64) for low, high in zip(whole.low, whole.high, strict=True)]
        else:
            own = [spaces.Box(-np.inf, np.inf, (), np.float64) if self._pays_own else whole] * len(team.names)
        self.reward_spaces = dict(zip(team.names, own, strict=True))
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
        infos = agent_infos(self.dynamics, self._step_info())
        for info in infos.values():
            info["entitlements"] = self.entitlements
        if self._team.are_users:
            for agent, share in zip(self.agents, self._entitlements.tolist(), strict=True):
                infos[agent]["entitlement"] = share
        return self._observations(), infos

    def step(self, actions: dict[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        agents, dynamics = self.agents, self.dynamics
        if not agents:
            raise ValueError("no episode is running: call reset() first")
        alone = dynamics.agents is None
        is_joint = (alone or not self._actions.shape) and isinstance(actions, dict) and [*actions] == agents
        joint = actions[agents[0]] if is_joint else joint_action(self._team, actions, self._actions.shape)
        reward = dynamics.step(self._actions.load_one(joint))
        self._elapsed += 1
        terminated = dynamics.terminated is not None and bool(dynamics.terminated[0])
        truncated = self._elapsed == self.max_episode_steps
        if terminated or truncated:
            self.agents = []
        infos = agent_infos(dynamics, self._step_info())
        if self._pays_own:
            own = reward if self._team.are_users else dynamics.own_rewards(reward)
            rewards = dict(zip(agents, own[0].tolist(), strict=True))
        elif alone:  # With one controller, comprehensions would take as long as the step itself.
            name = agents[0]
            return {name: self.state()}, {name: reward[0].copy()}, {name: terminated}, {name: truncated}, infos
        else:
            rewards = {agent: reward[0].copy() for agent in agents}
        ended = dict.fromkeys(agents, terminated), dict.fromkeys(agents, truncated)
        return self._observations(), rewards, *ended, infos

    def _observations(self) -> dict[str, np.ndarray]:
        seen = self.dynamics.observe_locally(0) if self.dynamics.agents else [self.state()]
        return dict(zip(self.possible_agents, seen, strict=True))

    def state(self) -> np.ndarray:
        """The global observation, as the Gymnasium view gives it."""
        return self.dynamics.observe()[0].copy()

    def render(self) -> Any:
        return self._frame(0)

    def close(self) -> None:
        self.agents = []
        self._close()


def agent_infos(dynamics: Dynamics, shared: dict[str, np.ndarray]) -> dict[str, dict]:
    """Each agent's info in the first row: the `shared` entries, its action mask and its neighbours."""
    team, masks, near = dynamics.team, dynamics.action_masks(), dynamics.neighbours()
    if dynamics.agents is None and masks is None:
        return {team.names[0]: first_row(shared) if shared else {}}
    infos = [first_row(shared) if shared else {} for _ in team.names]
    is_discrete = isinstance(team.action_spaces[0], spaces.Discrete)
    if team.choices is not None and (is_discrete or masks is not None):
        own: Any = (team.choices if masks is None else masks[0] if masks.ndim > 2 else masks).astype(np.int8)
        if not team.have_all_choices:
            own = [mask[real] for mask, real in zip(own, team.choices, strict=True)]
        for index, info in enumerate(infos):
            info["action_mask"] = own[index] if is_discrete else sample_mask(own[index], team.action_spaces[index])
    if near is not None:
        near = (near[0] if near.ndim > 2 else near).copy()
        for index, info in enumerate(infos):
            info["neighbours"] = near[index]
    return dict(zip(team.names, infos, strict=True))


def joint_action(team: Agents, actions: Any, shape: Any) -> np.ndarray:
    """The agents' actions, end to end. What does not fit is refused under its agent's name."""
    if not isinstance(actions, dict):
        raise ValueError(f"actions must be a dict with one for each of {listed(team.names)}, not {actions!r}")
    try:
        parts = [actions[name] for name in team.names]
    except KeyError as missing:
        raise ValueError(
            f"there is no action for {missing.args[0]}; need one for each of {listed(team.names)}"
        ) from None
    if len(actions) > len(parts):
        unknown = [str(name) for name in actions if name not in team.names]
        raise ValueError(f"got an action for {listed(unknown)}, but the agents are {listed(team.names)}")
    try:
        joint = np.array(parts)
        if joint.dtype.kind in "biuf" and team.act_alike:
            return joint.reshape(shape)
    except ValueError:
        pass  # The actions differ in shape, as they may if the agents' spaces do.
    for name, part, space, real in zip(team.names, parts, team.action_spaces, team.components, strict=True):
        if not holds_numbers(part) or np.size(part) != real.sum():
            raise ValueError(f"the action of {name} is {part!r}, whose shape or type does not fit {space}")
    return np.concatenate(parts, axis=None).reshape(shape)


class _ToAec(parallel_to_aec_wrapper):
    """PettingZoo's wrapper, except that zero rewards have the shape of the reward space."""

    def reward_space(self, agent: str) -> spaces.Space:
        return self.env.reward_space(agent)

    def reset(self, seed: int | None = None, options: dict | None = None) -> None:
        super().reset(seed, options)
        self._clear_rewards()
        self._cumulative_rewards = copy.deepcopy(self.rewards)

    def _clear_rewards(self) -> None:
        shapes = {agent: self.reward_space(agent).shape for agent in self.rewards}
        self.rewards: dict = {agent: np.zeros(shape) if shape else 0.0 for agent, shape in shapes.items()}


def parallel_env(
    env_id: str,
    *,
    entitlements: Entitlements = None,
    render_mode: str | None = None,
    max_episode_steps: int | None = None,
    agent_reward: str = "vector",
    **options: Any,
) -> FairParallelEnv:
    """A registered domain as a PettingZoo `ParallelEnv`.

    Args:
        env_id: The domain's id.
        entitlements: Each user's entitlement, in order or by name. They are scaled to sum to 1, and are equal by
            default.
        render_mode: "rgb_array" to draw frames.
        max_episode_steps: The time limit. `None` is the env's own, and -1 is none.
        agent_reward: "vector" pays each controller the whole reward vector, and "own" a scalar. Users always get their
            own.
        **options: The domain's own, as for `gym.make`.
    """
    spec = domain_spec(env_id)
    limit = spec.max_episode_steps if max_episode_steps is None else max_episode_steps
    return FairParallelEnv(build_dynamics(env_id, 1, options), entitlements, render_mode, limit, agent_reward)


def aec_env(env_id: str, **options: Any) -> AECEnv:
    """A registered domain as a PettingZoo `AECEnv`. The world moves once every agent has acted.

    Args:
        env_id: The domain's id.
        **options: Those of `parallel_env`.
    """
    return OrderEnforcingWrapper(_ToAec(parallel_env(env_id, **options)))
