"""The envs that an agent trains on."""

from typing import Any

import numpy as np

from baselines.training.episodes import Episodes
from fair_envs.views.vector import FairVectorEnv
from fair_envs.wrappers.restarts import VectorRestarts


class TrainingEnvs:
    """Every seed's envs in one `batch` without autoreset, seed by seed, and the `episodes` that run in them."""

    def __init__(self, batch: Any, seeds: list[int], episodes: Episodes, reads_masks: bool) -> None:
        self.batch, self.seeds, self.episodes, self.reads_masks = batch, seeds, episodes, reads_masks
        self._mask, episodes.training = getattr(batch.unwrapped, "action_mask", None), True
        self._rule = batch.rule if isinstance(batch, VectorRestarts) else None
        inner = batch.env if self._rule else batch
        self._view = inner if type(inner) is FairVectorEnv else None
        self.nobody = np.zeros(len(episodes.steps), bool)
        """What `step` may return, as this very array, in place of flags that are all false."""

    def start(self) -> Any:
        return self.batch.reset(seed=self.seeds)[0]

    def action_mask(self) -> np.ndarray | None:
        """The choices that the next step allows, or `None` for all."""
        return self._mask() if self.reads_masks and self._mask else None

    def present(self) -> np.ndarray | None:
        """(rows,): who acts at the next step, or `None` if all always do."""
        return None

    def step(self, actions: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray]:
        """The true next observations, and each row's rewards, whether it terminated, and whether it ended at all."""
        if (view := self._view) is None:
            observations, rewards, terminated, truncated, _ = self.batch.step(actions)
            self.episodes.add(rewards)
            return observations, rewards, terminated, terminated | truncated
        self.episodes.add(rewards := view.advance(actions))
        terminated = ended = self.nobody
        if flags := view.endings(None, {}):
            terminated, ended = flags[0], flags[0] | flags[1]
        if self._rule and (cut := self._rule.due(view.dynamics.jammed())) is not None:
            ended = ended | cut
        return view.dynamics.observe(), rewards, terminated, ended

    def restart(self, ended: np.ndarray) -> Any:
        """The observations, once the envs that have `ended` have begun again."""
        self.episodes.restart(ended)
        return self.batch.reset(options={"reset_mask": ended})[0]

    def close(self) -> None:
        self.batch.close()
