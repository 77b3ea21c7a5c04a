"""The built-in junction as a domain: arrivals, observation and reward, over either simulator."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np
from gymnasium import spaces

from fair_envs.core.dynamics import Dynamics, Recipe, Search
from fair_envs.core.streams import derive
from fair_envs.envs.traffic import arguments
from fair_envs.envs.traffic.junction import heuristics, scenario
from fair_envs.envs.traffic.junction.arrivals import ARRIVAL_TIMES, ARRIVED, INSIDE, Entrances, car_at
from fair_envs.envs.traffic.junction.scenario import APPROACHES, CAR_SCALE, LANES, PHASES, WAIT_SCALE
from fair_envs.envs.traffic.sumo_pool import PARALLEL_EPISODES, episodes_at_once
from fair_envs.support.threads import Rows, row_kernel

_JAM = 16.5 / CAR_SCALE


class Physics(Protocol):
    """How cars arrive and move."""

    max_parallel: int

    def reset(self, rows: np.ndarray, seeds: np.ndarray) -> None: ...

    def advance(
        self, old: np.ndarray, new: np.ndarray, clocks: np.ndarray, entrances: Entrances, readings: np.ndarray
    ) -> None:
        """Draw one step's arrivals, run it from phase `old` to phase `new`, and fill in `readings`."""

    def cars(self, row: int) -> list[tuple[int, int, float, float]]:
        """Each car's lane, turn, position and speed."""

    def close(self) -> None: ...


class Junction(Dynamics):
    __doc__ = f"""A traffic light shares its green time among four approaches.

    ## Description

    Cars arrive at random at one junction. At each step the controller chooses which lanes have a green for the next
    ten seconds. The sections below describe this built-in junction. In `fair/TrafficLight-v0`, the option `network`,
    `sumocfg` or `net_file` replaces it with a road network, which has users, spaces and limits of its own.

    ## Users

    The users are the approaches: `north`, `east`, `south` and `west`.

    ## Observation space

    There are 28 numbers. The first four are the present phase, one-hot. Then come the cars on each of the eight lanes
    divided by 27, the waiting cars divided by 27, and their summed seconds of waiting divided by 1,000.

    ## Action space

    - 0: North and south go straight or right.
    - 1: North and south turn left.
    - 2: East and west go straight or right.
    - 3: East and west turn left.

    A step that changes the phase starts with a yellow. No request is ignored.

    ## Rewards

    Each approach gets minus its mean number of waiting cars over the step. A car waits while it is slower than
    0.1 m/s, or cannot enter because its lane is full.

    ## Starting state

    The roads are empty, and phase 0 is green.

    ## Episode end

    An episode is truncated when the schedule of demand ends. That is after 360 steps for the hour, and 1,440 for the
    day. Under a longer `max_episode_steps` the schedule repeats. An episode never terminates.

    ## Version history

    - v0: The first version.

    Args:
{arguments.SHARED}{arguments.JUNCTION}"""

    users = APPROACHES
    description = "One traffic light. The users are its four approaches, and each is paid minus its waiting cars."

    def __init__(
        self, rows: Rows, physics: Physics, schedule: scenario.Schedule, step_seconds: int, per_vehicle: bool
    ) -> None:
        super().__init__(num_envs := rows.count)
        self.rows = rows
        self.physics, self.step_seconds, self.max_parallel = physics, step_seconds, physics.max_parallel
        self.block_ends, self.chances = scenario.schedule_tables(schedule)
        self.horizon = -(-int(self.block_ends[-1]) // step_seconds)
        arrival_rates = np.average(self.chances.sum(axis=2), 0, np.diff(self.block_ends, prepend=0))
        per = np.where(per_vehicle & (arrival_rates > 0), arrival_rates, 1)
        self.reward_scale = -1 / (step_seconds * per)
        self.observation_space = spaces.Box(0, np.array([1] * PHASES + [np.inf] * 3 * LANES, np.float32))
        self.action_space = spaces.Discrete(PHASES)
        self.reward_space = spaces.Box(-np.inf, 0, (len(APPROACHES),), np.float64)
        self.entrances = Entrances(self.streams, step_seconds, self.block_ends, self.chances)
        self.clocks = np.zeros(num_envs, np.int64)
        self.phases = np.zeros(num_envs, np.int64)
        self.readings = np.zeros((num_envs, scenario.READINGS, LANES))
        self.observations = np.zeros((num_envs, PHASES + 3 * LANES), np.float32)
        self.rewards = np.zeros((num_envs, len(APPROACHES)))
        self.jams = np.zeros(num_envs, bool)

    def reset(self, rows: np.ndarray) -> None:
        self.physics.reset(rows, derive(self.streams[rows], np.ones(len(rows), np.int64)))
        for array in (self.entrances.counts, self.clocks, self.phases, self.observations, self.rewards, self.jams):
            array[rows] = 0
        self.observations[rows, 0] = 1

    def step(self, actions: np.ndarray) -> np.ndarray:
        entrances, clocks, seconds = self.entrances, self.clocks, self.step_seconds
        self.physics.advance(self.phases, actions, clocks, entrances, self.readings)
        self.rows.run(
            _measure,
            self.readings,
            entrances.counts,
            entrances.cars,
            actions,
            self.phases,
            clocks,
            seconds,
            self.reward_scale,
            self.observations,
            self.rewards,
            self.jams,
            entrances.needs_room,
        )
        entrances.make_room()
        return self.rewards

    def observe(self) -> np.ndarray:
        return self.observations

    def jammed(self) -> np.ndarray:
        """Whether some lane has more than 16 waiting cars."""
        return self.jams

    def episodes_at_once(self, episodes: int, steps: int) -> int:
        return episodes_at_once(episodes, steps) if self.max_parallel == PARALLEL_EPISODES else self.max_parallel

    def heuristics(self) -> Mapping[str, Callable[..., Any]]:
        return heuristics.BY_NAME

    def tune(self, search: Search) -> Recipe:
        return search.evolve("linear", "weights", heuristics.LinearController().weights)

    def render(self, row: int) -> np.ndarray:
        from fair_envs.envs.traffic.junction.rendering import draw_junction

        counts = self.entrances.counts[row]
        outside = counts[ARRIVED] - counts[INSIDE]
        return draw_junction(self.physics.cars(row), outside, self.phases[row], self.clocks[row], self.rewards[row])

    def close(self) -> None:
        self.physics.close()


@row_kernel
def _measure(
    row: int,
    readings: np.ndarray,
    counts: np.ndarray,
    cars: np.ndarray,
    actions: np.ndarray,
    phases: np.ndarray,
    clocks: np.ndarray,
    seconds: int,
    reward_scale: np.ndarray,
    observations: np.ndarray,
    rewards: np.ndarray,
    jams: np.ndarray,
    needs_room: np.ndarray,
) -> None:
    """Write the observation and rewards, from the simulator's readings and the cars that could not enter."""
    is_jammed = False
    start, now = clocks[row], clocks[row] + seconds
    clocks[row], phases[row] = now, actions[row]
    reading, count, seen = readings[row], counts[row], observations[row]
    for phase in range(PHASES):
        seen[phase], rewards[row, phase] = phase == actions[row], 0.0
    for lane in range(LANES):
        line = count[ARRIVED, lane] - count[INSIDE, lane]
        # A car waits outside from its arrival, or the step's start, until it enters.
        waited = line * seconds + reading[scenario.HALTED_SECONDS, lane] - reading[scenario.ENTERED_SECONDS, lane]
        for number in range(count[ARRIVED, lane] - 1, count[INSIDE, lane] - 1, -1):
            late = car_at(cars, row, lane, number)[0] - start
            if late <= 0:
                break
            waited -= late
        rewards[row, lane // 2] += waited * reward_scale[lane // 2]
        for _ in range(int(reading[scenario.ENTERED, lane])):
            count[ARRIVAL_TIMES, lane] -= car_at(cars, row, lane, count[INSIDE, lane])[0]
            count[INSIDE, lane] += 1
            line -= 1
        if line + seconds >= cars.shape[2]:
            needs_room[0] = True
        wait = reading[scenario.WAIT, lane] + (line * now - count[ARRIVAL_TIMES, lane])
        seen[PHASES + lane] = (reading[scenario.CARS, lane] + line) / CAR_SCALE
        seen[PHASES + LANES + lane] = (reading[scenario.QUEUE, lane] + line) / CAR_SCALE
        seen[PHASES + 2 * LANES + lane] = wait / WAIT_SCALE
        is_jammed |= seen[PHASES + LANES + lane] > _JAM
    jams[row] = is_jammed
