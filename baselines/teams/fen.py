"""FEN (Jiang and Lu, 2019): a controller picks among sub-policies, and is paid for being both fair and efficient.

S is learners, B items, N envs and A agents.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Discrete
from torch import Tensor

from baselines.common.config import setting
from baselines.common.distributions import DiscreteHead
from baselines.common.rollout import Rollout
from baselines.common.scales import normalise
from baselines.teams.acting import Episodes, TeamCollector
from baselines.teams.ippo import TeamBatch
from baselines.teams.switching import Switching, standardised_by_route
from fair_envs.views.batch import EnvFacts


class ControllerBatch(TeamBatch):
    """The controller's picks for the last rollout. They go through the same `loss` as the sub-policies' steps."""


class FEN(Switching):
    """Of the welfare function it uses only the entitlements."""

    @dataclass(frozen=True)
    class Config(Switching.Config):
        sub_policies: int = setting(4, 2, 10)
        epsilon: float = setting(0.1, 1e-6, 1e6)
        """ε in the fair-efficient reward."""
        controller_rate: float = setting(0.1, 0, 1e6)
        """The controller's learning rate, as a multiple of the first sub-policy's."""
        diversity_rate: float = setting(0.15, 0, 1e6)
        """That of the actors who learn the controller's probabilities. Faster ones learn to hold what leaders hold."""
        controller_epochs: int = setting(2, 1, 100)

    defaults = {
        "gamma": (0.95, 0.9),
        "gae_lambda": (0.6, 0.8),
        "learning_rate": (0.008, 0.003),
        "entropy": (0.3, 0.3),
        "rollout_steps": (25, 25),
        "epochs": (1, 2),
        "minibatches": (2, 2),
    }
    search_space = {
        **Switching.search_space,
        "rollout_steps": "5,10,25,50",
        "controller_rate": "0.01..1:log",
        "entropy": "0.03..1:log",
        "diversity_rate": "0.02..1:log",
    }
    paper_settings = {**Switching.paper_settings, "n_envs": 1, "rollout_steps": 25, "sub_policies": 4, "epsilon": 0.1}

    def fair_efficient_reward(self, leads: np.ndarray, efficiency: np.ndarray) -> np.ndarray:
        """(ū/c) / (ε + |u/ū - 1|). Where ū is a cost, unfairness multiplies it instead."""
        unfairness = self.config.epsilon + np.abs(leads)
        return np.where(efficiency >= 0, efficiency / unfairness, efficiency * unfairness)

    def standing(self, utilities: np.ndarray, seed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """u/ū - 1 (N, A) and ū/c (N, 1), from each agent's mean reward u. Its entitlement takes the place of the 1."""
        mean = utilities.mean(axis=1, keepdims=True)
        leads = (utilities - mean * np.where(mean >= 0, *self.fair_shares)) / np.maximum(np.abs(mean), 1e-300)
        return leads.clip(-1e6, 1e6), mean / np.maximum(self.largest[seed, None], np.abs(mean) + 1e-300)

    def digest(self, rollout: Rollout, episodes: Episodes) -> TeamBatch:
        routes, count = rollout.inputs[..., -1], self.config.sub_policies
        with torch.no_grad():
            picked = self.networks["controller"](rollout.inputs[..., :-1]).mT.softmax(1)
            picked = picked.gather(1, routes.long().unsqueeze(1)).mT
        # The chance of being picked is put on the env's scale of rewards, which all the critics share.
        moments = np.array([self.scale.sums[:, 0], self.scale.deviation])
        mean, deviation = torch.from_numpy(moments[..., None, None]).to(picked)
        rewards = rollout.rewards.where(routes.unsqueeze(2) == 0, mean + deviation * (count * picked - 1))
        batch = self.as_batch(replace(rollout, rewards=rewards))
        batch.advantages = standardised_by_route((batch.returns - rollout.values)[..., 0], routes, count)
        self.train_controller(episodes)
        return batch

    def train_controller(self, episodes: Episodes) -> None:
        """As a bandit: a pick is judged by the fair-efficient reward at the end of its own rollout."""
        returns, steps = (part[0] for part in self.final_returns(episodes))
        utilities = returns / steps[:, None]
        np.maximum.at(self.largest, episodes.seed, np.abs(utilities.mean(axis=1)))
        rewards = episodes.to_rows(self.fair_efficient_reward(*self.standing(utilities, episodes.seed)))
        inputs, actions, log_probabilities = (
            torch.from_numpy(part).to(self.device) for part in episodes.notes["picks"]
        )
        targets = torch.from_numpy(rewards).to(inputs).view(*inputs.shape[:2], 1) * self.scale.unit(self.device)
        batch = ControllerBatch(inputs, actions, log_probabilities, targets, targets, {}, 1)
        with torch.no_grad():
            errors = (targets - self.outputs("critic", batch))[..., 0]
        batch.advantages = standardised_by_route(errors, torch.zeros_like(errors), 1)
        for _ in range(self.config.controller_epochs):
            self.update(batch)

    def pick(self, episodes: Episodes, features: np.ndarray, streams: np.ndarray) -> np.ndarray:
        inputs = np.empty((len(self.learners), len(features) // len(self.learners), features.shape[1]), np.float32)
        normalise(inputs, features, self.normaliser.scaling)
        inputs = inputs[..., :-1].copy()
        drawn, log_probabilities = np.zeros((*inputs.shape[:2], 1), np.int64), np.zeros(inputs.shape[:2], np.float32)
        episodes.notes["picks"] = inputs, drawn, log_probabilities
        return self.controller_head.act(self.networks["controller"].predict(inputs), streams, drawn, log_probabilities)

    def choose(self, collector: TeamCollector) -> np.ndarray:
        return self.pick(collector.envs, collector.features, collector.streams)

    def before_acting(self, episodes: Episodes, features: np.ndarray, streams: np.ndarray) -> None:
        if episodes.steps[0] % self.config.rollout_steps == 0:
            episodes.extras[:, -1] = features[:, -1] = self.pick(episodes, features, streams)

    def context(self, episodes: Episodes) -> np.ndarray:
        utilities = episodes.own_returns / np.maximum(episodes.steps, 1)[:, None]
        context = np.empty((*utilities.shape, 2), np.float32)
        context[..., 0], context[..., 1] = self.standing(utilities, episodes.seed)
        return context

    def outputs(self, name: str, batch: Any) -> Tensor:
        if not isinstance(batch, ControllerBatch):
            return super().outputs(name, batch)
        if name == "actor":
            return self.networks["controller"](batch.inputs)
        return self.networks["controller_critic"](batch.inputs) * self.scale.unit(self.device)

    def distribution(self, batch: TeamBatch) -> Any:  # type: ignore[override]
        if isinstance(batch, ControllerBatch):
            return self.controller_head.distribution(self.outputs("actor", batch))
        return super().distribution(batch)

    def learning_rate(self, network: str) -> float:
        rates = {f"{route}actor": self.config.diversity_rate for route in self.routes[1:]}
        return super().learning_rate(network) * {**rates, "controller": self.config.controller_rate}.get(network, 1)

    @cached_property
    def fair_shares(self) -> tuple[np.ndarray, np.ndarray]:
        """(A,) each, with a mean of 1: the agents' shares of a gain, and of a cost."""
        burdens = 1 / np.maximum(self.entitled, 1e-3)
        return self.entitled, burdens / burdens.mean()

    @property
    def context_size(self) -> int:
        return 3

    @property
    def routes(self) -> list[str]:  # type: ignore[override]
        return [f"sub{index}_" for index in range(self.config.sub_policies)]

    def add_networks(self) -> None:
        for route in self.routes:
            self.add_actor_critic(route, self.plain_inputs)
        self.add_network("controller", self.encoder.size - 1, self.config.sub_policies, batch=self.items)
        self.add_network("controller_critic", self.encoder.size - 1, 1)
        self.controller_head = DiscreteHead(Discrete(self.config.sub_policies))
        self.largest = np.zeros(len(self.seeds))
        """c: the largest |ū| that each seed has seen at the end of a rollout."""

    @classmethod
    def fits(cls, facts: EnvFacts) -> bool:
        """It runs on costs too, but evening out what signals cost is not fairness to their users."""
        return facts.num_agents == len(facts.users) > 1 and bool((facts.reward_space.high > 0).all())
