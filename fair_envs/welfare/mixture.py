"""The best mixture of actions, by a revised simplex with column generation.

A concave function is the minimum of its tangents, so `max psi(x @ Q)` is a matrix game with a row for
each action and a column for each tangent. With payoffs M scaled so that the game's value is at least
1, solve `max sum(y)` subject to `M y <= 1`: the duals, normalised, are the mixture, and the column
that should enter next is the tangent at that mixture. G3F has finitely many tangents, so its solution
is exact.

One row's state is a tableau of shape (A + 1, A + 1): the right-hand side, then the basis inverse;
its last row holds the objective, then the duals. Beside it, `basis` holds each basic column and its
cost. Nearly equal actions force tiny pivots, which ruin an updated inverse: `basis[A, 0]` records that
one happened, and from then on the tableau is recomputed at each pivot.
"""

from collections.abc import Callable

import numpy as np

from fair_envs.core.jit import inline, kernel, lean_kernel
from fair_envs.welfare.ranks import rank_weights, sort_users

MAX_ACTIONS = 1_000
_TINY = 1e-12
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


@inline
def _start(tableau: np.ndarray, basis: np.ndarray) -> None:
    actions = len(tableau) - 1
    for row in range(actions + 1):
        for column in range(actions + 1):
            tableau[row, column] = basis[row, column] = 0.0
    for action in range(actions):
        tableau[action, 0] = tableau[action, action + 1] = basis[action, action] = 1.0


@inline
def _leaving_row(tableau: np.ndarray, entering: np.ndarray, largest: float) -> int:
    """The ratio test. Ties break lexicographically, which rules out cycling."""
    leaving = -1
    for row in range(len(tableau) - 1):
        if not entering[row] > 1e-12 * largest:
            continue
        if leaving < 0:
            leaving = row
            continue
        for column in range(len(tableau)):
            ours, theirs = tableau[row, column] * entering[leaving], tableau[leaving, column] * entering[row]
            if abs(ours - theirs) > 1e-14 * (abs(ours) + abs(theirs)):
                if ours < theirs:
                    leaving = row
                break
    return leaving


@lean_kernel
def _refactor(tableau: np.ndarray, basis: np.ndarray, system: np.ndarray) -> None:
    """Recompute the tableau from the basis, by Gaussian elimination with partial pivoting."""
    size = len(tableau) - 1
    for row in range(size):  # [B^T | I | costs]
        for column in range(size):
            system[row, column], system[row, size + column] = basis[row, column], row == column
        system[row, 2 * size] = basis[row, size]
    for step in range(size):
        chosen = step
        for row in range(step, size):
            if abs(system[row, step]) > abs(system[chosen, step]):
                chosen = row
        for column in range(2 * size + 1):
            system[step, column], system[chosen, column] = system[chosen, column], system[step, column]
        for row in range(step + 1, size):
            factor = system[row, step] / system[step, step]
            for column in range(step, 2 * size + 1):
                system[row, column] -= factor * system[step, column]
    for row in range(size + 1):
        total = 0.0
        for step in range(size - 1, -1, -1):
            value = system[step, size + row]
            for later in range(step + 1, size):
                value -= system[step, later] * tableau[row, later + 1]
            tableau[row, step + 1] = value / system[step, step]
            total += tableau[row, step + 1]
        tableau[row, 0] = max(total, 0.0)


@inline
def _add_tangent(
    tableau: np.ndarray, basis: np.ndarray, payoffs: np.ndarray, work: np.ndarray, mixture: np.ndarray
) -> bool:
    """Pivot on a new column, then on slacks until the duals are a mixture again."""
    actions, slack, entering = len(payoffs), -1, work[2]
    for row in range(actions + 1):
        total = 0.0
        for action in range(actions):
            total += tableau[row, action + 1] * payoffs[action]
        entering[row] = total
    entering[actions] -= 1
    for _ in range(20 * actions):
        largest = 0.0
        for row in range(actions):
            largest = max(largest, abs(entering[row]))
        leaving = _leaving_row(tableau, entering, largest)
        if leaving < 0:
            return False
        for action in range(actions):
            basis[leaving, action] = payoffs[action] if slack < 0 else action == slack
        basis[leaving, actions] = slack < 0
        if entering[leaving] < 1e-4 * min(largest, 1.0):
            basis[actions, 0] = 1.0
        if basis[actions, 0]:
            _refactor(tableau, basis, work[3:])
        else:
            scale = 1 / entering[leaving]
            for column in range(actions + 1):
                tableau[leaving, column] *= scale
            for row in range(actions + 1):
                if row != leaving:
                    for column in range(actions + 1):
                        tableau[row, column] -= entering[row] * tableau[leaving, column]
                    tableau[row, 0] = max(tableau[row, 0], 0.0)
        slack, total = 0, 0.0
        for action in range(actions):
            total += max(tableau[actions, action + 1], 0.0)
            if tableau[actions, action + 1] < tableau[actions, slack + 1]:
                slack = action
        if tableau[actions, slack + 1] >= -_TINY * total:
            for action in range(actions):
                mixture[action] = max(tableau[actions, action + 1], 0.0) / total
            return 0 < total < np.inf
        for row in range(actions + 1):
            entering[row] = tableau[row, slack + 1]
    return False


def best_mixture_by_ranks(
    q: np.ndarray, ranking: np.ndarray, p: np.ndarray, knots: np.ndarray, tolerance: float
) -> np.ndarray:
    """G3F's best mixtures, exact at a tolerance of 0. `ranking` is the welfare of each single action."""
    _, actions, users = q.shape
    best = one_hot_best(ranking)
    state = np.empty((2, actions + 1, actions + 1))
    scratch = state, _workspace(actions), np.empty((2, users)), np.arange(users)
    _solve_by_ranks(q, ranking, p, knots, tolerance, best, *scratch)
    return best


def _workspace(actions: int) -> np.ndarray:
    """Three vectors, then the rows of the system that `_refactor` solves."""
    return np.empty((actions + 3, 2 * actions + 1))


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
                _start(tableau, basis)
            elif 1 / tableau[actions, 0] - 1 - record * scale < max(tolerance, _TINY):
                break
            for action in range(actions):
                payoffs[action] = 1 + payoffs[action] * scale
            if not _add_tangent(tableau, basis, payoffs, work, mixture):
                break


Tangents = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


def best_mixture_by_tangents(q: np.ndarray, ranking: np.ndarray, tangents: Tangents, tolerance: float) -> np.ndarray:
    """Best mixtures for any concave function. `tangents(points)` gives its values and gradients."""
    rows, actions, _ = q.shape
    chunk = max(1, _TABLEAU_CELLS // (actions + 1) ** 2)
    best, work = one_hot_best(ranking), _workspace(actions)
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
            _start(tableau, basis)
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
        if _add_tangent(tableau, basis, payoffs, work, mixture):
            for user in range(users):
                total = 0.0
                for action in range(actions):
                    total += mixture[action] * q[row, action, user]
                points[left, user] = total
            active[left] = row
            left += 1
    return left
