"""Keeping each lane's list of cars, and finding a car's neighbours."""

from typing import Any

import numpy as np

from fair_envs.envs.traffic.driving import FAR, ZERO, braking_distance, f32
from fair_envs.envs.traffic.network.twin.tables import (
    ACCELERATION,
    AHEAD,
    ALERT_AT,
    BEHIND,
    BRAKE,
    BRAKING,
    CLEAR,
    END,
    FACTOR,
    HAS_CHOICE,
    HORIZON,
    LENGTH,
    MAX_SPEED,
    MIN_GAP,
    ODOMETER,
    ON,
    POSITION,
    REACTION,
    REVIEW,
    SERIAL,
    SLOW_AT,
    SLOW_TO,
    SPEED,
    STOP_IN,
    TOP_SPEED,
    WAIT_AREA,
    City,
    Road,
)
from fair_envs.support.jit import routine

NONE: Any = np.uint32(0)
_LEAVER_METRES = f32(2.5)
STOP_SHORT = f32(1)
"""How far before a red light a car stops."""


@routine
def space(cars: np.ndarray, car: int) -> f32:
    """The metres that a car takes up in a queue."""
    return cars[car + LENGTH] + cars[car + MIN_GAP]


@routine
def rear(cars: np.ndarray, car: int) -> f32:
    return cars[car + POSITION] - cars[car + LENGTH]


@routine
def needed(cars: np.ndarray, car: int) -> f32:
    """The room that a car must have before the point where its leader could stop."""
    return cars[car + MIN_GAP] + cars[car + SPEED] * cars[car + REACTION] + cars[car + BRAKE]


@routine
def note_speed(cars: np.ndarray, car: int) -> None:
    """Update where the car's rear could come to rest, and how far ahead anything can slow it next second."""
    speed, braking = cars[car + SPEED], cars[car + BRAKING]
    cars[car + BRAKE] = brake = braking_distance(speed, braking)
    cars[car + CLEAR] = rear(cars, car) + brake
    speed += cars[car + ACCELERATION]
    speed = min(speed, max(cars[car + TOP_SPEED], cars[car + SPEED]))
    cars[car + HORIZON] = (
        cars[car + POSITION] + speed * max(cars[car + REACTION], f32(1)) + braking_distance(speed, braking) + STOP_SHORT
    )


@routine
def follow_node(city: City, road: Road, car: int, number: int) -> None:
    """Copy what the car needs each second from its node."""
    cars, node, factor = road.cars, city.nodes[number], road.cars[car + FACTOR]
    road.ids[car + ON] = number
    cars[car + TOP_SPEED] = min(cars[car + MAX_SPEED], node.limit * factor)
    cars[car + END], cars[car + SLOW_AT], cars[car + SLOW_TO] = node.length, node.slow_at, node.slow_to * factor
    cars[car + ALERT_AT] = -FAR if (node.place >= WAIT_AREA) | (node.stop > 0) else node.length
    cars[car + HAS_CHOICE], cars[car + STOP_IN] = f32(node.may_change), FAR
    cars[car + REVIEW] *= f32(node.offset == 0)


@routine
def neighbours(road: Road, lane: int, position: f32) -> tuple[int, int]:
    """The cars of a lane that are just ahead of a position and just behind it."""
    ahead, behind = road.queues[lane].tail, NONE
    while road.cars[ahead + POSITION] < position:  # Car 0, which stands for none, is FAR ahead.
        ahead, behind = road.ids[ahead + AHEAD], ahead
    return ahead, behind


@routine
def join(city: City, road: Road, car: int, number: int) -> None:
    """Put a car, which is on no lane, on a node."""
    ids, node = road.ids, city.nodes[number]
    queue = road.queues[node.lane]
    ahead, behind = neighbours(road, node.lane, road.cars[car + POSITION])
    ids[car + AHEAD], ids[car + BEHIND], ids[ahead + BEHIND], ids[behind + AHEAD] = ahead, behind, car, car
    queue.head, queue.tail = queue.head if ahead else car, queue.tail if behind else car
    queue.load += space(road.cars, car)
    road.occupied[node.junction] |= city.lanes[node.lane].bit
    follow_node(city, road, car, number)


@routine
def leave(city: City, road: Road, car: int) -> None:
    ids, node = road.ids, city.nodes[road.ids[car + ON]]
    queue, ahead, behind = road.queues[node.lane], ids[car + AHEAD], ids[car + BEHIND]
    ids[ahead + BEHIND], ids[behind + AHEAD] = behind, ahead
    queue.head, queue.tail = queue.head if ahead else behind, queue.tail if behind else ahead
    queue.load = queue.load - space(road.cars, car) if ahead | behind else ZERO
    is_empty = ((ahead | behind) == 0) & (road.cars[car + CLEAR] > node.length)
    road.occupied[node.junction] &= city.lanes[node.lane].kept_bits if is_empty else ~np.uint64(0)


@routine
def leaver_clear(road: Road, lane: int) -> f32:
    """How far past a lane's end the last car to leave it could stop, while its rear is still close."""
    cars, queue = road.cars, road.queues[lane]
    car = queue.leaver
    past = cars[car + ODOMETER] - queue.left_at
    is_there = (road.ids[car + SERIAL] == queue.leaver_serial) & (past < _LEAVER_METRES)
    return past + cars[car + BRAKE] + f32(2) * FAR * f32(not is_there)


@routine
def is_taken(road: Road, lane: int) -> bool:
    """Whether any part of a vehicle is on a lane."""
    queue = road.queues[lane]
    is_leaving = road.ids[queue.leaver + SERIAL] == queue.leaver_serial
    return (queue.tail != 0) | (is_leaving & (road.cars[queue.leaver + ODOMETER] < queue.left_at))


@routine
def leader_beyond(city: City, road: Road, number: int, position: f32, sight: f32) -> tuple[int, f32]:
    """The nearest car on the lanes after a node, and what to add to its position to measure it from `position`."""
    node, distance = city.nodes[number], -position
    while node.next != 0 and node.stop == 0 and distance + node.length < sight:
        distance += node.length
        node = city.nodes[node.next]
        if road.queues[node.lane].tail:
            return road.queues[node.lane].tail, distance
    return NONE, ZERO


@routine
def follower_before(city: City, road: Road, lane: int) -> tuple[int, f32]:
    """Of the cars about to drive onto a lane, the one that needs most of it, and its position from the lane's start."""
    cars, follower, position, furthest = road.cars, NONE, -FAR, -FAR
    for feeder in city.upstream[city.lanes[lane].feeders : city.lanes[lane].feeders_end]:
        car = road.queues[feeder.lane].head
        if car:
            at = cars[car + POSITION] - city.lanes[feeder.lane].length - feeder.metres
            if at + needed(cars, car) > furthest and _is_bound_for(city, road.ids[car + ON], lane):
                follower, position, furthest = car, at, at + needed(cars, car)
    return follower, position


@routine
def _is_bound_for(city: City, number: int, lane: int) -> bool:
    for _ in range(6):
        number = city.nodes[number].next
        if city.nodes[number].lane == lane:
            return True
    return False
