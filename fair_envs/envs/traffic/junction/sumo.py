"""The built-in junction's physics on SUMO."""

from functools import partial
from pathlib import Path

import numpy as np

from fair_envs.envs.traffic.junction.arrivals import ARRIVED, INSIDE, Entrances, car_at, draw_arrivals
from fair_envs.envs.traffic.junction.scenario import ENTRY_POSITION, LANES, READINGS
from fair_envs.envs.traffic.sumo_pool import FORCED_ARGUMENTS, PARALLEL_EPISODES, SumoPool, start_worker
from fair_envs.support.jit import kernel

NET_FILE = Path(__file__).with_name("net") / "junction.net.xml"
CARS_FILE = NET_FILE.with_name("cars.rou.xml")
_SESSION = Path(__file__).with_name("session.py")


class Sumo:
    max_parallel = PARALLEL_EPISODES

    def __init__(self, num_envs: int, step_seconds: int, yellow_seconds: int) -> None:
        files = ["-n", str(NET_FILE), "-a", str(CARS_FILE), *FORCED_ARGUMENTS]
        self.pool = SumoPool(
            num_envs, partial(start_worker, _SESSION, "JunctionSession", files, step_seconds, yellow_seconds)
        )

    def reset(self, rows: np.ndarray, seeds: np.ndarray) -> None:
        self.pool.reset(rows, seeds)

    def advance(
        self, old: np.ndarray, new: np.ndarray, clocks: np.ndarray, entrances: Entrances, readings: np.ndarray
    ) -> None:
        for row in range(len(new)):
            draw_arrivals(row, entrances.counts, entrances.cars, entrances.demand, clocks, entrances.step_seconds)
        calls = [
            ("advance", phase, _new_cars(entrances.counts, entrances.cars, clocks, row).tobytes())
            for row, phase in enumerate(new.tolist())
        ]
        replies = self.pool.run(range(len(new)), calls)
        readings[:] = np.frombuffer(b"".join(replies)).reshape(-1, READINGS, LANES)

    def cars(self, row: int) -> list[tuple[int, int, float, float]]:
        cars = self.pool.worker(row).call("cars")
        return [(lane, turn, ENTRY_POSITION + driven, speed) for lane, turn, driven, speed in cars]

    def close(self) -> None:
        self.pool.close()


@kernel
def _new_cars(counts: np.ndarray, cars: np.ndarray, clocks: np.ndarray, row: int) -> np.ndarray:
    """The cars that arrive in the coming step, oldest first, as `(4 * second + turn) * 8 + lane`."""
    found = []
    for lane in range(LANES):
        for number in range(counts[row, ARRIVED, lane] - 1, counts[row, INSIDE, lane] - 1, -1):
            second, turn = car_at(cars, row, lane, number)
            if second < clocks[row]:
                break
            found.append((4 * second + turn) * LANES + lane)
    return np.array(found[::-1], np.int64)
