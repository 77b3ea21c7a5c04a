"""What another package's trainer needs to compete on equal terms: our agents' inputs, reward scale and restarts."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch.distributions import Distribution

from baselines.presets import preset
from baselines.training.config import Config, HasConfig, Settings, setting, traits_of
from baselines.training.features import Encoder
from baselines.training.scales import Normaliser, RewardScale, normalise
from fair_envs.views.batch import EnvFacts
from fair_envs.wrappers.restarts import with_restarts

_JAM_SCALE = preset("ppo").defaults["jam_scale"]


@dataclass(frozen=True)
class Scaling(Settings):
    """The settings of `ScaledEnvs`, which mean what our agents' do."""

    value_scale: float = setting(10.0, 1e-3, 1e6)
    """Rewards are scaled so that a value of 1 is this many of their standard deviations."""
    restart_every: int | None = setting(2000, 1, 10**12)
    """In a task with no end and no schedule, each env restarts this often."""


class OutsideAgent(HasConfig):
    serves_any_users = False

    @classmethod
    def config(cls, settings: Mapping[str, Any], task: Any = None) -> dict[str, Any]:
        """Every setting, checked. With a task or a job, each has the value that a run on it uses."""
        config = cls.check_settings(settings)
        return asdict(config if task is None else config.for_task(traits_of(task.facts)))


class ScaledInputs:
    """Observations as our agents' networks get them: flat and standardised."""

    def __init__(self, facts: EnvFacts) -> None:
        self.encoder = Encoder(facts.observation_space, facts.can_jam * _JAM_SCALE, Config.integer_levels)
        self.normaliser = Normaliser(1, self.encoder.standardised)
        self.single_observation_space = spaces.Box(-np.inf, np.inf, (self.encoder.size,))

    def inputs(self, observations: Any, rows: int, learn: bool = False) -> np.ndarray:
        features = np.empty((rows, self.encoder.size), np.float32)
        self.encoder.encode(observations, features)
        if learn:
            self.normaliser.update(features)
        inputs = np.empty_like(features)
        normalise(inputs[None], features, self.normaliser.scaling)
        return inputs


class ScaledEnvs(ScaledInputs):
    """A job's envs, which restart at once, with those inputs and with rewards whose values are near 1."""

    def __init__(self, job: Any, count: int, settings: dict[str, Any]) -> None:
        """It takes its own out of the `settings`."""
        super().__init__(facts := job.facts)
        self.gamma, self.num_envs = settings["gamma"], count
        self.envs = with_restarts(job.make_vec(count, "Disabled"), settings.pop("restart_every"), job.budget)
        self.scale = RewardScale(1, len(facts.users), self.gamma, settings.pop("value_scale"))
        # Where an episode can end, a shift of the rewards would pay for ending it, or for going on.
        self.centres = facts.criterion == "average"
        self.single_action_space, self.reward_space = facts.action_space, facts.reward_space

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
