"""Counting an agent's steps against its budget, and drawing its learning curve from them."""

import os
import secrets
import weakref
from typing import Any

import gymnasium as gym
import numpy as np

from fair_envs.core.streams import derive, env_seeds

CURVE_POINTS = 30

_meters: weakref.WeakValueDictionary[str, "Meter"] = weakref.WeakValueDictionary()
_ELSEWHERE = "steps in another process cannot be counted: use job.make_vec(n) or job.parallel_vec(n) for several envs"


class BudgetExceeded(RuntimeError):
    pass


class Meter:
    """The steps of some seeds that move in lockstep, and their curves.

    With no `discount` a curve holds the mean reward a step. With one it holds the returns of whole episodes.
    """

    def __init__(self, seeds: int, users: int, budget: int, discount: float | None) -> None:
        self.budget, self.discount, self.steps, self.overspent, self.copies = budget, discount, 0, False, 0
        self.sums, self.counts = np.zeros((CURVE_POINTS, seeds, users)), np.zeros(CURVE_POINTS, np.int64)
        self.episodes = np.zeros((CURVE_POINTS, seeds), np.int64)
        self._process, self._token = os.getpid(), secrets.token_hex(16)
        _meters[self._token] = self

    def spend(self, steps: int) -> int:
        """Count these steps, and return the point of the learning curve that they belong to."""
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
        if os.getpid() != self._process:
            raise TypeError(_ELSEWHERE)

    def curve(self, index: int) -> tuple[list[int], np.ndarray]:
        sizes = self.counts if self.discount is None else self.episodes[:, index]
        used = sizes > 0
        return self.counts.cumsum()[used].tolist(), self.sums[used, index] / sizes[used, None]

    def salt(self) -> int:
        """A number for each copy of an env, so that the copies' later episodes differ."""
        self.copies += 1
        return self.copies << 32

    def __reduce__(self) -> Any:
        """A copy of an env, even a pickled one, spends the same budget."""
        return _same_meter, (self._token,)


def _same_meter(token: str) -> Meter:
    if token not in _meters:
        raise TypeError(_ELSEWHERE)
    _meters[token].check()
    return _meters[token]


class CountedDynamics:
    """A `Dynamics` whose steps are counted. `owners` has each row's seed, and `limit` is the view's time limit."""

    def __init__(self, dynamics: Any, meter: Meter, owners: np.ndarray, limit: int | None) -> None:
        self.inner, self.meter, self.owners, self.limit = dynamics, meter, owners, limit
        self.shape = (meter.sums.shape[1], -1, meter.sums.shape[2])
        self.copies = len(owners) // self.shape[0]
        self.returns, self.ages = np.zeros((len(owners), self.shape[2])), np.zeros(len(owners), np.int64)
        self.running = np.zeros(len(owners), bool)

    def reset(self, rows: np.ndarray) -> None:
        self.meter.check()
        # Whatever seed the agent picks, it gets episodes of its own and never an evaluation episode.
        self.inner.streams[rows] = derive(self.inner.streams[rows], self.owners[rows])
        self.inner.reset(rows)
        if self.meter.discount is not None:
            self.returns[rows], self.ages[rows], self.running[rows] = 0, 0, True

    def step(self, actions: np.ndarray) -> np.ndarray:
        meter = self.meter
        point = meter.spend(self.copies)
        rewards = self.inner.step(actions)
        if meter.discount is None:
            meter.sums[point] += rewards if self.copies == 1 else rewards.reshape(self.shape).sum(axis=1)
            return rewards
        self.returns += meter.discount ** self.ages[:, None] * rewards
        self.ages += 1
        terminated = self.inner.terminated
        ended = self.running & ((self.ages == self.limit) | (terminated is not None and terminated.astype(bool)))
        if ended.any():
            meter.sums[point] += np.where(ended[:, None], self.returns, 0).reshape(self.shape).sum(axis=1)
            meter.episodes[point] += ended.reshape(self.shape[0], -1).sum(axis=1)
            self.running &= ~ended
        return rewards

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, owners=state["owners"] % 2**32 + state["meter"].salt())

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "inner":
            raise AttributeError(name)
        return getattr(self.inner, name)


class CountedEnv(gym.Wrapper):
    """An outside env whose steps are counted. Until the agent seeds it, `owner` and `place` give its seed."""

    def __init__(self, env: gym.Env, meter: Meter, owner: int, place: int) -> None:
        super().__init__(env)
        self.meter, self._owner, self._place = meter, owner, place
        self.reward_space = env.get_wrapper_attr("reward_space")
        self._return: Any = 0.0
        self._weight, self._is_seeded = 1.0, False

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Any, dict]:
        self.meter.check()
        if seed is not None or not self._is_seeded:
            counter = -1 - self._place if seed is None else int(seed) % 2**63
            (seed,), self._is_seeded = env_seeds(self._owner, counter, evaluation=False), True
        self._return, self._weight = 0.0, 1.0
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> tuple[Any, Any, bool, bool, dict]:
        meter = self.meter
        point = meter.spend(1)
        outcome = _, reward, terminated, truncated, _ = self.env.step(action)
        if meter.discount is None:
            meter.sums[point, 0] += reward
            return outcome
        self._return = self._return + self._weight * np.asarray(reward, np.float64)
        self._weight *= meter.discount
        if terminated or truncated:
            meter.sums[point, 0] += self._return
            meter.episodes[point] += 1
        return outcome

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _owner=state["_owner"] % 2**32 + state["meter"].salt(), _is_seeded=False)
