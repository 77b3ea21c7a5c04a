"""What a worker process does with one piece of work: train, count, score, and record any failure."""

import inspect
import pickle
import random
import sys
import tempfile
import time
import traceback
import zipfile
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from io import BytesIO
from typing import Any

import numpy as np

from fair_envs.core.policy import Policy
from fair_envs.evaluation.rollouts import evaluation_seeds, play
from fair_envs.leaderboard.results import SeedResult
from fair_envs.leaderboard.run.job import Job
from fair_envs.leaderboard.run.pools import Outcome, Work
from fair_envs.views.batch import describe, make_batch

_LIBRARIES = ("fair-envs", "numpy", "numba", "gymnasium", "libsumo", "torch")


class Trainer:
    def __init__(self, sources: bytes) -> None:
        if sources:
            self.folder = tempfile.TemporaryDirectory()
            zipfile.ZipFile(BytesIO(sources)).extractall(self.folder.name)
            sys.path.insert(0, self.folder.name)
        self.versions = {"python": sys.version.split()[0]}
        for library in _LIBRARIES:
            with suppress(PackageNotFoundError):
                self.versions[library] = version(library)

    def run(self, work: Work) -> Outcome:
        start, task = time.perf_counter(), work.task
        job = Job(task, work.seeds, work.budget, work.settings)
        outcomes: list[dict[str, Any]] = []
        with ExitStack() as stack:
            try:
                builders = _train(pickle.loads(work.agent), stack.enter_context(closing(job)))
                options, seeds = task.options(training=False), evaluation_seeds(task.evaluation_seed, task.episodes)
                rows = min(task.episodes, describe(task.env, options).max_parallel)
                envs = stack.enter_context(closing(make_batch(task.env, rows, options)))
            except (Exception, SystemExit) as error:
                builders, outcomes = [], [{"error": _cause(error)}] * len(work.seeds)
            for build in builders:
                try:
                    totals, lengths = play(build(), envs, seeds)
                    job.meter.check()
                    outcomes.append({"returns": _rounded(totals / lengths[:, None], 10)})
                except (Exception, SystemExit) as error:
                    outcomes.append({"error": _cause(error)})
        seconds, results = round((time.perf_counter() - start) / len(work.seeds), 3), []
        for index, (seed, outcome) in enumerate(zip(work.seeds, outcomes, strict=True)):
            steps, rewards = job.meter.curve(index)
            results.append(
                SeedResult(
                    seed, job.meter.steps, seconds, curve_steps=steps, curve_rewards=_rounded(rewards, 4), **outcome
                )
            )
        return results, self.versions


def _train(agent: Any, job: Job) -> list[Callable[[], Policy]]:
    """For each seed, a function that gives its final policy."""
    random.seed(job.seed)
    np.random.seed(job.seed)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(job.seed)
    batched, made = getattr(agent, "batched", False), agent(job)
    if inspect.isclass(agent):
        made.learn(job.budget)
        builders = [partial(made.policy, seed) for seed in job.seeds] if batched else [made.policy]
    else:
        builders = list(made) if batched else [lambda: made]
    job.meter.check()
    if len(builders) != len(job.seeds):
        raise ValueError(f"the agent gave {len(builders)} policies for {len(job.seeds)} seeds")
    return builders


def _cause(error: BaseException) -> str:
    """The error, and the last line of the agent's own code that led to it."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" not in frame.filename]
    own = [frame for frame in frames if "fair_envs" not in frame.filename]
    place = f" (in {own[-1].name}, line {own[-1].lineno})" if own else ""
    return f"{type(error).__name__}: {str(error)[:500]}{place}"


def _rounded(values: np.ndarray, digits: int) -> list[list[float]]:
    return [[float(f"{value:.{digits}g}") for value in row] for row in values.tolist()]
