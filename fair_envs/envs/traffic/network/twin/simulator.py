"""The twin as a network's `Physics`."""

import warnings
from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np

from fair_envs.core.registration import MAX_BYTES
from fair_envs.envs.traffic.network.layout import Layout
from fair_envs.envs.traffic.network.physics import CONTROLLED, DRIVING, TRIP_SECONDS, Readings, Waits
from fair_envs.envs.traffic.network.scenario import Scenario
from fair_envs.envs.traffic.network.sumo import LostVehicleWarning
from fair_envs.envs.traffic.network.twin import tables
from fair_envs.envs.traffic.network.twin.city import read_model
from fair_envs.envs.traffic.network.twin.departures import draw_departures
from fair_envs.envs.traffic.network.twin.limits import MAX_VEHICLES, refuse, too_large
from fair_envs.envs.traffic.network.twin.routing import SAMPLES
from fair_envs.envs.traffic.network.twin.stepping import advance
from fair_envs.envs.traffic.network.twin.tables import BLOCK, BLOCK_SIZE, WORD_BLOCKS
from fair_envs.support.threads import Rows


class Twin:
    max_parallel = 64

    def __init__(self, rows: Rows, scenario: Scenario, layout: Layout, step_seconds: int, approximate: bool) -> None:
        self.rows, num_envs = rows, rows.count
        self.model = model = read_model(scenario, layout)
        if model.unmodelled and not approximate:
            refuse([*model.unmodelled, *model.unmodelled_programs])
        if model.left_out:
            warnings.warn(
                f"the twin leaves out vehicles that have no valid route, such as {model.left_out[0]}",
                LostVehicleWarning,
                stacklevel=1,
            )
        self.approximations: Sequence[str] = [*model.unmodelled, *model.unmodelled_programs] if approximate else []
        self.step_seconds, self.links = step_seconds, int(layout.link_starts[-1])
        self.drawn_seconds = scenario.end - scenario.begin + 4 * step_seconds
        """How far into the episode departures are drawn. Stepping further draws more."""
        self.latest = 0
        """An upper bound on the rows' clocks, which saves reading them at each step."""
        self.spells = 0
        """An upper bound on any row's ended spells of waiting, up to the end of the next step."""
        self.seeds = np.zeros(num_envs, np.uint64)
        city, entrances = model.city, int(model.city.routes["entrance"].max(initial=0)) + 1
        shapes: dict[str, tuple[tuple[int, ...], Any]] = {
            "counts": ((), tables.COUNTS),
            "streams": ((), np.uint64),
            "cars": ((0,), np.float32),
            "used": ((0,), np.uint64),
            "chosen": ((0,), np.uint32),
            "queues": ((len(city.lanes),), tables.QUEUE),
            "occupied": ((model.junctions,), np.uint64),
            "departures": ((len(model.sources) + 2,), tables.DEPARTURE),
            "entrances": ((entrances,), tables.ENTRANCE),
            "backlog": ((entrances,), np.uint32),
            "signals": ((len(city.programs),), tables.SIGNAL),
            "lights": ((model.lights,), np.uint8),
            "speeds": ((SAMPLES + 2, len(city.edge_lanes)), np.float32),
            "trips": ((4, layout.kind_count), np.float64),
            "spells": ((0,), tables.ENDED_SPELL),
            "person_departures": ((len(model.people) + 2,), tables.DEPARTURE),
            "pedestrians": ((len(model.people) + 2,), tables.PEDESTRIAN),
            "walking": ((len(model.people) + 2,), np.uint32),
        }
        self._check_size(num_envs * sum(prod(shape) * np.dtype(kind).itemsize for shape, kind in shapes.values()))
        self.traffic = tables.Traffic(
            **{name: np.zeros((num_envs, *shape), kind) for name, (shape, kind) in shapes.items()}
        )
        self.traffic.lights[:, : tables.LETTERS] = np.arange(tables.LETTERS)
        self.needs_room = np.zeros(1, bool)
        self._make_room(0)
        self.reset(np.arange(num_envs), self.seeds)

    def reset(self, rows: np.ndarray, seeds: np.ndarray) -> None:
        self.seeds[rows] = self.traffic.streams[rows] = seeds
        for name in ("counts", "used", "queues", "occupied", "entrances", "speeds", "trips"):
            getattr(self.traffic, name).reshape(len(self.seeds), -1).view(np.uint8)[rows] = 0
        for row in rows:
            count = self._draw(row)
            self._make_room(int(np.searchsorted(self.traffic.departures["due"][row, :count], self.step_seconds)))

    def _draw(self, row: int) -> int:
        """Draw a row's pedestrians and vehicles. Return how many entries the vehicles take."""
        self._draw_from(self.model.people, ~self.seeds[row], row, "person_departures", "pedestrians", "walking")
        return self._draw_from(self.model.sources, self.seeds[row], row, "departures")

    def _draw_from(self, sources: np.ndarray, seed: int, row: int, *names: str) -> int:
        """Draw into a row of the first array named. If it is too narrow, all the named arrays are widened."""
        model = self.model
        facts = (sources, model.choices, model.city.trips, model.city.types, model.scale)
        while True:
            departures = getattr(self.traffic, names[0])[row]
            count = draw_departures(*facts, seed, self.drawn_seconds, departures)
            if count <= len(departures):
                return count
            if count > MAX_VEHICLES:
                too_large(f"{MAX_VEHICLES:,} vehicles or pedestrians in an episode")
            for name in names:
                self._widen(name, count + count // 8)

    def _draw_further(self) -> None:
        self.drawn_seconds *= 2
        lines = self.traffic.departures.copy()
        for row, due in enumerate(self.traffic.counts["due"]):
            self._draw(row)
            self.traffic.departures[row, : due + 1] = lines[row, : due + 1]

    def _make_room(self, cars: int) -> None:
        if cars >= self.traffic.chosen.shape[1]:
            words = cars // 32 + 1
            self._widen("cars", (1 + words * WORD_BLOCKS) * BLOCK_SIZE)
            self._widen("used", words)
            self._widen("chosen", 64 * words)
        # A spell takes a second, so a car ends at most one in each.
        most = self.traffic.chosen.shape[1] * self.step_seconds
        self.spells += most
        if self.spells > self.traffic.spells.shape[1]:
            self.spells = int(self.traffic.counts["spells"].max()) + most
            if self.spells > self.traffic.spells.shape[1]:
                self._widen("spells", 3 * self.spells)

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
        if self.model.unmodelled_programs and not self.approximations and (modes != CONTROLLED).any():
            refuse(self.model.unmodelled_programs)
        if self.latest + 2 * self.step_seconds >= self.drawn_seconds:
            self.latest = int(self.traffic.counts["clock"].max())
            if self.latest + 2 * self.step_seconds >= self.drawn_seconds:
                self._draw_further()
        self.latest += self.step_seconds
        self.needs_room[0] = False
        # Numba finds the type of a plain tuple faster than that of a named one.
        self.rows.run(advance, (*self.model.city,), (*self.traffic,), lights, modes, (*readings,), self.needs_room)
        self._make_room(int(self.traffic.counts["most_cars"].max()) if self.needs_room[0] else 0)

    def trips(self) -> np.ndarray:
        trips = self.traffic.trips.copy()
        trips[:, TRIP_SECONDS] += trips[:, DRIVING] * self.traffic.counts["clock"][:, None]
        return trips

    def _cars(self, row: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The cars that a row has in use, and its fields as floats and as whole numbers."""
        blocks, fields = self.traffic.counts["words"][row] * WORD_BLOCKS, self.traffic.cars[row]
        cars = (np.arange(1, blocks + 1)[:, None] * BLOCK_SIZE + np.arange(BLOCK)).ravel()
        ids = fields.view(np.uint32)
        return cars[ids[cars + tables.ON] > 0], fields, ids

    def waits(self, row: int) -> Waits:
        city, traffic, counts = self.model.city, self.traffic, self.traffic.counts[row]
        ended, departures = traffic.spells[row, : counts["spells"]], traffic.departures[row, : counts["due"] + 1]
        cars, _, ids = self._cars(row)
        nodes = city.routes["node"][departures["route"]]  # Where those outside will start.
        nodes[ids[cars + tables.SERIAL]] = ids[cars + tables.ON]
        trips = np.flatnonzero(departures["spell"])
        return Waits(
            np.r_[ended["trip"], trips],
            np.r_[ended["target"], city.nodes["target"][nodes[trips]]].astype(int),
            np.r_[ended["kind"], city.trips["kind"][departures["trip"][trips]]].astype(int),
            np.r_[ended["seconds"], departures["spell"][trips]].astype(float),
        )

    def stands(self, row: int) -> np.ndarray:
        return self.traffic.pedestrians["stood"][row, 1 : self.traffic.counts["set_out"][row] + 1].astype(float)

    def picture(self, row: int) -> tuple[list[tuple[str, float, float, int]], bytes]:
        traffic, city, (cars, fields, ids) = self.traffic, self.model.city, self._cars(row)
        parks = city.stops["parks"][city.nodes["stop"][ids[cars + tables.ON]]]
        cars = cars[parks * fields[cars + tables.DWELL] == 0]
        lanes = [self.model.lane_ids[lane] for lane in self.model.city.nodes["lane"][ids[cars + tables.ON]]]
        facts = (fields[cars + tables.POSITION], fields[cars + tables.SPEED], ids[cars + tables.KIND])
        shown = traffic.lights[row, tables.LETTERS : tables.LETTERS + self.links].tobytes()
        return list(zip(lanes, *(fact.tolist() for fact in facts), strict=True)), shown

    def close(self) -> None:
        pass
