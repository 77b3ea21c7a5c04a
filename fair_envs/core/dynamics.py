"""The contract that a domain implements once, and that every view is built on."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from fair_envs.core.streams import uniforms


@dataclass(frozen=True)
class Agents:
    """Who acts in the PettingZoo view. Agent i owns component i of the joint action."""

    names: Sequence[str]
    observation_spaces: Sequence[spaces.Space]
    action_spaces: Sequence[spaces.Space]
    are_users: bool
    """Users are each paid their own component of the reward. Controllers get the whole vector."""


class Dynamics(ABC):
    """`num_envs` independent copies of a domain, stepped together.

    The views own seeding, time limits, autoreset and action checks. They copy what these methods
    return, so a domain may reuse its arrays. A row that has ended may be stepped once more before its
    reset; the result is thrown away.
    """

    users: tuple[str, ...]
    observation_space: spaces.Space
    action_space: spaces.Space
    reward_space: spaces.Box

    horizon: int | None = None
    """The episode length in steps, for an id that is registered without `max_episode_steps`."""
    terminated: np.ndarray | None = None
    """A domain whose episodes can end keeps one flag per row here."""
    agents: Agents | None = None
    """`None` gives PettingZoo one controller that sees and does everything."""
    files: Sequence[Path] = ()
    """Every user's file that the domain has read. Runs and results notice when one changes."""
    max_parallel: int = 256
    """How many rows are worth running at once when episodes could also run one after another."""

    def __init__(self, num_envs: int) -> None:
        self.num_envs = num_envs
        self.streams = np.zeros(num_envs, np.uint64)
        """Each row's random state. The view sets it before every reset; draw from nothing else."""

    @abstractmethod
    def reset(self, rows: np.ndarray) -> None:
        """Start a new episode in these rows."""

    @abstractmethod
    def step(self, actions: np.ndarray) -> np.ndarray:
        """Advance every row by checked actions, and return float64 rewards of shape (N, D)."""

    @abstractmethod
    def observe(self) -> np.ndarray:
        """Every row's observation, in the dtype of `observation_space`."""

    def observe_locally(self, row: int) -> Sequence[np.ndarray] | np.ndarray:
        """What each of `agents` sees, in new arrays. By default they split the observation evenly."""
        count = len(self.agents.names) if self.agents else 1
        return self.observe()[row].reshape(count, -1).copy()

    def info(self) -> dict[str, np.ndarray]:
        """Further facts about the last step, one value per row."""
        return {}

    def jammed(self) -> np.ndarray | None:
        """Rows so far gone that a trainer would learn more from a new episode: `info["jammed"]`.

        A domain that answers keeps its unbounded observations at about 1 while it is not jammed.
        """
        return None

    def heuristics(self) -> Mapping[str, Callable[..., Any]]:
        """Functions that build the domain's hand-designed policies, by name."""
        return {}

    def render(self, row: int) -> np.ndarray:
        """An RGB frame of shape (height, width, 3)."""
        raise NotImplementedError(f"{type(self).__name__} has no render method")

    def close(self) -> None:  # noqa: B027
        """Release simulators. A later reset starts them again."""

    def uniform(self, count: int, rows: np.ndarray | None = None) -> np.ndarray:
        """`count` draws in [0, 1) from each row's own stream, for domains written in NumPy."""
        return uniforms(self.streams, np.arange(self.num_envs) if rows is None else rows, count)
