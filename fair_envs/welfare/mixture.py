"""The best mixture of actions, by a revised simplex with column generation.

A concave function is the minimum of its tangents, so `max psi(x @ Q)` is a matrix game with a row for
each action and a column for each tangent. With payoffs M scaled so that the game's value is at least
1, solve `max sum(y)` subject to `M y <= 1`: the duals, normalised, are the mixture, and the column
that should enter next is the tangent at that mixture. G3F has finitely many tangents, so its solution
is exact.
"""

from collections.abc import Callable

import numpy as np

from fair_envs.support.jit import kernel, lean_kernel
from fair_envs.welfare.ranks import rank_weights, sort_users
from fair_envs.welfare.simplex import TINY, add_tangent, start_tableau, workspace

MAX_ACTIONS = 1_000
_MAX_TANGENTS = 5_000
_TABLEAU_CELLS = 2**21


@kernel
def one_hot_best(ranking: np.ndarray) -> np.ndarray:
    """All probability on each row's first highest entry."""
    best = np.zeros(ranking.shape)
    for row in range(len(ranking)):
        first, record = 0, ranking[row, 0]
        for action in range(1, ranking.shape[1]):
            first, record = (action, ranking[row, action]) if ranking[row, action] > record else (first, record)
        best[row, first] = 1.0
    return best


def best_mixture_by_ranks(
    q: np.ndarray, ranking: np.ndarray, p: np.ndarray, knots: np.ndarray, tolerance: float
) -> np.ndarray:
    """G3F's best mixtures, exact at a tolerance of 0. `ranking` is the welfare of each single action."""
    _, actions, users = q.shape
    best = one_hot_best(ranking)
    state = np.empty((2, actions + 1, actions + 1))
    scratch = state, workspace(actions), np.empty((2, users)), np.arange(users)
    _solve_by_ranks(q, ranking, p, knots, tolerance, best, *scratch)
    return best


@lean_kernel
def _solve_by_ranks(
    q: np.ndarray,
    ranking: np.ndarray,
    p: np.ndarray,
    knots: np.ndarray,
    tolerance: float,
    best: np.ndarray,
    state: np.ndarray,
    work: np.ndarray,
    point: np.ndarray,
    order: np.ndarray,
) -> None:
    rows, actions, users = q.shape
    tableau, basis, weights = state[0], state[1], point[1]
    payoffs, mixture = work[0, :actions], work[1, :actions]
    for row in range(rows):
        # Values are taken relative to the best single action, so a huge common offset costs no digits.
        floor, scale, record = -np.inf, 0.0, 0.0
        for action in range(actions):
            mixture[action], floor = best[row, action], max(floor, ranking[row, action])
        for iteration in range(100 * (actions + users)):
            for user in range(users):
                total = 0.0
                for action in range(actions):
                    total += mixture[action] * (q[row, action, user] - floor)
                point[0, user] = total
            sort_users(point, 0, order)
            rank_weights(order, p, knots, weights)
            value, top, spread = 0.0, 0.0, 0.0
            for action in range(actions):
                total = 0.0
                for user in range(users):
                    total += weights[user] * (q[row, action, user] - floor)
                payoffs[action] = total
                value += mixture[action] * total
                top, spread = max(top, total), max(spread, abs(total))
            if value > record:
                record = value
                for action in range(actions):
                    best[row, action] = mixture[action]
            if not top - value > max(tolerance, 1e-15) * spread:
                break
            if iteration == 0:
                scale = 1 / spread
                start_tableau(tableau, basis)
            elif 1 / tableau[actions, 0] - 1 - record * scale < max(tolerance, TINY):
                break
            for action in range(actions):
                payoffs[action] = 1 + payoffs[action] * scale
            if not add_tangent(tableau, basis, payoffs, work, mixture):
                break


Tangents = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def best_mixture_by_tangents(q: np.ndarray, ranking: np.ndarray, tangents: Tangents, tolerance: float) -> np.ndarray:
    """Best mixtures for any concave function. `tangents(points)` gives its values and gradients."""
    rows, actions, _ = q.shape
    chunk = max(1, _TABLEAU_CELLS // (actions + 1) ** 2)
    best, work = one_hot_best(ranking), workspace(actions)
    for start in range(0, rows, chunk):
        part, found = q[start : start + chunk], best[start : start + chunk]
        mixtures, active = found.copy(), np.arange(len(part))
        points = part[active, found.argmax(axis=1)]
        tableaus, bounds = np.empty((len(part), 2, actions + 1, actions + 1)), np.zeros((len(part), 3))
        for iteration in range(_MAX_TANGENTS):
            values, gradients = (np.ascontiguousarray(array, np.float64) for array in tangents(points))
            left = _advance(
                part,
                active,
                points,
                values,
                gradients,
                tableaus,
                bounds,
                mixtures,
                found,
                work,
                iteration == 0,
                tolerance,
            )
            if not left:
                break
            active, points = active[:left], points[:left]
    return best


@lean_kernel
def _advance(
    q: np.ndarray,
    active: np.ndarray,
    points: np.ndarray,
    values: np.ndarray,
    gradients: np.ndarray,
    tableaus: np.ndarray,
    bounds: np.ndarray,
    mixtures: np.ndarray,
    best: np.ndarray,
    work: np.ndarray,
    first: bool,
    tolerance: float,
) -> int:
    """Add one tangent to each active row. Unfinished rows move to the front; return how many."""
    _, actions, users = q.shape
    payoffs, left = work[0, :actions], 0
    for index in range(len(active)):
        row = active[index]
        tableau, basis, mixture = tableaus[row, 0], tableaus[row, 1], mixtures[row]
        top, spread = 0.0, 0.0
        for action in range(actions):
            total = 0.0
            for user in range(users):
                total += gradients[index, user] * (q[row, action, user] - points[index, user])
            payoffs[action] = total
            top, spread = max(top, total), max(spread, abs(total))
        if first:
            bounds[row, 0], bounds[row, 1], bounds[row, 2] = values[index], spread, values[index]
            start_tableau(tableau, basis)
        # A tangent where some utility is zero can be far steeper than the function ever gains.
        floor, scale = bounds[row, 0], bounds[row, 1]
        if values[index] > bounds[row, 2]:
            bounds[row, 2] = values[index]
            for action in range(actions):
                best[row, action] = mixture[action]
        gap = top if first else min(top, (1 / tableau[actions, 0] - 1) * scale + floor - bounds[row, 2])
        if not gap > max(tolerance * min(scale, spread), 1e-15 * scale):
            continue
        for action in range(actions):
            payoffs[action] = 1 + (payoffs[action] + values[index] - floor) / scale
        if add_tangent(tableau, basis, payoffs, work, mixture):
            for user in range(users):
                total = 0.0
                for action in range(actions):
                    total += mixture[action] * q[row, action, user]
                points[left, user] = total
            active[left] = row
            left += 1
    return left
