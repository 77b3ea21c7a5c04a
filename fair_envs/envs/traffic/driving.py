"""Krauss car following in one-second steps, in float32 and without branches. Both twins drive by these rules.

A car that brakes loses `braking` metres a second each second, so distances and safe speeds are piecewise linear,
with one piece for each number of seconds spent braking. A caller that knows how few pieces it can meet takes the
best of them; `braking_distance`, `safe_speed` and `approach_speed` find the piece for any speed.
"""

import numpy as np

from fair_envs.support.jit import inline

f32 = np.float32
ZERO, HALF, ONE, FAR = f32(0), f32(0.5), f32(1), f32(1e6)
MARGIN = f32(0.001)
"""Metres that a car leaves spare, so that rounding never takes it past a line."""


@inline
def _shed(seconds: f32, braking: f32) -> f32:
    """How many metres less a car covers when it brakes for this long than when it keeps its speed."""
    return HALF * seconds * (seconds + ONE) * braking


@inline
def covered(speed: f32, braking: f32, seconds: f32) -> f32:
    """The metres covered while braking for this many seconds."""
    return seconds * speed - _shed(seconds, braking)


@inline
def speed_covering(metres: f32, braking: f32, seconds: f32, reaction: f32) -> f32:
    """The speed that covers `metres` if it is held for `reaction` seconds and then braked for `seconds`."""
    return (metres + _shed(seconds, braking)) * (ONE / (seconds + reaction))


@inline
def braking_distance(speed: f32, braking: f32) -> f32:
    return covered(speed, braking, np.floor(speed / braking))


@inline
def safe_speed(room: f32, braking: f32, reaction: f32) -> f32:
    """The highest speed from which a car that reacts after `reaction` seconds stops within `room`."""
    room, lag = max(ZERO, room - MARGIN), reaction - HALF
    seconds = np.floor(np.sqrt(lag * lag + f32(2) * room / braking) - lag)
    return speed_covering(room, braking, seconds, reaction)


@inline
def approach_speed(distance: f32, limit: f32, braking: f32) -> f32:
    """The highest speed from which a car is down to `limit` by the second in which it covers `distance`."""
    lag = limit / braking + HALF
    seconds = np.floor(np.sqrt(lag * lag + f32(2) * max(ZERO, distance) / braking) - lag)
    return max(limit + seconds * braking, speed_covering(distance, braking, seconds, ONE))


@inline
def dawdled(wanted: f32, speed: f32, acceleration: f32, braking: f32, dawdling: f32, draw: f32) -> f32:
    """The wanted speed less the driver's random imperfection (SUMO's sigma). Dawdling alone never brakes hard."""
    return max(wanted - dawdling * min(wanted, acceleration) * draw, min(wanted, speed - braking))


@inline
def noise(counter: int) -> f32:
    """A number in [0, 1) from a 32-bit hash, which unlike a stream needs no order among the cars."""
    bits = np.uint32(np.uint32(counter) * np.uint32(0x9E3779B1))
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    bits = np.uint32(np.uint32(bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return f32(np.int32(bits >> np.uint32(8))) * f32(2.0**-24)
