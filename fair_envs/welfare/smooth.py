"""α-fairness and Nash welfare. Both rise and fall with a weighted power mean, which is what agents use."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fair_envs.support.jit import kernel
from fair_envs.support.options import number
from fair_envs.welfare.base import Welfare
from fair_envs.welfare.mixture import best_mixture_by_tangents


class _PowerMean(Welfare):
    needs_non_negative = True
    ignores_scale = True
    alpha = 1.0
    """α. Nash welfare makes the same choices as α-fairness at 1."""

    def _utilities(self, v: ArrayLike) -> np.ndarray:
        """Checked utilities, with 1 for users of no entitlement, whose zeros must not matter."""
        array = self._checked(v)
        self.check_utilities(array)
        return array if self.p.all() else np.where(self.p > 0, array, 1.0)

    def ranking(self, q: np.ndarray) -> np.ndarray:
        return self._tangents(_in_floor_units(q).reshape(-1, self.n_users))[0].reshape(q.shape[:2])

    def mixtures(self, q: np.ndarray, tolerance: float = 1e-10) -> np.ndarray:
        return best_mixture_by_tangents(_in_floor_units(q), self.ranking(q), self._tangents, tolerance)

    def weights(self, v: np.ndarray) -> np.ndarray:
        gradient = self._tangents(_in_floor_units(v[:, None])[:, 0])[1]
        return gradient / gradient.sum(axis=1, keepdims=True)

    def _tangents(self, v: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The power mean and its gradient. Below 1 it continues along its tangent."""
        lifted = np.maximum(v, 1.0)
        logs = np.log(lifted)
        if self.alpha == 1:
            log_mean = logs @ self.p
        else:
            log_mean = np.log(np.exp((1 - self.alpha) * logs) @ self.p) / (1 - self.alpha)
        gradient = self.p * np.exp(self.alpha * (log_mean[:, None] - logs))
        return np.einsum("ij,ij->i", gradient, v), gradient


@kernel
def _in_floor_units(q: np.ndarray) -> np.ndarray:
    """Each (A, D) table in units of the level below which the function is extended.

    That level is negligible for a non-negative table. It grows with the table's dips below zero,
    since those show how rough the estimates are.
    """
    scaled = np.empty_like(q)
    for row in range(len(q)):
        lowest, size = 0.0, 1e-280
        for action in range(q.shape[1]):
            for user in range(q.shape[2]):
                lowest, size = min(lowest, q[row, action, user]), max(size, abs(q[row, action, user]))
        floor = max(1e-7 * size, min(-lowest, 0.01 * size))
        for action in range(q.shape[1]):
            for user in range(q.shape[2]):
                scaled[row, action, user] = q[row, action, user] / floor
    return scaled


class AlphaFair(_PowerMean):
    """α-fairness: the sum of p × v^(1 - α) / (1 - α) over the users, or of p × log v at α = 1.

    Utilities must not be negative.

    Args:
        p: The entitlements: one non-negative number for each user, in the users' order. They are scaled to sum to 1.
        alpha: From 0, which is utilitarian, to 40, which is near max-min.
    """

    def __init__(self, p: ArrayLike, alpha: float) -> None:
        super().__init__(p)
        self.alpha = number("alpha", alpha, 0, 40)

    def __call__(self, v: ArrayLike) -> Any:
        with np.errstate(divide="ignore", over="ignore"):
            if self.alpha == 1:
                return np.log(self._utilities(v)) @ self.p
            return self._utilities(v) ** (1 - self.alpha) @ self.p / (1 - self.alpha)

    def gradient(self, v: ArrayLike) -> np.ndarray:
        with np.errstate(divide="ignore", over="ignore"):
            return self.p * self._utilities(v) ** -self.alpha

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}, alpha={self.alpha:g})"


class Nash(_PowerMean):
    """Nash welfare: the geometric mean of the utilities, weighted by the entitlements.

    Utilities must not be negative. Rescaling one user's changes no choice.

    Args:
        p: The entitlements: one non-negative number for each user, in the users' order. They are scaled to sum to 1.
    """

    def __call__(self, v: ArrayLike) -> Any:
        with np.errstate(divide="ignore"):
            return np.exp(np.log(self._utilities(v)) @ self.p)

    def gradient(self, v: ArrayLike) -> np.ndarray:
        lifted = np.maximum(self._utilities(v), 1e-300)
        return self.p * self(lifted)[..., None] / lifted
