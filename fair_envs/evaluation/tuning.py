"""Searching for a domain's best hand-designed policy."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from fair_envs.core.dynamics import Recipe
from fair_envs.core.policy import Policy
from fair_envs.core.registration import fast_options
from fair_envs.core.streams import env_seeds
from fair_envs.evaluation.heuristics import build_heuristic, heuristic, heuristics
from fair_envs.evaluation.rollouts import CRITERIA, evaluate_all, play
from fair_envs.support.options import choice, number, whole_number
from fair_envs.views.batch import EnvSource, describe, make_batch, make_one
from fair_envs.views.view import View
from fair_envs.welfare import G3F, Welfare


def tune(
    env: EnvSource,
    *,
    welfare: Welfare | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    ex_post: bool | None = None,
    episodes: int = 20,
    seed: int = 1,
    generations: int = 40,
    population: int = 64,
    criterion: str | None = None,
    gamma: float = 0.99,
) -> Recipe:
    """Search for a domain's best heuristic and its settings, on its fast simulator.

    Args:
        env: The env's id.
        welfare: What to maximise. By default it is G3F with the env's entitlements.
        env_kwargs: The env's options.
        ex_post: Whether welfare is taken in each episode. By default the domain decides.
        episodes: The number of episodes on which heuristics are compared.
        seed: Picks those episodes, as in `evaluate`. So score the winner under another.
        generations: The rounds of the cross-entropy search, for a heuristic with weights.
        population: The candidates in each round.
        criterion: "average", "total" or "discounted". By default the domain decides.
        gamma: The discount factor of the criterion "discounted".

    Returns:
        The heuristic's name and settings, from which `fair_envs.heuristic(env, **recipe)` builds it.
    """
    search = _Search(env, env_kwargs, welfare, ex_post, episodes, seed, generations, population, criterion, gamma)
    with closing(make_one(env, search.options)) as made:
        view = made.unwrapped
        return view.dynamics.tune(search) if isinstance(view, View) else {"name": "random"}


class _Search:
    def __init__(
        self,
        env: EnvSource,
        env_kwargs: Mapping[str, Any] | None,
        welfare: Welfare | None,
        ex_post: bool | None,
        episodes: int,
        seed: int,
        generations: int,
        population: int,
        criterion: str | None = None,
        gamma: float = 0.99,
    ) -> None:
        self.env, self.options = env, {**(env_kwargs or {}), **fast_options(env)}
        self.facts = describe(env, self.options)
        self.welfare = G3F(self.facts.entitlements) if welfare is None else welfare
        self.welfare.check_users(self.facts.users)
        self.entitlements = self.welfare.p
        self.ex_post = self.facts.ex_post if ex_post is None else ex_post
        self.criterion = choice("criterion", criterion or self.facts.criterion, CRITERIA)
        self.gamma = number("gamma", gamma, 0, 1)
        self.episodes, self.seed, self.generations, self.population = episodes, seed, generations, population

    def best_of(self, recipes: Sequence[Recipe]) -> Recipe:
        known = heuristics(self.env, self.options)
        policies = [build_heuristic(known, **recipe) for recipe in recipes]
        scores = evaluate_all(
            policies,
            self.env,
            episodes=self.episodes,
            seed=self.seed,
            welfare=self.welfare,
            env_kwargs=self.options,
            criterion=self.criterion,
            gamma=self.gamma,
        )
        return recipes[int(np.argmax([score.ex_post_welfare if self.ex_post else score.welfare for score in scores]))]

    def evolve(
        self, name: str, setting: str, start: Any, episodes: int = 8, *, fixed: Mapping[str, Any] | None = None
    ) -> Recipe:
        """Cross-entropy search over the logarithm of the setting."""
        facts, build = self.facts, heuristics(self.env, self.options)[name]
        population = whole_number("population", self.population, 12, 1_000)
        episodes = whole_number("episodes", episodes, 1, 100)
        random, mean = np.random.RandomState(self.seed), np.log(start)
        spread = np.ones_like(mean)
        with closing(make_batch(self.env, population * episodes, self.options)) as envs:
            for generation in range(whole_number("generations", self.generations, 1, 10_000)):
                candidates = mean + spread * random.standard_normal((population, *mean.shape))
                # Every candidate meets the same episodes, so that luck does not decide among them.
                seeds = env_seeds(self.seed, generation * episodes + np.arange(episodes), evaluation=False)
                policy = build(**(fixed or {}), **{setting: np.exp(candidates).repeat(episodes, axis=0)})
                totals, lengths, _ = play(
                    policy, envs, seeds * population, self.gamma if self.criterion == "discounted" else None
                )
                returns = totals / lengths[:, None] if self.criterion == "average" else totals
                returns = returns.reshape(population, episodes, -1)
                judged = returns if self.ex_post else returns.mean(axis=1, keepdims=True)
                self.welfare.check_utilities(judged, facts.users)
                elite = candidates[np.argsort(self.welfare(judged).mean(axis=1))[-population // 6 :]]
                mean, spread = elite.mean(axis=0), 0.6 * spread + 0.4 * elite.std(axis=0) + 0.01
        return {"name": name, **(fixed or {}), setting: np.exp(mean).tolist()}


def tune_linear_controller(
    env: str = "fair/TrafficLight-v0",
    *,
    welfare: Welfare | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    generations: int = 40,
    population: int = 64,
    episodes: int = 8,
    seed: int = 0,
) -> Policy:
    """The env's "linear" heuristic, with its `weights` tuned on the fast simulator.

    Args:
        env: The env's id.
        welfare: What to maximise. By default it is G3F with the env's entitlements.
        env_kwargs: The env's options.
        generations: The rounds of the cross-entropy search.
        population: The candidates in each round.
        episodes: The episodes that each candidate plays.
        seed: Seeds the search.
    """
    search = _Search(env, env_kwargs, welfare, None, episodes, seed, generations, population)
    start: Any = heuristic(env, "linear", env_kwargs=search.options)
    return heuristic(env, env_kwargs=search.options, **search.evolve("linear", "weights", start.weights, episodes))
