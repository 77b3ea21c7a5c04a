"""What an agent has learned, found by looking at its attributes so that a subclass loses nothing."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor, nn

from fair_envs.views.stored import as_json

NOT_LEARNED = {"env", "env_kwargs", "files", "seeds", "steps", "planned_steps", "interrupted", "saves", "as_built"}


class Stateful(Protocol):
    """An agent, whose other attributes are what it has learned."""

    seeds: tuple[int, ...]
    as_built: dict[str, Any]
    """Its `plain_data` when it was new."""

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None: ...


class Contents(NamedTuple):
    """An agent's arrays, and the plain data that has changed since it was built."""

    arrays: dict[str, np.ndarray]
    data: dict[str, Any]

    def of_seeds(self, axes: Mapping[str, int], seeds: Sequence[int], group: Sequence[int]) -> "Contents":
        """The part that belongs to a `group` of neighbouring `seeds`, given the `seed_axes`."""
        arrays, first = dict(self.arrays), seeds.index(group[0])
        for name, axis in axes.items():
            rows = arrays[name].shape[axis] // len(seeds)
            arrays[name] = arrays[name][(slice(None),) * axis + (slice(first * rows, (first + len(group)) * rows),)]
        return Contents(arrays, self.data)


def learned(agent: Stateful) -> dict[str, Any]:
    return {name: value for name, value in vars(agent).items() if name not in NOT_LEARNED}


def changed_data(agent: Stateful) -> dict[str, Any]:
    return {name: value for name, value in plain_data(learned(agent)).items() if value != agent.as_built.get(name)}


def contents(agent: Stateful) -> Contents:
    parts = arrays_of(learned(agent))
    arrays = {name: part.numpy(force=True) if isinstance(part, Tensor) else part for name, part in parts.items()}
    return Contents(arrays, changed_data(agent))


def take(agent: Stateful, given: Contents) -> None:
    vars(agent).update(given.data)
    agent.restore(given.arrays)


def layout(agent: Stateful) -> tuple[dict[str, type], set[str]]:
    """The kinds of its attributes, and the names of its arrays."""
    return {name: type(part) for name, part in vars(agent).items()}, set(arrays_of(learned(agent)))


def seed_axes(agent: Stateful, group: Stateful) -> dict[str, int]:
    """The first axis of each array that is shorter in an agent with fewer seeds. All seeds share the other arrays."""
    whole, part = arrays_of(learned(agent)), arrays_of(learned(group))
    differences = {name: np.flatnonzero(np.not_equal(whole[name].shape, part[name].shape)) for name in whole}
    return {name: int(axes[0]) for name, axes in differences.items() if len(axes)}


def joined(groups: Sequence[Contents], axes: Mapping[str, int]) -> Contents:
    """The reverse of `Contents.of_seeds`. Arrays that have grown unequally, such as replays, are padded with zeros."""
    arrays = dict(groups[0].arrays)
    for name, axis in axes.items():
        parts = [group.arrays[name] for group in groups]
        lacking = np.max([part.shape for part in parts], axis=0) - [part.shape for part in parts]
        lacking[:, axis] = 0
        padded = (np.pad(x, [(0, n) for n in by]) if by.any() else x for x, by in zip(parts, lacking, strict=True))
        arrays[name] = np.concatenate(list(padded), axis)
    return Contents(arrays, groups[0].data)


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


def make_room(ours: dict[str, Any], arrays: Mapping[str, np.ndarray], kinds: Mapping[str, str], device: Any) -> None:
    """Recreate, among the attributes `ours`, what a subclass made or resized while it learned."""
    for name, kind in kinds.items():
        part, keys = ours.get(name), [key for key in arrays if key.startswith(f"{name}.")]
        if isinstance(part, torch.optim.Optimizer):
            moments: dict[int, dict[str, Tensor]] = {}
            for key in keys:
                _, index, moment = key.split(".")
                moments.setdefault(int(index), {})[moment] = torch.from_numpy(arrays[key])
            part.load_state_dict({**part.state_dict(), "state": moments})
        elif kind in ("array", "tensor") and getattr(part, "shape", None) != arrays[name].shape:
            ours[name] = arrays[name] if kind == "array" else torch.from_numpy(arrays[name]).to(device)
        elif kind == "list" and isinstance(part, list | None) and len(keys) != len(part or []):
            ours[name] = [arrays[key] for key in keys]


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
