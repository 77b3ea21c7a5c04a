"""The fair taxi of Fan, Peng, Tian and Fain (2023). Its routes are the users."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from fair_envs.core.policy import StatefulPolicy
from fair_envs.envs.tabular.dynamics import Tabular
from fair_envs.envs.tabular.table import Table
from fair_envs.support.options import numbers, whole_number

ROUTES = (((0, 0), (0, 4)), ((0, 5), (5, 0)), ((3, 2), (3, 3)))
UP, DOWN, LEFT, RIGHT, PICK_UP, DROP = range(6)
FARE, FINE = 30.0, -10.0
MAX_SIZE, MAX_ROUTES = 64, 16


class Taxi(Tabular):
    """One taxi serves several routes on an open grid.

    ## Description

    The taxi carries one passenger at a time, and a route never runs out of passengers. A utilitarian agent serves only
    the shortest route, because that pays most often. The domain follows Fan, Peng, Tian and Fain (2023).

    ## Users

    The users are the routes: `route_0`, `route_1` and `route_2`.

    ## Observation space

    There are three integers: the taxi's row, its column and its passenger. Passenger 0 is nobody, and passenger k is
    from route k - 1.

    ## Action space

    The actions are 0 up, 1 down, 2 left, 3 right, 4 pick up and 5 drop. The edge of the grid stops a move.

    ## Rewards

    A delivery gives 30 to its route. A pick-up or a drop in the wrong place gives -10 to every route, and a wrong drop
    also loses the passenger.

    ## Starting state

    The taxi is empty, on a uniformly random cell.

    ## Episode end

    An episode is truncated after 10,000 steps. It never terminates.

    ## Version history

    - v0: The first version.

    Args:
        size: The side of the grid, up to 64.
        routes: Up to 16 routes, each a pair of (row, column) cells for its origin and its destination. The origins must
            differ.
    """

    description = "Routes share one taxi. A route earns 30 for a delivery, and all lose 10 for a wrong pick-up or drop."

    def __init__(self, num_envs: int, size: int = 6, routes: ArrayLike = ROUTES) -> None:
        self.size = whole_number("size", size, 2, MAX_SIZE)
        self.routes = _checked_routes(routes, self.size)
        users = tuple(f"route_{index}" for index in range(len(self.routes)))
        super().__init__(num_envs, users, _table(self.size, self.routes))

    def heuristics(self) -> Mapping[str, Callable[..., Any]]:
        shortest = np.abs(self.routes[:, 0] - self.routes[:, 1]).sum(axis=1).argmin()
        return {
            "drive-empty": lambda: lambda observations: np.full(len(observations), UP),
            "shortest-route": lambda: Serve(self.routes, only=int(shortest)),
            "worst-off-first": lambda: Serve(self.routes),
        }

    def render(self, row: int) -> np.ndarray:
        from fair_envs.envs.tabular.rendering import draw_taxi

        return draw_taxi(self.size, self.routes, self.observations[row], self.users, self.returns[row])


class Serve(StatefulPolicy):
    """Fetch and deliver the passenger of one route, or of the route that has earned least."""

    def __init__(self, routes: np.ndarray, only: int | None = None) -> None:
        super().__init__()
        self.routes, self.only = routes, only

    def act(self, observations: np.ndarray) -> np.ndarray:
        wanted = np.atleast_2d(self.returns).argmin(axis=1) if self.only is None else self.only
        loaded = observations[:, 2] > 0
        goals = self.routes[np.where(loaded, observations[:, 2] - 1, wanted), loaded.astype(int)]
        down, right = (goals - observations[:, :2]).T
        return np.select([down < 0, down > 0, right < 0, right > 0, loaded], [UP, DOWN, LEFT, RIGHT, DROP], PICK_UP)


def _checked_routes(routes: ArrayLike, size: int) -> np.ndarray:
    cells = numbers("routes", routes)
    if cells.shape[1:] != (2, 2) or not 1 <= len(cells) <= MAX_ROUTES or (cells % 1).any():
        raise ValueError(f"routes must be 1 to {MAX_ROUTES} pairs of cells, each ((row, column), (row, column))")
    if cells.min() < 0 or cells.max() >= size:
        raise ValueError(f"routes must stay on the {size} by {size} grid, got {cells.astype(int).tolist()}")
    if len(np.unique(cells[:, 0], axis=0)) < len(cells):
        raise ValueError("two routes start on the same cell, so a pick-up there would be ambiguous")
    return cells.astype(np.int64)


def _table(size: int, routes: np.ndarray) -> Table:
    shape = (size, size, len(routes) + 1)
    states = np.arange(np.prod(shape)).reshape(shape)
    successors: np.ndarray = np.empty((*shape, 6), np.int64)
    before, after = np.maximum(np.arange(size) - 1, 0), np.minimum(np.arange(size) + 1, size - 1)
    successors[..., UP], successors[..., DOWN] = states[before], states[after]
    successors[..., LEFT], successors[..., RIGHT] = states[:, before], states[:, after]
    successors[..., PICK_UP], successors[..., DROP] = states, states[..., :1]
    rewards = np.zeros((*shape, 6, len(routes)))
    rewards[..., PICK_UP:, :] = FINE
    for route, (origin, destination) in enumerate(routes):
        successors[*origin, 0, PICK_UP] = states[*origin, route + 1]
        rewards[*origin, 0, PICK_UP] = 0
        rewards[*destination, route + 1, DROP] = FARE * np.eye(len(routes))[route]
    start = np.zeros(shape)
    start[..., 0] = 1 / size**2
    successors = successors.reshape(-1, 6, 1)
    return Table(successors, np.ones(successors.shape), rewards.reshape(-1, 6, len(routes)), start.ravel(), shape)
