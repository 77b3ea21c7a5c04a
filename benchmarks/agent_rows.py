"""Training beside Stable-Baselines3 on the same env, with the same layers, batches and update counts."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
import stable_baselines3 as sb3
import torch
from mo_gymnasium.wrappers import LinearReward
from stable_baselines3.common.vec_env import DummyVecEnv
from timing import Row, Work, rates, repeated

import baselines

SPECIES = ("species", "fair/SpeciesConservation-v0", {})
MANY_USERS = ("a 24-user MDP", "fair/RandomMDP-v0", {"n_users": 24, "n_states": 50})
DATACENTER = ("the data centre", "fair/DataCenter-v0", {})
_LAYERS = {"net_arch": [64, 64], "activation_fn": torch.nn.ReLU}


def _scalar(env: str, options: dict) -> gym.Env:
    made = gym.make(env, **options)
    return LinearReward(made, made.unwrapped.entitlements.copy())


def _ours(name: str, env: str, options: dict, seeds: int, steps: int, **settings: Any) -> Work:
    agent = getattr(baselines, name)(env, seeds=seeds, env_kwargs=options, **settings)
    return repeated(partial(agent.learn, steps, progress=False), steps * seeds)


def _theirs(model: Any, steps: int) -> Work:
    return repeated(partial(model.learn, steps, reset_num_timesteps=False), steps)


def _rows(names: list[str], place: tuple, peer: str, theirs: Work, steps: int, **settings: Any) -> Iterator[Row]:
    label, env, options = place
    cases = [(name, seeds) for name in names for seeds in (1, 10)]
    works = [_ours(name, env, options, seeds, steps, **settings) for name, seeds in cases]
    peer_rate, *own_rates = rates(theirs, *works, rounds=2)
    for (name, seeds), rate in zip(cases, own_rates, strict=True):
        target = 10 if seeds == 10 else 2 if (name, label) == ("CSDQN", "species") else 1
        yield Row(f"{name} on {label}, {seeds} seed(s)", f"SB3 {peer}", rate, peer_rate, target=target)


def agents() -> Iterator[Row]:
    """Env steps a second, summed over seeds. The Q-learners make one update a step here, as the peer does."""
    torch.set_num_threads(1)
    for place in (SPECIES, MANY_USERS):
        model = sb3.DQN(
            "MlpPolicy",
            _scalar(*place[1:]),
            batch_size=64,
            train_freq=1,
            learning_starts=1,
            policy_kwargs=_LAYERS,
            device="cpu",
        )
        yield from _rows(
            ["DQN", "CDQN", "CSDQN", "SteeredDQN"],
            place,
            "DQN",
            _theirs(model, 500),
            1000,
            train_every=1,
            learning_starts=1,
        )
    for place in (SPECIES, DATACENTER):
        envs = partial(DummyVecEnv, [partial(_scalar, *place[1:])] * 10)
        shared = {"policy_kwargs": _LAYERS, "device": "cpu"}
        yield from _rows(
            ["A2C"], place, "A2C", _theirs(sb3.A2C("MlpPolicy", envs(), n_steps=5, **shared), 5000), 10_000
        )
        model = sb3.PPO("MlpPolicy", envs(), n_steps=128, batch_size=320, n_epochs=4, **shared)
        yield from _rows(["PPO", "DualPPO"], place, "PPO", _theirs(model, 6400), 12_800)


def users() -> Iterator[Row]:
    """From 8 to 64 users, D log D grows 16-fold."""
    for name, settings in (("DQN", {"learning_starts": 1}), ("SteeredDQN", {"learning_starts": 1}), ("DualPPO", {})):
        steps = 300 if settings else 6400
        many, few = rates(
            *(_ours(name, MANY_USERS[1], {"n_users": count}, 10, steps, **settings) for count in (64, 8)), rounds=2
        )
        yield Row(f"{name} with 64 users", "8 users, slowed by D log D", many, few * 8 * np.log(8) / (64 * np.log(64)))
