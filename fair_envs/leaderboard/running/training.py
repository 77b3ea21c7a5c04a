"""What a worker process does with one piece of work: train, count, score, and record any failure."""

import faulthandler
import inspect
import pickle
import random
import sys
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from fair_envs.core.policy import Policy, argument_names
from fair_envs.evaluation.score import Score
from fair_envs.leaderboard.anchors import Heuristic
from fair_envs.leaderboard.constants import set_constants
from fair_envs.leaderboard.entries import Entrant
from fair_envs.leaderboard.fingerprints import CORE_LIBRARIES, Source, shipped_digest, versions
from fair_envs.leaderboard.results import SeedResult, welfare_where_defined
from fair_envs.leaderboard.running.job import Job
from fair_envs.leaderboard.running.pools import Outcome, Work
from fair_envs.leaderboard.running.user_files import Reads, Snapshot
from fair_envs.leaderboard.tasks import Task
from fair_envs.support.inputs import changes
from fair_envs.support.options import choice
from fair_envs.welfare import Welfare, to_dict

_FAILURES = (Exception, SystemExit)
_Builder = Callable[[Task], Policy]
"""Gives one seed's policy for the task as it trained, or for one of its tests."""


class _Scored(NamedTuple):
    score: Score
    observes: str


class Trainer:
    def __init__(self, sources: Mapping[str, Source]) -> None:
        faulthandler.enable()
        self.versions = {"python": sys.version.split()[0], **versions(["fair-envs", *CORE_LIBRARIES])}
        self.reads = Reads({source.path for source in sources.values()})
        self.snapshot = Snapshot(sources)
        self.digests: dict[str, str] = {}

    def run(self, work: Work) -> Outcome:
        for package, expected in work.shipped.items():
            if package not in self.digests:
                self.digests[package] = shipped_digest(package)
            if self.digests[package] != expected:
                return Outcome([], stale=f"the code of {package} has changed")
        self.reads.start = time.time()
        seeds = _results(work)
        inputs = {path: known for path, known in self.reads.checksums().items() if path not in work.files}
        return Outcome(seeds, self.versions, inputs, stale="; ".join(changes(work.files)))


def _results(work: Work) -> list[SeedResult]:
    start = time.perf_counter()
    try:
        task, agent, settings, constants = pickle.loads(work.payload)
        set_constants(constants)
        job = Job(task, work.seeds, work.budget, settings)
    except _FAILURES as error:
        return [SeedResult(seed, **_failure(error)) for seed in work.seeds]
    tested: dict[str, list[_Scored | BaseException]] = {}
    try:
        with closing(job):
            builders = _train(agent, job)
            scores = _scores(job, task, builders, job.seeds)
            tested = {test.test: _scores(job, test, builders, job.seeds) for test in pickle.loads(work.tests)}
    except _FAILURES as error:
        scores = [error] * len(work.seeds)
    seconds, results = round((time.perf_counter() - start) / len(work.seeds), 3), []
    for index, (seed, score) in enumerate(zip(work.seeds, scores, strict=True)):
        steps, curve_steps, rewards = job.progress(index)
        curve = _rounded(rewards, 4)
        tests = {name: SeedResult(seed, **_outcome(each[index], [])) for name, each in tested.items()}
        training: dict[str, Any] = {"curve_steps": curve_steps, "curve_rewards": curve}
        results.append(SeedResult(seed, steps, seconds, **training, **_outcome(score, curve), tests=tests))
    return results


def _train(agent: Entrant, job: Job) -> list[_Builder]:
    """For each seed, a function that gives its final policy."""
    random.seed(job.seed)
    np.random.seed(job.seed)
    if "torch" in sys.modules:
        sys.modules["torch"].manual_seed(job.seed)
    batched, made = getattr(agent, "batched", False), agent(job)
    if inspect.isclass(agent):
        made.learn(job.budget)
        makers = [partial(made.policy, seed) for seed in job.seeds] if batched else [made.policy]
    else:
        makers = list(made) if batched else [lambda: made]
    job.check()
    if len(makers) != len(job.seeds):
        raise ValueError(f"the agent gave {len(makers)} policies for {len(job.seeds)} seeds")
    return makers if isinstance(agent, Heuristic) else [partial(_policy, make) for make in makers]


def _policy(make: Callable[..., Policy], condition: Task) -> Policy:
    """On a test, an agent that can serve any welfare function is told the test's, and nothing else of it."""
    return make(welfare=condition.welfare) if condition.test and "welfare" in argument_names(make) else make()


def _scores(job: Job, condition: Task, builders: list[_Builder], seeds: Sequence[int]) -> list[_Scored | BaseException]:
    """Score all seeds in one simulator. After an error, score each alone to find which of them fails."""
    try:
        policies = [build(condition) for build in builders]
        views = [choice("observes", getattr(policy, "observes", "global"), ("local", "global")) for policy in policies]
        scores = condition.evaluate(policies, seeds)
        job.check()
    except _FAILURES as error:
        if len(builders) == 1:
            return [error]
        return [_scores(job, condition, [build], [seed])[0] for build, seed in zip(builders, seeds, strict=True)]
    return list(map(_Scored, scores, views))


def _outcome(scored: _Scored | BaseException, curve: list[list[float]]) -> dict[str, Any]:
    try:
        return _figures(*scored, curve) if isinstance(scored, _Scored) else _failure(scored)
    except _FAILURES as error:
        return _failure(error)


def _figures(score: Score, observes: str, curve: list[list[float]]) -> dict[str, Any]:
    psi, returns = score.welfare_function, _rounded(score.returns, 10)
    if score.ex_post:
        psi.check_utilities(score.returns, score.users)
    extras = {name: np.asarray(value).tolist() for name, value in score.extras.items()}
    figures: dict[str, Any] = {"returns": returns, "extras": extras, "observes": observes}
    if score.window_returns is not None:
        figures["window_returns"] = [_rounded(episode, 6) for episode in score.window_returns]
        figures["lengths"] = np.asarray(score.lengths).tolist()
    if score.by_windows:
        score.window_welfare  # noqa: B018 - it refuses a return that the function cannot take.
    if not to_dict(psi).get("custom"):
        return figures
    own: dict[str, Any] = {
        "mean": float(psi(np.mean(returns, axis=0))),
        "episodes": _valued(psi, returns),
        "curve": _valued(psi, curve),
    }
    if score.window_returns is not None:
        own["windows"] = np.nan
        with suppress(ValueError):
            own["windows"] = score.window_welfare
    if np.isnan(own["mean"]):
        raise ValueError(f"{type(psi).__name__} gave NaN for the mean returns {score.mean.tolist()}")
    return {**figures, "own_welfare": own}


def _valued(psi: Welfare, rows: list[list[float]]) -> list[float]:
    return welfare_where_defined(psi, np.reshape(rows, (-1, psi.n_users))).tolist()


def _failure(error: BaseException) -> dict[str, Any]:
    """The error with the last line of the agent's own code that led to it, and the whole traceback."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" not in frame.filename]
    own = [frame for frame in frames if "fair_envs" not in frame.filename]
    place = f" (in {own[-1].name}, line {own[-1].lineno})" if own else ""
    trace = "".join(traceback.format_exception(error))[-20_000:]
    return {"error": f"{type(error).__name__}: {str(error)[:500]}{place}", "traceback": trace}


def _rounded(values: np.ndarray, digits: int) -> list[list[float]]:
    return [[float(f"{value:.{digits}g}") for value in row] for row in values.tolist()]
