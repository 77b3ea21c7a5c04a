"""The envs that an agent trains on."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from baselines.common.config import Config
from fair_envs.core.streams import env_seeds
from fair_envs.wrappers.restarts import VectorRestarts


class TrainingEnvs:
    """Every seed's `copies` of the env in one batch, seed by seed, with the restarts that any agent can have.

    `make(rows)` gives a vector env without autoreset. Each seed has taken `steps` of `planned_steps`.
    """

    def __init__(
        self,
        make: Callable[[int], Any],
        seeds: Sequence[int],
        copies: int,
        config: Config,
        steps: int,
        planned_steps: int,
    ) -> None:
        rows = np.repeat(seeds, copies)
        self.seeds = env_seeds(rows, steps * copies + np.tile(np.arange(copies), len(seeds)), evaluation=False)
        self.batch: Any = make(len(rows))
        if config.restarts:
            self.batch = VectorRestarts(
                self.batch, every=config.restart_every, budget=planned_steps or None, spent=steps, copies=copies
            )

    def start(self) -> Any:
        return self.batch.reset(seed=self.seeds)[0]

    def step(self, actions: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray]:
        """The true next observations, the rewards, which rows terminated, and which ended in any way."""
        observations, rewards, terminated, truncated, _ = self.batch.step(actions)
        return observations, rewards, terminated, terminated | truncated

    def restart(self, rows: np.ndarray) -> Any:
        return self.batch.reset(options={"reset_mask": rows})[0]

    def close(self) -> None:
        self.batch.close()
