"""Cutting training episodes short where a new one would teach more. Never score on a restarted env."""

from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv, VectorWrapper

from fair_envs.support.options import whole_number

_JAM_CHECK_STEPS = 5
_JAM_PATIENCE = (10, 50)
"""Steps that a jam may last, at the start and at the end of training. Longer jams teach recovery."""


class RestartRule:
    """Which of `rows` episodes to cut: those that stay jammed, and endless ones every `every` steps.

    A jam may last longer the more of the `budget` of steps is `spent`. Without a budget its limit stays halfway.
    Each group of `copies` rows belongs to one learner. They share the budget, and their periodic cuts are staggered.
    """

    def __init__(
        self,
        env: Any,
        rows: int = 1,
        every: int | None = 2000,
        budget: int | None = None,
        spent: int = 0,
        copies: int | None = None,
    ) -> None:
        endless = getattr(env.unwrapped, "endless", False)
        self.period = 0 if every is None else whole_number("every", every, 1, 10**12) * endless
        self.budget = None if budget is None else whole_number("budget", budget, 1, 10**15)
        self.spent, self.copies = spent, copies or rows
        phases = np.arange(rows) % self.copies * self.period // self.copies
        self.turns = {phase: phases == phase for phase in set(phases.tolist())} if self.period else {}
        self.clock, self.jam_steps = 0, np.zeros(rows, np.int64)

    def due(self, jammed: Any) -> np.ndarray | None:
        """Count a step, given its `info.get("jammed")`. Return a mask of the rows to cut, or `None` for no row."""
        self.clock += 1
        cut = self.turns.get(self.clock % self.period) if self.period else None
        if jammed is None or self.clock % _JAM_CHECK_STEPS:
            return cut
        self.jam_steps = (self.jam_steps + _JAM_CHECK_STEPS) * jammed
        done = min(1.0, (self.spent + (self.clock - 1) * self.copies) / self.budget) if self.budget else 0.5
        stuck = self.jam_steps >= _JAM_PATIENCE[0] + done * (_JAM_PATIENCE[1] - _JAM_PATIENCE[0])
        return stuck if cut is None else stuck | cut

    def forget(self, rows: Any = slice(None)) -> None:
        self.jam_steps[rows] = 0


class Restarts(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Truncates an episode in which `info["jammed"]` stays true, and now and then an endless one.

    Args:
        env: The env to train on.
        every: The steps after which an episode of an endless task is cut. `None` is never.
        budget: The run's steps. With it, jams are tolerated for longer as training goes on.
    """

    def __init__(self, env: gym.Env, every: int | None = 2000, budget: int | None = None) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, every=every, budget=budget)
        gym.Wrapper.__init__(self, env)
        self.rule = RestartRule(env, 1, every, budget)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Any, dict]:
        self.rule.forget()
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        cut = self.rule.due(info.get("jammed"))
        return observation, reward, terminated, truncated or (cut is not None and bool(cut[0])), info


class VectorRestarts(VectorWrapper):
    """`Restarts` for a vector env that takes a `reset_mask`, in any autoreset mode. Options are `RestartRule`'s."""

    def __init__(self, envs: VectorEnv, **options: Any) -> None:
        super().__init__(envs)
        self.rule = RestartRule(envs, envs.num_envs, **options)
        self.mode = envs.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP)
        self._cut = self._ended = np.zeros(envs.num_envs, bool)

    def reset(self, *, seed: Any = None, options: dict | None = None) -> tuple[Any, dict]:
        rows = np.asarray((options or {}).get("reset_mask", np.ones(self.num_envs, bool)))
        result = self.env.reset(seed=seed, options=options)
        self.rule.forget(rows)
        self._cut, self._ended = self._cut & ~rows, self._ended & ~rows
        return result

    def step(self, actions: Any) -> tuple[Any, Any, Any, Any, dict]:
        observations, rewards, terminated, truncated, info = self.env.step(actions)
        cut = self.rule.due(info.get("jammed"))
        if self.mode is AutoresetMode.DISABLED:
            return observations, rewards, terminated, truncated if cut is None else truncated | cut, info
        if self._cut.any():  # This step belongs to their reset, as after any other ending.
            observations, _ = self.env.reset(options={"reset_mask": self._cut})
            rewards[self._cut], terminated[self._cut], truncated[self._cut] = 0, False, False
            for name in info.keys() & {"user_rewards", "agent_terminated"}:  # Only a team has these.
                info[name][self._cut] = 0
        ended = terminated | truncated
        cut = np.zeros_like(ended) if cut is None else cut & ~ended & ~self._ended
        self.rule.forget(ended | cut | self._ended)
        if self.mode is AutoresetMode.NEXT_STEP:
            self._cut, self._ended = cut, ended | cut
        elif cut.any():
            final = info.get("final_obs", np.full(self.num_envs, None, object))
            for row in np.flatnonzero(cut):
                final[row] = observations[row].copy()
            info = {"final_info": info, **info, "final_obs": final, "_final_obs": ended | cut}
            info["_final_info"] = ended | cut
            observations, _ = self.env.reset(options={"reset_mask": cut})
        return observations, rewards, terminated, truncated | cut, info

    def __getattr__(self, name: str) -> Any:
        """Users, entitlements, reward spaces and a team's masks stay where a trainer looks for them."""
        if name.startswith("_") or name == "env":
            raise AttributeError(name)
        return getattr(self.env, name)


def with_restarts(env: Any, every: int | None = 2000, budget: int | None = None) -> Any:
    """An env with the restarts that the built-in agents train with.

    Args:
        env: A Gymnasium env, a vector env or a PettingZoo parallel env.
        every: The steps after which an episode of an endless task is cut. `None` is never.
        budget: The run's steps. With it, jams are tolerated for longer as training goes on.
    """
    if isinstance(env, gym.Env):
        return Restarts(env, every, budget)
    if isinstance(env, VectorEnv):
        return VectorRestarts(env, every=every, budget=budget)
    from fair_envs.wrappers.parallel_restarts import ParallelRestarts

    return ParallelRestarts(env, RestartRule(env, 1, every, budget))
