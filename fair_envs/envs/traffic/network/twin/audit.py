"""Finds everything in a scenario that the twin does not model."""

import math
import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from pathlib import Path
from xml.etree.ElementTree import Element

from fair_envs.envs.traffic.network.inputs import elements
from fair_envs.envs.traffic.network.scenario import Scenario
from fair_envs.envs.traffic.network.twin.coverage import (
    ATTRIBUTES,
    ELEMENTS,
    OPTIONS,
    PARAMETERS,
    UNMODELLED_CLASSES,
    Names,
    Verdict,
)
from fair_envs.envs.traffic.network.twin.demand import number
from fair_envs.envs.traffic.network.twin.trips import Trips
from fair_envs.envs.traffic.network.twin.walks import is_sidewalk

_APPROXIMATIONS = {
    "ride": "a passenger reappears at the ride's end, and neither takes time to board nor crowds the stop",
    "carFollowModel": "it drives by Krauss's model",
    "crawling": "it has no bounds, and drivers who barely move jam the twin less than SUMO",
    "step-length": "the twin takes steps of one second",
    "type": "it runs as an actuated program",
    "modes": "the person walks",
    "parkingArea": "the stop is left out",
    "depart": "it sets out when the episode begins",
}
"""What the twin does instead, where it does not simply ignore the part."""
_NOTHING = Names()


def unmodelled_options(options: Mapping[str, str]) -> list[str]:
    """The options that the twin does not model. `Audit` reports those that are not at SUMO's default."""
    return [name for name, value in options.items() if not OPTIONS.verdict(name, value).is_covered]


class Audit:
    """`defaults` has SUMO's value for each unmodelled option, and `running` the id of each signal's program."""

    def __init__(
        self, scenario: Scenario, defaults: Mapping[str, str], trips: Trips, running: Mapping[str, str]
    ) -> None:
        self.scenario, self.defaults, self.trips, self.running = scenario, defaults, trips, running
        self.used_types = set(trips.facts)
        for name in reversed(trips.demand.declared):  # A type inherits from an earlier one.
            if name in self.used_types:
                self.used_types.add(trips.demand.declared[name].get("refId", name))

    def findings(self, controlled: Container[str]) -> tuple[list[str], list[str]]:
        """A line for each kind of finding in each file. The second list is for controlled signals' programs."""
        found: dict[bool, dict[tuple, str]] = defaultdict(dict)
        for path in self.scenario.xml_files:
            for element in elements(path):
                is_replaced = element.tag == "tlLogic" and element.get("id") in controlled
                for name, what in self._inspect(element, element):
                    found[is_replaced].setdefault((path, name), _line(name, f"{what} in {path.name}"))
        net = self.scenario.xml_files[0]
        return [*self._options(), *found[False].values(), *self._shared_lanes(net)], list(found[True].values())

    def _options(self) -> Iterator[str]:
        for name, default in self.defaults.items():
            value = self.scenario.options[name]
            if value.lower() != default.lower() and number(value, math.nan) != number(default, math.nan):
                yield _line(name, f"the option {name} at {value}")

    def _inspect(self, element: Element, parent: Element) -> Iterator[tuple[str, str]]:
        """The name and a description of each unmodelled thing in an element."""
        tag, name = element.tag, element.get("id", "")
        if (tag == "vType" and name not in self.used_types) or (
            tag == "tlLogic" and self.running.get(name) != element.get("programID", self.running.get(name))
        ):
            return
        verdict = ELEMENTS.verdict(tag)
        if tag == "param":
            key, value = element.get("key", ""), element.get("value", "")
            is_unread = parent.tag == "tlLogic" and parent.get("type", "static") == "static"
            if not (is_unread or PARAMETERS.get(parent.tag, _NOTHING).verdict(key, value).is_covered):
                yield key, f'the parameter {key}="{value}" of {_label(parent)}'
        elif verdict is Verdict.MODELLED:
            for key, value in element.attrib.items() if tag in ATTRIBUTES else ():
                is_class = key == "vClass" and value in UNMODELLED_CLASSES
                if key == "speedFactor" and tag == "vType" and _lets_drivers_crawl(value):
                    yield "crawling", f'{key}="{value}" of {_label(element)}'
                elif is_class or not ATTRIBUTES[tag].verdict(key, value).is_covered:
                    yield key, f'{key}="{value}" of {_label(element, parent)}'
            for child in element:
                yield from self._inspect(child, element)
        elif verdict is not Verdict.HARMLESS:
            yield tag, _label(element, parent)

    def _shared_lanes(self, net: Path) -> Iterator[str]:
        roads, driven = self.trips.plans.roads, self.trips.plans.used_lanes()
        used = [edge for edge in roads.opposites if driven.intersection(roads.edges[edge])]
        if both := [edge for edge in used if roads.opposites[edge] in used]:
            yield f"a track used in both directions, such as {both[0]!r} in {net.name}: trains on it do not meet"
        if not (walks := self.trips.walks):
            return
        if walks.unreached:
            yield f"the way to a stop off the sidewalks, such as on {min(walks.unreached)!r} in {net.name}"
        if shared := sorted(lane.id for lane in walks.walked & driven if not is_sidewalk(lane)):
            yield f"pedestrians among vehicles, such as on {shared[0]!r} in {net.name}: they do not slow each other"


def _lets_drivers_crawl(speed_factor: str) -> bool:
    """SUMO does not bound `norm(mean, deviation)`."""
    spread = re.fullmatch(r"norm\(([^,]*),([^,]*)\)", speed_factor.strip())
    return spread is not None and float(spread[1]) - 4 * float(spread[2]) < 0


def _label(element: Element, parent: Element | None = None) -> str:
    if "id" in element.attrib:
        return f'<{element.tag} id="{element.attrib["id"]}">'
    return f"<{element.tag}>" + (f" of {_label(parent)}" if parent is not None and parent is not element else "")


def _line(name: str, what: str) -> str:
    return f"{what}: {_APPROXIMATIONS[name]}" if name in _APPROXIMATIONS else what
