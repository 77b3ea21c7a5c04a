"""Turns the phases that agents ask for into the lights that are shown, within the signals' limits."""

from typing import Any, NamedTuple

import numpy as np

from fair_envs.envs.traffic.network.layout import Layout
from fair_envs.envs.traffic.network.physics import ACTUATED, CONTROLLED, EXISTING_PLAN, STOOD, WAITED, Readings
from fair_envs.envs.traffic.network.rules import MAJOR, MINOR, RED, YELLOW, Limits, Rules, make_rules
from fair_envs.support.jit import lean_kernel, routine
from fair_envs.support.threads import Rows, row_kernel

_UNDECIDED = 1
_STOPS = np.isin(np.arange(256), list(b"rRyYu"))
"""Whether a letter holds traffic back."""
_RED_FOR, _CALLED_FOR, _WAITED_FOR = range(3)


class _State(NamedTuple):
    phases: np.ndarray
    leaving: np.ndarray
    """The phase before, for as long as its change shows in the lights."""
    held: np.ndarray
    clocks: np.ndarray
    """(N, 3, lights): the seconds that each has been red; the part of them that counts toward the limit; and the part
    in which someone has waited without a break. The first two run only under a limit."""
    oldest: np.ndarray
    """(N, signals): the most seconds of its lights that count toward the limit."""
    scratch: np.ndarray


class Signals:
    def __init__(self, rows: Rows, layout: Layout, step_seconds: int, limits: Limits) -> None:
        self.rows, num_envs = rows, rows.count
        self.rules = rules = make_rules(layout, step_seconds, limits)
        counts, lights = rules.signals["phases"], len(rules.lights)
        is_quick = rules.changes["min_split"].max() <= step_seconds
        self.is_limited = bool(rules.signals["max_red"].any() or not is_quick)
        self.modes = np.full(num_envs, _UNDECIDED)
        self.phases = np.zeros((num_envs, len(counts)), np.int64)
        """Each signal's phase, or -1 under the network's own programs."""
        self.held = np.zeros_like(self.phases)
        """The seconds for which each phase has been green. They are negative until its change is over."""
        self.lights = np.zeros((num_envs, step_seconds, lights), np.uint8)
        self.longest_red = np.zeros(num_envs)
        """The most seconds in this episode for which a light has kept someone waiting."""
        leaving, oldest = np.zeros_like(self.phases), np.zeros_like(self.phases)
        clocks, scratch = np.zeros((num_envs, 3, lights), np.int32), np.zeros((num_envs, 2, lights), np.int32)
        self._state = _State(self.phases, leaving, self.held, clocks, oldest, scratch)
        self._light_targets = layout.light_targets
        self._masks = np.tile(np.arange(counts.max()) < counts[:, None], (num_envs, 1, 1))

    def reset(self, rows: np.ndarray) -> None:
        self.modes[rows], self.lights[rows], self.longest_red[rows] = _UNDECIDED, self.rules.greens[0], 0
        for array in self._state[:-1]:
            array[rows] = 0

    def switch(self, actions: np.ndarray) -> None:
        """Set `lights` for the coming step."""
        asked = actions.reshape(self.phases.shape)
        if not _settle_modes(asked, self.modes):
            raise ValueError(
                "existing-plan and actuated run all of the signals for a whole episode, so they cannot be mixed "
                "with other actions; name the signals to control in signals=[...]"
            )
        self.rows.run(_switch, tuple(self.rules), tuple(self._state), asked, self.lights)

    def time_reds(self, readings: Readings) -> None:
        """Bring the reds' clocks to the end of the step that gave these readings."""
        waiting = readings.sums, readings.pedestrians, self._light_targets
        self.rows.run(_time_reds, tuple(self.rules), tuple(self._state), *waiting, self.lights, self.longest_red)

    def masks(self) -> np.ndarray:
        """(N, signals, phases): the phases that would be shown if they were asked for."""
        if self.is_limited:
            self.rows.run(_write_masks, tuple(self.rules), tuple(self._state), self._masks)
        return self._masks


@lean_kernel
def _settle_modes(asked: np.ndarray, modes: np.ndarray) -> bool:
    for row in range(len(asked)):
        mode = min(asked[row, 0], CONTROLLED) if modes[row] == _UNDECIDED else modes[row]
        for signal in range(asked.shape[1]):
            if min(asked[row, signal], CONTROLLED) != mode:
                return False
    for row in range(len(asked)):
        modes[row] = min(asked[row, 0], CONTROLLED)
    return True


@routine
def _is_green(letter: int) -> bool:
    return (letter == MAJOR) | (letter == MINOR)


@routine
def _age(rules: Rules, signal: Any, phase: int, seconds: int, clocks: np.ndarray) -> None:
    for light in range(signal.first, signal.last):
        is_red = rules.lights[light].is_served & (not _is_green(rules.greens[phase, light]))
        counts = is_red & ((clocks[_CALLED_FOR, light] > 0) | (not rules.needs_waiting))
        clocks[_RED_FOR, light] = is_red * (clocks[_RED_FOR, light] + seconds)
        clocks[_CALLED_FOR, light] = counts * (clocks[_CALLED_FOR, light] + seconds)


@routine
def _most_overdue(rules: Rules, signal: Any, clocks: np.ndarray) -> tuple[int, int]:
    """Return the longest red that counts, and a phase that ends it: the one that ends the most red seconds in all.

    That choice ignores who waits, so that no later arrival can upset the plan that `_leaves_time` has found.
    """
    oldest, chosen, most = signal.first, 0, -1
    for light in range(signal.first, signal.last):
        if clocks[_CALLED_FOR, light] > clocks[_CALLED_FOR, oldest]:
            oldest = light
    for phase in range(signal.phases):
        if _is_green(rules.greens[phase, oldest]):
            ended = 0
            for light in range(signal.first, signal.last):
                ended += clocks[_RED_FOR, light] * _is_green(rules.greens[phase, light])
            if ended > most:
                chosen, most = phase, ended
    return clocks[_CALLED_FOR, oldest], chosen


@lean_kernel
def _leaves_time(rules: Rules, index: int, old: int, new: int, held: int, clocks: np.ndarray, plan: np.ndarray) -> bool:
    """Whether, after `new`, serving the longest reds in turn would keep each within the limit."""
    signal, changes = rules.signals[index], rules.changes[index]
    for light in range(signal.first, signal.last):
        plan[_RED_FOR, light], plan[_CALLED_FOR, light] = clocks[_RED_FOR, light], clocks[_CALLED_FOR, light]
        if new != old and clocks[_CALLED_FOR, light] + changes[old, new].seconds > signal.max_red:
            return False
    stay = rules.step if held else -(-rules.min_greens[index, old] // rules.step) * rules.step
    _age(rules, signal, new, stay if new == old else changes[old, new].min_split, plan)
    for _ in range(signal.phases):
        longest, phase = _most_overdue(rules, signal, plan)
        if longest <= max(signal.safe_red, 0):
            break
        if longest + changes[new, phase].seconds > signal.max_red:
            return False
        _age(rules, signal, phase, changes[new, phase].min_split, plan)
        new = phase
    return True


@routine
def _must_stay(rules: Rules, state: _State, row: int, index: int) -> bool:
    """Whether a change or a minimum green is still running. An episode's first phase may be left at once."""
    phase, held = state.phases[row, index], state.held[row, index]
    return held < rules.min_greens[index, phase] and (held > 0 or state.leaving[row, index] != phase)


@routine
def _keeps_max_red(rules: Rules, state: _State, row: int, index: int, new: int) -> bool:
    signal, old = rules.signals[index], state.phases[row, index]
    if not signal.max_red or state.oldest[row, index] <= signal.safe_red:
        return True
    return _leaves_time(rules, index, old, new, state.held[row, index], state.clocks[row], state.scratch[row])


@routine
def _show(rules: Rules, index: int, old: int, new: int, held: int, lights: np.ndarray) -> None:
    """Each green that ends lasts as long as its own clearance allows, so that all are clear at the same second."""
    signal, change = rules.signals[index], rules.changes[index, old, new]
    for light in range(signal.first, signal.last):
        was, will, own = rules.greens[old, light], rules.greens[new, light], rules.lights[light]
        loses_priority = (was == MAJOR) & (will == MINOR) & (not own.yields_at_once)
        ends = (_is_green(was) & (not _is_green(will))) | loses_priority
        red_from = -max(own.all_red, change.all_red) if ends else 0
        yellow_from = red_from - own.yellow if ends else 0
        for second in range(rules.step):
            now = held + second
            lights[second, light] = was if now < yellow_from else YELLOW if now < red_from else RED if now < 0 else will


@row_kernel
def _switch(row: int, tables: tuple, arrays: tuple, asked: np.ndarray, lights: np.ndarray) -> None:
    rules, state = Rules(*tables), _State(*arrays)
    for index in range(asked.shape[1]):
        old, new = state.phases[row, index], asked[row, index]
        if new in (EXISTING_PLAN, ACTUATED):
            state.phases[row, index] = -1
            continue
        if _must_stay(rules, state, row, index):
            new = old
        elif not _keeps_max_red(rules, state, row, index, new):
            new = _most_overdue(rules, rules.signals[index], state.clocks[row])[1]
        if new != old:
            state.phases[row, index], state.leaving[row, index] = new, old
            state.held[row, index] = -rules.changes[index, old, new].seconds
        if state.leaving[row, index] != new:
            _show(rules, index, state.leaving[row, index], new, state.held[row, index], lights[row])
            if state.held[row, index] >= 0:
                state.leaving[row, index] = new
        state.held[row, index] += rules.step


@row_kernel
def _write_masks(row: int, tables: tuple, arrays: tuple, masks: np.ndarray) -> None:
    rules, state = Rules(*tables), _State(*arrays)
    for index in range(masks.shape[1]):
        old = state.phases[row, index]
        is_held = old >= 0 and _must_stay(rules, state, row, index)
        for new in range(rules.signals[index].phases):
            masks[row, index, new] = new == old if is_held else _keeps_max_red(rules, state, row, index, new)


@row_kernel
def _time_reds(
    row: int,
    tables: tuple,
    arrays: tuple,
    sums: np.ndarray,
    pedestrians: np.ndarray,
    light_targets: np.ndarray,
    lights: np.ndarray,
    longest_red: np.ndarray,
) -> None:
    """Someone who has waited at any time in the step is taken to have waited from its start."""
    rules, state = Rules(*tables), _State(*arrays)
    is_awaited = state.scratch[row, 0]
    clocks, longest = state.clocks[row], 0
    for light in range(len(is_awaited)):
        is_awaited[light] = pedestrians.shape[2] > 0 and pedestrians[row, STOOD, light] > 0
    for link in range(len(light_targets)):
        for kind in range(sums.shape[3]):
            is_awaited[light_targets[link, 0]] |= sums[row, WAITED, light_targets[link, 1], kind] > 0
    for light in range(len(is_awaited)):
        seconds = clocks[_WAITED_FOR, light] * is_awaited[light]
        for second in range(rules.step * is_awaited[light]):
            seconds = (seconds + 1) * _STOPS[lights[row, second, light]]
            longest = max(longest, seconds)
        clocks[_WAITED_FOR, light] = seconds
    longest_red[row] = max(longest_red[row], longest)
    for index in range(len(rules.signals)):
        signal, phase, oldest = rules.signals[index], state.phases[row, index], 0
        if signal.max_red and phase >= 0:
            _age(rules, signal, phase, rules.step, clocks)
            for light in range(signal.first, signal.last):
                if is_awaited[light] and clocks[_RED_FOR, light] and not clocks[_CALLED_FOR, light]:
                    clocks[_CALLED_FOR, light] = rules.step
                oldest = max(oldest, clocks[_CALLED_FOR, light])
            state.oldest[row, index] = oldest
