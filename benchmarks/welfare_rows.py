"""Welfare values beside NumPy and SciPy one-liners, and best mixtures beside SciPy's solvers."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy import stats
from scipy.optimize import linprog, minimize
from timing import Row, compare, repeated

from fair_envs.welfare import G3F, GGF, AlphaFair, MaxMin, Nash, Utilitarian, Welfare


def _functions(p: np.ndarray) -> dict[str, Welfare]:
    return {
        "G3F": G3F(p),
        "GGF": GGF(len(p)),
        "MaxMin": MaxMin(len(p)),
        "Utilitarian": Utilitarian(p),
        "AlphaFair": AlphaFair(p, 2),
        "Nash": Nash(p),
    }


def _numpy_g3f(psi: G3F, v: np.ndarray) -> np.ndarray:
    order = v.argsort(axis=1)
    totals = np.interp(psi.p[order].cumsum(axis=1), np.linspace(0, 1, psi.n_users + 1), np.append(0, psi.w.cumsum()))
    return (np.diff(totals, axis=1, prepend=0) * np.take_along_axis(v, order, 1)).sum(axis=1)


_PEERS: dict[str, tuple[str, Callable]] = {
    "G3F": ("NumPy `argsort` and `interp`", _numpy_g3f),
    "GGF": ("NumPy `sort`", lambda psi, v: np.sort(v) @ psi.w),
    "MaxMin": ("SciPy `tmin`", lambda psi, v: stats.tmin(v, axis=1)),
    "Utilitarian": ("NumPy `average`", lambda psi, v: np.average(v, 1, psi.p)),
    "AlphaFair": ("SciPy `pmean`", lambda psi, v: -1 / stats.pmean(v, -1, axis=1, weights=psi.p)),
    "Nash": ("SciPy `gmean`", lambda psi, v: stats.gmean(v, axis=1, weights=psi.p)),
}


def values() -> Iterator[Row]:
    random = np.random.default_rng(0)
    for users in (2, 10, 1000):
        v = random.random((200, users)) + 0.1
        for name, psi in _functions(random.random(users)).items():
            peer, formula = _PEERS[name]
            np.testing.assert_allclose(psi(v), formula(psi, v))
            yield compare(
                f"{name} value, {users:,} users",
                repeated(partial(psi, v), len(v)),
                peer,
                repeated(partial(formula, psi, v), len(v)),
            )


def _linprog(psi: G3F, q: np.ndarray) -> Callable[[], object]:
    """The matrices are built beforehand, so that only the solver is timed."""
    actions, users = q.shape
    steps = users * (psi.w - np.append(psi.w[1:], 0))
    cost = np.concatenate([np.zeros(actions), -steps * np.arange(1, users + 1) / users, np.outer(steps, psi.p).ravel()])
    rows = np.hstack([-np.tile(q.T, (users, 1)), np.repeat(np.eye(users), users, axis=0), -np.eye(users**2)])
    return partial(linprog, cost, rows, np.zeros(users**2), [np.arange(len(cost)) < actions], [1])


def _slsqp(psi: Welfare, q: np.ndarray) -> Callable[[], object]:
    simplex = {"bounds": [(0, 1)] * len(q), "constraints": {"type": "eq", "fun": lambda x: x.sum() - 1}, "tol": 1e-10}
    return partial(
        minimize, lambda x: (-psi(x @ q), -q @ psi.gradient(x @ q)), np.ones(len(q)) / len(q), jac=True, **simplex
    )


def mixtures() -> Iterator[Row]:
    random = np.random.default_rng(0)
    for actions, users in ((4, 4), (12, 9)):
        q = random.random((1000, actions, users)) + 0.1
        for name, psi in _functions(random.random(users)).items():
            peer, prepare = ("`linprog`", _linprog) if isinstance(psi, G3F) else ("SLSQP", _slsqp)
            solves = [prepare(psi, table) for table in q[:20]]
            ours, target = repeated(partial(psi.best_mixture, q), len(q)), 1000 if (name, actions) == ("G3F", 4) else 1
            yield compare(
                f"{name} mixture, {actions}×{users}",
                ours,
                f"SciPy {peer}",
                lambda s=solves: len([solve() for solve in s]),
                target,
            )
