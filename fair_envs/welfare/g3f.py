"""The generalised Gini family: G3F and its special cases."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fair_envs.core.users import MAX_USERS
from fair_envs.support.options import numbers, whole_number
from fair_envs.welfare import ranks
from fair_envs.welfare.base import Welfare
from fair_envs.welfare.mixture import best_mixture_by_ranks
from fair_envs.welfare.sorting import sorted_sums

_HALVINGS = 16


def default_ratio(n_users: int) -> float:
    """The default ratio of successive rank weights. However many users there are, weights halve at most 16 times."""
    return 0.5 ** min(1, _HALVINGS / n_users)


class G3F(Welfare):
    """The generalised Gini function with entitlements: a weighted mean in which the worst-off users count most.

    The users stand in a line from the worst off to the best off, and each takes up a part of it as long as their
    entitlement. The k-th of the line's D equal stretches has the weight `w[k]`, and a user gets the weight of the part
    that they occupy. These are equations 6 and 7 of Yu, Siddique and Weng (2023).

    Args:
        p: The entitlements: one non-negative number for each user, in the users' order. They are scaled to sum to 1.
        w: The rank weights, from the worst-off user up. They never increase, and are scaled to sum to 1. By default
            each is half the one before. With D > 16 users it is 0.5^(16/D) times the one before, which keeps the curve
            that 16 users have.
    """

    ignores_scale = True

    def __init__(self, p: ArrayLike, w: ArrayLike | None = None) -> None:
        super().__init__(p)
        weights = default_ratio(self.n_users) ** np.arange(self.n_users) if w is None else numbers("w", w)
        if weights.shape != (self.n_users,):
            raise ValueError(f"w needs one weight for each of {self.n_users} users, got shape {weights.shape}")
        if weights[0] <= 0 or weights[-1] < 0 or (np.diff(weights) > 1e-15 * weights[0]).any():
            raise ValueError(f"w must be non-increasing, non-negative and not all zero, got {weights.tolist()}")
        self.w = weights if abs(weights.sum() - 1) < 1e-14 else weights / weights.sum()
        """The rank weights, which sum to 1."""
        self.w.flags.writeable = False
        # With equal entitlements each rank keeps its weight, and sorting values beats sorting users.
        self._weights_are_fixed = self.n_users > 8 and self.p.min() == self.p.max()
        self._shape = self.p.copy(), np.concatenate([[0], np.cumsum(self.w)])

    def __call__(self, v: ArrayLike) -> Any:
        array = self._shaped(v)
        rows = array.reshape(-1, self.n_users)
        welfare = self._values(rows)
        if not math.isfinite(welfare[0] if array.ndim == 1 else welfare.sum()):
            self._checked(array)
        return welfare[0] if array.ndim == 1 else welfare.reshape(array.shape[:-1])

    def gradient(self, v: ArrayLike) -> np.ndarray:
        array = self._checked(v)
        return self.weights(array.reshape(-1, self.n_users)).reshape(array.shape)

    def ranking(self, q: np.ndarray) -> np.ndarray:
        return self._values(q.reshape(-1, self.n_users)).reshape(q.shape[:2])

    def _values(self, rows: np.ndarray) -> np.ndarray:
        if self._weights_are_fixed:
            return sorted_sums(rows, self.w)
        return ranks.values(rows, ranks.orders_of(rows), *self._shape)

    def mixtures(self, q: np.ndarray, tolerance: float = 0.0) -> np.ndarray:
        return best_mixture_by_ranks(q, self.ranking(q), *self._shape, tolerance)

    def weights(self, v: np.ndarray) -> np.ndarray:
        return ranks.gradients(v, ranks.orders_of(v), *self._shape)

    def smoothed_weights(self, mean: np.ndarray, pressure: np.ndarray) -> np.ndarray:
        return ranks.smoothed(mean, pressure, ranks.orders_of(mean), *self._shape)


def _equal(n_users: int) -> np.ndarray:
    return np.ones(whole_number("n_users", n_users, 1, MAX_USERS))


class GGF(G3F):
    """The generalised Gini function: `w` times the sorted utilities. It is G3F with equal entitlements.

    Args:
        n_users: The number of users.
        w: The rank weights, as in `G3F`.
    """

    def __init__(self, n_users: int, w: ArrayLike | None = None) -> None:
        super().__init__(_equal(n_users), w)

    def with_entitlements(self, p: ArrayLike) -> Welfare:
        return G3F(p, self.w) if type(self) is GGF else super().with_entitlements(p)


class MaxMin(G3F):
    """The utility of the worst-off user.

    Args:
        n_users: The number of users.
    """

    def __init__(self, n_users: int) -> None:
        p = _equal(n_users)
        super().__init__(p, np.arange(len(p)) == 0)

    def __call__(self, v: ArrayLike) -> Any:
        return self._checked(v).min(axis=-1) if self._weights_are_fixed else super().__call__(v)

    def with_entitlements(self, p: ArrayLike) -> Welfare:
        raise ValueError("MaxMin has no entitlements to change; choose another welfare function")


class Utilitarian(G3F):
    """The mean utility, weighted by the entitlements. With equal ones it is blind to fairness.

    Args:
        p: The entitlements: one non-negative number for each user, in the users' order. They are scaled to sum to 1.
    """

    def __init__(self, p: ArrayLike) -> None:
        super().__init__(p, np.ones(np.size(p)))

    def __call__(self, v: ArrayLike) -> Any:
        return self._checked(v) @ self.p

    def ranking(self, q: np.ndarray) -> np.ndarray:
        return (q.reshape(-1, self.n_users) @ self.p).reshape(q.shape[:2])
