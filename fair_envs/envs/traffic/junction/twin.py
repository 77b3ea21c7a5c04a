"""A compiled twin of the built-in junction: Krauss car following in one-second steps.

One row's cars sit in a flat float32 array of fields. Within a field, index `8 * place + lane` is the
lane's car at that place from the front, so a car's leader is always 8 entries earlier and one loop
without branches moves every car with vector instructions. Place 0 holds a leader that is far away.
"""

import numpy as np

from fair_envs.core.streams import next_bits, uniform
from fair_envs.envs.traffic.driving import FAR, MARGIN, ONE, ZERO, covered, dawdled, f32, noise, speed_covering
from fair_envs.envs.traffic.junction import scenario
from fair_envs.envs.traffic.junction.arrivals import ARRIVED, INSIDE, Entrances, car_at, draw_arrivals
from fair_envs.envs.traffic.junction.scenario import LANES, PHASES
from fair_envs.support.jit import inline
from fair_envs.support.threads import Rows, row_kernel

LENGTH, MIN_GAP, ACCELERATION, BRAKING, DAWDLING = f32(5), f32(2.5), f32(2.6), f32(4.5), f32(0.5)
STOP_LINE, STOP_SHORT, HALTING = f32(scenario.APPROACH_LENGTH), f32(1), f32(0.1)

_PLACES = 48
_FIELD = _PLACES * LANES
# The first six fields move up with a car, and the last two stay with the place. An empty place's POSITION is FAR.
POSITION, SPEED, TOP_SPEED, TURN_SPEED, TURN_END, WAITED, NEXT_SPEED, HALTS = (n * _FIELD for n in range(8))
_VECTOR = 16


class Twin:
    max_parallel = 256

    def __init__(self, rows: Rows, step_seconds: int, yellow_seconds: int) -> None:
        self.rows, self.step_seconds, self.yellow_seconds, num_envs = rows, step_seconds, yellow_seconds, rows.count
        self.roads = np.zeros((num_envs, HALTS + _FIELD), f32)
        self.lengths = np.zeros((num_envs, LANES), np.int64)
        self.streams = np.zeros(num_envs, np.uint64)

    def reset(self, rows: np.ndarray, seeds: np.ndarray) -> None:
        self.roads[rows] = 0
        self.roads[rows, :_FIELD] = FAR
        self.lengths[rows] = 0
        self.streams[rows] = seeds

    def advance(
        self, old: np.ndarray, new: np.ndarray, clocks: np.ndarray, entrances: Entrances, readings: np.ndarray
    ) -> None:
        self.rows.run(
            _advance,
            self.roads,
            self.lengths,
            self.streams,
            old,
            new,
            clocks,
            entrances.counts,
            entrances.cars,
            entrances.demand,
            self.step_seconds,
            self.yellow_seconds,
            readings,
        )

    def cars(self, row: int) -> list[tuple[int, int, float, float]]:
        road, ends = self.roads[row], STOP_LINE + np.array(scenario.TURN_LENGTHS)
        return [
            (car % LANES, int(np.abs(ends - road[TURN_END + car]).argmin()), road[POSITION + car], road[SPEED + car])
            for car in np.flatnonzero(road[:_FIELD] < FAR).tolist()
        ]

    def close(self) -> None:
        pass


@inline
def _braking_distance(speed: f32) -> f32:
    """No car here brakes for more than four seconds, and trying each is quicker than finding the right one."""
    short = max(ZERO, max(covered(speed, BRAKING, ONE), covered(speed, BRAKING, f32(2))))
    return max(short, max(covered(speed, BRAKING, f32(3)), covered(speed, BRAKING, f32(4))))


@inline
def _covering(metres: f32, seconds: int) -> f32:
    return speed_covering(metres, BRAKING, f32(seconds), ONE)


@inline
def _stopping_speed(room: f32) -> f32:
    """The highest speed for this second after which the car can stop within `room`."""
    room -= MARGIN
    slow = min(room, min(_covering(room, 1), _covering(room, 2)))
    return max(ZERO, min(slow, min(_covering(room, 3), _covering(room, 4))))


@inline
def _approach_speed(distance: f32, limit: f32) -> f32:
    """The highest speed from which the car is down to `limit` by the second it covers `distance`."""
    one = min(limit + BRAKING, distance)
    two = min(limit + f32(2) * BRAKING, _covering(distance, 1))
    three = min(limit + f32(3) * BRAKING, _covering(distance, 2))
    return max(max(limit, one), max(two, three))


@inline
def _drive(road: np.ndarray, span: int, green: int, yellow: int, salt: int) -> None:
    """One second for the first `span` cars. `green` and `yellow` are phases, or -1."""
    for leader in range(span):
        car = leader + LANES
        position, speed, turn_end = road[POSITION + car], road[SPEED + car], road[TURN_END + car]
        rear = road[POSITION + leader] - LENGTH
        turned_off = (road[TURN_END + leader] != turn_end) & (rear > STOP_LINE + LENGTH)
        room = rear - MIN_GAP - position + _braking_distance(road[SPEED + leader])
        room = FAR if turned_off else room

        distance, braking = STOP_LINE - position, _braking_distance(speed)
        phase = np.int32(leader & (PHASES - 1))
        goes = (phase == np.int32(green)) | ((phase == np.int32(yellow)) & (distance < braking)) | (distance < ZERO)
        room = room if goes else min(room, max(distance - STOP_SHORT, min(braking, distance)))

        allowed = _approach_speed(distance, road[TURN_SPEED + car]) if position <= turn_end else FAR
        wanted = min(min(speed + ACCELERATION, road[TOP_SPEED + car]), max(allowed, speed - BRAKING))
        wanted = min(wanted, _stopping_speed(room))
        road[NEXT_SPEED + car] = dawdled(wanted, speed, ACCELERATION, BRAKING, DAWDLING, noise(salt + leader))
    # Only now do cars move: each must react to where its leader was, not to where it will be.
    for leader in range(span):
        car = leader + LANES
        speed = road[NEXT_SPEED + car]
        halted = ONE if (speed < HALTING) & (road[POSITION + car] <= STOP_LINE) else ZERO
        road[SPEED + car] = speed
        road[POSITION + car] += speed
        road[WAITED + car] = halted * (road[WAITED + car] + ONE)
        road[HALTS + car] += halted


@inline
def _leave(road: np.ndarray, lane: int, length: int) -> None:
    for car in range(LANES + lane, LANES * (length + 1), LANES):
        for field in (POSITION, SPEED, TOP_SPEED, TURN_SPEED, TURN_END, WAITED):
            road[np.uint64(field + car)] = road[np.uint64(field + car + LANES)]


@inline
def _enter(road: np.ndarray, last: int, turn: int, streams: np.ndarray, row: int) -> bool:
    """Put a car behind the lane's last one at the highest safe speed, if there is room."""
    gap = road[POSITION + last] - LENGTH - MIN_GAP - f32(scenario.ENTRY_POSITION)
    if gap < 0:
        return False
    normal = np.sqrt(f32(-2) * np.log(f32(1 - uniform(streams, row)))) * np.cos(f32(2 * np.pi * uniform(streams, row)))
    factor, car = 1 + 0.1 * normal, last + LANES
    road[POSITION + car] = scenario.ENTRY_POSITION
    road[TOP_SPEED + car] = scenario.SPEED_LIMIT * factor
    road[TURN_SPEED + car] = scenario.TURN_SPEEDS[turn] * factor
    road[TURN_END + car] = STOP_LINE + scenario.TURN_LENGTHS[turn]
    road[SPEED + car] = min(road[TOP_SPEED + car], _stopping_speed(gap + _braking_distance(road[SPEED + last])))
    road[HALTS + car] += road[SPEED + car] < HALTING
    return True


@row_kernel
def _advance(
    row: int,
    roads: np.ndarray,
    lengths: np.ndarray,
    streams: np.ndarray,
    old: np.ndarray,
    new: np.ndarray,
    clocks: np.ndarray,
    counts: np.ndarray,
    cars: np.ndarray,
    demand: tuple,
    seconds: int,
    yellow_seconds: int,
    readings: np.ndarray,
) -> None:
    draw_arrivals(row, counts, cars, demand, clocks, seconds)
    road, length, reading, deepest = roads[row], lengths[row], readings[row], 0
    reading[:] = 0
    for second in range(seconds):
        depth = 0
        for lane in range(LANES):
            depth = max(depth, length[lane])
        deepest = max(deepest, depth + 1)
        changing = old[row] != new[row] and second < yellow_seconds
        span = (depth * LANES + _VECTOR - 1) // _VECTOR * _VECTOR
        salt = np.int64(next_bits(streams, row) >> np.uint64(32))
        _drive(road, span, -1 if changing else new[row], old[row] if changing else -1, salt)
        for lane in range(LANES):
            first = LANES + lane
            if (length[lane] > 0) & (road[POSITION + first] > road[TURN_END + first] + scenario.EXIT_LENGTH):
                _leave(road, lane, length[lane])
                length[lane] -= 1
            number = counts[row, INSIDE, lane] + int(reading[scenario.ENTERED, lane])
            arrival, turn = car_at(cars, row, lane, number)
            is_due = (number < counts[row, ARRIVED, lane]) & (arrival <= clocks[row] + second)
            if is_due and _enter(road, LANES * length[lane] + lane, turn, streams, row):
                length[lane] += 1
                reading[scenario.ENTERED, lane] += 1
                reading[scenario.ENTERED_SECONDS, lane] += seconds - second
    for lane in range(LANES):
        halts, present, queue, waited = ZERO, ZERO, ZERO, ZERO
        for place in range(deepest):
            car = LANES * (place + 1) + lane
            approaching = ONE if road[POSITION + car] <= STOP_LINE else ZERO
            halts, waited, present = halts + road[HALTS + car], waited + road[WAITED + car], present + approaching
            queue += approaching if road[SPEED + car] < HALTING else ZERO
            road[HALTS + car] = ZERO
        reading[scenario.HALTED_SECONDS, lane], reading[scenario.CARS, lane] = halts, present
        reading[scenario.QUEUE, lane], reading[scenario.WAIT, lane] = queue, waited
