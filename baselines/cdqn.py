"""ψ-CDQN (Yu, Siddique and Weng, 2023, section 5)."""

from torch import Tensor

from baselines.dqn import DQN
from baselines.presets import preset
from baselines.training.episodes import Inputs
from baselines.training.replay import QBatch

# The accrued reward hardly moves late in an episode, so as a loud input it would only name the episode.
ACCRUED_DEVIATION = 0.1


class CDQN(DQN):
    """ψ-CDQN: DQN that also observes the reward accrued so far, so that its policy need not be Markov."""

    defaults, paper_settings, search_space = preset("cdqn")
    static_loss = fork_safe = True

    def further_inputs(self) -> list[Inputs]:
        return [*super().further_inputs(), Inputs("accrued", self.users, deviation=ACCRUED_DEVIATION)]

    def next_policy(self, next_q: Tensor, batch: QBatch) -> Tensor:
        """The best action for ψ(Q(s', ·)), since s' already holds r."""
        return self.best(next_q)
