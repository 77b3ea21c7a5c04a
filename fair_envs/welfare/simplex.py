"""The pivots of the mixture solver's revised simplex.

One row's state is a tableau of shape (A + 1, A + 1): the right-hand side, then the basis inverse;
its last row holds the objective, then the duals. Beside it, `basis` holds each basic column and its
cost. Nearly equal actions force tiny pivots, which ruin an updated inverse: `basis[A, 0]` records that
one happened, and from then on the tableau is recomputed at each pivot.
"""

import numpy as np

from fair_envs.support.jit import inline, lean_kernel

TINY = 1e-12


@inline
def start_tableau(tableau: np.ndarray, basis: np.ndarray) -> None:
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
def add_tangent(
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
        if tableau[actions, slack + 1] >= -TINY * total:
            for action in range(actions):
                mixture[action] = max(tableau[actions, action + 1], 0.0) / total
            return 0 < total < np.inf
        for row in range(actions + 1):
            entering[row] = tableau[row, slack + 1]
    return False


def workspace(actions: int) -> np.ndarray:
    """Three vectors, then the rows of the system that `_refactor` solves."""
    return np.empty((actions + 3, 2 * actions + 1))
