"""The two observations of a network. Each signal has a block of columns, which starts with its phase, one-hot."""

from abc import ABC, abstractmethod

import numpy as np

from fair_envs.envs.traffic.junction.scenario import CAR_SCALE, WAIT_SCALE
from fair_envs.envs.traffic.network.layout import Layout
from fair_envs.envs.traffic.network.physics import FAR, HALTED, LONGEST, LONGEST_STAND, NEAR, STANDING, Readings
from fair_envs.envs.traffic.network.signals import Signals
from fair_envs.support.jit import inline
from fair_envs.support.threads import row_kernel

SECONDS_SCALE = 10.0
_LOGARITHMS = np.log1p(np.arange(1024) / np.array([[1], [SECONDS_SCALE]])).astype(np.float32)
_COUNT, _SECONDS = range(2)


class Observation(ABC):
    """`columns[k]` is a table of columns, with a row for each measure and the signals' parts side by side.

    Where pedestrians are users, a block ends with those who stand at each crossing, and their longest waits.
    """

    def __init__(self, layout: Layout, shapes: list[list[tuple[int, int]]]) -> None:
        """`shapes` has, for each signal, the (measures, parts) of each table."""
        starts, tables = [0], []
        crossings = [signal.crossing_lights * layout.counts_pedestrians for signal in layout.controlled]
        for signal, own, lights in zip(layout.controlled, shapes, crossings, strict=True):
            own = [*own, (2, len(lights))]
            ends = starts[-1] + len(signal.greens) + np.cumsum([0, *(rows * parts for rows, parts in own)])
            tables.append([np.arange(*ends[k : k + 2]).reshape(shape) for k, shape in enumerate(own)])
            starts.append(ends[-1])
        self.starts = np.array(starts)
        *self.columns, self.crossing_columns = [np.hstack(parts) for parts in zip(*tables, strict=True)]
        self.crossings = [
            start + light for start, lights in zip(layout.link_starts, crossings, strict=False) for light in lights
        ]

    def write(self, readings: Readings, signals: Signals, observations: np.ndarray) -> None:
        self.write_vehicles(readings, signals, observations)
        if self.crossings:
            seen = readings.pedestrians[:, :, self.crossings]
            observations[:, self.crossing_columns[0]] = np.log1p(seen[:, STANDING])
            observations[:, self.crossing_columns[1]] = np.log1p(seen[:, LONGEST_STAND] / SECONDS_SCALE)

    @abstractmethod
    def write_vehicles(self, readings: Readings, signals: Signals, observations: np.ndarray) -> None: ...


class LaneObservation(Observation):
    """The lanes' cars, halted cars and waiting seconds; then the cars that wait for each approach."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout, [[(3, len(one.lanes)), (1, len(one.approaches))] for one in layout.controlled])
        self.target_columns = self.columns[1][0, layout.target_approaches[:-1]]

    def write_vehicles(self, readings: Readings, signals: Signals, observations: np.ndarray) -> None:
        tables = self.starts, self.columns[0], self.columns[1][0], self.target_columns
        signals.rows.run(_write_lanes, readings.lanes, readings.seen, signals.phases, *tables, observations)


class MovementObservation(Observation):
    """The phase's age; then each movement's halted, near and far cars and longest wait; then the counts by user."""

    def __init__(self, layout: Layout) -> None:
        measures = 4 + 3 * (layout.kind_count - 1)
        super().__init__(layout, [[(1, 1), (measures, len(one.movements))] for one in layout.controlled])

    def write_vehicles(self, readings: Readings, signals: Signals, observations: np.ndarray) -> None:
        tables = self.starts, *self.columns, _LOGARITHMS
        signals.rows.run(_write_movements, readings.seen, signals.phases, signals.held, *tables, observations)


@inline
def _start_row(observed: np.ndarray, phases: np.ndarray, starts: np.ndarray) -> None:
    for column in range(len(observed)):
        observed[column] = 0
    for signal in range(len(phases)):
        if phases[signal] >= 0:
            observed[starts[signal] + phases[signal]] = 1


@row_kernel
def _write_lanes(
    row: int,
    lanes: np.ndarray,
    seen: np.ndarray,
    phases: np.ndarray,
    starts: np.ndarray,
    lane_columns: np.ndarray,
    approach_columns: np.ndarray,
    target_columns: np.ndarray,
    observations: np.ndarray,
) -> None:
    observed = observations[row]
    _start_row(observed, phases[row], starts)
    for measure, scale in enumerate((CAR_SCALE, CAR_SCALE, WAIT_SCALE)):
        for lane in range(lane_columns.shape[1]):
            observed[lane_columns[measure, lane]] = lanes[row, measure, lane] / scale
    for target in range(len(target_columns)):
        for kind in range(seen.shape[3]):
            observed[target_columns[target]] += seen[row, HALTED, target, kind]
    for column in approach_columns:
        observed[column] /= CAR_SCALE


@inline
def _logarithm(table: np.ndarray, unit: int, value: float) -> np.float32:
    if value < table.shape[1]:
        return table[unit, np.uint64(value)]
    return np.float32(np.log1p(value / (SECONDS_SCALE if unit == _SECONDS else 1)))


@row_kernel
def _write_movements(
    row: int,
    seen: np.ndarray,
    phases: np.ndarray,
    held: np.ndarray,
    starts: np.ndarray,
    age_columns: np.ndarray,
    columns: np.ndarray,
    table: np.ndarray,
    observations: np.ndarray,
) -> None:
    kinds = seen.shape[3]
    observed, counts = observations[row], seen[row]
    _start_row(observed, phases[row], starts)
    for signal in range(held.shape[1]):
        observed[age_columns[0, signal]] = _logarithm(table, _SECONDS, max(held[row, signal], 0))
    for movement in range(columns.shape[1]):
        halted = near = far = longest = 0.0
        for kind in range(kinds):
            halted += counts[HALTED, movement, kind]
            near += counts[NEAR, movement, kind]
            far += counts[FAR, movement, kind]
            longest = max(longest, counts[LONGEST, movement, kind])
        if halted + near + far > 0:
            observed[columns[HALTED, movement]] = _logarithm(table, _COUNT, halted)
            observed[columns[NEAR, movement]] = _logarithm(table, _COUNT, near)
            observed[columns[FAR, movement]] = _logarithm(table, _COUNT, far)
            observed[columns[LONGEST, movement]] = _logarithm(table, _SECONDS, longest)
            for kind in range(kinds - 1):
                for measure in (HALTED, NEAR, FAR):
                    count = counts[measure, movement, kind]
                    observed[columns[4 + 3 * kind + measure, movement]] = _logarithm(table, _COUNT, count)
