"""Rate controllers, and the static optimum."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from fair_envs.core.policy import Policy
from fair_envs.envs.datacenter.topology import Fabric
from fair_envs.support.options import number
from fair_envs.welfare import Welfare
from fair_envs.welfare.programs import Polytope, maximise, refuse_large


def constant(rates: np.ndarray) -> Policy:
    return lambda observations: np.tile(rates, (len(observations), 1))


def equal_rates(fabric: Fabric) -> np.ndarray:
    """The highest rate that every host can have at once."""
    return np.full(len(fabric.senders), 1 / max(1, fabric.loads().sum(axis=1).max()))


def max_min_rates(fabric: Fabric) -> np.ndarray:
    """Raise all rates together, and freeze each host when a port on its path fills."""
    loads = fabric.loads()
    rates, rising = np.zeros(len(fabric.senders)), np.ones(len(fabric.senders))
    while rising.any():
        growth = loads @ rising
        rates += rising * min(1 - rates.max(), ((1 - loads @ rates)[growth > 0] / growth[growth > 0]).min())
        rising[(loads.T @ (loads @ rates > 1 - 1e-12) > 0) | (rates > 1 - 1e-12)] = 0
    return rates.clip(0, 1)


def optimal_rates(fabric: Fabric, welfare: Welfare) -> np.ndarray:
    """The constant rates with the highest welfare that overload no port."""
    users = len(fabric.senders)
    refuse_large(fabric.paths.size, welfare)
    rows = sparse.vstack([fabric.loads(), sparse.eye_array(users)])
    rates = maximise(welfare, Polytope(sparse.eye_array(users), rows, np.ones(rows.shape[0])))
    return rates / max(1, (rows @ rates).max())


class Aimd:
    """Add `increase` to a host's rate, or multiply it by `decrease` once its path has a backlog."""

    def __init__(self, fabric: Fabric, increase: float = 0.01, decrease: float = 0.9, threshold: float = 0.01) -> None:
        self.increase, self.decrease = number("increase", increase, 0, 1), number("decrease", decrease, 0, 1)
        self.threshold = number("threshold", threshold, 0, 1)
        self.crosses = fabric.loads().T.tocsr()

    def __call__(self, observations: np.ndarray) -> np.ndarray:
        backlogs, rates = np.split(observations, [self.crosses.shape[1]], axis=1)
        congested = (self.crosses @ ((backlogs > self.threshold).T)).T > 0
        return np.where(congested, rates * self.decrease, np.minimum(rates + self.increase, 1))


def by_name(fabric: Fabric) -> dict[str, Callable[..., Any]]:
    return {
        "equal-share": lambda: constant(equal_rates(fabric)),
        "max-min": lambda: constant(max_min_rates(fabric)),
        "aimd": partial(Aimd, fabric),
    }
