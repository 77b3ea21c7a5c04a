"""What another package's trainer needs to compete on equal terms: our agents' inputs, reward scale and restarts."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch.distributions import Distribution

from baselines.common.config import Config
from baselines.common.features import Encoder
from baselines.common.scales import Normaliser, RewardScale, normalise
from fair_envs.support.options import flag, number, whole_number


class ScaledEnvs:
    """A job's envs, which restart at once, with flat standardised observations and rewards whose values are near 1."""

    def __init__(self, job: Any, count: int, gamma: float) -> None:
        facts, self.gamma = job.facts, number("gamma", gamma, 0, 0.9999)
        self.envs, self.num_envs = job.make_vec(count, "Disabled", restarts=True), count
        self.encoder = Encoder(facts.observation_space, facts.can_jam, Config.integer_levels)
        self.normaliser = Normaliser(1, self.encoder.standardised)
        self.scale = RewardScale(1, len(facts.users), gamma, Config.value_scale)
        # Where an episode can end, a shift of the rewards would pay for ending it, or for going on.
        self.centres = facts.criterion == "average"
        self.single_observation_space = spaces.Box(-np.inf, np.inf, (self.encoder.size,))
        self.single_action_space, self.reward_space = facts.action_space, facts.reward_space

    def inputs(self, observations: Any, rows: int, learn: bool = False) -> np.ndarray:
        features = np.empty((rows, self.encoder.size), np.float32)
        self.encoder.encode(observations, features)
        if learn:
            self.normaliser.update(features)
        inputs = np.empty_like(features)
        normalise(inputs[None], features, self.normaliser.scaling)
        return inputs

    def scaled(self, rewards: np.ndarray) -> np.ndarray:
        """All users share one unit, so their weights keep their meaning."""
        return (rewards - (1 - self.gamma) * self.offset) / self.scale.units[0, -1]

    def unscaled(self, values: np.ndarray) -> np.ndarray:
        """Discounted sums of scaled rewards, in the env's units."""
        return values * self.scale.units[0, -1] + self.offset

    @property
    def offset(self) -> np.ndarray:
        return self.scale.units[0, :-1] * self.centres

    def start(self) -> np.ndarray:
        return self.inputs(self.envs.reset()[0], self.num_envs, learn=True)

    def advance(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The next inputs, the rewards, which rows ended, which were cut short, and the inputs before any reset."""
        observations, rewards, terminated, truncated, _ = self.envs.step(actions)
        self.scale.update(rewards, terminated)
        inputs = last = self.inputs(observations, self.num_envs, learn=True)
        ended = terminated | truncated
        if ended.any():
            inputs = self.inputs(self.envs.reset(options={"reset_mask": ended})[0], self.num_envs)
        return inputs, self.scaled(rewards), ended, ended & ~terminated, last


def rollout_shape(job: Any, settings: dict[str, Any], envs_key: str, steps_key: str) -> tuple[int, int]:
    """Take the number of envs and a rollout's steps out of the settings, and fit them to the budget."""
    envs, steps = settings.pop(envs_key), settings.pop(steps_key)
    size = min(envs * steps, job.budget)
    envs = min(envs, size) if job.facts.max_parallel > 2 else 1  # Where each env is a process, one will do.
    return envs, size // envs


def with_defaults(name: str, defaults: Mapping[str, Any], job: Any) -> dict[str, Any]:
    """The job's settings, checked, and the rest. A default that is a dict depends on the kind of actions."""
    kind, given = "continuous" if isinstance(job.facts.action_space, spaces.Box) else "discrete", job.settings
    defaults = {key: value[kind] if isinstance(value, dict) else value for key, value in defaults.items()}
    for key in given.keys() - defaults.keys():
        raise ValueError(f"{name} has no option {key!r}; its options are: {', '.join(defaults)}")
    return {**defaults, **{key: _like(defaults[key], key, value) for key, value in given.items()}}


def _like(default: Any, key: str, value: Any) -> Any:
    """The packages check little, so a value must be of its default's kind, and negative only if that is."""
    if isinstance(default, bool):
        return flag(key, value)
    if isinstance(default, int):
        return whole_number(key, value, min(default, 1), 10**6)
    if isinstance(default, float) or (default is None and value is not None):
        return number(key, value, -1e6 if default and default < 0 else 0, 1e6)
    if isinstance(default, list):
        return [_like(default[0], key, part) for part in np.ravel(value).tolist()]
    return value


@contextmanager
def lean_torch() -> Iterator[None]:
    """One thread, and no checks of the distributions' arguments, which cost more than networks this small."""
    threads, validates = torch.get_num_threads(), Distribution._validate_args
    torch.set_num_threads(1)
    Distribution.set_default_validate_args(False)
    try:
        yield
    finally:
        torch.set_num_threads(threads)
        Distribution.set_default_validate_args(validates)
