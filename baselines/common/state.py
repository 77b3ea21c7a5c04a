"""What a checkpoint holds of an agent, found by looking at its attributes so that a subclass loses nothing."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from fair_envs.views.stored import as_json


def arrays_of(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """Arrays, tensors, modules, torch's optimisers, whatever has a `state()`, and lists and dicts of those."""
    found: dict[str, Any] = {}
    seen: set[int] = set()

    def visit(name: str, value: Any) -> None:
        if isinstance(value, Tensor) or (isinstance(value, np.ndarray) and not value.dtype.hasobject):
            found[name] = value
        elif id(value) not in seen and (parts := _parts(value)):
            seen.add(id(value))
            kept.append(parts)  # While it lives, its id is not reused.
            for key, part in parts.items():
                visit(f"{name}.{key}", part)

    kept: list[Any] = []
    for name, value in attributes.items():
        visit(name, value)
    return found


def _parts(value: Any) -> Mapping[Any, Any]:
    if isinstance(value, nn.Module):
        return value.state_dict()
    if isinstance(value, torch.optim.Optimizer):
        return value.state_dict()["state"]
    if isinstance(value, list | tuple):
        return dict(enumerate(value))
    if isinstance(value, dict):
        return value
    return value.state() if callable(getattr(value, "state", None)) else {}


def plain_data(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """The numbers, flags and text among the attributes, and the lists and dicts of them."""
    found = {}
    for name, value in attributes.items():
        if isinstance(value, int | float | str | list | dict | np.generic) and not arrays_of({name: value}):
            with suppress(TypeError):
                found[name] = as_json(value)
    return found


def fill(state: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    for name, ours in state.items():
        if arrays[name].shape != ours.shape:
            raise ValueError(f"{name} has shape {arrays[name].shape}, not {tuple(ours.shape)}")
        if isinstance(ours, Tensor):
            ours.detach().copy_(torch.from_numpy(arrays[name]))
        elif ours.flags.writeable:
            ours[...] = arrays[name]


def make_room(agent: Any, arrays: Mapping[str, np.ndarray], own: Mapping[str, str]) -> None:
    """Recreate what a subclass made or resized while it learned. `own` gives each such attribute's kind."""
    for name, kind in own.items():
        if name.startswith("__") or hasattr(type(agent), name):
            continue
        ours = getattr(agent, name, None)
        if isinstance(ours, torch.optim.Optimizer):
            moments: dict[int, dict[str, Tensor]] = {}
            for key in (key for key in arrays if key.startswith(f"{name}.")):
                _, index, part = key.split(".")
                moments.setdefault(int(index), {})[part] = torch.from_numpy(arrays[key])
            ours.load_state_dict({**ours.state_dict(), "state": moments})
        elif kind in ("array", "tensor") and getattr(ours, "shape", None) != arrays[name].shape:
            setattr(agent, name, arrays[name] if kind == "array" else torch.from_numpy(arrays[name]).to(agent.device))
        elif kind == "list" and isinstance(ours, list | None):
            keys = [key for key in arrays if key.startswith(f"{name}.")]
            if len(keys) != len(ours or []):
                setattr(agent, name, [arrays[key] for key in keys])


def kinds_of(attributes: Mapping[str, Any]) -> dict[str, str]:
    kinds = {np.ndarray: "array", Tensor: "tensor", torch.optim.Optimizer: "optimiser"}
    found = {
        name: kind
        for name, value in attributes.items()
        for type_, kind in kinds.items()
        if isinstance(value, type_) and not getattr(getattr(value, "dtype", None), "hasobject", False)
    }
    lists = {name: value for name, value in attributes.items() if isinstance(value, list) and value}
    return found | {name: "list" for name, value in lists.items() if all(isinstance(x, np.ndarray) for x in value)}
