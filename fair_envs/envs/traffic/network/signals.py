"""The controlled signals: from the phases that are asked for to the lights that are shown, within the limits."""

from typing import Any, NamedTuple

import numpy as np

from fair_envs.envs.traffic.network.layout import Layout
from fair_envs.envs.traffic.network.physics import ACTUATED, CONTROLLED, EXISTING_PLAN
from fair_envs.support.jit import inline, lean_kernel
from fair_envs.support.options import whole_number

_MAJOR, _MINOR, _YELLOW, _RED = b"Ggyr"
_UNDECIDED = 1
_LONGEST_LIMIT = 86_400


class Timing(NamedTuple):
    step: int
    yellow: int
    all_red: int


class _Rules(NamedTuple):
    greens: np.ndarray
    """(phases, links) of letters, with every signal's links side by side."""
    link_starts: np.ndarray
    phase_counts: np.ndarray
    served: np.ndarray
    """Whether some phase gives each link green."""
    step: int
    change: int
    """The seconds of yellow and all-red."""
    min_green: int
    max_red: int
    """0 for no limit."""
    turn: int
    """The seconds of a phase's shortest turn, its change included, in whole steps."""


class Signals:
    def __init__(self, num_envs: int, layout: Layout, timing: Timing, min_green: Any, max_red: Any) -> None:
        counts, starts = np.array([len(signal.greens) for signal in layout.controlled]), layout.link_starts
        greens = np.full((counts.max(), starts[-1]), _RED, np.uint8)
        for signal, start in zip(layout.controlled, starts, strict=False):
            for phase, state in enumerate(signal.greens):
                greens[phase, start : start + len(state)] = list(state.encode())
        served: Any = np.isin(greens, (_MAJOR, _MINOR)).any(axis=0)
        change = timing.yellow + timing.all_red
        min_green = 0 if min_green is None else whole_number("min_green_seconds", min_green, 0, _LONGEST_LIMIT)
        turn = -(-(change + max(min_green, 1)) // timing.step) * timing.step
        if max_red is not None:
            least = int(counts.max() - 1) * turn + change
            name = f"max_red_seconds, which must leave time for the {counts.max()} phases of a signal,"
            max_red = whole_number(name, max_red, max(least, 1), max(least, _LONGEST_LIMIT))
        self.rules = _Rules(greens, starts, counts, served, timing.step, change, min_green, max_red or 0, turn)
        self.is_limited = bool(min_green or max_red)
        self.modes = np.full(num_envs, _UNDECIDED)
        self.phases = np.zeros((num_envs, len(counts)), np.int64)
        """-1 under the network's own programs."""
        self.held = np.zeros_like(self.phases)
        """The seconds for which each phase has been green."""
        self.lights = np.zeros((num_envs, 3, starts[-1]), np.uint8)
        self._changing = np.zeros_like(self.phases, bool)
        self._reds = np.zeros((num_envs, starts[-1]), np.int64)
        self._scratch = np.zeros(starts[-1], np.int64)
        self._masks = np.tile(np.arange(counts.max()) < counts[:, None], (num_envs, 1, 1))

    def reset(self, rows: np.ndarray) -> None:
        self.modes[rows] = _UNDECIDED
        self.phases[rows] = self.held[rows] = self._reds[rows] = 0
        self.lights[rows] = self.rules.greens[0]

    def switch(self, actions: np.ndarray) -> None:
        """Set `lights` for the coming step."""
        asked = actions.reshape(self.phases.shape)
        if not _settle_modes(asked, self.modes):
            raise ValueError(
                "existing-plan and actuated run all of the signals for a whole episode, so they cannot be mixed "
                "with other actions; name the signals to control in signals=[...]"
            )
        _switch(
            tuple(self.rules), asked, self.phases, self.held, self._changing, self._reds, self._scratch, self.lights
        )

    def masks(self) -> np.ndarray:
        """(N, signals, phases): the phases that would be shown if they were asked for."""
        if self.is_limited:
            _permit(tuple(self.rules), self.phases, self.held, self._reds, self._scratch, self._masks)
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


@inline
def _is_green(letter: int) -> bool:
    return (letter == _MAJOR) | (letter == _MINOR)


@inline
def _age(reds: np.ndarray, green: np.ndarray, served: np.ndarray, first: int, last: int, seconds: int) -> None:
    for link in range(first, last):
        reds[link] = reds[link] + seconds if served[link] and not _is_green(green[link]) else 0


@lean_kernel
def _most_overdue(reds: np.ndarray, greens: np.ndarray, first: int, last: int, phases: int) -> tuple[int, int]:
    """The longest red, and of the phases that end it the one that ends the most red."""
    oldest = first + reds[first:last].argmax()
    chosen, most = 0, -1
    for phase in range(phases):
        if _is_green(greens[phase, oldest]):
            ended = 0
            for link in range(first, last):
                ended += reds[link] * _is_green(greens[phase, link])
            if ended > most:
                chosen, most = phase, ended
    return reds[oldest], chosen


@lean_kernel
def _is_permitted(
    rules: tuple, signal: int, old: int, new: int, held: int, reds: np.ndarray, scratch: np.ndarray
) -> bool:
    """Whether `new` keeps the least green, and leaves time to serve the longest reds in turn."""
    greens, link_starts, phase_counts, served, step, change, min_green, max_red, turn = rules
    if 0 < held < min_green:
        return new == old
    if not max_red:
        return True
    first, last, phases = link_starts[signal], link_starts[signal + 1], phase_counts[signal]
    for link in range(first, last):
        scratch[link] = reds[link]
    stay = step if held else -(-max(min_green, 1) // step) * step
    _age(scratch, greens[new], served, first, last, stay if new == old else turn)
    for _ in range(phases):
        longest, phase = _most_overdue(scratch, greens, first, last, phases)
        if longest and longest + change > max_red:
            return False
        if longest + change + phases * turn <= max_red:
            break
        _age(scratch, greens[phase], served, first, last, turn)
    return True


@lean_kernel
def _switch(
    rules: tuple,
    asked: np.ndarray,
    phases: np.ndarray,
    held: np.ndarray,
    changing: np.ndarray,
    reds: np.ndarray,
    scratch: np.ndarray,
    lights: np.ndarray,
) -> None:
    greens, link_starts, phase_counts, served, step, change, min_green, max_red, turn = rules
    for row in range(len(asked)):
        for signal in range(asked.shape[1]):
            old, new, first, last = (
                phases[row, signal],
                asked[row, signal],
                link_starts[signal],
                link_starts[signal + 1],
            )
            if new in (EXISTING_PLAN, ACTUATED):
                phases[row, signal] = -1
                continue
            if 0 < held[row, signal] < min_green:
                new = old
            elif max_red and not _is_permitted(rules, signal, old, new, held[row, signal], reds[row], scratch):
                new = _most_overdue(reds[row], greens, first, last, phase_counts[signal])[1]
            if max_red:
                _age(reds[row], greens[new], served, first, last, step)
            phases[row, signal] = new
            held[row, signal] = held[row, signal] + step if new == old else step - change
            if new != old or changing[row, signal]:
                changing[row, signal] = new != old
                for link in range(first, last):
                    was, will = greens[old, link], greens[new, link]
                    ends = _is_green(was) & (not _is_green(will))
                    lights[row, 0, link] = _YELLOW if ends else was
                    lights[row, 1, link] = _RED if ends else was
                    lights[row, 2, link] = will


@lean_kernel
def _permit(
    rules: tuple,
    phases: np.ndarray,
    held: np.ndarray,
    reds: np.ndarray,
    scratch: np.ndarray,
    masks: np.ndarray,
) -> None:
    phase_counts = rules[2]
    for row in range(len(phases)):
        for signal in range(phases.shape[1]):
            old = phases[row, signal]
            for new in range(phase_counts[signal]):
                masks[row, signal, new] = _is_permitted(rules, signal, old, new, held[row, signal], reds[row], scratch)
