"""The twin as a network's `Physics`."""

from math import prod
from typing import Any

import numpy as np

from fair_envs.core.registration import MAX_BYTES
from fair_envs.envs.traffic.network.layout import Layout
from fair_envs.envs.traffic.network.physics import CONTROLLED, DRIVING, TRIP_SECONDS, Readings
from fair_envs.envs.traffic.network.scenario import Scenario
from fair_envs.envs.traffic.network.signals import Timing
from fair_envs.envs.traffic.network.twin import tables
from fair_envs.envs.traffic.network.twin.city import read_model
from fair_envs.envs.traffic.network.twin.departures import draw_departures
from fair_envs.envs.traffic.network.twin.limits import MAX_VEHICLES, refuse, too_large
from fair_envs.envs.traffic.network.twin.routing import SAMPLES
from fair_envs.envs.traffic.network.twin.stepping import advance
from fair_envs.envs.traffic.network.twin.tables import BLOCK, BLOCK_SIZE, WORD_BLOCKS


class Twin:
    max_parallel = 64

    def __init__(self, num_envs: int, scenario: Scenario, layout: Layout, timing: Timing) -> None:
        self.model = model = read_model(scenario, layout)
        self.timing, self.links = tuple(timing), int(layout.link_starts[-1])
        self.drawn_seconds = scenario.end - scenario.begin + 4 * timing[0]
        """How far into the episode departures are drawn. Stepping further draws more."""
        self.latest = 0
        """No row's clock is later."""
        self.seeds = np.zeros(num_envs, np.uint64)
        city, entrances = model.city, int(model.city.routes["entrance"].max(initial=0)) + 1
        shapes: dict[str, tuple[tuple[int, ...], Any]] = {
            "counts": ((), tables.COUNTS),
            "streams": ((), np.uint64),
            "cars": ((0,), np.float32),
            "used": ((0,), np.uint64),
            "queues": ((len(city.lanes),), tables.QUEUE),
            "occupied": ((model.junctions,), np.uint64),
            "departures": ((len(model.sources) + 2,), tables.DEPARTURE),
            "entrances": ((entrances,), tables.ENTRANCE),
            "lined_up": ((entrances,), np.uint32),
            "signals": ((len(city.programs),), tables.SIGNAL),
            "lights": ((model.lights,), np.uint8),
            "speeds": ((SAMPLES + 2, len(city.edge_lanes)), np.float32),
            "trips": ((4, layout.kind_count), np.float64),
        }
        self._check_size(num_envs * sum(prod(shape) * np.dtype(kind).itemsize for shape, kind in shapes.values()))
        self.traffic = tables.Traffic(
            **{name: np.zeros((num_envs, *shape), kind) for name, (shape, kind) in shapes.items()}
        )
        self.traffic.lights[:, : tables.LETTERS] = np.arange(tables.LETTERS)
        self.chosen = np.zeros(0, np.uint32)
        self._make_room(0)
        self.reset(np.arange(num_envs), self.seeds)

    def reset(self, rows: np.ndarray, seeds: np.ndarray) -> None:
        self.seeds[rows] = self.traffic.streams[rows] = seeds
        for name in ("counts", "used", "queues", "occupied", "entrances", "speeds", "trips"):
            getattr(self.traffic, name).reshape(len(self.seeds), -1).view(np.uint8)[rows] = 0
        for row in rows:
            count = self._draw(row)
            self._make_room(int(np.searchsorted(self.traffic.departures["due"][row, :count], self.timing[0])))

    def _draw(self, row: int) -> int:
        model = self.model
        facts = (model.sources, model.choices, model.city.trips, model.city.types, model.scale)
        while True:
            departures = self.traffic.departures[row]
            count = draw_departures(*facts, self.seeds[row], self.drawn_seconds, departures)
            if count <= len(departures):
                return count
            if count > MAX_VEHICLES:
                too_large(f"{MAX_VEHICLES:,} vehicles in an episode")
            self._widen("departures", count + count // 8)

    def _draw_further(self) -> None:
        self.drawn_seconds *= 2
        lines = self.traffic.departures.copy()
        for row, due in enumerate(self.traffic.counts["due"]):
            self._draw(row)
            self.traffic.departures[row, : due + 1] = lines[row, : due + 1]

    def _make_room(self, cars: int) -> None:
        if cars >= len(self.chosen):
            words = cars // 32 + 1
            self._widen("cars", (1 + words * WORD_BLOCKS) * BLOCK_SIZE)
            self._widen("used", words)
            self.chosen = np.zeros(64 * words, np.uint32)

    @staticmethod
    def _check_size(size: int) -> None:
        if size > MAX_BYTES:
            too_large(f"{MAX_BYTES // 2**30} GB for all its envs, and these need {size / 2**30:,.0f}")

    def _widen(self, name: str, width: int) -> None:
        old = getattr(self.traffic, name)
        self._check_size(len(old) * width * old.itemsize)
        new = np.zeros((len(old), width), old.dtype)
        new[:, : old.shape[1]] = old
        self.traffic = self.traffic._replace(**{name: new})

    def advance(self, lights: np.ndarray, modes: np.ndarray, readings: Readings) -> None:
        if self.model.unmodelled_programs and (modes != CONTROLLED).any():
            signal, what = next(iter(self.model.unmodelled_programs.items()))
            refuse(what, f"the signal {signal!r}")
        if self.latest + 2 * self.timing[0] >= self.drawn_seconds:
            self.latest = int(self.traffic.counts["clock"].max())
            if self.latest + 2 * self.timing[0] >= self.drawn_seconds:
                self._draw_further()
        self.latest += self.timing[0]
        self._make_room(advance(self.model.city, self.traffic, lights, modes, self.timing, readings, self.chosen))

    def trips(self) -> np.ndarray:
        trips = self.traffic.trips.copy()
        trips[:, TRIP_SECONDS] += trips[:, DRIVING] * self.traffic.counts["clock"][:, None]
        return trips

    def picture(self, row: int) -> tuple[list[tuple[str, float, float, int]], bytes]:
        traffic, blocks = self.traffic, self.traffic.counts["words"][row] * WORD_BLOCKS
        cars = (np.arange(1, blocks + 1)[:, None] * BLOCK_SIZE + np.arange(BLOCK)).ravel()
        fields, ids = traffic.cars[row], traffic.cars[row].view(np.uint32)
        cars = cars[ids[cars + tables.ON] > 0]
        lanes = [self.model.lane_ids[lane] for lane in self.model.city.nodes["lane"][ids[cars + tables.ON]]]
        facts = (fields[cars + tables.POSITION], fields[cars + tables.SPEED], ids[cars + tables.KIND])
        shown = traffic.lights[row, tables.LETTERS : tables.LETTERS + self.links].tobytes()
        return list(zip(lanes, *(fact.tolist() for fact in facts), strict=True)), shown

    def close(self) -> None:
        pass
