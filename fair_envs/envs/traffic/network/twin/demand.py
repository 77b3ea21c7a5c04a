"""Demand files, as the journeys that vehicles make and the times at which they set out.

Whatever `coverage` calls unmodelled is ignored here, since the user has either accepted that or gets an error.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from fair_envs.envs.traffic.network.inputs import DEFAULT_TYPE, elements, seconds
from fair_envs.envs.traffic.network.twin.limits import MAX_VEHICLES, too_large


class Route(NamedTuple):
    edges: tuple[str, ...]
    stops: tuple[Element, ...]
    is_whole: bool = True
    """A trip names only some of its edges."""


class Journey(NamedTuple):
    """What vehicles must have in common to share their choices of trip."""

    types: str
    routes: tuple[tuple[Route, float], ...]
    stops: tuple[Element, ...]
    lane: str
    position: str
    speed: str
    arrival: str
    first_due: float


class Demand:
    def __init__(self, files: Iterable[Path], begin: float, end: float, options: Mapping[str, str]) -> None:
        self.begin, self.end, self.options = begin, end, options
        self.declared: dict[str, Mapping[str, str]] = {}
        self.type_shares: dict[str, list[tuple[str, float]]] = {}
        self.routes: dict[str, tuple[tuple[Route, float], ...]] = {}
        self.sources: list[tuple[tuple[float, ...], Journey]] = []
        self.senders: dict[Journey, str] = {}
        self.people: list[tuple[tuple[float, ...], Element]] = []
        for file in files:
            for element in elements(file):
                self._read(element)

    def _read(self, element: Element) -> None:
        name = element.get("id", "")
        if element.tag == "vType":
            self.declared[name] = {**self.declared.get(element.get("refId", ""), {}), **element.attrib}
        elif element.tag == "vTypeDistribution":
            for child in element.findall("vType[@id]"):
                self._read(child)
            members = element.get("vTypes", "").split()
            weights = _weights(element, [self.declared.get(member, {}).get("probability", "1") for member in members])
            for child in element.findall("vType"):
                members.append(child.get("id") or child.attrib["refId"])
                weights.append(child.get("probability", "1"))
            self.type_shares[name] = [
                (inner, share * part)
                for member, share in _shares(members, weights)
                for inner, part in self.types(member)
            ]
        elif element.tag in ("route", "routeDistribution"):
            self.routes[name] = self._routes(element)
        elif element.tag == "interval":
            for child in element:
                child.attrib = {key: element.attrib[key] for key in ("begin", "end")} | child.attrib
                self._read(child)
        elif element.tag in ("vehicle", "trip", "flow"):
            self._read_source(element)
        elif element.tag in ("person", "personFlow"):
            if (timing := self._timing(element))[1] > 0:
                self.people.append((timing, element))
        elif element.tag not in ("calibrator", "rerouter"):  # SUMO acts on an element however deeply it is wrapped.
            for child in element:
                self._read(child)

    def _routes(self, element: Element) -> tuple[tuple[Route, float], ...]:
        if element.tag == "route":
            if "refId" in element.attrib:
                return self.routes[element.attrib["refId"]]
            return ((Route(tuple(element.attrib["edges"].split()), tuple(element.findall("stop"))), 1.0),)
        named = element.get("routes", "").split()
        members = [self.routes[name] for name in named] + [self._routes(child) for child in element.findall("route")]
        weights = _weights(element, ["1"] * len(named))  # SUMO ignores a named route's own probability.
        weights += [child.get("probability", "1") for child in element.findall("route")]
        return tuple((route, share * part) for member, share in _shares(members, weights) for route, part in member)

    def _read_source(self, element: Element) -> None:
        timing, given = self._timing(element), element.attrib
        if timing[1] <= 0:
            return
        sender = f"the {element.tag} {given.get('id')!r}"
        nested = [child for child in element if child.tag in ("route", "routeDistribution")]
        if nested or "route" in given:
            routes = self._routes(nested[0]) if nested else self.routes[given["route"]]
        else:
            edges = " ".join((_end(given, "from", "source"), given.get("via", ""), _end(given, "to", "sink")))
            routes = ((Route(tuple(edges.split()), (), False), 1.0),)
        stops = tuple(element.findall("stop"))
        journey = Journey(
            given.get("type", DEFAULT_TYPE),
            routes,
            stops,
            given.get("departLane", self.options["default.departlane"]),
            given.get("departPos", "base"),
            given.get("departSpeed", self.options["default.departspeed"]),
            given.get("arrivalPos", "max"),
            timing[0] if stops or any(route.stops for route, _ in routes) else 0.0,
        )
        self.senders.setdefault(journey, sender)
        self.sources.append((timing, journey))
        if len(self.sources) > MAX_VEHICLES:
            too_large(f"{MAX_VEHICLES:,} vehicles")

    def _timing(self, element: Element) -> tuple[float, ...]:
        """The first six fields of a `tables.SOURCE`, with times from the episode's start."""
        given = element.attrib
        is_flow = element.tag in ("flow", "personFlow")
        begin = self.time(element, "begin" if is_flow else "depart", 0.0)
        if not is_flow:
            return begin, begin + 1 if begin >= 0 else 0, 1, 0, 0, 1
        count, period = float(given.get("number", math.inf)), given.get("period", "")
        hourly = given.get("vehsPerHour", given.get("personsPerHour", given.get("perHour")))
        is_paced = bool(period or hourly or "probability" in given)
        end = self.time(element, "end", math.inf if is_paced and count < math.inf else self.end)
        if "probability" in given:  # Unlike other flows, it uses up none of its number before the episode.
            chance = float(given["probability"])
            return (max(begin, 0), end, 0, chance, 0, count) if chance else (0, 0)
        if period.startswith("exp("):
            return begin, end, 0, 0, float(period[4:-1]), count
        if count == 0 or (hourly and float(hourly) == 0):
            return 0, 0
        spacing = seconds(period) if period else 3600 / float(hourly) if hourly else (end - begin) / count
        return begin, max(end, begin + 1e-3), max(spacing, 1e-9), 0, 0, count

    def time(self, element: Element, name: str, default: float) -> float:
        text = element.get(name, "begin" if name == "depart" else None)
        if text is None or text == "begin":
            return default
        return default if text.isalpha() else seconds(text) - self.begin

    def types(self, name: str) -> list[tuple[str, float]]:
        """The types that a type or a distribution stands for, and their shares."""
        return self.type_shares.get(name, [(name, 1.0)])


def number(text: str, default: float) -> float:
    """`default` stands in for one of SUMO's keywords."""
    try:
        return float(text)
    except ValueError:
        return default


def _end(given: Mapping[str, str], side: str, connector: str) -> str:
    """A trip's first or last edge. SUMO joins a district or a junction to the roads by an edge of its own."""
    area = given.get(f"{side}Taz", given.get(f"{side}Junction"))
    return given.get(side, f"{area}-{connector}" if area else "")


def _weights(distribution: Element, defaults: list[str]) -> list[str]:
    """The weights of the members that a distribution names. SUMO accepts too few `probabilities`, or too many."""
    given = distribution.get("probabilities", "").split()
    return given[: len(defaults)] + defaults[len(given) :]


def _shares(members: Sequence[Any], weights: Sequence[str]) -> list[tuple[Any, float]]:
    total = sum(map(float, weights))
    return [(member, float(weight) / total) for member, weight in zip(members, weights, strict=True) if float(weight)]
