"""Trying a user's task in a new process, which sees its code and files as the jobs will.

This process may have imported the env, or cached its data, before an edit.
"""

import pickle
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from itertools import count
from pathlib import Path

import cloudpickle
from gymnasium.vector import VectorEnv

from fair_envs.evaluation.policies import random_policy
from fair_envs.evaluation.rollouts import evaluation_seeds, play
from fair_envs.leaderboard.anchors import Anchors, compute
from fair_envs.leaderboard.constants import set_constants
from fair_envs.leaderboard.fingerprints import Code, Source
from fair_envs.leaderboard.running.user_files import Reads, Snapshot
from fair_envs.leaderboard.tasks import Task
from fair_envs.support.worker import Worker
from fair_envs.views.batch import make_batch

MOST_EPISODES, MOST_STEPS = 100, 1_000


@contextmanager
def probing(task: Task, code: Code) -> Iterator[Worker]:
    """A `Probe` of the task, in its process."""
    payload = cloudpickle.dumps((task.replace(tests=None), code.constants))
    worker = Worker(f"the env of {task.name}", Path(__file__), "Probe", code.sources, payload)
    try:
        yield worker
    finally:
        worker.close()


class Probe:
    def __init__(self, sources: Mapping[str, Source], payload: bytes) -> None:
        self.reads, self.snapshot = Reads({source.path for source in sources.values()}), Snapshot(sources)
        self.task, constants = pickle.loads(payload)
        set_constants(constants)

    def files(self) -> dict[str, str]:
        """What the env reads as it is imported, made and played at random. Past `MOST_STEPS`, episodes only begin."""
        task = self.task
        seeds = evaluation_seeds(task.evaluation_seed, min(task.episodes, MOST_EPISODES))
        for options in [task.options(training=False), *task.training_options() * bool(task.training_kwargs)]:
            # An env that fails will fail in the jobs too, which record the cause.
            with suppress(Exception), closing(make_batch(task.env, 1, options)) as envs:
                self._play(envs, seeds)
        return self.reads.checksums()

    def _play(self, envs: VectorEnv, seeds: list[int]) -> None:
        steps = count(1)
        play(random_policy(envs.single_action_space), envs, seeds, watch=lambda: next(steps) < MOST_STEPS)

    def anchors(self) -> Anchors:
        return compute(self.task)
