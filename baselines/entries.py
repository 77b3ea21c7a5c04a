"""The agents as the command line and the leaderboard find them, in the entry-point group `fair_envs.agents`."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from gymnasium import spaces

from baselines import A2C, CDQN, CSDQN, DQN, PPO, DualPPO, SteeredDQN, load
from baselines.agent import Agent
from baselines.checkpoint import refuse_to_replace
from fair_envs.core.policy import Policy
from fair_envs.support.options import refuse_unknown
from fair_envs.views.batch import EnvFacts
from fair_envs.welfare import G3F, GGF, Welfare, named


def _blind(welfare: Welfare) -> Welfare:
    return named("blind", welfare.p)


def _equal(welfare: Welfare) -> Welfare:
    return GGF(welfare.n_users, welfare.w if isinstance(welfare, G3F) else None)


@dataclass(frozen=True)
class Baseline:
    """An algorithm, and what it makes of the welfare function that it will be scored on."""

    algorithm: type[Agent]
    objective: Callable[[Welfare], Welfare] = lambda welfare: welfare

    batched = True
    load = staticmethod(load)
    refuse_to_replace = staticmethod(refuse_to_replace)

    def fits(self, facts: EnvFacts) -> bool:
        return not issubclass(self.algorithm, DQN) or isinstance(facts.action_space, spaces.Discrete)

    def config(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        refuse_unknown(self.algorithm.__name__, self.algorithm.config_class, settings)
        return asdict(self.algorithm.config_class(**settings))

    def build(self, env: Any, welfare: Welfare, **options: Any) -> Agent:
        return self.algorithm(env, welfare=self.objective(welfare), **options)

    def __call__(self, job: Any) -> list[Callable[[], Policy]]:
        agent = self.build(job, job.welfare, seeds=job.seeds, facts=job.facts, **job.settings)
        agent.learn(job.budget, progress=False)
        return [partial(agent.policy, seed) for seed in job.seeds]


dqn, cdqn, csdqn, a2c, ppo, steered_dqn, dual_ppo = map(Baseline, (DQN, CDQN, CSDQN, A2C, PPO, SteeredDQN, DualPPO))
blind_dqn, blind_a2c, blind_ppo = (Baseline(algorithm, _blind) for algorithm in (DQN, A2C, PPO))
ggf_dqn, ggf_a2c, ggf_ppo = (Baseline(algorithm, _equal) for algorithm in (DQN, A2C, PPO))
