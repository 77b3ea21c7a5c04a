"""The best welfare over a polytope of utilities: the LP behind every exact optimum."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linprog, nnls

from fair_envs.welfare.base import Welfare
from fair_envs.welfare.g3f import G3F

MAX_LP_ENTRIES = 2_000_000
MAX_RANKED = 100_000
MAX_SMOOTH_USERS = 256
_MAX_ROUNDS = 5_000
_GAP = 1e-7

Cut = tuple[np.ndarray, float]
"""A row and a limit, for which every attainable vector `v` of utilities has `row @ v <= limit`."""


@dataclass(frozen=True)
class Polytope:
    """The points `x >= 0` with `rows @ x <= limits` (or `==`), and their utilities `utilities @ x`."""

    utilities: Any
    """A dense or sparse matrix of shape (users, variables)."""
    rows: Any
    """A dense or sparse matrix of shape (constraints, variables)."""
    limits: np.ndarray
    """Each constraint's right-hand side."""
    equal: bool = False
    """Whether the constraints are equations."""


def refuse_large(entries: int, welfare: Welfare) -> None:
    """Call with the number of non-zeros that a polytope would have, before building it."""
    users = welfare.n_users
    if (total := entries + 3 * users**2) > MAX_LP_ENTRIES:
        raise ValueError(f"this optimum needs an LP with {total:,} non-zeros; the limit is {MAX_LP_ENTRIES:,}")
    if not isinstance(welfare, G3F):
        if users > MAX_SMOOTH_USERS:
            raise ValueError(f"this optimum has {users} users; outside the G3F family the limit is {MAX_SMOOTH_USERS}")
    elif (ranks := len(_drops(welfare)[1])) * users > MAX_RANKED:
        raise ValueError(
            f"this optimum has {users} users times {ranks} different rank weights; the limit is {MAX_RANKED:,}"
        )


def _drops(welfare: G3F) -> tuple[np.ndarray, np.ndarray]:
    """How far each rank's weight is above the next, and the ranks at which that matters."""
    drops = welfare.n_users * (welfare.w - np.append(welfare.w[1:], 0))
    return drops, np.flatnonzero(drops > 1e-10)


def maximise(welfare: Welfare, polytope: Polytope) -> np.ndarray:
    """The point `x` of a polytope whose utilities have the highest welfare.

    Args:
        welfare: G3F or one of its special cases, or any smooth function.
        polytope: The points to choose from.
    """
    if isinstance(welfare, G3F):
        return _saddle_point(welfare, polytope)[0]
    rows = {"A_eq": polytope.rows, "b_eq": polytope.limits}
    if not polytope.equal:
        rows = {"A_ub": polytope.rows, "b_ub": polytope.limits}
    return maximise_by_corners(
        welfare, polytope.utilities, lambda weights: np.maximum(_solve(-polytope.utilities.T @ weights, **rows).x, 0)
    )


def maximise_by_cuts(welfare: Welfare, most: np.ndarray, cut: Callable[[np.ndarray], Cut]) -> np.ndarray:
    """The best attainable utilities from 0 to `most`. `cut(v)` gives a constraint that an unattainable `v` violates.

    Cuts are added until the best utilities within them violate none. G3F starts as a plain mean, and gains rank
    weights only where those utilities differ, which with hundreds of users keeps each LP small.
    """
    if not isinstance(welfare, G3F):
        refuse_large(0, welfare)
    eye = sparse.eye_array(len(most), format="csr")
    rows, limits, ranks = eye, most, np.zeros(0, int)
    best, bound = most, np.inf
    for _ in range(_MAX_ROUNDS):
        row, limit = cut(best)
        if row @ best > limit + _GAP * max(abs(limit), 1):
            rows, limits = sparse.vstack([rows, sparse.csr_array(row[None])]), np.append(limits, limit)
        elif best is most or not isinstance(welfare, G3F) or bound <= welfare(best) + 1e-9 * most.max():
            return best
        relaxed = welfare
        if isinstance(welfare, G3F):
            order = best.argsort()
            steps = (len(best) * np.cumsum(welfare.p[order]))[:-1][np.diff(best[order]) > 1e-10 * most.max()]
            ranks = np.union1d(ranks, np.append(np.floor(steps), np.ceil(steps)).astype(int))
            relaxed = coarsened(welfare, ranks)
        best = np.minimum(maximise(relaxed, Polytope(eye, rows, limits)), most)
        bound = relaxed(best)
    raise ValueError(f"the optimum of {welfare!r} did not converge")


def coarsened(welfare: G3F, ranks: np.ndarray) -> G3F:
    """G3F whose rank weights are averaged between `ranks`, and drop only there. It is never below the original."""
    edges = np.union1d(ranks.clip(0, welfare.n_users), [0, welfare.n_users])
    means = np.add.reduceat(welfare.w, edges[:-1]) / np.diff(edges)
    return G3F(welfare.p, np.minimum.accumulate(means).repeat(np.diff(edges)))


def _saddle_point(welfare: G3F, polytope: Polytope) -> tuple[np.ndarray, np.ndarray]:
    """The best point, and the users' weights under which no point does better.

    G3F is the least weighted sum over a set of weights, so this solves for the weights, and reads the point from
    the duals. That has a row for each rank and each user, where the LP in the point has one for each pair of them.
    """
    utilities, eye = sparse.csr_array(polytope.utilities), sparse.eye_array
    (users, size), prices = utilities.shape, len(polytope.limits)
    (drops, ranks), p = _drops(welfare), users * welfare.p
    # Columns: the rows' prices, the users' weights, and y[k, i], how far user i is among the k worst off.
    among = len(ranks) * users
    scaled = utilities.T / (abs(utilities).max() or 1)
    priced = sparse.hstack([-sparse.csr_array(polytope.rows).T, scaled, sparse.csr_array((size, among))])
    weighted = sparse.block_array(
        [
            [sparse.csr_array((users, prices)), -eye(users), sparse.kron(drops[ranks][None], sparse.diags_array(p))],
            [None, None, sparse.kron(eye(len(ranks)), p[None])],
        ]
    )
    bounds = np.repeat([[-np.inf if polytope.equal else 0, np.inf], [0, np.inf], [0, 1]], [prices, users, among], 0)
    result = _solve(
        np.append(polytope.limits, np.zeros(users + among)),
        A_ub=priced,
        b_ub=np.zeros(size),
        A_eq=weighted,
        b_eq=np.append(np.zeros(users), ranks + 1),
        bounds=bounds,
        method="highs-ipm",
    )
    return np.maximum(-result.ineqlin.marginals, 0), result.x[prices : prices + users] / users


def maximise_by_corners(welfare: Welfare, utilities: Any, corner: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Like `maximise`, for a polytope known only by `corner(weights)`, its point with the highest weighted utility.

    This is column generation: find the best mixture of the corners so far, and add the corners that its weights
    favour, until none would improve it by the fraction `_GAP`.
    """
    users, has_kinks = utilities.shape[0], isinstance(welfare, G3F)
    centre, ceiling = welfare.p, np.inf
    corners = np.array([corner(centre)])
    found = (utilities @ corners.T).T
    # A smooth function's slope is unbounded where a user has nothing, so start from corners that serve every user.
    while not has_kinks and (unserved := found.max(axis=0) <= _GAP * np.abs(found).max()).any():
        corners = np.vstack([corners, corner(unserved / users)])
        found = np.vstack([found, utilities @ corners[-1]])
        if not (found[-1, unserved] > _GAP * np.abs(found).max()).any():
            break
    mixture, unused_rounds = np.full(len(found), 1 / len(found)), np.zeros(len(found))
    for _ in range(_MAX_ROUNDS):
        if isinstance(welfare, G3F):
            mixture, weights = _saddle_point(welfare, Polytope(found.T, np.ones((1, len(found))), np.ones(1), True))
        else:
            mixture = _smooth_mixture(welfare, found, mixture)
            weights = welfare.weights((mixture @ found)[None])[0]
        reached, tolerance = (found @ weights).max(), _GAP * np.abs(mixture @ found).max()
        new, ceiling = [], ceiling if has_kinks else np.inf
        # G3F's weights jump about from round to round, so they are also tried near the best so far.
        for pull in (0.9, 0.7, 0.4, 0.0) if has_kinks else (0.0,):
            tried = pull * centre + (1 - pull) * weights
            new.append(corner(tried))
            vertex = utilities @ new[-1]
            if tried @ vertex < ceiling:
                centre, ceiling = tried, tried @ vertex
            if weights @ vertex > reached + tolerance and len(new) > users // 32:
                break
        if ceiling <= min(reached + tolerance, weights @ (mixture @ found) + 1e3 * tolerance):
            return mixture @ corners
        unused_rounds = np.where(mixture > 0, 0, unused_rounds + 1)
        kept = unused_rounds < 30
        corners, found = np.vstack([corners[kept], new]), np.vstack([found[kept], (utilities @ np.transpose(new)).T])
        mixture, unused_rounds = (np.append(old[kept], np.zeros(len(new))) for old in (mixture, unused_rounds))
    raise ValueError(f"the optimum of {welfare!r} did not converge; a function outside the G3F family must be smooth")


def _smooth_mixture(welfare: Welfare, found: np.ndarray, mixture: np.ndarray) -> np.ndarray:
    """Newton's method from `mixture`. Each step is a non-negative least-squares problem."""
    for _ in range(50):
        point = mixture @ found
        directions = found - point
        slopes = directions @ welfare.weights(point[None])[0]
        if slopes.max() <= _GAP / 10 * np.abs(point).max():
            return mixture
        curvature = (slopes - welfare.weights(point + 1e-6 * directions) @ directions.T) / 1e-6
        sizes, axes = np.linalg.eigh(curvature + curvature.T)
        roots = np.sqrt(np.maximum(sizes / 2, 1e-9 * max(sizes.max(), slopes.max())))
        heavy = 1e3 * roots.max()  # The last row holds the sum at 1.
        system = np.vstack([roots[:, None] * axes.T, np.full(len(found), heavy)])
        target = nnls(system, np.append(system[:-1] @ mixture + slopes @ axes / roots, heavy), maxiter=100_000)[0]
        # Where Newton's step fails, one toward the steepest corner still gains.
        ends = np.array([target / target.sum(), np.eye(len(found))[slopes.argmax()]])
        trials = (mixture + 0.5 ** np.arange(30)[:, None, None] * (ends - mixture)).reshape(-1, len(found))
        mixture = trials[welfare.ranking((trials @ found)[None])[0].argmax()]
    return mixture


def _solve(cost: np.ndarray, **program: Any) -> Any:
    result = linprog(cost, **program)
    if not result.success:
        raise ValueError(f"the LP solver failed: {result.message}")
    return result
