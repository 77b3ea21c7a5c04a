"""The kernel that advances every env by a step, second by second, and takes its readings."""

import numpy as np

from fair_envs.core.streams import next_bits
from fair_envs.envs.traffic.driving import FAR, ONE, ZERO, approach_speed, dawdled, f32, noise, safe_speed
from fair_envs.envs.traffic.network.physics import (
    ACTUATED,
    CONTROLLED,
    DRIVING,
    FINISHED,
    JOINED,
    LOST,
    OUTSIDE,
    TRIP_SECONDS,
    WAITED,
    Readings,
    see,
)
from fair_envs.envs.traffic.network.twin.blocks import (
    EXISTS,
    HAS_CROSSED,
    IS_NEAR_THE_END,
    REVIEWS,
    SLEEPS,
    choose,
    spare_car,
    toggle,
    vacate,
)
from fair_envs.envs.traffic.network.twin.departures import choose_lane, insert
from fair_envs.envs.traffic.network.twin.junctions import ASLEEP, HALTING, RED, look_ahead, serve_stop
from fair_envs.envs.traffic.network.twin.lane_changes import review_lane
from fair_envs.envs.traffic.network.twin.lanes import join, leave, note_speed, rear, routine
from fair_envs.envs.traffic.network.twin.programs import run_programs
from fair_envs.envs.traffic.network.twin.routing import SAMPLE_SECONDS, quickest_route, sample_speeds
from fair_envs.envs.traffic.network.twin.tables import (
    ACCELERATION,
    AHEAD,
    ALERT_AT,
    ARRIVAL,
    BLOCK,
    BLOCK_SIZE,
    BRAKING,
    CAP,
    CLEAR,
    DAWDLING,
    DWELL,
    END,
    ENTERED,
    FREE_SPEED,
    HALTS,
    HORIZON,
    KIND,
    LETTERS,
    LOSS,
    MIN_GAP,
    ODOMETER,
    ON,
    PACE,
    PLANNED,
    POSITION,
    REACTION,
    ROOM,
    SERIAL,
    SLOW_AT,
    SLOW_TO,
    SPEED,
    STOP_IN,
    TOP_SPEED,
    WAIT,
    City,
    Road,
    Traffic,
)
from fair_envs.support.jit import lean_kernel

_QUEUE_JUMPERS = 8
"""How far down a line of waiting vehicles one may be and still take a lane that those before it pass over."""


@lean_kernel
def advance(
    city: City,
    traffic: Traffic,
    lights: np.ndarray,
    modes: np.ndarray,
    timing: tuple[int, int, int],
    readings: Readings,
    chosen: np.ndarray,
) -> int:
    """Return the most cars that any env can hold by the end of the next step. `chosen` is scratch for lists of cars."""
    seconds, yellow, all_red = timing
    most = 0
    for row in range(len(modes)):
        cars, counts, departures = traffic.cars[row], traffic.counts[row], traffic.departures[row]
        road = Road(cars, cars.view(np.uint32), traffic.queues[row], traffic.occupied[row], traffic.lights[row])
        sums, trips, mode = readings.sums[row], traffic.trips[row], modes[row]
        start = counts.clock
        if start == 0:
            vacate(road, 0)
            cars[POSITION] = cars[CLEAR] = cars[ODOMETER] = FAR
        for second in range(seconds):
            clock, salt = start + second, np.int64(next_bits(traffic.streams, row) >> np.uint64(33))
            is_shown = mode == CONTROLLED and second in (0, yellow, yellow + all_red)
            if is_shown:
                shown = lights[row, (second >= yellow) + (second >= yellow + all_red)]
                for link in range(len(shown)):
                    road.lights[LETTERS + link] = shown[link]
            is_switched = counts.switch < clock + 1
            if is_switched:
                counts.switch = run_programs(
                    city, road, traffic.signals[row], clock, mode != CONTROLLED, mode == ACTUATED
                )
            used, now = traffic.used[row, : counts.words], f32(clock)
            if is_shown | is_switched:
                for car in chosen[: choose(cars, used, SLEEPS, now, chosen)]:
                    is_red = road.lights[city.nodes[road.ids[car + ON]].light] == RED
                    cars[car + ALERT_AT], cars[car + STOP_IN] = (ASLEEP, ZERO) if is_red else (cars[car + END], FAR)
            _find_leaders(road, used)
            for car in chosen[: choose(cars, used, IS_NEAR_THE_END, city.longest_car, chosen)]:
                if len(city.stops) > 1 and city.nodes[road.ids[car + ON]].stop:
                    serve_stop(city, road, car, now, departures[road.ids[car + SERIAL]].due)
                look_ahead(city, road, car, salt)
            _drive(cars, used, salt)
            for car in chosen[: choose(cars, used, HAS_CROSSED, now, chosen)]:
                if _cross(city, road, car, now, sums):
                    kind = road.ids[car + KIND]
                    trips[FINISHED, kind] += 1
                    trips[DRIVING, kind] -= 1
                    trips[TRIP_SECONDS, kind] += clock
                    vacate(road, car)
                    toggle(used, car)
                    counts.finished += 1
            for car in chosen[: choose(cars, used, REVIEWS, now, chosen)]:
                review_lane(city, road, car, now)
            if len(city.paths) and clock % SAMPLE_SECONDS == 0:
                sample_speeds(city, road, chosen[: choose(cars, used, EXISTS, now, chosen)], traffic.speeds[row], clock)
            if departures[counts.due + 1].due <= clock or counts.entrances:
                _line_up(city, traffic, row, clock, sums)
                _let_in(city, traffic, road, row, start, clock, salt, sums)
        counts.clock += seconds
        _read_cars(
            city,
            road,
            chosen[: choose(cars, traffic.used[row, : counts.words], EXISTS, ZERO, chosen)],
            sums,
            readings.seen[row],
            readings.lanes[row],
            readings.halted[row],
        )
        _read_lines(city, traffic, row, start, sums, readings.seen[row])
        coming = counts.due
        while departures[coming + 1].due < counts.clock + seconds:
            coming += 1
        most = max(most, coming - counts.finished)
    return most


@routine
def _find_leaders(road: Road, used: np.ndarray) -> None:
    """Give each car the ROOM behind the leader on its lane."""
    cars, blocks = road.cars, used.view(np.uint16)
    for index in range(len(blocks)):
        if blocks[index]:
            for place in range(BLOCK):
                car = np.uint64((index + 1) * BLOCK_SIZE + place)
                cars[car + np.uint64(ROOM)] = (
                    cars[road.ids[car + np.uint64(AHEAD)] + CLEAR] - cars[car + np.uint64(POSITION)]
                )


@routine
def _drive(cars: np.ndarray, used: np.ndarray, salt: int) -> None:
    """Move every car by one second."""
    blocks = used.view(np.uint16)
    for index in range(len(blocks)):
        if not blocks[index]:
            continue
        start = (index + 1) * BLOCK_SIZE
        block = cars[start:]
        for car in range(BLOCK):
            position, speed, top = block[car + POSITION], block[car + SPEED], block[car + TOP_SPEED]
            acceleration, braking = block[car + ACCELERATION], block[car + BRAKING]
            limit = min(top, approach_speed(block[car + SLOW_AT] - position, block[car + SLOW_TO], braking))
            free = min(speed + acceleration, max(limit, speed - braking))
            free = min(free, safe_speed(block[car + ROOM] - block[car + MIN_GAP], braking, block[car + REACTION]))
            wanted = min(min(free, block[car + CAP]), safe_speed(block[car + STOP_IN], braking, ONE))
            speed = dawdled(wanted, speed, acceleration, braking, block[car + DAWDLING], noise(salt + start + car))
            halted = ONE if speed < HALTING else ZERO
            block[car + FREE_SPEED] = free if block[car + FREE_SPEED] >= 0 else ZERO
            block[car + SPEED], block[car + POSITION] = speed, position + speed
            block[car + STOP_IN], block[car + CAP] = ZERO if block[car + ALERT_AT] == ASLEEP else FAR, FAR
            block[car + ODOMETER] += speed
            block[car + WAIT] = halted * (block[car + WAIT] + ONE)
            block[car + HALTS] += halted
            block[car + PLANNED] += acceleration
            block[car + LOSS] += ONE - speed / top - max(ZERO, top - block[car + PLANNED]) / top
            block[car + PACE] = max(speed, f32(0.9) * block[car + PACE] + f32(0.1) * speed)
            note_speed(block, car)


@routine
def _book(road: Road, car: int, target: int, sums: np.ndarray) -> None:
    cars, kind = road.cars, road.ids[car + KIND]
    sums[WAITED, target, kind] += cars[car + HALTS]
    sums[LOST, target, kind] += cars[car + LOSS]
    cars[car + HALTS] = cars[car + LOSS] = ZERO


@routine
def _cross(city: City, road: Road, car: int, clock: f32, sums: np.ndarray) -> bool:
    """Move a car that has passed its lane's end onto the lane that it has reached. Return whether it has arrived."""
    cars, number = road.cars, road.ids[car + ON]
    node = city.nodes[number]
    leave(city, road, car)
    while cars[car + POSITION] > node.length:
        if node.light == ARRIVAL:
            _book(road, car, node.target, sums)
            return True
        if node.next == 0 or node.stop:
            cars[car + POSITION] = node.length
            break
        cars[car + POSITION] -= node.length
        cars[car + CLEAR] -= node.length
        cars[car + HORIZON] -= node.length
        queue = road.queues[node.lane]
        queue.leaver, queue.leaver_serial = car, road.ids[car + SERIAL]
        queue.left_at = cars[car + ODOMETER] - rear(cars, car)
        number, target = node.next, node.target
        node = city.nodes[number]
        if node.target != target:
            _book(road, car, target, sums)
            sums[JOINED, node.target, road.ids[car + KIND]] += 1
    cars[car + ENTERED] = clock - cars[car + POSITION] / cars[car + SPEED]
    join(city, road, car, number)
    return False


@routine
def _line_up(city: City, traffic: Traffic, row: int, clock: int, sums: np.ndarray) -> None:
    """Put the departures that have fallen due in line, and order the lines by who has waited longest."""
    counts, departures = traffic.counts[row], traffic.departures[row]
    entrances, lined_up = traffic.entrances[row], traffic.lined_up[row]
    while departures[counts.due + 1].due <= clock:
        counts.due += 1
        departure = departures[counts.due]
        trip = city.trips[departure.trip]
        departure.route = quickest_route(city, trip, traffic.speeds[row])
        route = city.routes[departure.route]
        entrance, target = entrances[route.entrance], city.nodes[route.node].target
        if entrance.first:
            departures[entrance.last].after = counts.due
        else:
            entrance.first, lined_up[counts.entrances] = counts.due, route.entrance
            counts.entrances += 1
        entrance.last = counts.due
        traffic.trips[row, OUTSIDE, trip.kind] += 1
        sums[JOINED, target, trip.kind] += 1
        sums[LOST, target, trip.kind] += clock - departure.due
    for index in range(1, counts.entrances):
        while index and entrances[lined_up[index]].first < entrances[lined_up[index - 1]].first:
            lined_up[index], lined_up[index - 1] = lined_up[index - 1], lined_up[index]
            index -= 1


@routine
def _let_in(
    city: City, traffic: Traffic, road: Road, row: int, start: int, clock: int, salt: int, sums: np.ndarray
) -> None:
    """Each lane takes the first vehicle in line that chooses it, if that is safe."""
    counts, departures, lined_up = traffic.counts[row], traffic.departures[row], traffic.lined_up[row]
    remaining = 0
    for line in range(counts.entrances):
        entrance = traffic.entrances[row, lined_up[line]]
        serial, before, tried = entrance.first, np.uint32(0), 0
        for _ in range(_QUEUE_JUMPERS):
            departure = departures[serial]
            trip = city.trips[departure.trip]
            index = choose_lane(city, road, departure, noise(salt - serial))
            car = spare_car(road, counts, traffic.used[row])
            if not tried >> index & 1 and insert(city, road, car, serial, departure, index, salt + 16 * serial):
                toggle(traffic.used[row], car)
                _book_wait(city, departure, start, clock, sums)
                road.cars[car + HALTS] = road.cars[car + SPEED] < HALTING
                traffic.trips[row, OUTSIDE, trip.kind] -= 1
                traffic.trips[row, DRIVING, trip.kind] += 1
                traffic.trips[row, TRIP_SECONDS, trip.kind] -= clock
                departures[before].after = departure.after
                entrance.first = entrance.first if before else departure.after
                entrance.last = entrance.last if departure.after else before
            else:
                before = serial
            tried |= 1 << index
            serial = departure.after
            if not serial or tried == city.routes[departure.route].lanes:
                break
        lined_up[remaining] = lined_up[line]
        remaining += entrance.first != 0
    counts.entrances = remaining


@routine
def _book_wait(city: City, departure: np.record, start: int, clock: int, sums: np.ndarray) -> None:
    """Count the seconds from `start` to `clock` that a vehicle spent outside."""
    trip = city.trips[departure.trip]
    seconds, target = clock - max(start, np.ceil(departure.due)), city.nodes[city.routes[departure.route].node].target
    sums[WAITED, target, trip.kind] += seconds
    sums[LOST, target, trip.kind] += seconds


@routine
def _read_cars(
    city: City,
    road: Road,
    chosen: np.ndarray,
    sums: np.ndarray,
    seen: np.ndarray,
    lanes: np.ndarray,
    halted: np.ndarray,
) -> None:
    cars = road.cars
    for car in chosen:
        node, is_slow, wait = city.nodes[road.ids[car + ON]], cars[car + SPEED] < HALTING, cars[car + WAIT]
        _book(road, car, node.target, sums)
        waits = is_slow & (cars[car + DWELL] == 0)
        see(seen, node.target, road.ids[car + KIND], waits, node.to_signal - cars[car + POSITION], wait)
        lane = city.lanes[node.lane]
        if len(halted):
            halted[max(lane.approach, 0)] += is_slow & (lane.approach >= 0)
        if lanes.shape[1] and lane.observed >= 0:
            lanes[0, lane.observed] += 1
            lanes[1, lane.observed] += is_slow
            lanes[2, lane.observed] += wait


@routine
def _read_lines(city: City, traffic: Traffic, row: int, start: int, sums: np.ndarray, seen: np.ndarray) -> None:
    counts = traffic.counts[row]
    for line in range(counts.entrances):
        serial = traffic.entrances[row, traffic.lined_up[row, line]].first
        while serial:
            departure = traffic.departures[row, serial]
            trip = city.trips[departure.trip]
            _book_wait(city, departure, start, counts.clock, sums)
            see(
                seen,
                city.nodes[city.routes[departure.route].node].target,
                trip.kind,
                True,
                0.0,
                counts.clock - departure.due,
            )
            serial = departure.after
