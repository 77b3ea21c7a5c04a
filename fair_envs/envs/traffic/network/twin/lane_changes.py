"""Changing lanes: to stay on the route, to go faster, and to keep right. The thresholds are SUMO's defaults."""

import numpy as np

from fair_envs.envs.traffic.driving import FAR, HALF, ONE, ZERO, braking_distance, f32, safe_speed
from fair_envs.envs.traffic.network.twin.lanes import (
    NONE,
    follower_before,
    join,
    leader_beyond,
    leave,
    needed,
    neighbours,
    note_speed,
    rear,
    space,
)
from fair_envs.envs.traffic.network.twin.stops import berth, brake_for, is_kerbside, overtakes
from fair_envs.envs.traffic.network.twin.tables import (
    ACCELERATION,
    AHEAD,
    BRAKING,
    CAP,
    CLEAR,
    DWELL,
    GAIN,
    HORIZON,
    KEEP_RIGHT,
    LEFT,
    LENGTH,
    MIN_GAP,
    ON,
    POSITION,
    REACTION,
    RECENT_SPEED,
    REVIEW,
    RIGHT,
    SERIAL,
    SPEED,
    TOP_SPEED,
    WAIT,
    City,
    Road,
)
from fair_envs.support.jit import routine

_FORESIGHT_RIGHT, _FORESIGHT_LEFT = f32(10), f32(20)
"""How many seconds before its lane ends a driver must leave it."""
_WORTHWHILE_SECONDS = f32(20)
_GAIN = f32(0.2)
_FALL_BEHIND, _OVERTAKING, _UNCONGESTED = f32(7 / 3.6), f32(10 / 3.6), f32(60 / 3.6)
_PERIOD, _STANDING_PERIOD, _FORGETTING = f32(3), f32(5), f32(0.125)
"""The seconds between a driver's looks at the other lanes, and the factor by which a past gain decays at each."""
_JAM_NODES, _GLANCE = 8, f32(20)
_LONG_LANE = f32(200)


@routine
def review_lane(city: City, road: Road, car: int, clock: f32) -> None:
    cars, node = road.cars, city.nodes[road.ids[car + ON]]
    period = _STANDING_PERIOD if cars[car + WAIT] > 0 else _PERIOD
    cars[car + REVIEW] = clock + period
    if cars[car + DWELL] > 0:
        return
    position, driver = cars[car + POSITION], _driver(city, road, car)
    is_urgent, side, left = _urgent_change(city, road, car, driver)
    if is_urgent:
        cars[car + REVIEW] = ZERO
        if side:
            _change(city, road, car, side, left)
        return
    here = -ONE
    for is_left in (False, True):
        if not node.may_change & (LEFT if is_left else RIGHT):
            continue
        side = node.left if is_left else node.right
        other = city.nodes[side]
        is_worse = (node.offset <= 0 if is_left else node.offset >= 0) & ((node.offset | other.offset) != 0)
        spare = other.reach - position - _foresight(cars, car, driver, is_left) * f32(abs(node.offset) + 2)
        if is_worse & (spare < 0):
            continue
        if here < 0:
            here = _expected_speed(city, road, car, road.ids[car + ON], road.ids[car + AHEAD])[0]
        if is_left and here >= cars[car + TOP_SPEED]:
            cars[car + GAIN] *= HALF if cars[car + GAIN] > 0 else ONE
            continue
        there, free_seconds = _expected_speed(city, road, car, side, neighbours(road, other.lane, position)[0])
        gain = period * (there - here) / max(there, f32(10))
        lasts = other.reach > _WORTHWHILE_SECONDS * cars[car + SPEED]
        if is_left:
            cars[car + GAIN] = (
                cars[car + GAIN] + gain if gain > 0 else min(cars[car + GAIN], cars[car + GAIN] * _FORGETTING)
            )
            wants = lasts and gain > 0 and cars[car + GAIN] * driver.lc_speed_gain > _GAIN
        elif here - f32(5 / 3.6) > there:
            cars[car + GAIN] = max(cars[car + GAIN], cars[car + GAIN] * _FORGETTING)
            wants = False
        else:
            cars[car + GAIN] -= gain
            acceptable = f32(7) * max(ONE, cars[car + SPEED])
            free_seconds = min(free_seconds, other.reach / cars[car + TOP_SPEED] - ONE, acceptable)
            cars[car + KEEP_RIGHT] += period * max(ZERO, free_seconds) / (f32(5) * acceptable)
            wants = cars[car + KEEP_RIGHT] * driver.lc_keep_right > ONE
            wants |= lasts and cars[car + GAIN] * driver.lc_speed_gain_right < -_GAIN
        if (
            wants
            and is_worse
            and spare < max(_jam(city, road, side, position), _jam(city, road, road.ids[car + ON], position))
        ):
            cars[car + GAIN] = cars[car + KEEP_RIGHT] = ZERO
        elif wants:
            if not _change(city, road, car, side, FAR):
                cars[car + REVIEW] = clock + (period if cars[car + WAIT] > 0 else ONE)
            return


@routine
def _urgent_change(city: City, road: Road, car: int, driver: np.record) -> tuple[bool, int, f32]:
    """Whether the route or a stop settles a car's lane; the node to change to, if any; and the metres left for it."""
    cars, node = road.cars, city.nodes[road.ids[car + ON]]
    position, side = cars[car + POSITION], node.left if node.offset > 0 else node.right
    if node.offset == 0:
        if not is_kerbside(city, node):
            return False, NONE, ZERO
        ahead = road.ids[car + AHEAD]
        is_passing = overtakes(cars, car, ahead, berth(city, road, car, node))
        return is_passing, node.left if node.left else node.right, max(ZERO, rear(cars, ahead) - position)
    left = node.reach - position
    if is_kerbside(city, city.nodes[side]):
        place = berth(city, road, car, city.nodes[side])
        left = max(ZERO, place - position)
        brake_for(cars, car, place)
        if overtakes(cars, car, neighbours(road, city.nodes[side].lane, position)[0], place):
            return True, NONE, left
    spare = left - _foresight(cars, car, driver, node.offset > 0) * abs(node.offset)
    return spare < 0 or spare < _jam(city, road, side, position), side, left


@routine
def _driver(city: City, road: Road, car: int) -> np.record:
    return city.types[city.trips[road.departures[road.ids[car + SERIAL]].trip].type]


@routine
def _foresight(cars: np.ndarray, car: int, driver: np.record, is_left: bool) -> f32:
    seconds = driver.lc_strategic * (_FORESIGHT_LEFT if is_left else _FORESIGHT_RIGHT)
    return cars[car + RECENT_SPEED] * seconds + f32(2) * space(cars, car)


@routine
def _jam(city: City, road: Road, number: int, position: f32) -> f32:
    """The metres of cars ahead on a node's lane and on the next few along the route."""
    node = city.nodes[number]
    metres = min(road.queues[node.lane].load, node.length - position)
    for _ in range(_JAM_NODES):
        node = city.nodes[node.next]
        metres += road.queues[node.lane].load
    return metres


@routine
def _expected_speed(city: City, road: Road, car: int, number: int, leader: int) -> tuple[f32, f32]:
    """The speed that a car could keep on a node behind `leader`, and the seconds until it would have to slow."""
    cars, top = road.cars, road.cars[car + TOP_SPEED]
    shift = -cars[car + POSITION]
    if not leader:
        leader, shift = leader_beyond(city, road, number, -shift, cars[car + HORIZON] + shift + _GLANCE)
    if not leader:
        return top, FAR
    room = shift + cars[leader + CLEAR] - cars[car + MIN_GAP]
    slower = top - cars[leader + SPEED]
    seconds = (room + cars[car + MIN_GAP] - needed(cars, car)) / slower if slower > 0 else FAR
    return min(top, safe_speed(room, cars[car + BRAKING], cars[car + REACTION])), seconds


@routine
def _change(city: City, road: Road, car: int, side: int, metres: f32) -> bool:
    """Move to the node `side` if that is safe. A car that must, within `metres`, otherwise works towards a gap."""
    cars, lane, position = road.cars, city.nodes[side].lane, road.cars[car + POSITION]
    leader, follower = neighbours(road, lane, position)
    shift, behind_at = -position, cars[follower + POSITION]
    if not leader:
        leader, shift = leader_beyond(city, road, side, position, cars[car + HORIZON] - position + city.longest_car)
    if not follower:
        follower, behind_at = follower_before(city, road, lane)
    gap, back_gap = (
        shift + rear(cars, leader) - cars[car + MIN_GAP],
        rear(cars, car) - behind_at - cars[follower + MIN_GAP],
    )
    boldness = _driver(city, road, car).lc_assertive - ONE  # It divides the gaps that a change needs.
    room = shift + cars[leader + CLEAR] + boldness * gap
    back_room = cars[car + CLEAR] - behind_at + boldness * back_gap
    leader_blocks = gap < 0 or room < needed(cars, car)
    follower_blocks = follower != 0 and (back_gap < 0 or back_room < needed(cars, follower))
    if not (leader_blocks or follower_blocks):
        _move(city, road, car, side)
        return True
    if metres == FAR:
        return False
    blocker = leader if leader_blocks else follower
    if cars[car + WAIT] > 0 and cars[blocker + WAIT] > 0 and _swap(city, road, car, side, blocker):
        return True

    speed, braking = cars[car + SPEED], cars[car + BRAKING]
    lanes = max(1, abs(city.nodes[road.ids[car + ON]].offset))
    seconds = max(ONE, HALF * metres / max(cars[car + RECENT_SPEED], f32(0.001)) / lanes)
    planned = min(speed, safe_speed(metres, braking, ONE))
    if leader:
        leader_speed = cars[leader + SPEED]
        slowed = max(ZERO, leader_speed - (ONE if leader_blocks else _OVERTAKING))
        next_gap = gap + slowed - planned
        behind = safe_speed(next_gap + braking_distance(slowed, cars[leader + BRAKING]), braking, cars[car + REACTION])
        behind = max(behind if next_gap >= 0 else ZERO, speed - braking)
        if leader_blocks:
            to_pass = gap + space(cars, leader) + cars[car + LENGTH] + _secure_gap(cars, leader, leader_speed, speed)
            has_time = to_pass < min((planned - leader_speed) * seconds, metres - braking_distance(speed, braking))
            if has_time or cars[leader + DWELL] > 0:
                _ask(city, road, leader, leader_speed)
                return False
            if behind < speed:
                behind = min(planned, max(ZERO, speed - min(braking, max(_FALL_BEHIND, (speed - behind) / seconds))))
        _advise(cars, car, behind)
        planned = min(planned, behind)
    if follower:
        _ask_for_room(city, road, car, follower, back_gap, planned, seconds, follower_blocks)
    return False


@routine
def _secure_gap(cars: np.ndarray, car: int, speed: f32, leader_speed: f32) -> f32:
    braking = cars[car + BRAKING]
    return max(
        ZERO, speed * cars[car + REACTION] + braking_distance(speed, braking) - braking_distance(leader_speed, braking)
    )


@routine
def _advise(cars: np.ndarray, car: int, speed: f32) -> None:
    """A driver heeds only a speed that ordinary braking can reach."""
    if speed >= max(ZERO, cars[car + SPEED] - cars[car + BRAKING]):
        cars[car + CAP] = min(cars[car + CAP], speed)


@routine
def _ask(city: City, road: Road, car: int, speed: f32) -> None:
    """Ask another driver to slow to `speed`. That driver's `lcCooperative` says how far the request is met."""
    cars, lc_cooperative = road.cars, _driver(city, road, car).lc_cooperative
    if speed >= max(ZERO, cars[car + SPEED] - cars[car + BRAKING]):
        wanted = min(cars[car + SPEED] + cars[car + ACCELERATION], cars[car + TOP_SPEED])
        _advise(cars, car, speed + (ONE - lc_cooperative) * max(ZERO, wanted - speed))


@routine
def _ask_for_room(
    city: City, road: Road, car: int, follower: int, gap: f32, planned: f32, seconds: f32, blocks: bool
) -> None:
    """A follower lets a car in if braking will do, and otherwise is let past."""
    cars, node = road.cars, city.nodes[road.ids[car + ON]]
    own, speed, braking = cars[car + SPEED], cars[follower + SPEED], cars[follower + BRAKING]
    braked = max(ZERO, speed - braking)
    faster = planned - braked
    missing = _secure_gap(cars, follower, braked, planned) - gap - faster
    if (
        blocks
        and planned - speed >= _OVERTAKING
        and _secure_gap(cars, follower, speed, planned) - gap < seconds * (planned - speed)
    ):
        _ask(city, road, follower, planned - _OVERTAKING)
    elif not blocks or missing < 0:
        room = gap + planned + braking_distance(planned, cars[car + BRAKING])
        room -= max(braked, safe_speed(room, braking, cars[follower + REACTION]))
        _ask(city, road, follower, max(braked, safe_speed(room, braking, cars[follower + REACTION])))
    elif faster * seconds > missing + f32(0.1):
        _ask(city, road, follower, braked)
    elif node.offset < 0 and speed >= _UNCONGESTED:
        _ask(city, road, follower, max(braked, _OVERTAKING))
    else:
        is_slowed = speed > own and (node.offset < 0 or node.length > _LONG_LANE)
        passing = max(braked if is_slowed else speed, own + _OVERTAKING)
        _ask(city, road, follower, passing)
        if not (is_slowed and speed - own < braking * seconds):
            to_pass = gap + space(cars, car) + cars[follower + LENGTH] + _secure_gap(cars, car, planned, passing)
            _advise(cars, car, max(passing - to_pass / seconds, own - cars[car + BRAKING]))


@routine
def _swap(city: City, road: Road, car: int, side: int, other: int) -> bool:
    """Two standing cars that each need the other's lane trade places."""
    cars, node = road.cars, city.nodes[road.ids[other + ON]]
    back = node.left if node.offset > 0 else node.right
    if (
        node.offset == 0
        or node.lane != city.nodes[side].lane
        or city.nodes[back].lane != city.nodes[road.ids[car + ON]].lane
    ):
        return False
    leave(city, road, car)
    leave(city, road, other)
    shift = min(cars[other + POSITION], city.nodes[side].length) - cars[car + POSITION]
    other_shift = min(cars[car + POSITION], city.nodes[back].length) - cars[other + POSITION]
    for one, moved, number in ((car, shift, side), (other, other_shift, back)):
        cars[one + POSITION] += moved
        note_speed(cars, one)
        join(city, road, one, number)
    return True


@routine
def _move(city: City, road: Road, car: int, side: int) -> None:
    leave(city, road, car)
    join(city, road, car, side)
    road.cars[car + GAIN] = road.cars[car + KEEP_RIGHT] = ZERO
