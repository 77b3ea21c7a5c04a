"""IPPO (de Witt et al., 2020): every agent runs PPO on its own observation and its own reward.

A learner is one set of weights: a seed's, or one agent's of a seed where they are not shared. PPO's shapes hold,
with learners for S, an agent's step for an item and its pay for the users. Here N is envs, A agents and D users.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium.spaces import Space, flatdim

from baselines.networks.distributions import head_for
from baselines.ppo import ActorCritic
from baselines.presets import preset
from baselines.teams import facts as team_facts
from baselines.teams.rows import TeamEnvs, TeamEpisodes, TeamPolicy
from baselines.training.acting import Acting
from baselines.training.config import by_traits, setting
from baselines.training.envs import TrainingEnvs
from baselines.training.episodes import Inputs, Observer
from baselines.training.rollout import PolicyBatch, Rollout
from baselines.training.scales import RewardScale
from fair_envs.core.agents import Agents
from fair_envs.core.policy import Policy
from fair_envs.core.streams import env_seeds, new_streams
from fair_envs.evaluation.team_policies import from_local
from fair_envs.views.batch import EnvFacts
from fair_envs.views.teams import Teams

_MOST_NAMED, _MOST_STORED = 32, 2**30


class IPPO(ActorCritic):
    """Independent PPO. It is blind to the welfare function, which only scores it. The other team agents extend it."""

    @dataclass(frozen=True)
    class Config(ActorCritic.Config):
        share_weights: bool = setting(by_traits(True, controllers=False, unlike=False), fixed=True)
        """Whether one network serves all agents. By default users with the same spaces share, and others do not."""
        agent_ids: bool = setting(by_traits(True, separate=False, alone=False, many=False), fixed=True)
        """Whether a shared network is told which agent it serves, one-hot. By default it is, up to 32 agents."""
        team_share: float = setting(by_traits(0.0, alone=0.0, controllers=0.2), 0, 1e6)
        """Each agent is also paid this much of the agents' mean pay. By default 0.2 for controllers, 0 for users."""

    defaults, paper_settings, search_space = preset("ippo")
    static_loss = fork_safe = True
    central_critic: ClassVar[bool] = False
    """Whether the critic also sees the env's global state. The actor never does."""
    sees_neighbours: ClassVar[bool] = False
    keeps_history: ClassVar[bool] = False
    """Whether `episodes.history` is kept."""
    facts: team_facts.TeamFacts

    # What a team algorithm changes, beside `context`.

    def pay(self, episodes: TeamEpisodes, own_rewards: np.ndarray) -> np.ndarray:
        """(N, A): what each agent learns from, given the agents' `own_rewards` (N, A) for the step just taken.

        `episodes` does not count that step yet.
        """
        return own_rewards

    @property
    def pay_size(self) -> int:
        """With more than 1, `pay` gives (N, A, pay_size), and the critic values each part."""
        return 1

    def step_weights(self, rollout: Rollout, episodes: TeamEpisodes) -> np.ndarray:
        """(seeds or learners, 1 or items, pay_size): how much the advantage of each part of the pay counts."""
        return np.ones((1, 1, 1))

    def episodes_ended(self, episodes: TeamEpisodes, ended: np.ndarray, whole: np.ndarray) -> None:
        """Called in training before the envs `ended` (N,) restart. Those not `whole` were only cut to stagger them."""

    def to_batch(self, rollout: Rollout, episodes: TeamEpisodes) -> PolicyBatch:
        """The rollout as one batch."""
        weights = torch.as_tensor(self.step_weights(rollout, episodes)).to(rollout.values)
        return self.prepare(rollout, weights.repeat_interleave(len(self.learners) // len(weights), 0))

    def train(self, envs: TrainingEnvs) -> Iterator[np.ndarray]:
        collector = self.collector(envs)
        episodes: Any = envs.episodes
        while rollout := self.collect(collector):
            rollout = rollout.to(self.device)
            self.optimise(self.to_batch(rollout, episodes), rollout)
            self.steps += collector.steps * self.envs_per_seed
            yield episodes.reward_sums

    def shared_pay(self, episodes: TeamEpisodes, own_rewards: np.ndarray) -> np.ndarray:
        pay, share = np.asarray(self.pay(episodes, own_rewards)), self.config.team_share
        return pay + share * pay.mean(axis=1, keepdims=True) if share else pay

    def user_weights(self, rewards: np.ndarray) -> np.ndarray:
        return np.full(rewards.shape, 1 / self.users)

    @property
    def entitled(self) -> np.ndarray:
        """(A,), with a mean of 1: each agent's entitlement, or the mean of those that it serves."""
        team, p = self.facts.team, self.welfare.p
        entitled = p if team.are_users else team.serves @ p / team.serves.sum(axis=1).clip(1e-12)
        return entitled / max(entitled.mean(), 1e-300)

    # Its networks and their inputs.

    def build(self) -> None:
        config, team = self.config, self.facts.team
        self.refuse_override(IPPO, "weights", "pay")
        if not config.share_weights:
            agents = np.arange(len(team.names))
            self.learners = tuple(env_seeds(np.array(self.seeds)[:, None], agents, evaluation=False))
        self.streams, self.user_scale = new_streams(self.learners, -2), self.scale
        self.scale = RewardScale(len(self.learners), self.pay_size, config.gamma, config.value_scale)
        self.items = config.n_envs * config.rollout_steps * (len(team.names) if config.share_weights else 1)
        if self.central_critic and len(self.learners) * self.items * self.facts.state_size > _MOST_STORED:
            raise ValueError(
                "every agent's step holds the global state, so a rollout would need over 4 GB: "
                "lower n_envs, rollout_steps or the seeds, or use an agent without a central critic"
            )
        self.build_actor_critic(team.action_space, self.pay_size)

    def add_networks(self) -> None:
        inputs = self.observer().size
        self.add_actor_critic("", inputs - self.facts.state_size, inputs)
        self.actor, self.critic = self.networks["actor"], self.networks["critic"]

    def add_actor_critic(self, prefix: str, actor_inputs: int, critic_inputs: int) -> None:
        self.add_network(f"{prefix}actor", actor_inputs, self.head.outputs, batch=self.items)
        self.add_network(f"{prefix}critic", critic_inputs, self.pay_size, units=self.scale.units, batch=self.items)

    @property
    def observation_space(self) -> Space:
        return self.facts.team.observation_space

    def observer(self) -> Observer:
        named = len(self.facts.team.names) * (self.config.agent_ids and self.config.share_weights)
        state = Inputs("state", self.facts.state_size, self._state_inputs, deviation=1.0)
        return Observer(self.encoder, [Inputs("ids", named, _ids, held=True), *self.further_inputs(), state])

    def _state_inputs(self, episodes: TeamEpisodes) -> np.ndarray:
        state = episodes.teams.state().reshape(len(episodes.steps), 1, -1) if episodes.training else 0
        return np.broadcast_to(state, (*episodes.shape, self.facts.state_size))

    def new_episodes(self, seeds: Sequence[int], env_seeds: Sequence[int], teams: Any) -> TeamEpisodes:
        width, shares = self.observer().size, self.config.share_weights
        return TeamEpisodes(self.facts, self.welfare, seeds, env_seeds, width, teams, shares, self.keeps_history)

    def begin_acting(self, index: int, env_seeds: Sequence[int], teams: Teams) -> Acting:
        self.check_team(teams.team)
        head, episodes = (
            head_for(self.facts.team.action_space, self.config.stretch),
            self.new_episodes([index], env_seeds, teams),
        )
        return Acting(self.observer(), self.actor, self.normaliser.scaling, head, episodes)

    def build_policy(self, index: int) -> Policy:
        return from_local(TeamPolicy(partial(self.begin_acting, index), self.config.action_masks))

    # Its env.

    @classmethod
    def fits(cls, facts: EnvFacts) -> bool:
        """It runs on an env with one controller too, but is then only PPO."""
        return facts.num_agents > 1

    @classmethod
    def traits(cls, config: Any, facts: Any) -> set[str]:
        team, agents = facts.team, len(facts.team.names)
        unlike = any(each[1:] != each[:-1] for each in (team.observation_spaces, team.action_spaces))
        holds = {
            "controllers": not team.are_users,
            "unlike": unlike,
            "alone": agents == 1,
            "many": agents > _MOST_NAMED,
        }
        traits = super().traits(config, facts) | {trait for trait, is_true in holds.items() if is_true}
        return traits if config.for_task(traits).share_weights else traits | {"separate"}

    @classmethod
    def describe_env(cls, env: Any, env_kwargs: Mapping[str, Any], known: EnvFacts | None = None) -> Any:
        if isinstance(known, team_facts.TeamFacts):
            return known
        facts = super().describe_env(env, env_kwargs, known)
        return team_facts.with_team(facts, env, env_kwargs, cls.sees_neighbours, cls.central_critic)

    facts_to_dict = staticmethod(team_facts.to_dict)
    facts_from_dict = staticmethod(team_facts.from_dict)

    def make_envs(self, rows: int) -> Teams:
        return Teams(super().make_envs(rows), "own")

    def open_envs(self) -> TeamEnvs:
        (batch, seeds), config = self.open_batch(), self.config
        episodes, hooks = (
            self.new_episodes(range(len(self.seeds)), seeds, batch),
            (self.shared_pay, self.episodes_ended),
        )
        return TeamEnvs(batch, seeds, episodes, config.action_masks, config.restarts, self.user_scale, *hooks)

    def check_env(self, facts: Any) -> None:
        super().check_env(facts)
        self.check_team(facts.team)

    def check_team(self, team: Agents) -> None:
        ours, theirs = (
            f"{len(one.names)} agents with {flatdim(one.observation_space)} inputs and "
            f"{flatdim(one.action_space)} outputs each"
            for one in (self.facts.team, team)
        )
        if ours != theirs:
            raise ValueError(f"the team was trained as {ours}, but this env has {theirs}")


def _ids(episodes: TeamEpisodes) -> np.ndarray:
    return np.broadcast_to(np.eye(episodes.shape[1], dtype=np.float32), (*episodes.shape, episodes.shape[1]))
