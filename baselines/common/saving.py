"""Saving an agent as a run folder, and opening one."""

import os
import secrets
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from baselines.common import checkpoint, migrations, state
from baselines.common.watching import EVALUATIONS
from baselines.stacked import Builder
from fair_envs.support.inputs import changes, pinned
from fair_envs.views.batch import EnvSource
from fair_envs.views.stored import as_json
from fair_envs.welfare import Welfare, from_dict, to_dict

SHIPPED: dict[str, type] = {}
"""This package's agents by name. A file can name no other class."""
_OWN = "is your own code, which files do not hold: pass"


def save(agent: Any, folder: Path, overwrite: bool) -> None:
    if not overwrite:
        checkpoint.refuse_to_replace(folder, agent.saves)
    try:
        env, env_kwargs = agent.env if isinstance(agent.env, str) else None, as_json(agent.env_kwargs)
    except TypeError:
        env, env_kwargs = None, {}
    data = state.plain_data(agent.learned())
    header = {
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
        "kinds": state.kinds_of(agent.learned()),
        "data": {name: value for name, value in data.items() if value != agent.as_built.get(name)},
    }
    agent.saves.append(str(header["run_id"]))
    if checkpoint.holds_a_run(folder) and not len(agent.curves.eval_steps):
        (folder / EVALUATIONS).unlink(missing_ok=True)  # The replaced run's.
    checkpoint.write(folder, header, agent.saved_arrays())
    agent.curves.write(folder, agent.seeds, agent.facts.users)


def load(
    path: str | os.PathLike,
    *,
    agent: type | Sequence[type] | None = None,
    network: Builder | None = None,
    env: EnvSource | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    welfare: Welfare | None = None,
    device: str | torch.device = "cpu",
    prefer_stored: bool = False,
) -> Any:
    """A saved agent, ready to act or to go on learning. Loading runs no code and starts no simulator.

    A checkpoint cannot hold your own code: pass your subclass, network, env factory or welfare function again.
    Of several classes, the one with the run's name is used. With `prefer_stored`, a class or network that the run
    does not need is ignored, so that one call can open any of several runs.
    """
    folder = Path(path).expanduser()
    folder = folder.parent if folder.name == checkpoint.FILE else folder
    header, arrays = checkpoint.read(folder)
    try:
        header = migrations.header(header)
        if isinstance(agent, Sequence):
            agent = next((one for one in agent if one.__name__ == header["agent"]), None)
        if prefer_stored:
            agent, network = (
                agent if header["own_agent"] else None,
                network if any(header["networks"].values()) else None,
            )
        algorithm: Any = agent or (None if header["own_agent"] else SHIPPED.get(header["agent"]))
        if algorithm is None:
            raise ValueError(f"the agent {header['agent']} {_OWN} agent=, or --agent FILE.py:{header['agent']}")
        if any(header["networks"].values()) and not (network or algorithm.network):
            raise ValueError(f"the run's network {_OWN} network=, or --network FILE.py:NAME")
        # Gymnasium imports whatever stands before a colon in an id, so a file's id may not have one.
        stored_env = (header["env"] or ":").removeprefix("fair_envs:")
        options = {
            "welfare": welfare or from_dict(header["welfare"]),
            "seeds": header["seeds"],
            "env_kwargs": header["env_kwargs"],
            "network": network,
            "device": device,
            "facts": algorithm.facts_from_dict(header["facts"]),
        }
        scored_by, settings = welfare or from_dict(header["scored_by"]), dict(header["config"])
    except (KeyError, TypeError, AttributeError, IndexError) as error:
        raise ValueError(f"the checkpoint in {folder} is damaged: {error!r}") from None
    loaded = algorithm(env or (None if ":" in stored_env else stored_env), **options, **settings)
    try:
        _restore(loaded, header, arrays)
    except (KeyError, TypeError, AttributeError, IndexError) as error:
        raise ValueError(
            f"the checkpoint in {folder} is damaged, or is not a {algorithm.__name__}'s: {error!r}"
        ) from None
    loaded.scored_by = scored_by
    if env or env_kwargs:
        loaded.change_env(env_kwargs or {})
    for change in changes(loaded.files):
        warnings.warn(f"since the run in {folder} was trained, {change}", stacklevel=2)
    if header["format"] < 3 and pinned(header["env_kwargs"])[0] != header["env_kwargs"]:
        warnings.warn(
            f"{folder} is from before runs remembered their files: check {header['env_kwargs']}", stacklevel=2
        )
    return loaded


def _restore(agent: Any, header: dict[str, Any], arrays: dict[str, Any]) -> None:
    for name, network in agent.networks.items():
        if network.describe() != header["networks"].get(name, {}) and f"networks.{name}.weights" in arrays:
            stored = header["networks"][name] or "the default"
            raise ValueError(
                f"the run's network {name} is {stored}, but this one is {network.describe() or 'the default'}"
            )
    agent.steps, agent.planned_steps = int(header["steps"]), int(header["planned_steps"])
    agent.files = dict(header["files"])
    agent.saves.append(header["run_id"])
    arrays = migrations.arrays(header["format"], arrays, agent.networks)
    if type(agent) not in SHIPPED.values():
        state.make_room(agent, arrays, header["kinds"])
        vars(agent).update({name: value for name, value in header["data"].items() if name not in agent.BOOKKEEPING})
        if type(agent).__name__ != header["agent"]:  # A subclass may start from its parent's run.
            arrays = {**agent.saved_arrays(), **arrays}
    agent.restore(arrays)
