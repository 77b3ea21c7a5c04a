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
    """One of an env's hand-designed policies, as in `heuristic("fair/TrafficLight-v0", "max-pressure", hold=2)`.

    Args:
        env: An env's id, or a function that makes an env.
        name: The heuristic's name. Every env has "random", and `fair-envs list` shows the others.
        env_kwargs: The options that the env is made with.
        **settings: The heuristic's own settings.
    """
    return build_heuristic(heuristics(env, env_kwargs), name, **settings)


def build_heuristic(known: Mapping[str, Callable[..., Policy]], /, name: str, **settings: Any) -> Policy:
    """Build a heuristic from the result of `heuristics`, without making the env again."""
    build = known[choice("heuristic", name, known)]
    refuse_unknown(f"the heuristic {name}", build, settings)
    return build(**settings)
