"""The agents' settings, with their defaults and their allowed ranges."""

from dataclasses import dataclass, field, fields
from typing import Any

from fair_envs.support.options import number, whole_number


def setting(default: Any, low: float, high: float) -> Any:
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True)
class Config:
    hidden: int = setting(64, 1, 2048)
    layers: int = setting(2, 1, 8)
    gamma: float = setting(0.99, 0, 0.9999)
    learning_rate: float = setting(1e-3, 0, 1e9)
    """At the start. It falls linearly to zero."""
    max_grad_norm: float = setting(0.0, 0, 1e9)
    """Each seed's gradient is clipped to this length. 0 is no clip."""
    value_scale: float = setting(10.0, 1e-3, 1e6)
    """One unit of a value network's output, in standard deviations of the reward."""
    integer_levels: int = setting(64, 0, 512)
    """An integer in a Box observation that has up to this many values is also given one-hot."""
    threads: int = setting(1, 1, 256)
    """Torch's threads while training. They help only in layers of more than 256 × 256 weights."""

    def __post_init__(self) -> None:
        for entry in fields(self):
            check: Any = whole_number if entry.type is int else number
            low, high = _ranges(type(self))[entry.name]
            object.__setattr__(self, entry.name, check(entry.name, getattr(self, entry.name), low, high))


def _ranges(config: type) -> dict[str, tuple[float, float]]:
    """A subclass that only changes a default keeps the range that its parent declared."""
    declared = (entry for parent in config.__mro__[:-1] for entry in fields(parent))
    return {entry.name: entry.metadata["range"] for entry in declared if entry.metadata}


@dataclass(frozen=True)
class QConfig(Config):
    batch_size: int = setting(64, 1, 16_384)
    replay_size: int = setting(100_000, 100, 10_000_000)
    learning_starts: int = setting(500, 1, 10**9)
    train_every: int = setting(2, 1, 10**6)
    target_every: int = setting(200, 1, 10**9)
    n_step: int = setting(1, 1, 50)
    final_epsilon: float = setting(0.02, 0, 1)
    exploration_fraction: float = setting(0.1, 1e-9, 1)
    novelty: float = setting(1.0, 0, 1e6)
    """For discrete observations: a bonus of this many reward deviations over √visits, fading to zero."""
    balanced: float = setting(0.5, 0, 1)
    """For discrete observations: the share of a batch that draws every tried state and action alike."""


@dataclass(frozen=True)
class CDQNConfig(QConfig):
    restart_every: int = setting(1000, 1, 10**12)
    """In a task with no end and no schedule, training restarts this often, to meet more accrued rewards."""


@dataclass(frozen=True)
class CSDQNConfig(CDQNConfig):
    gamma: float = 0.995


@dataclass(frozen=True)
class SteeredConfig(QConfig):
    gamma: float = 0.98
    target_every: int = 100
    train_every: int = 1
    learning_rate: float = 2e-3
    steering_steps: float = setting(25.0, 1e-3, 1e9)
    """1/η in reward deviations: a user who lags by this many gets about twice the weight."""
    focus: float = setting(0.75, 0, 1)
    """The share of training spent on the weights that the agent's own welfare function asks for."""
    detour_steps: int = setting(250, 1, 10**9)
    """How long the agent follows one random weighting while it explores."""
    detours: float = setting(0.15, 0, 1)
    """The share of such stretches."""
    weighted_loss: float = setting(0.9, 0, 1)
    """The share of the loss that is on the weighted sum of the values, not on each user's own."""
    temperature: float = setting(0.01, 0, 100)
    """In value units: how random the policy has become after 30 steps without any reward."""


@dataclass(frozen=True)
class ActorCriticConfig(Config):
    max_grad_norm: float = 0.5
    n_envs: int = setting(10, 1, 1024)
    rollout_steps: int = setting(5, 1, 100_000)
    epochs: int = setting(1, 1, 100)
    minibatches: int = setting(1, 1, 1024)
    gae_lambda: float = setting(0.8, 0, 1)
    clip: float = setting(0.2, 0, 1e9)
    entropy: float = setting(0.06, 0, 100)
    """The entropy bonus of discrete actions at the start. It falls linearly to zero."""
    initial_std: float = setting(0.3, 1e-6, 10)
    final_std: float = setting(0.02, 1e-6, 10)
    """The noise of continuous actions, in half-widths of their range. It falls geometrically."""
    restart_every: int = setting(1000, 1, 10**12)
    """In a task with no end and no schedule, each env restarts this often, so that the start is not forgotten."""
    return_window: int = setting(2000, 1, 10**9)
    """The number of steps over which the current policy's return is estimated."""


@dataclass(frozen=True)
class PPOConfig(ActorCriticConfig):
    rollout_steps: int = 128
    epochs: int = 4
    minibatches: int = 4
    entropy: float = 0.01
    restart_every: int = 2000


@dataclass(frozen=True)
class DualPPOConfig(PPOConfig):
    entropy: float = 0.03
    pressure: float = setting(10.0, 0, 1e9)
    """How hard a present lag, as a share of the mean return, pulls on the weights."""
    dual_step: float = setting(1.0, 0, 1e9)
    """η: how far each update moves the weights' centre toward the users who lag."""
