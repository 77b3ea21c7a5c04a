"""Fair agents to compare with and to build on, each training all its seeds in one pass."""

from fair_envs.support.errors import needs_extra

with needs_extra("baselines"):
    from baselines.common.agent import Agent
    from baselines.common.baseline import Baseline
    from baselines.common.batches import expected, taken, weighted
    from baselines.common.config import by_task, setting
    from baselines.common.q_acting import Actor
    from baselines.common.replay import QBatch
    from baselines.common.saving import load
    from baselines.common.watching import Report
    from baselines.dqn import CDQN, CSDQN, DQN
    from baselines.dual_ppo import DualPPO
    from baselines.eram import ERAM
    from baselines.kernels.tape import in_numpy
    from baselines.ppo import A2C, PPO, PolicyBatch
    from baselines.steered_dqn import SteeredDQN
    from baselines.teams.fen import FEN
    from baselines.teams.ippo import IPPO
    from baselines.teams.soto import SOTO
    from baselines.teams.steered import SteeredIPPO
    from baselines.welfare_q import WelfareQ

__all__ = [
    "A2C",
    "CDQN",
    "CSDQN",
    "DQN",
    "ERAM",
    "FEN",
    "IPPO",
    "PPO",
    "SOTO",
    "Actor",
    "Agent",
    "Baseline",
    "DualPPO",
    "PolicyBatch",
    "QBatch",
    "Report",
    "SteeredDQN",
    "SteeredIPPO",
    "WelfareQ",
    "by_task",
    "expected",
    "in_numpy",
    "load",
    "setting",
    "taken",
    "weighted",
]
