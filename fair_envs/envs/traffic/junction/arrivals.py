"""The cars' random arrivals, and the queues of those that a full lane keeps out. Both simulators share them."""

import numpy as np

from fair_envs.core.streams import next_bits
from fair_envs.envs.traffic.junction.scenario import LANES, LEFT, RIGHT, STRAIGHT
from fair_envs.support.jit import inline, lean_kernel

ARRIVED, INSIDE, ARRIVAL_TIMES = range(3)


class Entrances:
    """A first-in, first-out line of cars at the start of each lane."""

    def __init__(self, streams: np.ndarray, step_seconds: int, block_ends: np.ndarray, chances: np.ndarray) -> None:
        self.step_seconds, num_envs = step_seconds, len(streams)
        self.demand = streams, block_ends, chances
        """What arrivals are drawn from: each row's random stream, and the schedule's tables."""
        self.counts = np.zeros((num_envs, 3, LANES), np.int64)
        """Cars that have arrived, cars that have entered, and the summed arrival times of those between."""
        self.cars = np.zeros((num_envs, LANES, 2 ** (4 * step_seconds).bit_length()), np.int32)
        """A ring buffer of `4 * arrival second + turn`, indexed by a car's number in its lane."""
        self.needs_room = np.zeros(1, bool)
        """Set once a line could outgrow its ring in the next step."""

    def make_room(self) -> None:
        if self.needs_room[0]:
            self.needs_room[0] = False
            # Car n sits at n modulo the size, which two copies of the ring satisfy for twice the size.
            self.cars = np.tile(self.cars, 2)


@inline
def car_at(cars: np.ndarray, row: int, lane: int, number: int) -> tuple[int, int]:
    """The arrival second and the turn of a lane's n-th car."""
    car = cars[row, lane, number & (cars.shape[2] - 1)]
    return car >> 2, car & 3


@inline
def _arrive_if(arrives: bool, turn: int, second: int, counts: np.ndarray, cars: np.ndarray, lane: int) -> None:
    # The free slot is always written, which spares an unpredictable branch.
    cars[lane, counts[ARRIVED, lane] & (cars.shape[1] - 1)] = 4 * second + turn
    counts[ARRIVED, lane] += arrives
    counts[ARRIVAL_TIMES, lane] += arrives * second


@lean_kernel
def draw_arrivals(
    row: int, counts: np.ndarray, cars: np.ndarray, demand: tuple, clocks: np.ndarray, seconds: int
) -> None:
    """One Bernoulli trial for each lane and each second of the coming step. A schedule repeats."""
    streams, block_ends, chances = demand
    block, time_of_day = 0, clocks[row] % block_ends[-1]
    for second in range(clocks[row], clocks[row] + seconds):
        if time_of_day == block_ends[-1]:
            block, time_of_day = 0, 0
        while time_of_day >= block_ends[block]:
            block += 1
        time_of_day += 1
        for approach in range(LANES // 2):
            bits, chance = next_bits(streams, row), chances[block, approach]
            outer, inner = np.uint32(bits) * 2.0**-32, np.uint32(bits >> np.uint64(32)) * 2.0**-32
            turn = RIGHT if outer < chance[RIGHT] else STRAIGHT
            _arrive_if(outer < chance[RIGHT] + chance[STRAIGHT], turn, second, counts[row], cars[row], 2 * approach)
            _arrive_if(inner < chance[LEFT], LEFT, second, counts[row], cars[row], 2 * approach + 1)
