"""Whether a run may take the fast paths that an agent's class has promised are safe: `static_loss` and `fork_safe`."""

from collections.abc import Sequence
from inspect import isfunction
from typing import TYPE_CHECKING, Any

from baselines.training.watching import Callback
from fair_envs.welfare import to_dict

if TYPE_CHECKING:
    from baselines.agent import Agent


def can_replay(agent: "Agent") -> bool:
    return _promises(agent, "static_loss") and all(network.can_replay() for network in agent.networks.values())


def can_fork(agent: "Agent", callbacks: Sequence[Callback] = ()) -> bool:
    """Whether all of the user's code in a run allows it. Envs that are processes use the cores already."""
    own: list[Any] = [x for x in (agent.welfare, agent.scored_by) if to_dict(x).get("custom")]
    own += [*callbacks, *agent.networks.values()] + [agent.env] * (not isinstance(agent.env, str))
    is_alone = agent.config.threads == 1 and agent.device.type == "cpu" and agent.facts.max_parallel > 2
    return is_alone and _promises(agent, "fork_safe") and all(getattr(x, "fork_safe", False) for x in own)


def _promises(agent: "Agent", name: str) -> bool:
    """Whether the class itself makes this promise, and the instance overrides no method."""
    is_patched = any(isfunction(getattr(type(agent), attribute, None)) for attribute in vars(agent))
    return vars(type(agent)).get(name, False) and not is_patched
