"""What `help` shows of an agent: its own docstring, then its arguments and every setting."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import fields
from functools import cache
from itertools import pairwise
from typing import Any


class AgentHelp(str):
    """A class's docstring, which grows when it is asked for. Python keeps no docstring of a field at run time."""

    def __get__(self, _: object, owner: Any) -> str:
        parents = (inspect.cleandoc(vars(parent).get("__doc__") or "") for parent in owner.__mro__)
        inherited = next((text[text.index("Args:") :] for text in parents if "Args:" in text), "")
        texts = setting_texts(owner.Config)
        lines = (f"{one.name} ({one.default}): {texts.get(one.name, '')}" for one in fields(owner.Config))
        settings = "\n".join(textwrap.fill(x, 110, initial_indent=" " * 4, subsequent_indent=" " * 8) for x in lines)
        parts = inspect.cleandoc(self), inherited * ("Args:" not in self), f"Settings, with their defaults:\n{settings}"
        return "\n\n".join(filter(None, parts))


def setting_texts(config: type) -> dict[str, str]:
    """The docstring under each field of a `Config`, or under the parent's field that it replaces."""
    return {name: text for parent in reversed(config.__mro__) for name, text in _own_texts(parent).items()}


@cache
def _own_texts(config: type) -> dict[str, str]:
    with suppress(OSError, TypeError, SyntaxError):  # A class that was made at run time has no source.
        body = ast.parse(textwrap.dedent(inspect.getsource(config))).body[0].body  # type: ignore[attr-defined]
        return {name: " ".join(text.split()) for name, text in assignments(body) if text}
    return {}


def assignments(body: list[ast.stmt]) -> Iterator[tuple[str, str]]:
    """Each name that is assigned, with the docstring under it."""
    for statement, following in pairwise([*body, ast.Pass()]):
        below = following.value if isinstance(following, ast.Expr) else None
        text = inspect.cleandoc(below.value) if isinstance(below, ast.Constant) and isinstance(below.value, str) else ""
        for target in [statement.target] if isinstance(statement, ast.AnnAssign) else getattr(statement, "targets", []):
            for name in ast.unparse(target).strip("()").split(", "):
                yield name, text
