"""SOTO (Zimmer, Glanois, Siddique and Weng, 2021): a self-oriented actor, and a team-oriented one that takes over.

S is learners, B items, T a rollout's steps, N envs, A agents and D users.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch

from baselines.networks.distributions import BoxHead
from baselines.presets import preset
from baselines.teams.ippo import IPPO
from baselines.teams.routing import Routed, final_returns, standardised_by_route
from baselines.teams.rows import TeamEpisodes
from baselines.training.config import setting
from baselines.training.episodes import Inputs
from baselines.training.rollout import PolicyBatch, Rollout
from fair_envs.core.streams import uniforms
from fair_envs.support.jit import kernel

SELF, TEAM = range(2)


class SOTO(IPPO):
    """Its policy is the team-oriented actor."""

    @dataclass(frozen=True)
    class Config(IPPO.Config):
        handover: float = setting(0.25, 0, 1)
        """The share of training over which β, the chance of using the self-oriented actor, falls from 1 to 0."""
        neighbours_only: bool = False
        """Whether an agent knows only its neighbours' returns and advantages, as in the fully decentralised variant."""

    defaults, paper_settings, search_space = preset("soto")
    fork_safe = True
    sees_neighbours = keeps_history = True

    def weights(self, returns: np.ndarray) -> np.ndarray:
        """(rows, D): how much each user counts, given their `returns` per step (rows, D). It is ψ's gradient."""
        return self.welfare.weights(returns)

    def team_advantages(self, own: np.ndarray, episodes: TeamEpisodes) -> np.ndarray:
        """(T, N, A): the sum of the agents' `own` advantages, weighted by ψ's gradient at the returns so far."""
        if self.facts.team.are_users:  # A controller's pay is weighted already.
            returns, steps = final_returns(episodes.history)
            own = own * self.weights((returns / steps[..., None]).reshape(-1, self.users)).reshape(own.shape)
        if not self.config.neighbours_only:
            return own.sum(axis=2, keepdims=True).repeat(own.shape[2], axis=2)
        near = np.array([moment.notes["neighbours"] for moment in episodes.history])
        theirs = np.take_along_axis(own, near.reshape(*own.shape[:2], -1), 2).reshape(near.shape)
        return own + (theirs * (near >= 0)).sum(axis=3)

    def to_batch(self, rollout: Rollout, episodes: TeamEpisodes) -> PolicyBatch:
        batch = super().to_batch(rollout, episodes)
        own, learners, routes = (batch.returns - rollout.values)[..., 0], len(self.learners), rollout.inputs[..., -1]
        by_row = own.numpy(force=True).reshape(learners, -1, rollout.envs).mT.reshape(len(episodes.streams), -1)
        team = self.team_advantages(episodes.to_envs(by_row).transpose(2, 0, 1), episodes)
        team = episodes.to_rows(team.transpose(1, 2, 0)).reshape(learners, rollout.envs, -1).mT.reshape(learners, -1)
        batch.advantages = standardised_by_route(own.where(routes == SELF, torch.from_numpy(team).to(own)), rollout, 2)
        return batch

    def routes(self, episodes: TeamEpisodes) -> np.ndarray:
        """(N, A, 1): the actor that each agent uses for the next rollout."""
        done, handover, streams = 1 - self.remaining, self.config.handover, episodes.streams
        if not episodes.training:
            return np.full((*episodes.shape, 1), TEAM)
        beta = 1 - done / handover if done < handover else 0.0
        return episodes.to_envs(np.where(uniforms(streams, np.arange(len(streams)), 1) < beta, SELF, TEAM))

    def pay(self, episodes: TeamEpisodes, own_rewards: np.ndarray) -> np.ndarray:
        if self.facts.team.are_users:
            return own_rewards
        weights = self.users * self.weights(episodes.returns / np.maximum(episodes.steps, 1)[:, None])
        return np.where(episodes.to_envs(episodes.features[:, -1]), episodes.teams.own_rewards(weights), own_rewards)

    def standing(self, episodes: TeamEpisodes) -> np.ndarray:
        """The agent's entitlement, its standardised return, and its neighbours'."""
        near = episodes.notes["neighbours"] = episodes.teams.neighbours()[..., : self.facts.neighbours]
        inputs = np.zeros((*episodes.shape, 2 + self.facts.neighbours), np.float32)
        inputs[..., 0] = self.entitled - 1
        _show_returns(episodes.own_returns, np.ascontiguousarray(near), self.config.neighbours_only, inputs)
        return inputs

    def further_inputs(self) -> list[Inputs]:
        standing = Inputs("standing", 2 + self.facts.neighbours, self.standing)
        return [*super().further_inputs(), standing, Inputs("route", 1, self.routes, held=True)]

    @property
    def rollout_length(self) -> int:
        return self.config.rollout_steps

    def add_networks(self) -> None:
        for hook in ("step_weights", "central_critic", "pay_size"):
            self.refuse_override(SOTO, hook, "to_batch")
        columns = self.observer().columns
        self.add_actor_critic("self_", columns["standing"].start, columns["standing"].start)
        self.add_actor_critic("team_", columns["route"].start + self.head.outputs, columns["route"].start)

    @property
    def actor(self) -> Routed:  # type: ignore[override]
        networks = [self.networks["self_actor"], self.networks["team_actor"]]
        return Routed(networks, self.normaliser.scaling.shape[2], self._with_advice)

    @property
    def critic(self) -> Routed:  # type: ignore[override]
        return Routed([self.networks["self_critic"], self.networks["team_critic"]], self.normaliser.scaling.shape[2])

    def _with_advice(self, route: int, inputs: np.ndarray) -> np.ndarray:
        """The team-oriented actor also sees the self-oriented one's probabilities, or its mean action."""
        if route == SELF:
            return inputs
        advice = self.networks["self_actor"].predict(inputs[..., : self.networks["self_actor"].inputs])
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
