"""Stepping the compiled envs through each view, and scoring a policy."""

import tracemalloc
from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from timing import Row, Work, compare, rates, repeated

import fair_envs

CARTPOLE = "`CartPole-v1`"
CYCLE = np.repeat(range(4), [2, 4, 6, 1]).tolist()
_TARGETS = {"SpeciesConservation": {1: 1, 1024: 50}, "DataCenter": {1: 0.5, 256: 4}, "MatthewEffect": {1024: 3}}
_TARGETS |= {name: {1024: 10} for name in ("Taxi", "RandomMDP", "JobScheduling")}


def stepping(env: Any, actions: Sequence | None = None) -> Work:
    """Resets are included. Random actions are drawn beforehand."""
    rows = getattr(env, "num_envs", 0)
    env.reset(seed=0)
    env.action_space.seed(0)
    planned = actions or [env.action_space.sample() for _ in range(50)]

    def work() -> float:
        for action in planned:
            _, _, terminated, truncated, _ = env.step(action)
            if not rows and (terminated or truncated):
                env.reset()
        return len(planned) * (rows or 1)

    return work


def _parallel_stepping(env: Any, cycle: list[int] | None) -> Work:
    drawn = [{agent: env.action_space(agent).sample() for agent in env.possible_agents} for _ in range(50)]
    planned = [{"controller": phase} for phase in cycle] if cycle else drawn

    def work() -> float:
        for actions in planned:
            if not env.agents:
                env.reset()
            env.step(actions)
        return len(planned)

    return work


def envs() -> Iterator[Row]:
    cartpole, eight = stepping(gym.make("CartPole-v1")), stepping(gym.make_vec("CartPole-v1", 8))
    for env in fair_envs.env_ids():
        name = env.removeprefix("fair/").removesuffix("-v0")
        options, cycle = ({"simulator": "fast"}, CYCLE) if "Traffic" in env else ({}, None)
        label, targets = name + " (twin)" * bool(cycle), _TARGETS.get(name, {})
        yield compare(
            f"{label}, `gym.make`", stepping(gym.make(env, **options), cycle), CARTPOLE, cartpole, targets.get(1, 1)
        )
        for rows in sorted({8, 1024, *targets} - {1}):
            batch = stepping(gym.make_vec(env, rows, **options), cycle and [np.full(rows, phase) for phase in cycle])
            peer = (f"8 vectorised {CARTPOLE}", eight) if rows == 8 else (CARTPOLE, cartpole)
            yield compare(f"{label}, {rows:,} envs", batch, *peer, targets.get(rows, 1))
        zoo = fair_envs.parallel_env(env, **options)
        turns, agents = _parallel_stepping(zoo, cycle), len(zoo.possible_agents)
        yield compare(
            f"{label}, PettingZoo, steps of {agents} agent{'s' * (agents > 1)}",
            lambda t=turns, n=agents: n * t(),
            CARTPOLE,
            cartpole,
        )


def _team_stepping(env: Any, actions: Sequence, agent_steps: int) -> Work:
    env.reset(seed=0)
    return lambda: agent_steps * len([env.step(action)[1].shape for action in actions])


def teams() -> Iterator[Row]:
    """Agent steps of 256 envs, with local observations and resets. SuperSuit is in peers/requirements-views.txt."""
    import supersuit

    for name in ("JobScheduling", "MatthewEffect", "DataCenter"):
        ours = fair_envs.parallel_vec(f"fair/{name}-v0", 256)
        one = supersuit.pettingzoo_env_to_vec_env_v1(fair_envs.parallel_env(f"fair/{name}-v0"))
        theirs, steps = supersuit.concat_vec_envs_v1(one, 256), 256 * ours.num_agents
        ours.action_space.seed(0)
        actions = [ours.action_space.sample() for _ in range(10)]
        flat = [action.reshape(steps, *action.shape[2:]) for action in actions]
        yield compare(
            f"{name}, `parallel_vec`, agent steps of 256 envs",
            _team_stepping(ours, actions, steps),
            "SuperSuit over `parallel_env`",
            _team_stepping(theirs, flat, steps),
            10,
        )
    many, few = (stepping(gym.make_vec("fair/MatthewEffect-v0", 16, n_agents=count)) for count in (1000, 100))
    yield compare("MatthewEffect, steps of 16 envs with 1,000 agents", many, "With 100 agents", few, 1 / 20)


def growth() -> Iterator[Row]:
    """The cost of a host in the largest fat-tree beside its cost in the smallest."""
    name, works, sizes = "fair/DataCenter-v0", [], []
    for k in (12, 4):
        gym.make(name, k=k)
        tracemalloc.start()
        env = gym.make_vec(name, 64, k=k)
        sizes.append(tracemalloc.get_traced_memory()[0] / len(env.users) / 1000)
        tracemalloc.stop()
        works.append(stepping(env))
    yield Row("DataCenter k = 12, 64 envs, host steps", "k = 4", *np.multiply(rates(*works), [432, 16]), target=0.8)
    yield Row("DataCenter k = 12, 64 envs, memory a host", "k = 4", *sizes, unit=" kB", target=0.8)


def evaluation() -> Iterator[Row]:
    from mo_gymnasium.wrappers import LinearReward
    from stable_baselines3 import PPO
    from stable_baselines3.common.evaluation import evaluate_policy

    name, short = "fair/RandomMDP-v0", {"max_episode_steps": 100}
    model = PPO("MlpPolicy", LinearReward(gym.make(name, **short)), device="cpu")
    for episodes in (1, 20):
        ours = repeated(
            lambda n=episodes: fair_envs.evaluate(fair_envs.from_sb3(model), name, episodes=n, env_kwargs=short),
            episodes,
        )
        theirs = repeated(lambda n=episodes: evaluate_policy(model, model.get_env(), n, warn=False), episodes)
        yield compare(
            f"`evaluate`, {episodes} episode{'s' * (episodes > 1)} of an SB3 model",
            ours,
            "SB3 `evaluate_policy`",
            theirs,
            rounds=2,
        )
