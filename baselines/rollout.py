"""The collector that A2C, PPO and DualPPO share."""

from typing import TYPE_CHECKING

import numpy as np

from baselines.network import Pass, TrainingPass
from baselines.scales import normalise
from baselines.training_envs import TrainingEnvs

if TYPE_CHECKING:
    from baselines.actor_critic import A2C


class Rollout:
    """The buffers for `steps` steps of every env, and for the minibatches drawn from them."""

    def __init__(self, agent: "A2C", steps: int) -> None:
        seeds, envs, users = len(agent.seeds), agent.envs_per_seed, agent.users
        self.agent, self.steps, self.items = agent, steps, steps * envs
        self.acting = Pass(agent.actor.parameters, envs)
        self.values = Pass(agent.critic.parameters, self.items)
        self.next_values = Pass(agent.critic.parameters, self.items)
        self.records = np.zeros((seeds, self.items, agent.head.width + 2), np.float32)
        self.advantages = np.zeros((seeds, self.items, users), np.float32)
        self.rewards = np.zeros((steps, seeds * envs, users))
        self.terminated, self.ended = np.zeros((2, steps, seeds * envs), bool)
        self.orders = np.tile(np.arange(self.items), (seeds, 1))
        self.batch = max(1, self.items // agent.config.minibatches)
        self.actor = TrainingPass(agent.actor, self.batch)
        self.critic = TrainingPass(agent.critic, self.batch, self.actor.inputs)
        self.batch_records = np.zeros((seeds, self.batch, agent.head.width + 2), np.float32)
        self.batch_targets = np.zeros((seeds, self.batch, users), np.float32)

    def collect(self, envs: TrainingEnvs, features: np.ndarray, streams: np.ndarray) -> None:
        """Act from `features`, which are left at the observations that follow the rollout."""
        agent, inputs = self.agent, self.acting.inputs.array
        scaling = agent.normaliser.scaling.copy()  # One scale for a whole rollout.
        normalise(inputs, features, scaling)
        for step in range(self.steps):
            items = slice(step * agent.envs_per_seed, (step + 1) * agent.envs_per_seed)
            self.values.inputs.array[:, items] = inputs
            actions = agent.head.act(self.acting.forward(), streams, self.records[:, items])
            observations, rewards, terminated, ended = envs.step(actions)
            self.rewards[step], self.terminated[step], self.ended[step] = rewards, terminated, ended
            agent.encoder.encode(observations, features)
            agent.normaliser.update(features)
            agent.scale.update(rewards, terminated)
            normalise(inputs, features, scaling)
            self.next_values.inputs.array[:, items] = inputs
            if np.count_nonzero(ended):
                agent.encoder.encode(envs.restart(ended), features)
                normalise(inputs, features, scaling)
