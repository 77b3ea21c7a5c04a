"""The arrays that the twin runs on: a `City` that never changes, and each env's `Traffic`.

Entry 0 of lanes, nodes, cars and departures stands for none, so that a look-up needs no test.
"""

from itertools import count, islice
from typing import NamedTuple

import numpy as np


def _record(**fields: str) -> np.dtype:
    """A record from lists of field names, by NumPy type."""
    return np.dtype([(name, kind) for kind, names in fields.items() for name in names.split()], align=True)


LANE = _record(
    u8="bit kept_bits yields merges",
    f4="length limit",
    u4="edge junction conflicts conflicts_end watches watches_end feeders feeders_end",
    i4="observed approach",
)
"""A lane inside a junction has a `bit` in the junction's mask of occupied lanes, and leaving it empty keeps only
`kept_bits`. A car gives way to the lanes in `yields` before it enters.
Pairs such as `watches` bound a slice of that table."""

CONFLICT = _record(f4="start foe_start foe_end", u4="foe kind")
"""Where a lane meets a `foe` lane inside a junction, in metres along each."""
CROSSES, MERGES, FORKS, WALKS = range(4)
CELLS = 32
"""A pedestrian crossing is cut into this many cells. In a conflict with one, `foe_start` and `foe_end` count cells."""

UPSTREAM = _record(f4="metres", u4="lane into")
"""A `lane` whose end is `metres` before the end of the lane `into` (a watch) or before its start (a feeder)."""

NODE = _record(
    u8="foes",
    u4="next lane next_lane light junction target left right",
    f4="length limit visibility slow_at slow_to reach to_signal",
    i2="offset",
    u1="place keeps_clear may_change",
    u2="stop",
)
"""One lane of one route. Its `light` indexes the letter that rules its end, and `next` follows if it may be left.
`left` and `right` are the same point of the route on the lanes beside it, and the best lane is `offset` lanes to
the left. From the lane's start, the route runs `reach` metres without a change of lane, `to_signal` to the stop
line of `target`, and `slow_at` to the limit `slow_to`. `foes` masks the junction's lanes that meet this one."""

ROAD, BEFORE_WAIT_AREA, WAIT_AREA, INTERNAL = range(4)
"""A node's `place`. A waiting area is the part of a turn up to SUMO's internal junction, where cars wait for a gap."""

LEFT, RIGHT = 1, 2
"""The bits of `may_change`: the sides to which a driver might change without having to."""

ARRIVAL, DEAD_END, BUS_STOP = map(ord, "$!@")
"""What can end a node, besides SUMO's letters for a link."""
LETTERS = 128
"""A row of lights starts with every letter, so that a link with no signal is looked up like one with."""

STOP = _record(f4="start seconds until", u1="is_bus_stop parks")
"""A planned stop, which ends at its node's end. `until` counts from the second at which the vehicle was due.
At a bus stop vehicles line up. A vehicle that `parks` leaves the lane."""

TYPE = _record(
    f4="length min_gap acceleration braking dawdling reaction max_speed desired_speed factor deviation least most "
    "lc_strategic lc_cooperative lc_assertive lc_speed_gain lc_speed_gain_right lc_keep_right"
)
"""A speed `factor` is normal between `least` and `most`. The last six are SUMO's parameters for changing lanes."""

TRIP = _record(f4="position speed", u4="type kind routes routes_end", u1="lane_rule position_rule speed_rule")
"""One way to depart, by the quickest of its routes. A pedestrian's `routes` is its first leg."""
ROUTE = _record(f4="seconds", u4="node lanes entrance path path_end block")
"""`lanes` masks the lanes to depart on among the first edge's nodes, which start at `node`. A route takes `seconds`
plus the time on the edges of its `path`, leaving out what its alternatives share. A train starts only while its first
`block` nodes are empty."""
PATH = _record(f4="length limit", u4="number")
GIVEN, RANDOM, FREEST, PROBABLE, BASE, RANDOM_FREE, LAST, FASTEST, DESIRED, LIMIT, AVERAGE = range(11)

LEG = _record(f4="metres seconds until", u4="crossing light", u1="is_backward is_last")
"""Part of a pedestrian's day: wait for `seconds` and `until`, walk `metres`, and take the lane `crossing`, if any."""

SOURCE = _record(f8="begin end period chance rate count", u4="choices choices_end")
"""A vehicle or a flow: a departure each `period`, with a `chance` each second, or at a Poisson `rate`."""
CHOICE = _record(f8="share", u4="trip")
"""`share` is cumulative within a source."""

PROGRAM = _record(f8="switch", u4="column links phase actuated_phase controlled")
PHASE = _record(f8="seconds longest gap", u4="letters next loops loops_end yields")
"""A phase lasts `seconds`, and up to `longest` while its loops have seen traffic within `gap` seconds.
One that `yields` lasts while they have not."""
LOOP = _record(f4="position seconds", u4="lane sees")
"""A detector. It `sees` what is PASSING a point, unless that has stood for `seconds`; what is NEARING a point, which
may lie past the lane's end, within `seconds`; or whatever is PRESENT on the lane."""
PASSING, NEARING, PRESENT = range(3)


class City(NamedTuple):
    lanes: np.ndarray
    conflicts: np.ndarray
    upstream: np.ndarray
    edge_lanes: np.ndarray
    nodes: np.ndarray
    stops: np.ndarray
    types: np.ndarray
    trips: np.ndarray
    routes: np.ndarray
    paths: np.ndarray
    legs: np.ndarray
    programs: np.ndarray
    phases: np.ndarray
    letters: np.ndarray
    loops: np.ndarray
    longest_car: np.float32
    patience: np.float32
    sample_seconds: int


# Cars are stored in blocks, field by field, so that one loop moves a block with vector instructions. A car is
# the index of its first field. The last fields are whole numbers, read through a uint32 view.
BLOCK, WORD_BLOCKS = 16, 4
_fields = count(0, BLOCK)
POSITION, SPEED, ODOMETER, ENTERED, WAIT, HALTS, LOSS, DWELL, PLANNED = islice(_fields, 9)
"""ENTERED is when it entered its lane, and WAIT is its unbroken waiting. HALTS and LOSS are the waiting and time loss
that are not yet in the readings. DWELL is its seconds at a stop. PLANNED is the speed that braking for a stop or
pulling away from one allows, since that is no loss of time."""
LENGTH, MIN_GAP, ACCELERATION, BRAKING, DAWDLING, REACTION, FACTOR, MAX_SPEED = islice(_fields, 8)
TOP_SPEED, END, ALERT_AT, SLOW_AT, SLOW_TO = islice(_fields, 5)
"""Copied from its node. It looks past its lane once its HORIZON reaches ALERT_AT."""
BRAKE, CLEAR, HORIZON, ROOM, STOP_IN, CAP, FREE_SPEED = islice(_fields, 7)
"""BRAKE is its braking distance, CLEAR where its rear would then rest, and HORIZON the furthest point that could slow
it. ROOM is the metres to its leader's CLEAR, and STOP_IN those to a line that holds it. CAP is a speed that others
force on it, and FREE_SPEED its speed if no line held it."""
RECENT_SPEED, GAIN, KEEP_RIGHT, REVIEW, HAS_CHOICE = islice(_fields, 5)
"""GAIN and KEEP_RIGHT are its built-up wishes to change lanes. If it HAS_CHOICE, it next looks at the time REVIEW."""
ON, AHEAD, BEHIND, SERIAL, KIND = islice(_fields, 5)
"""Its node, its neighbours on the lane, its departure, and its kind among the users."""
BLOCK_SIZE = next(_fields)

QUEUE = _record(u4="head tail leaver leaver_serial walked", f4="left_at load")
"""A lane's cars are a list linked by AHEAD and BEHIND. `load` is their length with gaps. The last car to drive off
its end did so at the odometer reading `left_at`. `walked` masks the cells of a crossing that pedestrians claim."""
DEPARTURE = _record(f4="due factor spell", u4="trip route after")
"""`spell` is the waiting that has been booked to the vehicle's present target."""
ENTRANCE = _record(u4="first last")
"""The departures that are due and wait for the same lanes, linked by `after`."""
ENDED_SPELL = _record(u4="trip target kind", f4="seconds")
"""A vehicle's waiting for a target that it has passed."""
PEDESTRIAN = _record(f4="position speed rests_until stood standing", u4="leg")
"""`position` counts from the end of the leg's metres, which is the kerb. `standing` is the unbroken part of `stood`."""
SIGNAL = _record(f8="switch latest detected", u4="phase")
COUNTS = _record(f8="switch", i8="clock words due finished entrances spells set_out walking most_cars")
"""The next `switch` of any program; the `words` of `used` that have held a car; the departures that have
fallen `due`; the `entrances` that have a line; the ended `spells`; the pedestrians who have `set_out`, and
are still `walking`; and the `most_cars` that can be on the road by the end of the next step."""


class Traffic(NamedTuple):
    """Each array has a row for each env."""

    counts: np.ndarray
    streams: np.ndarray
    cars: np.ndarray
    used: np.ndarray
    chosen: np.ndarray
    """Scratch for lists of cars."""
    queues: np.ndarray
    occupied: np.ndarray
    departures: np.ndarray
    entrances: np.ndarray
    backlog: np.ndarray
    signals: np.ndarray
    lights: np.ndarray
    speeds: np.ndarray
    trips: np.ndarray
    spells: np.ndarray
    person_departures: np.ndarray
    pedestrians: np.ndarray
    walking: np.ndarray
    """The pedestrians who are under way."""


class Road(NamedTuple):
    """What the rules of the road read and write in one env."""

    cars: np.ndarray
    ids: np.ndarray
    queues: np.ndarray
    occupied: np.ndarray
    lights: np.ndarray
    departures: np.ndarray
