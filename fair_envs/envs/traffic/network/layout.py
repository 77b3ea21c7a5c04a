"""The controlled signals of a network, and the numbers that simulators and the env know their parts by."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fair_envs.envs.traffic.network.timings import Timings

HALTING = 0.1
"""The speed below which a vehicle waits, in metres a second."""
PEDESTRIAN_TYPE = "DEFAULT_PEDTYPE"
"""SUMO's default type of pedestrian. Among the users' vehicle types it stands for all pedestrians."""


class Link(NamedTuple):
    light: int
    """Its place in the signal's state."""
    lane: str
    approach: str
    exit: str


class Signal(NamedTuple):
    name: str
    greens: tuple[str, ...]
    links: tuple[Link, ...]
    """The vehicles' links. A pedestrian crossing has a light, but no link here."""
    timings: Timings
    inner_lanes: tuple[str, ...] = ()
    """The internal lanes by which its links cross the junction."""
    crossings: tuple[tuple[int, str, str], ...] = ()
    """The light of each link for pedestrians, and the edges that it leads from and to."""

    @property
    def crossing_lights(self) -> list[int]:
        return sorted({light for light, _, _ in self.crossings} - {link.light for link in self.links})

    @property
    def lanes(self) -> list[str]:
        return list(dict.fromkeys(link.lane for link in self.links))

    @property
    def approaches(self) -> list[str]:
        return list(dict.fromkeys(link.approach for link in self.links))

    @property
    def movements(self) -> list[tuple[str, str]]:
        return list(dict.fromkeys((link.approach, link.exit) for link in self.links))


@dataclass(frozen=True)
class Layout:
    """Numbers the controlled signals' lights, lanes, approaches and movements.

    A vehicle's *target* is the next movement on its route. After the movements comes one target for each approach,
    for routes that reach it and take none of its movements. The last target is for vehicles with no signal ahead.
    """

    controlled: tuple[Signal, ...]
    sees_movements: bool = False
    kinds: tuple[tuple[str, int], ...] = ()
    """The kind of each vehicle type, where users are vehicles. Any other type is of the last kind."""
    kind_count: int = 1
    couples: tuple[tuple[int, int], ...] = ()
    """The pairs of signals that see each other and share their own rewards."""

    @cached_property
    def signals(self) -> tuple[str, ...]:
        return tuple(signal.name for signal in self.controlled)

    @cached_property
    def link_starts(self) -> np.ndarray:
        """Link i of signal s is column `link_starts[s] + i` of a row of lights."""
        return np.cumsum([0, *(len(signal.greens[0]) for signal in self.controlled)])

    @cached_property
    def lanes(self) -> tuple[str, ...]:
        """The incoming lanes that are observed."""
        return () if self.sees_movements else tuple(lane for signal in self.controlled for lane in signal.lanes)

    @cached_property
    def coupled(self) -> list[int]:
        return sorted({signal for pair in self.couples for signal in pair})

    @cached_property
    def measured_lanes(self) -> tuple[str, ...]:
        """`lanes`, and then the coupled signals' inner lanes."""
        return self.lanes + tuple(lane for signal in self.coupled for lane in self.controlled[signal].inner_lanes)

    @cached_property
    def approaches(self) -> tuple[str, ...]:
        return tuple(edge for signal in self.controlled for edge in signal.approaches)

    @cached_property
    def movements(self) -> tuple[tuple[str, str], ...]:
        return tuple(movement for signal in self.controlled for movement in signal.movements)

    @cached_property
    def light_targets(self) -> np.ndarray:
        """(pairs, 2): a light's column, and a movement that it controls."""
        pairs = {
            (start + link.light, self._target_numbers[link.approach, link.exit])
            for signal, start in zip(self.controlled, self.link_starts, strict=False)
            for link in signal.links
        }
        return np.array(sorted(pairs), np.int64).reshape(-1, 2)

    @property
    def counts_pedestrians(self) -> bool:
        """Whether pedestrians are among the users."""
        return PEDESTRIAN_TYPE in self._kind_numbers

    @property
    def target_count(self) -> int:
        return len(self.movements) + len(self.approaches) + 1

    @cached_property
    def target_approaches(self) -> np.ndarray:
        """Each target's approach. The last target has none, and gets the number of approaches."""
        numbers = {edge: number for number, edge in enumerate(self.approaches)}
        return np.array([*(numbers[edge] for edge, _ in self.movements), *range(len(numbers) + 1)])

    @cached_property
    def target_signals(self) -> np.ndarray:
        """Each target's signal. The last target has none, and gets the number of signals."""
        counts = [*(len(signal.approaches) for signal in self.controlled), 1]
        return np.repeat(np.arange(len(counts)), counts)[self.target_approaches]

    @cached_property
    def _target_numbers(self) -> dict[object, int]:
        return {key: number for number, key in enumerate((*self.movements, *self.approaches))}

    def targets(self, route: Sequence[str]) -> list[tuple[int, int]]:
        """For each edge of a route: the target of a car on it, and the place of that approach in the route, or -1."""
        numbers, found, ahead, following = self._target_numbers, [], (self.target_count - 1, -1), None
        for place in reversed(range(len(route))):
            edge = route[place]
            if edge in numbers:
                ahead = numbers.get((edge, following), numbers[edge]), place
            found.append(ahead)
            following = edge
        return found[::-1]

    @cached_property
    def _kind_numbers(self) -> dict[str, int]:
        return dict(self.kinds)

    def kind_of(self, type_id: str) -> int:
        # SUMO names a type that it has copied for one vehicle "type@vehicle".
        numbers = self._kind_numbers
        return numbers.get(type_id, numbers.get(type_id.partition("@")[0], self.kind_count - 1))
