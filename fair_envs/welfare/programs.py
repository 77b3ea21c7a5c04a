"""The best welfare over a polytope of utilities: the LP behind every exact optimum."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from fair_envs.welfare.base import Welfare
from fair_envs.welfare.gini import G3F

MAX_LP_ENTRIES = 2_000_000
_MAX_CORNERS = 500


@dataclass(frozen=True)
class Polytope:
    """The points `x >= 0` with `rows @ x <= limits` (or `==`), and their utilities `utilities @ x`."""

    utilities: Any
    rows: Any
    limits: np.ndarray
    equal: bool = False


def refuse_large(entries: int, users: int) -> None:
    """Call with the number of non-zeros that a polytope would have, before building it."""
    total = entries + 3 * users**2
    if total > MAX_LP_ENTRIES:
        raise ValueError(f"this optimum needs an LP with {total:,} non-zeros; the limit is {MAX_LP_ENTRIES:,}")


def maximise(welfare: Welfare, polytope: Polytope) -> np.ndarray:
    """A point of the polytope with the highest welfare."""
    if not isinstance(welfare, G3F):
        return _by_corners(welfare, polytope)
    # Columns: x, utilities v, a level t[k] for each rank weight that drops, and shortfalls d[k, i].
    users, size = polytope.utilities.shape
    drops = users * (welfare.w - np.append(welfare.w[1:], 0))
    ranks = np.flatnonzero(drops > 1e-14)
    count, eye = len(ranks), sparse.eye_array
    gain = np.concatenate(
        [np.zeros(size + users), drops[ranks] * (ranks + 1) / users, -np.outer(drops[ranks], welfare.p).ravel()]
    )
    per_rank, per_user = sparse.kron(np.ones((count, 1)), eye(users)), sparse.kron(eye(count), np.ones((users, 1)))
    matrix = sparse.block_array(
        [
            [sparse.csr_array(polytope.utilities), -eye(users), None, None],
            [sparse.csr_array(polytope.rows), None, None, None],
            [None, -per_rank, per_user, -eye(count * users)],
        ],
        format="csr",
    )
    limits = np.concatenate([np.zeros(users), polytope.limits, np.zeros(count * users)])
    lower = np.zeros(len(gain))
    lower[size : size + users + count] = -np.inf
    return _solve(gain, matrix, limits, users + polytope.equal * len(polytope.limits), lower)[:size]


def _by_corners(welfare: Welfare, polytope: Polytope) -> np.ndarray:
    """Frank-Wolfe: add the corner that the gradient favours, then remix the corners found so far."""
    users, size = polytope.utilities.shape
    rows, equalities = sparse.csr_array(polytope.rows), polytope.equal * len(polytope.limits)

    def corner(weights: np.ndarray) -> np.ndarray:
        return _solve(polytope.utilities.T @ weights, rows, polytope.limits, equalities, np.zeros(size))

    corners = np.array([corner(weights) for weights in np.eye(users) + 1e-3 / users])
    for _ in range(_MAX_CORNERS):
        utilities = np.ascontiguousarray((polytope.utilities @ corners.T).T)
        mixture = welfare.mixtures(utilities[None], 1e-13)[0]
        point, reached = mixture @ corners, mixture @ utilities
        weights = welfare.weights(reached[None])[0]
        candidate = corner(weights)
        offered = weights @ (polytope.utilities @ candidate)
        if (
            offered - weights @ reached <= 1e-3 * np.abs(reached).max()
            and offered <= (utilities @ weights).max() + 1e-9
        ):
            return point
        corners = np.vstack([corners, candidate])
    raise ValueError(f"the optimum of {welfare!r} did not converge; a function outside the G3F family must be smooth")


def _solve(gain: np.ndarray, matrix: Any, limits: np.ndarray, equalities: int, lower: np.ndarray) -> np.ndarray:
    """Maximise `gain @ x`. The first `equalities` rows hold exactly, and the rest are upper limits."""
    bounds = np.column_stack([lower, np.full(len(lower), np.inf)])
    result = linprog(-gain, matrix[equalities:], limits[equalities:], matrix[:equalities], limits[:equalities], bounds)
    if not result.success:
        raise ValueError(f"the LP solver failed: {result.message}")
    return np.maximum(result.x, lower)
