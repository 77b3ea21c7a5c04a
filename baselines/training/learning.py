"""One call of `Agent.learn`: the outer loop, with its signals, reports, evaluations and checkpoints."""

import math
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from tqdm import tqdm

from baselines.checkpoints.state import Contents
from fair_envs.evaluation.score import Score
from fair_envs.support.errors import SimulatorError

CURVE_POINTS = 100
_STRIDE_SECONDS = 0.5
"""About how long a run goes on before it looks for a signal or a checkpoint that is due."""


class Progress(Protocol):
    """How far a run has come, in each seed's env steps."""

    steps: int
    planned_steps: int
    interrupted: str

    @property
    def finished(self) -> bool: ...


class Figures(NamedTuple):
    """What a run has to report since the last time, with the seeds first. `Report` explains them."""

    steps: int
    rewards: np.ndarray
    scores: list[Score | None] | None
    losses: dict[str, np.ndarray]
    weights: np.ndarray


class Run(Protocol):
    """Training that is under way, in this process or in several."""

    def advance(self, until: int) -> list[Figures]:
        """Train to this many steps, or a rollout more, and return the figures that fell due on the way."""

    def last_figures(self) -> list[Figures]:
        """Those of any steps that an interrupt has left unreported."""

    def gather(self) -> None:
        """Bring the agent's state up to date."""


@dataclass
class LocalRun:
    work: Iterator[np.ndarray]
    """It yields its rewards."""
    progress: Progress
    describe: Callable[[np.ndarray, bool], Figures]
    """It takes the mean rewards, and whether an evaluation is due."""
    contents: Callable[[], Contents]
    eval_every: int | None
    pauses: bool
    """Whether `advance` returns as soon as it has figures, so that a callback sees the agent as it was then."""

    def __post_init__(self) -> None:
        self.window: Any = 0.0
        self.start = self.progress.steps
        self.interval = max(1, (self.progress.planned_steps - self.start) // CURVE_POINTS)

    def advance(self, until: int) -> list[Figures]:
        progress, found, due = self.progress, [], self._due()
        for rewards in self.work:
            self.window += rewards
            if progress.steps >= due or progress.finished:
                is_due = progress.steps >= self._next_evaluation() or bool(self.eval_every and progress.finished)
                found.append(self._figures(is_due and not progress.interrupted))
                if self.pauses or progress.finished:
                    break
                due = self._due()
            if progress.steps >= until or progress.interrupted:
                break
        return found

    def last_figures(self) -> list[Figures]:
        return [self._figures(False)] if self.progress.steps > self.start else []

    def gather(self) -> None:
        pass

    def with_steps(self, method: str, *arguments: Any) -> tuple[Any, int]:
        """A method's result, and the steps that the run has then reached. Another process cannot see those."""
        return getattr(self, method)(*arguments), self.progress.steps

    def _next_evaluation(self) -> float:
        return (self.start // self.eval_every + 1) * self.eval_every if self.eval_every else math.inf

    def _due(self) -> float:
        return min(self.start + self.interval, self._next_evaluation())

    def _figures(self, evaluates: bool) -> Figures:
        rewards = self.window / (self.progress.steps - self.start)
        self.window, self.start = 0.0, self.progress.steps
        return self.describe(rewards, evaluates)


def follow(
    run: Run,
    progress: Progress,
    report: Callable[[Figures], None],
    save: Callable[[], object] | None,
    save_every: float,
    bar_options: dict[str, Any],
) -> None:
    """Drive the `run` to its end, in strides. `report` its figures, and now and then `save` it."""

    def checkpoint() -> None:
        try:
            run.gather()
        finally:
            if save:
                save()

    checkpoint()
    next_save, stride = time.monotonic() + save_every, 1
    try:
        with tqdm(total=progress.planned_steps - progress.steps, unit="step", **bar_options) as bar:
            while not (progress.interrupted or progress.finished):
                before, began = progress.steps, time.monotonic()
                for figures in run.advance(before + stride):
                    report(figures)
                if not (taken := progress.steps - before):
                    break
                bar.update(taken)
                stride = math.ceil(taken * min(16, _STRIDE_SECONDS / max(time.monotonic() - began, 1e-9)))
                if save and time.monotonic() > next_save:
                    next_save = time.monotonic() + save_every
                    try:
                        checkpoint()
                    except OSError as error:  # A disk that is full for a while must not end the run.
                        warnings.warn(f"training goes on, but this checkpoint was not saved: {error}", stacklevel=2)
            for figures in run.last_figures():
                report(figures)
    except SimulatorError:
        if not progress.interrupted:  # A scheduler's SIGTERM reaches the simulators too.
            raise
    finally:
        checkpoint()


@contextmanager
def stoppable(progress: Progress) -> Iterator[None]:
    """Ctrl-C and SIGTERM ask the run to stop. A second Ctrl-C does not wait; schedulers may repeat SIGTERM."""

    def interrupt(number: int, _: object) -> None:
        if progress.interrupted and number == signal.SIGINT:
            raise KeyboardInterrupt
        progress.interrupted = signal.Signals(number).name

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)


@contextmanager
def training_mode(threads: int, device: torch.device, entropy: list[int]) -> Iterator[None]:
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    torch.set_flush_denormal(True)  # The Adam moments of idle units decay into slow denormal numbers.
    np.empty(30 * 2**20, np.uint8)  # Once glibc has freed a block this large, it stops unmapping each tensor's pages.
    devices = [device] if device.type == "cuda" else []
    try:
        with (
            np.errstate(invalid="ignore", over="ignore", divide="ignore"),
            torch.random.fork_rng(devices),
            torch.enable_grad(),
        ):
            # Dropout, and a user's own draws, repeat with the run.
            torch.manual_seed(int(np.random.SeedSequence(entropy).generate_state(1)[0]))
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(before)
