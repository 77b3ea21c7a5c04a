"""One call of `Agent.learn`: the outer loop, with its signals, reports, evaluations and checkpoints."""

import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from baselines.common.watching import Report
from baselines.kernels.tape import distrust
from fair_envs.support.errors import SimulatorError

CURVE_POINTS = 100
_EVALUATION_SEED = 2**20
"""Not the default of `evaluate` or the leaderboard, so that picking a run by its curve does not flatter its score."""

Callback = Callable[[Report], Any]


@dataclass
class Learning:
    agent: Any
    callbacks: Sequence[Callback]
    eval_every: int | None
    eval_episodes: int
    save: Callable[[], object] | None
    save_every: float
    progress: bool | None

    def run(self) -> None:
        agent = self.agent
        with _stoppable(agent), closing(agent.open_envs()) as envs, _training_mode(agent):
            self._save()
            try:
                self._train(envs)
            except SimulatorError:
                if not agent.interrupted:  # A scheduler's SIGTERM reaches the simulators too.
                    raise
            finally:
                self._save()

    def _train(self, envs: Any) -> None:
        agent = self.agent
        interval = max(1, (agent.planned_steps - agent.steps) // CURVE_POINTS)
        window, start = np.zeros((len(agent.seeds), agent.users)), agent.steps
        hidden = None if self.progress is None else not self.progress
        with tqdm(total=agent.planned_steps - start, desc=type(agent).__name__, unit="step", disable=hidden) as bar:
            for rewards in agent.train(envs):
                window += rewards
                evaluates = bool(self.eval_every and agent.steps // self.eval_every > start // self.eval_every)
                if agent.interrupted or agent.finished or evaluates or agent.steps - start >= interval:
                    self._report(window / (agent.steps - start), evaluates or bool(self.eval_every and agent.finished))
                    bar.update(agent.steps - start)
                    window[:], start = 0, agent.steps
                if agent.interrupted or agent.finished:
                    break
                if self.save and time.monotonic() > self.next_save:
                    try:
                        self._save()
                    except OSError as error:  # A disk that is full for a while must not end the run.
                        warnings.warn(f"training goes on, but this checkpoint was not saved: {error}", stacklevel=2)

    def _report(self, rewards: np.ndarray, evaluates: bool) -> None:
        agent, scores = self.agent, None
        agent.curves = agent.curves.with_rewards(agent.steps, rewards)
        if evaluates and not agent.interrupted:
            with torch.random.fork_rng([]):
                scores = agent.evaluate(self.eval_episodes, _EVALUATION_SEED)
            agent.curves = agent.curves.with_scores(agent.steps, scores)
        if not self.callbacks:
            return
        welfare = np.full(len(rewards), np.nan)
        for index, row in enumerate(rewards):
            with suppress(ValueError):
                welfare[index] = agent.scored_by(row)
        losses, weights = agent.take_log(), agent.user_weights(rewards)
        report = Report(agent.steps, agent.seeds, agent.facts.users, rewards, welfare, losses, weights, scores)
        answers = [callback(report) for callback in self.callbacks]
        distrust()
        if any(isinstance(answer, bool | np.bool_) and not answer for answer in answers) and not agent.finished:
            agent.interrupted = agent.interrupted or "a callback"

    def _save(self) -> None:
        self.next_save = time.monotonic() + self.save_every
        if self.save:
            self.save()


@contextmanager
def _stoppable(agent: Any) -> Iterator[None]:
    """Ctrl-C and SIGTERM ask the agent to stop. A second Ctrl-C does not wait; schedulers may repeat SIGTERM."""

    def interrupt(number: int, _: object) -> None:
        if agent.interrupted and number == signal.SIGINT:
            raise KeyboardInterrupt
        agent.interrupted = signal.Signals(number).name

    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, signal.SIG_DFL if handler is None else handler)


@contextmanager
def _training_mode(agent: Any) -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(agent.config.threads)
    torch.set_flush_denormal(True)  # The Adam moments of idle units decay into slow denormal numbers.
    np.empty(30 * 2**20, np.uint8)  # Once glibc has freed a block this large, it stops unmapping each tensor's pages.
    devices = [agent.device] if agent.device.type == "cuda" else []
    try:
        with (
            np.errstate(invalid="ignore", over="ignore", divide="ignore"),
            torch.random.fork_rng(devices),
            torch.enable_grad(),
        ):
            # Dropout, and a user's own draws, repeat with the run.
            torch.manual_seed(int(np.random.SeedSequence([agent.steps, *agent.seeds]).generate_state(1)[0]))
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
