"""What the runner hands an agent: the task's envs, with every step counted."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode

from fair_envs.core.registration import domain_spec, is_domain
from fair_envs.core.streams import env_seeds
from fair_envs.leaderboard.running.counting import CountedDynamics, CountedEnv, Meter
from fair_envs.leaderboard.running.mixing import MixedDynamics, MixedEnv
from fair_envs.leaderboard.tasks import Task
from fair_envs.support.options import whole_number
from fair_envs.views.batch import EnvList, make_one
from fair_envs.views.teams import parallel_vec
from fair_envs.views.vector import autoreset
from fair_envs.wrappers.restarts import VectorRestarts, with_restarts


class Job:
    """One training run, as the runner hands it to an agent.

    The agent may take `budget` steps for each seed, over all the envs that it makes here. An agent with
    `batched = True` gets several `seeds`, and lays its envs' rows out seed by seed.

    Args:
        task: The task, without its held-out tests.
        seeds: The training seeds. `seed` is the first.
        budget: The most env steps for each seed.
        settings: What `--set`, `--settings` or a trial of `tune` gave.
    """

    def __init__(self, task: Task, seeds: Sequence[int], budget: int, settings: Mapping[str, Any]) -> None:
        self.task, self.seeds, self.seed = task, tuple(seeds), seeds[0]
        self.budget, self.settings, self.welfare, self.facts = budget, dict(settings), task.welfare, task.facts
        (self._options, *self._others), self._is_domain = task.training_options(), is_domain(task.env)
        terms = self.welfare.n_users, budget, {"total": 1.0, "discounted": task.gamma}.get(self.facts.criterion)
        # A domain steps all of its rows together. Other envs step one by one.
        self.meters = [Meter(len(seeds), *terms)] if self._is_domain else [Meter(1, *terms) for _ in seeds]
        self._made: list[Any] = []

    def make_env(self, *, restarts: bool = False) -> gym.Env:
        """The training env, for Gymnasium.

        Args:
            restarts: Whether jammed and endless episodes are cut short, as they are for the built-in agents.
        """
        env = self._counted(make_one(self.task.env, self._options)) if self._is_domain else self._outside(1)[0]
        return self._handed_over(env, restarts)

    def make_vec(
        self, num_envs: int, autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP, *, restarts: bool = False
    ) -> Any:
        """A Gymnasium vector env.

        Args:
            num_envs: The number of envs, over all of the job's seeds.
            autoreset_mode: Gymnasium's "NextStep", "SameStep" or "Disabled".
            restarts: As for `make_env`.
        """
        if self._is_domain:
            envs = self._counted(
                gym.make_vec(str(self.task.env), num_envs, autoreset_mode=autoreset_mode, **self._options)
            )
        else:
            envs = EnvList(self._outside(num_envs), autoreset(autoreset_mode))
        return self._handed_over(envs, restarts)

    def make_batch(self, num_envs: int, *, restarts: bool = False) -> Any:
        """A vector env without autoreset.

        Args:
            num_envs: The number of envs, over all of the job's seeds.
            restarts: As for `make_env`.
        """
        return self.make_vec(num_envs, AutoresetMode.DISABLED, restarts=restarts)

    def parallel_env(self, *, agent_reward: str = "vector", restarts: bool = False) -> Any:
        """The training env, for PettingZoo.

        Args:
            agent_reward: "vector" pays every agent all the users' rewards, and "own" pays each its own part.
            restarts: As for `make_env`.
        """
        from fair_envs.views.multiagent import parallel_env

        if not self._is_domain:
            raise ValueError(f"the env of {self.task.name} is not a registered domain: use job.parallel_vec(n)")
        env = parallel_env(domain_spec(str(self.task.env)).id, agent_reward=agent_reward, **self._options)
        return self._handed_over(self._counted(env), restarts)

    def parallel_vec(
        self,
        num_envs: int,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        *,
        agent_reward: str = "vector",
        restarts: bool = False,
    ) -> Any:
        """A batch of multi-agent envs. A step of one env counts once, however many agents act in it.

        Args:
            num_envs: The number of envs, over all of the job's seeds.
            autoreset_mode: As for `make_vec`.
            agent_reward: As for `parallel_env`.
            restarts: As for `make_env`.
        """
        teams = parallel_vec(self, num_envs, agent_reward=agent_reward, autoreset_mode=autoreset_mode)  # type: ignore[arg-type]
        return self._handed_over(teams, restarts)

    def progress(self, index: int) -> tuple[int, list[int], np.ndarray]:
        """The steps that a seed has taken, and its learning curve's steps and rewards.

        Args:
            index: The seed's place in `seeds`.
        """
        meter, place = (self.meters[0], index) if self._is_domain else (self.meters[index], 0)
        return meter.steps, *meter.curve(place)

    def check(self) -> None:
        """Raise an error if the agent has tried to pass its budget."""
        for meter in self.meters:
            meter.check()

    def close(self) -> None:
        """Close every env that was made here."""
        for env in self._made:
            env.close()

    def _copies(self, rows: int) -> int:
        copies, extra = divmod(whole_number("num_envs", rows, 1, 10**6), len(self.seeds))
        if extra:
            raise ValueError(f"a batched agent needs the same number of envs for each of its {len(self.seeds)} seeds")
        return copies

    def _outside(self, rows: int) -> list[gym.Env]:
        copies, first = self._copies(rows), 2**20 * len(self._made)
        return [
            CountedEnv(self._outside_env(), meter, seed, first + copy)
            for seed, meter in zip(self.seeds, self.meters, strict=True)
            for copy in range(copies)
        ]

    def _outside_env(self) -> gym.Env:
        variants = [make_one(self.task.env, options) for options in (self._options, *self._others)]
        return MixedEnv(variants) if self._others else variants[0]

    def _counted(self, env: Any) -> Any:
        view = env.unwrapped
        copies = self._copies(view.dynamics.num_envs)
        owners, spec = np.repeat(self.seeds, copies), getattr(env, "spec", None)
        limit = getattr(view, "max_episode_steps", None) or (spec and spec.max_episode_steps) or view.dynamics.horizon
        if self._others:
            others: Any = (gym.make_vec(str(self.task.env), len(owners), **options) for options in self._others)
            view.dynamics = MixedDynamics([view.dynamics, *(other.unwrapped.dynamics for other in others)])
        view.dynamics = CountedDynamics(view.dynamics, self.meters[0], owners, limit)
        # An agent that never seeds its envs is still repeatable.
        places = 2**20 * len(self._made) + np.arange(len(owners)) % copies
        for row, seed in enumerate(env_seeds(owners, places, evaluation=False)):
            view.seed_row(row, seed)
        return env

    def _handed_over(self, env: Any, restarts: bool) -> Any:
        spaces = getattr(env, "action_spaces", None) or {"": env.action_space}
        copies = self._copies(getattr(env, "num_envs", 1))
        (last,) = env_seeds(self.seeds[-1], 2**20 * len(self._made) + copies - 1, evaluation=False)
        for seed, space in enumerate(spaces.values(), last + 1):
            space.seed(seed)
        self._made.append(env)
        if restarts and len(self.seeds) > 1:
            return VectorRestarts(env, budget=self.budget, copies=copies)
        return with_restarts(env, budget=self.budget) if restarts else env
