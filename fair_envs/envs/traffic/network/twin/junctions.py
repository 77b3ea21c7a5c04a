"""What a car near the end of its lane sees: leaders on later lanes, lights, right of way and crossing traffic."""

import numpy as np

from fair_envs.envs.traffic.driving import FAR, HALF, ONE, ZERO, f32, noise, safe_speed
from fair_envs.envs.traffic.network.twin.lanes import NONE, STOP_SHORT, follow_node, leaver_clear, rear, routine, space
from fair_envs.envs.traffic.network.twin.tables import (
    ACCELERATION,
    AHEAD,
    ALERT_AT,
    ARRIVAL,
    BAY,
    BEFORE_BAY,
    BEHIND,
    BRAKE,
    BRAKING,
    BUS_STOP,
    CAP,
    CLEAR,
    DEAD_END,
    DWELL,
    ENTERED,
    FACTOR,
    FORKS,
    FREE_SPEED,
    HALTS,
    HORIZON,
    LENGTH,
    MERGES,
    MIN_GAP,
    ODOMETER,
    ON,
    PLANNED,
    POSITION,
    ROOM,
    SPEED,
    STOP_IN,
    TOP_SPEED,
    WAIT,
    City,
    Road,
)

HALTING = f32(0.1)
ASLEEP = f32(2) * FAR
"""The ALERT_AT of a car that stands at a red light, and need not look again until the lights change."""
_AT_THE_LINE = f32(0.1)
_TIME_GAP = f32(1)
"""The seconds that a car on a minor road leaves between clearing the junction and a foe's arrival."""
_CROSSING_METRES = f32(20)
_CLEARANCE, _LENGTHS_AHEAD = f32(2), f32(5)
_EMERGENCY = f32(9)
RED, _RED_YELLOW, _YELLOW, _MAJOR_YELLOW, _STOP_SIGN, _ALL_WAY, _EQUAL, _MAJOR = map(ord, "ruyYsw=M")
_FIRST_MINOR, _LAST_MAJOR = ord("a"), ord("A")


@routine
def _has_priority(letter: int) -> bool:
    """SUMO writes such links in capitals."""
    return (letter >= _LAST_MAJOR) & (letter < _FIRST_MINOR) & (letter != _MAJOR_YELLOW)


@routine
def _is_closed(letter: int, distance: f32, braking: f32) -> np.bool_:
    is_yellow = (letter == _YELLOW) | (letter == _MAJOR_YELLOW)
    return (letter == RED) | (letter == _RED_YELLOW) | (is_yellow & (distance >= braking))


@routine
def look_ahead(city: City, road: Road, car: int, salt: int) -> None:
    """Follow the car's route as far as anything could slow it, and lower its ROOM, STOP_IN and CAP."""
    cars, ids = road.cars, road.ids
    number, sight, braking = ids[car + ON], cars[car + HORIZON] - cars[car + POSITION], cars[car + BRAKE]
    node, room, distance = city.nodes[number], cars[car + ROOM], -cars[car + POSITION]
    while True:
        if road.occupied[node.junction] & node.foes:
            _mind_crossing_traffic(city, road, car, number, distance)
        distance += node.length
        room = min(room, distance + min(leaver_clear(road, node.lane), cars[road.queues[node.next_lane].tail + CLEAR]))
        letter = road.lights[node.light]
        if (distance > sight) | (letter == ARRIVAL):
            break
        if not is_major_link(letter, node.place):
            short = _held_short(city, road, car, number, letter, distance, braking, salt)
            if short >= 0:
                cars[car + STOP_IN] = max(distance - short, min(braking, distance))
                if (letter == RED) & (cars[car + STOP_IN] < HALTING) & (node.place < BAY) & (number == ids[car + ON]):
                    cars[car + ALERT_AT] = ASLEEP
                break
        if (node.keeps_clear != 0) & (distance >= braking) and _would_block(city, road, car, number, distance):
            cars[car + STOP_IN] = max(distance - STOP_SHORT, braking)
            cars[car + FREE_SPEED] = -ONE
            break
        number = node.next
        node = city.nodes[number]
    cars[car + ROOM] = room


@routine
def _held_short(
    city: City, road: Road, car: int, number: int, letter: int, distance: f32, braking: f32, salt: int
) -> f32:
    """How far before a node's end the car must stop, or -1 if it may go on."""
    node = city.nodes[number]
    if node.place == BAY:
        sees = _has_priority(letter) | (letter == _YELLOW) | (distance <= node.visibility)
    elif _is_closed(letter, distance, braking):
        return STOP_SHORT
    elif (letter == DEAD_END) | (letter == BUS_STOP):
        return ZERO
    elif (
        ((letter == _STOP_SIGN) | (letter == _ALL_WAY))
        and distance >= braking
        and (road.cars[car + WAIT] == 0 or distance > node.visibility)
    ):
        return _AT_THE_LINE
    elif node.place == BEFORE_BAY:
        return -ONE
    else:
        sees = distance <= node.visibility
    if distance < braking or (sees and not _must_yield(city, road, car, node.next, letter, distance, salt)):
        return -ONE
    return _AT_THE_LINE


@routine
def _arrival(speed: f32, acceleration: f32, top: f32, distance: f32) -> tuple[f32, f32]:
    """When a car that speeds up from next second's `speed` will have covered `distance`, and its speed then."""
    final = max(HALTING, min(top, np.sqrt(speed * speed + f32(2) * acceleration * distance)))
    speeding_up = max(ZERO, final - speed) / acceleration
    return speeding_up + max(ZERO, distance - speeding_up * HALF * (speed + final)) / max(final, speed), final


@routine
def _must_yield(city: City, road: Road, car: int, number: int, letter: int, distance: f32, salt: int) -> bool:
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
            arrives, speed = _arrival(speed, acceleration, top, distance)
            final = min(top, np.sqrt(speed * speed + f32(2) * acceleration * lane.length))
            cleared = arrives + (lane.length + cars[car + LENGTH]) / (HALF * (speed + final)) + _TIME_GAP
        while foe:
            away = city.lanes[watch.lane].length + watch.metres - cars[foe + POSITION]
            if away > cleared * cars[foe + TOP_SPEED] and not is_timid:
                break
            free = cars[foe + FREE_SPEED]
            crosses = (
                _crossing_bit(city, road, foe, watch.into) & lane.yields
                if free > 0.001 and foe != car
                else np.uint64(0)
            )
            if crosses:
                foe_arrives = _arrival(free, cars[foe + ACCELERATION], cars[foe + TOP_SPEED], away)[0]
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
def _goes_first(cars: np.ndarray, car: int, foe: int, letter: int, salt: int) -> bool:
    """At an all-way stop the first to come goes first. Where all yield to the right, someone must break the ring."""
    if letter == _ALL_WAY:
        return cars[car + WAIT] > cars[foe + WAIT] or (cars[car + WAIT] == cars[foe + WAIT] and car < foe)
    return letter == _EQUAL and min(cars[car + WAIT], cars[foe + WAIT]) > 1 and noise(salt - foe) < 0.25


@routine
def _crossing_bit(city: City, road: Road, foe: int, into: int) -> np.uint64:
    """The bit of the lane that a foe will take after the lane `into`, or 0 if it is not free to get that far."""
    cars, node = road.cars, city.nodes[road.ids[foe + ON]]
    distance, braking = -cars[foe + POSITION], cars[foe + BRAKE]
    for _ in range(8):
        distance += node.length
        letter = road.lights[node.light]
        if node.stop or (node.place != BAY and _is_closed(letter, distance, braking)):
            break
        if node.lane == into:
            return city.lanes[city.nodes[node.next].lane].bit
        if not _has_priority(letter):
            break
        node = city.nodes[node.next]
    return np.uint64(0)


@routine
def _would_block(city: City, road: Road, car: int, number: int, distance: f32) -> bool:
    """Whether the cars ahead will leave no room for this one beyond the junction at a node's end."""
    cars, ids = road.cars, road.ids
    missing, ahead = space(cars, car), ids[car + AHEAD]
    while ahead:
        missing, ahead = missing + space(cars, ahead), ids[ahead + AHEAD]
    node, is_busy, is_short, is_held, metres = city.nodes[number], False, False, False, ZERO
    is_clear = True
    while node.next and metres < _LENGTHS_AHEAD * cars[car + LENGTH]:
        if node.place < BAY:
            is_clear = node.keeps_clear != 0
        node = city.nodes[node.next]
        queue = road.queues[node.lane]
        if queue.tail:
            is_busy, is_held = True, is_held or _will_wait(city, road, queue.tail)
        if node.place >= BAY and is_clear:
            missing += queue.load
            continue
        ahead = queue.tail
        while ahead:
            if rear(cars, ahead) >= missing and not is_short:
                return False
            if cars[ahead + SPEED] < HALTING:
                return True
            missing, ahead = missing + space(cars, ahead), ids[ahead + AHEAD]
        missing, metres = missing - node.length, metres + node.length
        if missing <= 0 and not is_short:
            return False
        if node.place >= BAY:
            continue
        letter = road.lights[node.light]
        is_short |= is_busy and (node.keeps_clear != 0 or queue.tail != 0)
        if _is_closed(letter, ONE, ZERO):
            return True
        if not is_held and node.next and not _has_priority(letter):
            minor = city.nodes[node.next].next if node.place == BEFORE_BAY else node.next
            is_held = _must_yield(city, road, car, minor, letter, distance + metres + _CROSSING_METRES, 0)
        if is_held and is_short:
            return True
    return False


@routine
def _will_wait(city: City, road: Road, car: int) -> bool:
    """Whether a car stands, or is bound for a line at which it may have to."""
    node = city.nodes[road.ids[car + ON]]
    letter = road.lights[node.light]
    if node.place >= BAY:
        is_free = city.nodes[node.next].light != DEAD_END
    else:
        is_free = _has_priority(letter) or letter == ARRIVAL or (node.place == BEFORE_BAY and letter != RED)
    return road.cars[car + SPEED] < HALTING or not is_free


@routine
def _mind_crossing_traffic(city: City, road: Road, car: int, number: int, distance: f32) -> None:
    """Keep behind the cars that entered the junction first. The node's start is `distance` ahead."""
    cars, ids, node = road.cars, road.ids, city.nodes[number]
    lane, is_inside = city.lanes[node.lane], city.nodes[ids[car + ON]].junction == node.junction
    entered = cars[car + ENTERED] if ids[car + ON] == number else FAR
    speed, braking, min_gap = cars[car + SPEED], cars[car + BRAKING], cars[car + MIN_GAP]
    for conflict in city.conflicts[lane.conflicts : lane.conflicts_end]:
        other, queue, to_conflict = city.lanes[conflict.foe], road.queues[conflict.foe], distance + conflict.start
        if not road.occupied[node.junction] & other.bit:
            continue
        foe, shift = queue.tail, ZERO
        has_leaver = leaver_clear(road, conflict.foe) < FAR
        if not (foe or has_leaver):
            road.occupied[node.junction] &= other.kept_bits
        while foe or has_leaver:
            if not foe:
                foe, has_leaver = queue.leaver, False
                shift = other.length + cars[foe + ODOMETER] - queue.left_at - rear(cars, foe)
            front = cars[foe + POSITION] + shift
            back, is_in_the_way = front - cars[foe + LENGTH], front > conflict.foe_start
            is_first = cars[foe + ENTERED] < entered and (is_in_the_way or cars[foe + SPEED] >= HALTING)
            gap, wait = FAR, ZERO
            if conflict.kind == FORKS:
                if back < conflict.foe_end and front > -distance:
                    gap = distance + back
            elif conflict.kind == MERGES:
                level = distance + lane.length - conflict.foe_end + back
                if (is_in_the_way and level > 0) or (is_first and (to_conflict > 0 or level > -cars[foe + LENGTH])):
                    gap, wait = level, distance - _AT_THE_LINE if distance > 0 else to_conflict - min_gap
            elif (
                to_conflict > 0
                and back < conflict.foe_end + _CLEARANCE
                and (is_first or is_in_the_way)
                and not (is_inside and city.nodes[ids[foe + ON]].place == BAY)
            ):
                gap, wait = to_conflict - conflict.foe_end + back, to_conflict - min_gap
                if distance > 0 and speed < ONE:
                    wait = min(wait, distance - _AT_THE_LINE)
            if gap < FAR and foe != car:
                room = gap - min_gap + cars[foe + BRAKE] if gap >= min_gap or conflict.kind == FORKS else ZERO
                cars[car + CAP] = min(
                    cars[car + CAP], max(safe_speed(max(room, wait), braking, ONE), speed - _EMERGENCY)
                )
            foe = ids[foe + AHEAD] if shift == 0 and foe != queue.leaver else NONE


@routine
def serve_stop(city: City, road: Road, car: int, clock: f32, due: f32) -> None:
    """Hold a vehicle that has reached its stop, without counting that as waiting, and then send it on."""
    cars, node = road.cars, city.nodes[road.ids[car + ON]]
    stop, position = city.stops[node.stop], cars[car + POSITION]
    arriving = safe_speed(node.length - position, cars[car + BRAKING], ONE)
    cars[car + PLANNED] = min(cars[car + PLANNED], arriving - cars[car + ACCELERATION])
    is_queued = position >= stop.start and cars[car + ROOM] - cars[car + MIN_GAP] < HALF
    if cars[car + DWELL] == 0 and not (
        cars[car + SPEED] <= cars[car + BRAKING] and (position > node.length - 0.2 or is_queued)
    ):
        return
    if cars[car + DWELL] >= stop.seconds and clock >= due + stop.until:
        cars[car + DWELL] = cars[car + PLANNED] = ZERO
        follow_node(city, road, car, node.next)
        return
    cars[car + DWELL] += ONE
    cars[car + CAP], cars[car + WAIT] = ZERO, -ONE
    cars[car + HALTS] -= ONE
    cars[car + PLANNED] = -cars[car + ACCELERATION]


@routine
def is_major_link(letter: int, place: int) -> bool:
    return _has_priority(letter) & (place != BAY)
