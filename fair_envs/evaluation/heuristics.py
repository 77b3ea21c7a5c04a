"""Hand-designed policies by name."""

from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

from fair_envs.core.policy import Policy
from fair_envs.evaluation.policies import random_policy
from fair_envs.support.options import choice, refuse_unknown
from fair_envs.views.batch import EnvSource, make_one
from fair_envs.views.view import View


def heuristics(env: EnvSource, env_kwargs: Mapping[str, Any] | None = None) -> dict[str, Callable[..., Policy]]:
    """The functions that build an env's heuristics. Every env has "random"."""
    with closing(make_one(env, env_kwargs)) as made:
        view, space = made.unwrapped, made.action_space
        return {
            "random": lambda: random_policy(space),
            **(view.dynamics.heuristics() if isinstance(view, View) else {}),
        }


def heuristic(env: EnvSource, name: str, *, env_kwargs: Mapping[str, Any] | None = None, **settings: Any) -> Policy:
    """For example, `heuristic("fair/TrafficLight-v0", "max-pressure", hold=2)`."""
    return build_heuristic(heuristics(env, env_kwargs), name, **settings)


def build_heuristic(known: Mapping[str, Callable[..., Policy]], /, name: str, **settings: Any) -> Policy:
    """One of those that `heuristics` gave, without making the env again."""
    build = known[choice("heuristic", name, known)]
    refuse_unknown(f"the heuristic {name}", build, settings)
    return build(**settings)
