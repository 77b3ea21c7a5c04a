"""morl-baselines' NLMOPPO, trained on the task's welfare."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from baselines.outside.common import OutsideAgent, ScaledEnvs, Scaling, lean_torch, rollout_shape
from baselines.presets import preset
from baselines.training.config import setting
from fair_envs.core.policy import Policy, StatefulPolicy
from fair_envs.core.streams import sample
from fair_envs.support.errors import needs_extra
from fair_envs.support.options import whole_number

with needs_extra("morl"):
    from morl_baselines.single_policy.ser import nl_mo_ppo


class NLMOPPO(OutsideAgent):
    """morl-baselines' PPO for a non-linear utility: advantages count by its gradient at the first state's values."""

    @dataclass(frozen=True)
    class Config(Scaling):
        num_envs: int = setting(16, 1, 10**6)
        """The copies of the env."""
        num_steps: int = setting(128, 1, 10**6)
        """The steps in each copy between two rounds of updates."""
        num_minibatches: int = setting(1, 1, 10**6)
        """The updates in each pass over a rollout."""
        update_epochs: int = setting(4, 1, 10**6)
        """The passes over each rollout."""
        learning_rate: float = setting(2.5e-4, 0, 1e6)
        """Adam's step size at the start."""
        anneal_lr: bool = True
        """Whether the step size falls linearly to zero."""
        gamma: float = setting(0.99, 0, 0.9999)
        """The discount factor."""
        gae_lambda: float = setting(0.95, 0, 1)
        """λ of the generalised advantage."""
        norm_adv: bool = True
        """Whether each minibatch's advantages are standardised."""
        clip_coef: float = setting(0.2, 0, 1e6)
        """ε of the clipped objective."""
        clip_vloss: bool = True
        """Whether the critic's loss is clipped too."""
        ent_coef: float = setting(0.01, 0, 1e6)
        """The weight of the entropy bonus."""
        vf_coef: float = setting(0.5, 0, 1e6)
        """The weight of the critic's loss."""
        max_grad_norm: float = setting(0.5, 0, 1e6)
        """The gradient is clipped to this length."""
        target_kl: float | None = setting(None, 0, 1e6)
        """A rollout's updates stop once the policy has moved by about this KL divergence."""
        mc_k: int = setting(32, 1, 10**6)
        """The first states over which the expected return is estimated."""
        deterministic: bool = False
        """Whether it is scored on the likeliest action, and not on a sampled one."""

    libraries = ("morl_baselines",)
    defaults, _, search_space = preset("nlmoppo")

    def __init__(self, job: Any) -> None:
        self.job, self.settings = job, self.config(job.settings, job)
        self.deterministic = self.settings.pop("deterministic")
        count, steps = rollout_shape(job, self.settings, "num_envs", "num_steps")
        # A minibatch of one step has no deviation, and its advantage would be NaN.
        minibatches = whole_number("num_minibatches", self.settings["num_minibatches"], 1, count * steps // 2)
        if count * steps % (count * steps // minibatches) == 1:
            raise ValueError(f"num_minibatches={minibatches} leaves one step of a rollout's {count * steps} over")
        self.envs = _Envs(job, count, self.settings)
        self.settings["num_steps"] = steps

    def learn(self, steps: int) -> None:
        with lean_torch():
            self.model = _Model(0, self.envs, total_timesteps=steps, device="cpu", seed=self.job.seed, **self.settings)
            self.envs.critic = self.model.agent.get_value
            self.model.train(None, self.utility)

    def utility(self, values: Tensor) -> Tensor:
        """Only its gradient is used, so the welfare's tangent stands in for it. Users' own functions are in NumPy."""
        returns = self.envs.unscaled(values.detach().numpy()[None])
        if self.job.facts.criterion == "average":
            returns *= 1 - self.envs.gamma
        return values @ values.new_tensor(self.job.welfare.weights(returns)[0])

    def policy(self) -> Policy:
        return _Policy(self.model.agent, self.envs, self.deterministic)

    @staticmethod
    def fits(facts: Any) -> bool:
        return isinstance(facts.action_space, spaces.Discrete)


class _Model(nl_mo_ppo.NLMOPPO):
    init_obs: Tensor

    def reset_agent(self, pref_dim: int) -> None:
        super().reset_agent(pref_dim)
        self.optimizer = torch.optim.Adam(self.agent.parameters(), self.learning_rate, eps=1e-5, fused=True)

    def update(self) -> Any:
        self.init_obs = self.envs.first_inputs(len(self.init_obs))
        return super().update()

    def policy_evaluate(self, *arguments: Any, **options: Any) -> None:
        """`train` would end with 100 episodes that the budget has no room for."""


class _Envs(ScaledEnvs):
    """NLMOPPO takes every ending for a termination, so a step that is cut short is also paid the next state's value."""

    critic: Any

    def __init__(self, job: Any, count: int, settings: dict[str, Any]) -> None:
        super().__init__(job, count, settings)
        self.firsts: list[Any] = []
        self.accrued, self.discounts = np.zeros((count, len(job.facts.users))), np.ones((count, 1))

    def reset(self, seed: int) -> tuple[np.ndarray, dict]:
        self.firsts.append(self.envs.reset()[0])
        return self.inputs(self.firsts[-1], self.num_envs, learn=True), {}

    def first_inputs(self, count: int) -> Tensor:
        """The episodes' first states, on the present scale."""
        return torch.from_numpy(np.concatenate([self.inputs(first, self.num_envs) for first in self.firsts])[:count])

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict]:
        inputs, rewards, ended, cut, last = self.advance(actions + self.single_action_space.start)
        self.accrued += self.discounts * rewards
        self.discounts *= self.gamma
        if ended.any():
            with torch.no_grad():
                values = self.critic(torch.from_numpy(last[cut]), torch.from_numpy(self.accrued[cut]))
            rewards[cut] += self.gamma * values.numpy()
            self.accrued[ended], self.discounts[ended] = 0, 1
        return inputs, rewards, ended & ~cut, cut, {}


class _Policy(StatefulPolicy):
    """The actor also observes the discounted reward so far."""

    def __init__(self, agent: nl_mo_ppo.Agent, envs: _Envs, deterministic: bool) -> None:
        super().__init__()
        self.agent, self.envs, self.deterministic = agent, envs, deterministic

    def reset(self, seeds: Sequence[int]) -> None:
        super().reset(seeds)
        self.returns = np.zeros((len(seeds), self.agent.num_objectives))

    def observe(self, rewards: np.ndarray) -> None:
        self.returns += self.envs.gamma ** (self.steps - 1) * self.envs.scaled(rewards)

    @torch.inference_mode()
    def act(self, observations: Any) -> np.ndarray:
        no_preference = np.zeros_like(self.returns)
        inputs = np.hstack([self.envs.inputs(observations, len(self.returns)), self.returns, no_preference], dtype="f")
        logits = self.agent.actor(torch.from_numpy(inputs))
        choices = logits.argmax(1).numpy() if self.deterministic else sample(self.streams, logits.softmax(1).numpy())
        return choices + self.envs.single_action_space.start
