"""A training distribution: one env whose every episode is drawn from several variants."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np

from fair_envs.core.dynamics import Dynamics
from fair_envs.core.streams import derive, uniforms
from fair_envs.views.outside_teams import OutsideTeamEnv


class MixedDynamics(Dynamics):
    """Several variants of one domain. Each row follows the variant that it drew at its last reset.

    A domain steps all of its rows together, so every variant that some row has drawn is stepped whole.
    """

    def __init__(self, variants: Sequence[Dynamics]) -> None:
        super().__init__((first := variants[0]).num_envs)
        if len({(variant.horizon, variant.terminated is None) for variant in variants}) > 1:
            raise ValueError("the envs of a list of training_kwargs must have the same episode length")
        self.variants, self.drawn, self.active = variants, np.zeros(self.num_envs, np.int64), [0]
        for name in ("users", "observation_space", "action_space", "reward_space", "entitlements", "horizon"):
            setattr(self, name, getattr(first, name))
        self.agents, self.commands = first.agents, first.commands
        self.terminated = None if first.terminated is None else np.zeros(self.num_envs, bool)

    def reset(self, rows: np.ndarray) -> None:
        self.drawn[rows] = uniforms(self.streams, rows, 1)[:, 0] * len(self.variants)
        self.active = np.unique(self.drawn).tolist()
        for variant in self.variants:
            self._restart(variant, rows)

    def _restart(self, variant: Dynamics, rows: np.ndarray) -> None:
        variant.streams[rows] = derive(self.streams[rows], np.zeros(len(rows), np.int64))
        variant.reset(rows)
        if variant.terminated is not None:
            variant.terminated[rows] = False

    def step(self, actions: np.ndarray) -> np.ndarray:
        rewards = self._ask("step", actions)
        if self.terminated is not None:
            self.terminated[:] = self._joined([self.variants[index].terminated for index in self.active])
            for index in self.active:  # Rows that follow another variant must not run past their end here.
                if (unseen := np.logical_and(self.variants[index].terminated, self.drawn != index)).any():  # type: ignore[arg-type]
                    self._restart(self.variants[index], np.flatnonzero(unseen))
        return rewards

    def _ask(self, method: str, *arguments: Any) -> Any:
        return self._joined([getattr(self.variants[index], method)(*arguments) for index in self.active])

    def _joined(self, answers: list[Any], rows: Any = slice(None)) -> Any:
        """Each row's part of its own variant's answer."""
        if len(answers) == 1 or answers[0] is None:
            return answers[0]
        if isinstance(answers[0], dict):
            return {name: self._joined([answer[name] for answer in answers], rows) for name in answers[0]}
        places = np.searchsorted(self.active, self.drawn[rows])
        return np.array(answers)[places, np.arange(len(places))]

    def _for_each_row(self, method: str) -> np.ndarray | None:
        """The answers of a method that may give one (agents, X) table for all rows, or `None`."""
        answers = [getattr(self.variants[index], method)() for index in self.active]
        if (shape := next((answer.shape[-2:] for answer in answers if answer is not None), None)) is None:
            return None
        whole = (self.num_envs, *shape)
        return self._joined([np.broadcast_to(True if answer is None else answer, whole) for answer in answers])

    def observe(self) -> np.ndarray:
        return self._ask("observe")

    def observe_agents(self) -> np.ndarray:
        return self._ask("observe_agents")

    def action_masks(self) -> np.ndarray | None:
        return self._for_each_row("action_masks")

    def neighbours(self) -> np.ndarray | None:
        return self._for_each_row("neighbours")

    def own_rewards(self, rewards: np.ndarray, weights: Any = 1.0) -> np.ndarray:
        return self._ask("own_rewards", rewards, weights)

    def info(self) -> dict[str, np.ndarray]:
        return self._ask("info")

    def jammed(self) -> np.ndarray | None:
        return self._ask("jammed")

    def extras(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        return self._joined([self.variants[index].extras(rows) for index in self.active], rows)

    def close(self) -> None:
        for variant in self.variants:
            variant.close()


class MixedEnv(gym.Wrapper):
    """Several variants of an outside Gymnasium env. It wraps the variant of the present episode."""

    def __init__(self, variants: Sequence[gym.Env]) -> None:
        if isinstance(variants[0], OutsideTeamEnv):
            raise ValueError("a list of training_kwargs needs a Gymnasium env or a domain, not a PettingZoo env")
        super().__init__(variants[0])
        self.variants, self._random = variants, np.random.default_rng()
        self.reward_space = self.env.get_wrapper_attr("reward_space")
        if self.env.has_wrapper_attr("action_masks"):
            self.action_masks = self._action_masks

    def _action_masks(self) -> Any:
        return self.env.get_wrapper_attr("action_masks")()

    def reset(self, *, seed: int | None = None, options: dict | None = None) -> tuple[Any, dict]:
        if seed is not None:
            self._random = np.random.default_rng(seed)
        self.env = self.variants[int(self._random.integers(len(self.variants)))]
        return self.env.reset(seed=int(self._random.integers(2**31)), options=options)

    def close(self) -> None:
        for variant in self.variants:
            variant.close()
