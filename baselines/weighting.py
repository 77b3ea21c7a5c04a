"""How much each user counts. Every rule gives weights ω that sum to 1. S is seeds, N envs and D users."""

from typing import Protocol

import numpy as np

from baselines.training.episodes import Episodes
from fair_envs.support.jit import lean_kernel
from fair_envs.welfare import G3F, Welfare


class Weighting(Protocol):
    """A welfare function is one, by its gradient. ERAM's adversary and DualPPO's dual ascent are others."""

    def weights(self, returns: np.ndarray, /) -> np.ndarray:
        """(S, D) for the next update, given each user's estimated return (S, D)."""


class ReturnEstimate:
    """Each seed's running estimate of the users' returns under its present policy.

    Args:
        seeds: The number of seeds.
        users: The number of users.
        criterion: The task's: "average", "total" or "discounted".
    """

    def __init__(self, seeds: int, users: int, criterion: str) -> None:
        self.criterion, self.rates = criterion, np.zeros((seeds, users + 1))
        """Each user's reward, and then the episodes that end, for one step."""

    def update(self, episodes: Episodes, window: int, steps: int) -> np.ndarray:
        """(S, D), from the latest rollout and about `window` steps in all. Before it, each seed had taken `steps`.

        Under discounts a step counts as its discount, so that an episode's long tail does not erase its start.
        """
        returns = np.empty(episodes.reward_sums.shape)
        _estimate(episodes.discounted_sums, window, steps, self.criterion == "average", self.rates, returns)
        return returns

    def state(self) -> dict[str, np.ndarray]:
        """The arrays that a checkpoint keeps."""
        return {"rates": self.rates}


@lean_kernel
def _estimate(
    sums: np.ndarray, window: int, steps: int, per_step: bool, rates: np.ndarray, returns: np.ndarray
) -> None:
    for seed in range(len(rates)):
        counted = sums[seed, -1]
        span = max(min(window, steps + counted), counted, 1)
        for column in range(rates.shape[1]):
            rates[seed, column] += (sums[seed, column] - counted * rates[seed, column]) / span
        for user in range(returns.shape[1]):
            returns[seed, user] = rates[seed, user] / (1 if per_step else max(rates[seed, -1], 1 / window))


def steer(
    welfare: Welfare,
    lead: np.ndarray | float,
    tolerance: np.ndarray | float,
    returns: np.ndarray,
    steps: np.ndarray,
) -> np.ndarray:
    """(N, D): weights that favour whoever lags in an episode.

    For G3F, ω minimises ω · (lead + returns / tolerance) + Σ (ω - p)² / 2p over the function's tangents.
    A smooth function gives its gradient at the mean reward.

    Args:
        welfare: The function to serve, whose entitlements are p.
        lead: (N, D), or 0. Users who are level get the weights p (1 - lead).
        tolerance: One number, or (N,): a lag of this size about doubles a weight.
        returns: (N, D): each user's total so far in each episode.
        steps: (N,): how long each episode has run.
    """
    if isinstance(welfare, G3F):
        return welfare.smoothed_weights(lead + (returns.T / tolerance).T, np.ones(len(returns)))
    steps = np.maximum(steps, 1)
    return welfare.smoothed_weights(returns / steps[:, None], steps / tolerance)


@lean_kernel
def recentre(lead: np.ndarray, weights: np.ndarray, p: np.ndarray, share: float) -> None:
    """Move the centre p (1 - lead) this share of the way to the weights, so that no lag is needed to hold them."""
    for row in range(len(weights)):
        for user in range(len(p)):
            if p[user]:
                lead[row, user] += share * (1 - weights[row, user] / p[user] - lead[row, user])


@lean_kernel
def as_inputs(weights: np.ndarray, inputs: np.ndarray) -> None:
    """Write (S * B, D) weights, standardised, into the last columns of (S, B, F) inputs."""
    seeds, batch, width = inputs.shape
    users = weights.shape[1]
    for seed in range(seeds):
        for item in range(batch):
            for user in range(users):
                excess = weights[seed * batch + item, user] - 1 / users
                inputs[seed, item, width - users + user] = excess * (users + 1)
