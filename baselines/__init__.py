"""Fair agents to compare with and to build on, each training all its seeds in one pass."""

from fair_envs.support.errors import needs_extra

with needs_extra("baselines"):
    from baselines.a2c import A2C
    from baselines.agent import Agent
    from baselines.allocator import Allocator, PairBatch
    from baselines.baseline import Baseline
    from baselines.cdqn import CDQN
    from baselines.checkpoints.loading import load
    from baselines.checkpoints.saving import SHIPPED
    from baselines.conditioned_ppo import ConditionedPPO
    from baselines.csdqn import CSDQN
    from baselines.dqn import DQN
    from baselines.dual_ppo import DualPPO
    from baselines.eram import ERAM
    from baselines.kernels.tape import in_numpy
    from baselines.ppo import PPO
    from baselines.steered_dqn import SteeredDQN
    from baselines.teams.fen import FEN
    from baselines.teams.ippo import IPPO
    from baselines.teams.mappo import MAPPO
    from baselines.teams.rows import TeamEpisodes
    from baselines.teams.soto import SOTO
    from baselines.teams.steered import SteeredIPPO
    from baselines.training.batches import expected, taken, weighted, without
    from baselines.training.config import by_task, setting
    from baselines.training.episodes import Episodes
    from baselines.training.q_acting import Actor
    from baselines.training.replay import QBatch
    from baselines.training.rollout import PolicyBatch, Rollout
    from baselines.training.watching import Report
    from baselines.weighting import ReturnEstimate, steer
    from baselines.welfare_q import WelfareQ

__all__ = [
    "A2C",
    "CDQN",
    "CSDQN",
    "DQN",
    "ERAM",
    "FEN",
    "IPPO",
    "MAPPO",
    "PPO",
    "SOTO",
    "Actor",
    "Agent",
    "Allocator",
    "Baseline",
    "ConditionedPPO",
    "DualPPO",
    "Episodes",
    "PairBatch",
    "PolicyBatch",
    "QBatch",
    "Report",
    "ReturnEstimate",
    "Rollout",
    "SteeredDQN",
    "SteeredIPPO",
    "TeamEpisodes",
    "WelfareQ",
    "by_task",
    "expected",
    "in_numpy",
    "load",
    "setting",
    "steer",
    "taken",
    "weighted",
    "without",
]
SHIPPED.update({name: x for name in __all__ if Agent in getattr(x := globals()[name], "__mro__", ())[1:]})
