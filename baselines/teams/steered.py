"""SteeredIPPO: IPPO whose agents are paid what their rewards are worth to the welfare, less what the others lose.

N is envs, A agents and D users.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from baselines.presets import preset
from baselines.teams.ippo import IPPO
from baselines.teams.rows import TeamEpisodes
from baselines.training.config import setting
from baselines.training.episodes import Inputs
from baselines.training.rollout import Rollout
from baselines.weighting import recentre, steer
from fair_envs.welfare import G3F

_USUAL_GAIN = 0.1
"""The relative difference in welfare that moves the price by one step."""
_LEAST_RIVALRY = 0.1
_OWN_CENTRING = 1 / 3
"""How far one episode in every env moves a user's own part of the centre."""


class SteeredIPPO(IPPO):
    """Maximises the welfare of each episode's own return. Agents share only their returns so far."""

    @dataclass(frozen=True)
    class Config(IPPO.Config):
        steering_steps: float = setting(32.0, 1e-3, 1e9)
        """1/η in reward deviations: a user who lags by this many gets about twice the weight."""
        patience: float = setting(2.02, 1, 1e6)
        """For users who act, 1/η starts an episode at this multiple and ends it at its inverse: lags can wait."""
        slack: float = setting(1.0, 0, 1e6)
        """For users who act, 1/η also holds this multiple of what a user can still expect to earn in the episode."""
        centring: float = setting(0.04, 0, 1)
        """For users who act, how far the weights of level users move toward those with which an episode ends."""
        sharpness: float = setting(5.0, 1e-3, 1e6)
        """How soon a user's rate of pay saturates as its weight leaves the price."""
        price: float = setting(0.1, 0, 1, fixed=True)
        """What the others lose when a user gains 1, at the start. It then climbs the welfare."""
        price_step: float = setting(0.01, 0, 1)
        """How far an episode moves the price. It falls linearly to zero."""
        price_probe: float = setting(0.1, 0, 1)
        """In training, episodes take turns to try a price this much higher and lower."""

    defaults, paper_settings, search_space = preset("steered-ippo")
    static_loss = fork_safe = True

    def steer(self, episodes: TeamEpisodes) -> np.ndarray:
        """(N, D): ω, SteeredDQN's weights on the users given their returns so far, with a mean of 1."""
        config, seed, returns, waiting = self.config, episodes.seed, episodes.returns, 0.0
        tolerance: Any = config.steering_steps
        if episodes.horizon and self.facts.team.are_users:
            left = episodes.time_left
            to_come = left * episodes.horizon * self.user_scale.sums[:, : self.users].mean(axis=1)[seed]
            tolerance = tolerance * (left * config.patience + (1 - left) / config.patience)
            # Counting what is still to come, a smooth welfare does not overreact to the first rewards.
            returns, waiting = returns + to_come[:, None], config.slack * np.abs(to_come)
        tolerance = tolerance * self.user_scale.deviation[seed] + waiting
        return self.users * steer(self.welfare, self.usual_lead[seed], tolerance, returns, episodes.steps)

    def rates(self, weights: np.ndarray, price: np.ndarray) -> np.ndarray:
        """(N, D): what a unit of its own reward pays a user, given ω and each env's price (N, 1)."""
        others = (self.users - weights) / max(self.users - 1, 1)
        return np.tanh(self.config.sharpness * (weights - price * others))

    def steered_inputs(self, episodes: TeamEpisodes) -> np.ndarray:
        """A user's rate of pay, or the weights of the users that a controller serves."""
        weights = episodes.notes["weights"] = self.steer(episodes)
        if not self.facts.team.are_users:
            return np.log1p(weights)[:, self.served] - np.log(2)
        price = self.price[episodes.seed] + self.config.price_probe * episodes.notes.get("probes", 0)
        if episodes.horizon and not isinstance(self.welfare, G3F):  # Its weights take no pressure, so the price does.
            price = price.clip(0, 1) ** (episodes.time_left + (1 - episodes.time_left) / self.config.patience)
        rates = episodes.notes["rates"] = self.rates(weights, price[:, None])
        return 2 * rates[..., None]

    def pay(self, episodes: TeamEpisodes, own_rewards: np.ndarray) -> np.ndarray:
        if not self.facts.team.are_users:
            return episodes.teams.own_rewards(episodes.notes["weights"])
        return own_rewards * episodes.notes["rates"]

    def shared_pay(self, episodes: TeamEpisodes, own_rewards: np.ndarray) -> np.ndarray:
        """The team's weighted reward shows harm that a user's own does not. It counts more as the users compete."""
        if not self.facts.team.are_users:
            return super().shared_pay(episodes, own_rewards)
        team = (episodes.rewards * episodes.notes["weights"][:, None]).mean(axis=2)
        rivalry = _LEAST_RIVALRY + self.price[episodes.seed, None]
        return self.pay(episodes, own_rewards) + self.config.team_share * rivalry * team

    def advantages(self, rollout: Rollout) -> Tensor:
        """A step's successor is valued at the step's own rate. Else a user would learn that lagging pays."""
        if not self.facts.team.are_users or rollout.memory:
            return super().advantages(rollout)
        following = rollout.inputs[:, rollout.envs :].clone()
        items, next_values = following.shape[1], rollout.next_values.clone()
        rate = self.observer().columns["steering"]
        following[..., rate] = rollout.inputs[:, :items, rate]
        with torch.no_grad():
            held = self.critic(following) if items else next_values[:, :0]
        next_values[:, :items] = held.where(rollout.ended[:, :items] == 0, next_values[:, :items])
        return super().advantages(replace(rollout, next_values=next_values))

    def episodes_ended(self, episodes: TeamEpisodes, ended: np.ndarray, whole: np.ndarray) -> None:
        """Move the weights' centre, and the price toward the better of the latest cheaper and dearer episodes.

        `ended` (N,) marks the envs that restart, and `whole` those whose episode was not cut short.
        """
        if not self.facts.team.are_users:
            return
        envs, step = np.arange(len(ended)), self.config.price_step * self.remaining
        probes = episodes.notes.setdefault("probes", np.zeros(len(ended)))
        latest = episodes.notes.setdefault("latest", np.full((len(self.seeds), 2, self.users), np.nan))
        for env in envs[whole & (probes != 0)]:
            seed, length = episodes.seed[env], episodes.steps[env] if self.facts.criterion == "average" else 1
            self._recentre(self.usual_lead[seed : seed + 1], episodes.notes["weights"][env] / self.users)
            latest[seed, int(probes[env] > 0)] = episodes.returns[env] / length
            if not np.isnan(latest[seed]).any():
                cheaper, dearer = self.welfare.ranking(latest[[seed]])[0]
                gain = np.clip((dearer - cheaper) / (_USUAL_GAIN * max(abs(dearer), abs(cheaper), 1e-300)), -3, 3)
                self.price[seed] = np.clip(self.price[seed] + step * gain, 0, 1)
        probes[ended] = np.where(probes, -probes, (-1) ** (envs % self.envs_per_seed))[ended]

    def _recentre(self, lead: np.ndarray, final: np.ndarray) -> None:
        """Differences among the equally entitled move slowly, or they would swing: all envs report before any shows."""
        p, centring = self.welfare.p, self.config.centring
        peers, gap = np.unique(p, return_inverse=True)[1], final - p * (1 - lead[0])
        shared = (np.bincount(peers, gap) / np.bincount(peers))[peers]
        move = centring * shared + min(centring, _OWN_CENTRING / self.envs_per_seed) * (gap - shared)
        recentre(lead, p * (1 - lead) + move, p, 1.0)

    def further_inputs(self) -> list[Inputs]:
        size = 1 if self.facts.team.are_users else self.served.shape[1]
        return [*super().further_inputs(), Inputs("steering", size, self.steered_inputs)]

    def build(self) -> None:
        self.refuse_override(SteeredIPPO, "weights", "steer")
        self.price = np.full(len(self.seeds), self.config.price)
        self.usual_lead = np.zeros((len(self.seeds), self.users))
        if not self.facts.team.are_users:
            each = [np.flatnonzero(row) for row in self.facts.team.serves]
            self.served = np.array([np.resize(users, max(map(len, each))) for users in each])
            """(A, K): the users that each controller serves. One with fewer than K sees some twice."""
        super().build()

    def user_weights(self, rewards: np.ndarray) -> np.ndarray:
        return self.welfare.weights(rewards)
