"""SteeredDQN: learn the values of every weighting ω of the users, then steer ω toward whoever lags.

In shapes, S is seeds, B the batch, A actions and D users.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from baselines.dqn import DQN
from baselines.kernels.tape import in_numpy
from baselines.presets import preset
from baselines.steered_acting import SteeredActor, draw_weights
from baselines.training.batches import batch_last, taken, weighted
from baselines.training.config import setting
from baselines.training.replay import QBatch
from baselines.weighting import as_inputs
from fair_envs.welfare.mixture import one_hot_best

_REMEMBERED_WEIGHTS = 4096


class SteeredDQN(DQN):
    """Maximises the welfare of each episode's own return. `policy(seed, welfare=other)` re-aims it."""

    @dataclass(frozen=True)
    class Config(DQN.Config):
        steering_steps: float = setting(50.0, 1e-3, 1e9)
        """1/η in reward deviations: a user who lags by this many gets about twice the weight."""
        centring: float = setting(0.0, 0, 1)
        """For G3F and its kin: the share of the way that the weights' centre moves toward them at each step."""
        focus: float = setting(0.75, 0, 1)
        """The share of training spent on the weights that the agent's own welfare function asks for."""
        detour_steps: int = setting(250, 1, 10**9)
        """How long the agent follows one random weighting while it explores."""
        detours: float = setting(0.15, 0, 1)
        """The share of the stretches of `detour_steps` that follow a random weighting."""
        weighted_loss: float = setting(0.9, 0, 1)
        """The share of the loss that is on the weighted sum of the values, not on each user's own."""
        temperature: float = setting(0.01, 0, 100)
        """In value units: how random the policy has become after 30 steps without any reward."""

    defaults, paper_settings, search_space = preset("steered-dqn")
    static_loss = fork_safe = serves_any_welfare = True
    for_training = DQN.for_training | {"visited"}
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
        as_inputs(weights, batch.inputs.numpy())
        as_inputs(weights, batch.next_inputs.numpy())
        if batch.weights is None:
            batch.weights = batch_last(*batch.rewards.shape)
        batch.weights.numpy()[:] = weights.reshape(len(self.seeds), -1, self.users)
        return batch

    @property
    def extra_inputs(self) -> int:
        return self.users

    def build(self) -> None:
        super().build()
        self.refuse_override(SteeredDQN, "choose", "actor_class")
        self.visited = np.tile(self.welfare.p, (len(self.seeds), _REMEMBERED_WEIGHTS, 1))
        """Weights that steering has asked for lately."""

    def user_weights(self, rewards: np.ndarray) -> np.ndarray:
        return self.visited.mean(axis=1)
