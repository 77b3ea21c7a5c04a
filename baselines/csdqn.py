"""ψ-CSDQN (Yu, Siddique and Weng, 2023, section 5)."""

import numpy as np

from baselines.cdqn import ACCRUED_DEVIATION
from baselines.dqn import DQN
from baselines.presets import preset
from baselines.training.episodes import Inputs
from fair_envs.welfare import Welfare

# Value estimates are far rougher than this, so a tighter duality gap would buy nothing.
_MIXTURE_TOLERANCE = 1e-3


class CSDQN(DQN):
    """ψ-CSDQN: observes the accrued reward, and follows the best mixture of actions (equation 10)."""

    defaults, paper_settings, search_space = preset("csdqn")
    static_loss = fork_safe = True

    def further_inputs(self) -> list[Inputs]:
        return [*super().further_inputs(), Inputs("accrued", self.users, deviation=ACCRUED_DEVIATION)]

    def choose(self, welfare: Welfare, q: np.ndarray) -> np.ndarray:
        return welfare.mixtures(q, _MIXTURE_TOLERANCE)
