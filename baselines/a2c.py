"""ψ-A2C (Yu, Siddique and Weng, 2023, section 5). In shapes, S is seeds and B the batch."""

from torch import Tensor

from baselines.ppo import PPO
from baselines.presets import preset
from baselines.training.rollout import PolicyBatch


class A2C(PPO):
    """ψ-A2C: one step on each short rollout."""

    defaults, paper_settings, search_space = preset("a2c")
    static_loss = fork_safe = True

    def objective(self, log_probabilities: Tensor, batch: PolicyBatch) -> Tensor:
        """(S, B): the policy gradient's, from the present `log_probabilities` of the batch's actions.

        A second step on the same rollout would need PPO's clip, so it is used then.
        """
        if self.config.epochs * self.config.minibatches > 1:
            return super().objective(log_probabilities, batch)
        return log_probabilities * batch.advantages
