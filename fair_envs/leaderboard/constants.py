"""Constants that a script has changed in the user's modules, as in `config.RATE = 0.1`, which workers must get too."""

import ast
import sys
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum
from pkgutil import resolve_name
from typing import Any

_first_seen: dict[str, dict[str, Any]] = {}


def changed_constants(module: str, text: bytes) -> Iterator[tuple[str, Any]]:
    """Each changed constant, as "module:name" or "module:Class.name", with its value in this process."""
    if module not in sys.modules:
        return
    tree = ast.parse(text)
    nodes = list(ast.walk(tree))
    # A name that the file itself assigns again is a variable, not a constant.
    state = {node.attr for node in nodes if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)}
    state.update(name for node in nodes if isinstance(node, ast.Global) for name in node.names)
    written = {name: value for name, value in _literals(tree.body) if name.rpartition(".")[2] not in state}
    # A file that was edited after its import also differs from the module. Then the file's value wins.
    imported = _first_seen.setdefault(str(sys.modules[module].__file__), written)
    for name, literal in written.items():
        with suppress(AttributeError):
            value = resolve_name(f"{module}:{name}")
            is_machinery = isinstance(value, Enum) or hasattr(value, "__set__")
            if not is_machinery and repr(value) not in (repr(literal), repr(imported.get(name, literal))):
                yield f"{module}:{name}", value


def _literals(body: list[ast.stmt], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The names that are given a literal once, except empty containers (to be filled) and sets (unordered)."""
    scope = [part for part in body if not isinstance(part, ast.FunctionDef | ast.ClassDef)]
    targets = Counter(
        node.id
        for part in scope
        for node in ast.walk(part)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
    )
    for statement in body:
        match statement:
            case ast.ClassDef(decorator_list=[]):  # A dataclass has fixed its defaults already.
                yield from _literals(statement.body, f"{prefix}{statement.name}.")
            case ast.Assign(targets=[ast.Name(name)], value=value) | ast.AnnAssign(ast.Name(name), value=value):
                with suppress(ValueError, TypeError):
                    literal = ast.literal_eval(value)  # type: ignore[arg-type]
                    if targets[name] == 1 and literal not in ([], {}) and not isinstance(literal, set):
                        yield prefix + name, literal


def set_constants(constants: Mapping[str, Any]) -> None:
    for place, value in constants.items():
        module, _, path = place.partition(":")
        owner, _, name = path.rpartition(".")
        setattr(resolve_name(f"{module}:{owner}"), name, value)
