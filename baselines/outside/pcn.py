"""morl-baselines' PCN, which learns many policies at once. The welfare function picks one of them."""

import io
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from gymnasium import spaces

from baselines.outside.common import OutsideAgent, ScaledInputs, lean_torch
from baselines.presets import preset
from baselines.training.config import Settings, setting
from fair_envs.core.policy import Policy, StatefulPolicy
from fair_envs.core.streams import sample
from fair_envs.support.errors import needs_extra
from fair_envs.welfare import Welfare

with needs_extra("morl"):
    from morl_baselines.multi_policy.pcn import pcn

_TRAINING = ("num_er_episodes", "num_step_episodes", "num_model_updates", "max_buffer_size")


class PCN(OutsideAgent):
    """morl-baselines' Pareto Conditioned Network, commanded to reach the return with the best welfare that it has seen.

    The network learns to repeat its own non-dominated episodes, given their return and length as a command. Training
    never sees the welfare function, so one run serves any.
    """

    @dataclass(frozen=True)
    class Config(Settings):
        episode_steps: int = setting(200, 2, 10**9)
        """Where a task is scored by its average reward, training episodes are cut to this many steps."""
        learning_rate: float = setting(1e-3, 0, 1e6)
        """Adam's step size."""
        batch_size: int = setting(256, 1, 10**6)
        """The steps in one update."""
        hidden_dim: int = setting(64, 1, 2048)
        """The units in each layer."""
        noise: float = setting(0.1, 0, 1e3)
        """The standard deviation of the exploration in continuous actions, which run from -1 to 1."""
        num_er_episodes: int = setting(20, 2, 10**6)
        """The random episodes at the start, and the number of stored episodes from which commands are drawn."""
        num_step_episodes: int = setting(10, 1, 10**6)
        """The episodes that are played under each command."""
        num_model_updates: int = setting(50, 1, 10**6)
        """The updates between two commands."""
        max_buffer_size: int = setting(100, 2, 10**6)
        """The episodes that are kept."""
        command_scale: float = setting(1.0, 1e-6, 1e6)
        """The size of a command in the network's input, for the largest return of the random episodes."""
        deterministic: bool = False
        """Whether it is scored on the likeliest action, and not on a sampled one."""

    libraries = ("morl_baselines",)
    defaults, _, search_space = preset("pcn")

    def __init__(self, job: Any) -> None:
        self.job, self.settings = job, self.config(job.settings, job)
        self.is_average = job.facts.criterion == "average"
        self.env = _Env(job, self.settings["episode_steps"] if self.is_average else None)

    def learn(self, steps: int) -> None:
        own = {key: self.settings[key] for key in ("learning_rate", "batch_size", "hidden_dim", "noise")}
        gamma = self.job.facts.gamma if self.job.facts.criterion == "discounted" else 1.0
        self.env.steps_left, ones = steps, np.ones(len(self.job.facts.users) + 1)
        with lean_torch(), redirect_stdout(io.StringIO()), suppress(_OutOfSteps):
            self.model = _Model(self.env, ones, gamma=gamma, log=False, seed=self.job.seed, device="cpu", **own)
            self.model.command_scale = self.settings["command_scale"]
            self.model.train(steps, None, None, max_return=np.inf, **{key: self.settings[key] for key in _TRAINING})

    def policy(self, welfare: Welfare | None = None) -> Policy:
        episodes = [episode for _, _, episode in self.model.experience_replay]
        if not episodes:
            raise ValueError(f"PCN finished no episode within its budget of {self.job.budget:,} steps")
        returns, lengths = np.array([one[0].reward for one in episodes], float), np.array(list(map(len, episodes)))
        welfare, utilities = welfare or self.job.welfare, returns / lengths[:, None] if self.is_average else returns
        best = np.argmax(welfare(utilities.clip(0) if welfare.needs_non_negative else utilities))
        return _Policy(self, returns[best], int(lengths[best]))

    @staticmethod
    def fits(facts: Any) -> bool:
        space = facts.action_space
        return isinstance(space, spaces.Discrete) or (isinstance(space, spaces.Box) and space.is_bounded())


class _OutOfSteps(Exception):
    """PCN checks its budget only between rounds of episodes."""


class _Model(pcn.PCN):
    command_scale: float

    def update(self) -> Any:
        if self.env.is_exploring:  # The random episodes have now set the scales of the inputs and of the commands.
            self.env.is_exploring = False
            commands = np.array([[*episode[0].reward, len(episode)] for _, _, episode in self.experience_replay])
            sizes = np.append(np.full(self.reward_dim, np.abs(commands[:, :-1]).max() or 1), commands[:, -1].max())
            self.model.scaling_factor.copy_(torch.from_numpy(self.command_scale / sizes))
        return super().update()

    def save(self, *arguments: Any, **options: Any) -> None:
        """`train` would write to the current folder."""

    def evaluate(self, *arguments: Any, **options: Any) -> tuple[None, None, None]:
        """`train` would play episodes only to log them."""
        return None, None, None


class _Env(gym.Env):
    """The job's env with our agents' inputs. Choices count from 0, and continuous actions run from -1 to 1."""

    def __init__(self, job: Any, episode_steps: int | None) -> None:
        self.envs, self.scaled = job.make_vec(1, "Disabled"), ScaledInputs(job.facts)
        self.episode_steps, self.steps_left, self.is_exploring = episode_steps, 0, True
        self.space, self.reward_space = job.facts.action_space, job.facts.reward_space
        self.observation_space = self.scaled.single_observation_space
        is_discrete = isinstance(self.space, spaces.Discrete)
        self.action_space = spaces.Discrete(self.space.n) if is_discrete else spaces.Box(-1, 1, (self.space.low.size,))
        self.action_space.seed(job.seed)

    def env_actions(self, actions: np.ndarray) -> np.ndarray:
        if isinstance(space := self.space, spaces.Discrete):
            return actions + space.start
        shares = (actions.reshape(-1, *space.shape).clip(-1, 1) + 1) / 2
        return (space.low + shares * (space.high - space.low)).clip(space.low, space.high)

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[np.ndarray, dict]:
        self.age = 0
        return self.scaled.inputs(self.envs.reset()[0], 1, self.is_exploring)[0], {}

    def step(self, action: Any) -> tuple[np.ndarray, Any, bool, bool, dict]:
        if not self.steps_left:
            raise _OutOfSteps
        self.steps_left, self.age = self.steps_left - 1, self.age + 1
        observations, rewards, terminated, truncated, _ = self.envs.step(self.env_actions(np.array([action])))
        inputs = self.scaled.inputs(observations, 1, self.is_exploring)
        return inputs[0], rewards[0], terminated[0], truncated[0] or self.age == self.episode_steps, {}


class _Policy(StatefulPolicy):
    """It follows one command. In an episode that outlasts those of training, the command is given again and again."""

    def __init__(self, agent: PCN, wanted: np.ndarray, length: int) -> None:
        super().__init__()
        self.network, self.env, self.deterministic = agent.model.model, agent.env, agent.settings["deterministic"]
        self.wanted, self.length, self.repeats = wanted, length, agent.is_average

    def reset(self, seeds: Sequence[int]) -> None:
        super().reset(seeds)
        self.owed, self.age = np.tile(self.wanted, (len(seeds), 1)), 0

    def observe(self, rewards: np.ndarray) -> None:
        self.owed, self.age = self.owed - rewards, self.age + 1
        if self.repeats and self.age == self.length:
            self.owed[:], self.age = self.wanted, 0

    @torch.inference_mode()
    def act(self, observations: Any) -> np.ndarray:
        rows = len(self.owed)
        inputs, steps_left = self.env.scaled.inputs(observations, rows), max(self.length - self.age, 1)
        outputs = self.network(
            torch.from_numpy(inputs), torch.from_numpy(self.owed).float(), torch.full((rows, 1), float(steps_left))
        )
        if not isinstance(self.env.space, spaces.Discrete):
            return self.env.env_actions(outputs.numpy())
        choices = outputs.argmax(1).numpy() if self.deterministic else sample(self.streams, outputs.exp().numpy())
        return self.env.env_actions(choices)
