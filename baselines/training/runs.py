"""The agent's side of `learn`: opening its run, in this process or in several, and taking in the run's figures."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from functools import partial
from typing import Protocol, Self

import numpy as np
import torch

from baselines.checkpoints import state
from baselines.training.envs import TrainingEnvs
from baselines.training.groups import Divisible, divide, split_run
from baselines.training.learning import Figures, LocalRun, Run, training_mode
from baselines.training.promises import Promising, can_fork, can_replay
from baselines.training.updates import Updates
from baselines.training.watching import Callback, Report, asks_to_stop, welfare_of_each
from fair_envs.evaluation.score import Score

_EVALUATION_SEED = 2**20
"""Not the default of `evaluate` or the leaderboard, so that picking a run by its curve does not flatter its score."""


class Learner(Divisible, Promising, Protocol):
    """What a run needs of its agent."""

    envs_per_seed: int
    _updates: Updates

    def _build_for(self, seeds: tuple[int, ...]) -> Self: ...
    def open_envs(self) -> TrainingEnvs: ...
    def train(self, envs: TrainingEnvs) -> Iterator[np.ndarray]: ...
    def evaluate(self, episodes: int, seed: int) -> list[Score | None]: ...
    def user_weights(self, rewards: np.ndarray) -> np.ndarray: ...


def open_run(
    agent: Learner, callbacks: Sequence[Callback], eval_every: int | None, episodes: int
) -> AbstractContextManager[Run]:
    start = partial(_local_run, eval_every=eval_every, episodes=episodes, logs=bool(callbacks))
    work = (agent.planned_steps - agent.steps) // agent.envs_per_seed * len(agent.seeds) * agent.facts.num_agents
    division = can_fork(agent, callbacks) and divide(agent, work, lambda seeds: copy.copy(agent)._build_for(seeds))
    return split_run(agent, *division, start) if division else start(agent)


@contextmanager
def _local_run(agent: Learner, eval_every: int | None, episodes: int, logs: bool) -> Iterator[LocalRun]:
    def describe(rewards: np.ndarray, evaluates: bool) -> Figures:
        scores = None
        if evaluates:
            with torch.random.fork_rng([]):
                scores = agent.evaluate(episodes, _EVALUATION_SEED)
        weights = agent.user_weights(rewards) if logs else rewards[:, :0]
        return Figures(agent.steps, rewards, scores, agent._updates.take_log(len(agent.seeds)), weights)

    with (
        closing(agent.open_envs()) as envs,
        training_mode(agent.config.threads, agent.device, [agent.steps, *agent.seeds]),
        agent._updates.during_a_run(can_replay(agent), logs),
    ):
        yield LocalRun(agent.train(envs), agent, describe, partial(state.contents, agent), eval_every, logs)


def report(agent: Learner, callbacks: Sequence[Callback], figures: Figures) -> None:
    """Add the figures to the agent's curves, and show them to the callbacks."""
    steps, rewards, scores, losses, weights = figures
    agent.curves = agent.curves.with_rewards(steps, rewards)
    if scores:
        agent.curves = agent.curves.with_scores(steps, scores)
    if callbacks:
        welfare = welfare_of_each(agent.scored_by, rewards)
        shown = Report(steps, agent.seeds, agent.facts.users, rewards, welfare, losses, weights, scores)
        if asks_to_stop(callbacks, shown) and not agent.finished:
            agent.interrupted = agent.interrupted or "a callback"
        if not all(getattr(callback, "fork_safe", False) for callback in callbacks):
            agent._updates.recheck(can_replay(agent))
