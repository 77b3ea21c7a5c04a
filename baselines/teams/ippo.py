"""IPPO: every agent runs PPO on its own observation and its own reward. The other team agents extend it.

A learner is one set of weights: a seed's, or one agent's of a seed where they are not shared. PPO's shapes hold,
with learners for S, an agent's step for an item and one user. Here N is envs, A agents and D the env's users.
"""

import copy
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium.spaces import flatdim
from torch import Tensor

from baselines.common.config import setting
from baselines.common.distributions import IMPOSSIBLE, Categorical, Gaussian, head_for
from baselines.common.rollout import Rollout
from baselines.common.scales import Normaliser, RewardScale
from baselines.common.training_envs import TrainingEnvs
from baselines.ppo import PPO, PolicyBatch
from baselines.teams import facts as team_facts
from baselines.teams.acting import Episodes, TeamCollector, TeamEncoder, TeamEnvs, TeamPolicy
from fair_envs.core.agents import Agents
from fair_envs.core.policy import Policy
from fair_envs.core.streams import env_seeds, new_streams
from fair_envs.evaluation.team_policies import from_local
from fair_envs.views.batch import EnvFacts
from fair_envs.views.teams import Teams
from fair_envs.welfare import Welfare

_MOST_NAMED = 32
_FOR_TRAINING = {"env", "optimisers", "curves", "_log", "_gradients"}


@dataclass
class TeamBatch(PolicyBatch):
    barred: Tensor | None = None
    """(S, B, choices): true where the agent did not have the choice. `None` if it had them all."""


class IPPO(PPO):
    """Independent PPO (de Witt et al., 2020). It is blind to the welfare function, which only scores it."""

    @dataclass(frozen=True)
    class Config(PPO.Config):
        gamma: float | None = None  # type: ignore[assignment]
        gae_lambda: float | None = None  # type: ignore[assignment]
        learning_rate: float | None = None  # type: ignore[assignment]
        entropy: float | None = None  # type: ignore[assignment]
        rollout_steps: int | None = None  # type: ignore[assignment]
        epochs: int | None = None  # type: ignore[assignment]
        minibatches: int | None = None  # type: ignore[assignment]
        barrier: float = 0.0
        jam_scale: float = 1.0
        clip_values: bool = False
        initial_std: float = 0.3
        restart_every: int | None = 2000
        value_scale: float = 10.0
        n_envs: int = 32
        share_weights: bool | None = None
        """Whether one network serves all agents. By default users with the same spaces share, and others do not."""
        agent_ids: bool | None = None
        """Whether a shared network is told which agent it serves, one-hot. By default it is, up to 32 agents."""
        team_share: float | None = setting(None, 0, 1e6)
        """Each agent is also paid this much of the agents' mean pay. By default 0.2 for controllers, 0 for users."""

    defaults: ClassVar[Mapping[str, tuple[float, float]]] = {
        "gamma": (0.98, 0.9),
        "gae_lambda": (0.1, 0.8),
        "learning_rate": (0.00676, 0.003),
        "entropy": (0.0486, 0.01),
        "rollout_steps": (8, 32),
        "epochs": (4, 2),
        "minibatches": (8, 4),
    }
    """For settings left at `None`: with shared weights, and with separate ones, which each see fewer steps."""
    search_space = {
        "learning_rate": "5e-4..1e-2:log",
        "gamma": "0.8,0.9,0.95,0.98",
        "gae_lambda": "0.1,0.4,0.8",
        "rollout_steps": "8,16,32",
        "epochs": "1,2,4",
        "entropy": "0.003..0.1:log",
    }
    sees_neighbours = False
    facts: team_facts.TeamFacts
    encoder: Any

    # What a team algorithm changes.

    @property
    def context_size(self) -> int:
        """The inputs that an agent has beside its observation."""
        return 0

    def context(self, episodes: Episodes) -> np.ndarray | None:
        """(N, A, context_size): those inputs now, of a size near 1. It is called in training and in a policy."""
        return None

    def pay(self, episodes: Episodes, own_rewards: np.ndarray) -> np.ndarray:
        """(N, A): what each agent learns from, for the step just taken. `episodes` does not count that step yet."""
        return own_rewards

    def episodes_ended(self, episodes: Episodes, ended: np.ndarray, whole: np.ndarray) -> None:
        """Called in training before the envs `ended` (N,) restart. Those not `whole` were only cut to stagger them."""

    def before_acting(self, episodes: Episodes, features: np.ndarray, streams: np.ndarray) -> None:
        """Called at each step of a policy, with the (rows, F) features that it is about to act on."""

    def train(self, envs: TrainingEnvs) -> Iterator[np.ndarray]:
        collector = TeamCollector(self, TeamEnvs(self, envs))
        while steps := min(self.rollout_length, (self.planned_steps - self.steps) // self.envs_per_seed):
            self.head.explore(self.config, self.remaining)
            if (whole := self.gather(collector, steps)) is None:
                return
            if (barred := collector.barred()) is not None:
                whole.barred = torch.from_numpy(barred).to(self.device)
            for batch in self.minibatches(whole, collector.copies):
                self.update(batch)  # type: ignore[arg-type]
            self.steps += steps * self.envs_per_seed
            yield collector.earned()

    def gather(self, collector: TeamCollector, steps: int) -> TeamBatch | None:
        """The next rollout as one batch, or `None` if the run was interrupted."""
        rollout = collector.collect(steps)
        return None if rollout is None else self.as_batch(rollout)

    def as_batch(self, rollout: Rollout) -> TeamBatch:
        return TeamBatch(**vars(self.prepare(rollout, torch.ones((), device=self.device))))

    def distribution(self, batch: TeamBatch) -> Categorical | Gaussian:  # type: ignore[override]
        outputs = self.outputs("actor", batch)
        return self.head.distribution(
            outputs if batch.barred is None else outputs.masked_fill(batch.barred, IMPOSSIBLE)
        )

    @property
    def rollout_length(self) -> int:
        return self.config.n_envs * self.config.rollout_steps // self.envs_per_seed

    def user_weights(self, rewards: np.ndarray) -> np.ndarray:
        return np.full(rewards.shape, 1 / self.users)

    @cached_property
    def entitled(self) -> np.ndarray:
        """(A,), with a mean of 1: each agent's entitlement, or the mean of those that it serves."""
        team, p = self.facts.team, self.welfare.p
        entitled = p if team.are_users else team.serves @ p / team.serves.sum(axis=1).clip(1e-12)
        return entitled / max(entitled.mean(), 1e-300)

    # Its networks.

    def build(self) -> None:
        config, team = self.config, self.facts.team
        agents = len(team.names)
        if not self.shares_weights:
            self.learners = tuple(env_seeds(np.array(self.seeds)[:, None], np.arange(agents), evaluation=False))
        self.team_share = 0.2 * (agents > 1 and not team.are_users) if config.team_share is None else config.team_share
        self.head = head_for(team.action_space, config.stretch)
        self.envs_per_seed = config.n_envs if self.facts.max_parallel > 2 else 1
        self.streams = new_streams(self.learners, -2)
        self.normaliser = Normaliser(len(self.learners), self.encoder.standardised)
        self.user_scale, self.scale = self.scale, RewardScale(len(self.learners), 1, config.gamma, config.value_scale)
        self.items = config.n_envs * config.rollout_steps * (agents if self.shares_weights else 1)
        self.add_networks()
        self.bound_values()

    def add_networks(self) -> None:
        self.add_actor_critic("", self.encoder.size)
        self.check_sequences()

    def add_actor_critic(self, prefix: str, inputs: int, more_for_actor: int = 0) -> None:
        self.add_network(f"{prefix}actor", inputs + more_for_actor, self.head.outputs, batch=self.items)
        self.add_network(f"{prefix}critic", inputs, 1, units=self.scale.units, batch=self.items)

    @property
    def actor(self) -> Any:  # type: ignore[override]
        return self.networks["actor"]

    @property
    def critic(self) -> Any:  # type: ignore[override]
        return self.networks["critic"]

    def new_encoder(self) -> Any:
        config, team = self.config, self.facts.team
        agents = len(team.names)
        alike = all(each[1:] == each[:-1] for each in (team.observation_spaces, team.action_spaces))
        self.shares_weights = (team.are_users and alike) if config.share_weights is None else config.share_weights
        unset = {name: pair for name, pair in self.defaults.items() if getattr(config, name) is None}
        self.config = replace(config, **{name: pair[not self.shares_weights] for name, pair in unset.items()})
        named = self.shares_weights and (1 < agents <= _MOST_NAMED if config.agent_ids is None else config.agent_ids)
        self.badges = np.eye(agents, agents * named, dtype=np.float32)
        """(A, K): inputs that tell the agents apart."""
        return TeamEncoder(self.encoder_for(team.observation_space), self.badges.shape[1] + self.context_size)

    def build_policy(self, index: int, welfare: Welfare) -> Policy:
        rows = np.arange(len(self.learners)).reshape(len(self.seeds), -1)[index].tolist()
        kept = {name: part for name, part in vars(self).items() if name not in _FOR_TRAINING}
        kept["networks"] = {name: network.of_seed(rows) for name, network in self.networks.items()}
        snapshot = object.__new__(type(self))
        vars(snapshot).update({name: _copied(part) for name, part in kept.items()})
        snapshot.learners, snapshot.device = tuple(self.learners[row] for row in rows), torch.device("cpu")
        snapshot.normaliser.scaling = self.normaliser.scaling[rows]
        snapshot.head = head_for(self.facts.team.action_space, self.config.stretch)
        return from_local(TeamPolicy(snapshot, index))

    # Its env.

    def __init__(self, env: Any, *, facts: EnvFacts | None = None, **options: Any) -> None:
        if facts is not None and not isinstance(facts, team_facts.TeamFacts):
            facts = team_facts.with_team(facts, env, options.get("env_kwargs") or {}, self.sees_neighbours)
        super().__init__(env, facts=facts, **options)

    @classmethod
    def fits(cls, facts: EnvFacts) -> bool:
        """It runs on an env with one controller too, but is then only PPO."""
        return facts.num_agents > 1

    @classmethod
    def describe_env(cls, env: Any, env_kwargs: Mapping[str, Any]) -> EnvFacts:
        return team_facts.with_team(super().describe_env(env, env_kwargs), env, env_kwargs, cls.sees_neighbours)

    facts_to_dict = staticmethod(team_facts.to_dict)
    facts_from_dict = staticmethod(team_facts.from_dict)

    def make_envs(self, rows: int) -> Teams:
        return Teams(super().make_envs(rows), "own")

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


def _copied(part: Any) -> Any:
    """Training changes these in place."""
    return copy.deepcopy(part) if isinstance(part, np.ndarray | Normaliser | RewardScale) else part
