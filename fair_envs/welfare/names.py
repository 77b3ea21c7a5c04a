"""Welfare functions as text: the names that commands take, and the JSON that files store."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fair_envs.support.options import choice, number
from fair_envs.welfare.base import Welfare
from fair_envs.welfare.g3f import G3F, GGF, MaxMin, Utilitarian, default_ratio
from fair_envs.welfare.smooth import AlphaFair, Nash

NAMES = ("g3f", "ggf", "alpha", "nash", "maxmin", "utilitarian", "blind")


def named(name: str, p: ArrayLike) -> Welfare:
    """The welfare function that a command's `--welfare` names.

    Args:
        name: `g3f`, `ggf`, `alpha:2`, `nash`, `maxmin`, `utilitarian` or `blind`. `g3f:0.8` and `ggf:0.8` make each
            rank weight 0.8 times the one before.
        p: The entitlements. `ggf`, `maxmin` and `blind` use only their number.
    """
    kind, _, text = name.replace("=", ":").partition(":")
    kind, users = choice("welfare function", kind, NAMES), np.size(p)
    if text and kind not in ("g3f", "ggf", "alpha"):
        raise ValueError(f"the welfare function {kind} takes no parameter, got {name!r}")
    try:
        parameter = float(text) if text or kind == "alpha" else default_ratio(max(users, 1))
    except ValueError:
        raise ValueError(f"the welfare function {name!r} needs a number after the colon, as in {kind}:0.8") from None
    if kind in ("g3f", "ggf"):
        w = number("the ratio of the rank weights", parameter, 0, 1) ** np.arange(users)
        return G3F(p, w) if kind == "g3f" else GGF(users, w)
    if kind == "alpha":
        return AlphaFair(p, parameter)
    if kind == "maxmin":
        return MaxMin(users)
    return Nash(p) if kind == "nash" else Utilitarian(p if kind == "utilitarian" else np.ones(users))


def named_with(name: str, p: ArrayLike) -> Welfare:
    """Like `named`, but refuses a function that would ignore the normalised entitlements `p`."""
    function = named(name, p)
    if not np.allclose(function.p, p):
        raise ValueError(f"{name} counts all users equally, so it cannot take entitlements; use g3f or utilitarian")
    return function


def to_dict(welfare: Welfare) -> dict[str, Any]:
    """A welfare function as JSON data, as checkpoints and results store it.

    Args:
        welfare: The function. One of your own is recorded by name only, because loading must never run code.
    """
    stored: dict[str, Any] = {"kind": type(welfare).__name__, "p": welfare.p.tolist()}
    if type(welfare) not in (G3F, GGF, MaxMin, Utilitarian, AlphaFair, Nash):
        return {**stored, "custom": True}
    if type(welfare) is G3F or type(welfare) is GGF:
        stored["w"] = welfare.w.tolist()
    if isinstance(welfare, AlphaFair):
        stored["alpha"] = welfare.alpha
    return stored


def from_dict(stored: Mapping[str, Any], p: ArrayLike | None = None) -> Welfare:
    """The welfare function that `to_dict` recorded.

    Args:
        stored: What `to_dict` gave.
        p: Other entitlements, in place of the stored ones.
    """
    kind, shares = stored["kind"], stored["p"] if p is None else p
    if stored.get("custom"):
        raise ValueError(f"the welfare function {kind} is your own code, which files do not hold: pass welfare=")
    if kind == "GGF" and p is None:
        return GGF(np.size(shares), stored["w"])
    if kind in ("G3F", "GGF"):
        return G3F(shares, stored["w"])
    if kind == "MaxMin" and p is not None:
        raise ValueError("MaxMin has no entitlements to change; choose another welfare function")
    return AlphaFair(shares, stored["alpha"]) if kind == "AlphaFair" else named(kind, shares)
