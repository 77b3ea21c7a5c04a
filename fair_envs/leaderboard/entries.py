"""Finding agents by the names that users give them, and what reports say of them."""

import inspect
import tomllib
from collections.abc import Callable
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from fair_envs.support.loading import load_object
from fair_envs.support.options import choice

if TYPE_CHECKING:
    from fair_envs.leaderboard.results import Result

Entrant = Callable[..., Any]
"""An agent as the runner sees it: a function or a class that is called with a `Job`."""


def registered() -> dict[str, Any]:
    return {point.name: point for point in entry_points(group="fair_envs.agents")}


def load_registered(name: str) -> Any:
    known = registered()
    return known[choice("agent", name, sorted(known))].load()


def load_agent(spec: Any) -> Any:
    """The agent behind a registered name, "file.py:Name", "module:Name" or an object. A class gives its `entry()`."""
    if isinstance(spec, str):
        spec = load_object(spec) if ":" in spec else load_registered(spec)
    return spec.entry() if inspect.isclass(spec) and hasattr(spec, "entry") else spec


class About(NamedTuple):
    description: str = ""
    paper: str = ""
    """Empty for a method that is new in this project."""
    url: str = ""
    by_hand: str = ""
    """How it was developed by hand, beyond the search that every entry has."""


def about(result: "Result", is_reference: bool) -> About:
    """The result's own description of its agent, or else the one in `agents.toml`."""
    is_ours = is_reference or not result.budget or "baselines" in result.code or "agent" in result.config
    ours = described().get(str(result.config.get("agent", result.agent)), About()) if is_ours else About()
    ours = ours._replace(description=result.description or ours.description)
    return ours._replace(paper=result.paper, url="") if result.paper and not ours.paper else ours


@cache
def described() -> dict[str, About]:
    """Our own entries and heuristics, by name."""
    tables = tomllib.loads((Path(__file__).with_name("reference") / "agents.toml").read_text("utf-8"))
    papers = tables.pop("papers")
    return {name: About(**table | papers.get(table.get("paper"), {})) for name, table in tables.items()}
