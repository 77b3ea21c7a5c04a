"""What is public, and what the code says about it. The reference shows this, and a test finds what it lacks."""

import ast
import dataclasses
import inspect
import re
import sys
import textwrap
from functools import cache
from importlib import import_module
from pkgutil import resolve_name
from typing import Any, NamedTuple

import baselines
import fair_envs
from baselines.training.describing import assignments, setting_texts
from building.pages import DOCS
from fair_envs.core.registration import domain_of

PACKAGES = ("fair_envs", "fair_envs.welfare", "fair_envs.leaderboard", "baselines")
OTHERS = (
    "fair_envs.core.dynamics.Agents",
    "fair_envs.core.dynamics.Search",
    "fair_envs.support.threads.Rows",
    "fair_envs.views.single.FairEnv",
    "fair_envs.views.vector.FairVectorEnv",
    "fair_envs.views.teams.Teams",
    "fair_envs.welfare.programs.Polytope",
    "fair_envs.welfare.programs.maximise",
    "fair_envs.evaluation.tuning.tune",
    "fair_envs.evaluation.tuning.tune_linear_controller",
    "fair_envs.evaluation.trust.compare",
    "fair_envs.evaluation.video.record_video",
)
"""Names that the manual uses, and that no package exports."""
_AGENT_PAGES = ("agents.md", "own-algorithm.md", "teams.md", "algorithms/*.md")
_SECTION = re.compile(r"^(Args|Attributes|Returns|Yields|Raises):\n((?:(?: .*)?\n)+)", re.MULTILINE)


class Docstring(NamedTuple):
    text: str
    arguments: dict[str, str]
    sections: dict[str, str]
    """"Returns", "Yields" and "Raises"."""


def parse(docstring: str | None) -> Docstring:
    whole = inspect.cleandoc(docstring or "") + "\n"
    sections = {title: textwrap.dedent(body) for title, body in _SECTION.findall(whole)}
    listed = sections.pop("Args", "") + sections.pop("Attributes", "")
    entries = re.findall(r"^(\S[^:\n]*):(.*(?:\n .*)*)", listed, re.MULTILINE)
    arguments = {name.strip("* "): " ".join(text.split()) for names, text in entries for name in names.split(",")}
    return Docstring(_SECTION.sub("", whole).strip(), arguments, sections)


@cache
def _tree(module: str) -> ast.Module:
    return ast.parse(inspect.getsource(sys.modules[module]))


def _node(value: Any) -> Any:
    """The definition of a class or function of ours, or `None` for one that was made at run time."""
    node: Any = _tree(value.__module__)
    for name in value.__qualname__.split("."):
        node = next((one for one in reversed(getattr(node, "body", [])) if getattr(one, "name", "") == name), None)
    return node


def is_ours(value: Any) -> bool:
    return getattr(value, "__module__", "").startswith(("fair_envs", "baselines"))


@cache
def own_attributes(owner: type) -> dict[str, str]:
    """Those in the class's body, and those of its instances that have a docstring."""
    body, listed = getattr(_node(owner), "body", []), parse(vars(owner).get("__doc__")).arguments
    found = {name: text or listed.get(name, "") for name, text in assignments(body)}
    for method in (statement for statement in body if isinstance(statement, ast.FunctionDef)):
        found |= {name[5:]: text for name, text in assignments(method.body) if name.startswith("self.") and text}
    return {name: text for name, text in found.items() if name.isidentifier() and not name.startswith("_")}


def attribute(owner: type, name: str) -> str:
    found = (own_attributes(parent).get(name) for parent in owner.__mro__ if is_ours(parent))
    return next(filter(None, found), "")


class Item(NamedTuple):
    """A public name."""

    name: str
    kind: str
    """The Sphinx directive that shows it."""
    doc: Docstring
    signature: str = ""
    parameters: tuple[str, ...] = ()
    members: tuple["Item", ...] = ()


def _callable(name: str, kind: str, doc: Docstring, function: Any) -> Item:
    function = inspect.unwrap(getattr(function, "__func__", function))
    if not (node := is_ours(function) and _node(function)):
        return Item(name, kind, doc)
    signature = re.sub(r"^(self|cls)\b(, )?", "", ast.unparse(node.args))
    result = f" -> {ast.unparse(node.returns)}" if node.returns and kind != "class" else ""
    parameters = tuple(one for one in inspect.signature(function).parameters if one not in ("self", "cls"))
    return Item(name, kind, doc, f"({signature}){result}", parameters)


def _class(name: str, owner: type, exported: list[Any]) -> Item:
    """It shows its own members, and those of its parents that have no entry of their own."""
    parents = [parent for parent in owner.__mro__ if is_ours(parent)]
    inherited = {key: text for one in reversed(parents) for key, text in parse(one.__doc__).arguments.items()}
    item = _callable(name, "class", parse(vars(owner).get("__doc__")), owner.__init__)
    if "__init__" in vars(owner):
        item = item._replace(doc=item.doc._replace(arguments={**inherited, **item.doc.arguments}))
    elif any(parent in exported and "__init__" in vars(parent) for parent in parents[1:]):
        item = item._replace(parameters=())
    elsewhere = {above for parent in parents[1:] if parent in exported for above in parent.__mro__}
    fields = [field.name for field in dataclasses.fields(owner)] if dataclasses.is_dataclass(owner) else []
    members = {}
    for parent in (parent for parent in reversed(parents) if parent not in elsewhere):
        for key in (*own_attributes(parent), *vars(parent)):
            is_foreign = any(hasattr(above, key) for above in owner.__mro__ if not is_ours(above))
            is_named = key in fields or not name.startswith("baselines") or key in _named_for_agents()
            if not key.startswith("_") and not is_foreign and is_named and (member := _member(owner, key, elsewhere)):
                members[key] = member
    return item._replace(members=tuple(members.values()))


def _member(owner: type, name: str, elsewhere: set[type]) -> Item | None:
    value = inspect.getattr_static(owner, name, None)
    is_property = isinstance(value, property) or hasattr(value, "attrname")
    if not (is_property or inspect.isroutine(value)):
        is_inherited = any(name in own_attributes(parent) for parent in elsewhere if is_ours(parent))
        return (
            None if is_inherited or inspect.isclass(value) else Item(name, "attribute", parse(attribute(owner, name)))
        )
    if not value.__doc__ and any(hasattr(parent, name) for parent in elsewhere):
        return None
    texts = (inspect.getdoc(vars(parent)[name]) for parent in owner.__mro__ if name in vars(parent))
    doc = parse(next(filter(None, texts), attribute(owner, name)))
    return Item(name, "property", doc) if is_property else _callable(name, "method", doc, value)


@cache
def _named_for_agents() -> set[str]:
    """The agents share much machinery, so only those of their members that their pages show are public."""
    text = "".join(page.read_text("utf-8") for pattern in _AGENT_PAGES for page in DOCS.glob(pattern))
    return set(re.findall(r"(?:`|def |\b(?:self|agent|episodes|rollout|batch|policy|report)\.)(\w+)", text))


@cache
def items() -> dict[str, Item]:
    names = [f"{package}.{name}" for package in PACKAGES for name in import_module(package).__all__]
    values = {name: resolve_name(":".join(name.rsplit(".", 1))) for name in (*names, *OTHERS)}
    classes = [value for value in values.values() if inspect.isclass(value)]
    found = {}
    for name, value in values.items():
        if inspect.isclass(value):
            found[name] = _class(name, value, classes)
        elif inspect.isfunction(value):
            found[name] = _callable(name, "function", parse(value.__doc__), value)
        else:
            found[name] = Item(name, "data", parse(_constant(*name.rsplit(".", 1))))
    return found


def _constant(package: str, name: str) -> str:
    modules = [
        module for module in list(sys.modules) if module.startswith(package) and name in vars(sys.modules[module])
    ]
    return next((text for one in modules for key, text in assignments(_tree(one).body) if key == name and text), "")


def agents() -> dict[str, Any]:
    found = {name: getattr(baselines, name) for name in baselines.__all__}
    return {name: value for name, value in found.items() if baselines.Agent in getattr(value, "__mro__", ())[1:]}


def settings(agent: type[baselines.Agent]) -> dict[str, str]:
    texts = setting_texts(agent.Config)
    return {field.name: texts.get(field.name, "") for field in dataclasses.fields(agent.Config)}


def domain(env: str) -> Any:
    """The class or function that builds the env."""
    return resolve_name(str(domain_of(env)))


def env_options(env: str) -> dict[str, tuple[Any, str]]:
    """Each option's default and description."""
    described, (_, *options) = parse(domain(env).__doc__).arguments, inspect.signature(domain(env)).parameters.values()
    return {option.name: (option.default, described.get(option.name, "")) for option in options}


def our_envs() -> list[str]:
    return [env for env in fair_envs.env_ids() if env.startswith("fair/")]
