"""Each agent's three nearest others, found exactly without comparing every pair, however the agents crowd."""

from typing import Any

import numpy as np

from fair_envs.support.jit import inline, lean_kernel

NEIGHBOURS = 3
FAR = 2**62
_FEW = 64
"""Up to this many agents, comparing every pair is quicker."""
_INDEX_BITS = 10
_LEVELS = 2**16 - 1
_SLACK = 2 / _LEVELS
"""Sorting rounds a coordinate to one of the levels, so a search looks this much further."""


@inline
def squared_distance(points: np.ndarray, index: int, others: np.ndarray, other: int) -> np.float32:
    down, right = points[index, 0] - others[other, 0], points[index, 1] - others[other, 1]
    # Rounded as one fused multiply-add, so that ties fall alike whichever way a loop is compiled.
    return np.float32(np.float64(right) * right + np.float64(down * down))


@inline
def key_of(squared: np.float32, index: int) -> Any:
    """A distance with an index in its low bits, so that min and max find the nearest without branching."""
    return (np.int64(np.float32(squared).view(np.int32)) << _INDEX_BITS) | index


@inline
def index_of(key: int) -> np.uint64:
    return np.uint64(key & (2**_INDEX_BITS - 1))


@inline
def _with(best: tuple, key: int) -> tuple:
    first, second, third = best
    return min(first, key), min(second, max(first, key)), min(third, max(second, key))


@inline
def _is_beyond(gap: float, best: tuple) -> Any:
    return key_of(np.float32(max(gap - _SLACK, 0.0) ** 2), 0) > best[2]


@inline
def find_nearest(bodies: np.ndarray, work: Any, nearest: np.ndarray) -> None:
    """Fill in (agents, 3) indices, nearest first. Of two at one distance, the lower index comes first."""
    if len(bodies) > _FEW:
        _search_strips(bodies, work, nearest)
        return
    for agent in range(len(bodies)):
        best = FAR, FAR, FAR
        for other in range(len(bodies)):
            best = _with(best, FAR if other == agent else key_of(squared_distance(bodies, agent, bodies, other), other))
        nearest[agent, 0], nearest[agent, 1], nearest[agent, 2] = (
            index_of(best[0]),
            index_of(best[1]),
            index_of(best[2]),
        )


def workspace(agents: int) -> np.ndarray:
    return np.zeros((6, max(agents, 257)), np.uint32)


@inline
def _sort(values: np.ndarray, order: np.ndarray, spare: np.ndarray, starts: np.ndarray) -> None:
    """A radix sort of numbers in [0, 1], which leaves their indices in `order`."""
    for index in range(len(values)):
        order[index] = index
    for shift in (0, 8):
        source, target = (spare, order) if shift else (order, spare)
        for digit in range(257):
            starts[digit] = 0
        for value in values:
            starts[(int(value * _LEVELS) >> shift & 255) + 1] += 1
        for digit in range(256):
            starts[digit + 1] += starts[digit]
        for index in source[: len(values)]:
            digit = int(values[index] * _LEVELS) >> shift & 255
            target[starts[digit]] = index
            starts[digit] += 1


@lean_kernel
def _search_strips(bodies: np.ndarray, work: np.ndarray, nearest: np.ndarray) -> None:
    """Cut the square into strips of equally many agents, each in order from left to right, and search outwards."""
    by_height, by_side, strip_of, members, cursors, spare = work[0], work[1], work[2], work[3], work[4], work[5]
    count = len(bodies)
    size = int(np.sqrt(4 * count))
    strips = -(-count // size)
    _sort(bodies[:, 0], by_height, spare, cursors)
    _sort(bodies[:, 1], by_side, spare, cursors)
    for strip in range(strips):
        cursors[strip] = strip * size
        for agent in by_height[strip * size : min(strip * size + size, count)]:
            strip_of[agent] = strip
    for agent in by_side[:count]:
        members[cursors[strip_of[agent]]] = agent
        cursors[strip_of[agent]] += 1
    for strip in range(strips):
        cursors[strip] = strip * size
    # Going from left to right again, each strip's cursor is where the agent would stand in it.
    for agent in by_side[:count]:
        best, own = (FAR, FAR, FAR), np.int64(strip_of[agent])
        for way in (1, -1):
            strip = own - (way < 0)  # type: ignore[assignment]
            while 0 <= strip < strips:
                start, stop = strip * size, min(strip * size + size, count)
                edge = bodies[by_height[start if way > 0 else stop - 1], 0]
                if _is_beyond(way * (edge - bodies[agent, 0]), best):
                    break
                for side in (1, -1):
                    place = np.int64(cursors[strip]) + (-1 if side < 0 else strip == own)
                    while start <= place < stop:
                        other = members[np.uint64(place)]
                        if _is_beyond(side * (bodies[other, 1] - bodies[agent, 1]), best):
                            break
                        best = _with(best, key_of(squared_distance(bodies, agent, bodies, other), other))
                        place += side
                strip += way
        cursors[own] += 1
        nearest[agent, 0], nearest[agent, 1], nearest[agent, 2] = (
            index_of(best[0]),
            index_of(best[1]),
            index_of(best[2]),
        )
