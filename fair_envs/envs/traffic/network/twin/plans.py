"""Routes as a graph of nodes, one for each lane that a car may be on. Routes that end alike share their nodes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from fair_envs.envs.traffic.network.twin import tables
from fair_envs.envs.traffic.network.twin.limits import MAX_NODES, too_large
from fair_envs.envs.traffic.network.twin.roads import Lane, Link, Roads

_FAR = 1e6
_TURN_LANE = 200.0
"""Nobody leaves the best lane for one that ends sooner than this."""
_FORESIGHT_EDGES, _FORESIGHT_METRES = 8, 200.0
"""Drivers do not yet choose a lane for a turn that is further off than both."""


class NoRouteError(ValueError):
    """A vehicle cannot make its trip."""


class Stop(NamedTuple):
    lane: str
    start: float
    end: float
    seconds: float
    until: float
    is_bus_stop: bool
    parks: bool


@dataclass(slots=True)
class Node:
    """A row of the nodes table, and what is needed only to build the ones before it."""

    lane: int = 0
    length: float = 0.0
    limit: float = 1.0
    light: int = tables.DEAD_END
    next: int = 0
    place: int = tables.ROAD
    junction: int = 0
    next_lane: int = 0
    may_change: int = 0
    foes: int = 0
    keeps_clear: bool = False
    visibility: float = 0.0
    stop: int = 0
    target: int = 0
    to_signal: float = _FAR
    left: int = 0
    right: int = 0
    offset: int = 0
    reach: float = 0.0
    edges_reached: int = 0
    slow_at: float = _FAR
    slow_to: float = 100.0


class Plans:
    def __init__(
        self,
        roads: Roads,
        columns: Mapping[str, int],
        targets: Callable[[Sequence[str]], Sequence[tuple[int, int]]],
    ) -> None:
        """`columns` gives each signal's first column in the lights."""
        self.roads, self.columns, self.targets = roads, columns, targets
        self.nodes = [Node()]
        self.stops: dict[tuple, int] = {(0, 0, 0, 0, 0): 0}
        self._steps: dict[tuple, range] = {}

    def light(self, signal: tuple[str, int] | None, letter: str) -> int:
        """Where in a row of lights to look for a link's state."""
        return self.columns[signal[0]] + signal[1] if signal else ord(letter)

    def add(self, edges: Sequence[str], stops: Sequence[Stop], arrival: float | None, vehicle_class: str) -> range:
        """The nodes of a route's first edge, from right to left."""
        stops_on, index, position = [[] for _ in edges], 0, 0.0  # type: ignore[var-annotated]
        for stop in stops:
            edge = stop.lane.rpartition("_")[0]
            index += edges[index] == edge and stop.end < position
            if edge not in edges[index:]:
                raise NoRouteError(f"its stop on {stop.lane!r} is not on its route")
            index, position = edges.index(edge, index), stop.end
            stops_on[index].append(stop)
        if len(self.nodes) > MAX_NODES:
            too_large(f"{MAX_NODES:,} lanes along all its routes")
        after, after_edge, targets = range(0), "", self.targets(edges)
        for index in reversed(range(len(edges))):
            edge, (target, approach) = edges[index], targets[index]
            key = (edge, after.start or (arrival, vehicle_class))
            if key not in self._steps:
                step = self._edge(edge, after, after_edge, arrival, vehicle_class)
                self._steps[key] = self._finish(step, target, approach == index, vehicle_class)
            after, after_edge = self._steps[key], edge
            for stop in reversed(stops_on[index]):
                if (stop, after.start) not in self._steps:
                    self._steps[stop, after.start] = self._finish(
                        self._up_to(stop, after), target, False, vehicle_class
                    )
                after = self._steps[stop, after.start]
        return after

    def _edge(self, edge: str, after: range, after_edge: str, arrival: float | None, vehicle_class: str) -> list[Node]:
        if edge not in self.roads.edge_numbers:
            raise NoRouteError(f"the edge {edge!r} is not in the network")
        onward = {self.nodes[number].lane: number for number in after}
        step = []
        for lane in self.roads.edges[edge]:
            if vehicle_class not in lane.classes:
                continue
            node = Node(lane.number, lane.length, lane.limit, reach=lane.length)
            links = [
                link
                for link in lane.links
                if link.to_edge == after_edge and link.end.number in onward and vehicle_class in link.inside[0].classes
            ]
            if not after:
                node.light = tables.ARRIVAL
                if arrival is not None:
                    node.length = min(lane.length, arrival if arrival >= 0 else max(0, lane.length + arrival))
            elif links:
                link = max(links, key=lambda link: self._merit(self.nodes[onward[link.end.number]]))
                self._connect(node, link, onward[link.end.number], max(self.nodes[number].reach for number in after))
            step.append(node)
        if not step:
            raise NoRouteError(f"no lane of {edge!r} allows its class, {vehicle_class}")
        if after and not any(node.next for node in step):
            raise NoRouteError(f"its route has no connection from {edge!r} to {after_edge!r}")
        return step

    @staticmethod
    def _merit(node: Node) -> tuple[float, int]:
        return round(node.reach, 1), -abs(node.offset)

    def _connect(self, node: Node, link: Link, number: int, best_reach: float) -> None:
        """Lead a node through the junction to the node `number`."""
        beyond = self.nodes[number]
        light = self.light(link.signal, link.letter)
        for lane in reversed(link.inside):
            inner = self._inside(lane, number)
            if lane is not link.inside[-1]:
                inner.place, inner.light, inner.visibility = tables.WAIT_AREA, light, link.visibility
            number = len(self.nodes)
            self.nodes.append(inner)
        node.light, node.visibility, node.keeps_clear = light, link.visibility, link.keeps_clear
        node.place = tables.BEFORE_WAIT_AREA if len(link.inside) > 1 else tables.ROAD
        self._lead(node, number)
        node.edges_reached, node.offset = beyond.edges_reached + 1, beyond.offset
        is_distant = node.edges_reached > _FORESIGHT_EDGES and beyond.reach > _FORESIGHT_METRES
        node.reach += best_reach if is_distant else beyond.reach
        node.offset *= not is_distant

    def _inside(self, lane: Lane, number: int) -> Node:
        beyond = self.nodes[number]
        node = Node(lane.number, lane.length, lane.limit, ord("M"), place=tables.INTERNAL, junction=lane.junction)
        node.foes, node.target, node.to_signal = lane.foes, beyond.target, lane.length + beyond.to_signal
        self._lead(node, number)
        return node

    def _lead(self, node: Node, number: int) -> None:
        """Of all the speed limits ahead, a node keeps the one for which a car must brake first."""
        beyond, node.next = self.nodes[number], number
        node.next_lane = beyond.lane
        is_next = beyond.limit**2 <= beyond.slow_to**2 + 9 * beyond.slow_at
        node.slow_at = node.length + (0 if is_next else beyond.slow_at)
        node.slow_to = beyond.limit if is_next else beyond.slow_to

    def _up_to(self, stop: Stop, after: range) -> list[Node]:
        """The part of an edge before a stop. Only the stop's lane leads on."""
        step = []
        for number in after:
            beyond = self.nodes[number]
            node = Node(beyond.lane, stop.end, beyond.limit, reach=stop.end, to_signal=beyond.to_signal)
            if self.roads.lanes[node.lane].id == stop.lane:
                node.light, node.next, node.reach = tables.BUS_STOP, number, stop.end + 1
                node.stop = self.stops.setdefault(
                    (stop.start, stop.seconds, stop.until, stop.is_bus_stop, stop.parks), len(self.stops)
                )
            step.append(node)
        if not any(node.next for node in step):
            raise NoRouteError(f"it may not drive on {stop.lane!r}, where it stops")
        return step

    def _finish(self, step: list[Node], target: int, is_approach: bool, vehicle_class: str) -> range:
        """Number one edge's nodes, and point each to its neighbours and towards the best lane."""
        first = len(self.nodes)
        merits = [(bool(node.next), *self._merit(node)) for node in step]
        best = [index for index, merit in enumerate(merits) if merit == max(merits)]
        leading = step[best[0]]
        if is_approach:
            leading.to_signal = self.roads.lanes[leading.lane].length
        elif leading.next and not leading.stop:
            leading.to_signal = leading.length + self.nodes[leading.next].to_signal
        for index, node in enumerate(step):
            node.target, node.to_signal = target, leading.to_signal
            node.offset = min((other - index for other in best), key=abs)
            if index:
                node.right, step[index - 1].left = first + index - 1, first + index
        for right, left in pairwise(step):
            for node, other, side, way in ((right, left, tables.LEFT, 1), (left, right, tables.RIGHT, -1)):
                is_marked = {"all", vehicle_class}.isdisjoint(self.roads.lanes[node.lane].changes[way < 0].split())
                may_help = node.offset != 0 or other.offset == 0 or other.reach >= _TURN_LANE
                node.may_change |= side * (node.offset * way > 0 or (may_help and not is_marked))
        self.nodes += step
        return range(first, len(self.nodes))

    def used_lanes(self) -> set[Lane]:
        return {self.roads.lanes[node.lane] for node in self.nodes}

    def tables(self) -> tuple[np.ndarray, np.ndarray]:
        row = attrgetter(*tables.NODE.names or ())
        return np.array(list(map(row, self.nodes)), tables.NODE), np.array(list(self.stops), tables.STOP)
