"""Searching for the traffic light's best linear controller."""

from collections.abc import Mapping
from contextlib import closing
from typing import Any

import numpy as np

from fair_envs.core.streams import env_seeds
from fair_envs.envs.traffic.heuristics import LinearController
from fair_envs.evaluation.rollouts import play
from fair_envs.support.options import whole_number
from fair_envs.views.batch import describe, make_batch
from fair_envs.welfare import G3F, Welfare


def tune_linear_controller(
    env: str = "fair/TrafficLight-v0",
    *,
    welfare: Welfare | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    generations: int = 40,
    population: int = 64,
    episodes: int = 8,
    seed: int = 0,
) -> LinearController:
    """Cross-entropy search on the twin, over the logarithms of the 24 weights."""
    options = {**(env_kwargs or {}), "simulator": "fast"}
    facts = describe(env, options)
    welfare = G3F(facts.entitlements) if welfare is None else welfare
    welfare.check_users(facts.users)
    population = whole_number("population", population, 12, 1_000)
    episodes = whole_number("episodes", episodes, 1, 100)
    random, mean = np.random.RandomState(seed), np.log(LinearController().weights)
    spread = np.ones_like(mean)
    with closing(make_batch(env, population * episodes, options)) as envs:
        for generation in range(whole_number("generations", generations, 1, 10_000)):
            candidates = mean + spread * random.standard_normal((population, *mean.shape))
            # Every candidate meets the same cars, so that luck does not decide among them.
            seeds = env_seeds(seed, generation * episodes + np.arange(episodes), evaluation=False)
            totals, lengths = play(
                LinearController(np.exp(candidates).repeat(episodes, axis=0)), envs, seeds * population
            )
            means = (totals / lengths[:, None]).reshape(population, episodes, -1).mean(axis=1)
            welfare.check_utilities(means, facts.users)
            elite = candidates[np.argsort(welfare(means))[-population // 6 :]]
            mean, spread = elite.mean(axis=0), 0.6 * spread + 0.4 * elite.std(axis=0) + 0.01
    return LinearController(np.exp(mean))
