"""Values as people type them, in a command or a file."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False, "none": None, "null": None}
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_SHARE = rf"{_NUMBER}(?:\s*%|\s*/\s*{_NUMBER})?"


def literal(text: str) -> Any:
    """A JSON or Python value, a count such as 60k or 60,000, a list of bare words, or else the text itself."""
    text = text.strip()
    # As Python, 60,000 would be the pair (60, 0). A group with no leading zero, as in 64,128, stays a pair.
    if re.fullmatch(r"[\d.]+[kKM]|\d{1,3}(,\d{3})*,0\d\d(,\d{3})*", text):
        with suppress(ValueError):
            return count(text)
    for read in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return read(text)
    if re.fullmatch(r"\[[^\[\]{}]+\]", text):  # A shell has taken the quotes.
        return [literal(part) for part in text[1:-1].split(",")]
    return _WORDS.get(text.lower(), text)


def count(text: object) -> int:
    """60000, 60,000, 60_000, 6e4, 6e+04, 60000.0 or 60k. 60.000 is refused, since it may mean 60."""
    tidy = re.sub(r"[,_'\s](?=\d{3}(\D|$))|\s+(?=[km]$)", "", str(text).strip().lower())
    if re.fullmatch(r"\d+(\.00?|(\.\d*)?(e\+?\d\d?|[km]))?", tidy):
        value = round(float(tidy.replace("k", "e3").replace("m", "e6")), 6)
        if value.is_integer():
            return int(value)
    raise ValueError(f"{text!r} is not a whole number such as 60000 or 60k")


def shares(text: str) -> dict[str, str] | list[str]:
    """The parts of `7,1,1,1`, `7:1:1:1` or `north=70%,*=30%`, each ready for `share`."""
    tidy = re.sub(r"""^[\[({]|[\])}]$|["']""", "", text.strip()).strip(" \t\n,;")
    if re.search(r"(^|[\s;:=])\d+,\d+%?\s*([;:]|,?\s\s*\d+,\d+%?($|[\s,;]))|;\s*\S*\d,\d", tidy):
        raise ValueError(f"the entitlements {text!r} seem to hold decimal commas; write decimals with a point: 0.7,0.3")
    if "{" not in text and re.fullmatch(rf"{_SHARE}(?:(?:\s*[,;:]\s*|\s+){_SHARE})*", tidy):
        return re.findall(_SHARE, tidy)
    pair = rf"\s*([^,;=\s][^,;=]*?)\s*{'=' if '=' in tidy else ':'}\s*({_SHARE})(?:\s*[,;]|\s+|$)"
    pairs = re.findall(pair, tidy)
    if not pairs or re.sub(pair, "", tidy):
        raise ValueError(
            f"could not read the entitlements {text!r}; write numbers, as in 7,1,1,1 or north=7,east=1,..."
        )
    if len(dict(pairs)) < len(pairs):
        raise ValueError(f"the entitlements {text!r} name a user twice")
    return dict(pairs)


def share(text: str) -> float:
    """A number, a fraction or a percentage."""
    numerator, _, denominator = text.replace("%", "/100").partition("/")
    try:
        return float(numerator) / float(denominator or 1)
    except (ValueError, ZeroDivisionError):
        raise ValueError(f"entitlements must be numbers, not {text!r}") from None
