"""The kernel that advances an env by a step, second by second, and takes its readings."""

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
    TRIP_SECONDS,
    WAITED,
    Readings,
    clear,
    see,
)
from fair_envs.envs.traffic.network.twin.blocks import (
    EXISTS,
    HAS_CROSSED,
    IS_NEAR_THE_END,
    REVIEWS,
    SLEEPS,
    choose,
    toggle,
    vacate,
)
from fair_envs.envs.traffic.network.twin.insertion import enqueue_due, insert_due, read_backlog
from fair_envs.envs.traffic.network.twin.junctions import ASLEEP, look_ahead
from fair_envs.envs.traffic.network.twin.lane_changes import review_lane
from fair_envs.envs.traffic.network.twin.lanes import join, leave, note_speed, rear
from fair_envs.envs.traffic.network.twin.pedestrians import read_pedestrians, walk
from fair_envs.envs.traffic.network.twin.programs import run_programs
from fair_envs.envs.traffic.network.twin.right_of_way import HALTING, RED
from fair_envs.envs.traffic.network.twin.routing import sample_speeds
from fair_envs.envs.traffic.network.twin.stops import is_parked, serve_stop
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
    PLANNED,
    POSITION,
    REACTION,
    RECENT_SPEED,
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
from fair_envs.support.jit import routine
from fair_envs.support.threads import row_kernel


@row_kernel
def advance(
    row: int,
    tables: tuple,
    arrays: tuple,
    lights: np.ndarray,
    modes: np.ndarray,
    measures: tuple,
    needs_room: np.ndarray,
) -> None:
    """Set the flag `needs_room` if the next step could bring more cars than there is room for."""
    city, traffic, readings = City(*tables), Traffic(*arrays), Readings(*measures)
    seconds, chosen = lights.shape[1], traffic.chosen[row]
    clear(readings, row)
    cars, counts, departures = traffic.cars[row], traffic.counts[row], traffic.departures[row]
    road = Road(cars, cars.view(np.uint32), traffic.queues[row], traffic.occupied[row], traffic.lights[row], departures)
    sums, trips, mode = readings.sums[row], traffic.trips[row], modes[row]
    start = counts.clock
    if start == 0:
        vacate(road, 0)
        cars[POSITION] = cars[CLEAR] = cars[ODOMETER] = FAR
    for second in range(seconds):
        clock, salt = start + second, np.int64(next_bits(traffic.streams, row) >> np.uint64(33))
        is_shown = mode == CONTROLLED and _copy_lights(lights[row, second], road.lights[LETTERS:])
        is_switched = counts.switch < clock + 1
        if is_switched:
            counts.switch = run_programs(city, road, traffic.signals[row], clock, mode != CONTROLLED, mode == ACTUATED)
        if mode != CONTROLLED:
            _copy_lights(road.lights[LETTERS:], lights[row, second])
        used, now = traffic.used[row, : counts.words], f32(clock)
        if is_shown | is_switched:
            for car in chosen[: choose(cars, used, SLEEPS, now, chosen)]:
                is_red = road.lights[city.nodes[road.ids[car + ON]].light] == RED
                cars[car + ALERT_AT], cars[car + STOP_IN] = (ASLEEP, ZERO) if is_red else (cars[car + END], FAR)
        if len(city.legs):
            walk(city, traffic, road, row, now, readings.pedestrians[row])
        _find_leaders(road, used)
        for car in chosen[: choose(cars, used, IS_NEAR_THE_END, city.longest_car, chosen)]:
            if len(city.stops) > 1 and city.nodes[road.ids[car + ON]].stop:
                serve_stop(city, road, car, now, departures[road.ids[car + SERIAL]].due)
            look_ahead(city, road, car, salt)
        _drive(cars, used, salt)
        for car in chosen[: choose(cars, used, HAS_CROSSED, now, chosen)]:
            if _cross(city, road, car, now, sums, traffic.spells[row], counts):
                kind = road.ids[car + KIND]
                trips[FINISHED, kind] += 1
                trips[DRIVING, kind] -= 1
                trips[TRIP_SECONDS, kind] += clock
                vacate(road, car)
                toggle(used, car)
                counts.finished += 1
        for car in chosen[: choose(cars, used, REVIEWS, now, chosen)]:
            review_lane(city, road, car, now)
        if city.sample_seconds and clock % city.sample_seconds == 0:
            sample_speeds(city, road, chosen[: choose(cars, used, EXISTS, now, chosen)], traffic.speeds[row], clock)
        if departures[counts.due + 1].due <= clock or counts.entrances:
            enqueue_due(city, traffic, row, clock, sums)
            insert_due(city, traffic, road, row, start, clock, salt, sums)
    counts.clock += seconds
    present = chosen[: choose(cars, traffic.used[row, : counts.words], EXISTS, ZERO, chosen)]
    _read_cars(city, road, present, sums, readings.seen[row], readings.lanes[row], readings.halted[row])
    read_backlog(city, traffic, row, start, sums, readings.seen[row])
    read_pedestrians(city, traffic, row, readings.pedestrians[row])
    coming = counts.due
    while departures[coming + 1].due < counts.clock + seconds:
        coming += 1
    counts.most_cars = coming - counts.finished
    if counts.most_cars >= len(chosen):
        needs_room[0] = True


@routine
def _copy_lights(source: np.ndarray, target: np.ndarray) -> bool:
    """Return whether any has changed."""
    changed = False
    for link in range(min(len(source), len(target))):
        changed |= source[link] != target[link]
        target[link] = source[link]
    return changed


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
            block[car + RECENT_SPEED] = max(speed, f32(0.9) * block[car + RECENT_SPEED] + f32(0.1) * speed)
            note_speed(block, car)


@routine
def _book(road: Road, car: int, target: int, sums: np.ndarray) -> None:
    cars, kind = road.cars, road.ids[car + KIND]
    sums[WAITED, target, kind] += cars[car + HALTS]
    sums[LOST, target, kind] += cars[car + LOSS]
    road.departures[road.ids[car + SERIAL]].spell += cars[car + HALTS]
    cars[car + HALTS] = cars[car + LOSS] = ZERO


@routine
def _pass_target(road: Road, car: int, target: int, sums: np.ndarray, spells: np.ndarray, counts: np.record) -> None:
    _book(road, car, target, sums)
    departure = road.departures[road.ids[car + SERIAL]]
    if departure.spell > 0:
        spell = spells[counts.spells]
        spell.trip, spell.target, spell.kind = road.ids[car + SERIAL], target, road.ids[car + KIND]
        spell.seconds, departure.spell = departure.spell, ZERO
        counts.spells += 1


@routine
def _cross(
    city: City, road: Road, car: int, clock: f32, sums: np.ndarray, spells: np.ndarray, counts: np.record
) -> bool:
    """Move a car that has passed its lane's end onto the lane that it has reached. Return whether it has arrived."""
    cars, number = road.cars, road.ids[car + ON]
    node = city.nodes[number]
    leave(city, road, car)
    while cars[car + POSITION] > node.length:
        if node.light == ARRIVAL:
            _pass_target(road, car, node.target, sums, spells, counts)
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
            _pass_target(road, car, target, sums, spells, counts)
            sums[JOINED, node.target, road.ids[car + KIND]] += 1
    cars[car + ENTERED] = clock - cars[car + POSITION] / cars[car + SPEED]
    join(city, road, car, number)
    return False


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
        if node.stop and is_parked(city, road, car):
            continue
        lane = city.lanes[node.lane]
        if len(halted):
            halted[max(lane.approach, 0)] += is_slow & (lane.approach >= 0)
        if lanes.shape[1] and lane.observed >= 0:
            lanes[0, lane.observed] += 1
            lanes[1, lane.observed] += is_slow
            lanes[2, lane.observed] += wait
