"""Opening a run folder."""

import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch

from baselines.checkpoints import archive, migrations
from baselines.checkpoints.saving import SHIPPED, take_up
from baselines.networks.stacked import Builder
from fair_envs.support.inputs import changes, pinned, relocated
from fair_envs.views.batch import EnvSource
from fair_envs.welfare import Welfare, from_dict

_OWN = "is your own code, which files do not hold: pass"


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

    A checkpoint cannot hold your own code: pass your subclass, network, env function or welfare function again.

    Args:
        path: The run folder.
        agent: Your class. Of several, the one with the run's name is used.
        network: What builds your module.
        env: The env, in place of the stored id.
        env_kwargs: Options that are laid over the stored ones.
        welfare: The function to train on and be scored by, in place of the stored one.
        device: Where the networks live.
        prefer_stored: Whether a class or network that the run does not need is ignored, so that one call can open any
            of several runs.
    """
    folder = Path(path).expanduser()
    folder = folder.parent if folder.name == archive.FILE else folder
    header, arrays = archive.read(folder)
    try:
        header = migrations.header(header)
        header["env_kwargs"], header["files"] = relocated(header["env_kwargs"], header["files"], folder)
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
        take_up(loaded, header, migrations.arrays(header["format"], arrays, loaded.networks))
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
