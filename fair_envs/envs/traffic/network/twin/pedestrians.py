"""Moving pedestrians. They pass through each other, wait at the kerb, and claim the part of a crossing before them."""

import numpy as np

from fair_envs.envs.traffic.driving import ONE, ZERO, f32
from fair_envs.envs.traffic.network.physics import LONGEST_STAND, STANDING, STOOD
from fair_envs.envs.traffic.network.twin.lanes import rear
from fair_envs.envs.traffic.network.twin.right_of_way import arrival, crossing_bit, has_priority, is_closed
from fair_envs.envs.traffic.network.twin.tables import (
    ACCELERATION,
    AHEAD,
    BEHIND,
    CELLS,
    FREE_SPEED,
    LETTERS,
    POSITION,
    SPEED,
    TOP_SPEED,
    City,
    Road,
    Traffic,
)
from fair_envs.support.jit import routine

_LAST_CELL = f32(CELLS - 1)
_CLAIMED_METRES = f32(10)
"""Drivers stop for a pedestrian on a crossing who is this close to their path."""
_SEEN_METRES = f32(1.5)
"""Drivers notice a pedestrian who has the right of way this far before the kerb."""
_TIME_GAP = f32(2)
"""The seconds that a pedestrian leaves between clearing a crossing and a vehicle's arrival."""
_LOOK_METRES, _GAP_METRES, _JAM_SECONDS = f32(5.5), f32(1), f32(300)
"""A vehicle this near the kerb keeps a pedestrian there, unless it leaves this gap, and for at most this long."""
_PATIENCE, _BRAKING_SECONDS = f32(120), f32(30)
"""After waiting for `_PATIENCE` seconds, a pedestrian expects drivers to brake and arrive `_BRAKING_SECONDS` later."""


@routine
def cells(first: f32, last: f32) -> np.uint32:
    """A mask of a crossing's cells."""
    low, high = np.uint64(min(max(first, ZERO), _LAST_CELL)), np.uint64(min(max(last, ZERO), _LAST_CELL))
    return np.uint32((np.uint64(2) << high) - (np.uint64(1) << low))


@routine
def walk(city: City, traffic: Traffic, road: Road, row: int, clock: f32, readings: np.ndarray) -> None:
    """Move every pedestrian by one second, and let those who are due set out."""
    counts, people, walking = traffic.counts[row], traffic.pedestrians[row], traffic.walking[row]
    for serial in walking[: counts.walking]:
        road.queues[city.legs[people[serial].leg].crossing].walked = 0
    remaining = 0
    for serial in walking[: counts.walking]:
        walking[remaining] = serial
        remaining += _move(city, road, people[serial], clock, readings)
    while traffic.person_departures[row, counts.set_out + 1].due <= clock:
        counts.set_out += 1
        departure, person = traffic.person_departures[row, counts.set_out], people[counts.set_out]
        trip = city.trips[departure.trip]
        kind = city.types[trip.type]
        person.speed = min(kind.max_speed, kind.desired_speed * departure.factor) * (ONE - kind.dawdling)
        person.position = person.stood = person.standing = ZERO
        _begin(city, person, trip.routes, clock)
        walking[remaining] = counts.set_out
        remaining += 1
    counts.walking = remaining


@routine
def _begin(city: City, person: np.record, number: int, clock: f32) -> None:
    leg = city.legs[number]
    person.leg, person.rests_until = number, max(clock + leg.seconds, leg.until)
    person.position = min(person.position - leg.metres, ZERO)


@routine
def _move(city: City, road: Road, person: np.record, clock: f32, readings: np.ndarray) -> bool:
    """Return whether the pedestrian has further to go."""
    if clock <= person.rests_until:
        return True
    before = person.position
    person.position += person.speed
    if person.position < -_SEEN_METRES:
        return True
    leg = city.legs[person.leg]
    lane, letter = city.lanes[leg.crossing], road.lights[leg.light]
    if person.position > lane.length and (before > 0 or not leg.crossing):
        if leg.is_last:
            return False
        person.position -= lane.length
        _begin(city, person, person.leg + 1, clock)
        return True
    if not leg.crossing:
        return True
    if before <= 0 < person.position and _must_wait(city, road, person, letter):
        person.position = ZERO
        if before == 0:
            person.stood += ONE
            person.standing += ONE
            if readings.shape[1]:
                readings[STOOD, _column(leg.light, readings)] += 1
    else:
        person.standing = ZERO
    if person.position > 0 or (has_priority(letter) and (person.standing < 2 or leg.light >= LETTERS)):
        scale = f32(CELLS) / lane.length
        first, last = (person.position - ONE) * scale, (person.position + _CLAIMED_METRES) * scale
        road.queues[leg.crossing].walked |= (
            cells(CELLS - last, CELLS - first) if leg.is_backward else cells(first, last)
        )
        road.occupied[lane.junction] |= lane.bit
    return True


@routine
def _must_wait(city: City, road: Road, person: np.record, letter: int) -> bool:
    """Whether the light, a vehicle in the way, or one that has the right of way keeps a pedestrian at the kerb."""
    if is_closed(letter, ONE, ZERO) or _is_blocked(city, road, person):
        return True
    if has_priority(letter):
        return False
    cars, lane = road.cars, city.lanes[city.legs[person.leg].crossing]
    for conflict in city.conflicts[lane.conflicts : lane.conflicts_end]:
        car = road.queues[conflict.foe].tail
        while car:
            if rear(cars, car) < conflict.foe_end and cars[car + SPEED] > ONE:
                return True
            car = road.ids[car + AHEAD]
    cleared = lane.length / person.speed + _TIME_GAP - _BRAKING_SECONDS * min(ONE, person.standing / _PATIENCE)
    for watch in city.upstream[lane.watches : lane.watches_end]:
        car = road.queues[watch.lane].head
        while car:
            away = city.lanes[watch.lane].length + watch.metres - cars[car + POSITION]
            if away > cleared * cars[car + TOP_SPEED]:
                break
            free = cars[car + FREE_SPEED]
            is_coming = free > 0.001 and crossing_bit(city, road, car, watch.into) & lane.yields
            if is_coming and arrival(free, cars[car + ACCELERATION], cars[car + TOP_SPEED], away)[0] < cleared:
                return True
            car = road.ids[car + BEHIND]
    return False


@routine
def _is_blocked(city: City, road: Road, person: np.record) -> bool:
    """Whether a vehicle stands across the crossing next to the kerb. After a long wait a pedestrian squeezes past."""
    cars, leg = road.cars, city.legs[person.leg]
    lane = city.lanes[leg.crossing]
    for conflict in city.conflicts[lane.conflicts : lane.conflicts_end]:
        if (lane.length - conflict.start if leg.is_backward else conflict.start) < _LOOK_METRES:
            car = road.queues[conflict.foe].tail
            while car:
                covers = (
                    rear(cars, car) < conflict.foe_start + _GAP_METRES
                    and cars[car + POSITION] > conflict.foe_end - _GAP_METRES
                )
                if covers and cars[car + SPEED] < ONE:
                    return person.standing < _JAM_SECONDS
                car = road.ids[car + AHEAD]
    return False


@routine
def _column(light: int, readings: np.ndarray) -> int:
    last = readings.shape[1] - 1
    return min(light - LETTERS, last) if light >= LETTERS else last


@routine
def read_pedestrians(city: City, traffic: Traffic, row: int, readings: np.ndarray) -> None:
    for serial in traffic.walking[row, : traffic.counts[row].walking if readings.shape[1] else 0]:
        person = traffic.pedestrians[row, serial]
        if person.standing > 0:
            column = _column(city.legs[person.leg].light, readings)
            readings[STANDING, column] += 1
            readings[LONGEST_STAND, column] = max(readings[LONGEST_STAND, column], person.standing)
