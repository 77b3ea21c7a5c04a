"""Independent answers that several test modules compare against."""

import numpy as np
from scipy.optimize import linprog


def g3f_by_lp(q, p, w):
    """The best G3F over mixtures of q's rows, from the Lorenz-curve LP."""
    actions, users = q.shape
    steps = users * (w - np.append(w[1:], 0))
    cost = np.concatenate([np.zeros(actions), -steps * np.arange(1, users + 1) / users, np.outer(steps, p).ravel()])
    rows = np.hstack([-np.tile(q.T, (users, 1)), np.repeat(np.eye(users), users, axis=0), -np.eye(users**2)])
    total = [np.arange(len(cost)) < actions]
    bounds = [(0, None)] * actions + [(None, None)] * users + [(0, None)] * users**2
    tight = {"primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10}
    return -linprog(cost, rows, np.zeros(users**2), total, [1], bounds, options=tight).fun
