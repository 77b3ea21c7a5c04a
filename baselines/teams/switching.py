"""What SOTO and FEN share: each agent has several actor-critics, and uses one of them for a whole rollout.

The last input of a row says which. S is learners, B items, T a rollout's steps, N envs and A agents.
"""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from baselines.common.batches import one_hot
from baselines.common.config import setting
from baselines.common.rollout import Rollout
from baselines.networks import Network
from baselines.teams.acting import Episodes, TeamCollector
from baselines.teams.ippo import IPPO, TeamBatch
from fair_envs.support.jit import kernel


class Routed:
    """Several networks as one. Each serves the rows that name it, and sees as many leading inputs as it takes.

    `extend(route, inputs)` may add to what a network sees.
    """

    state_size = 0

    def __init__(
        self, networks: Sequence[Network], extend: Callable[[int, np.ndarray], np.ndarray] | None = None
    ) -> None:
        self.networks, self.extend = networks, extend
        self.weights, self.outputs = networks[0].weights, networks[0].outputs

    def __call__(self, inputs: Tensor) -> Tensor:
        dealt, places = self._deal(inputs.numpy(force=True))
        outputs = [network(torch.from_numpy(own).to(inputs.device)).mT for network, own in dealt]
        places = torch.from_numpy(places).to(inputs.device).unsqueeze(1).expand(-1, self.outputs, -1)
        return torch.cat(outputs, 2).gather(2, places).mT

    def predict(self, inputs: np.ndarray) -> np.ndarray:
        dealt, places = self._deal(inputs)
        outputs = np.concatenate([network.predict(own) for network, own in dealt], 1)
        return outputs[np.arange(len(places))[:, None], places]

    def _deal(self, inputs: np.ndarray) -> tuple[list[tuple[Network, np.ndarray]], Any]:
        rows, ends, places = _sort_by_route(inputs, len(self.networks))
        dealt = []
        for route, network in enumerate(self.networks):
            own = _picked(inputs, rows, ends[route], ends[route + 1], min(network.inputs, inputs.shape[2] - 1))
            dealt.append((network, self.extend(route, own) if self.extend else own))
        return dealt, places


@kernel
def _sort_by_route(inputs: np.ndarray, routes: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each learner's rows route by route, where each route's block ends, and each row's place.

    Blocks are padded with row 0 to one length for all learners. None is empty, so that a network's optimiser
    steps alike whichever other seeds train beside it.
    """
    learners, batch, _ = inputs.shape
    counts, places = np.zeros((learners, routes), np.int64), np.empty((learners, batch), np.int64)
    for learner in range(learners):
        for item in range(batch):
            route = int(inputs[learner, item, -1])
            places[learner, item] = counts[learner, route]
            counts[learner, route] += 1
    ends = np.zeros(routes + 1, np.int64)
    for route in range(routes):
        ends[route + 1] = ends[route] + max(1, counts[:, route].max())
    rows = np.zeros((learners, ends[-1]), np.int64)
    for learner in range(learners):
        for item in range(batch):
            places[learner, item] += ends[int(inputs[learner, item, -1])]
            rows[learner, places[learner, item]] = item
    return rows, ends, places


@kernel
def _picked(inputs: np.ndarray, rows: np.ndarray, first: int, last: int, width: int) -> np.ndarray:
    picked = np.empty((len(inputs), last - first, width), np.float32)
    for learner in range(len(inputs)):
        for place in range(last - first):
            source, target = inputs[learner, rows[learner, first + place]], picked[learner, place]
            for column in range(width):
                target[column] = source[column]
    return picked


def standardised_by_route(advantages: Tensor, routes: Tensor, count: int) -> Tensor:
    """(S, B): each actor's advantages, scaled by their own mean and deviation."""
    member = one_hot(routes.unsqueeze(1), count)
    shares = member / member.sum(2, keepdim=True).clamp(min=1)
    centred = advantages - (member * (shares * advantages.unsqueeze(1)).sum(2, keepdim=True)).sum(1)
    variances = (shares * centred.square().unsqueeze(1)).sum(2, keepdim=True)
    return centred / (member * variances).sum(1).sqrt().clamp(min=1e-12)


class Switching(IPPO):
    @dataclass(frozen=True)
    class Config(IPPO.Config):
        critic_rate: float = setting(1.0, 0, 1e6)
        """The critics' learning rate, as a multiple of the actors'."""

    static_loss = False  # How many rows each network serves changes with every batch.
    routes: Sequence[str]
    """The networks' names, before "actor" and "critic"."""

    @abstractmethod
    def choose(self, collector: TeamCollector) -> np.ndarray:
        """(rows,): the route of each agent for the next rollout."""

    @abstractmethod
    def digest(self, rollout: Rollout, episodes: Episodes) -> TeamBatch:
        """The rollout as one batch."""

    def gather(self, collector: TeamCollector, steps: int) -> TeamBatch | None:
        episodes = collector.envs
        episodes.extras[:, -1] = collector.features[:, -1] = self.choose(collector)
        episodes.notes["trail"] = []
        rollout = collector.collect(steps)
        return None if rollout is None else self.digest(rollout, episodes)

    def pay(self, episodes: Episodes, own_rewards: np.ndarray) -> np.ndarray:
        episodes.notes["trail"].append((episodes.own_returns + own_rewards, episodes.steps + 1))
        return own_rewards

    def final_returns(self, episodes: Episodes) -> tuple[np.ndarray, np.ndarray]:
        """The agents' returns (T, N, A) and the steps so far (T, N), when each step's rollout or episode ended."""
        returns, steps = map(np.array, zip(*episodes.notes["trail"], strict=True))
        ends = np.where(np.diff(steps, axis=0, append=0) <= 0, np.arange(len(steps))[:, None], len(steps))
        last = np.minimum.accumulate(ends[::-1])[::-1], np.arange(steps.shape[1])
        return returns[last], steps[last]

    @property
    def rollout_length(self) -> int:
        return self.config.rollout_steps

    @property
    def plain_inputs(self) -> int:
        """How many leading inputs are the agent's observation and its id."""
        return self.encoder.size - self.context_size

    @property
    def actor(self) -> Any:  # type: ignore[override]
        return Routed([self.networks[f"{route}actor"] for route in self.routes])

    @property
    def critic(self) -> Any:  # type: ignore[override]
        return Routed([self.networks[f"{route}critic"] for route in self.routes])

    def outputs(self, name: str, batch: Any) -> Tensor:
        return getattr(self, name)(batch.inputs)

    def learning_rate(self, network: str) -> float:
        role = network.rpartition("_")[2]
        return super().learning_rate(role) * (self.config.critic_rate if role == "critic" else 1)

    def build(self) -> None:
        super().build()
        if any(network.state_size for network in self.networks.values()):
            raise ValueError(f"{type(self).__name__} switches between networks, so they cannot be recurrent")
