import numpy as np
import pytest
from oracles import g3f_by_lp
from scipy.optimize import minimize

from fair_envs.welfare import G3F, AlphaFair, MaxMin, Nash, Welfare


def tables(kind, rng, actions, users):
    q = rng.normal(size=(actions, users))
    if kind == "ties":
        return rng.integers(0, 3, q.shape).astype(float)
    if kind == "duplicates":
        return q[rng.integers(0, max(1, actions // 2), actions)]
    if kind == "near duplicates":
        return q[rng.integers(0, max(1, actions // 2), actions)] + 0.1 ** rng.integers(5, 14) * rng.normal(size=q.shape)
    if kind == "constant":
        return np.full(q.shape, 3.0)
    if kind == "identity":
        return np.eye(actions, users)
    return q * 10.0 ** rng.integers(-3, 2, users) if kind == "scales" else q


KINDS = ["random", "ties", "duplicates", "near duplicates", "constant", "identity", "scales"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("actions", "users"), [(1, 3), (3, 1), (5, 2), (4, 4), (8, 8), (3, 14), (16, 16)])
def test_g3f_matches_the_lp(kind, actions, users):
    rng = np.random.default_rng([actions, users])
    for trial in range(12):
        p = np.ones(users) if trial % 3 == 0 else rng.random(users)
        if trial % 3 == 1:
            p[1:][rng.random(users - 1) < 0.4] = 0
        w = [None, np.sort(rng.random(users))[::-1], np.arange(users) == 0, np.ones(users)][trial % 4]
        psi, q = G3F(p, w), tables(kind, rng, actions, users)
        mixture = psi.best_mixture(q)
        assert mixture.min() >= 0 and mixture.sum() == pytest.approx(1, abs=1e-12)
        assert psi(mixture @ q) == pytest.approx(g3f_by_lp(q, psi.p, psi.w), abs=1e-9)


@pytest.mark.parametrize(("offset", "scale"), [(2.0**40, 1), (-(2.0**30), 1), (0, 1e-150), (0, 1e150)])
def test_offset_and_scale_change_nothing(offset, scale):
    psi, q = G3F([4, 3, 2, 1]), np.random.default_rng(0).integers(0, 64, (200, 5, 4)) / 8
    moved, plain = (np.einsum("na,nad->nd", psi.best_mixture(t), q) for t in (q * scale + offset, q))
    np.testing.assert_allclose(psi(moved), psi(plain), atol=1e-9)


def test_matching_pennies_with_leading_axes():
    np.testing.assert_allclose(MaxMin(2).best_mixture(np.tile(np.eye(2), (3, 4, 1, 1))), np.full((3, 4, 2), 0.5))


def test_nash_shares_a_resource_by_entitlement():
    np.testing.assert_allclose(Nash([5, 3, 2]).best_mixture(np.diag([1.0, 7, 3])), [0.5, 0.3, 0.2], atol=1e-3)


@pytest.mark.parametrize("alpha", [0, 0.5, 1, 2, 10])
@pytest.mark.parametrize(("actions", "users"), [(5, 2), (4, 4), (8, 8)])
def test_alpha_fairness_matches_slsqp(alpha, actions, users):
    rng = np.random.default_rng(1)
    psi, batch = AlphaFair(rng.random(users), alpha), 0.3 + 2 * rng.random((10, actions, users))
    for q, mixture in zip(batch, psi.best_mixture(batch), strict=True):
        peer = minimize(
            lambda x, q=q: -psi(x @ q),
            np.full(actions, 1 / actions),
            bounds=[(0, 1)] * actions,
            constraints={"type": "eq", "fun": lambda x: x.sum() - 1},
            tol=1e-13,
        )
        assert psi(mixture @ q) >= psi(peer.x / peer.x.sum() @ q) - 1e-8


def test_estimates_below_zero_favour_the_user_who_is_below():
    mixture = AlphaFair([1, 1], 2).best_mixture([[-0.1, 1.0], [0.3, -0.1]])
    assert (mixture @ [[-0.1, 1.0], [0.3, -0.1]] > 0.1).all()


def test_a_users_own_kinked_function():
    class Worst(Welfare):
        def __call__(self, v):
            return np.min(v, axis=-1)

        def gradient(self, v):
            return np.eye(3)[np.argmin(v, axis=-1)]

    q = np.random.default_rng(2).normal(size=(50, 4, 3))
    own, exact = (np.einsum("na,nad->nd", psi.best_mixture(q), q).min(1) for psi in (Worst([1] * 3), MaxMin(3)))
    np.testing.assert_allclose(own, exact, atol=1e-8)


@pytest.mark.parametrize("psi", [G3F([1, 2, 3]), Nash([1, 2, 3])])
def test_a_nan_row_leaves_the_other_rows_alone(psi):
    q = np.random.default_rng(3).random((3, 4, 3))
    clean = psi.mixtures(q)
    q[1, 2, 0] = np.nan
    np.testing.assert_allclose(psi.mixtures(q)[[0, 2]], clean[[0, 2]], atol=1e-4)
    with pytest.raises(ValueError, match="NaN"):
        psi.best_mixture(q)
