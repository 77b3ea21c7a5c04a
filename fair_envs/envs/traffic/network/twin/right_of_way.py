"""Who may enter a junction: the lights, gaps in the traffic that goes first, and room on the far side."""

import numpy as np

from fair_envs.envs.traffic.driving import HALF, ONE, ZERO, f32, noise
from fair_envs.envs.traffic.network import layout
from fair_envs.envs.traffic.network.twin.lanes import rear, space
from fair_envs.envs.traffic.network.twin.tables import (
    ACCELERATION,
    AHEAD,
    ARRIVAL,
    BEFORE_WAIT_AREA,
    BEHIND,
    BRAKE,
    BRAKING,
    DEAD_END,
    FACTOR,
    FREE_SPEED,
    LENGTH,
    ON,
    POSITION,
    SPEED,
    TOP_SPEED,
    WAIT,
    WAIT_AREA,
    City,
    Road,
)
from fair_envs.support.jit import routine

HALTING = f32(layout.HALTING)
RED, _RED_YELLOW, YELLOW, _MAJOR_YELLOW, STOP_SIGN, ALL_WAY, _EQUAL = map(ord, "ruyYsw=")
_FIRST_CAPITAL, _FIRST_SMALL = map(ord, "Aa")
_TIME_GAP = f32(1)
"""The seconds that a car on a minor road leaves between clearing the junction and a foe's arrival."""
_CROSSING_METRES = f32(20)
"""Stands in for the way through a junction that is not yet near."""
_NO_LANE = f32(1)
"""Nobody waits for room on a lane that is shorter than this and empty, since its light may never be green too."""
_AMPLE = f32(80)
"""Metres to spare that make up for any short lane before them."""
_LENGTHS_AHEAD = f32(5)
"""How many of their own lengths past a junction drivers look for room."""


@routine
def has_priority(letter: int) -> bool:
    """SUMO writes such links in capitals."""
    return (letter >= _FIRST_CAPITAL) & (letter < _FIRST_SMALL) & (letter != _MAJOR_YELLOW)


@routine
def is_major_link(letter: int, place: int) -> bool:
    return has_priority(letter) & (place != WAIT_AREA)


@routine
def is_closed(letter: int, distance: f32, braking: f32) -> np.bool_:
    is_yellow = (letter == YELLOW) | (letter == _MAJOR_YELLOW)
    return (letter == RED) | (letter == _RED_YELLOW) | (is_yellow & (distance >= braking))


@routine
def must_yield(city: City, road: Road, car: int, number: int, letter: int, distance: f32, salt: int) -> bool:
    """Whether a car with the right of way would reach the junction before this one is through the node `number`."""
    cars, ids, lane = road.cars, road.ids, city.lanes[city.nodes[number].lane]
    arrives, cleared, final = -ONE, ZERO, ZERO
    impatience = min(ONE, cars[car + WAIT] / city.patience)
    is_timid = (impatience > 0) & (lane.merges != 0)
    for watch in city.upstream[lane.watches : lane.watches_end]:
        foe = road.queues[watch.lane].head
        if not foe:
            continue
        if arrives < 0:
            acceleration, top = cars[car + ACCELERATION], lane.limit * cars[car + FACTOR]
            speed = min(cars[car + SPEED] + acceleration, max(top, cars[car + SPEED] - cars[car + BRAKING]))
            arrives, speed = arrival(speed, acceleration, top, distance)
            final = min(top, np.sqrt(speed * speed + f32(2) * acceleration * lane.length))
            cleared = arrives + (lane.length + cars[car + LENGTH]) / (HALF * (speed + final)) + _TIME_GAP
        while foe:
            away = city.lanes[watch.lane].length + watch.metres - cars[foe + POSITION]
            if away > cleared * cars[foe + TOP_SPEED] and not is_timid:
                break
            free = cars[foe + FREE_SPEED]
            crosses = (
                crossing_bit(city, road, foe, watch.into) & lane.yields if free > 0.001 and foe != car else np.uint64(0)
            )
            if crosses:
                foe_arrives = arrival(free, cars[foe + ACCELERATION], cars[foe + TOP_SPEED], away)[0]
                # A driver who has waited counts on the foe to brake, and on more braking the longer the wait.
                mean = away / max(foe_arrives, f32(0.001))
                squared = mean * mean - f32(2) * cars[foe + BRAKING] * impatience * max(
                    ZERO, away - mean * (ONE + arrives)
                )
                if foe_arrives + (f32(30) * impatience if squared < 0 else ZERO) <= cleared:
                    is_gone = foe_arrives + _CROSSING_METRES / max(mean, free) < arrives
                    if not (is_gone or _goes_first(cars, car, foe, letter, salt)):
                        return True
                elif (
                    is_timid
                    and crosses & lane.merges
                    and squared * cars[car + BRAKING] >= final * final * cars[foe + BRAKING]
                ):
                    return True
            foe = ids[foe + BEHIND]
    return False


@routine
def arrival(speed: f32, acceleration: f32, top: f32, distance: f32) -> tuple[f32, f32]:
    """When a car that speeds up from next second's `speed` will have covered `distance`, and its speed then."""
    final = max(HALTING, min(top, np.sqrt(speed * speed + f32(2) * acceleration * distance)))
    speeding_up = max(ZERO, final - speed) / acceleration
    return speeding_up + max(ZERO, distance - speeding_up * HALF * (speed + final)) / max(final, speed), final


@routine
def _goes_first(cars: np.ndarray, car: int, foe: int, letter: int, salt: int) -> bool:
    """At an all-way stop the first to come goes first. Under right before left, someone must break a deadlock."""
    if letter == ALL_WAY:
        return cars[car + WAIT] > cars[foe + WAIT] or (cars[car + WAIT] == cars[foe + WAIT] and car < foe)
    return letter == _EQUAL and min(cars[car + WAIT], cars[foe + WAIT]) > 1 and noise(salt - foe) < 0.25


@routine
def crossing_bit(city: City, road: Road, foe: int, into: int) -> np.uint64:
    """The bit of the lane that a foe will take after the lane `into`, or 0 if it is not free to get that far."""
    cars, node = road.cars, city.nodes[road.ids[foe + ON]]
    distance, braking = -cars[foe + POSITION], cars[foe + BRAKE]
    for _ in range(8):
        distance += node.length
        letter = road.lights[node.light]
        if node.stop or (node.place != WAIT_AREA and is_closed(letter, distance, braking)):
            break
        if node.lane == into:
            return city.lanes[city.nodes[node.next].lane].bit
        if not has_priority(letter):
            break
        node = city.nodes[node.next]
    return np.uint64(0)


@routine
def would_block(city: City, road: Road, car: int, number: int, distance: f32) -> bool:
    """Whether the cars ahead will leave no room for this one beyond the junction at a node's end.

    `missing` is the room still to be found. Drivers count on moving cars to make way, so a lane that is too short
    for all of them (`is_short`) only blocks if some car further on has reason to wait (`is_held`).
    """
    cars, ids = road.cars, road.ids
    missing, ahead = space(cars, car), ids[car + AHEAD]
    while ahead:
        missing, ahead = missing + space(cars, ahead), ids[ahead + AHEAD]
    node, is_busy, is_short, is_held, metres = city.nodes[number], False, False, False, ZERO
    is_clear = True
    while node.next and metres < _LENGTHS_AHEAD * cars[car + LENGTH]:
        if node.place < WAIT_AREA:
            is_clear = node.keeps_clear != 0
        node = city.nodes[node.next]
        queue = road.queues[node.lane]
        if queue.tail:
            is_busy, is_held = True, is_held or _will_wait(city, road, queue.tail)
        if node.place >= WAIT_AREA and is_clear:
            missing += queue.load
            continue
        ahead = queue.tail
        while ahead:
            if rear(cars, ahead) >= missing + _AMPLE * f32(is_short):
                return False
            if cars[ahead + SPEED] < HALTING:
                return True
            missing, ahead = missing + space(cars, ahead), ids[ahead + AHEAD]
        missing, metres = missing - node.length, metres + node.length
        if missing + _AMPLE * f32(is_short) <= 0:
            return False
        if node.place >= WAIT_AREA:
            continue
        letter = road.lights[node.light]
        is_short |= is_busy and (node.keeps_clear != 0 or queue.tail != 0)
        if is_closed(letter, ONE, ZERO):
            return is_busy or metres > _NO_LANE
        if missing > 0 and queue.tail and _sees_minor_link(city, road, queue.tail):
            return True
        if not is_held and node.next and not has_priority(letter):
            minor = city.nodes[node.next].next if node.place == BEFORE_WAIT_AREA else node.next
            is_held = must_yield(city, road, car, minor, letter, distance + metres + _CROSSING_METRES, 0)
        if is_held and is_short:
            return True
    return False


@routine
def _will_wait(city: City, road: Road, car: int) -> bool:
    """Whether a car stands, or is bound for a line at which it may have to."""
    node = city.nodes[road.ids[car + ON]]
    letter = road.lights[node.light]
    if node.place >= WAIT_AREA:
        is_free = city.nodes[node.next].light != DEAD_END
    else:
        is_free = has_priority(letter) or letter == ARRIVAL or (node.place == BEFORE_WAIT_AREA and letter != RED)
    return road.cars[car + SPEED] < HALTING or not is_free


@routine
def _sees_minor_link(city: City, road: Road, car: int) -> bool:
    """Whether a car will soon have to give way. Drivers look further where junctions are long."""
    node, length = city.nodes[road.ids[car + ON]], road.cars[car + LENGTH]
    inside = outside = ZERO
    while node.next and not node.stop and not is_closed(road.lights[node.light], ONE, ZERO):
        if not has_priority(road.lights[node.light]) and node.place != BEFORE_WAIT_AREA:
            return True
        if outside > max(_LENGTHS_AHEAD * length, length + inside):
            break
        node = city.nodes[node.next]
        inside, outside = (
            (inside + node.length, outside) if node.place >= WAIT_AREA else (inside, outside + node.length)
        )
    return False
