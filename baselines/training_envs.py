"""The envs that an agent trains on, and when their episodes are cut short."""

from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium.vector import VectorEnv

from fair_envs.core.streams import env_seeds
from fair_envs.views.batch import make_batch

if TYPE_CHECKING:
    from baselines.agent import Agent

_JAM_CHECK_STEPS = 5
_JAM_PATIENCE = (10, 50)
"""Steps that a jam may last, at the start and at the end of training. Later ones teach recovery."""


class TrainingEnvs:
    """Every seed's envs in one batch, seed by seed.

    An episode that stays jammed counts as truncated. So does an endless one, every `restart_every` steps;
    a seed's envs take turns at that, so that no rollout holds only beginnings.
    """

    def __init__(self, agent: "Agent") -> None:
        rows = np.repeat(agent.seeds, agent.envs_per_seed)
        copies = np.tile(np.arange(agent.envs_per_seed), len(agent.seeds))
        self.seeds = env_seeds(rows, agent.steps * agent.envs_per_seed + copies, evaluation=False)
        self.batch: VectorEnv = make_batch(agent.env, len(rows), agent.env_kwargs)  # type: ignore[arg-type]
        dynamics = getattr(self.batch, "dynamics", None)
        self.jammed = dynamics.jammed if dynamics else lambda: None
        is_endless = dynamics is not None and dynamics.horizon is None and dynamics.terminated is None
        self.period = getattr(agent.config, "restart_every", 0) * is_endless
        phases = copies * self.period // agent.envs_per_seed
        self.restarts = {phase: phases == phase for phase in set(phases.tolist())}
        self.agent, self.clock, self.jam_steps = agent, 0, np.zeros(len(rows), np.int64)

    def start(self) -> Any:
        return self.batch.reset(seed=self.seeds)[0]  # type: ignore[arg-type]

    def step(self, actions: np.ndarray) -> tuple[Any, np.ndarray, np.ndarray, np.ndarray]:
        """The true next observations, the rewards, which rows terminated, and which ended in any way."""
        observations, rewards, terminated, truncated, _ = self.batch.step(actions)
        ended = terminated | truncated
        self.clock += 1
        if self.period and self.clock % self.period in self.restarts:
            ended |= self.restarts[self.clock % self.period]
        if self.clock % _JAM_CHECK_STEPS == 0 and (jammed := self.jammed()) is not None:
            self.jam_steps = (self.jam_steps + _JAM_CHECK_STEPS) * (jammed & ~ended)
            ended |= self.jam_steps >= np.interp(self.agent.remaining, [0, 1], _JAM_PATIENCE[::-1])
        return observations, rewards, terminated, ended

    def restart(self, rows: np.ndarray) -> Any:
        self.jam_steps[rows] = 0
        return self.batch.reset(options={"reset_mask": rows})[0]

    def close(self) -> None:
        self.batch.close()
