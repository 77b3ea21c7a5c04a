"""The interface of a welfare function."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from fair_envs.core.users import MAX_USERS, anonymous_users, listed, normalise_entitlements
from fair_envs.support.options import numbers
from fair_envs.welfare.mixture import MAX_ACTIONS, best_mixture_by_tangents, one_hot_best


class Welfare(ABC):
    """A concave, non-decreasing function that turns the users' returns, or *utilities*, into one number.

    Call it on an array whose last axis has the D users. A subclass supplies `__call__` and `gradient`, both batched
    over leading axes, and the rest follows. In shapes, N is rows and A actions.

    Args:
        p: The entitlements: one non-negative number for each user, in the users' order. They are scaled to sum to 1.
    """

    needs_non_negative = False
    """Whether a negative utility is an error."""
    ignores_scale = False
    """Whether multiplying all utilities by one positive number leaves every choice the same."""

    _settings: tuple[tuple, dict[str, Any]]
    """The arguments that it was built with, after the entitlements."""

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        function = super().__new__(cls)
        function._settings = arguments[1:], {name: value for name, value in options.items() if name != "p"}
        return function

    def __init__(self, p: ArrayLike) -> None:
        if isinstance(p, Mapping):
            raise ValueError("a welfare function takes entitlements in user order: pass env.unwrapped.entitlements")
        shares = numbers("entitlements", p)
        if shares.ndim != 1 or not 1 <= len(shares) <= MAX_USERS:
            raise ValueError(f"entitlements must be a list with one number for each of 1 to {MAX_USERS:,} users")
        self.n_users = len(shares)
        """The number of users."""
        self.p = normalise_entitlements(shares, anonymous_users(self.n_users))
        """The entitlements, which sum to 1."""

    @abstractmethod
    def __call__(self, v: ArrayLike) -> Any:
        """The welfare of utilities: (..., D) -> (...)."""

    @abstractmethod
    def gradient(self, v: ArrayLike) -> np.ndarray:
        """The slope in each user's utility at `v`, or at a kink any supergradient: (..., D) -> (..., D)."""

    def best_mixture(self, q: ArrayLike) -> np.ndarray:
        """The probabilities over the rows of `q` that maximise `self(probabilities @ q)`: (..., A, D) -> (..., A)."""
        table = self._checked(q, "q")
        if table.ndim < 2 or not 1 <= table.shape[-2] <= MAX_ACTIONS:
            raise ValueError(f"q must have shape (..., A, {self.n_users}) with 1 to {MAX_ACTIONS:,} actions")
        return self.mixtures(table.reshape(-1, *table.shape[-2:])).reshape(table.shape[:-1])

    def with_entitlements(self, p: ArrayLike) -> "Welfare":
        """The same function with the entitlements `p`.

        It calls the class with `p` and the other original arguments. Override it if your class is built differently.
        """
        (arguments, options), kind = self._settings, type(self)
        same, utilities = None, np.linspace(1, 2, self.n_users)
        with suppress(TypeError, ValueError):
            same = kind(self.p, *arguments, **options)
        if same is None or not np.isclose(same(utilities), self(utilities), atol=0, equal_nan=True):
            name = kind.__name__
            raise ValueError(f"{name}(p, ...) does not rebuild this function, so {name} needs a with_entitlements")
        return kind(p, *arguments, **options)

    def check_users(self, users: Sequence[str]) -> None:
        """Raise a `ValueError` unless there are as many `users` as the function has."""
        if len(users) != self.n_users:
            raise ValueError(
                f"the welfare function has {self.n_users} users, but the env has {len(users)}: {listed(users)}"
            )

    def check_utilities(self, v: np.ndarray, users: Sequence[str] | None = None) -> None:
        """Raise a `ValueError` if the function cannot take the utilities `v`. The message names one of `users`."""
        if self.needs_non_negative and (v < 0).any():
            user = (users or anonymous_users(self.n_users))[int(v.argmin()) % self.n_users]
            raise ValueError(f"{type(self).__name__} needs non-negative utilities, but {user} has {v.min():g}")

    # Agents call the methods below on value estimates, as contiguous float64 arrays. They check
    # nothing, so that one seed's NaN or negative estimate cannot stop the other seeds.

    def greedy(self, q: np.ndarray) -> np.ndarray:
        """All probability on the action whose values in `q` have the best welfare: (N, A, D) -> (N, A)."""
        return one_hot_best(self.ranking(q))

    def ranking(self, q: np.ndarray) -> np.ndarray:
        """Numbers that order the actions in each row of `q` as the welfare does: (N, A, D) -> (N, A)."""
        return self(np.nan_to_num(q))

    def mixtures(self, q: np.ndarray, tolerance: float = 1e-10) -> np.ndarray:
        """The best mixtures, to a duality gap of `tolerance` times q's spread: (N, A, D) -> (N, A)."""
        q = np.nan_to_num(q)
        return best_mixture_by_tangents(q, self.ranking(q), lambda v: (self(v), self.gradient(v)), tolerance)

    def weights(self, v: np.ndarray) -> np.ndarray:
        """The gradient at `v`, scaled to sum to 1: (N, D) -> (N, D)."""
        gradient = self.gradient(np.nan_to_num(v))
        return gradient / np.maximum(gradient.sum(axis=1, keepdims=True), 1e-300)

    def smoothed_weights(self, mean: np.ndarray, pressure: np.ndarray) -> np.ndarray:
        """Weights that favour whoever lags, given the `mean` reward so far: (N, D), (N,) -> (N, D).

        `pressure` is the number of steps over the steering rule's tolerance. A smooth function ignores it.
        """
        return self.weights(mean)

    def _checked(self, v: ArrayLike, name: str = "utilities") -> np.ndarray:
        array = self._shaped(v, name)
        if not np.isfinite(array).all():
            raise ValueError(f"{name} must be finite, but hold NaN or infinity")
        return array

    def _shaped(self, v: ArrayLike, name: str = "utilities") -> np.ndarray:
        array = np.asarray(v, np.float64, order="C")
        if array.shape[-1:] != (self.n_users,):
            raise ValueError(f"{name} must end in an axis of {self.n_users} users, got shape {array.shape}")
        return array

    def __repr__(self) -> str:
        return f"{type(self).__name__}(p={np.round(self.p, 4).tolist()})"
