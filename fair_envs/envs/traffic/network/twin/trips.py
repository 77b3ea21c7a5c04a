"""Demand as tables: vehicle types, the trips that a vehicle may make, their routes, and who sends them."""

import math
import re
from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np

from fair_envs.envs.traffic.network.inputs import seconds
from fair_envs.envs.traffic.network.layout import PEDESTRIAN_TYPE
from fair_envs.envs.traffic.network.twin import tables
from fair_envs.envs.traffic.network.twin.coverage import TRUE
from fair_envs.envs.traffic.network.twin.demand import Demand, Journey, Route, number
from fair_envs.envs.traffic.network.twin.plans import NoRouteError, Plans, Stop
from fair_envs.envs.traffic.network.twin.railways import TRAINS
from fair_envs.envs.traffic.network.twin.routing import Router
from fair_envs.envs.traffic.network.twin.walks import Walks
from fair_envs.support.worker import Worker

_DESIRED_SPEEDS = {"bicycle": 20 / 3.6, "scooter": 20 / 3.6, "pedestrian": 5 / 3.6, "wheelchair": 5 / 3.6}
_STROLLING = 0.13
"""The part of their speed that SUMO's pedestrians lose by dawdling and stepping round each other."""
_POSITIONS = {"base": tables.BASE, "random": tables.RANDOM, "random_free": tables.RANDOM_FREE}
_SPEEDS = {
    "random": tables.RANDOM,
    "max": tables.FASTEST,
    "desired": tables.DESIRED,
    "speedLimit": tables.LIMIT,
    "avg": tables.AVERAGE,
    "last": tables.LAST,
}


class Trips:
    def __init__(
        self, demand: Demand, plans: Plans, survey: Worker, kind_of: Callable[[str], int], rail_lights: Container[int]
    ) -> None:
        self.demand, self.plans, self.rail_lights = demand, plans, rail_lights
        used = [journey.types for journey in demand.senders]
        used += [person.get("type", PEDESTRIAN_TYPE) for _, person in demand.people]
        names = list({name: 0 for types in used for name, _ in demand.types(types)})
        numbers = {name: number for number, name in enumerate(names)}
        self.facts = dict(zip(names, survey.call("types", names), strict=True))
        self.types = [self._type(name) for name in names]
        self.bus_stops = survey.call("bus_stops")
        # Types that are as fast and allowed on the same lanes take the same routes, so one stands for them all.
        first: dict[tuple, str] = {}
        peer = {
            name: first.setdefault((f["class"], f["max_speed"], f["factor"]), name) for name, f in self.facts.items()
        }
        ways = [
            (journey, name, route, self._stops(journey, route, self.facts[name]["class"]), type_share * route_share)
            for journey in demand.senders
            for name, type_share in demand.types(journey.types)
            for route, route_share in journey.routes
        ]
        legs = list({(*leg, peer[name]): 0 for _, name, route, stops, _ in ways for leg in _legs(route, stops)})
        self.quickest = {
            leg: tuple(edge for edge in edges if edge in plans.roads.ends)
            for leg, edges in zip(legs, survey.call("routes", legs), strict=True)
        }
        self.routers, self.candidates = {}, {}
        for name in {leg[2] for leg in legs}:
            self.routers[name] = Router(plans.roads, self.facts[name]["class"], self.facts[name]["max_speed"])
            quickest = [edges for leg, edges in self.quickest.items() if leg[2] == name and len(edges) > 1]
            self.candidates[name] = self.routers[name].candidates(quickest)

        self.routes: list[tuple] = []
        self.paths: list[int] = []
        self.entrances: dict[tuple[int, int], int] = {}
        self.trips: dict[tuple, int] = {}
        self.choices: list[tuple[float, int]] = []
        self.bounds: dict[Hashable, list[int]] = {}
        self.left_out: list[str] = []
        """A line for each vehicle or flow that has no valid route, with the reason."""
        alternatives: dict[tuple, tuple[int, int, int]] = {}
        for journey, name, route, stops, share in ways:
            key = (route, stops, journey.arrival, journey.lane, peer[name])
            try:
                alternatives[key] = alternatives.get(key) or self._add_routes(*key)
            except NoRouteError as error:
                self.left_out.append(f"{demand.senders[journey]}: {error}")
                continue
            position_rule, position = _rule(journey.position, _POSITIONS, tables.BASE)
            speed_rule, speed = _rule(journey.speed, _SPEEDS, tables.AVERAGE)
            trip = (position, speed, numbers[name], kind_of(name), *alternatives[key], position_rule, speed_rule)
            self._add_choice(journey, share, trip)

        self.walks = Walks(demand, plans, self.bus_stops) if demand.people else None
        for _, person in demand.people:
            leg = self.walks.add(person)  # type: ignore[union-attr]
            for name, share in demand.types(person.get("type", PEDESTRIAN_TYPE)):
                self._add_choice(person, share, (0, 0, numbers[name], 0, leg, leg, 0, 0, 0))

    def _add_choice(self, sender: Hashable, share: float, trip: tuple) -> None:
        before = self.choices[-1][0] if sender in self.bounds else 0.0
        self.choices.append((before + share, self.trips.setdefault(trip, len(self.trips))))
        self.bounds.setdefault(sender, [len(self.choices) - 1, 0])[1] = len(self.choices)

    def sources(self, senders: Iterable[tuple[tuple[float, ...], Hashable]]) -> np.ndarray:
        rows = [(*timing, *self.bounds[sender]) for timing, sender in senders if sender in self.bounds]
        return np.array(sorted(rows, key=lambda source: source[0]), tables.SOURCE)

    def tables(self) -> tuple[np.ndarray, ...]:
        """The types, trips, routes, paths and legs tables."""
        roads = self.plans.roads
        edges = [(roads.edges[edge][0].length, roads.edges[edge][0].limit, n) for edge, n in roads.edge_numbers.items()]
        return (
            np.array(self.types, tables.TYPE),
            np.array(list(self.trips), tables.TRIP),
            np.array(self.routes, tables.ROUTE),
            np.array(edges, tables.PATH)[self.paths],
            np.array(self.walks.legs if self.walks else [], tables.LEG),
        )

    def _add_routes(
        self, route: Route, stops: Sequence[Stop], arrival: str, lane: str, name: str
    ) -> tuple[int, int, int]:
        """Add the routes that a vehicle chooses from. Return their bounds, and the rule for its first lane."""
        edges = route.edges if route.is_whole else ()
        for start, end in _legs(route, stops):
            if not self.quickest[start, end, name]:
                raise NoRouteError(f"there is no route from {start!r} to {end!r}")
            edges = edges[:-1] + self.quickest[start, end, name]
        if not edges:
            raise NoRouteError("it names no edge")
        is_free = not route.is_whole and not stops and len(route.edges) == 2
        alternatives = self.candidates[name].get(edges, [edges]) if is_free else [edges]
        costs = self.routers[name].costs(alternatives) if len(alternatives) > 1 else [(0.0, [])]
        position = None if math.isnan(position := number(arrival, math.nan)) else position
        first = len(self.routes)
        for edges, (fixed_seconds, path) in zip(alternatives, costs, strict=True):
            nodes = self.plans.add(edges, stops, position, self.facts[name]["class"])
            rule, lanes = _depart_lanes(lane, self.plans, nodes)
            entrance = self.entrances.setdefault((self.plans.nodes[nodes.start].lane, lanes), len(self.entrances))
            block = self._first_block(nodes.start) if self.facts[name]["class"] in TRAINS else 0
            self.routes.append(
                (fixed_seconds, nodes.start, lanes, entrance, len(self.paths), len(self.paths) + len(path), block)
            )
            self.paths += path
        return first, len(self.routes), rule

    def _first_block(self, first: int) -> int:
        """How many nodes lead to a train's first rail signal, or to the end of a route that has none."""
        node, count = self.plans.nodes[first], 1
        while node.next and node.light not in self.rail_lights:
            node, count = self.plans.nodes[node.next], count + 1
        return count if self.rail_lights else 0

    def _type(self, name: str) -> tuple[float, ...]:
        declared, facts = self.demand.declared.get(name, {}), self.facts[name]
        spread = declared.get("speedFactor", "").strip()
        least, most = min(0.2, facts["factor"]), max(2, facts["factor"])
        if spread.startswith("norm"):
            bounds = [float(bound) for bound in spread.rstrip(")").split(",")[2:]]
            least, most = (*bounds, *(-math.inf, math.inf)[len(bounds) :])
        desired = float(declared.get("desiredMaxSpeed", _DESIRED_SPEEDS.get(facts["class"], 1e4)))
        if "maxSpeed" in declared and "desiredMaxSpeed" not in declared:
            desired = max(desired, facts["max_speed"])
        cooperative = float(declared.get("lcCooperativeSpeed", declared.get("lcCooperative", 1)))
        facts = facts | {"least": least, "most": most, "desired_speed": desired}
        facts |= {
            "dawdling": _STROLLING if facts["class"] == "pedestrian" else max(0, facts["dawdling"]),
            "lc_strategic": float(declared.get("lcStrategic", 1)),
            "lc_cooperative": min(1, max(0, cooperative)),
            "lc_assertive": float(declared.get("lcAssertive", 1)),
            "lc_speed_gain": float(declared.get("lcSpeedGain", 1)),
            "lc_speed_gain_right": float(declared.get("lcSpeedGain", 1)) * float(declared.get("lcSpeedGainRight", 0.1)),
            "lc_keep_right": float(declared.get("lcKeepRight", 1)),
        }
        return tuple(facts[key] for key in tables.TYPE.names or ())

    def _stops(self, journey: Journey, route: Route, vehicle_class: str) -> tuple[Stop, ...]:
        stops, roads = [], self.plans.roads
        for element in route.stops + journey.stops:
            given = element.attrib
            if place := given.get("busStop", given.get("trainStop")):
                lane, start, end = self.bus_stops[place]
            elif "lane" in given or "edge" in given:
                lanes = [roads.by_id[given["lane"]]] if "lane" in given else roads.edges[given["edge"]]
                rightmost = min(lanes, key=lambda lane: vehicle_class not in lane.classes)
                lane, length = rightmost.id, rightmost.length
                end = float(given.get("endPos", length))
                end = min(length, end + length * (end < 0))
                start = float(given.get("startPos", max(0, end - 0.2)))
                start += length * (start < 0)
            else:
                continue
            until = self.demand.time(element, "until", -math.inf) - journey.first_due
            parks = re.fullmatch(TRUE, given.get("parking", "")) is not None
            stops.append(Stop(lane, start, end, seconds(given.get("duration", "0")), until, bool(place), parks))
        return tuple(stops)


def _legs(route: Route, stops: Sequence[Stop]) -> Iterable[tuple[str, str]]:
    """The pairs of edges between which SUMO must find a trip's way."""
    if route.is_whole:
        return ()
    edges, calls = route.edges, [stop.lane.rpartition("_")[0] for stop in stops]
    return pairwise(edges if len(edges) > 2 else [*edges[:1], *calls, *edges[-1:]])


def _rule(text: str, rules: Mapping[str, int], default: int) -> tuple[int, float]:
    value = number(text, math.nan)
    return (rules.get(text, default), 0.0) if math.isnan(value) else (tables.GIVEN, value)


def _depart_lanes(text: str, plans: Plans, numbers: range) -> tuple[int, int]:
    """How to choose a lane, and a mask of the nodes to choose from."""
    nodes = [plans.nodes[number] for number in numbers]
    if text in ("best", "best_prob"):
        furthest = min(3000, max(node.reach for node in nodes)) - 0.1
        allowed = [node.reach >= furthest for node in nodes]
    elif not text.isdigit():
        allowed = [text != "allowed" or node.light != tables.DEAD_END for node in nodes]
    else:
        allowed = [plans.roads.lanes[node.lane].id.endswith(f"_{int(text)}") for node in nodes]
    mask = 1 if text == "first" else sum(1 << index for index, is_allowed in enumerate(allowed) if is_allowed)
    if not mask:
        raise NoRouteError(f"it may not depart on lane {text}")
    return {"random": tables.RANDOM, "best_prob": tables.PROBABLE}.get(text, tables.FREEST), mask
