"""Inequality metrics over the last axis. Each is the same for a vector of costs and for its negation."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fair_envs.support.options import numbers


def cv(v: ArrayLike) -> Any:
    """The coefficient of variation: the population standard deviation over the absolute mean. 0 is equality.

    Args:
        v: Utilities, with the users on the last axis.
    """
    array = numbers("utilities", v)
    return _ratio(array.std(axis=-1), np.abs(array.mean(axis=-1)))


def gini(v: ArrayLike) -> Any:
    """The Gini index: half the mean difference between two users, over the absolute mean. 0 is equality.

    Args:
        v: Utilities, with the users on the last axis.
    """
    array = np.sort(numbers("utilities", v), axis=-1)
    count = array.shape[-1]
    spread = (array - array[..., :1]) @ (2 * np.arange(count) - count + 1)
    return _ratio(spread, count * np.abs(array.sum(axis=-1)))


def jain(v: ArrayLike) -> Any:
    """Jain's index: 1 is equality, and 1/D is one of D users having everything.

    Args:
        v: Utilities, with the users on the last axis.
    """
    return 1 / (1 + cv(v) ** 2)


def _ratio(spread: np.ndarray, size: np.ndarray) -> Any:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(spread == 0, 0.0, spread / size)[()]
