"""The agents' command names, in the entry-point group `fair_envs.agents`."""

from baselines import (
    A2C,
    CDQN,
    CSDQN,
    DQN,
    ERAM,
    FEN,
    IPPO,
    PPO,
    SOTO,
    Baseline,
    DualPPO,
    SteeredDQN,
    SteeredIPPO,
    WelfareQ,
)
from fair_envs.welfare import G3F, GGF, Welfare, named


def _blind(welfare: Welfare) -> Welfare:
    return named("blind", welfare.p)


def _equal(welfare: Welfare) -> Welfare:
    return GGF(welfare.n_users, welfare.w if isinstance(welfare, G3F) else None)


dqn, cdqn, csdqn, a2c, ppo, steered_dqn, dual_ppo = map(Baseline, (DQN, CDQN, CSDQN, A2C, PPO, SteeredDQN, DualPPO))
eram, welfare_q = map(Baseline, (ERAM, WelfareQ))
blind_dqn, blind_a2c, blind_ppo = (Baseline(algorithm, _blind) for algorithm in (DQN, A2C, PPO))
ggf_dqn, ggf_a2c, ggf_ppo = (Baseline(algorithm, _equal) for algorithm in (DQN, A2C, PPO))
ippo, soto, fen, steered_ippo = map(Baseline, (IPPO, SOTO, FEN, SteeredIPPO))
