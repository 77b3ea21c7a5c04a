"""Opening a saved run."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from baselines import checkpoint, migrations
from baselines.actor_critic import A2C, PPO, DualPPO
from baselines.agent import Agent
from baselines.q_learning import CDQN, CSDQN, DQN
from baselines.steered import SteeredDQN
from fair_envs.views.batch import EnvSource, describe
from fair_envs.views.stored import facts_from_dict
from fair_envs.welfare import Welfare, from_dict

AGENTS: dict[str, type[Agent]] = {agent.__name__: agent for agent in (DQN, CDQN, CSDQN, SteeredDQN, A2C, PPO, DualPPO)}


def load(
    path: str | os.PathLike,
    *,
    env: EnvSource | None = None,
    env_kwargs: Mapping[str, Any] | None = None,
    welfare: Welfare | None = None,
    device: str | torch.device = "cpu",
    agent_class: type[Agent] | None = None,
) -> Agent:
    """A saved agent, ready to act or to go on learning. Loading runs no code and starts no simulator.

    A checkpoint cannot hold your own code: pass an env factory, welfare function or subclass again.
    """
    folder = Path(path).expanduser()
    folder = folder.parent if folder.name == checkpoint.FILE else folder
    header, arrays = checkpoint.read(folder)
    try:
        agent_class = agent_class or AGENTS.get(header["agent"])
        if agent_class is None:
            raise ValueError(
                f"the agent {header['agent']} is your own code, which files do not hold: pass agent_class="
            )
        # Gymnasium imports whatever stands before a colon in an id, so a file's id may not have one.
        stored_env = (header["env"] or ":").removeprefix("fair_envs:")
        facts = facts_from_dict(header["facts"])
        agent = agent_class(
            env or (None if ":" in stored_env else stored_env),
            welfare=welfare or from_dict(header["welfare"]),
            seeds=header["seeds"],
            env_kwargs={**header["env_kwargs"], **(env_kwargs or {})},
            device=device,
            facts=facts,
            **migrations.settings(header),
        )
        agent.steps, agent.planned_steps = int(header["steps"]), int(header["planned_steps"])
        agent.saves.append(header["run_id"])
        agent.scored_by = welfare or from_dict(header["scored_by"])
        agent.restore(migrations.arrays(header, arrays, agent))
    except (KeyError, TypeError, AttributeError, IndexError) as error:
        raise ValueError(f"the checkpoint in {folder} is damaged: {error!r}") from None
    if agent.env is not None and (env or env_kwargs):
        agent.check_env(describe(agent.env, agent.env_kwargs))
    return agent
