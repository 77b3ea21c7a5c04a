"""Drawing an episode's departures, and letting those that are due into the network."""

import numpy as np

from fair_envs.core.streams import scramble, uniform
from fair_envs.envs.traffic.driving import FAR, ONE, ZERO, braking_distance, f32, noise, safe_speed
from fair_envs.envs.traffic.network.twin import tables
from fair_envs.envs.traffic.network.twin.lanes import (
    follower_before,
    is_taken,
    join,
    leader_beyond,
    leaver_clear,
    needed,
    neighbours,
    note_speed,
    rear,
)
from fair_envs.envs.traffic.network.twin.right_of_way import is_major_link
from fair_envs.envs.traffic.network.twin.tables import (
    ACCELERATION,
    AHEAD,
    BLOCK_SIZE,
    BRAKING,
    CAP,
    CLEAR,
    DAWDLING,
    FACTOR,
    FREE_SPEED,
    KIND,
    LENGTH,
    MAX_SPEED,
    MIN_GAP,
    PLANNED,
    POSITION,
    REACTION,
    RECENT_SPEED,
    SERIAL,
    SPEED,
    City,
    Road,
)
from fair_envs.support.jit import inline, kernel, routine

_TRIES = 10
"""The random places that `departPos="random_free"` tries each second."""
_STANDSTILL = 1e-3
"""Stands in for a speed factor of 0 or less, which an unbounded distribution can give."""


@kernel
def draw_departures(
    sources: np.ndarray,
    choices: np.ndarray,
    trips: np.ndarray,
    types: np.ndarray,
    scale: float,
    seed: int,
    seconds: float,
    departures: np.ndarray,
) -> int:
    """Fill one row with the departures due before `seconds`, in order. Return how many entries that needs.

    Each source has its own stream, so a longer draw begins with the shorter one.
    """
    count, stream, is_sorted = 1, np.zeros(1, np.uint64), True
    departures[0].due = -1
    for index in range(len(sources)):
        source = sources[index]
        if source.begin >= seconds:
            break
        stream[0] = scramble(seed + np.uint64(index))
        due, sent = source.begin + _interval(source, stream) - source.period - (source.chance > 0), 0
        while due < min(source.end, seconds) and sent < source.count and count <= 2 * len(departures):
            for _ in range(int(scale + uniform(stream, 0)) if due >= 0 else 0):
                if count < len(departures):
                    departure, choice = departures[count], source.choices
                    if source.choices_end > choice + 1:
                        choice += np.searchsorted(choices[choice : source.choices_end - 1]["share"], uniform(stream, 0))
                    departure.due, departure.trip = due, choices[choice].trip
                    departure.after, departure.spell = 0, 0
                    departure.factor = _speed_factor(types[trips[departure.trip].type], stream)
                    is_sorted &= departure.due >= departures[count - 1].due
                count += 1
            sent += 1
            due = source.begin + sent * source.period if source.period else due + _interval(source, stream)
    if count < len(departures):
        if not is_sorted:
            departures[:count] = departures[:count][np.argsort(departures[:count]["due"].copy(), kind="mergesort")]
        departures[count].due = np.inf
    return count + 1


@inline
def _interval(source: np.record, stream: np.ndarray) -> float:
    if source.period:
        return source.period
    draw = -np.log(1 - uniform(stream, 0))
    return draw / source.rate if source.rate else 1 + np.floor(draw / -np.log1p(-source.chance))


@inline
def _speed_factor(kind: np.record, stream: np.ndarray) -> float:
    """Normal within the type's bounds, by the polar method."""
    for _ in range(100):
        x, y = 2 * uniform(stream, 0) - 1, 2 * uniform(stream, 0) - 1
        square = x * x + y * y
        if 0 < square < 1:
            factor = kind.factor + kind.deviation * x * np.sqrt(-2 * np.log(square) / square)
            if kind.least <= factor <= kind.most:
                return max(factor, _STANDSTILL)
    return min(max(kind.factor, kind.least), kind.most)


@routine
def choose_lane(city: City, road: Road, departure: np.record, draw: f32) -> int:
    """The candidate lane with the most room at its start, as an index among the first edge's nodes."""
    trip, route, factor = city.trips[departure.trip], city.routes[departure.route], departure.factor
    chosen, best, fastest, index, lanes = 0, -FAR, ZERO, 0, route.lanes
    while lanes >> index:
        if lanes >> index & 1:
            node = city.nodes[route.node + index]
            last = road.queues[node.lane].tail
            merit = (
                noise(int(draw * 2**24) + index)
                if trip.lane_rule == tables.RANDOM
                else min(road.cars[last + POSITION], node.length)
            )
            # By this rule nobody starts to the left of a faster driver.
            if merit > best and (trip.lane_rule != tables.PROBABLE or factor >= fastest):
                chosen, best = index, merit
            fastest = max(fastest, road.cars[last + FACTOR] if last else ZERO)
        index += 1
    return chosen


@routine
def insert(city: City, road: Road, car: int, serial: int, departure: np.record, index: int, salt: int) -> bool:
    """Make the spare `car` this departure, on the first edge's node `index`, if there is a safe place for it."""
    trip = city.trips[departure.trip]
    kind, number = city.types[trip.type], np.uint32(city.routes[departure.route].node + index)
    node, cars = city.nodes[number], road.cars
    ahead = node
    for _ in range(city.routes[departure.route].block):
        if is_taken(road, ahead.lane):
            return False
        ahead = city.nodes[ahead.next]
    max_speed = min(kind.max_speed, kind.desired_speed * departure.factor)
    top = min(max_speed, node.limit * departure.factor)
    wanted, may_slow = _depart_speed(road, trip, node, top, noise(salt))
    for attempt in range(_TRIES + 1 if trip.position_rule == tables.RANDOM_FREE else 1):
        position = min(kind.length + f32(0.1), node.length)
        if trip.position_rule == tables.GIVEN:
            position = min(node.length, trip.position + node.length * f32(trip.position < 0))
        elif trip.position_rule != tables.BASE and attempt < _TRIES:
            position = node.length * noise(salt + attempt + 1)
        speed = _safe_start(city, road, number, kind, departure.factor, position, wanted)
        if speed < 0 or (
            speed < wanted and not may_slow and _behind_leader(city, road, number, kind, position, wanted) < wanted
        ):
            continue
        for field in range(0, BLOCK_SIZE, tables.BLOCK):
            cars[car + field] = 0
        cars[car + POSITION], cars[car + SPEED], cars[car + RECENT_SPEED], cars[car + FREE_SPEED] = (
            position,
            speed,
            speed,
            top,
        )
        cars[car + LENGTH], cars[car + MIN_GAP], cars[car + REACTION] = kind.length, kind.min_gap, kind.reaction
        cars[car + ACCELERATION], cars[car + BRAKING] = kind.acceleration, kind.braking
        cars[car + DAWDLING], cars[car + FACTOR], cars[car + MAX_SPEED] = kind.dawdling, departure.factor, max_speed
        cars[car + CAP] = cars[car + PLANNED] = FAR
        road.ids[car + SERIAL], road.ids[car + KIND] = serial, trip.kind
        join(city, road, car, number)
        note_speed(cars, car)
        return True
    return False


@routine
def _depart_speed(road: Road, trip: np.record, node: np.record, top: f32, draw: f32) -> tuple[f32, bool]:
    """The speed to start at, and whether a lower one will do behind a leader."""
    rule, car = trip.speed_rule, road.queues[node.lane].tail
    if rule == tables.GIVEN:
        return trip.speed, False
    if rule == tables.AVERAGE and car:
        total = count = ZERO
        while car:
            total, count, car = total + road.cars[car + SPEED], count + ONE, road.ids[car + AHEAD]
        return min(top, total / count), False
    if rule == tables.LAST and car:
        return min(top, road.cars[car + SPEED]), False
    if rule in (tables.AVERAGE, tables.LIMIT):
        return min(top, node.limit), False
    return top * draw if rule == tables.RANDOM else top, rule in (tables.RANDOM, tables.FASTEST)


@routine
def _behind_leader(city: City, road: Road, number: int, kind: np.record, position: f32, wanted: f32) -> f32:
    """The highest safe speed at a position, or -1 if a leader is too close even to stand there."""
    cars, node = road.cars, city.nodes[number]
    leader, shift, room = neighbours(road, node.lane, position)[0], -position, FAR
    if not leader:
        leader, shift = leader_beyond(city, road, number, position, wanted * f32(4) + city.longest_car)
        room = node.length - position + leaver_clear(road, node.lane)
    room = min(room, shift + cars[leader + CLEAR])
    if min(room, shift + rear(cars, leader)) < kind.min_gap:
        return -ONE
    return safe_speed(room - kind.min_gap + f32(0.002), kind.braking, kind.reaction)


@routine
def _safe_start(city: City, road: Road, number: int, kind: np.record, factor: f32, position: f32, wanted: f32) -> f32:
    """The highest speed up to `wanted` that is safe for the car and for its follower, or -1."""
    cars, node = road.cars, city.nodes[number]
    speed = min(wanted, _behind_leader(city, road, number, kind, position, wanted))
    if speed < 0:
        return -ONE
    speed = min(
        speed,
        np.sqrt((node.slow_to * factor) ** 2 + f32(2) * kind.braking * max(ZERO, node.slow_at - position))
        + kind.braking,
    )
    distance = node.length - position
    while distance < speed * speed and road.lights[node.light] != tables.ARRIVAL:
        if not is_major_link(road.lights[node.light], node.place):
            speed = min(speed, safe_speed(distance, kind.braking, ONE))
            break
        node = city.nodes[node.next]
        distance += node.length
    lane = city.nodes[number].lane
    follower = neighbours(road, lane, position)[1]
    behind_at = cars[follower + POSITION]
    if not follower:
        follower, behind_at = follower_before(city, road, lane)
    gap = position - kind.length - behind_at
    if follower and (
        gap < cars[follower + MIN_GAP] or gap + braking_distance(speed, kind.braking) < needed(cars, follower)
    ):
        return -ONE
    return speed
