"""Options as people type them."""

import re
from collections.abc import Iterable
from typing import Any

import click

from fair_envs.support import typed


def settings(pairs: Iterable[str]) -> dict[str, Any]:
    """KEY=VALUE pairs. A value is a Python or JSON literal if it reads as one, and otherwise text."""
    parsed = {}
    for pair in pairs:
        key, equals, text = (part.strip() for part in pair.partition("="))
        # Gamma and GAMMA are gamma, but K and T_max are names of their own.
        key = (key.lower() if re.match("[A-Z][a-z]|[^a-z]{2,}$", key) else key).replace("-", "_")
        if not equals or not key:
            raise ValueError(f"expected KEY=VALUE, got {pair!r}")
        if key in parsed:
            raise ValueError(f"{key} is given twice")
        parsed[key] = typed.literal(text)
    return parsed


def env_options(pairs: Iterable[str]) -> dict[str, Any]:
    """KEY=VALUE pairs with every key in lower case, as all options of our envs are."""
    return settings(key.lower() + equals + text for key, equals, text in (pair.partition("=") for pair in pairs))


def welfare(name: str | None, shares: str | None, users: tuple[str, ...], base: Any, default_shares: Any = None) -> Any:
    """The function that the options ask for. What they leave out comes from `base`."""
    from fair_envs.core.users import normalise_entitlements
    from fair_envs.welfare.names import named, named_with

    if shares is None:
        return named(name, base.p if base else default_shares) if name else base
    p = normalise_entitlements(shares, users)
    return named_with(name, p) if name else base.with_entitlements(p)


class Count(click.ParamType):
    name = "count"

    def convert(self, value: Any, parameter: click.Parameter | None, context: click.Context | None) -> int:
        try:
            return typed.count(value)
        except ValueError as error:
            return self.fail(str(error), parameter, context)


env_option = click.option(
    "--env", "env_pairs", multiple=True, metavar="KEY=VALUE", help="An option of the env. Repeatable."
)
set_option = click.option(
    "--set", "set_pairs", multiple=True, metavar="KEY=VALUE", help="A setting of the agent. Repeatable."
)
paper_settings_option = click.option(
    "--paper-settings", is_flag=True, help="Start from the algorithm as its paper states it."
)
entitlements_option = click.option(
    "--entitlements", "shares", metavar="SHARES", help="Each user's share: 7,1,1,1 or north=7,*=1 (* is all others)."
)
welfare_option = click.option(
    "--welfare",
    "welfare_name",
    metavar="NAME",
    help="g3f, g3f:0.8 (the ratio of rank weights), ggf, alpha:2, nash, maxmin, utilitarian or blind.",
)
