"""How an actor acts, in training and in a policy. S is learners and K an actor's outputs."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from baselines.networks.distributions import IMPOSSIBLE, Head
from baselines.networks.mlp import Outputs, leading
from baselines.training.episodes import Episodes, Observer
from baselines.training.scales import normalise
from fair_envs.core.policy import batch_size


class Memory:
    """A network's outputs step by step, with the state that it carries if it is recurrent."""

    def __init__(self, network: Outputs, learners: int, rows: int) -> None:
        self.network: Any = network
        self.is_recurrent = bool(network.state_size)
        self.state = network.weights.new_zeros(learners, rows, network.state_size)

    def step(self, inputs: np.ndarray) -> np.ndarray:
        if not self.is_recurrent and inputs.shape[2] == self.network.inputs:
            return self.network.predict(inputs)
        outputs, self.state = self.run(inputs, self.state)
        return outputs

    def run(self, inputs: np.ndarray, state: Any) -> tuple[np.ndarray, Tensor]:
        """The outputs and the next states, for steps that each have their own state."""
        inputs = leading(inputs, self.network)
        if not self.is_recurrent:
            return self.network.predict(inputs), state
        with torch.no_grad():
            outputs, state = self.network.unroll(torch.from_numpy(inputs).to(state.device), state)
        return outputs.numpy(force=True), state

    def forget(self, rows: np.ndarray) -> None:
        if self.is_recurrent:
            self.state = self.state.masked_fill(self.state.new_tensor(rows).view(len(self.state), -1, 1) > 0, 0)


class Acting:
    """An actor at work in its episodes. It samples discrete actions, and adds the head's noise to continuous ones."""

    def __init__(self, observer: Observer, actor: Outputs, scaling: np.ndarray, head: Head, episodes: Episodes) -> None:
        self.observer, self.scaling, self.head, self.episodes = observer, scaling, head, episodes
        shape = len(scaling), len(episodes.features) // len(scaling)
        self.inputs, self.memory = np.zeros((*shape, observer.size), np.float32), Memory(actor, *shape)
        self.records = np.zeros((*shape, head.parts), head.dtype), np.zeros(shape, np.float32)
        """Where `act` leaves what it drew, and its log probability."""
        self.barred: np.ndarray | None = None
        """(S, rows, K): the choices that the latest step did not allow, if the env has a mask."""

    def see(self, observations: Any) -> None:
        self.observer.see(observations, self.episodes)
        normalise(self.inputs, self.episodes.features, self.scaling)

    def observe(self, rewards: np.ndarray) -> None:
        self.episodes.add(rewards)

    def act(self, mask: np.ndarray | None, logit_bonus: np.ndarray | None = None) -> np.ndarray:
        """The env's actions. `logit_bonus` is added to the logits."""
        outputs, episodes = self.memory.step(self.inputs), self.episodes
        self.barred = None if mask is None else ~episodes.to_rows(mask).reshape(outputs.shape)
        if logit_bonus is not None:
            outputs = outputs + logit_bonus
        if self.barred is not None:
            outputs = np.where(self.barred, np.float32(IMPOSSIBLE), outputs)
        return episodes.for_env(self.head.act(outputs, episodes.streams, *self.records))


def begin_acting(
    observer: Observer, actor: Outputs, scaling: np.ndarray, head: Head, begin: Callable[..., Episodes], *start: Any
) -> Acting:
    """An actor in the episodes that `begin(*start)` makes."""
    return Acting(observer, actor, scaling, head, begin(*start))


class AgentPolicy:
    """One seed's policy. `begin(env_seeds)` makes what acts in a batch of episodes: an `Acting` or a Q `Actor`."""

    def __init__(self, begin: Callable[[Sequence[int]], Any], reads_masks: bool) -> None:
        self.begin, self.reads_masks = begin, reads_masks
        self.actor: Any = None

    def reset(self, seeds: Sequence[int]) -> None:
        self.actor = self.begin(seeds)

    def observe(self, rewards: np.ndarray) -> None:
        self.actor.observe(np.asarray(rewards, np.float64).reshape(self.actor.episodes.returns.shape))

    def __call__(self, observations: Any, action_mask: Any = None) -> np.ndarray:
        if self.actor is None or len(self.actor.episodes.steps) != batch_size(observations):
            self.reset(range(batch_size(observations)))
        self.actor.see(observations)
        return self.actor.act(np.asarray(action_mask, bool) if action_mask is not None and self.reads_masks else None)
