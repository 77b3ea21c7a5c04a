"""A network's physics on SUMO."""

import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from fair_envs.envs.traffic.network.layout import Layout
from fair_envs.envs.traffic.network.physics import ACTUATED, CONTROLLED, HALTED, Readings, Waits, see
from fair_envs.envs.traffic.network.scenario import Scenario
from fair_envs.envs.traffic.sumo_pool import PARALLEL_EPISODES, SumoPool, start_worker
from fair_envs.support.jit import kernel
from fair_envs.support.worker import Worker

_SESSION = Path(__file__).with_name("session.py")


class LostVehicleWarning(UserWarning):
    """SUMO has dropped a vehicle, whose waiting is then in nobody's reward."""


class Sumo:
    max_parallel = PARALLEL_EPISODES
    approximations: Sequence[str] = ()

    def __init__(
        self, num_envs: int, scenario: Scenario, layout: Layout, step_seconds: int, output_dir: Path | None
    ) -> None:
        start = partial(_start, scenario, layout, step_seconds, output_dir)
        self.pool = SumoPool(num_envs, start, "finish" if output_dir else None)
        self.rows, self.sees_movements, self.kinds = range(num_envs), layout.sees_movements, layout.kind_count

    def reset(self, rows: np.ndarray, seeds: np.ndarray) -> None:
        self.pool.reset(rows, seeds)

    def advance(self, lights: np.ndarray, modes: np.ndarray, readings: Readings) -> None:
        calls = [
            ("advance", lights[row].tobytes() if mode == CONTROLLED else b"", mode == ACTUATED)
            for row, mode in enumerate(modes.tolist())
        ]
        readings.seen.fill(0)  # The others are overwritten whole.
        for row, (numbers, programs, losses) in enumerate(self.pool.run(self.rows, calls)):
            _unpack(np.frombuffer(numbers), row, self.sees_movements, *readings)
            if programs:
                lights[row].flat = np.frombuffer(programs, np.uint8)
            for loss in losses:
                warnings.warn(f"SUMO: {loss}", LostVehicleWarning, stacklevel=1)

    def trips(self) -> np.ndarray:
        return np.array([self.pool.worker(row).call("trips") for row in self.rows], float)

    def waits(self, row: int) -> Waits:
        trips, cells, seconds = np.reshape(self.pool.worker(row).call("waits"), (-1, 3)).T
        targets, kinds = np.divmod(cells.astype(int), self.kinds)
        return Waits(trips.astype(int), targets, kinds, seconds)

    def stands(self, row: int) -> np.ndarray:
        return np.array(self.pool.worker(row).call("stands"), float)

    def picture(self, row: int) -> tuple[list[tuple[str, float, float, int]], bytes]:
        return self.pool.worker(row).call("picture")

    def close(self) -> None:
        self.pool.close()


def _start(scenario: Scenario, layout: Layout, step_seconds: int, output_dir: Path | None) -> Worker:
    if output_dir:
        return start_worker(_SESSION, "RecordingSession", scenario, output_dir, layout, step_seconds)
    facts = scenario.reroutes, scenario.has_pedestrians
    return start_worker(_SESSION, "NetworkSession", scenario.arguments, layout, step_seconds, *facts)


@kernel
def _unpack(
    numbers: np.ndarray,
    row: int,
    sees_movements: bool,
    sums: np.ndarray,
    seen: np.ndarray,
    lanes: np.ndarray,
    halted: np.ndarray,
    pedestrians: np.ndarray,
) -> None:
    start, kinds = 0, sums.shape[3]
    for part in (sums[row].reshape(-1), halted[row], lanes[row].reshape(-1), pedestrians[row].reshape(-1)):
        for index in range(len(part)):
            part[index] = numbers[start + index]
        start += len(part)
    if sees_movements:
        for car in range(start, len(numbers), 4):
            target, kind = divmod(int(numbers[car]), kinds)
            see(seen[row], target, kind, numbers[car + 1] > 0, numbers[car + 2], numbers[car + 3])
    else:
        for cell in range(len(numbers) - start):
            seen[row, HALTED, cell // kinds, cell % kinds] = numbers[start + cell]
