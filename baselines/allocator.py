"""Allocator: one small network that gives every user a priority, trained by evolution strategies.

User i's priority is log ωᵢ + f(xᵢ). Here ωᵢ is the user's weight in the welfare function at the returns so far, and
xᵢ is what the user observes. The gradient estimate is that of Salimans et al. (2017), with mirrored sampling.
S is seeds, B the pairs of episodes in an update, P the network's parameters, N envs and D users.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Space
from torch import Tensor

from baselines.agent import Agent
from baselines.allocator_acting import Ranking, divides_by_priority, for_users
from baselines.networks.distributions import head_for
from baselines.networks.mlp import Network
from baselines.presets import preset
from baselines.teams import facts as team_facts
from baselines.teams.rows import TeamEpisodes, TeamPolicy
from baselines.training.batches import Batch
from baselines.training.config import setting
from baselines.training.envs import TrainingEnvs
from baselines.training.episodes import Inputs
from baselines.training.scales import FACTOR, Normaliser, RewardScale
from baselines.training.watching import Curves
from fair_envs.core.policy import Policy
from fair_envs.core.streams import env_seeds
from fair_envs.evaluation.team_policies import from_local
from fair_envs.views.batch import EnvFacts
from fair_envs.views.teams import Teams
from fair_envs.welfare import Welfare

_UNUSED = ("gamma", "huber", "value_scale", "action_masks", "restarts", "restart_every")
_LEAST_WEIGHT = 1e-6


@dataclass
class PairBatch(Batch):
    """Each pair plays the same episode twice, with the network's parameters moved one way and the other."""

    parameters: Tensor
    """(S, B, P): those of each pair's first network. The second's are their mirror image in the present ones."""
    returns: Tensor
    """(S, B, 2, D): each user's return under the first and the second."""
    advantages: Tensor
    """(S, B): how much more welfare the first had than the second, scaled to a mean square of 1."""


class Allocator(Agent):
    """For envs whose users are agents with one number as their action, and that serve the highest numbers first.

    The network sees one user at a time, so a policy runs on any number of them. It maximises the welfare within
    each episode.
    """

    @dataclass(frozen=True)
    class Config(Agent.Config):
        n_envs: int = setting(16, 2, 10_000, fixed=True)
        """The episodes behind each update: an even number, since they are played in pairs."""
        noise: float = setting(0.1, 1e-6, 1e3)
        """The standard deviation by which each parameter is moved."""

    defaults, paper_settings, search_space = preset("allocator")
    fork_safe = True
    serves_any_welfare = serves_any_users = True
    facts: team_facts.TeamFacts
    facts_to_dict = staticmethod(team_facts.to_dict)
    facts_from_dict = staticmethod(team_facts.from_dict)

    def weights(self, returns: np.ndarray) -> np.ndarray:
        """(N, D): how much each user counts at these (N, D) returns, both in a priority and in judging a pair."""
        return self.welfare.weights(returns)

    def loss(self, batch: PairBatch) -> Tensor:
        """The score-function estimator, for parameters that are drawn from a normal distribution around ours."""
        distances = (batch.parameters - self.actor.weights.unsqueeze(1)) / self.config.noise
        log_densities = -distances.square().sum(2) / 2
        return -(batch.advantages * log_densities).mean(1)

    def train(self, envs: TrainingEnvs) -> Iterator[np.ndarray]:
        seeds, pairs = len(self.seeds), self.config.n_envs // 2
        rows = np.arange(seeds).repeat(2 * pairs).tolist()
        population = self.actor.of_seed(rows).to(self.device)
        while not self.finished:
            draws = [np.random.RandomState([seed, *divmod(self.steps, 2**32)]) for seed in self.seeds]
            noise = np.array([draw.standard_normal((pairs, self.actor.weights.shape[1])) for draw in draws])
            centre = self.actor.weights.detach().unsqueeze(1)
            moves = self.config.noise * torch.from_numpy(noise).to(centre)
            population.weights.copy_(torch.stack([centre + moves, centre - moves], 2).flatten(0, 2))
            returns, steps = self.play(envs, population)
            if not self.interrupted:
                returns = returns.reshape(seeds, pairs, 2, self.users)
                parts = (torch.from_numpy(part).to(centre) for part in (returns, self.advantages(returns)))
                self.update(PairBatch(centre + moves, *parts))
            self.steps += steps * self.envs_per_seed
            yield envs.episodes.reward_sums

    def advantages(self, returns: np.ndarray) -> np.ndarray:
        """(S, B): each pair's difference in welfare, to first order, from its `returns` (S, B, 2, D)."""
        first, second = returns.reshape(-1, 2, self.users).swapaxes(0, 1)
        gains = (self._weights((first + second) / 2) * (first - second)).sum(axis=1).reshape(returns.shape[:2])
        return gains / np.sqrt(np.square(gains).mean(axis=1, keepdims=True)).clip(1e-300)

    def play(self, envs: TrainingEnvs, population: Network) -> tuple[np.ndarray, int]:
        """One episode in every env, or as much of it as the budget allows: the (N, D) returns, and the steps taken."""
        episodes: Any = envs.episodes
        pair_numbers = self.steps + np.arange(self.envs_per_seed) // 2
        seeds = env_seeds(np.array(self.seeds)[:, None], pair_numbers, evaluation=False)
        running, returns = np.ones(len(seeds), bool), np.zeros_like(episodes.returns)
        ranking = self._ranking(population, episodes)
        episodes.restart(running)
        episodes.begin_rollout()
        observations, steps = envs.batch.reset(seed=seeds)[0], 0
        most = (self.planned_steps - self.steps) // self.envs_per_seed
        while running.any() and steps < most and not (steps and self.interrupted):
            ranking.scaling = self.normaliser.scaling.repeat(self.envs_per_seed, axis=0)
            ranking.see(observations)
            observations, _, terminated, truncated, info = envs.batch.step(ranking.act())
            episodes.add(info["user_rewards"])
            self._standardise(episodes.features, (info["user_rewards"] != 0) & running[:, None])
            steps, ended = steps + 1, terminated | truncated
            if ended.any():
                returns[running] = episodes.utilities[running]
                running &= ~ended
                episodes.restart(ended)
                observations = envs.batch.reset(options={"reset_mask": ended})[0]
        returns[running] = episodes.utilities[running]
        return returns, steps

    def _standardise(self, features: np.ndarray, rewarded: np.ndarray) -> None:
        """Priorities matter among the users who compete, so only those who have just had a reward set the scales."""
        self.normaliser.update(features, rewarded.ravel())
        factors = self.normaliser.scaling[:, FACTOR]
        factors[factors > 999] = 0  # Nothing is learned about an input that never varies, so it is left out.

    def steering_inputs(self, episodes: TeamEpisodes) -> np.ndarray:
        """(N, D, 2): the logarithms of each user's weight over their entitlement, and of that over the mean one."""
        entitled = np.maximum(self.welfare.p * self.welfare.n_users, _LEAST_WEIGHT).astype(np.float32)
        weights = (self._weights(episodes.utilities) * self.welfare.n_users).astype(np.float32)
        inputs = np.empty((*weights.shape, 2), np.float32)
        inputs[..., 0], inputs[..., 1] = np.log(np.maximum(weights / entitled, _LEAST_WEIGHT)), np.log(entitled)
        return inputs

    def further_inputs(self) -> list[Inputs]:
        return [Inputs("steering", 2, self.steering_inputs), *super().further_inputs()]

    def _weights(self, returns: np.ndarray) -> np.ndarray:
        weights = np.asarray(self.weights(returns), float)
        if weights.shape != returns.shape:
            raise ValueError(f"weights must give an array of shape {returns.shape}, not {weights.shape}")
        return weights / weights.sum(axis=1, keepdims=True).clip(1e-300)

    def user_weights(self, rewards: np.ndarray) -> np.ndarray:
        return self._weights(rewards)

    def build(self) -> None:
        self.envs_per_seed, observer = self.config.n_envs, self.observer()
        self.normaliser = Normaliser(len(self.seeds), observer.deviations)
        self.actor = self.add_network("actor", observer.size, 1, batch=self.envs_per_seed * self.users)

    @classmethod
    def settings_for(cls, config: Any, facts: Any) -> Any:
        if config.n_envs % 2:
            raise ValueError(f"n_envs must be even, since episodes are played in pairs, not {config.n_envs}")
        for field in fields(cls.Config):
            if field.name in _UNUSED and getattr(config, field.name) != field.default:
                raise ValueError(f"{cls.__name__} plays whole episodes and learns no values, so it has no {field.name}")
        return super().settings_for(config, facts)

    # Its env, and others with other users.

    @classmethod
    def fits(cls, facts: EnvFacts) -> bool:
        users, actions = len(facts.users), facts.action_space
        return isinstance(actions, Box) and facts.num_agents == users == actions.low.size

    @classmethod
    def describe_env(cls, env: Any, env_kwargs: Mapping[str, Any], known: EnvFacts | None = None) -> Any:
        if isinstance(known, team_facts.TeamFacts):
            return known
        facts = team_facts.with_team(super().describe_env(env, env_kwargs, known), env, env_kwargs, False, False)
        if not divides_by_priority(facts.team):
            raise ValueError(
                f"{cls.__name__} needs an env in which every user is an agent, whose action is one number in the "
                f"same bounded Box; here the actions are {facts.action_space}"
            )
        return facts

    @property
    def observation_space(self) -> Space:
        return self.facts.team.observation_space

    def open_envs(self) -> TrainingEnvs:
        rows = len(self.seeds) * self.envs_per_seed
        teams = Teams(self.make_envs(rows))
        return TrainingEnvs(teams, [], self._episodes(range(len(self.seeds)), range(rows), teams), False)

    def _episodes(self, seeds: Sequence[int], env_seeds: Sequence[int], teams: Teams) -> TeamEpisodes:
        facts = replace(self.facts, users=teams.users, team=teams.team)
        return TeamEpisodes(facts, self.welfare, seeds, env_seeds, self.observer().size, teams, True)

    def _ranking(self, actor: Network, episodes: TeamEpisodes) -> Ranking:
        scaling = self.normaliser.scaling.repeat(len(actor.weights) // len(self.learners), axis=0)
        return Ranking(self.observer(), actor, scaling, head_for(episodes.team.action_space, 0), episodes)

    def check_env(self, facts: Any) -> None:
        ours, theirs = self.observation_space, facts.team.observation_space
        if type(ours) is not type(theirs) or ours.shape != theirs.shape:
            raise ValueError(f"the agent's users observed {ours}, but this env's observe {theirs}")

    def check_welfare(self, welfare: Welfare) -> None:
        if not isinstance(welfare, Welfare) or welfare.n_users == len(self.facts.users):
            super().check_welfare(welfare)

    def change_env(self, options: Mapping[str, Any]) -> None:
        """Where the options bring other users, the agent moves to them, and its curves start again."""
        super().change_env(options)
        facts = self.facts if self.env is None else self.describe_env(self.env, self.env_kwargs)
        if facts.users != self.facts.users:
            self.welfare, self.scored_by = (
                for_users(one, facts.entitlements) for one in (self.welfare, self.scored_by)
            )
            self.facts, self.users = facts, len(facts.users)
            self.scale = RewardScale(len(self.seeds), self.users, self.config.gamma, self.config.value_scale)
            self.curves = Curves.empty(len(self.seeds), self.users)

    def policy(
        self, seed: int | None = None, welfare: Welfare | None = None, env_kwargs: Mapping[str, Any] | None = None
    ) -> Policy:
        """A snapshot of one seed's policy, for the training env or for the one with the options `env_kwargs`.

        Unless a `welfare` is given, other users get a function like the one that it trained on, with their env's
        entitlements.
        """
        users = None if welfare else self.facts.users
        if env_kwargs is not None:
            if self.env is None:
                raise ValueError("the checkpoint does not name its env, which was a function: use load(path, env=...)")
            facts = self.describe_env(self.env, env_kwargs)
            self.check_env(facts)
            if welfare is None and (facts.users != users or "entitlements" in env_kwargs):
                welfare = for_users(self.welfare, facts.entitlements)
            (welfare or self.welfare).check_users(users := facts.users)
        policy: Any = super().policy(seed, welfare)
        policy.act.begin = partial(policy.act.begin, users=users)
        return policy

    def build_policy(self, index: int) -> Policy:
        return from_local(TeamPolicy(partial(self._begin_acting, index), False))

    def _begin_acting(
        self, index: int, env_seeds: Sequence[int], teams: Teams, users: tuple[str, ...] | None = None
    ) -> Ranking:
        """`users` are those whom the welfare function is meant for, where they are known."""
        if users not in (None, teams.users):
            raise ValueError("this policy was made for other users: ask for agent.policy(env_kwargs=...)")
        self.welfare.check_users(teams.users)
        return self._ranking(self.actor, self._episodes([index], env_seeds, teams))
