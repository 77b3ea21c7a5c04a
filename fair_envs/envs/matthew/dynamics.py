"""Agents collect resources in the unit square, and each one makes its collector larger and faster."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from fair_envs.core.dynamics import Recipe, Search
from fair_envs.core.streams import uniform
from fair_envs.envs.acting_users import MOVES, ActingUsers
from fair_envs.envs.matthew import heuristics
from fair_envs.envs.matthew.nearest import FAR, NEIGHBOURS, find_nearest, index_of, key_of, squared_distance, workspace
from fair_envs.support.jit import inline, lean_kernel
from fair_envs.support.options import whole_number

LOCAL_SIZE = 4 + 2 + 4 * NEIGHBOURS
GROWTH, LARGEST, BASE_SPEED = 0.005, 0.15, 0.01
_RADIUS, _SPEED = 2, 3


class MatthewEffect(ActingUsers):
    """Agents collect resources, and each resource makes its collector larger and faster.

    ## Description

    The agents move in the unit square. One collects a resource that is within its radius. The resource then reappears
    elsewhere, and the radius grows by 0.005, up to 0.15. An agent's speed is its radius plus 0.01, so the rich get
    richer. The domain follows Jiang and Lu (2019) and Zimmer, Glanois, Siddique and Weng (2021).

    Their code gives a contested resource to the agent with the lowest index. Here it goes to the nearest agent, so that
    equal users are treated equally. Any symmetric policy is therefore fair on average over many episodes. The
    unfairness shows within one episode, so the domain is judged by its ex-post welfare.

    ## Users

    The users are `agent_0` to `agent_9`. They are also the PettingZoo agents.

    ## Observation space

    Each agent sees 18 numbers: its own (y, x, radius, speed), its offset to the nearest resource, and the same four
    values for each of its neighbours. Those are the three nearest agents, nearest first. The Gymnasium observation is
    all the agents' observations, end to end.

    ## Action space

    Each agent chooses among 0 stay, 1 up, 2 down, 3 left and 4 right, and moves by its speed.

    ## Rewards

    An agent gets 1 for each resource that it collects.

    ## Starting state

    Agents and resources are at uniformly random places. Each radius is between 0.01 and 0.05.

    ## Episode end

    An episode is truncated after 1,000 steps. It never terminates.

    ## Version history

    - v0: The first version.

    Args:
        n_agents: The number of agents, from 4 to 1,000.
        n_resources: The number of resources, up to 1,000.
    """

    description = "Agents earn 1 for each resource that they collect. Each one makes its collector larger and faster."

    def __init__(self, num_envs: int, n_agents: int = 10, n_resources: int = 3) -> None:
        count = whole_number("n_agents", n_agents, NEIGHBOURS + 1, 1_000)
        resources = whole_number("n_resources", n_resources, 1, 1_000)
        super().__init__(num_envs, count, LOCAL_SIZE, max_reward=resources)
        self.bodies = np.zeros((num_envs, count, 4), np.float32)
        self.resources = np.zeros((num_envs, resources, 2), np.float32)
        self.nearest = np.zeros((num_envs, count, NEIGHBOURS), np.int64)
        self._work = workspace(count)

    def reset(self, rows: np.ndarray) -> None:
        draws = self.uniform(self.bodies[0].size, rows).reshape(len(rows), -1, 4)
        draws[..., _RADIUS] = 0.01 + 0.04 * draws[..., _RADIUS]
        draws[..., _SPEED] = draws[..., _RADIUS] + BASE_SPEED
        self.bodies[rows] = draws
        self.resources[rows] = self.uniform(self.resources[0].size, rows).reshape(len(rows), -1, 2)
        self.returns[rows] = 0
        _observe_rows(rows, self.bodies, self.resources, self._work, self.nearest, self.observations)

    def step(self, actions: np.ndarray) -> np.ndarray:
        seen = self._work, self.nearest, self.observations
        _step(self.bodies, self.resources, actions, self.streams, *seen, self.rewards, self.returns)
        return self.rewards

    def neighbours(self) -> np.ndarray:
        """The three nearest agents, nearest first."""
        return self.nearest

    def heuristics(self) -> Mapping[str, Callable[..., Any]]:
        return heuristics.by_name(len(self.users))

    def tune(self, search: Search) -> Recipe:
        waits = [{"name": "leaders-wait", "lead": lead} for lead in (0, 1, 2, 3, 5, 8, 12, 20, 40)]
        shares = np.maximum(search.entitlements / search.entitlements.max(), 1e-3)
        quotas = np.unique((shares / shares.min()) ** np.array([[0], [0.25], [0.4], [0.6], [1]]), axis=0).round(2)
        posts = [
            {"name": "posts", "handicap": handicap, "quotas": row}
            for row in quotas.tolist()
            for handicap in (0, 0.03, 0.06, 0.1, 0.2)
        ]
        return search.best_of([{"name": "greedy"}, *waits, *posts])

    def render(self, row: int) -> np.ndarray:
        from fair_envs.support.canvas import INK, SCENE, Canvas, colour

        canvas = Canvas("Matthew effect: collecting a black resource makes an agent grow")
        for agent in np.argsort(-self.bodies[row, :, _RADIUS]):
            y, x, radius, _ = self.bodies[row, agent].tolist()
            canvas.draw.circle(canvas.at(x, y), radius * (SCENE[2] - SCENE[0]), outline=colour(agent), width=2)
            canvas.disc(canvas.at(x, y), 8, colour(agent), str(agent))
        for y, x in self.resources[row].tolist():
            canvas.draw.regular_polygon((*canvas.at(x, y), 7), 4, 45, INK)
        canvas.grid(1)
        canvas.bars("Reward so far", self.users, self.returns[row], full=20)
        return canvas.frame()


@inline
def _observe(
    bodies: np.ndarray, resources: np.ndarray, work: np.ndarray, nearest: np.ndarray, seen: np.ndarray
) -> None:
    find_nearest(bodies, work, nearest)
    for agent in range(len(bodies)):
        local = seen[agent * LOCAL_SIZE :]
        closest = FAR
        for resource in range(len(resources)):
            closest = min(closest, key_of(squared_distance(bodies, agent, resources, resource), resource))
        first, second, third = np.uint64(nearest[agent, 0]), np.uint64(nearest[agent, 1]), np.uint64(nearest[agent, 2])
        for field in range(4):
            local[field] = bodies[agent, field]
            local[6 + field] = bodies[first, field]
            local[10 + field] = bodies[second, field]
            local[14 + field] = bodies[third, field]
        for axis in range(2):
            local[4 + axis] = resources[index_of(closest), axis] - bodies[agent, axis]


@lean_kernel
def _observe_rows(
    rows: np.ndarray, bodies: np.ndarray, resources: np.ndarray, work: np.ndarray, nearest: np.ndarray, seen: np.ndarray
) -> None:
    for row in rows:
        _observe(bodies[row], resources[row], work, nearest[row], seen[row])


@lean_kernel
def _step(
    all_bodies: np.ndarray,
    all_resources: np.ndarray,
    actions: np.ndarray,
    streams: np.ndarray,
    work: np.ndarray,
    nearest: np.ndarray,
    observations: np.ndarray,
    rewards: np.ndarray,
    returns: np.ndarray,
) -> None:
    for row in range(len(all_bodies)):
        bodies, resources = all_bodies[row], all_resources[row]
        for agent in range(len(bodies)):
            rewards[row, agent] = 0
            for axis in range(2):
                moved = bodies[agent, axis] + MOVES[actions[row, agent], axis] * bodies[agent, _SPEED]
                bodies[agent, axis] = min(max(moved, 0.0), 1.0)
        for resource in range(len(resources)):
            winner, closest = -1, np.inf
            for agent in range(len(bodies)):
                distance = squared_distance(bodies, agent, resources, resource)
                if distance <= bodies[agent, _RADIUS] * bodies[agent, _RADIUS] and distance < closest:
                    winner, closest = agent, distance
            if winner >= 0:
                rewards[row, winner] += 1
                resources[resource, 0], resources[resource, 1] = uniform(streams, row), uniform(streams, row)
        for agent in range(len(bodies)):
            returns[row, agent] += rewards[row, agent]
            bodies[agent, _RADIUS] = min(bodies[agent, _RADIUS] + GROWTH * rewards[row, agent], LARGEST)
            bodies[agent, _SPEED] = bodies[agent, _RADIUS] + BASE_SPEED
        _observe(bodies, resources, work, nearest[row], observations[row])
