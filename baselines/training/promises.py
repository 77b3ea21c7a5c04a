"""Whether a run may take the fast paths that an agent's class has promised are safe: `static_loss` and `fork_safe`."""

from collections.abc import Sequence
from inspect import isfunction
from typing import Any, Protocol

import torch

from baselines.networks.mlp import Network
from baselines.training.watching import Callback
from fair_envs.views.batch import EnvSource
from fair_envs.welfare import Welfare, to_dict


class Promising(Protocol):
    """The parts of an agent that may be a user's own code."""

    env: EnvSource | None
    facts: Any
    config: Any
    device: torch.device
    welfare: Welfare
    scored_by: Welfare
    networks: dict[str, Network]


def can_replay(agent: Promising) -> bool:
    return _promises(agent, "static_loss") and all(network.can_replay() for network in agent.networks.values())


def can_fork(agent: Promising, callbacks: Sequence[Callback] = ()) -> bool:
    """Whether all of the user's code in a run allows it. Envs that are processes use the cores already."""
    own: list[Any] = [x for x in (agent.welfare, agent.scored_by) if to_dict(x).get("custom")]
    own += [*callbacks, *agent.networks.values()] + [agent.env] * (not isinstance(agent.env, str))
    is_alone = agent.config.threads == 1 and agent.device.type == "cpu" and agent.facts.max_parallel > 2
    return is_alone and _promises(agent, "fork_safe") and all(getattr(x, "fork_safe", False) for x in own)


def _promises(agent: Promising, name: str) -> bool:
    """Whether the class itself makes this promise, and the instance overrides no method."""
    is_patched = any(isfunction(getattr(type(agent), attribute, None)) for attribute in vars(agent))
    return vars(type(agent)).get(name, False) and not is_patched
