"""The model's constants. Densities are abalone per m²."""

import numpy as np

OTTER_CAPACITY = 4073.0
OTTER_GROWTH = 0.191
OTTERS_INTRODUCED = 100.0
CULL_TO = 0.6 * OTTER_CAPACITY

_HABITAT_AREAS = np.array([64.78, 109.47, 90.10, 31.35]) * 1e6
AREA = float(_HABITAT_AREAS.sum())
HABITAT_SHARES = _HABITAT_AREAS / AREA
HABITAT_GROWTH = np.linspace(1.05, 1.6, 4)
CAPACITY = float(HABITAT_SHARES @ (3.34 * np.arange(1, 5) / 4))
GROWTH = float(HABITAT_SHARES @ HABITAT_GROWTH)

AGES = 10
SURVIVAL = 0.818
FERTILITY = 0.5 * 0.857 * np.array([0.136, 0.26, 0.38, 0.491, 0.593, 0.683, 0.745, 0.795, 0.835, 1.166])


def _stable_population() -> tuple[float, np.ndarray]:
    leslie = SURVIVAL * np.eye(AGES, k=-1)
    leslie[0], leslie[-1, -1] = FERTILITY, SURVIVAL
    values, vectors = np.linalg.eig(leslie)
    ages = vectors[:, values.real.argmax()].real
    return float(values.real.max()), 0.23 * ages / ages.sum()


LESLIE_GROWTH, START_DENSITIES = _stable_population()

NOTHING, INTRODUCE, PROTECT, CULL, HALF_AND_HALF = range(5)
ACTION_NAMES = ("nothing", "introduce otters", "anti-poaching", "cull otters", "half cull, half anti-poaching")


def _saturating(most: float, power: int) -> tuple[float, float, float, float]:
    return most, power, CAPACITY**power * (most / 18 - 1), 1.0


# (c, n, d, e): an otter eats c xⁿ / (d + e xⁿ) abalone a day.
FUNCTIONAL_RESPONSES = {
    **{f"linear-{n}": (slope, 1, CAPACITY, 0.0) for n, slope in enumerate((6.0, 12.0, 27.0, 54.0), 1)},
    **{f"hyperbolic-{n}": _saturating(0.4 * share * 86400 / 166, 1) for n, share in enumerate((0.13, 0.36), 1)},
    **{f"sigmoid-{n}": _saturating(0.25 * share * 86400 / 111.75, 2) for n, share in enumerate((0.13, 1), 1)},
}
