"""Planned stops: on the lane, in line at a bus stop, or in a lay-by."""

import numpy as np

from fair_envs.envs.traffic.driving import HALF, ONE, ZERO, f32, safe_speed
from fair_envs.envs.traffic.network.twin.lanes import follow_node, join, leave, needed, neighbours, rear
from fair_envs.envs.traffic.network.twin.tables import (
    ACCELERATION,
    AHEAD,
    BEHIND,
    BRAKING,
    CAP,
    DWELL,
    HALTS,
    HAS_CHOICE,
    LENGTH,
    MIN_GAP,
    ON,
    PLANNED,
    POSITION,
    REVIEW,
    ROOM,
    SPEED,
    WAIT,
    City,
    Road,
)
from fair_envs.support.jit import routine

_AT_THE_END = f32(0.2)
_PULLING_AWAY = f32(8)
"""The seconds for which a bus that leaves a stop does not try to pass one that is leaving too."""
_SIGHT = f32(100)
"""The metres from which a driver sets out to pass a bus that is being served."""
_WORTH_PASSING = f32(10)
"""The seconds that a bus must still stay, for another to take a berth in front of it."""


@routine
def is_parked(city: City, road: Road, car: int) -> bool:
    """A parked vehicle keeps its node, and is on no lane's list."""
    return (city.stops[city.nodes[road.ids[car + ON]].stop].parks != 0) & (road.cars[car + DWELL] > 0)


@routine
def serve_stop(city: City, road: Road, car: int, clock: f32, due: f32) -> None:
    """Hold a vehicle that has reached its stop, without counting that as waiting, and then send it on."""
    cars, node = road.cars, city.nodes[road.ids[car + ON]]
    stop = city.stops[node.stop]
    has_berths = is_kerbside(city, node) and cars[car + DWELL] == 0
    place = berth(city, road, car, node) if has_berths else node.length
    arriving = safe_speed(node.length - cars[car + POSITION], cars[car + BRAKING], ONE)
    cars[car + PLANNED] = min(cars[car + PLANNED], arriving - cars[car + ACCELERATION])
    if has_berths and place < node.length:
        brake_for(cars, car, place)
    if has_berths and overtakes(cars, car, road.ids[car + AHEAD], place):
        cars[car + HAS_CHOICE], cars[car + REVIEW] = ONE, ZERO
    if cars[car + DWELL] == 0:
        if not _has_reached(city, road, car, place):
            return
        if stop.parks:
            leave(city, road, car)
            road.ids[car + AHEAD] = road.ids[car + BEHIND] = 0
    is_over = cars[car + DWELL] >= stop.seconds and clock >= due + stop.until
    if is_over and (not stop.parks or _may_pull_out(road, car, node.lane)):
        cars[car + DWELL] = cars[car + PLANNED] = ZERO
        if stop.parks:
            join(city, road, car, node.next)
            cars[car + CAP] = ZERO  # It has not seen its leader yet.
        else:
            follow_node(city, road, car, node.next)
            cars[car + REVIEW] = ZERO if cars[road.ids[car + AHEAD] + DWELL] > 0 else clock + _PULLING_AWAY
        return
    cars[car + DWELL] += ONE
    cars[car + CAP], cars[car + WAIT] = ZERO, -ONE
    cars[car + HALTS] -= ONE
    cars[car + PLANNED] = -cars[car + ACCELERATION]


@routine
def is_kerbside(city: City, node: np.record) -> bool:
    """Whether a node ends at a bus stop where vehicles stay on the lane."""
    return (city.stops[node.stop].is_bus_stop != 0) & (city.stops[node.stop].parks == 0)


@routine
def berth(city: City, road: Road, car: int, node: np.record) -> f32:
    """Where a vehicle will halt at the bus stop that ends `node`.

    That is behind those that are being served. If it would not fit there, it takes the first gap in front of one.
    """
    cars, start = road.cars, city.stops[node.stop].start
    other, place, gap = road.queues[node.lane].head, node.length, -ONE
    while other and cars[other + POSITION] >= start:
        if cars[other + DWELL] > 0 and cars[other + POSITION] <= node.length:
            stays = city.stops[city.nodes[road.ids[other + ON]].stop].seconds - cars[other + DWELL]
            has_room = place - cars[other + POSITION] - cars[other + MIN_GAP] >= cars[car + LENGTH] - _AT_THE_END
            if gap < 0 and has_room and stays > _WORTH_PASSING:
                gap = place
            place = rear(cars, other) - cars[car + MIN_GAP]
        other = road.ids[other + BEHIND]
    return place if gap < 0 or _fits(cars, car, place, start) else gap


@routine
def brake_for(cars: np.ndarray, car: int, place: f32) -> None:
    braking = cars[car + BRAKING]
    speed = max(safe_speed(place - cars[car + POSITION], braking, ONE), cars[car + SPEED] - braking)
    cars[car + CAP] = min(cars[car + CAP], speed)


@routine
def overtakes(cars: np.ndarray, car: int, leader: int, place: f32) -> bool:
    """Whether a vehicle must pass one that is being served, to reach its berth."""
    is_near = rear(cars, leader) - cars[car + POSITION] < _SIGHT
    return (cars[leader + DWELL] > 0) & is_near & (place - cars[car + LENGTH] > cars[leader + POSITION])


@routine
def _fits(cars: np.ndarray, car: int, place: f32, start: f32) -> bool:
    """Short of its end, a bus stop serves a vehicle that is half inside."""
    return place - HALF * cars[car + LENGTH] >= start


@routine
def _has_reached(city: City, road: Road, car: int, place: f32) -> bool:
    """Whether a vehicle is at the stop's end, or has halted inside the stop behind others."""
    cars, node = road.cars, city.nodes[road.ids[car + ON]]
    stop, position = city.stops[node.stop], cars[car + POSITION]
    if cars[car + SPEED] > cars[car + BRAKING]:
        return False
    if position > node.length - _AT_THE_END:
        return True
    if stop.is_bus_stop:
        return place < node.length and cars[car + WAIT] > 0 and _fits(cars, car, position, stop.start)
    return cars[car + ROOM] - cars[car + MIN_GAP] < HALF and position >= stop.start


@routine
def _may_pull_out(road: Road, car: int, lane: int) -> bool:
    cars = road.cars
    leader, follower = neighbours(road, lane, cars[car + POSITION])
    has_room = rear(cars, leader) - cars[car + POSITION] >= cars[car + MIN_GAP]
    return has_room and (not follower or rear(cars, car) - cars[follower + POSITION] >= needed(cars, follower))
