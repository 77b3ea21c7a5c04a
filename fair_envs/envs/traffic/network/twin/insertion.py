"""The insertion backlog: vehicles that are due and wait outside, in one line for each set of departure lanes."""

import numpy as np

from fair_envs.envs.traffic.driving import noise
from fair_envs.envs.traffic.network.physics import DRIVING, JOINED, LOST, OUTSIDE, TRIP_SECONDS, WAITED, see
from fair_envs.envs.traffic.network.twin.blocks import spare_car, toggle
from fair_envs.envs.traffic.network.twin.departures import choose_lane, insert
from fair_envs.envs.traffic.network.twin.right_of_way import HALTING
from fair_envs.envs.traffic.network.twin.routing import quickest_route
from fair_envs.envs.traffic.network.twin.tables import HALTS, SPEED, City, Road, Traffic
from fair_envs.support.jit import routine

_QUEUE_JUMPERS = 8
"""How far down a line of waiting vehicles one may be and still take a lane that those before it pass over."""


@routine
def enqueue_due(city: City, traffic: Traffic, row: int, clock: int, sums: np.ndarray) -> None:
    """Put the departures that have fallen due in line, and order the lines by who has waited longest."""
    counts, departures = traffic.counts[row], traffic.departures[row]
    entrances, backlog = traffic.entrances[row], traffic.backlog[row]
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
            entrance.first, backlog[counts.entrances] = counts.due, route.entrance
            counts.entrances += 1
        entrance.last = counts.due
        traffic.trips[row, OUTSIDE, trip.kind] += 1
        sums[JOINED, target, trip.kind] += 1
        sums[LOST, target, trip.kind] += clock - departure.due
    for index in range(1, counts.entrances):
        while index and entrances[backlog[index]].first < entrances[backlog[index - 1]].first:
            backlog[index], backlog[index - 1] = backlog[index - 1], backlog[index]
            index -= 1


@routine
def insert_due(
    city: City, traffic: Traffic, road: Road, row: int, start: int, clock: int, salt: int, sums: np.ndarray
) -> None:
    """Each lane takes the first vehicle in line that chooses it, if that is safe."""
    counts, departures, backlog = traffic.counts[row], traffic.departures[row], traffic.backlog[row]
    remaining = 0
    for line in range(counts.entrances):
        entrance = traffic.entrances[row, backlog[line]]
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
        backlog[remaining] = backlog[line]
        remaining += entrance.first != 0
    counts.entrances = remaining


@routine
def _book_wait(city: City, departure: np.record, start: int, clock: int, sums: np.ndarray) -> None:
    """Count the seconds from `start` to `clock` that a vehicle spent outside."""
    trip = city.trips[departure.trip]
    seconds, target = clock - max(start, np.ceil(departure.due)), city.nodes[city.routes[departure.route].node].target
    departure.spell += seconds
    sums[WAITED, target, trip.kind] += seconds
    sums[LOST, target, trip.kind] += seconds


@routine
def read_backlog(city: City, traffic: Traffic, row: int, start: int, sums: np.ndarray, seen: np.ndarray) -> None:
    counts = traffic.counts[row]
    for line in range(counts.entrances):
        serial = traffic.entrances[row, traffic.backlog[row, line]].first
        while serial:
            departure = traffic.departures[row, serial]
            trip = city.trips[departure.trip]
            _book_wait(city, departure, start, counts.clock, sums)
            target = city.nodes[city.routes[departure.route].node].target
            see(seen, target, trip.kind, True, 0.0, counts.clock - departure.due)
            serial = departure.after
