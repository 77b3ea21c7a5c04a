"""One call of `Agent.learn`: the outer loop, with its signals, reports, evaluations and checkpoints."""

import math
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from tqdm import tqdm

from baselines.checkpoints.state import Contents
from fair_envs.evaluation.score import Score
from fair_envs.support.errors import SimulatorError

CURVE_POINTS = 100
_STRIDE_SECONDS = 0.2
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

    rewards: np.ndarray
    scores: list[Score | None] | None
    losses: dict[str, np.ndarray]
    weights: np.ndarray


class Run(Protocol):
    """Training that is under way, in this process or in several."""

    def advance(self, until: int) -> int:
        """Train to this many steps, or a rollout more, and return the steps reached. An interrupt ends it early."""

    def figures(self, evaluates: bool) -> Figures: ...

    def gather(self) -> None:
        """Bring the agent's state up to date."""


class LocalRun:
    """The `work` yields its rewards, and `describe` makes the figures of their mean."""

    def __init__(
        self,
        work: Iterator[np.ndarray],
        progress: Progress,
        describe: Callable[[np.ndarray, bool], Figures],
        contents: Callable[[], Contents],
    ) -> None:
        self.work, self.progress, self.describe, self.contents = work, progress, describe, contents
        self.window: Any = 0.0
        self.start = progress.steps

    def advance(self, until: int) -> int:
        progress = self.progress
        for rewards in self.work:
            self.window += rewards
            if progress.steps >= until or progress.interrupted or progress.finished:
                break
        return progress.steps

    def figures(self, evaluates: bool) -> Figures:
        rewards = self.window / (self.progress.steps - self.start)
        self.window, self.start = 0.0, self.progress.steps
        return self.describe(rewards, evaluates)

    def gather(self) -> None:
        pass


def follow(
    run: Run,
    progress: Progress,
    report: Callable[[Figures], None],
    eval_every: int | None,
    save: Callable[[], object] | None,
    save_every: float,
    bar_options: dict[str, Any],
) -> None:
    """Drive the `run` to its end. Now and then `report` its figures, and `save` it."""

    def checkpoint() -> None:
        try:
            run.gather()
        finally:
            if save:
                save()

    interval, start = max(1, (progress.planned_steps - progress.steps) // CURVE_POINTS), progress.steps
    checkpoint()
    next_save, stride = time.monotonic() + save_every, 1
    try:
        with tqdm(total=progress.planned_steps - start, unit="step", **bar_options) as bar:
            while True:
                evaluation = (start // eval_every + 1) * eval_every if eval_every else math.inf
                due, before, began = int(min(start + interval, evaluation)), progress.steps, time.monotonic()
                if (steps := run.advance(min(due, before + stride))) == before:
                    break
                stride = math.ceil((steps - before) * min(8, _STRIDE_SECONDS / max(time.monotonic() - began, 1e-9)))
                if progress.interrupted or progress.finished or steps >= due:
                    evaluates = steps >= evaluation or bool(eval_every and progress.finished)
                    report(run.figures(evaluates and not progress.interrupted))
                    bar.update(steps - start)
                    start = steps
                if progress.interrupted or progress.finished:
                    break
                if save and time.monotonic() > next_save:
                    next_save = time.monotonic() + save_every
                    try:
                        checkpoint()
                    except OSError as error:  # A disk that is full for a while must not end the run.
                        warnings.warn(f"training goes on, but this checkpoint was not saved: {error}", stacklevel=2)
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
