"""Agents move on a grid, and whoever stands on the resource earns 1."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fair_envs.core.dynamics import Recipe, Search
from fair_envs.core.streams import below
from fair_envs.envs.acting_users import MOVES, ActingUsers
from fair_envs.envs.jobs import heuristics
from fair_envs.support.jit import inline, lean_kernel
from fair_envs.support.options import whole_number

LOCAL_SIZE = 13
_WALL = 2


class JobScheduling(ActingUsers):
    """Agents on a grid share one resource.

    ## Description

    Whoever stands on the resource can keep it for ever, so a fair team must take turns. With four agents, equal shares
    are at most 0.25 a step. The domain follows Jiang and Lu (2019) and Zimmer, Glanois, Siddique and Weng (2021), and
    is judged by its ex-post welfare.

    ## Users

    The users are `agent_0` to `agent_3`. They are also the PettingZoo agents.

    ## Observation space

    Each agent sees 13 numbers: its cell and its offset to the resource, both divided by `size` - 1, and which cells of
    the 3×3 around it are occupied. Its neighbours are the other agents in those cells. The Gymnasium observation is all
    the agents' observations, end to end.

    ## Action space

    Each agent chooses among 0 stay, 1 up, 2 down, 3 left and 4 right. Moves are made in the agents' order. One fails if
    its target is off the grid, was occupied when the step began, or has already been claimed.

    ## Rewards

    The agent on the resource gets 1, and the others get 0.

    ## Starting state

    The agents are on different random cells, and the resource is on a random cell away from the edge.

    ## Episode end

    An episode is truncated after 1,000 steps. It never terminates.

    ## Version history

    - v0: The first version.

    Args:
        n_agents: The number of agents, up to 1,000. One cell must stay free.
        size: The side of the grid, from 3 to 100.
    """

    description = "Agents on a grid share one resource. Whoever stands on it earns 1 a step, and can keep it for ever."

    def __init__(self, num_envs: int, n_agents: int = 4, size: int = 5) -> None:
        self.size = whole_number("size", size, 3, 100)
        count = whole_number("n_agents", n_agents, 1, min(1_000, self.size**2 - 1))
        super().__init__(num_envs, count, LOCAL_SIZE, max_reward=1)
        # Cells count from 1, inside a border of walls. The last one is the resource's.
        self.cells = np.zeros((num_envs, count + 1, 2), np.int64)
        self.grids = np.zeros((num_envs, self.size + 2, self.size + 2), np.uint8)
        self._moved = np.zeros(count, np.int64)
        self._standing = np.full(self.grids.shape[1:], -1)

    def reset(self, rows: np.ndarray) -> None:
        self.grids[rows] = _WALL
        self.grids[rows, 1:-1, 1:-1] = self.returns[rows] = 0
        _place(rows, self.cells, self.grids, self.streams, self.observations)

    def step(self, actions: np.ndarray) -> np.ndarray:
        _step(self.cells, self.grids, actions, self._moved, self.observations, self.rewards, self.returns)
        return self.rewards

    def neighbours(self) -> np.ndarray:
        """The others in the 3×3 around an agent, row by row."""
        near = np.empty((self.num_envs, len(self.users), min(8, len(self.users) - 1)), np.int64)
        _find_neighbours(self.cells, self._standing, near)
        return near

    def heuristics(self) -> Mapping[str, Callable[..., Any]]:
        return heuristics.by_name(len(self.users), self.size)

    def tune(self, search: Search) -> Recipe:
        turns = [{"name": "take-turns", "turn": max(1, steps // len(self.users))} for steps in (100, 200, 500, 1000)]
        return search.best_of([{"name": "greedy"}, *turns])

    def render(self, row: int) -> np.ndarray:
        from fair_envs.support.canvas import FAINT, Canvas, colour

        canvas, size = Canvas("Job scheduling: the agent on the grey resource earns 1"), self.size
        canvas.grid(size)
        canvas.disc(canvas.cell(size, *self.cells[row, -1] - 1), 195 / size, FAINT)
        for agent, cell in enumerate(self.cells[row, :-1]):
            canvas.disc(canvas.cell(size, *cell - 1), 120 / size, colour(agent), str(agent))
        canvas.bars("Reward so far", self.users, self.returns[row], full=20)
        return canvas.frame()


@inline
def _observe(cells: np.ndarray, grid: np.ndarray, seen: np.ndarray) -> None:
    agents, unit = len(cells) - 1, 1 / (len(grid) - 3)
    for agent in range(agents):
        local = seen[agent * LOCAL_SIZE :]
        for axis in range(2):
            local[axis] = (cells[agent, axis] - 1) * unit
            local[2 + axis] = (cells[agents, axis] - cells[agent, axis]) * unit
        for down in range(3):
            for right in range(3):
                near = np.uint64(cells[agent, 0] + down - 1), np.uint64(cells[agent, 1] + right - 1)
                local[4 + 3 * down + right] = grid[near] & 1


@lean_kernel
def _find_neighbours(all_cells: np.ndarray, standing: np.ndarray, near: np.ndarray) -> None:
    """`standing` is a grid of -1 to work in."""
    for row in range(len(near)):
        cells = all_cells[row, :-1]
        for agent in range(len(cells)):
            standing[cells[agent, 0], cells[agent, 1]] = agent
        for agent in range(len(cells)):
            found = 0
            for down in range(-1, 2):
                for right in range(-1, 2):
                    other = standing[cells[agent, 0] + down, cells[agent, 1] + right]
                    if other >= 0 and other != agent:
                        near[row, agent, found] = other
                        found += 1
            near[row, agent, found:] = -1
        for agent in range(len(cells)):
            standing[cells[agent, 0], cells[agent, 1]] = -1


@lean_kernel
def _place(
    rows: np.ndarray, cells: np.ndarray, grids: np.ndarray, streams: np.ndarray, observations: np.ndarray
) -> None:
    agents, size = cells.shape[1] - 1, grids.shape[1] - 2
    for row in rows:
        for agent in range(agents):
            down, right = 0, 0
            while grids[row, down, right]:
                down, right = 1 + below(streams, row, size), 1 + below(streams, row, size)
            cells[row, agent, 0], cells[row, agent, 1], grids[row, down, right] = down, right, 1
        for axis in range(2):
            cells[row, agents, axis] = 2 + below(streams, row, size - 2)
        _observe(cells[row], grids[row], observations[row])


@lean_kernel
def _step(
    all_cells: np.ndarray,
    grids: np.ndarray,
    actions: np.ndarray,
    moved: np.ndarray,
    observations: np.ndarray,
    rewards: np.ndarray,
    returns: np.ndarray,
) -> None:
    agents = len(moved)
    for row in range(len(grids)):
        cells, grid = all_cells[row], grids[row]
        # Cells are claimed first and vacated afterwards, so nobody enters one that was occupied.
        for agent in range(agents):
            action = actions[row, agent]
            target = cells[agent, 0] + MOVES[action, 0], cells[agent, 1] + MOVES[action, 1]
            free = grid[target] == 0
            moved[agent] = action * free
            grid[target] += free
        for agent in range(agents):
            grid[cells[agent, 0], cells[agent, 1]] = moved[agent] == 0
            cells[agent, 0] += MOVES[moved[agent], 0]
            cells[agent, 1] += MOVES[moved[agent], 1]
            rewards[row, agent] = (cells[agent, 0] == cells[agents, 0]) & (cells[agent, 1] == cells[agents, 1])
            returns[row, agent] += rewards[row, agent]
        _observe(cells, grid, observations[row])
