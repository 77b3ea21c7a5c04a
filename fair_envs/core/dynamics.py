"""The contract that a domain implements once, and that every view is built on."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from gymnasium import spaces

from fair_envs.core.agents import Agents as Agents
from fair_envs.core.policy import Policy
from fair_envs.core.streams import uniforms

Recipe = dict[str, Any]
"""A heuristic's "name" and its settings, as plain JSON data."""


class Search(Protocol):
    """What `Dynamics.tune` may ask for. It knows the env, the welfare function and the episodes."""

    @property
    def entitlements(self) -> np.ndarray:
        """The welfare function's entitlements."""

    def best_of(self, recipes: Sequence[Recipe]) -> Recipe:
        """Of these `recipes`, the one with the highest welfare."""

    def evolve(self, name: str, setting: str, start: Any, *, fixed: Mapping[str, Any] | None = None) -> Recipe:
        """A search over one setting of a heuristic, which must take a value of it for each row.

        Args:
            name: The heuristic's name.
            setting: The setting's name.
            start: Its first value, an array of positive numbers.
            fixed: The heuristic's other settings.
        """


class Dynamics(ABC):
    """`num_envs` independent copies of a domain, stepped together.

    The views own seeding, time limits, autoreset and action checks. They copy what these methods
    return, so a domain may reuse its arrays. A row that has ended may be stepped once more before its
    reset; the result is thrown away. A domain's own docstring is what `help(env.unwrapped)` shows.

    Args:
        num_envs: The number of copies, N. Each is a row of every array.
    """

    users: tuple[str, ...]
    """The D users' names, in the order of the reward's components."""
    observation_space: spaces.Space
    """The observation space of one copy."""
    action_space: spaces.Space
    """The action space of one copy: Discrete, MultiDiscrete or Box."""
    reward_space: spaces.Box
    """The bounds of one step's reward, with shape (D,)."""
    entitlements: np.ndarray
    """Each user's share, for a domain that shows it to its agents. The view sets it, so read it from `reset` on."""

    horizon: int | None = None
    """The episode length in steps, for an id that is registered without `max_episode_steps`."""
    terminated: np.ndarray | None = None
    """A domain whose episodes can end keeps one flag per row here. The view clears a row's flag at its reset."""
    agents: Agents | None = None
    """`None` gives PettingZoo one controller that sees and does everything."""
    files: Sequence[Path] = ()
    """The input files that the domain has read. Runs and results notice when one changes."""
    max_parallel: int = 256
    """How many rows are worth running at once when episodes could also run one after another."""
    commands: Sequence[int] = ()
    """Reserved actions outside a discrete `action_space`, which the domain's own heuristics may send."""
    description: str = ""
    """A sentence or two for reports: who the users are, and what is rewarded."""
    criterion: str = "average"
    """Whether an episode's return is its "average" reward a step or its "total"."""
    ex_post: bool = False
    """Whether fairness must hold within each episode, as where any symmetric policy is fair on average."""

    def __init_subclass__(cls) -> None:
        """Derive `observe_agents` from `observe_locally` or the reverse, by which of them was overridden last."""
        forms = {"observe_locally", "observe_agents"}
        defined = next(found for base in cls.__mro__ if (found := forms & vars(base).keys()))
        one: Any = cls.observe_locally
        every: Any = cls.observe_agents
        if defined == {"observe_locally"}:
            cls.observe_agents = lambda self: np.array(  # type: ignore[method-assign]
                [self.team.stack(one(self, row)) for row in range(self.num_envs)]
            )
        elif defined == {"observe_agents"}:
            cls.observe_locally = lambda self, row: self.team.unstack(every(self)[row])  # type: ignore[method-assign]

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

    @cached_property
    def team(self) -> Agents:
        """`agents`, or else the one controller."""
        return self.agents or Agents(["controller"], [self.observation_space], [self.action_space], are_users=False)

    def observe_agents(self) -> np.ndarray:
        """What each agent sees: (N, agents, features), padded with zeros. By default they split the observation."""
        return self.team.split(self.observe())

    def observe_locally(self, row: int) -> Sequence[np.ndarray] | np.ndarray:
        """The same for one row, unpadded and in new arrays. Define whichever of the two is easier."""
        return self.team.unstack(self.team.split(self.observe()[row : row + 1])[0])

    def action_masks(self) -> np.ndarray | None:
        """(N, agents, outputs) booleans: the discrete choices that take effect now. `None` means all.

        An action's components stand side by side. It is advice to the agents, so `step` must cope with the others too.
        """
        return None

    def neighbours(self) -> np.ndarray | None:
        """Each agent's neighbours, as indices padded with -1: (N, agents, K), or (agents, K) if they are fixed."""
        return None

    def own_rewards(self, rewards: np.ndarray, weights: Any = 1.0) -> np.ndarray:
        """(N, agents): each agent's own part of the last step's `rewards`, with users weighted by (N, D) `weights`."""
        weighted, team = rewards * weights, self.team
        if team.are_users:
            return weighted
        if team.serves is None:
            return weighted.sum(axis=1, keepdims=True).repeat(len(team.names), axis=1)
        return (team.serves @ weighted.T).T

    def info(self) -> dict[str, np.ndarray]:
        """Further facts about the last step, one value per row."""
        return {}

    def extras(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Figures of these rows' episodes so far, for `Score.extras`: each (len(rows),), or (len(rows), D) by user.

        Scoring asks once, as an episode ends. NaN means that an episode has no such figure.
        """
        return {}

    def jammed(self) -> np.ndarray | None:
        """Which rows are stuck, as in gridlock, so that a trainer should restart them. It becomes `info["jammed"]`.

        A domain that defines this should keep its unbounded observations at about 1 while it is not jammed.
        """
        return None

    def episodes_at_once(self, episodes: int, steps: int) -> int:
        """How many of these `episodes`, of about `steps` steps each, scoring should play together.

        It must not depend on the machine, since a policy's random numbers may depend on the size of its batch.
        """
        return self.max_parallel

    def heuristics(self) -> Mapping[str, Callable[..., Any]]:
        """Functions that build the domain's hand-designed policies, by name."""
        return {}

    @property
    def has_optimum(self) -> bool:
        """Whether the domain defines `optimum`."""
        return type(self).optimum is not Dynamics.optimum

    def optimum(self, welfare: Any, horizon: int | None) -> tuple[np.ndarray, Policy]:
        """Each user's return, under `criterion`, at the exact optimum of `welfare`, and a policy that attains it.

        `horizon` is the time limit, or `None` without one.
        """
        raise ValueError(f"{type(self).__name__} has no exact optimum; the taxi, random MDPs and the data centre do")

    @property
    def has_hindsight(self) -> bool:
        """Whether the domain defines `hindsight`."""
        return type(self).hindsight is not Dynamics.hindsight

    def hindsight(self, row: int, welfare: Any, horizon: int | None) -> np.ndarray:
        """Each user's return, under `criterion`, at the best `welfare` if this row's episode is known in advance.

        It is called right after the row's reset, and may use up the row's random stream. `horizon` is the time limit.
        """
        raise ValueError(f"{type(self).__name__} has no hindsight bound; of our domains, charging does")

    def tune(self, search: Search) -> Recipe:
        """The best hand-designed policy. By default it is the best of `heuristics` as they stand."""
        return search.best_of([{"name": name} for name in self.heuristics() or ["random"]])

    def render(self, row: int) -> np.ndarray:
        """An RGB frame of this `row`, of shape (height, width, 3)."""
        raise NotImplementedError(f"{type(self).__name__} has no render method")

    def close(self) -> None:  # noqa: B027
        """Release simulators. A later reset starts them again."""

    def uniform(self, count: int, rows: np.ndarray | None = None) -> np.ndarray:
        """`count` draws in [0, 1) from the own stream of each of the `rows`, or of all, for domains in NumPy."""
        return uniforms(self.streams, np.arange(self.num_envs) if rows is None else rows, count)
