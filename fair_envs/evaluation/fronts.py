"""Trade-offs between users: which policies no other one dominates."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import moocore  # type: ignore[import-untyped]
import numpy as np
from numpy.typing import ArrayLike

from fair_envs.evaluation.optima import optimum
from fair_envs.evaluation.score import Score
from fair_envs.support.options import numbers
from fair_envs.views.batch import EnvSource, describe
from fair_envs.welfare import G3F

_MAX_SORTED_USERS, _MAX_HYPERVOLUME_USERS, _FEW_POLICIES = 255, 31, 12
"""moocore's own limits, and the number of policies for which it is quick with any number of users."""
_MAX_WORK = 10**9
"""The cost of an exact hypervolume grows exponentially with the number of users. This much takes seconds."""


@dataclass(frozen=True, eq=False)
class Front:
    """The trade-offs among some policies, as `front` gives them. Equal returns do not dominate each other."""

    returns: np.ndarray
    """Each policy's return for each user, of shape (policies, users)."""

    @cached_property
    def pareto(self) -> np.ndarray:
        """The indices of the policies for which no other gives every user as much, and some user more."""
        return _undominated(self.returns)

    @cached_property
    def lorenz(self) -> np.ndarray:
        """The indices of the Pareto policies that are worth choosing where all users are equally entitled.

        No other policy gives its k worst-off users as much in total for every k, and more for some k.
        """
        candidates = self.returns[self.pareto]
        curves = np.sort(candidates, axis=1).cumsum(axis=1)
        # Rounding must not decide between equal totals: 0.1 + 0.2 is not above 0.15 + 0.15.
        slack = np.finfo(float).eps * candidates.shape[1] * np.abs(candidates).sum(axis=1).max()
        return self.pareto[_undominated(np.transpose([_ranks(sums, slack) for sums in curves.T]))]

    def hypervolume(self, reference: ArrayLike) -> float:
        """The volume of the returns that are above `reference` and at or below some policy's. Larger is better.

        Args:
            reference: The lowest return of interest, as one number or one for each user. A policy adds nothing
                unless it is above this for every user.
        """
        users, corner = self.returns.shape[1], numbers("the reference point", reference)
        if corner.shape not in ((), (users,)):
            raise ValueError(f"the reference point must be one number, or one for each of the {users} users")
        gains = self.returns[self.pareto] - corner
        gains = np.unique(gains[(gains > 0).all(axis=1)], axis=0)
        if len(gains) <= 1:
            return float(gains.prod(axis=1).sum())
        if users > _MAX_HYPERVOLUME_USERS:
            raise ValueError(f"a hypervolume takes up to {_MAX_HYPERVOLUME_USERS} users, not {users}")
        if len(gains) > _FEW_POLICIES and users > 4 and math.comb(len(gains) + users - 3, users - 2) > _MAX_WORK:
            raise ValueError(
                f"the exact hypervolume of {len(gains)} policies and {users} users would take too long: "
                "keep fewer of either, or estimate it with moocore.hv_approx"
            )
        return float(moocore.hypervolume(gains, ref=np.zeros(users), maximise=True))

    def __repr__(self) -> str:
        return f"Front({len(self.returns)} policies, pareto={self.pareto.tolist()}, lorenz={self.lorenz.tolist()})"


def front(returns: ArrayLike | Sequence[Score]) -> Front:
    """Find the policies that no other one dominates.

    Args:
        returns: An array of shape (policies, users), or a list of the `Score`s that `evaluate` gave.
    """
    if isinstance(returns, Sequence) and any(isinstance(one, Score) for one in returns):
        kinds = {(one.users, one.criterion, one.gamma) for one in returns if isinstance(one, Score)}
        if len(kinds) > 1:
            raise ValueError("the scores of a front must all have the same users and the same criterion")
        returns = [one.mean if isinstance(one, Score) else one for one in returns]  # type: ignore[assignment]
    table = numbers("returns", returns)
    if table.ndim != 2 or not table.size:
        raise ValueError(f"returns must have the shape (policies, users), not {table.shape}")
    return Front(table)


def fronts_over_seeds(agents: Sequence[np.ndarray]) -> dict[str, list[int]]:
    """The indices of the "pareto" and the "lorenz" agents, given each one's returns of shape (seeds, users).

    Each seed's users are sorted before seeds are averaged, so that seeds which favour different users do not add up
    to a fair agent.
    """
    pareto = front([seeds.mean(axis=0) for seeds in agents]).pareto
    lorenz = front([np.sort(agents[index], axis=1).mean(axis=0) for index in pareto]).lorenz
    return {"pareto": pareto.tolist(), "lorenz": pareto[lorenz].tolist()}


def exact_front(env: EnvSource, env_kwargs: Mapping[str, Any] | None = None) -> list[list[float]]:
    """The best trade-off between the worst-off user's return and the total, in an env that has an exact optimum.

    It is a list of (worst, total) corners, from the highest total to the fairest policy. Mixing two neighbours attains
    the line between them, and no policy is above that line by more than a thousandth of the front's size.
    """
    users = len(describe(env, env_kwargs).users)

    def best(on_worst: float, on_total: float) -> np.ndarray:
        weights = np.full(users, on_total) + on_worst * (np.arange(users) == 0)
        mean = optimum(env, welfare=G3F(np.ones(users), weights), env_kwargs=env_kwargs).mean
        return np.array([mean.min(), mean.sum()])

    # The small weights break ties in favour of the other aim.
    largest, fairest = best(1e-4, 1), best(1, 1e-4 / users)
    size = np.abs(fairest - largest)
    if size.min() <= 1e-7 * np.abs(largest).max():
        return [np.maximum(largest, fairest).tolist()]

    def between(left: np.ndarray, right: np.ndarray) -> list[np.ndarray]:
        normal = np.abs(right - left)[::-1]
        corner = best(*normal)
        if normal @ (corner - left) <= 1e-3 * normal @ size:
            return []
        return [*between(left, corner), corner, *between(corner, right)]

    return [corner.tolist() for corner in (largest, *between(largest, fairest), fairest)]


def _ranks(values: np.ndarray, slack: float) -> np.ndarray:
    """Each value's place in order, where neighbours within `slack` share one."""
    order, ranks = values.argsort(), np.zeros(len(values))
    ranks[order[1:]] = (np.diff(values[order]) > slack).cumsum()
    return ranks


def _undominated(points: np.ndarray) -> np.ndarray:
    if points.shape[1] > _MAX_SORTED_USERS:
        return np.flatnonzero([not (points[(points >= one).all(axis=1)] > one).any() for one in points])
    return np.flatnonzero(moocore.is_nondominated(points, maximise=True, keep_weakly=True))
