"""Stable-Baselines3's PPO, trained on the entitlement-weighted reward."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor
from torch.distributions import Categorical

from baselines.networks.distributions import IMPOSSIBLE
from baselines.outside.common import OutsideAgent, ScaledEnvs, Scaling, lean_torch, rollout_shape
from baselines.presets import preset
from baselines.training.config import setting
from fair_envs.core.policy import Policy, batch_size
from fair_envs.support.errors import needs_extra

with needs_extra("sb3"):
    from stable_baselines3 import PPO
    from stable_baselines3.common.distributions import MultiCategoricalDistribution
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.vec_env import VecEnv

_ACTIVATIONS = {"relu": torch.nn.ReLU, "tanh": torch.nn.Tanh}


class SB3PPO(OutsideAgent):
    """Stable-Baselines3's PPO on p · r. It knows the entitlements, and nothing else of the welfare."""

    @dataclass(frozen=True)
    class Config(Scaling):
        n_envs: int = setting(16, 1, 10**6)
        """The copies of the env."""
        n_steps: int = setting(2048, 1, 10**6)
        """The steps in each copy between two rounds of updates."""
        batch_size: int = setting(64, 1, 10**6)
        """The steps in one update."""
        n_epochs: int = setting(10, 1, 10**6)
        """The passes over each rollout."""
        learning_rate: float = setting(3e-4, 0, 1e6)
        """Adam's step size at the start."""
        anneal_lr: bool = True
        """Whether the step size falls linearly to zero."""
        gamma: float = setting(0.99, 0, 0.9999)
        """The discount factor."""
        gae_lambda: float = setting(0.95, 0, 1)
        """λ of the generalised advantage."""
        clip_range: float = setting(0.2, 0, 1e6)
        """ε of the clipped objective."""
        clip_range_vf: float | None = setting(None, 0, 1e6)
        """How far a value may move from its old one before the critic's loss is clipped."""
        normalize_advantage: bool = True
        """Whether each minibatch's advantages are standardised."""
        ent_coef: float = setting(0.0, 0, 1e6)
        """The weight of the entropy bonus."""
        vf_coef: float = setting(0.5, 0, 1e6)
        """The weight of the critic's loss."""
        max_grad_norm: float = setting(0.5, 0, 1e6)
        """The gradient is clipped to this length."""
        target_kl: float | None = setting(None, 0, 1e6)
        """A rollout's updates stop once the policy has moved by about this KL divergence."""
        use_sde: bool = False
        """Whether continuous actions explore by state-dependent noise."""
        sde_sample_freq: int = setting(-1, -1, 10**6)
        """The steps between two draws of that noise. With -1 it is drawn once a rollout."""
        net_arch: list[int] = setting((64, 64), 1, 10**6)
        """The units in each hidden layer."""
        activation_fn: Literal["tanh", "relu"] = "tanh"
        """The hidden layers' activation."""
        log_std_init: float = setting(0.0, -1e6, 1e6)
        """The logarithm of the continuous actions' noise at the start."""
        deterministic: bool = False
        """Whether it is scored on the likeliest action, and not on a sampled one."""

    libraries = ("stable_baselines3",)
    defaults, _, search_space = preset("sb3-ppo")

    def __init__(self, job: Any) -> None:
        settings = self.config(job.settings, job)
        count, steps = rollout_shape(job, settings, "n_envs", "n_steps")
        self.envs = _WeightedEnvs(ScaledEnvs(job, count, settings), job.welfare.p)
        self.deterministic = settings.pop("deterministic")
        rate, anneals = settings.pop("learning_rate"), settings.pop("anneal_lr")
        network = {
            "net_arch": settings.pop("net_arch"),
            "activation_fn": _ACTIVATIONS[settings.pop("activation_fn")],
            "log_std_init": settings.pop("log_std_init"),
            "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        }
        self.model = PPO(
            "MlpPolicy",
            self.envs,
            learning_rate=(lambda remaining: rate * remaining) if anneals else rate,
            n_steps=steps,
            batch_size=min(settings.pop("batch_size"), count * steps),
            policy_kwargs=network,
            seed=job.seed,
            device="cpu",
            **settings,
        )
        if isinstance(space := self.envs.action_space, spaces.MultiDiscrete):
            self.model.policy.action_dist = _Choices(space.nvec.tolist())
        self.model.set_logger(Logger(None, []))  # The default one makes a folder for every run.

    def learn(self, steps: int) -> None:
        rollout = self.model.n_envs * self.model.n_steps
        with lean_torch():
            self.model.learn(steps // rollout * rollout, log_interval=None)  # type: ignore[arg-type]

    def policy(self) -> Policy:
        """Continuous actions are the mean, as our own agents' are."""
        deterministic = self.deterministic or isinstance(self.envs.action_space, spaces.Box)

        @torch.inference_mode()
        def act(observations: Any) -> np.ndarray:
            inputs = torch.from_numpy(self.envs.scaled.inputs(observations, batch_size(observations)))
            with lean_torch():
                actions = self.model.policy.get_distribution(inputs).get_actions(deterministic)
            return self.envs.env_actions(actions.numpy())

        return act

    @staticmethod
    def fits(facts: Any) -> bool:
        return isinstance(facts.action_space, spaces.Discrete | spaces.MultiDiscrete) or (
            isinstance(facts.action_space, spaces.Box) and facts.action_space.is_bounded()
        )


class _Choices(MultiCategoricalDistribution):
    """The package's distribution for MultiDiscrete actions, as one batched `Categorical` in place of one for each."""

    def __init__(self, counts: list[int]) -> None:
        super().__init__(counts)
        exists = torch.arange(max(counts)) < torch.tensor(counts)[:, None]
        self.columns = exists.flatten().cumsum(0).view_as(exists) - 1
        self.padding = torch.where(exists, 0, IMPOSSIBLE)

    def proba_distribution(self, action_logits: Tensor) -> Self:
        self.parts = Categorical(logits=action_logits[:, self.columns] + self.padding)
        return self

    def log_prob(self, actions: Tensor) -> Tensor:
        return self.parts.log_prob(actions).sum(1)

    def entropy(self) -> Tensor:
        return self.parts.entropy().sum(1)

    def sample(self) -> Tensor:
        return self.parts.sample()

    def mode(self) -> Tensor:
        return self.parts.logits.argmax(2)


class _WeightedEnvs(VecEnv):
    """Choices count from 0, and continuous actions run from -1 to 1, as Stable-Baselines3 expects."""

    def __init__(self, scaled: ScaledEnvs, p: np.ndarray) -> None:
        self.scaled, self.p, self.space = scaled, p, scaled.single_action_space
        actions: spaces.Space
        if isinstance(self.space, spaces.Box):
            actions = spaces.Box(-1, 1, (self.space.low.size,))
        elif isinstance(self.space, spaces.MultiDiscrete):
            actions = spaces.MultiDiscrete(self.space.nvec.ravel())
        else:
            actions = spaces.Discrete(self.space.n)
        super().__init__(scaled.num_envs, scaled.single_observation_space, actions)

    def env_actions(self, actions: np.ndarray) -> np.ndarray:
        space, actions = self.space, actions.reshape(-1, *self.space.shape)
        if isinstance(space, spaces.Box):
            return (space.low + (actions + 1) / 2 * (space.high - space.low)).clip(space.low, space.high)
        return actions + space.start

    def reset(self) -> np.ndarray:
        return self.scaled.start()

    def step_async(self, actions: np.ndarray) -> None:
        self.actions = self.env_actions(actions)

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict]]:
        inputs, rewards, ended, cut, last = self.scaled.advance(self.actions)
        infos: list[dict] = [{}] * self.num_envs
        for row in np.flatnonzero(cut):
            infos[row] = {"terminal_observation": last[row], "TimeLimit.truncated": True}
        return inputs, (rewards @ self.p).astype(np.float32), ended, infos

    def get_attr(self, attr_name: str, indices: Any = None) -> list[None]:
        """Only the render mode is asked for."""
        return [None] * self.num_envs

    def close(self) -> None:
        """The job closes its envs."""

    def _unsupported(self, *arguments: Any, **options: Any) -> Any:
        raise NotImplementedError("the rows of a vector env are not separate envs")

    set_attr = env_method = env_is_wrapped = _unsupported
