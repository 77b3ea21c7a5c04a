"""Environments, metrics and a leaderboard for fair reinforcement learning.

Importing the package registers the `fair/` ids with Gymnasium. Everything else loads on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fair_envs import envs as envs
from fair_envs.core.registration import env_ids as env_ids
from fair_envs.core.registration import register as register

if TYPE_CHECKING:
    from fair_envs.core.dynamics import Dynamics as Dynamics
    from fair_envs.evaluation.fronts import Front as Front
    from fair_envs.evaluation.fronts import front as front
    from fair_envs.evaluation.heuristics import heuristic as heuristic
    from fair_envs.evaluation.optima import hindsight as hindsight
    from fair_envs.evaluation.optima import optimum as optimum
    from fair_envs.evaluation.policies import from_single as from_single
    from fair_envs.evaluation.rollouts import evaluate as evaluate
    from fair_envs.evaluation.sb3 import from_sb3 as from_sb3
    from fair_envs.evaluation.score import Score as Score
    from fair_envs.evaluation.team_policies import from_local as from_local
    from fair_envs.evaluation.team_policies import from_parallel as from_parallel
    from fair_envs.views.check import check_env as check_env
    from fair_envs.views.multiagent import aec_env as aec_env
    from fair_envs.views.multiagent import parallel_env as parallel_env
    from fair_envs.views.teams import parallel_vec as parallel_vec
    from fair_envs.wrappers.accrued import AccruedReward as AccruedReward
    from fair_envs.wrappers.restarts import Restarts as Restarts
    from fair_envs.wrappers.restarts import with_restarts as with_restarts

__version__ = "0.4.0"

_MODULE_OF = {
    "AccruedReward": "wrappers.accrued",
    "Dynamics": "core.dynamics",
    "Front": "evaluation.fronts",
    "Restarts": "wrappers.restarts",
    "Score": "evaluation.score",
    "aec_env": "views.multiagent",
    "check_env": "views.check",
    "evaluate": "evaluation.rollouts",
    "from_local": "evaluation.team_policies",
    "from_parallel": "evaluation.team_policies",
    "from_sb3": "evaluation.sb3",
    "from_single": "evaluation.policies",
    "front": "evaluation.fronts",
    "heuristic": "evaluation.heuristics",
    "hindsight": "evaluation.optima",
    "optimum": "evaluation.optima",
    "parallel_env": "views.multiagent",
    "parallel_vec": "views.teams",
    "with_restarts": "wrappers.restarts",
}
__all__ = ["env_ids", "register", *_MODULE_OF]


def __getattr__(name: str) -> Any:
    if name in _MODULE_OF:
        return getattr(import_module(f"fair_envs.{_MODULE_OF[name]}"), name)
    if name in ("welfare", "leaderboard"):
        return import_module(f"fair_envs.{name}")
    raise AttributeError(f"module 'fair_envs' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "leaderboard", "welfare"]
