"""SOTO (Zimmer, Glanois, Siddique and Weng, 2021): a self-oriented actor, and a team-oriented one that takes over.

S is learners, B items, T a rollout's steps, N envs, A agents and D users.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from baselines.common.config import setting
from baselines.common.distributions import BoxHead
from baselines.common.rollout import Rollout
from baselines.teams.acting import Episodes, TeamCollector
from baselines.teams.ippo import TeamBatch
from baselines.teams.switching import Routed, Switching, standardised_by_route
from fair_envs.core.streams import uniforms
from fair_envs.support.jit import kernel

SELF, TEAM = range(2)


class SOTO(Switching):
    """Its policy is the team-oriented actor."""

    @dataclass(frozen=True)
    class Config(Switching.Config):
        handover: float = setting(0.25, 0, 1)
        """The share of training over which β, the chance of using the self-oriented actor, falls from 1 to 0."""
        neighbours_only: bool = False
        """Whether an agent knows only its neighbours' returns and advantages, as in the fully decentralised variant."""

    defaults = {
        "gamma": (0.95, 0.9),
        "gae_lambda": (0.4, 0.8),
        "learning_rate": (0.003, 0.003),
        "entropy": (0.0106, 0.01),
        "rollout_steps": (50, 25),
        "epochs": (1, 2),
        "minibatches": (4, 4),
    }
    search_space = {**Switching.search_space, "rollout_steps": "10,25,50", "handover": "0.1,0.25,0.5"}
    paper_settings = {
        **Switching.paper_settings,
        "gamma": 0.98,
        "gae_lambda": 0.97,
        "clip": 0.1,
        "entropy": 0.03,
        "learning_rate": 2.5e-4,
        "critic_rate": 4,
        "n_envs": 1,
        "rollout_steps": 25,
        "handover": 0.5,
        "share_weights": False,
    }
    routes = ("self_", "team_")
    sees_neighbours = True

    def team_advantages(self, own: np.ndarray, episodes: Episodes) -> np.ndarray:
        """(T, N, A): the sum of the agents' `own` advantages, weighted by ψ's gradient at the returns so far."""
        if self.facts.team.are_users:  # A controller's pay is weighted already.
            returns, steps = self.final_returns(episodes)
            own = own * self.weights((returns / steps[..., None]).reshape(-1, self.users)).reshape(own.shape)
        if not self.config.neighbours_only:
            return own.sum(axis=2, keepdims=True).repeat(own.shape[2], axis=2)
        near = np.array(episodes.notes["near"])
        theirs = np.take_along_axis(own, near.reshape(*own.shape[:2], -1), 2).reshape(near.shape)
        return own + (theirs * (near >= 0)).sum(axis=3)

    def digest(self, rollout: Rollout, episodes: Episodes) -> TeamBatch:
        batch = self.as_batch(rollout)
        own, learners, routes = (batch.returns - rollout.values)[..., 0], len(self.learners), rollout.inputs[..., -1]
        by_row = own.numpy(force=True).reshape(learners, -1, rollout.envs).mT.reshape(len(episodes.seeds), -1)
        team = self.team_advantages(episodes.to_envs(by_row).transpose(2, 0, 1), episodes)
        team = episodes.to_rows(team.transpose(1, 2, 0)).reshape(learners, rollout.envs, -1).mT.reshape(learners, -1)
        batch.advantages = standardised_by_route(own.where(routes == SELF, torch.from_numpy(team).to(own)), routes, 2)
        return batch

    def choose(self, collector: TeamCollector) -> np.ndarray:
        collector.envs.notes["near"] = []
        done, handover = 1 - self.remaining, self.config.handover
        beta = 1 - done / handover if done < handover else 0.0
        return np.where(uniforms(collector.streams, np.arange(len(collector.streams)), 1)[:, 0] < beta, SELF, TEAM)

    def before_acting(self, episodes: Episodes, features: np.ndarray, streams: np.ndarray) -> None:
        features[:, -1] = TEAM

    def pay(self, episodes: Episodes, own_rewards: np.ndarray) -> np.ndarray:
        own_rewards = super().pay(episodes, own_rewards)
        if self.config.neighbours_only:
            episodes.notes["near"].append(episodes.notes["neighbours"])
        if self.facts.team.are_users:
            return own_rewards
        weights = self.users * self.weights(episodes.returns / np.maximum(episodes.steps, 1)[:, None])
        return np.where(episodes.to_envs(episodes.extras[:, -1]), episodes.teams.own_rewards(weights), own_rewards)

    def context(self, episodes: Episodes) -> np.ndarray:
        """The agent's entitlement, its standardised return, and its neighbours'."""
        near = episodes.notes["neighbours"] = episodes.teams.neighbours()[..., : self.facts.neighbours]
        context = np.zeros((*near.shape[:2], self.context_size - 1), np.float32)
        context[..., 0] = self.entitled - 1
        _show_returns(episodes.own_returns, np.ascontiguousarray(near), self.config.neighbours_only, context)
        return context

    @property
    def context_size(self) -> int:
        return 3 + self.facts.neighbours

    def add_networks(self) -> None:
        self.add_actor_critic("self_", self.plain_inputs)
        self.add_actor_critic("team_", self.encoder.size - 1, self.head.outputs)

    @property
    def actor(self) -> Any:  # type: ignore[override]
        return Routed([self.networks["self_actor"], self.networks["team_actor"]], self._with_advice)

    def _with_advice(self, route: int, inputs: np.ndarray) -> np.ndarray:
        """The team-oriented actor also sees the self-oriented one's probabilities, or its mean action."""
        if route == SELF:
            return inputs
        advice = self.networks["self_actor"].predict(inputs[..., : self.plain_inputs])
        for first, last in () if isinstance(self.head, BoxHead) else pairwise(self.head.starts):
            masses = np.exp(advice[..., first:last] - advice[..., first:last].max(axis=2, keepdims=True))
            advice[..., first:last] = masses / masses.sum(axis=2, keepdims=True)
        return np.concatenate([inputs, advice], 2)

    def user_weights(self, rewards: np.ndarray) -> np.ndarray:
        return self.weights(rewards)


@kernel
def _show_returns(returns: np.ndarray, near: np.ndarray, locally: bool, context: np.ndarray) -> None:
    """Fill columns 1 and up. Returns are standardised over the team, or `locally` over those that are shown."""
    for env in range(len(returns)):
        mean, deviation = returns[env].mean(), returns[env].std()
        for agent in range(returns.shape[1]):
            own, others = returns[env, agent], near[env, agent]
            if locally:
                count, total, squares = 1, 0.0, 0.0
                for other in others:
                    if other >= 0:
                        lead = returns[env, other] - own
                        count, total, squares = count + 1, total + lead, squares + lead * lead
                mean, deviation = own + total / count, np.sqrt(max(squares / count - (total / count) ** 2, 0.0))
            factor = 1 / deviation if deviation > 1e-9 * abs(mean) else 0.0
            context[env, agent, 1] = (own - mean) * factor
            for place, other in enumerate(others):
                if other >= 0:
                    context[env, agent, 2 + place] = (returns[env, other] - mean) * factor
