"""Checks for the options that users type. Each returns the clean value or names what is wrong."""

import inspect
import re
from collections.abc import Callable, Iterable
from numbers import Real
from typing import Any

import numpy as np


def plain(name: object) -> str:
    """A name without the letter case and separators that people vary."""
    return re.sub(r"[\s_-]+", "", str(name)).casefold()


def choice(name: str, value: object, allowed: Iterable[str]) -> str:
    allowed = list(allowed)
    matches = [option for option in allowed if option == value] or [
        option for option in allowed if plain(option) == plain(value)
    ]
    if len(matches) != 1:
        raise ValueError(f"unknown {name} {value!r}; choose from {', '.join(allowed)}")
    return matches[0]


def number(name: str, value: Any, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high:
        raise ValueError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return float(value)


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= float(value) <= high or value % 1:
        span = f"from {low:,} to {high:,}" if high < 2**64 else f"of at least {low:,}"
        raise ValueError(f"{name} must be a whole number {span}, not {value!r}")
    return int(value)  # type: ignore[call-overload]


def flag(name: str, value: object) -> bool:
    if not isinstance(value, int | np.bool_) or value not in (0, 1):
        raise ValueError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def numbers(name: str, value: Any) -> np.ndarray:
    """A new float64 array of finite numbers."""
    try:
        array = np.array(value, dtype=np.float64)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be numbers, not {value!r}") from None
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but holds NaN or infinity")
    return array


def refuse_unknown(owner: str, function: Callable[..., Any], given: Iterable[str]) -> None:
    """Refuse a keyword that `function` does not take, and list those that it does."""
    parameters = inspect.signature(function).parameters.values()
    if any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
        return
    known = [parameter.name for parameter in parameters if parameter.default is not parameter.empty]
    for name in given:
        if name not in [parameter.name for parameter in parameters]:
            raise ValueError(f"{owner} has no option {name!r}; its options are: {', '.join(known) or 'none'}")
