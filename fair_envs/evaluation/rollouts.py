"""Playing whole episodes with a policy."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from gymnasium.vector import VectorEnv

from fair_envs.core.policy import Policy, argument_names
from fair_envs.core.streams import env_seeds, outside_seed
from fair_envs.evaluation.score import Score
from fair_envs.evaluation.windows import WindowSums
from fair_envs.support.options import choice, number, whole_number
from fair_envs.views.batch import (
    EnvSource,
    batch_mask,
    episode_extras,
    facts_of,
    is_outside,
    is_outside_team,
    make_batch,
    make_one,
)
from fair_envs.views.view import View
from fair_envs.welfare import G3F, Welfare

CRITERIA = ("average", "total", "discounted")
MAX_EPISODES = 1_000_000
MAX_EPISODE_STEPS = 1_000_000


class Episodes(NamedTuple):
    """Each episode's total rewards, its length and the env's extra figures."""

    totals: np.ndarray
    lengths: np.ndarray
    extras: dict[str, np.ndarray]


def evaluation_seeds(seed: int, episodes: int, block: int = 0) -> list[int]:
    """One env seed for each episode, none of which training uses. Each `block` is a further set of as many."""
    count = whole_number("episodes", episodes, 1, MAX_EPISODES)
    return env_seeds(whole_number("seed", seed, 0, 2**53), block * count + np.arange(count), evaluation=True)


def evaluate(
    policy: Policy,
    env: EnvSource,
    *,
    episodes: int = 20,
    seed: int = 0,
    welfare: Welfare | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    criterion: str | None = None,
    gamma: float = 0.99,
    window: int | None = None,
) -> Score:
    """Play whole episodes with a policy, and measure what each user gets.

    Args:
        policy: A function from a batch of observations to a batch of actions, such as `agent.policy()`.
        env: An env's id, or a function that makes an MO-Gymnasium env or a PettingZoo `ParallelEnv`.
        episodes: How many episodes to play.
        seed: Picks the episodes. They are the same for every policy, and training never meets them.
        welfare: The welfare function. If left out, it is G3F with the env's entitlements.
        env_kwargs: The options that the env is made with.
        criterion: Whether an episode's return is its "average" reward a step, its "total" or its "discounted" total.
            If left out, it is the env's own, and "total" for an env from another package.
        gamma: The discount factor of the criterion "discounted".
        window: A number of steps. Each episode is then also cut into consecutive windows of that length, which
            gives the score its `window_returns` and `window_welfare`.
    """
    (score,) = evaluate_all(
        [policy],
        env,
        episodes=episodes,
        seed=seed,
        welfare=welfare,
        env_kwargs=env_kwargs,
        criterion=criterion,
        gamma=gamma,
        window=window,
    )
    return score


def evaluate_all(
    policies: Sequence[Policy],
    env: EnvSource,
    *,
    episodes: int = 20,
    seed: int = 0,
    welfare: Welfare | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    criterion: str | None = None,
    gamma: float = 0.99,
    blocks: Sequence[int] | None = None,
    window: int | None = None,
) -> list[Score]:
    """`evaluate` for several policies, starting the simulator once.

    They meet the same episodes, unless `blocks` says which block of `episodes` each one meets.
    """
    if not all(map(callable, policies)):
        raise ValueError("a policy must be callable: pass agent.policy(), or wrap a model in fair_envs.from_sb3")
    window = None if window is None else whole_number("window", window, 1, 2**53)
    with closing(make_one(env, env_kwargs)) as made:
        facts = facts_of(made)
        # Copies of a PettingZoo env may share a simulator, and its steps are too slow to gain from a batch.
        at_once = 1 if is_outside_team(made) else facts.max_parallel
        if isinstance(view := made.unwrapped, View) and not is_outside_team(made):
            horizon = (made.spec and made.spec.max_episode_steps) or view.dynamics.horizon or 1
            at_once = view.dynamics.episodes_at_once(whole_number("episodes", episodes, 1, MAX_EPISODES), horizon)
    welfare = G3F(facts.entitlements) if welfare is None else welfare
    welfare.check_users(facts.users)
    criterion = choice("criterion", criterion or facts.criterion, CRITERIA)
    discount = number("gamma", gamma, 0, 1) if criterion == "discounted" else None
    seeds = [evaluation_seeds(seed, episodes, block) for block in blocks or [0] * len(policies)]
    scores: list[Score] = []
    # A policy may ask for fewer episodes at once. Those that ask alike share a batch.
    for limit, alike in groupby(policies, lambda policy: getattr(policy, "max_parallel", at_once)):
        with closing(make_batch(env, min(len(seeds[0]), at_once, limit), env_kwargs)) as envs:
            for policy in alike:
                sums = WindowSums(window, len(seeds[0])) if window else None
                totals, lengths, extras = play(policy, envs, seeds[len(scores)], discount, windows=sums)
                steps = lengths[:, None] if criterion == "average" else np.ones((1, 1))
                windows = sums.totals(lengths, discount) / steps[:, None] if sums else None
                terms = facts.users, welfare, criterion, discount, lengths, extras, facts.ex_post
                scores.append(Score(totals / steps, *terms, window=window, window_returns=windows))
    return scores


def play(
    policy: Policy,
    envs: VectorEnv,
    seeds: Sequence[int],
    gamma: float | None = None,
    watch: Callable[[], bool] = lambda: True,
    windows: WindowSums | None = None,
) -> Episodes:
    """Play one episode for each seed. `watch` runs after every step, and ends the episodes by returning False."""
    size = envs.num_envs
    if any(map(is_outside, getattr(envs.unwrapped, "envs", ()))):
        seeds = [outside_seed(seed) for seed in seeds]
    if hasattr(policy, "attach"):
        policy.attach(envs)
    # Only a row's first episode counts, or else short episodes would be over-represented.
    batches = [
        _play_batch(policy, envs, np.resize(seeds[start : start + size], size).tolist(), gamma, watch, windows)
        for start in range(0, len(seeds), size)
    ]
    totals, lengths, extras = zip(*batches, strict=True)

    def joined(parts: Sequence[np.ndarray]) -> np.ndarray:
        return np.concatenate(parts)[: len(seeds)]

    if not np.isfinite(joined(totals)).all():
        raise ValueError("the env gave a reward that is NaN or infinite")
    figures = {name: joined([one[name] for one in extras]) for name in extras[0]}
    return Episodes(joined(totals), joined(lengths), figures)


def _play_batch(
    policy: Policy,
    envs: VectorEnv,
    seeds: list[int],
    gamma: float | None,
    watch: Callable[[], bool],
    windows: WindowSums | None,
) -> Episodes:
    observations, _ = envs.reset(seed=seeds)  # type: ignore[arg-type]
    if hasattr(policy, "reset"):
        policy.reset(seeds)
    observe, takes_mask = getattr(policy, "observe", None), "action_mask" in argument_names(policy)
    act: Callable[..., Any] = policy
    running: Any = 0.0
    totals: Any = 0.0
    lengths = np.zeros(len(seeds), np.int64)
    extras: dict[str, np.ndarray] = {}
    for step in range(MAX_EPISODE_STEPS):
        actions = act(observations, action_mask=batch_mask(envs)) if takes_mask else act(observations)
        observations, rewards, terminated, truncated, _ = envs.step(actions)
        counted = rewards if gamma is None else gamma**step * rewards
        running = running + counted
        if windows:
            windows.add(step, counted, lengths == 0)
        if observe:
            observe(rewards)
        ended = terminated | truncated if watch() else np.ones(len(seeds), bool)
        if np.count_nonzero(ended):
            first_time = ended & (lengths == 0)
            totals = np.where(first_time[:, None], running, totals)
            lengths[first_time] = step + 1
            if first_time.any():
                for name, values in episode_extras(envs, np.flatnonzero(first_time)).items():
                    extras.setdefault(name, np.full((len(seeds), *np.shape(values)[1:]), np.nan))[first_time] = values
            if lengths.all():
                return Episodes(totals, lengths, extras)
            observations, _ = envs.reset(options={"reset_mask": ended})
    raise ValueError(f"an episode ran past {MAX_EPISODE_STEPS:,} steps: pass max_episode_steps in env_kwargs")
