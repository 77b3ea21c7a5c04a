"""What a simulator of a network does and reports. SUMO and the twin both fill in the same `Readings`."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from fair_envs.support.jit import inline, routine

CONTROLLED, EXISTING_PLAN, ACTUATED = 0, -101, -102
"""Who runs a row's signals for an episode. The last two are also the actions that ask for it."""

NEAR_METRES, FAR_METRES = 60.0, 200.0
WAITED, LOST, JOINED = range(3)
HALTED, NEAR, FAR, LONGEST = range(4)
FINISHED, DRIVING, OUTSIDE, TRIP_SECONDS = range(4)
STOOD, STANDING, LONGEST_STAND = range(3)


class Readings(NamedTuple):
    """One step's measurements, in float64 arrays, which a simulator overwrites.

    A vehicle's *target* is what its route meets next at a controlled signal, and its *kind* is its group among
    the users; `Layout` numbers both. It *waits* while it is below `layout.HALTING` and not at a planned stop, or is due
    and cannot enter.
    """

    sums: np.ndarray
    """(N, 3, targets, kinds), over the step: seconds WAITED; seconds LOST, which are SUMO's time loss and
    departure delay; and the vehicles that JOINED a target, by falling due or by passing the one before."""
    seen: np.ndarray
    """(N, 4, targets, kinds), at the step's end: what `see` makes of every vehicle, those outside too."""
    lanes: np.ndarray
    """(N, 3, lanes), at the step's end: the cars, halted cars and summed waiting on `Layout.measured_lanes`."""
    halted: np.ndarray
    """(N, approaches), at the step's end: the halted cars on the edge itself."""
    pedestrians: np.ndarray
    """(N, 3, links + 1): the seconds that pedestrians STOOD over the step; and at its end, those STANDING and the
    LONGEST_STAND, unbroken, among them. One stands while it is on a walk and below `layout.HALTING`. Its column is
    that of the controlled light at whose crossing it stands, or else the last. Without pedestrians there are none."""


class Waits(NamedTuple):
    """The seconds that vehicles have WAITED so far in one episode, those still driving or outside too.

    The arrays have an entry for each spell of waiting. Spells of one trip and target may be joined or split freely.
    A trip's spells add up to the `waitingTime` and `departDelay` of SUMO's tripinfo.
    """

    trips: np.ndarray
    """A number that identifies the vehicle."""
    targets: np.ndarray
    kinds: np.ndarray
    seconds: np.ndarray


@routine
def clear(readings: Readings, row: int) -> None:
    _zero(readings.sums[row])
    _zero(readings.seen[row])
    _zero(readings.lanes[row])
    _zero(readings.halted[row])
    _zero(readings.pedestrians[row])


@routine
def _zero(array: np.ndarray) -> None:
    """Far quicker than `fill`, which counts through each axis."""
    for index in range(array.size):
        array.flat[index] = 0


@inline
def see(seen: np.ndarray, target: int, kind: int, waits: bool, metres: float, waited: float) -> None:
    """Count a vehicle in one row's `seen`. It is `metres` from its stop line, and has waited that long unbroken."""
    if waits:
        seen[HALTED, target, kind] += 1
        seen[LONGEST, target, kind] = max(seen[LONGEST, target, kind], waited)
    elif metres <= FAR_METRES:
        seen[NEAR if metres <= NEAR_METRES else FAR, target, kind] += 1


class Physics(Protocol):
    """How a network's traffic moves. A copy or a pickle continues identically."""

    max_parallel: int
    approximations: Sequence[str]
    """What it leaves out of the scenario or simplifies under `approximate=True`."""

    def reset(self, rows: np.ndarray, seeds: np.ndarray) -> None: ...

    def advance(self, lights: np.ndarray, modes: np.ndarray, readings: Readings) -> None:
        """Run one step.

        `lights` is (N, seconds, links) of SUMO's state letters as uint8. A row whose mode is not CONTROLLED gets
        those that the programs showed written into it. A mode holds from a reset to the next.
        """

    def trips(self) -> np.ndarray:
        """(N, 4, kinds): the vehicles FINISHED, DRIVING and due but OUTSIDE, and the first two's TRIP_SECONDS.

        A fifth row, if there is one, has seconds of delay that no step has reported.
        """

    def waits(self, row: int) -> Waits: ...

    def stands(self, row: int) -> np.ndarray:
        """The seconds STOOD so far by each pedestrian who has set out on a walk."""

    def picture(self, row: int) -> tuple[list[tuple[str, float, float, int]], bytes]:
        """Each car's lane id, position on it, speed and kind; and the letter that each link shows."""

    def close(self) -> None: ...
