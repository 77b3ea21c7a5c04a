"""Upper bounds on welfare: exact fair optima, and bounds with hindsight."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from fair_envs.core.policy import Policy
from fair_envs.evaluation.rollouts import evaluation_seeds
from fair_envs.evaluation.score import Score
from fair_envs.views.batch import EnvSource, make_one
from fair_envs.views.view import View
from fair_envs.welfare import G3F, Welfare


@dataclass(frozen=True, eq=False)
class Optimum:
    """The best that any policy can do."""

    welfare: float
    """The highest welfare."""
    mean: np.ndarray
    """Each user's return under the domain's criterion: for ours, the long-run reward per step."""
    policy: Policy
    """A policy that attains it."""


@contextmanager
def _domain(
    env: EnvSource, env_kwargs: Mapping[str, Any] | None, welfare: Welfare | None, wanted: str
) -> Iterator[tuple[gym.Env, View, Welfare, int | None]]:
    """The env, its view of the domain, the welfare function and the time limit."""
    with closing(make_one(env, env_kwargs)) as made:
        if not isinstance(view := made.unwrapped, View):
            raise ValueError(f"{env} has no {wanted}: only a Dynamics can declare one")
        welfare = G3F(view.entitlements) if welfare is None else welfare
        welfare.check_users(view.users)
        yield made, view, welfare, made.spec.max_episode_steps if made.spec else None


def optimum(env: EnvSource, *, welfare: Welfare | None = None, env_kwargs: Mapping[str, Any] | None = None) -> Optimum:
    """The highest welfare that any policy can reach, in a domain that knows it: the tabular ones and the data centre.

    For your own arrays use "fair/RandomMDP-v0" with `env_kwargs={"transitions": P, "rewards": R}`.

    Args:
        env: The env's id.
        welfare: What to maximise. By default it is G3F with the env's entitlements.
        env_kwargs: The env's options.
    """
    with _domain(env, env_kwargs, welfare, "exact optimum") as (_, view, welfare, horizon):
        mean, policy = view.dynamics.optimum(welfare, horizon)
        mean = np.where(np.abs(mean) < 1e-12, 0.0, mean)
        welfare.check_utilities(mean, view.users)
        return Optimum(float(welfare(mean)), mean, policy)


def hindsight(
    env: EnvSource,
    *,
    episodes: int = 20,
    seed: int = 0,
    welfare: Welfare | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
) -> Score:
    """The score of a planner who knows each episode in advance.

    No policy has a higher welfare in any of these episodes, so none exceeds its `ex_post_welfare`. Of our domains,
    charging has such a bound.

    Args:
        env: The env's id.
        episodes: The number of episodes.
        seed: Picks the episodes, which are those that `evaluate` plays under the same seed.
        welfare: What to maximise. By default it is G3F with the env's entitlements.
        env_kwargs: The env's options.
    """
    with _domain(env, env_kwargs, welfare, "hindsight bound") as (made, view, welfare, horizon):
        returns = []
        for episode_seed in evaluation_seeds(seed, episodes):
            made.reset(seed=episode_seed)
            returns.append(np.array(view.dynamics.hindsight(0, welfare, horizon), np.float64))
        return Score(np.array(returns), view.users, welfare, view.dynamics.criterion, ex_post=True)
