"""Training beside Stable-Baselines3 and rejax, with the same layers, batches and update counts."""

import os
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import stable_baselines3 as sb3
import torch
from mo_gymnasium.wrappers import LinearReward
from other_process import served
from stable_baselines3.common.vec_env import DummyVecEnv
from timing import Row, Work, compare, on_cores, pin, rates, repeated

import baselines

SPECIES = ("species", "fair/SpeciesConservation-v0", {})
MANY_USERS = ("a 24-user MDP", "fair/RandomMDP-v0", {"n_users": 24, "n_states": 50})
DATACENTER = ("the data centre", "fair/DataCenter-v0", {})
TAXI = ("the taxi, with rehearsals", "fair/Taxi-v0", {})
_LAYERS = {"net_arch": [64, 64], "activation_fn": torch.nn.ReLU}
_EVERY_STEP = {"train_every": 1, "learning_starts": 1}
_A2C = {"rollout_steps": 5}
_PPO = {"rollout_steps": 128, "epochs": 4, "minibatches": 4}
_ROOT = Path(__file__).parent.parent


def _scalar(env: str, options: dict) -> gym.Env:
    made = gym.make(env, **options)
    return LinearReward(made, made.unwrapped.entitlements.copy())


def _ours(name: str, env: str, options: dict, seeds: int, steps: int, **settings: Any) -> Work:
    agent = getattr(baselines, name)(env, seeds=seeds, env_kwargs=options, **settings)
    return repeated(partial(agent.learn, steps, progress=False), steps * seeds)


def _theirs(model: Any, steps: int) -> Work:
    return repeated(partial(model.learn, steps, reset_num_timesteps=False), steps)


def _stable_baselines(name: str, place: tuple) -> Work:
    shared = {"policy_kwargs": _LAYERS, "device": "cpu"}
    if "DQN" in name:
        model = sb3.DQN("MlpPolicy", _scalar(*place[1:]), batch_size=64, train_freq=1, learning_starts=1, **shared)
        return _theirs(model, 500)
    envs = DummyVecEnv([partial(_scalar, *place[1:])] * 10)
    if name == "A2C":
        return _theirs(sb3.A2C("MlpPolicy", envs, n_steps=5, **shared), 5000)
    return _theirs(sb3.PPO("MlpPolicy", envs, n_steps=128, batch_size=320, n_epochs=4, **shared), 6400)


def _is_q_learner(name: str) -> bool:
    return issubclass(getattr(baselines, name), baselines.DQN)


def _run(name: str, seeds: int) -> tuple[int, dict[str, Any]]:
    """Steps for about half a second, and the settings. The Q-learners update at every step, as the peers do."""
    longer = 1 if seeds > 1 else 4
    return (1500 * longer, _EVERY_STEP) if _is_q_learner(name) else (25_600 * longer, _A2C if name == "A2C" else _PPO)


_FAMILIES = [
    *((["DQN", "CDQN", "CSDQN", "SteeredDQN"], place) for place in (SPECIES, MANY_USERS)),
    *((names, place) for place in (SPECIES, DATACENTER) for names in (["A2C"], ["PPO"])),
]


def agents(families: list = _FAMILIES) -> Iterator[Row]:
    """Env steps a second, summed over seeds."""
    torch.set_num_threads(1)
    for names, place in families:
        peer = "DQN" if _is_q_learner(names[0]) else "A2C" if "A2C" in names else "PPO"
        cases = [(name, seeds, *_run(name, seeds)) for name in names for seeds in (1, 10)]
        works = [_ours(name, *place[1:], seeds, steps, **settings) for name, seeds, steps, settings in cases]
        peer_rate, *own_rates = rates(_stable_baselines(peer, place), *works, rounds=2)
        for (name, seeds, *_), rate in zip(cases, own_rates, strict=True):
            what = f"{name} on {place[0]}, {seeds} seed{'s' * (seeds > 1)}"
            yield Row(what, f"SB3 {peer}", rate, peer_rate, target=10 if seeds == 10 else 1)


def more_agents() -> Iterator[Row]:
    """Those with steering, rehearsals or weights of their own, each beside the peer's form of its parent."""
    weighted = ["DualPPO", "ERAM"]
    return agents([(["WelfareQ"], SPECIES), (weighted, SPECIES), (weighted, DATACENTER), (["PPO", "DualPPO"], TAXI)])


class _Plain(torch.nn.Module):
    """The peer's own layers, as a user would write them."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.first, self.second = torch.nn.Linear(inputs, 64), torch.nn.Linear(64, 64)
        self.last = torch.nn.Linear(64, outputs)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        return self.last(self.second(self.first(inputs).relu()).relu())


class _Promising(_Plain):
    static_loss = True


def own_code() -> Iterator[Row]:
    """A user's module, without the promise and with it, and a loss in plain torch, each with 10 seeds."""
    torch.set_num_threads(1)
    for name in ("DQN", "A2C", "PPO"):
        (steps, settings), parent = _run(name, 10), getattr(baselines, name)
        subclass = type("Own", (parent,), {"loss": lambda self, batch, parent=parent: parent.loss(self, batch)})
        made = [parent(SPECIES[1], seeds=10, network=network, **settings) for network in (_Plain, _Promising)]
        made.append(subclass(SPECIES[1], seeds=10, **settings))
        works = [repeated(partial(agent.learn, steps // 2, progress=False), steps * 5) for agent in made]
        peer_rate, *own_rates = rates(_stable_baselines(name, SPECIES), *works, rounds=2)
        for what, rate in zip(("module", "module under `static_loss`", "loss"), own_rates, strict=True):
            yield Row(f"{name} with a user's {what}, 10 seeds", f"SB3 {name}", rate, peer_rate, target=4)


def rejax() -> Iterator[Row]:
    """On one core and on two, for both sides. It needs a Python of its own, which `make peers` installs."""
    python = os.environ.get("REJAX_PYTHON", _ROOT / ".venv-rejax" / "bin" / "python")
    for name, seeds, cores in product(("DQN", "PPO"), (1, 10), (1, 2)):
        steps, settings = (6000, _EVERY_STEP) if name == "DQN" else (512_000 if seeds == 1 else 102_400, _PPO)
        ours = on_cores(cores, _ours(name, *SPECIES[1:], seeds, steps, **settings))
        what = f"{name} on species, {seeds} seed{'s' * (seeds > 1)}, {cores} core{'s' * (cores > 1)}"
        pin(cores)
        buffer = steps if seeds == 1 else 1500
        with served(python, "serve_rejax.py", name, seeds, steps, buffer, JAX_PLATFORMS="cpu") as theirs:
            yield compare(what, ours, f"rejax {name} on CartPole", theirs, 1 if seeds == 1 else cores, rounds=2)


def users() -> Iterator[Row]:
    """From 8 to 64 users, D log D grows 16-fold."""
    for name, settings in (("DQN", {"learning_starts": 1}), ("SteeredDQN", {"learning_starts": 1}), ("DualPPO", {})):
        steps = 600 if settings else 12_800
        many, few = rates(
            *(_ours(name, MANY_USERS[1], {"n_users": count}, 10, steps, **settings) for count in (64, 8)), rounds=2
        )
        yield Row(f"{name} with 64 users", "8 users, slowed by D log D", many, few * 8 * np.log(8) / (64 * np.log(64)))
