"""Writing an agent into a run folder, and filling one from it."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import torch

from baselines.checkpoints import archive, state
from baselines.checkpoints.state import Stateful
from baselines.networks.mlp import Network
from baselines.training.watching import EVALUATIONS, Curves
from fair_envs.views.batch import EnvSource
from fair_envs.views.stored import as_json
from fair_envs.welfare import Welfare, to_dict

SHIPPED: dict[str, type] = {}
"""The agents that `baselines` exports, by name. A file can name no other class."""


class Saved(Stateful, Protocol):
    """What a checkpoint holds of an agent, beside its state."""

    env: EnvSource | None
    env_kwargs: dict[str, Any]
    files: dict[str, str]
    facts: Any
    welfare: Welfare
    scored_by: Welfare
    networks: dict[str, Network]
    steps: int
    planned_steps: int
    curves: Curves
    saves: list[str]
    device: torch.device
    config: Any

    @property
    def facts_to_dict(self) -> Callable[[Any], dict[str, Any]]: ...


def save(agent: Saved, folder: Path, overwrite: bool) -> None:
    if not overwrite:
        archive.refuse_to_replace(folder, agent.saves)
    header = _header(agent)
    agent.saves.append(header["run_id"])
    if archive.holds_a_run(folder) and not len(agent.curves.eval_steps):
        (folder / EVALUATIONS).unlink(missing_ok=True)  # The replaced run's.
    archive.write(folder, header, saved_arrays(agent))
    agent.curves.write(folder, agent.seeds, agent.facts.users)


def saved_arrays(agent: Saved) -> dict[str, np.ndarray]:
    return state.contents(agent).arrays | {f"curves.{name}": part for name, part in vars(agent.curves).items()}


def _header(agent: Saved) -> dict[str, Any]:
    try:
        env, env_kwargs = agent.env if isinstance(agent.env, str) else None, as_json(agent.env_kwargs)
    except TypeError:
        env, env_kwargs = None, {}
    return {
        "run_id": secrets.token_hex(16),
        "agent": type(agent).__name__,
        "own_agent": type(agent) not in SHIPPED.values(),
        "networks": {name: network.describe() for name, network in agent.networks.items()},
        "env": env,
        "env_kwargs": env_kwargs,
        "files": agent.files,
        "facts": agent.facts_to_dict(agent.facts),
        "welfare": to_dict(agent.welfare),
        "scored_by": to_dict(agent.scored_by),
        "config": asdict(agent.config),
        "seeds": agent.seeds,
        "steps": agent.steps,
        "planned_steps": agent.planned_steps,
        "kinds": state.kinds_of(state.learned(agent)),
        "data": state.changed_data(agent),
    }


def take_up(agent: Saved, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    """Make a new agent the run that a checkpoint holds."""
    for name, network in agent.networks.items():
        ours, stored = network.describe(), header["networks"].get(name, {})
        if ours != stored and f"networks.{name}.weights" in arrays:
            raise ValueError(
                f"the run's network {name} is {stored or 'the default'}, but this one is {ours or 'the default'}"
            )
    agent.steps, agent.planned_steps = int(header["steps"]), int(header["planned_steps"])
    agent.files = dict(header["files"])
    agent.saves.append(header["run_id"])
    if type(agent) not in SHIPPED.values():
        kinds = {name: kind for name, kind in header["kinds"].items() if not hasattr(type(agent), name)}
        state.make_room(vars(agent), arrays, kinds, agent.device)
        vars(agent).update({name: value for name, value in header["data"].items() if name not in state.NOT_LEARNED})
        if type(agent).__name__ != header["agent"]:  # A subclass may start from its parent's run.
            arrays = {**saved_arrays(agent), **arrays}
    agent.restore(arrays)
    agent.curves = Curves(**{name: arrays[f"curves.{name}"] for name in vars(agent.curves)})
