"""Spaces, env facts and options as plain JSON data, so that reading a file never runs code."""

import json
import os
from typing import Any

import numpy as np
from gymnasium import spaces

from fair_envs.core.users import normalise_entitlements
from fair_envs.views.batch import EnvFacts


def as_json(value: Any) -> Any:
    """The value as it would come back from a JSON file. Raises `TypeError` if it has no such form."""

    def convert(part: Any) -> Any:
        if isinstance(part, np.ndarray | np.generic):
            return part.tolist()
        if isinstance(part, os.PathLike):
            return os.path.abspath(part)
        raise TypeError(f"{type(part).__name__} cannot be stored as JSON")

    return json.loads(json.dumps(value, default=convert))


def space_to_dict(space: spaces.Space) -> dict[str, Any]:
    if isinstance(space, spaces.Box):
        return {"low": space.low, "high": space.high, "dtype": str(space.dtype)}
    if isinstance(space, spaces.Discrete):
        return {"n": space.n, "start": space.start}
    if isinstance(space, spaces.MultiDiscrete):
        return {"nvec": space.nvec, "start": space.start}
    if isinstance(space, spaces.MultiBinary):
        return {"bits": space.n}
    if isinstance(space, spaces.Dict):
        return {"named": [[name, space_to_dict(part)] for name, part in space.items()]}
    if isinstance(space, spaces.Tuple):
        return {"parts": [space_to_dict(part) for part in space]}
    raise ValueError(f"the space {space} cannot be stored")


def space_from_dict(stored: dict[str, Any]) -> Any:
    match stored:
        case {"low": low, "high": high, "dtype": dtype}:
            return spaces.Box(np.array(low, dtype), np.array(high, dtype), dtype=dtype)
        case {"n": n, "start": start}:
            return spaces.Discrete(n, start=start)
        case {"nvec": nvec, "start": start}:
            return spaces.MultiDiscrete(nvec, start=start)
        case {"bits": bits}:
            return spaces.MultiBinary(bits)
        case {"named": named}:
            return spaces.Dict([(name, space_from_dict(part)) for name, part in named])
    return spaces.Tuple([space_from_dict(part) for part in stored["parts"]])


_SPACES = ("observation_space", "action_space", "reward_space")


def facts_to_dict(facts: EnvFacts) -> dict[str, Any]:
    return as_json({**vars(facts), **{name: space_to_dict(getattr(facts, name)) for name in _SPACES}})


def facts_from_dict(stored: dict[str, Any]) -> EnvFacts:
    users = tuple(stored["users"])
    shares = normalise_entitlements(stored["entitlements"], users)
    rebuilt = {name: space_from_dict(stored[name]) for name in _SPACES}
    return EnvFacts(**{**stored, **rebuilt, "users": users, "entitlements": shares})
