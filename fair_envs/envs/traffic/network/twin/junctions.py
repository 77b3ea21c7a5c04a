"""What a car near the end of its lane sees: leaders on later lanes, lines that hold it, and crossing traffic."""

from fair_envs.envs.traffic.driving import FAR, ONE, ZERO, f32, safe_speed
from fair_envs.envs.traffic.network.twin.lanes import NONE, STOP_SHORT, leaver_clear, rear
from fair_envs.envs.traffic.network.twin.pedestrians import cells
from fair_envs.envs.traffic.network.twin.right_of_way import (
    ALL_WAY,
    HALTING,
    RED,
    STOP_SIGN,
    YELLOW,
    has_priority,
    is_closed,
    is_major_link,
    must_yield,
    would_block,
)
from fair_envs.envs.traffic.network.twin.tables import (
    AHEAD,
    ALERT_AT,
    ARRIVAL,
    BEFORE_WAIT_AREA,
    BRAKE,
    BRAKING,
    BUS_STOP,
    CAP,
    CLEAR,
    DEAD_END,
    ENTERED,
    FORKS,
    FREE_SPEED,
    HORIZON,
    LENGTH,
    MERGES,
    MIN_GAP,
    ODOMETER,
    ON,
    POSITION,
    ROOM,
    SPEED,
    STOP_IN,
    WAIT,
    WAIT_AREA,
    WALKS,
    City,
    Road,
)
from fair_envs.support.jit import routine

ASLEEP = f32(2) * FAR
"""The ALERT_AT of a car that stands at a red light, and need not look again until the lights change."""
_AT_THE_LINE = f32(0.1)
_CLEARANCE = f32(2)
"""The metres that a crossing car's rear must be past before another drives on."""
_EMERGENCY = f32(9)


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
                if (
                    (letter == RED)
                    & (cars[car + STOP_IN] < HALTING)
                    & (node.place < WAIT_AREA)
                    & (number == ids[car + ON])
                ):
                    cars[car + ALERT_AT] = ASLEEP
                break
        if (node.keeps_clear != 0) & (distance >= braking) and would_block(city, road, car, number, distance):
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
    if node.place == WAIT_AREA:
        sees = has_priority(letter) | (letter == YELLOW) | (distance <= node.visibility)
    elif is_closed(letter, distance, braking):
        return STOP_SHORT
    elif (letter == DEAD_END) | (letter == BUS_STOP):
        return ZERO
    elif (
        ((letter == STOP_SIGN) | (letter == ALL_WAY))
        and distance >= braking
        and (road.cars[car + WAIT] == 0 or distance > node.visibility)
    ):
        return _AT_THE_LINE
    elif node.place == BEFORE_WAIT_AREA:
        return -ONE
    else:
        sees = distance <= node.visibility
    if distance < braking or (sees and not must_yield(city, road, car, node.next, letter, distance, salt)):
        return -ONE
    return _AT_THE_LINE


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
        if conflict.kind == WALKS:
            if not queue.walked:
                road.occupied[node.junction] &= other.kept_bits
            elif to_conflict >= 0 and queue.walked & cells(conflict.foe_start, conflict.foe_end):
                stopping = safe_speed(to_conflict - STOP_SHORT, braking, ONE)
                cars[car + CAP] = min(cars[car + CAP], max(stopping, speed - _EMERGENCY))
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
            gap, wait = FAR, ZERO  # To the foe's rear as if it were on this lane, and to where this car could wait.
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
                and not (is_inside and city.nodes[ids[foe + ON]].place == WAIT_AREA)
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
