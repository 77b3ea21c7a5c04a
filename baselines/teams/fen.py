"""FEN (Jiang and Lu, 2019): a controller picks among sub-policies, and is paid for being both fair and efficient.

S is learners, B items, N envs and A agents.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from gymnasium.spaces import Discrete
from torch import Tensor

from baselines.networks.distributions import DiscreteHead, Distribution
from baselines.presets import preset
from baselines.teams.ippo import IPPO
from baselines.teams.routing import Routed, final_returns, standardised_by_route
from baselines.teams.rows import TeamEpisodes
from baselines.training.batches import standardised
from baselines.training.config import setting
from baselines.training.episodes import Inputs
from baselines.training.rollout import PolicyBatch, Rollout
from baselines.training.scales import normalise
from fair_envs.views.batch import EnvFacts


class ControllerBatch(PolicyBatch):
    """The controller's picks for the last rollout. They go through the same `loss` as the sub-policies' steps."""


class FEN(IPPO):
    """Of the welfare function it uses only the entitlements."""

    @dataclass(frozen=True)
    class Config(IPPO.Config):
        sub_policies: int = setting(4, 2, 10, fixed=True)
        """How many sub-policies the controller picks from. The first learns the env's reward."""
        epsilon: float = setting(0.1, 1e-6, 1e6)
        """ε in the fair-efficient reward."""
        controller_rate: float = setting(0.1, 0, 1e6)
        """The controller's learning rate, as a multiple of the first sub-policy's."""
        diversity_rate: float = setting(0.15, 0, 1e6)
        """The learning rate of the other sub-policies, which learn to be told apart, as a multiple of the first's."""
        controller_epochs: int = setting(2, 1, 100)
        """The controller's updates after each rollout."""

    defaults, paper_settings, search_space = preset("fen")
    fork_safe = keeps_history = True

    def fair_efficient_reward(self, leads: np.ndarray, efficiency: np.ndarray) -> np.ndarray:
        """(ū/c) / (ε + |u/ū - 1|). Where ū is a cost, unfairness multiplies it instead."""
        unfairness = self.config.epsilon + np.abs(leads)
        return np.where(efficiency >= 0, efficiency / unfairness, efficiency * unfairness)

    def standing(self, utilities: np.ndarray, seed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """u/ū - 1 (N, A) and ū/c (N, 1), from each agent's mean reward u. Its entitlement takes the place of the 1."""
        mean = utilities.mean(axis=1, keepdims=True)
        burdens = 1 / np.maximum(entitled := self.entitled, 1e-3)
        fair = mean * np.where(mean >= 0, entitled, burdens / burdens.mean())
        leads = (utilities - fair) / np.maximum(np.abs(mean), 1e-300)
        return leads.clip(-1e6, 1e6), mean / np.maximum(self.largest[seed, None], np.abs(mean) + 1e-300)

    def to_batch(self, rollout: Rollout, episodes: TeamEpisodes) -> PolicyBatch:
        routes, count = rollout.inputs[..., -1], self.config.sub_policies
        with torch.no_grad():
            picked = self.networks["controller"](rollout.inputs[..., :-1]).mT.softmax(1)
            picked = picked.gather(1, routes.long().unsqueeze(1)).mT
        # The chance of being picked is put on the env's scale of rewards, which all the critics share.
        moments = np.array([self.scale.sums[:, 0], self.scale.deviation])
        mean, deviation = torch.from_numpy(moments[..., None, None]).to(picked)
        rewards = rollout.rewards.where(routes.unsqueeze(2) == 0, mean + deviation * (count * picked - 1))
        batch = super().to_batch(replace(rollout, rewards=rewards), episodes)
        batch.advantages = standardised_by_route((batch.returns - rollout.values)[..., 0], rollout, count)
        self.train_controller(episodes, None if rollout.present is None else rollout.present[:, : rollout.envs])
        return batch

    def train_controller(self, episodes: TeamEpisodes, present: Tensor | None) -> None:
        """As a bandit: a pick is judged by the fair-efficient reward at the end of its own rollout."""
        returns, steps = (part[0] for part in final_returns(episodes.history))
        utilities = returns / steps[:, None]
        np.maximum.at(self.largest, episodes.seed, np.abs(utilities.mean(axis=1)))
        rewards = episodes.to_rows(self.fair_efficient_reward(*self.standing(utilities, episodes.seed)))
        inputs, actions, log_probabilities = (
            torch.from_numpy(part).to(self.device) for part in episodes.notes["picks"]
        )
        targets = torch.from_numpy(rewards).to(inputs).view(*inputs.shape[:2], 1) * self.scale.unit(self.device)
        batch = ControllerBatch(inputs, actions, log_probabilities, targets, targets, {}, 1, present=present)
        with torch.no_grad():
            errors = (targets - self.outputs("critic", batch))[..., 0]
        batch.advantages = standardised(errors, (torch.ones_like(errors) if present is None else present).unsqueeze(1))
        for _ in range(self.config.controller_epochs):
            self.update(batch)

    def routes(self, episodes: TeamEpisodes) -> np.ndarray:
        """(N, A, 1): the controller's picks, which last for `rollout_steps`."""
        if episodes.training or episodes.steps[0] % self.config.rollout_steps == 0:
            shape = len(self.learners), len(episodes.streams) // len(self.learners)
            inputs = np.empty((*shape, episodes.features.shape[1]), np.float32)
            normalise(inputs, episodes.features, self.normaliser.scaling)
            picks = inputs[..., :-1].copy(), np.zeros((*shape, 1), np.int64), np.zeros(shape, np.float32)
            self.controller_head.act(self.networks["controller"].predict(picks[0]), episodes.streams, *picks[1:])
            episodes.notes["picks"] = picks
        return episodes.to_envs(episodes.notes["picks"][1].reshape(-1, 1))

    def standing_inputs(self, episodes: TeamEpisodes) -> np.ndarray:
        utilities = episodes.own_returns / np.maximum(episodes.steps, 1)[:, None]
        inputs = np.empty((*utilities.shape, 2), np.float32)
        inputs[..., 0], inputs[..., 1] = self.standing(utilities, episodes.seed)
        return inputs

    def further_inputs(self) -> list[Inputs]:
        standing = Inputs("standing", 2, self.standing_inputs)
        return [*super().further_inputs(), standing, Inputs("route", 1, self.routes, held=True)]

    def outputs(self, name: str, batch: PolicyBatch) -> Tensor:
        if not isinstance(batch, ControllerBatch):
            return super().outputs(name, batch)
        if name == "actor":
            return self.networks["controller"](batch.inputs)
        return self.networks["controller_critic"](batch.inputs) * self.scale.unit(self.device)

    def distribution(self, batch: PolicyBatch) -> Distribution:
        if isinstance(batch, ControllerBatch):
            return self.controller_head.distribution(self.outputs("actor", batch))
        return super().distribution(batch)

    def learning_rate(self, network: str) -> float:
        rates = {f"sub{index}_actor": self.config.diversity_rate for index in range(1, self.config.sub_policies)}
        return super().learning_rate(network) * {**rates, "controller": self.config.controller_rate}.get(network, 1)

    @property
    def rollout_length(self) -> int:
        return self.config.rollout_steps

    @property
    def actor(self) -> Routed:  # type: ignore[override]
        return self._routed("actor")

    @property
    def critic(self) -> Routed:  # type: ignore[override]
        return self._routed("critic")

    def _routed(self, role: str) -> Routed:
        networks = [self.networks[f"sub{index}_{role}"] for index in range(self.config.sub_policies)]
        return Routed(networks, self.normaliser.scaling.shape[2])

    def add_networks(self) -> None:
        for hook in ("step_weights", "central_critic", "pay_size"):
            self.refuse_override(FEN, hook, "to_batch")
        plain, informed = (self.observer().columns[name].start for name in ("standing", "route"))
        for index in range(self.config.sub_policies):
            self.add_actor_critic(f"sub{index}_", plain, plain)
        self.add_network("controller", informed, self.config.sub_policies, batch=self.items)
        self.add_network("controller_critic", informed, 1)
        self.controller_head = DiscreteHead(Discrete(self.config.sub_policies))
        self.largest = np.zeros(len(self.seeds))
        """c: the largest |ū| that each seed has seen at the end of a rollout."""

    @classmethod
    def fits(cls, facts: EnvFacts) -> bool:
        """It runs on costs too, but evening out what signals cost is not fairness to their users."""
        return facts.num_agents == len(facts.users) > 1 and bool((facts.reward_space.high > 0).all())
