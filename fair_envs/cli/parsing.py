"""Options as people type them."""

import ast
import os
import re
import sys
from collections.abc import Iterable
from typing import Any

import click

from fair_envs.core.registration import env_ids
from fair_envs.support.options import plain

_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False, "none": None}


def settings(pairs: Iterable[str]) -> dict[str, Any]:
    """KEY=VALUE pairs. A value is a Python or JSON literal if it reads as one, and otherwise text."""
    parsed = {}
    for pair in pairs:
        key, equals, text = (part.strip() for part in pair.partition("="))
        key = key.lower().replace("-", "_")
        if not equals or not key:
            raise ValueError(f"expected KEY=VALUE, got {pair!r}")
        if key in parsed:
            raise ValueError(f"{key} is given twice")
        try:
            parsed[key] = ast.literal_eval(text)
        except (ValueError, SyntaxError, TypeError):
            parsed[key] = _WORDS.get(text.lower(), text)
    return parsed


def entitlements(text: str | None) -> dict[str, float] | list[float] | None:
    """`7,1,1,1`, `7:1:1:1` or `north=7,*=1`, with fractions or percentages if wanted."""
    if text is None:
        return None
    tidy = re.sub(r"\s*([=:])\s*", r"\1", re.sub(r"""[\[\](){}"']""", " ", text)).strip()
    if re.search(r"\d,\d.*;|;.*\d,\d", tidy):
        raise ValueError(
            f"the entitlements {text!r} mix commas and semicolons; write decimals with a point, as in 0.7,0.3"
        )
    is_named = re.search(r"=|[^\d.%]:", tidy) or re.search(r"[a-df-zA-DF-Z_]\w*:", tidy)
    parts = [part for part in re.split(r"[,;\s]+" if is_named else r"[,;:\s]+", tidy) if part]
    try:
        if not is_named:
            return [_share(part) for part in parts]
        pairs = [re.split(r"[=:](?=[^=:]*$)", part) for part in parts]
        named = {name: _share(share) for name, share in pairs}
    except (ValueError, ZeroDivisionError):
        raise ValueError(
            f"could not read the entitlements {text!r}; write them as 7,1,1,1 or north=7,east=1,..."
        ) from None
    if len(named) < len(pairs):
        raise ValueError(f"the entitlements {text!r} name a user twice")
    return named


def _share(text: str) -> float:
    numerator, _, denominator = text.replace("%", "/100").partition("/")
    return float(numerator) / float(denominator or 1)


def welfare(name: str | None, shares: str | None, users: tuple[str, ...], base: Any, default_shares: Any = None) -> Any:
    """The function that the options ask for. What they leave out comes from `base`."""
    from fair_envs.core.users import normalise_entitlements
    from fair_envs.welfare import from_dict, named, to_dict

    if shares is None:
        return named(name, base.p if base else default_shares) if name else base
    p = normalise_entitlements(entitlements(shares), users)
    return named(name, p) if name else from_dict(to_dict(base), p)


def env_id(text: str) -> str:
    """One of our ids, in any letter case and with or without `fair/` and `-v0`. Other ids pass unchanged."""
    if ":" in text:  # The module that registers the id may be in the current folder.
        sys.path.append(os.getcwd())
    for known in env_ids():
        name = known.removeprefix("fair/")
        if plain(text).removeprefix("fair/") in (plain(name), plain(name.rpartition("-v")[0])):
            return known
    return text


class Count(click.ParamType):
    name = "count"

    def convert(self, value: Any, parameter: click.Parameter | None, context: click.Context | None) -> int:
        """60000, 60,000, 60_000, 6e4 or 60k."""
        text = re.sub(r"[,_ ](?=\d{3}(\D|$))", "", str(value).strip().lower())
        if re.fullmatch(r"\d+(e\d\d?|\.\d+e\d\d?|(\.\d+)?[km])?", text):
            count = round(float(text.replace("k", "e3").replace("m", "e6")), 6)
            if count.is_integer():
                return int(count)
        return self.fail(f"{value!r} is not a whole number such as 60000 or 60k", parameter, context)


env_option = click.option(
    "--env", "env_pairs", multiple=True, metavar="KEY=VALUE", help="An option of the env. Repeatable."
)
set_option = click.option(
    "--set", "set_pairs", multiple=True, metavar="KEY=VALUE", help="A setting of the agent. Repeatable."
)
entitlements_option = click.option(
    "--entitlements", "shares", metavar="SHARES", help="7,1,1,1 or north=7,east=1,... ('*' is everyone else)."
)
welfare_option = click.option(
    "--welfare",
    "welfare_name",
    metavar="NAME",
    help="g3f, g3f:0.8 (the ratio of rank weights), ggf, alpha:2, nash, maxmin, utilitarian or blind.",
)
