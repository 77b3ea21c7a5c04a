"""Named users and their entitlements."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fair_envs.support.options import choice, numbers

Entitlements = Mapping[str, float] | Sequence[float] | np.ndarray | None

MAX_USERS = 100_000


def anonymous_users(count: int) -> tuple[str, ...]:
    return tuple(f"user_{index}" for index in range(count))


def listed(users: Sequence[str]) -> str:
    shown = users if len(users) <= 20 else [*users[:10], "...", *users[-2:]]
    return ", ".join(shown)


def normalise_entitlements(entitlements: Entitlements, users: Sequence[str]) -> np.ndarray:
    """One read-only share per user, summing to 1. `None` means equal shares."""
    try:
        shares = _shares(entitlements, users)
    except ValueError as error:
        raise ValueError(f"{error} (the users are {listed(users)})") from None
    if abs(shares.sum() - 1) > 1e-14:  # Shares that were stored come back bit for bit.
        shares /= shares.max()
        shares /= shares.sum()
    shares.flags.writeable = False
    return shares


def _shares(entitlements: Any, users: Sequence[str]) -> np.ndarray:
    if entitlements is None:
        return np.ones(len(users))
    if isinstance(entitlements, Mapping):
        entitlements = _in_user_order(entitlements, users)
    shares = numbers("entitlements", entitlements)
    if shares.shape != (len(users),):
        raise ValueError(f"entitlements need one number for each of {len(users)} users, got shape {shares.shape}")
    if (shares < 0).any():
        raise ValueError(f"the entitlement of {users[int(shares.argmin())]} is negative: {shares.min():g}")
    if not shares.any():
        raise ValueError("entitlements are all zero")
    return shares


def _in_user_order(named: Mapping[str, float], users: Sequence[str]) -> list[float]:
    """The key "*" stands for every user that is not named."""
    known, shares = {*users, "*"}, {}
    for name, share in named.items():
        try:
            user = name if name in known else choice("user", name, users)
        except ValueError:
            raise ValueError(f"entitlements name an unknown user {name!r}") from None
        if user in shares:
            raise ValueError(f"entitlements name {user} twice")
        shares[user] = share
    missing = [user for user in users if user not in shares]
    if missing and "*" not in shares:
        raise ValueError(f"entitlements leave out {listed(missing)}; name them, or give '*' a share for the rest")
    return [shares[user if user in shares else "*"] for user in users]
