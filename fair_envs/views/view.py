"""What the Gymnasium, vector and PettingZoo views share."""

import secrets
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from fair_envs.core.dynamics import Dynamics
from fair_envs.core.masks import choice_counts, with_a_choice
from fair_envs.core.streams import derive
from fair_envs.core.users import Entitlements, normalise_entitlements
from fair_envs.support.options import choice, whole_number
from fair_envs.views.actions import ActionBuffer

RENDER_METADATA = {"render_modes": ["rgb_array"], "render_fps": 10}


class View:
    """Users, entitlements and seeding over a `Dynamics`.

    Episode k after a seed has a random stream of its own, so what an agent did in one episode never
    changes the random numbers of the next.
    """

    def __init__(self, dynamics: Dynamics, entitlements: Entitlements, render_mode: str | None) -> None:
        self.dynamics = dynamics
        self.users = tuple(dynamics.users)
        self.reward_dim = len(self.users)
        self.render_mode = None if render_mode is None else choice("render_mode", render_mode, ["rgb_array"])
        self._entitlements = normalise_entitlements(entitlements, self.users)
        dynamics.entitlements = self._entitlements
        self._actions = ActionBuffer(dynamics.action_space, dynamics.num_envs, dynamics.agents, dynamics.commands)
        self._all_rows = np.arange(dynamics.num_envs)
        self._seeds = np.zeros(dynamics.num_envs, np.uint64)
        self._episodes = np.full(dynamics.num_envs, -1)
        self._started = False
        self.__doc__ = type(dynamics).__doc__ or self.__doc__
        self.can_jam = dynamics.jammed() is not None
        """Whether every step's `info` has "jammed"."""

    @property
    def endless(self) -> bool:
        """Whether episodes have no end and no schedule of their own, so that a trainer may cut them anywhere."""
        return self.dynamics.horizon is None and self.dynamics.terminated is None

    @property
    def entitlements(self) -> np.ndarray:
        """Each user's share, read-only."""
        self._entitlements.flags.writeable = False  # Copying an array drops the flag.
        return self._entitlements

    def _start_episodes(self, rows: np.ndarray, seeds: Sequence[int | None] | None = None) -> None:
        if seeds is not None or not self._started:
            for row in rows:
                self.seed_row(row, None if seeds is None else seeds[row])
        self.dynamics.streams[rows] = derive(self._seeds[rows], self._episodes[rows])
        self._episodes[rows] += 1
        self.dynamics.reset(rows)
        if self.dynamics.terminated is not None:
            self.dynamics.terminated[rows] = False
        self._started = True

    def seed_row(self, row: int, seed: int | None) -> None:
        """Start this `row`'s episodes again from the `seed`. With `None`, a row that has no seed gets a random one."""
        if seed is not None:
            self._seeds[row], self._episodes[row] = whole_number("seed", seed, 0, 2**1000) % 2**64, 0
        elif self._episodes[row] < 0:
            self._seeds[row], self._episodes[row] = secrets.randbits(64), 0

    def _step_info(self) -> dict[str, Any]:
        info = self.dynamics.info()
        return {**info, "jammed": self.dynamics.jammed()} if self.can_jam else info

    def _frame(self, row: int) -> Any:
        if self.render_mode is None:
            raise ValueError('to render, make the env with render_mode="rgb_array"')
        if not self._started:
            raise not_started()
        return self.dynamics.render(row)

    def _close(self) -> None:
        self._started = False
        self.dynamics.close()


def joint_mask(dynamics: Dynamics) -> np.ndarray | None:
    """(N, outputs): the agents' masks end to end, which is the mask of the joint action. `None` if there are none."""
    if (masks := dynamics.action_masks()) is None or (real := dynamics.team.choices) is None:
        return None
    counts: Any = choice_counts(dynamics.action_space)
    return with_a_choice(np.broadcast_to(masks, (dynamics.num_envs, *real.shape))[:, real], counts)


def first_row(info: dict[str, np.ndarray]) -> dict[str, Any]:
    return {name: values[0].copy() if values.ndim > 1 else values[0] for name, values in info.items()}


def not_started() -> Exception:
    return ResetNeeded("call reset() first")
