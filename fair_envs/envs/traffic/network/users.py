"""Who a network's users are: groups of approaches, or groups of vehicles."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fair_envs.core.users import listed
from fair_envs.envs.traffic.network.layout import PEDESTRIAN_TYPE, Layout
from fair_envs.support.options import choice


@dataclass(frozen=True)
class Users:
    names: tuple[str, ...]
    owners: np.ndarray
    """(targets, kinds): the user that each vehicle belongs to, or the number of users if there is none."""
    are_vehicles: bool
    pedestrians: int | None = None
    """The user that pedestrians belong to, if any."""


def assign_users(
    users: Any, layout: Layout, classes: Mapping[str, str], edges: Container[str], has_pedestrians: bool
) -> tuple[Users, Layout]:
    """The users, and the layout with their kinds of vehicle. `classes` has the class of each vehicle type in use."""
    modes = {**classes, PEDESTRIAN_TYPE: "pedestrian"} if has_pedestrians else classes
    if users is None or isinstance(users, str):
        grouping = choice("users", users or "approach", ("approach", "mode", "vehicle_class", "vehicle_type"))
        if grouping == "approach":
            return _by_approach({edge: [edge] for edge in layout.approaches}, layout, edges), layout
        labels = {"mode": modes, "vehicle_class": classes, "vehicle_type": {name: name for name in classes}}[grouping]
        groups = {label: [name for name in labels if labels[name] == label] for label in sorted(set(labels.values()))}
        return _by_vehicle(groups, layout)
    if not isinstance(users, Mapping) or not users:
        raise ValueError(
            'users must be "mode", "vehicle_class" or "vehicle_type", or look like {"arterial": [edge ids], ...}'
        )
    groups = {str(group): [str(name) for name in np.atleast_1d(members)] for group, members in users.items()}
    for group, members in groups.items():
        if not members:
            raise ValueError(f"the user {group!r} has no edges, classes or types")
    named = {name for members in groups.values() for name in members}
    vehicles = {*classes, *modes.values()}
    if named <= set(layout.approaches) or not named & vehicles:
        return _by_approach(groups, layout, edges, sorted(set(modes.values()))), layout
    for name in sorted(named - vehicles):
        problem = "is an edge, and users are all edges or all vehicles" if name in edges else "is not in the demand"
        raise ValueError(f"{name!r} in users {problem}; its vehicle types and classes are {listed(sorted(vehicles))}")
    # A type that is named by itself leaves its class's group. A name that is both means the class.
    alone = named - set(modes.values())
    types = {
        group: [name for name, kind in modes.items() if (name if name in alone else kind) in members]
        for group, members in groups.items()
    }
    return _by_vehicle(types, layout)


def _numbered(groups: Mapping[str, Sequence[str]], what: str) -> dict[str, int]:
    owner: dict[str, int] = {}
    for user, members in enumerate(groups.values()):
        for name in members:
            if owner.setdefault(name, user) != user:
                raise ValueError(f"the {what} {name!r} belongs to two users")
    return owner


def _by_approach(
    groups: Mapping[str, Sequence[str]], layout: Layout, edges: Container[str], classes: Sequence[str] = ()
) -> Users:
    approaches = set(layout.approaches)
    for group, members in groups.items():
        for name in members:
            if name not in approaches:
                problem = "does not enter a signal that is controlled" if name in edges else "is not in the network"
                raise ValueError(
                    f"the edge {name!r} of user {group!r} {problem}; choose from {listed(layout.approaches)}, "
                    f"or from the vehicle classes {listed(classes)}"
                )
    owner = _numbered(groups, "edge")
    owners = np.array([*(owner.get(edge, len(groups)) for edge in layout.approaches), len(groups)])
    return Users(tuple(groups), owners[layout.target_approaches, None], are_vehicles=False)


def _by_vehicle(groups: Mapping[str, Sequence[str]], layout: Layout) -> tuple[Users, Layout]:
    layout = replace(layout, kinds=tuple(_numbered(groups, "vehicle type").items()), kind_count=len(groups) + 1)
    owners = np.tile(np.arange(layout.kind_count), (layout.target_count, 1))
    return Users(tuple(groups), owners, True, dict(layout.kinds).get(PEDESTRIAN_TYPE)), layout
