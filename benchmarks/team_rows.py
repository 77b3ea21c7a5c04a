"""IPPO beside SuperSuit with Stable-Baselines3: one shared policy, with the same layers, batches and update counts."""

from collections.abc import Iterator
from functools import partial

import stable_baselines3 as sb3
import torch
from timing import Row, rates, repeated

import baselines
import fair_envs


def team_agents() -> Iterator[Row]:
    """Env steps a second, summed over seeds. SuperSuit is in peers/requirements-views.txt."""
    import supersuit

    torch.set_num_threads(1)
    for name in ("JobScheduling", "MatthewEffect", "DataCenter"):
        env = f"fair/{name}-v0"
        agents = [baselines.IPPO(env, seeds=seeds, agent_ids=False, rollout_steps=16, epochs=1) for seeds in (1, 10)]
        config, size = agents[0].config, len(agents[0].facts.team.names)
        rollout = config.n_envs * config.rollout_steps
        one = supersuit.pettingzoo_env_to_vec_env_v1(fair_envs.parallel_env(env))
        model = sb3.PPO(
            "MlpPolicy",
            supersuit.concat_vec_envs_v1(one, config.n_envs, base_class="stable_baselines3"),
            n_steps=config.rollout_steps,
            batch_size=rollout * size // config.minibatches,
            n_epochs=config.epochs,
            policy_kwargs={"net_arch": [config.hidden] * config.layers, "activation_fn": torch.nn.ReLU},
            device="cpu",
        )
        theirs = repeated(partial(model.learn, 8 * rollout * size, reset_num_timesteps=False), 8 * rollout)
        steps = 40 * rollout
        ours = [repeated(partial(agent.learn, steps, progress=False), steps * len(agent.seeds)) for agent in agents]
        peer_rate, *own_rates = rates(theirs, *ours, rounds=1)
        for seeds, rate in zip((1, 10), own_rates, strict=True):
            yield Row(
                f"IPPO on {name}, {seeds} seed{'s' * (seeds > 1)}",
                "SuperSuit and SB3 PPO",
                rate,
                peer_rate,
                target=max(2, seeds),
            )
