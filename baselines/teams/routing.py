"""What SOTO and FEN share: each agent has several actor-critics, and uses one of them for a whole rollout.

The last input of a row, its route, says which. S is learners, B items, T a rollout's steps, N envs and A agents.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from baselines.networks.mlp import Network
from baselines.teams.rows import Moment
from baselines.training.batches import one_hot, standardised
from baselines.training.rollout import Rollout
from fair_envs.support.jit import kernel


class Routed:
    """Several networks as one. Each serves the rows that name it, and sees as many leading inputs as it takes.

    `extend(route, inputs)` may add to what a network sees.
    """

    state_size = 0

    def __init__(
        self, networks: Sequence[Network], inputs: int, extend: Callable[[int, np.ndarray], np.ndarray] | None = None
    ) -> None:
        if any(network.state_size for network in networks):
            raise ValueError("SOTO and FEN switch between networks, so those cannot be recurrent")
        self.networks, self.inputs, self.extend = networks, inputs, extend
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


def standardised_by_route(advantages: Tensor, rollout: Rollout, count: int) -> Tensor:
    """(S, B): each of `count` actors' advantages, scaled by their own mean and deviation."""
    members = one_hot(rollout.inputs[..., -1].unsqueeze(1), count)
    return standardised(advantages, members if rollout.present is None else members * rollout.present.unsqueeze(1))


def final_returns(history: Sequence[Moment]) -> tuple[np.ndarray, np.ndarray]:
    """The agents' returns (T, N, A) and the steps so far (T, N), when each step's rollout or episode ended."""
    returns, steps = np.array([one.own_returns for one in history]), np.array([one.steps for one in history])
    ends = np.where(np.diff(steps, axis=0, append=0) <= 0, np.arange(len(steps))[:, None], len(steps))
    last = np.minimum.accumulate(ends[::-1])[::-1], np.arange(steps.shape[1])
    return returns[last], steps[last]
