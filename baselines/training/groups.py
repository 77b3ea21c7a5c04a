"""Training on several cores: each group of seeds is an agent of its own, in a forked process.

A seed's numbers do not depend on the seeds beside it, so the result is that of one process, bit for bit.
"""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import partial
from itertools import chain
from typing import Any, Protocol, TypeVar

import numpy as np
import torch

from baselines.checkpoints import state
from baselines.training.learning import Figures, LocalRun, Progress
from baselines.training.watching import Curves
from fair_envs.support.forks import Fork, forked, most_forks

LEAST_WORK = 20_000
"""In steps of one actor in all its envs, summed over seeds. Less takes a few tenths of a second, and gains nothing."""
_BYTES_PER_STEP = 1000
"""Copying this much of an agent to the groups and back costs what one such step gains."""


class Divisible(state.Stateful, Progress, Protocol):
    curves: Curves


Whole = TypeVar("Whole", bound=Divisible)


def divide(
    agent: Whole, work: int, of_seeds: Callable[[tuple[int, ...]], Whole]
) -> tuple[list[Whole], dict[str, int]] | None:
    """An agent for each group of seeds, and the `seed_axes`. It is `None` where one process should do the `work`."""
    count = min(most_forks(), len(agent.seeds))
    if count < 2 or work < LEAST_WORK:
        return None
    whole = state.contents(agent)
    if work < sum(array.nbytes for array in whole.arrays.values()) / _BYTES_PER_STEP or not _forks_can_learn():
        return None
    groups = [of_seeds(tuple(seeds.tolist())) for seeds in np.array_split(agent.seeds, count)]
    if state.layout(groups[0]) != state.layout(agent):  # A part was replaced since it was built.
        return None
    axes = state.seed_axes(agent, groups[0])
    for group in groups:
        state.take(group, whole.of_seeds(axes, agent.seeds, group.seeds))
    return groups, axes


def _has_gpu() -> bool:
    return torch.accelerator.device_count() > 0


def _forks_can_learn() -> bool:
    if not _has_gpu():
        return True
    with closing(Fork("a trial process", lambda: nullcontext(torch.ones((), requires_grad=True)))) as trial:
        trial.send("backward")
        try:
            trial.receive()
        except RuntimeError:
            warnings.warn(
                "learn uses one core, since torch computes no gradients in a fork of a process that sees a GPU and "
                'has computed one. To use them all, start Python with CUDA_VISIBLE_DEVICES=""',
                stacklevel=2,
            )
            return False
    return True


class SplitRun:
    """A `Run` whose groups advance together. The whole `agent` has their state only after `gather`."""

    def __init__(self, agent: Divisible, axes: dict[str, int], own: list[LocalRun], forks: list[Fork]) -> None:
        self.agent, self.axes, self.own, self.forks = agent, axes, own, forks
        self.gathered, self.is_ahead = (agent.steps, agent.curves), False

    def advance(self, until: int) -> list[Figures]:
        self.is_ahead = True
        return list(map(_side_by_side, zip(*self._each("advance", until), strict=True)))

    def last_figures(self) -> list[Figures]:
        return list(map(_side_by_side, zip(*self._each("last_figures"), strict=True)))

    def gather(self) -> None:
        """If a group is lost, the agent stays as it was when it was last gathered."""
        agent, curves = self.agent, self.agent.curves
        if self.is_ahead:
            agent.steps, agent.curves = self.gathered
            state.take(agent, state.joined(self._each("contents"), self.axes))
            agent.curves = curves
            self.gathered, self.is_ahead = (agent.steps, curves), False

    def _each(self, *call: Any) -> tuple[Any, ...]:
        for fork in self.forks:
            fork.send("with_steps", *call)
        replies = [run.with_steps(*call) for run in self.own] + [fork.receive() for fork in self.forks]
        results, steps = zip(*replies, strict=True)
        self.agent.steps = min(steps)  # They differ only after an error.
        return results


def _side_by_side(groups: Sequence[Figures]) -> Figures:
    steps, rewards, scores, losses, weights = zip(*groups, strict=True)
    return Figures(
        steps[0],
        np.concatenate(rewards),
        list(chain(*scores)) if scores[0] else None,
        {name: np.concatenate([one[name] for one in losses]) for name in losses[0]},
        np.concatenate(weights),
    )


@contextmanager
def split_run(
    agent: Whole,
    groups: Sequence[Whole],
    axes: dict[str, int],
    start: Callable[[Whole], AbstractContextManager[LocalRun]],
) -> Iterator[SplitRun]:
    """This process trains the first group, unless that would stop torch from working in later forks."""
    kept = 0 if _has_gpu() else 1
    others = {f"the process that trains the seeds {list(one.seeds)}": partial(start, one) for one in groups[kept:]}
    with forked(others, len(groups)) as forks, ExitStack() as stack:
        for fork in forks:
            fork.send("gather")  # Its first call opens its envs, which may take a while.
        own = [stack.enter_context(start(group)) for group in groups[:kept]]
        for fork in forks:
            stack.callback(fork.dismiss)  # All close their envs at once.
        yield SplitRun(agent, axes, own, forks)
