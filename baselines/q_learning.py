"""One Q-learner with a vector of values per action, and the paper's three variants of it."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from baselines import q_rules, replay
from baselines.agent import Agent
from baselines.config import CDQNConfig, CSDQNConfig, QConfig
from baselines.network import Parameters, Pass, TrainingPass
from baselines.scales import Normaliser, normalise
from baselines.training_envs import TrainingEnvs
from fair_envs.core.policy import Policy, StatefulPolicy
from fair_envs.core.streams import sample
from fair_envs.welfare import Welfare
from fair_envs.welfare.mixture import MAX_ACTIONS
from fair_envs.wrappers.accrued import Accrued

# Value estimates are far rougher than this, so a tighter duality gap would buy nothing.
_MIXTURE_TOLERANCE = 1e-3
# The accrued reward hardly moves late in an episode, so as a loud input it would only name the episode.
_ACCRUED_DEVIATION = 0.1


class DQN(Agent):
    """ψ-DQN: greedy on the welfare of Q. It maximises a lower bound of the welfare of the discounted return."""

    config_class: ClassVar[type[QConfig]] = QConfig
    sees_accrued = False
    target_includes_reward = True
    extra_inputs = 0

    def build(self) -> None:
        space, config, seeds = self.facts.action_space, self.config, len(self.seeds)
        if not isinstance(space, spaces.Discrete) or space.n > MAX_ACTIONS:
            raise ValueError(
                f"{type(self).__name__} needs up to {MAX_ACTIONS:,} Discrete actions, not {space}; use PPO, A2C "
                "or DualPPO"
            )
        self.choices, self.first_action = int(space.n), int(space.start)
        adapts = np.append(self.encoder.standardised, np.full(self.users * self.sees_accrued, _ACCRUED_DEVIATION))
        self.width = len(adapts)
        self.refuse_memory(4 * config.replay_size * (self.width + self.users + 4))
        self.normaliser = Normaliser(seeds, adapts)
        self.network = self.new_network(
            self.width + self.extra_inputs, (self.choices + 1) * self.users, 2 * config.batch_size
        )
        self.networks = {"q": self.network}
        self.target = self.network.parameters.like()
        self.target.flat.copy_(self.network.parameters.flat)
        self.replay = replay.Replay(seeds, config.replay_size, self.width, self.users, self.encoder.is_discrete)
        self.learning = TrainingPass(self.network, config.batch_size)
        self.choosing = Pass(self.network.parameters, config.batch_size)
        self.bootstrapping = Pass(self.target, config.batch_size, self.choosing.inputs)
        self.batch_actions = np.zeros((seeds, config.batch_size), np.int64)
        self.batch_returns = np.zeros((seeds * config.batch_size, self.users + 1))
        self.errors = np.zeros((seeds * config.batch_size, self.users))
        self.next_q = np.zeros((seeds * config.batch_size, self.choices, self.users))

    def choose(self, welfare: Welfare, q: np.ndarray) -> np.ndarray:
        """Action probabilities (N, A) for values (N, A, D)."""
        return welfare.greedy(q)

    def new_actor(
        self, parameters: Parameters, rows: int, scaling: np.ndarray, units: np.ndarray, welfare: Welfare
    ) -> "Actor":
        return Actor(self, parameters, rows, scaling, units, welfare)

    def training_actor(self) -> "Actor":
        return self.new_actor(self.network.parameters, 1, self.normaliser.scaling, self.scale.units, self.welfare)

    def train(self, envs: TrainingEnvs) -> Iterator[np.ndarray]:
        config, memory, actor = self.config, self.replay, self.training_actor()
        actions = np.zeros(len(self.seeds), np.int64)
        actor.see(envs.start())
        replay.begin(memory.slots, memory.heads, np.ones(len(self.seeds), bool), actor.features)
        while self.steps < self.planned_steps:
            explored = min(1.0, (1 - self.remaining) / config.exploration_fraction)
            q_rules.explore(actor.probabilities(), 1 - explored * (1 - config.final_epsilon), self.streams, actions)
            if config.novelty and self.encoder.is_discrete and self.remaining > 0.5:
                replay.prefer_untried(
                    memory.visits, actor.features, self.encoder.size, self.choices, self.streams, actions
                )
            observations, rewards, terminated, ended = envs.step(actions + self.first_action)
            actor.hear(rewards)
            actor.see(observations)
            replay.add(
                memory.slots,
                memory.heads,
                memory.visits,
                actions,
                rewards,
                actor.features,
                terminated,
                self.encoder.size,
                config.gamma,
                config.n_step,
            )
            self.normaliser.update(actor.features)
            self.scale.update(rewards, terminated)
            if np.count_nonzero(ended):
                actor.forget(ended)
                actor.see(envs.restart(ended))
                replay.begin(memory.slots, memory.heads, ended, actor.features)
            if self.steps >= config.learning_starts and self.steps % config.train_every == 0:
                self.update()
            self.steps += 1
            if self.steps % config.target_every == 0:
                self.target.flat.copy_(self.network.parameters.flat)
            yield rewards

    def update(self) -> None:
        """One step of double Q-learning: the online network picks the next action and the target values it."""
        config, memory, units = self.config, self.replay, self.scale.units
        novelty = config.novelty * self.encoder.is_discrete * max(0.0, 2 * self.remaining - 1)
        replay.sample(
            memory.slots,
            memory.heads,
            memory.visits,
            self.streams,
            self.normaliser.scaling,
            self.scale.deviation,
            novelty,
            config.balanced * self.encoder.is_discrete,
            self.learning.inputs.array,
            self.choosing.inputs.array,
            self.batch_actions,
            self.batch_returns,
        )
        next_policy = self.next_policy()
        outputs, next_outputs = self.learning.forward(), self.bootstrapping.forward()
        q_rules.td_errors(
            outputs, next_outputs, next_policy, self.batch_actions, self.batch_returns, units, self.errors
        )
        q_rules.huber_gradient(self.shaped_errors(), self.batch_actions, self.learning.errors.array)
        self.learning.backward()
        self.network.step(config.learning_rate * self.remaining, config.max_grad_norm)

    def shaped_errors(self) -> np.ndarray:
        return self.errors

    def next_policy(self) -> np.ndarray:
        q_rules.q_values(self.choosing.forward(), self.scale.units, self.next_q)
        if self.target_includes_reward:
            q_rules.back_up(self.next_q, self.batch_returns)
        return self.choose(self.welfare, self.in_criterion_units(self.next_q))

    def in_criterion_units(self, q: np.ndarray) -> np.ndarray:
        """A user's own welfare function may depend on scale, and is scored on rewards per step."""
        if self.facts.criterion == "average" and not self.welfare.ignores_scale:
            q *= 1 - self.config.gamma
        return q

    def build_policy(self, index: int, welfare: Welfare) -> Policy:
        return QPolicy(self, index, welfare)

    def state(self) -> dict[str, Any]:
        return {**super().state(), "target": self.target.flat, **self.replay.state()}

    def restore(self, arrays: Mapping[str, np.ndarray]) -> None:
        self.replay.heads[:] = arrays["replay.heads"]  # They say how many slots the checkpoint holds.
        super().restore(arrays)
        if not self.replay.is_sound(self.choices):
            raise ValueError("the checkpoint is damaged: its replay holds impossible actions")


class CDQN(DQN):
    """ψ-CDQN: DQN that also observes the reward accrued so far, so that its policy need not be Markov."""

    config_class = CDQNConfig
    sees_accrued = True
    target_includes_reward = False


class CSDQN(DQN):
    """ψ-CSDQN: observes the accrued reward, and follows the best mixture of actions (equation 10)."""

    config_class = CSDQNConfig
    sees_accrued = True

    def choose(self, welfare: Welfare, q: np.ndarray) -> np.ndarray:
        return welfare.mixtures(q, _MIXTURE_TOLERANCE)


class Actor:
    """Turns observations into action probabilities, for `rows` envs under each of the network's seeds."""

    def __init__(
        self, agent: DQN, parameters: Parameters, rows: int, scaling: np.ndarray, units: np.ndarray, welfare: Welfare
    ) -> None:
        self.agent, self.scaling, self.units, self.welfare = agent, scaling, units, welfare
        self.network = Pass(parameters, rows)
        self.features = np.zeros((parameters.seeds * rows, agent.width), np.float32)
        self.q = np.zeros((len(self.features), agent.choices, agent.users))
        self.accrued = Accrued(len(self.features), agent.users, agent.config.gamma) if agent.sees_accrued else None

    def see(self, observations: Any) -> None:
        self.agent.encoder.encode(observations, self.features)
        if self.accrued:
            self.features[:, self.agent.encoder.size :] = self.accrued.mean

    def hear(self, rewards: np.ndarray) -> None:
        if self.accrued:
            self.accrued.add(rewards)

    def forget(self, rows: np.ndarray) -> None:
        if self.accrued:
            self.accrued.reset(rows)

    def values(self) -> np.ndarray:
        normalise(self.network.inputs.array, self.features, self.scaling)
        q_rules.q_values(self.network.forward(), self.units, self.q)
        return self.q

    def probabilities(self) -> np.ndarray:
        return self.agent.choose(self.welfare, self.agent.in_criterion_units(self.values()))


class QPolicy(StatefulPolicy):
    def __init__(self, agent: DQN, index: int, welfare: Welfare) -> None:
        super().__init__()
        self.agent, self.welfare = agent, welfare
        self.parameters = agent.network.parameters.of_seed(index)
        self.scaling, self.units = agent.normaliser.scaling[[index]], agent.scale.units[[index]]

    def reset(self, seeds: Sequence[int]) -> None:
        super().reset(seeds)
        self.actor = self.agent.new_actor(self.parameters, len(seeds), self.scaling, self.units, self.welfare)

    def observe(self, rewards: np.ndarray) -> None:
        self.actor.hear(np.asarray(rewards, np.float64).reshape(len(self.streams), self.agent.users))

    def act(self, observations: Any) -> np.ndarray:
        self.actor.see(observations)
        return sample(self.streams, self.actor.probabilities()) + self.agent.first_action
