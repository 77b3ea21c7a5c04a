"""The agents of Yu, Siddique and Weng (ECAI 2023) and two more, each training all its seeds in one pass."""

from fair_envs.support.errors import needs_extra

with needs_extra("baselines"):
    from baselines.actor_critic import A2C, PPO, DualPPO
    from baselines.loading import load
    from baselines.q_learning import CDQN, CSDQN, DQN
    from baselines.steered import SteeredDQN

__all__ = ["A2C", "CDQN", "CSDQN", "DQN", "PPO", "DualPPO", "SteeredDQN", "load"]
