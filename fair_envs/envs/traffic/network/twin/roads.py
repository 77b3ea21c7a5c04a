"""A network file as tables: its lanes, the links between them, and who gives way to whom."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import combinations, pairwise, product
from math import dist
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np
from sumolib.geomhelper import distancePointToPolygon, positionAtShapeOffset
from sumolib.net.lane import get_allowed

from fair_envs.envs.traffic.network.inputs import elements
from fair_envs.envs.traffic.network.twin import tables
from fair_envs.envs.traffic.network.twin.limits import MAX_LANES, too_large

_VISIBILITY = 4.5
_WATCHED_METRES = 30.0
"""How far back from a lane cars are looked for on the lanes that feed it."""
_HALF_WIDTH = 1.6
_SIDE_BY_SIDE = 2.5
"""Lanes that fork or merge are one lane while they are closer than this."""
_CAR_HALF_WIDTH = 0.9
_WIDTH = 3.2


@dataclass(eq=False)
class Lane:
    id: str
    number: int
    length: float
    limit: float
    classes: set[str]
    shape: list[tuple[float, float]] = field(default_factory=list)
    changes: tuple[str, str] = ("all", "all")
    """The classes that its markings let change to the left, and to the right."""
    links: list["Link"] = field(default_factory=list)
    feeders: list["Lane"] = field(default_factory=list)
    junction: int = 0
    bit: int = 0
    foes: int = 0
    conflicts: list[tuple[float, float, float, int, int]] = field(default_factory=list)
    yields: list[tuple["Lane", "Lane"]] = field(default_factory=list)
    """The lanes that this one gives way to, each after the lane that leads into it."""


@dataclass(eq=False)
class Link:
    start: Lane
    inside: list[Lane]
    """One internal lane, or a waiting area and the rest of the turn."""
    end: Lane
    to_edge: str
    letter: str
    signal: tuple[str, int] | None
    visibility: float
    keeps_clear: bool
    is_u_turn: bool


@dataclass(eq=False)
class Crossing:
    """A pedestrian crossing."""

    lane: Lane
    width: float
    letter: str = "M"
    signals: list[tuple[str, int] | None] = field(default_factory=lambda: [None, None])
    """The light at its start, and the one at its end if that is another."""


class Roads:
    def __init__(self, net_file: Path) -> None:
        self.lanes = [Lane("", 0, 0, 1, set())]
        self.edges: dict[str, list[Lane]] = {}
        self.by_id: dict[str, Lane] = {}
        self.ends: dict[str, tuple[str, str]] = {}
        """The junctions at which each road starts and ends."""
        self.crossings: dict[Lane, Crossing] = {}
        self.walking_areas: dict[Lane, list[tuple[Lane, bool]]] = {}
        """The lanes that touch each one, and whether they do so with their end."""
        self.opposites: dict[str, str] = {}
        """For a road that shares its track with the other direction, that direction."""
        self.signal_links: dict[str, list[Link]] = defaultdict(list)
        self.junctions = 1
        self._connections: dict[Lane, list[tuple[Lane, Mapping[str, str]]]] = defaultdict(list)
        junctions, rings = [], []
        for element in elements(net_file):
            if element.tag == "edge":
                self._read_edge(element)
            elif element.tag == "junction":
                junctions.append(element)
            elif element.tag == "connection":
                self._read_connection(element.attrib)
            elif element.tag == "roundabout":
                rings += element.get("edges", "").split()
        self._on_rings = {lane for edge in rings for lane in self.edges[edge]}
        self.edge_numbers = {edge: number for number, edge in enumerate(self.ends)}
        incoming = {junction.attrib["id"]: junction.get("incLanes", "").split() for junction in junctions}
        for junction in junctions:
            if junction.get("type") != "internal":
                starts = [self.by_id[name] for name in incoming[junction.attrib["id"]] if name[0] != ":"]
                links = [self._link(start, *way) for start in starts for way in self._connections[start]]
                inner = (self.by_id.get(name) for name in junction.get("intLanes", "").split())
                crossings = [self.crossings[lane] for lane in inner if lane in self.crossings]
                requests = [
                    (row.attrib["response"][::-1], row.attrib["foes"][::-1]) for row in junction.iter("request")
                ]
                self._join(links, crossings, requests, incoming)

    def _read_edge(self, edge: Element) -> None:
        name, function = edge.attrib["id"], edge.get("function", "normal")
        self.edges[name] = []
        for given in edge.iter("lane"):
            allowed = get_allowed(None if given.get("allow") == "all" else given.get("allow"), given.get("disallow"))
            points = (point.split(",") for point in given.get("shape", "").split())
            shape = [(float(point[0]), float(point[1])) for point in points]
            length, limit = float(given.attrib["length"]), float(given.attrib["speed"])
            lane = self._add(given.attrib["id"], length, limit, {*allowed, "ignoring"}, shape)
            lane.changes = given.get("changeLeft", "all"), given.get("changeRight", "all")
            self.edges[name].append(lane)
            if function == "crossing":
                self.crossings[lane] = Crossing(lane, float(given.get("width", _WIDTH)))
            elif function == "walkingarea":
                self.walking_areas[lane] = []
        if name[0] != ":":
            self.ends[name] = edge.get("from", ""), edge.get("to", "")
            if "bidi" in edge.attrib:
                self.opposites[name] = edge.attrib["bidi"]
        if len(self.lanes) > MAX_LANES:
            too_large(f"{MAX_LANES:,} lanes, those inside junctions included")

    def _read_connection(self, given: Mapping[str, str]) -> None:
        start, end = (self.edges[given[side]][int(given[f"{side}Lane"])] for side in ("from", "to"))
        if start not in self.walking_areas and end not in self.walking_areas:
            self._connections[start].append((end, given))
            return
        is_end = end in self.walking_areas
        area, lane = (end, start) if is_end else (start, end)
        self.walking_areas[area].append((lane, is_end))
        if crossing := self.crossings.get(lane):
            crossing.signals[is_end] = _signal(given)
            crossing.letter = crossing.letter if is_end else given["state"]

    def _add(self, name: str, length: float, limit: float, classes: set[str], shape: list[Any]) -> Lane:
        self.lanes.append(Lane(name, len(self.lanes), length, limit, classes, shape))
        self.by_id.setdefault(name, self.lanes[-1])
        return self.lanes[-1]

    def _link(self, start: Lane, end: Lane, given: Mapping[str, str]) -> Link:
        inside, via = [], given.get("via")
        while via:
            inside.append(self.by_id[via])
            via = self._connections[inside[-1]][0][1].get("via")
        inside = inside or [self._add(end.id, 0, end.limit, end.classes, [])]  # A network may lack inner lanes.
        for before, after in pairwise([start, *inside, end]):
            after.feeders.append(before)
        link = Link(
            start,
            inside,
            end,
            given["to"],
            given["state"],
            _signal(given),
            float(given.get("visibility", _VISIBILITY)),
            given.get("keepClear", "1") not in ("0", "false") and start not in self._on_rings,
            given["dir"] in "tT",
        )
        start.links.append(link)
        if "tl" in given:
            self.signal_links[given["tl"]].append(link)
        return link

    def _join(
        self,
        links: list[Link],
        crossings: list[Crossing],
        requests: list[tuple[str, str]],
        incoming: Mapping[str, list[str]],
    ) -> None:
        """Work out one junction's right of way, and where its lanes meet. The crossings' `requests` come last."""
        inner = [*(lane for link in links for lane in link.inside), *(crossing.lane for crossing in crossings)]
        for index, lane in enumerate(inner):
            lane.junction, lane.bit = self.junctions, 1 << min(index, 63)
        self.junctions += 1
        requests = requests or [("0" * len(links),) * 2] * len(links)
        has_foes = any("1" in foes for _, foes in requests)
        for link, (response, _) in zip(links, requests, strict=False):
            link.keeps_clear &= has_foes
            last = link.inside[-1]
            for foe, gives_way in zip(links, response, strict=False):
                if gives_way == "1" and (len(link.inside) == 1 or foe.start.id in incoming.get(last.id, ())):
                    last.yields += pairwise([foe.start, *foe.inside])
        for (first, link), (second, other) in combinations(enumerate(links), 2):
            if link.start is other.start:
                _meet(link.inside[0], other.inside[0], tables.FORKS)
            elif link.end is other.end or "1" in (requests[first][1][second], requests[second][1][first]):
                for pair in product(link.inside, other.inside):
                    merges = link.end is other.end and pair == (link.inside[-1], other.inside[-1])
                    _meet(*pair, tables.MERGES if merges else tables.CROSSES)
        for crossing, (response, foes) in zip(crossings, requests[len(links) :], strict=False):
            for link, gives_way, is_foe in zip(links, response, foes, strict=False):
                if gives_way == "1":
                    crossing.lane.yields += pairwise([link.start, *link.inside])
                for lane in link.inside if is_foe == "1" else ():
                    _meet_pedestrians(lane, crossing)

    def tables(self, observed: Mapping[str, int], approaches: Mapping[str, int]) -> tuple[np.ndarray, ...]:
        """The lanes, conflicts, upstream and edge_lanes tables. The arguments number what is measured."""
        approach = {lane: index for edge, index in approaches.items() for lane in self.edges[edge]}
        edges = {lane: number for edge, number in self.edge_numbers.items() for lane in self.edges[edge]}
        lanes: list[tuple] = []
        conflicts: list[tuple] = []
        upstream: list[tuple] = []
        for lane in self.lanes:
            bounds = [len(conflicts), len(conflicts) + len(lane.conflicts), len(upstream)]
            conflicts += lane.conflicts
            reach = _WATCHED_METRES * (3 if lane in self.crossings else 1)  # Walking across takes longer.
            for into in dict.fromkeys(before for before, _ in lane.yields):
                upstream.append((0, into.number, into.number))
                if not into.junction:
                    upstream += [
                        (metres, feeder.number, into.number) for metres, feeder in feeders(into, into.length, reach)
                    ]
            bounds += [len(upstream)] * 2
            if not lane.junction:
                upstream += [(metres, feeder.number, lane.number) for metres, feeder in feeders(lane, 0)]
            kept = 2**64 - 1 - lane.bit % 2**63  # Lanes past the 63rd share a bit, so it must stay set.
            yields = sum({foe.bit for _, foe in lane.yields})
            merges = sum({self.lanes[conflict[3]].bit for conflict in lane.conflicts if conflict[4] == tables.MERGES})
            merges |= sum({before.bit for before, foe in lane.yields if foe.bit & merges})
            measured = (observed.get(lane.id, -1) if self.by_id.get(lane.id) is lane else -1, approach.get(lane, -1))
            lanes.append(
                (
                    lane.bit,
                    kept,
                    yields,
                    merges,
                    lane.length,
                    lane.limit,
                    edges.get(lane, len(self.edge_numbers)),
                    lane.junction,
                    *bounds,
                    len(upstream),
                    *measured,
                )
            )
        return (
            np.array(lanes, tables.LANE),
            np.array(conflicts, tables.CONFLICT),
            np.array(upstream, tables.UPSTREAM),
            np.array([*(len(self.edges[edge]) for edge in self.edge_numbers), 1], np.float32),
        )


def _signal(connection: Mapping[str, str]) -> tuple[str, int] | None:
    light = int(connection.get("linkIndex", -1))
    return (connection["tl"], light) if "tl" in connection and light >= 0 else None


def feeders(lane: Lane, metres: float, reach: float = _WATCHED_METRES) -> Iterator[tuple[float, Lane]]:
    """The lanes that end shortly before this one's start, with that distance added to `metres`."""
    reached, seen = [(metres, metres, lane)], {lane}
    for distance, on_roads, after in reached:
        for feeder in after.feeders if on_roads < reach and distance < 2 * reach else ():
            if feeder not in seen:
                seen.add(feeder)
                reached.append((distance + feeder.length, on_roads + feeder.length * (not feeder.junction), feeder))
                yield distance, feeder


def _meet(lane: Lane, foe: Lane, kind: int) -> None:
    if not lane.shape:
        return
    if kind == tables.CROSSES:
        crossing = _crossing(lane, foe)
        if crossing is None:
            return
        spans = [(max(0, metres - _HALF_WIDTH), metres + _HALF_WIDTH) for metres in crossing]
    elif kind == tables.MERGES:
        shared = _shared(lane, foe, from_end=True)
        spans = [(one.length - shared, one.length) for one in (lane, foe)]
    else:
        spans = [(0, _shared(lane, foe, from_end=False))] * 2
    for one, other, (span, foe_span) in ((lane, foe, spans), (foe, lane, spans[::-1])):
        one.foes |= other.bit
        one.conflicts.append((span[0], *foe_span, other.number, kind))


def _meet_pedestrians(lane: Lane, crossing: Crossing) -> None:
    if meeting := _crossing(lane, crossing.lane):
        (along, across), path = meeting, crossing.lane
        first, last = ((across + side) * tables.CELLS / path.length for side in (-_CAR_HALF_WIDTH, _CAR_HALF_WIDTH))
        near, far = along - crossing.width / 2, along + crossing.width / 2
        lane.foes |= path.bit
        lane.conflicts.append((near, first, last, path.number, tables.WALKS))
        path.conflicts.append((across, near, far, lane.number, tables.CROSSES))


def _drawn_length(lane: Lane) -> float:
    return max(sum(map(dist, lane.shape, lane.shape[1:])), 1e-3)


def _shared(lane: Lane, other: Lane, *, from_end: bool) -> float:
    """For how many metres from their common end two lanes are too close for two cars."""
    shape, metres = lane.shape[::-1] if from_end else lane.shape, 0.0
    scale = _drawn_length(lane) / lane.length
    while metres < min(lane.length, other.length):
        if distancePointToPolygon(positionAtShapeOffset(shape, metres * scale), other.shape) > _SIDE_BY_SIDE:
            break
        metres += 1
    return min(metres, lane.length, other.length)


def _crossing(lane: Lane, foe: Lane) -> tuple[float, float] | None:
    """The metres along each lane at which they first cross."""
    along = 0.0
    for (x, y), (x2, y2) in pairwise(lane.shape):
        foe_along, length = 0.0, dist((x, y), (x2, y2))
        for (u, v), (u2, v2) in pairwise(foe.shape):
            foe_length, turn = dist((u, v), (u2, v2)), (x2 - x) * (v2 - v) - (y2 - y) * (u2 - u)
            if turn:
                share = ((u - x) * (v2 - v) - (v - y) * (u2 - u)) / turn
                foe_share = ((u - x) * (y2 - y) - (v - y) * (x2 - x)) / turn
                if 0 <= share <= 1 and 0 <= foe_share <= 1:
                    return (
                        (along + share * length) * lane.length / _drawn_length(lane),
                        (foe_along + foe_share * foe_length) * foe.length / _drawn_length(foe),
                    )
            foe_along += foe_length
        along += length
    return None
