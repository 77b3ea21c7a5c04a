"""Trips choose their way when they fall due, by the recent speeds on each edge, as in SUMO.

A search for each vehicle would cost more than its whole drive. So each pair of edges gets a few candidate routes
beforehand, which are the quickest under randomly drawn jams, and a vehicle takes the one that is quickest now.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from fair_envs.envs.traffic.network.twin.roads import Link, Roads
from fair_envs.envs.traffic.network.twin.tables import AHEAD, ON, SPEED, City, Road
from fair_envs.support.jit import routine

SAMPLES = 18
"""Speeds are averaged over this many samples, spread over the time that SUMO's options give."""
_CANDIDATES, _JAMS = 8, 32
_ALL_CANDIDATES = 40_000
"""Demand with very many pairs of ends gets fewer candidates for each."""
_SEARCH_BUDGET = 3e7
"""The most edges that all searches visit. A network with very many destinations gets fewer jams."""
_MINOR_SECONDS, _U_TURN_SECONDS = 1.5, 5.0
_QUEUE_METRES = 100.0


class Router:
    """The edges and turns that one class of vehicle may use."""

    def __init__(self, roads: Roads, vehicle_class: str, max_speed: float) -> None:
        self.numbers, self.names = roads.edge_numbers, list(roads.edge_numbers)
        firsts = [roads.edges[name][0] for name in self.names]
        self.lengths = np.array([lane.length for lane in firsts])
        self.seconds = self.lengths / np.minimum([lane.limit for lane in firsts], max_speed)
        self.turns: dict[tuple[int, int], float] = {}
        self.is_approach = np.zeros(len(self.names), bool)
        for number, name in enumerate(self.names):
            for link in (link for lane in roads.edges[name] for link in lane.links):
                self.is_approach[number] |= link.signal is not None
                if all(vehicle_class in lane.classes for lane in (link.start, link.inside[0], link.end)):
                    self.turns.setdefault((number, self.numbers[link.to_edge]), _turn_seconds(link))

    def candidates(self, quickest: Iterable[tuple[str, ...]]) -> dict[tuple[str, ...], list[tuple[str, ...]]]:
        """For each route through the empty network, itself and then the commonest ways round a jam."""
        counted: dict[int, dict[int, Counter]] = defaultdict(dict)
        quickest = list(quickest)
        for route in quickest:
            counted[self.numbers[route[-1]]][self.numbers[route[0]]] = Counter()
        if not self.turns:
            return {route: [route] for route in quickest}
        (before, after), turns = np.array(list(self.turns)).T, np.array(list(self.turns.values()))
        kept = min(_CANDIDATES, 1 + _ALL_CANDIDATES // max(1, len(quickest)))
        random, size = np.random.default_rng(0), len(self.names)
        queued = np.minimum(1, _QUEUE_METRES / self.lengths)
        for _ in range(min(_JAMS * (kept > 1), int(_SEARCH_BUDGET / size / max(1, len(counted))))):
            slowing = random.lognormal(np.where(self.is_approach, 0.7, -2.0), 1.3) * queued * random.uniform(0.2, 1.5)
            backwards = csr_array(((self.seconds * (1 + slowing))[before] + turns, (after, before)), (size, size))
            for end, routes in counted.items():
                onward = dijkstra(backwards, indices=end, return_predecessors=True)[1]
                onward = memoryview(onward)
                for start, found in routes.items():
                    way = [start]
                    while (edge := onward[way[-1]]) >= 0:
                        way.append(edge)
                    found[tuple(way)] += 1
        candidates = {}
        for route in quickest:
            commonest = counted[self.numbers[route[-1]]][self.numbers[route[0]]].most_common(kept)
            others = (tuple(self.names[edge] for edge in way) for way, _ in commonest)
            candidates[route] = list(dict.fromkeys([route, *others]))[:kept]
        return candidates

    def costs(self, routes: Sequence[Sequence[str]]) -> list[tuple[float, list[int]]]:
        """Each route's seconds inside junctions, and those of its edges that not all the routes take."""
        ways = [[self.numbers[edge] for edge in route] for route in routes]
        shared = set(ways[0]).intersection(*ways)
        return [
            (sum(self.turns.get(turn, 0) for turn in pairwise(way)), [edge for edge in way if edge not in shared])
            for way in ways
        ]


def _turn_seconds(link: Link) -> float:
    is_minor = link.signal is None and link.letter.islower() or link.letter == "="
    penalty = _U_TURN_SECONDS * link.is_u_turn + _MINOR_SECONDS * is_minor
    return sum(lane.length / lane.limit for lane in link.inside) + penalty


@routine
def sample_speeds(city: City, road: Road, cars: np.ndarray, speeds: np.ndarray, clock: int) -> None:
    """Sample how far below its limit each edge runs. `speeds` holds a ring of samples, their sum and a scratch row."""
    sample, total, weights = speeds[clock // city.sample_seconds % SAMPLES], speeds[SAMPLES], speeds[SAMPLES + 1]
    for edge in range(len(total)):
        total[edge] -= sample[edge]
        sample[edge], weights[edge] = 0, city.edge_lanes[edge]
    for car in cars:
        lane = city.lanes[city.nodes[road.ids[car + ON]].lane]
        sample[lane.edge] += lane.limit - road.cars[car + SPEED]
        weights[lane.edge] += np.float32(road.ids[car + AHEAD] != 0)  # An empty lane counts as one car at the limit.
    for edge in range(len(total)):
        sample[edge] /= weights[edge]
        total[edge] += sample[edge]


@routine
def quickest_route(city: City, trip: np.record, speeds: np.ndarray) -> int:
    chosen, least, max_speed = trip.routes, np.float32(np.inf), city.types[trip.type].max_speed
    for number in range(trip.routes, trip.routes_end):
        route = city.routes[number]
        seconds = route.seconds
        for edge in city.paths[route.path : route.path_end]:
            speed = edge.limit - max(np.float32(0), speeds[SAMPLES, edge.number]) * np.float32(1 / SAMPLES)
            seconds += edge.length / max(np.float32(0.01), min(speed, max_speed))
        if seconds < least - np.float32(0.01):
            chosen, least = number, seconds
    return chosen
