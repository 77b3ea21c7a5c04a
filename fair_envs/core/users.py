"""Named users and their entitlements."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fair_envs.support import typed
from fair_envs.support.options import choice, numbers

Entitlements = Mapping[str, float] | Sequence[float] | np.ndarray | str | None

MAX_USERS = 100_000
_PERCENT_TOLERANCE = 0.0201
"""How far the sum of rounded percentages may be from 100%."""


def anonymous_users(count: int) -> tuple[str, ...]:
    return tuple(f"user_{index}" for index in range(count))


def listed(users: Sequence[str]) -> str:
    shown = users if len(users) <= 20 else [*users[:10], "...", *users[-2:]]
    return ", ".join(shown)


def normalise_entitlements(entitlements: Entitlements, users: Sequence[str]) -> np.ndarray:
    """One read-only share per user, summing to 1. `None` means equal shares. Text is read as the commands read it."""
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
    if isinstance(entitlements, str):
        entitlements = typed.shares(entitlements)
    named = isinstance(entitlements, Mapping)
    given = entitlements.values() if named else entitlements if isinstance(entitlements, list | tuple) else ()
    percentages = {"%" in str(share) for share in given if str(share) != "0"}
    if len(percentages) > 1:
        raise ValueError("entitlements mix percentages with plain numbers")
    if named:
        entitlements = _in_user_order(entitlements, users, True in percentages)
    elif given:
        entitlements = [_read(share) for share in given]
    shares = numbers("entitlements", entitlements)
    if shares.shape != (len(users),):
        raise ValueError(f"entitlements need one number for each of {len(users)} users, got shape {shares.shape}")
    if (shares < 0).any():
        raise ValueError(f"the entitlement of {users[int(shares.argmin())]} is negative: {shares.min():g}")
    if not shares.any():
        raise ValueError("entitlements are all zero")
    if True in percentages and abs(shares.sum() - 1) > _PERCENT_TOLERANCE:
        raise ValueError(f"the entitlements add up to {shares.sum():.1%}, not 100%")
    return shares


def _read(share: Any) -> Any:
    return typed.share(share) if isinstance(share, str) else share


def _in_user_order(named: Mapping[str, float], users: Sequence[str], percentages: bool) -> list[float]:
    """The share of "*" goes to each unnamed user. If it is a percentage that completes 100%, they divide it."""
    known, shares = {*users, "*"}, {}
    for name, share in named.items():
        try:
            user = name if name in known else choice("user", name, users)
        except ValueError:
            raise ValueError(f"entitlements name an unknown user {name!r}") from None
        if user in shares:
            raise ValueError(f"entitlements name {user} twice")
        shares[user] = _read(share)
    missing = [user for user in users if user not in shares]
    if missing and "*" not in shares:
        raise ValueError(f"entitlements leave out {listed(missing)}; name them, or give '*' a share for the rest")
    if len(missing) > 1:
        total, rest = numbers("entitlements", list(shares.values())).sum(), shares["*"]
        if percentages and abs(total - 1) < abs(total + (len(missing) - 1) * rest - 1):
            shares["*"] = rest / len(missing)
        elif not percentages and 0 < rest < 1 and abs(total - 1) < 1e-9:
            raise ValueError(
                f"the entitlements add up to 1, but '*' gives {rest:g} to each of {len(missing)} users: write "
                f"{rest / len(missing):g} to share it among them, or whole numbers to give it to each"
            )
    return [shares[user if user in shares else "*"] for user in users]
