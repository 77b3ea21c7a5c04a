"""ψ-DQN, ψ-CDQN and ψ-CSDQN (Yu, Siddique and Weng, 2023, section 5): Q-learning with one value for each user.

In shapes, S is seeds, B the batch, A actions and D users.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from baselines.common.agent import Agent
from baselines.common.batches import expected, taken
from baselines.common.config import by_task, setting
from baselines.common.q_acting import Actor, QPolicy, as_tables, explore
from baselines.common.replay import QBatch, Replay
from baselines.common.scales import Normaliser
from baselines.common.training_envs import TrainingEnvs
from baselines.kernels.tape import in_numpy
from fair_envs.core.policy import Policy
from fair_envs.views.batch import EnvFacts
from fair_envs.welfare import Welfare
from fair_envs.welfare.mixture import MAX_ACTIONS

# Value estimates are far rougher than this, so a tighter duality gap would buy nothing.
_MIXTURE_TOLERANCE = 1e-3
# The accrued reward hardly moves late in an episode, so as a loud input it would only name the episode.
_ACCRUED_DEVIATION = 0.1


class DQN(Agent):
    """ψ-DQN: greedy on the welfare of Q. It maximises a lower bound of the welfare of the discounted return.

    `self.q` and `self.target_q` map a batch's inputs to values (S, B, A, D) in the env's units.
    """

    @dataclass(frozen=True)
    class Config(Agent.Config):
        gamma: float = by_task(0.995, 0.95)
        learning_rate: float = by_task(0.000834, 0.001)
        restart_every: int | None = by_task(2000, None)
        batch_size: int = setting(64, 1, 16_384)
        replay_size: int = setting(100_000, 100, 10_000_000)
        learning_starts: int = setting(500, 1, 10**9)
        train_every: int = setting(2, 1, 10**6)
        target_every: int = setting(by_task(500, 200), 1, 10**9)
        n_step: int = setting(by_task(1, 5), 1, 50)
        cut_sums: bool = by_task(True, False)
        """Whether an exploratory action ends the n-step sums before it. Where rewards come last, that does harm."""
        double_q: bool = True
        """Whether the online network picks the next action, which the target network values."""
        dueling: bool = True
        final_epsilon: float = setting(0.02, 0, 1)
        exploration_fraction: float = setting(0.1, 1e-9, 1)
        novelty: float = setting(1.0, 0, 1e6)
        """For discrete observations: a bonus of this many reward deviations over √visits, fading to zero."""
        balanced: float = setting(0.5, 0, 1)
        """For discrete observations: the share of a batch that draws every tried state and action alike."""

    paper_settings = {
        **Agent.paper_settings,
        "double_q": False,
        "dueling": False,
        "n_step": 1,
        "novelty": 0,
        "balanced": 0,
    }
    search_space: ClassVar[Mapping[str, str]] = {
        "learning_rate": "5e-4..5e-3:log",
        "gamma": "0.95,0.97,0.98,0.99,0.995",
        "n_step": "1,2,3",
        "target_every": "50,100,200,500",
        "value_scale": "3,10,30",
        "restart_every": "500,1000,2000,5000",
    }
    sees_accrued = False
    actor_class: ClassVar[type[Actor]] = Actor

    def loss(self, batch: QBatch) -> Tensor:
        """(S,): how far Q(s, a) is from its target."""
        with torch.no_grad():
            target = self.target(batch)
        return self.value_loss(taken(self.q(batch.inputs), batch.actions), target)

    def target(self, batch: QBatch) -> Tensor:
        """(S, B, D): r + γ Σ π(a' | s') Q'(s', a')."""
        next_q = self.target_q(batch.next_inputs)
        policy = self.next_policy(self.q(batch.next_inputs) if self.config.double_q else next_q, batch)
        return batch.rewards + batch.discounts * expected(next_q, policy)

    def next_policy(self, next_q: Tensor, batch: QBatch) -> Tensor:
        """(S, B, A): the π that is best for ψ(r + γ Q(s', ·))."""
        return self.best(batch.rewards.unsqueeze(2) + batch.discounts.unsqueeze(2) * next_q)

    def choose(self, welfare: Welfare, q: np.ndarray) -> np.ndarray:
        """The best probabilities (N, A) for values (N, A, D), both to act and in the target."""
        return welfare.greedy(q)

    def train(self, envs: TrainingEnvs) -> Iterator[np.ndarray]:
        config, replay, actor = self.config, self.replay, self.training_actor()
        actions, any_action = np.zeros(len(self.seeds), np.int64), np.ones((len(self.seeds), self.choices))
        actor.see(envs.start())
        replay.begin(np.ones(len(self.seeds), bool), actor.features)
        while self.steps < self.planned_steps:
            explored = min(1.0, (1 - self.remaining) / config.exploration_fraction)
            policy = actor.probabilities()
            explore(policy, 1 - explored * (1 - config.final_epsilon), self.streams, actions)
            if self.novelty:
                replay.prefer_untried(actor.features, self.choices, self.streams, actions)
            observations, rewards, terminated, ended = envs.step(actions + self.first_action)
            actor.hear(rewards)
            actor.see(observations)
            replay.add(policy if config.cut_sums else any_action, actions, rewards, actor.features, terminated)
            self.normaliser.update(actor.features)
            self.scale.update(rewards, terminated)
            if np.count_nonzero(ended):
                actor.forget(ended)
                actor.see(envs.restart(ended))
                replay.begin(ended, actor.features)
            if self.steps >= config.learning_starts and self.steps % config.train_every == 0:
                self.update(self.sample().to(self.device))
            self.steps += 1
            if self.steps % config.target_every == 0:
                self.target_q.load_state_dict(self.q.state_dict())
            yield rewards

    def sample(self) -> QBatch:
        """Replayed transitions. With discrete observations, their rewards get the bonus for novelty here."""
        config, scaling = self.config, self.normaliser.scaling
        batch = self.replay.sample(config.batch_size, self.q.inputs, scaling, self.streams, config.balanced)
        if self.novelty:
            rewards = batch.rewards.numpy()
            rewards += (self.novelty * self.scale.deviation).reshape(-1, 1, 1) / np.sqrt(batch.visits.numpy())
        return batch

    @property
    def novelty(self) -> float:
        """The bonus's present size. It is gone halfway through training."""
        return self.config.novelty * max(0.0, 2 * self.remaining - 1) if self.encoder.is_discrete else 0.0

    def best(self, q: Tensor) -> Tensor:
        """`choose` for a batch: (S, B, A, D) -> (S, B, A). The welfare's solvers run in NumPy."""
        return in_numpy(
            lambda q: self.choose(self.welfare, self.in_criterion_units(as_tables(q))).reshape(q.shape[:3]), q
        )

    def in_criterion_units(self, q: np.ndarray) -> np.ndarray:
        """A user's own welfare function may depend on scale, and is scored on rewards per step."""
        if self.facts.criterion == "average" and not self.welfare.ignores_scale:
            q *= 1 - self.config.gamma
        return q

    @classmethod
    def fits(cls, facts: EnvFacts) -> bool:
        return isinstance(facts.action_space, spaces.Discrete) and bool(facts.action_space.n <= MAX_ACTIONS)

    def build(self) -> None:
        space: Any = self.facts.action_space
        name, config, seeds = type(self).__name__, self.config, len(self.seeds)
        if not DQN.fits(self.facts):
            raise ValueError(
                f"{name} needs up to {MAX_ACTIONS:,} Discrete actions, not {space}; use PPO, A2C or DualPPO"
            )
        self.choices, self.first_action = int(space.n), int(space.start)
        adapts = np.append(self.encoder.standardised, np.full(self.users * self.sees_accrued, _ACCRUED_DEVIATION))
        self.refuse_memory(4 * config.replay_size * (len(adapts) + self.users + 4))
        self.normaliser = Normaliser(seeds, adapts)
        inputs, shape = len(adapts) + self.extra_inputs, (self.choices, self.users)
        self.q = self.add_network(
            "q", inputs, shape, units=self.scale.units, dueling=config.dueling, batch=2 * config.batch_size
        )
        if self.q.state_size:
            raise ValueError(f"{name} replays single steps, so it cannot train a recurrent network; use PPO")
        self.target_q = self.q.frozen_copy()
        observed = self.encoder.size * self.encoder.is_discrete
        self.replay = Replay(seeds, config.replay_size, len(adapts), self.users, observed, config.gamma, config.n_step)

    def training_actor(self) -> Actor:
        return self.actor_class(self, self.q, self.normaliser.scaling, self.welfare, 1)

    def build_policy(self, index: int, welfare: Welfare) -> Policy:
        snapshot = self.q.of_seed(index), self.normaliser.scaling[[index]]
        return QPolicy(partial(self.actor_class, self, *snapshot, welfare), self.first_action)

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.replay.heads[:] = arrays["replay.heads"]  # They say how many slots the checkpoint holds.
        super().restore(arrays)
        if not self.replay.is_sound(self.choices):
            raise ValueError("the checkpoint is damaged: its replay holds impossible actions")


class CDQN(DQN):
    """ψ-CDQN: DQN that also observes the reward accrued so far, so that its policy need not be Markov."""

    @dataclass(frozen=True)
    class Config(DQN.Config):
        gamma: float = by_task(0.95, 0.99)
        learning_rate: float = by_task(0.00136, 0.001)
        target_every: int = by_task(100, 200)
        n_step: int = by_task(2, 5)
        restart_every: int | None = 1000

    sees_accrued = True

    def next_policy(self, next_q: Tensor, batch: QBatch) -> Tensor:
        """The best action for ψ(Q(s', ·)), since s' already holds r."""
        return self.best(next_q)


class CSDQN(DQN):
    """ψ-CSDQN: observes the accrued reward, and follows the best mixture of actions (equation 10)."""

    @dataclass(frozen=True)
    class Config(CDQN.Config):
        gamma: float = 0.95
        learning_rate: float = by_task(0.00323, 0.001)
        target_every: int = by_task(50, 200)
        value_scale: float = by_task(3.0, 10.0)

    sees_accrued = True

    def choose(self, welfare: Welfare, q: np.ndarray) -> np.ndarray:
        return welfare.mixtures(q, _MIXTURE_TOLERANCE)
