"""ψ-DQN (Yu, Siddique and Weng, 2023, section 5): Q-learning with one value for each user.

In shapes, S is seeds, B the batch, A actions and D users.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
import torch
from gymnasium import spaces
from torch import Tensor

from baselines.agent import Agent
from baselines.aids.novelty import NoveltySettings, Visits
from baselines.kernels.tape import in_numpy
from baselines.networks.building import refuse_memory
from baselines.presets import preset
from baselines.training.acting import AgentPolicy
from baselines.training.batches import expected, taken, without
from baselines.training.config import setting
from baselines.training.envs import TrainingEnvs
from baselines.training.episodes import Episodes
from baselines.training.q_acting import Actor, as_tables, explore
from baselines.training.replay import QBatch, Replay
from baselines.training.scales import Normaliser
from fair_envs.core.policy import Policy
from fair_envs.views.batch import EnvFacts
from fair_envs.welfare import Welfare
from fair_envs.welfare.mixture import MAX_ACTIONS


class DQN(Agent):
    """ψ-DQN: greedy on the welfare of Q. It maximises a lower bound of the welfare of the discounted return.

    `self.q` and `self.target_q` map a batch's inputs to values (S, B, A, D) in the env's units.
    """

    @dataclass(frozen=True)
    class Config(Agent.Config, NoveltySettings):
        batch_size: int = setting(64, 1, 16_384)
        """The transitions in one update."""
        replay_size: int = setting(100_000, 100, 10_000_000, fixed=True)
        """The steps that each seed remembers."""
        learning_starts: int = setting(500, 1, 10**9)
        """The steps before the first update."""
        train_every: int = setting(2, 1, 10**6)
        """The steps between two updates."""
        target_every: int = setting(200, 1, 10**9)
        """The steps between two copies of the network into the target network."""
        final_epsilon: float = setting(0.02, 0, 1)
        """The chance of a random action, once it has fallen from 1."""
        exploration_fraction: float = setting(0.1, 1e-9, 1)
        """The share of training over which that chance falls."""
        n_step: int = setting(1, 1, 50)
        """How many steps' rewards a target sums before it bootstraps."""
        cut_sums: bool = False
        """Whether an exploratory action ends the n-step sums before it. Where rewards come last, that does harm."""
        double_q: bool = False
        """Whether the online network picks the next action, which the target network values."""
        dueling: bool = setting(False, fixed=True)
        """Whether the network adds the actions' advantages to a value of the state."""

    defaults, paper_settings, search_space = preset("dqn")
    static_loss = fork_safe = True
    for_training = Agent.for_training | {"replay", "novelty_visits", "target_q"}
    actor_class: ClassVar[type[Actor]] = Actor
    """What turns Q into actions."""

    def loss(self, batch: QBatch) -> Tensor:
        """(S,): how far Q(s, a) is from its target."""
        with torch.no_grad():
            target = self.target(batch)
        return self.value_loss(taken(self.q(batch.inputs), batch.actions), target)

    def target(self, batch: QBatch) -> Tensor:
        """(S, B, D): r + γ Σ π(a' | s') Q'(s', a')."""
        next_q = without(self.target_q(batch.next_inputs), batch.next_barred)
        judged = without(self.q(batch.next_inputs), batch.next_barred) if self.config.double_q else next_q
        return batch.rewards + batch.discounts * expected(next_q, self.next_policy(judged, batch))

    def next_policy(self, next_q: Tensor, batch: QBatch) -> Tensor:
        """(S, B, A): the π that is best for ψ(r + γ Q(s', ·))."""
        return self.best(batch.rewards.unsqueeze(2) + batch.discounts.unsqueeze(2) * next_q)

    def choose(self, welfare: Welfare, q: np.ndarray) -> np.ndarray:
        """The best probabilities (N, A) for the values `q` (N, A, D), both to act and in the target."""
        return welfare.greedy(q)

    def train(self, envs: TrainingEnvs) -> Iterator[np.ndarray]:
        replay, visits, actor = self.replay, self.novelty_visits, self.new_actor(envs.episodes)
        actions, any_action = np.zeros(len(self.seeds), np.int64), np.ones((len(self.seeds), self.choices), bool)
        actor.see(envs.start())
        replay.begin(any_action[:, 0].copy(), actor.features, mask := envs.action_mask())
        while self.steps < self.planned_steps:
            config, policy, allowed = self.config, actor.policy(mask), any_action if mask is None else mask
            explored = min(1.0, (1 - self.remaining) / config.exploration_fraction)
            explore(policy, allowed, 1 - explored * (1 - config.final_epsilon), self.streams, actions)
            if visits and self.novelty:  # An aid.
                visits.prefer_untried(actor.features, allowed, self.streams, actions)
            observations, rewards, terminated, ended = envs.step(actions + self.first_action)
            actor.add_rewards(rewards)
            actor.see(observations)
            step = actions, rewards, terminated, actor.features, (mask := envs.action_mask())
            replay.add(*step, config.gamma, config.n_step, policy if config.cut_sums else None)
            if visits:
                visits.add(replay)
            self.normaliser.update(actor.features)
            self.scale.update(rewards, terminated)
            if ended is not envs.nobody and np.count_nonzero(ended):
                actor.forget(ended)
                actor.see(envs.restart(ended))
                replay.begin(ended, actor.features, mask := envs.action_mask())
            if self.steps >= config.learning_starts and self.steps % config.train_every == 0:
                self.update(self.sample().to(self.device))
            self.steps += 1
            if self.steps % config.target_every == 0:
                self.target_q.load_state_dict(self.q.state_dict())
            yield rewards

    def sample(self) -> QBatch:
        """Replayed transitions."""
        visits, slots = self.novelty_visits, self.replay.draw(self.config.batch_size, self.streams)
        if visits:  # An aid.
            visits.draw(self.replay, self.config.balanced * self.config.batch_size, self.streams, slots)
        batch = self.replay.batch(slots, self.q.inputs, self.normaliser.scaling)
        if visits:
            visits.reward(self.replay, slots, self.novelty * self.scale.deviation, batch)
        return batch

    @property
    def novelty(self) -> float:
        """The present size of the bonus for rare actions."""
        return self.config.novelty * max(0.0, 2 * self.remaining - 1)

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

    @property
    def extra_inputs(self) -> int:
        """How many of the network's last inputs the replay does not hold, and a subclass fills itself."""
        return 0

    def build(self) -> None:
        space: Any = self.facts.action_space
        name, config, seeds, observer = type(self).__name__, self.config, len(self.seeds), self.observer()
        if not DQN.fits(self.facts):
            raise ValueError(
                f"{name} needs up to {MAX_ACTIONS:,} Discrete actions, not {space}; use PPO, A2C or DualPPO"
            )
        self.choices, self.first_action = int(space.n), int(space.start)
        refuse_memory(4 * seeds * config.replay_size * (observer.size + self.users + 4))
        self.normaliser = Normaliser(seeds, observer.deviations)
        inputs, shape = observer.size + self.extra_inputs, (self.choices, self.users)
        self.q = self.add_network(
            "q", inputs, shape, units=self.scale.units, dueling=config.dueling, batch=2 * config.batch_size
        )
        if self.q.state_size:
            raise ValueError(f"{name} replays single steps, so it cannot train a recurrent network; use PPO")
        self.target_q = self.q.frozen_copy()
        self.replay = Replay(seeds, config.replay_size, observer.size, self.users)
        self.novelty_visits = Visits(seeds, self.encoder.size) if self.encoder.is_discrete else None

    def new_actor(self, episodes: Episodes) -> Actor:
        rows = len(episodes.steps) // len(self.learners)
        actor = self.actor_class(self, self.q, self.normaliser.scaling, self.welfare, rows)
        actor.episodes, actor.features = episodes, episodes.features
        return actor

    def begin_acting(self, index: int, env_seeds: Sequence[int]) -> Actor:
        return self.new_actor(Episodes(self.facts, self.welfare, [index], env_seeds, self.observer().size))

    def build_policy(self, index: int) -> Policy:
        return AgentPolicy(partial(self.begin_acting, index), self.config.action_masks)

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.replay.make_room(arrays["replay.heads"], self.choices * bool(arrays["replay.barred"].size))
        used = np.s_[:, : self.replay.heads.max() + 1]  # Other seeds may have had more.
        super().restore({**arrays, **{name: arrays[name][used] for name in ("replay.slots", "replay.barred")}})
        visits = self.novelty_visits
        if not self.replay.is_sound(self.choices) or (visits and not visits.is_sound(self.replay)):
            raise ValueError("the checkpoint is damaged: its replay holds impossible actions")
