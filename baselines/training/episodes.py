"""What an agent knows of the episodes that it is playing, and the inputs that it makes of them.

S is seeds, N envs, D users and F a network's inputs. A row is one actor in one env.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from baselines.training.features import Encoder
from fair_envs.core.streams import new_streams, uniforms
from fair_envs.support.jit import lean_kernel
from fair_envs.views.batch import EnvFacts
from fair_envs.welfare import Welfare


class Episodes:
    """The N episodes that are running, one in each env. Hooks such as `context` get it.

    Args:
        facts: What the env is like.
        welfare: The function that they should serve.
        seeds: The indices of the agent's seeds that play, each in as many envs.
        env_seeds: One seed for each env.
        width: The number of a network's inputs.
    """

    def __init__(
        self, facts: EnvFacts, welfare: Welfare, seeds: Sequence[int], env_seeds: Sequence[int], width: int
    ) -> None:
        envs, users = len(env_seeds), len(facts.users)
        self.welfare = welfare
        """The function that the episodes should serve."""
        self.training = False
        """Whether the agent learns from them. It is false in a policy."""
        self.seed = np.repeat(seeds, envs // len(seeds))
        """(N,): the index of each env's seed."""
        self.steps = np.zeros(envs)
        """(N,): how long each has run."""
        self.returns = np.zeros((envs, users))
        """(N, D): each user's total so far, with discounts if the task's criterion is "discounted"."""
        self.notes: dict[str, Any] = {}
        """For an algorithm to keep things from one call to the next."""
        self.gamma, self.discounts = facts.gamma if facts.criterion == "discounted" else 1.0, np.ones(envs)
        self.reward_sums = np.zeros((len(seeds), users))
        """(S, D): the plain rewards of the latest rollout, summed."""
        self.discounted_sums = np.zeros((len(seeds), users + 2))
        """The same with their discounts, then the episodes that ended, then the sum of the discounts."""
        self.shape, self._own_streams = self._shape(envs), new_streams(env_seeds, -3)
        self.streams = new_streams(self._row_seeds(env_seeds), -1)
        """A random stream for each row's actions."""
        self.features = np.zeros((len(self.streams), width), np.float32)
        """(rows, F): the inputs now, before they are standardised."""

    def uniform(self, env: int, count: int) -> np.ndarray:
        """`count` random numbers in [0, 1), from this env's own seeded stream."""
        return uniforms(self._own_streams, np.array([env]), count)[0]

    def begin_rollout(self) -> None:
        self.reward_sums[:] = self.discounted_sums[:] = 0

    def add(self, rewards: np.ndarray) -> None:
        """Count a step, with its (N, D) rewards."""
        _add(rewards, self.gamma, self.steps, self.returns, self.discounts, self.reward_sums, self.discounted_sums)

    def restart(self, envs: np.ndarray) -> None:
        """Begin new episodes where the (N,) mask is true."""
        self.steps[envs], self.returns[envs], self.discounts[envs] = 0, 0, 1
        self.discounted_sums[:, -2] += envs.reshape(len(self.discounted_sums), -1).sum(axis=1)

    # With one controller, an env is a row. A team's episodes replace the rest.

    def _shape(self, envs: int) -> tuple[int, ...]:
        return (envs,)

    def _row_seeds(self, env_seeds: Sequence[int]) -> Any:
        return env_seeds

    def to_rows(self, by_env: Any) -> Any:
        return by_env

    def for_env(self, actions: np.ndarray) -> np.ndarray:
        return actions


@lean_kernel
def _add(
    rewards: np.ndarray,
    gamma: float,
    steps: np.ndarray,
    returns: np.ndarray,
    discounts: np.ndarray,
    reward_sums: np.ndarray,
    sums: np.ndarray,
) -> None:
    assert rewards.shape == returns.shape
    for env in range(len(steps)):
        seed = env // (len(steps) // len(reward_sums))
        for user in range(rewards.shape[1]):
            returns[env, user] += discounts[env] * rewards[env, user]
            sums[seed, user] += discounts[env] * rewards[env, user]
            reward_sums[seed, user] += rewards[env, user]
        sums[seed, -1] += discounts[env]
        steps[env], discounts[env] = steps[env] + 1, discounts[env] * gamma


class Inputs(NamedTuple):
    """Inputs that follow the observation. `fill(episodes)` gives them, or else the algorithm writes them itself."""

    name: str
    size: int
    fill: Callable[[Any], np.ndarray] | None = None
    held: bool = False
    """Whether, in training, they stay the same for a whole rollout."""
    deviation: float = 0.0
    """They are standardised to this deviation. 0 leaves them as they are."""


class Observer:
    """Writes the episodes' `features`: the encoded observation, and then the further inputs."""

    def __init__(self, encoder: Encoder, further: Sequence[Inputs]) -> None:
        self.encoder, self.size = encoder, encoder.size
        self.deviations = np.concatenate([encoder.standardised, *(np.full(x.size, x.deviation) for x in further)])
        self.columns: dict[str, slice] = {}
        for inputs in further:
            self.columns[inputs.name], self.size = slice(self.size, self.size + inputs.size), self.size + inputs.size
        self._filled = [inputs for inputs in further if inputs.size and inputs.fill]

    def see(self, observations: Any, episodes: Episodes) -> None:
        self.encoder.encode(episodes.to_rows(observations), episodes.features)
        for inputs in self._filled:
            if not inputs.held:
                self._fill(inputs, episodes)
        if not episodes.training:
            self.hold(episodes)

    def hold(self, episodes: Episodes) -> None:
        """Write the inputs that a rollout keeps."""
        for inputs in self._filled:
            if inputs.held:
                self._fill(inputs, episodes)

    def _fill(self, inputs: Inputs, episodes: Episodes) -> None:
        values, shape = np.asarray(inputs.fill and inputs.fill(episodes)), (*episodes.shape, inputs.size)
        if values.shape != shape:
            raise ValueError(f"{inputs.name} must give an array of shape {shape}, not {values.shape}")
        episodes.features[:, self.columns[inputs.name]] = episodes.to_rows(values)
