"""A user's network, route and additional files: what they hold, and copies that are safe for SUMO to run.

Such a file can name outputs of its own or have starved vehicles teleported, and SUMO drops the vehicles of a route
file that is out of order.
"""

import gzip
import math
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

DEFAULT_TYPE = "DEFAULT_VEHTYPE"
REROUTING = re.compile(r"rerout(?!ing.adaptation)|taxi|stationfinder")
_BUILT_IN_TYPES = {
    DEFAULT_TYPE: "passenger",
    "DEFAULT_BIKETYPE": "bicycle",
    "DEFAULT_TAXITYPE": "taxi",
    "DEFAULT_RAILTYPE": "rail",
}
_VEHICLES = {"vehicle", "trip", "flow"}
_DEMAND = {*_VEHICLES, "person", "personFlow", "container", "containerFlow", "interval"}
_READ_THEIR_FILE = {"rerouter", "variableSpeedSign", "calibrator"}
OUTPUT_PARAMETERS = {"device.ssm.file", "device.toc.file"}
_TELEPORTING = ("timeToTeleport", "timeToTeleportBidi")
_DAY = 86_400.0


def seconds(text: str, name: str = "a time") -> float:
    """SUMO writes a time as seconds, or as [days:]hours:minutes:seconds."""
    try:
        parts = [float(part) for part in text.split(":")]
        if len(parts) in (1, 3, 4) and not any(map(math.isnan, parts)):
            return sum(part * unit for part, unit in zip(reversed(parts), (1, 60, 3600, _DAY), strict=False))
    except ValueError:
        pass
    raise ValueError(f"{name} must be seconds or hours:minutes:seconds, not {text!r}")


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    with path.open("rb") as file:
        try:
            yield gzip.open(file) if file.peek(2).startswith(b"\x1f\x8b") else file  # type: ignore[misc]  # noqa: SIM115
        except (ElementTree.ParseError, ValueError, LookupError, EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise ValueError(f"{path} cannot be read as XML: {error}") from None


def parse(path: Path) -> Element:
    with _opened(path) as file:
        return ElementTree.parse(file).getroot()


def _top_level(path: Path) -> Iterator[Element]:
    """The root's children, without holding the whole file."""
    with _opened(path) as file:
        events, depth = ElementTree.iterparse(file, ("start", "end")), 0
        _, root = next(events)
        for event, element in events:
            depth += 1 if event == "start" else -1
            if depth == 0:
                yield element
                root.clear()


def _outputs(element: Element) -> Iterator[tuple[Element, str]]:
    """Each attribute that names an output, in this element or below it."""
    for inner in element.iter():
        for attribute in ("file", "output", "dest"):
            if inner.get(attribute) and not (attribute == "file" and inner.tag in _READ_THEIR_FILE):
                yield inner, attribute
        if inner.tag == "param" and inner.get("key") in OUTPUT_PARAMETERS:
            yield inner, "value"
        elif inner.tag == "tlLogic":
            yield from ((parameter, "value") for parameter in inner.findall("param[@key='file']"))


def _resolve(element: Element, chain: tuple[Path, ...], read: list[Path]) -> list[Element]:
    """The element with includes in place and its inputs' paths absolute. `chain` ends with the file that holds it."""

    def beside(name: str) -> Path:
        read.append((chain[-1].parent / name).resolve())
        if not read[-1].is_file():
            raise FileNotFoundError(f"{chain[-1].name} names {name!r}, but there is no file {read[-1]}")
        return read[-1]

    if element.tag == "include":
        path = beside(element.get("href", ""))
        if path in chain:
            raise ValueError(f"{path} includes itself")
        root = parse(path)
        has_wrapper = root.tag not in _DEMAND and not root.get("id") and not root.get("file")
        return [part for child in (root if has_wrapper else [root]) for part in _resolve(child, (*chain, path), read)]
    attribute = "file" if element.tag in _READ_THEIR_FILE else "edgesFile"
    if element.get(attribute):
        element.set(attribute, str(beside(element.attrib[attribute])))
    if len(element):
        element[:] = [part for child in element for part in _resolve(child, chain, read)]
    return [element]


def elements(path: Path, read: list[Path] | None = None) -> Iterator[Element]:
    """A file's top-level elements, with includes in place. The further files that it names are added to `read`."""
    chain, read = (path.resolve(),), [] if read is None else read
    for top in _top_level(path):
        yield from _resolve(top, chain, read)


def _departure(element: Element) -> float | None:
    """The departure time. It is None if that waits for a trigger, and minus infinity for the simulation's start."""
    text = element.get("depart", element.get("begin", "begin"))
    if text == "begin":
        return -math.inf
    return None if text.isalpha() else seconds(text, f"the departure of {element.tag} {element.get('id')!r}")


@dataclass
class Contents:
    """What a scenario's XML files hold between them."""

    read: list[Path] = field(default_factory=list)
    """The further files that they name as inputs."""
    unsafe: set[Path] = field(default_factory=set)
    """The files that SUMO must only see as a cleaned copy."""
    departures: list[tuple[float, float]] = field(default_factory=list)
    """The first and last second of each vehicle or flow."""
    classes: dict[str, str] = field(default_factory=lambda: dict(_BUILT_IN_TYPES))
    distributions: dict[str, list[str]] = field(default_factory=dict)
    used_types: set[str] = field(default_factory=set)
    switched_signals: set[str] = field(default_factory=set)
    reroutes: bool = False
    has_pedestrians: bool = False

    def add(self, path: Path, is_routes: bool) -> None:
        latest = -math.inf
        for element in elements(path, self.read):
            departure = _departure(element) if is_routes and element.tag in _DEMAND else None
            teleports = any(key in kind.attrib for kind in element.iter("vType") for key in _TELEPORTING)
            if teleports or any(_outputs(element)) or (departure is not None and departure < latest):
                self.unsafe.add(path)
            latest = latest if departure is None else max(latest, departure)
            self._note(element, element)

    def _note(self, element: Element, parent: Element) -> None:
        tag, name = element.tag, element.get("id", "")
        if tag in _VEHICLES:
            times = parent if parent.tag == "interval" and tag == "flow" and "begin" not in element.attrib else element
            first = _departure(times)
            if first is not None:
                ends = seconds(times.get("end", "inf"), f"the end of flow {name!r}") if tag == "flow" else first
                self.departures.append((first, ends))
            self.used_types.add(element.get("type", DEFAULT_TYPE))
        elif tag in ("person", "personFlow"):
            self.has_pedestrians = True
        elif tag == "vType" and name:
            self.classes[name] = element.get("vClass", "passenger")
        elif tag == "vTypeDistribution":
            members = [child.get("id", child.get("refId", "")) for child in element.findall("vType")]
            self.distributions[name] = members + element.get("vTypes", "").split()
        elif tag == "wautJunction":
            self.switched_signals.add(element.get("junctionID", ""))
        elif tag == "rerouter" or (tag == "param" and REROUTING.search(element.get("key", ""))):
            self.reroutes = True
        for child in element:
            self._note(child, element)

    def types(self) -> dict[str, str]:
        """The class of each vehicle type that the demand uses."""
        used, waiting = set(), set(self.used_types)
        while waiting:
            used |= waiting
            waiting = {member for name in waiting for member in self.distributions.get(name, ())} - used
        return {name: self.classes[name] for name in sorted(used - self.distributions.keys()) if name in self.classes}


def write_copy(path: Path, copy: Path, is_routes: bool, rename: Callable[[Path], str]) -> None:
    """Copy a file with its demand in order of departure, no teleporting, and each output where `rename` sends it."""
    root = parse(path)
    _resolve(root, (path.resolve(),), [])
    for element, attribute in _outputs(root):
        element.set(attribute, rename(path.parent / element.get(attribute, "")))
    for kind in root.iter("vType"):
        kind.attrib = {key: value for key, value in kind.attrib.items() if key not in _TELEPORTING}
    if is_routes:
        order: dict[Element, tuple[bool, float]] = {}
        previous = -math.inf
        for element in root:
            departure = _departure(element) if element.tag in _DEMAND else None
            previous = previous if departure is None else departure
            order[element] = (element.tag in _DEMAND, previous if element.tag in _DEMAND else 0)
        root[:] = sorted(root, key=order.__getitem__)
    ElementTree.ElementTree(root).write(copy, "utf-8", xml_declaration=True)
