"""What the runner hands an agent: the task's envs, with every step counted."""

import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from fair_envs.core.registration import domain_spec
from fair_envs.core.streams import derive, env_seeds
from fair_envs.leaderboard.tasks import Task
from fair_envs.views.batch import EnvFacts, describe

CURVE_POINTS = 30


class BudgetExceeded(RuntimeError):
    pass


class Job:
    """One training run. An agent may take `budget` steps for each seed, over all the envs that it makes here.

    An agent with `batched = True` gets several `seeds`, and lays its rows out seed by seed.
    """

    def __init__(self, task: Task, seeds: Sequence[int], budget: int, settings: Mapping[str, Any]) -> None:
        self.task, self.seeds, self.seed = task, tuple(seeds), seeds[0]
        self.budget, self.settings, self.welfare = budget, dict(settings), task.welfare
        self.meter = Meter(len(seeds), self.welfare.n_users, budget)
        self._made: list[Any] = []

    @cached_property
    def facts(self) -> EnvFacts:
        """The env's spaces, users and entitlements."""
        return describe(self.task.env, self.task.options(training=True))

    def make_env(self) -> gym.Env:
        return self._counted(gym.make(self.task.env, **self.task.options(training=True)))

    def make_vec(self, num_envs: int, autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP) -> Any:
        options = self.task.options(training=True)
        return self._counted(gym.make_vec(self.task.env, num_envs, autoreset_mode=autoreset_mode, **options))

    def make_batch(self, num_envs: int) -> Any:
        return self.make_vec(num_envs, AutoresetMode.DISABLED)

    def parallel_env(self) -> Any:
        from fair_envs.views.multiagent import parallel_env

        return self._counted(parallel_env(domain_spec(self.task.env).id, **self.task.options(training=True)))

    def close(self) -> None:
        for env in self._made:
            env.close()

    def _counted(self, env: Any) -> Any:
        view = env.unwrapped
        copies, extra = divmod(view.dynamics.num_envs, len(self.seeds))
        if extra:
            raise ValueError(f"a batched agent needs the same number of envs for each of its {len(self.seeds)} seeds")
        owners = np.repeat(self.seeds, copies)
        view.dynamics = Counted(view.dynamics, self.meter, owners)
        # An agent that never seeds its envs is still repeatable.
        places = 2**20 * len(self._made) + np.arange(len(owners)) % copies
        for row, seed in enumerate(env_seeds(owners, places, evaluation=False)):
            view.seed_row(row, seed)
        for space in getattr(view, "action_spaces", {"": view.action_space}).values():
            space.seed(seed := seed + 1)
        self._made.append(env)
        return env


class Meter:
    """Steps taken by each seed, and the learning curve."""

    def __init__(self, seeds: int, users: int, budget: int) -> None:
        self.budget, self.steps, self.overspent, self.process = budget, 0, False, os.getpid()
        self.sums, self.counts = np.zeros((CURVE_POINTS, seeds, users)), np.zeros(CURVE_POINTS, np.int64)

    def spend(self, steps: int) -> int:
        """Return the point of the curve that these steps belong to."""
        if self.steps + steps > self.budget:
            self.overspent = True
            self.check()
        point = self.steps * CURVE_POINTS // self.budget
        self.steps += steps
        self.counts[point] += steps
        return point

    def check(self) -> None:
        if self.overspent:
            raise BudgetExceeded(f"the agent tried to take more than its budget of {self.budget:,} steps")
        if os.getpid() != self.process:
            self.__reduce__()

    def curve(self, index: int) -> tuple[list[int], np.ndarray]:
        used = self.counts > 0
        return self.counts.cumsum()[used].tolist(), self.sums[used, index] / self.counts[used, None]

    def __deepcopy__(self, memo: dict) -> "Meter":
        return self  # A copy of an env spends the same budget.

    def __reduce__(self) -> Any:
        raise TypeError("steps in another process cannot be counted: use job.make_vec(n) for several envs")


class Counted:
    """Stands in for a `Dynamics`."""

    def __init__(self, dynamics: Any, meter: Meter, owners: np.ndarray) -> None:
        self.inner, self.meter, self.owners = dynamics, meter, owners
        self.shape = (meter.sums.shape[1], -1, meter.sums.shape[2])
        self.copies = len(owners) // self.shape[0]

    def reset(self, rows: np.ndarray) -> None:
        self.meter.check()
        # Whatever seed the agent picks, it gets episodes of its own and never an evaluation episode.
        self.inner.streams[rows] = derive(self.inner.streams[rows], self.owners[rows])
        self.inner.reset(rows)

    def step(self, actions: np.ndarray) -> np.ndarray:
        point = self.meter.spend(self.copies)
        rewards = self.inner.step(actions)
        self.meter.sums[point] += rewards if self.copies == 1 else rewards.reshape(self.shape).sum(axis=1)
        return rewards

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "inner":
            raise AttributeError(name)
        return getattr(self.inner, name)
