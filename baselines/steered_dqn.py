"""SteeredDQN: learn the values of every weighting ω of the users, then steer ω toward whoever lags.

In shapes, S is seeds, B the batch, A actions and D users.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from baselines.common.batches import batch_last, taken, weighted
from baselines.common.config import by_task, setting
from baselines.common.q_acting import Actor
from baselines.common.replay import QBatch
from baselines.common.steering import ExploringActor, SteeredActor, draw_weights, show_weights
from baselines.dqn import DQN
from baselines.kernels.tape import in_numpy
from fair_envs.welfare.mixture import one_hot_best

_REMEMBERED_WEIGHTS = 4096


class SteeredDQN(DQN):
    """Maximises the welfare of each episode's own return. `policy(seed, welfare=other)` re-aims it."""

    @dataclass(frozen=True)
    class Config(DQN.Config):
        gamma: float = by_task(0.95, 0.99)
        target_every: int = 100
        train_every: int = 1
        learning_rate: float = by_task(0.00136, 0.002)
        n_step: int = by_task(2, 5)
        restart_every: int | None = None
        steering_steps: float = setting(by_task(62.5, 25.0), 1e-3, 1e9)
        """1/η in reward deviations: a user who lags by this many gets about twice the weight."""
        centring: float = setting(by_task(0.001, 0.0), 0, 1)
        """For G3F and its kin: the share of the way that the weights' centre moves toward them at each step."""
        focus: float = setting(0.75, 0, 1)
        """The share of training spent on the weights that the agent's own welfare function asks for."""
        detour_steps: int = setting(250, 1, 10**9)
        """How long the agent follows one random weighting while it explores."""
        detours: float = setting(0.15, 0, 1)
        """The share of such stretches."""
        weighted_loss: float = setting(0.9, 0, 1)
        """The share of the loss that is on the weighted sum of the values, not on each user's own."""
        temperature: float = setting(0.01, 0, 100)
        """In value units: how random the policy has become after 30 steps without any reward."""

    search_space = {**DQN.search_space, "steering_steps": "25..400:log"}
    serves_any_welfare = True
    actor_class = SteeredActor

    def loss(self, batch: QBatch) -> Tensor:
        """(S,): mostly the error of ω · Q, since only that picks actions, and a little of each user's own."""
        with torch.no_grad():
            target = self.target(batch)
        q, share = taken(self.q(batch.inputs), batch.actions), self.config.weighted_loss
        direction = batch.weights / weighted(batch.weights, batch.weights).sqrt().unsqueeze(2)
        along = self.value_loss(weighted(q, direction).unsqueeze(2), weighted(target, direction).unsqueeze(2))
        return share / self.users * along + (1 - share) * self.value_loss(q, target)

    def next_policy(self, next_q: Tensor, batch: QBatch) -> Tensor:
        """(S, B, A): the best action for ω · Q(s', ·, ω)."""
        values = weighted(next_q, batch.weights.unsqueeze(2))
        return in_numpy(lambda values: one_hot_best(values.reshape(-1, self.choices)).reshape(values.shape), values)

    def sample(self) -> QBatch:
        """Replayed transitions, each with an ω of its own."""
        batch, weights = super().sample(), np.empty((len(self.seeds) * self.config.batch_size, self.users))
        draw_weights(self.visited, self.config.focus, self.streams, weights)
        show_weights(weights, batch.inputs.numpy())
        show_weights(weights, batch.next_inputs.numpy())
        if batch.weights is None:
            batch.weights = batch_last(*batch.rewards.shape)
        batch.weights.numpy()[:] = weights.reshape(len(self.seeds), -1, self.users)
        return batch

    @property
    def extra_inputs(self) -> int:
        return self.users

    def build(self) -> None:
        super().build()
        self.visited = np.tile(self.welfare.p, (len(self.seeds), _REMEMBERED_WEIGHTS, 1))
        """Weights that steering has asked for lately."""

    def training_actor(self) -> Actor:
        return ExploringActor(self, self.q, self.normaliser.scaling, self.welfare, 1)

    def user_weights(self, rewards: np.ndarray) -> np.ndarray:
        return self.visited.mean(axis=1)
