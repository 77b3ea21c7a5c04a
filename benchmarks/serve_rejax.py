"""rejax on CartPole with our layers, batches and update counts: NAME SEEDS STEPS REPLAY, as Python literals."""

import ast
import sys

import jax
import rejax
from other_process import serve
from timing import repeated

SETTINGS = {
    "DQN": {"num_envs": 1, "batch_size": 64, "fill_buffer": 1, "target_update_freq": 200},
    "PPO": {"num_envs": 10, "num_steps": 128, "num_epochs": 4, "num_minibatches": 4, "max_grad_norm": 0.5},
}

if __name__ == "__main__":
    name, seeds, steps, replay = map(ast.literal_eval, sys.argv[1:])
    if name == "DQN":  # It slows down with the size of its replay, so it gets a small one.
        SETTINGS[name]["buffer_size"] = replay
    algorithm = getattr(rejax, name).create(
        env="CartPole-v1",
        total_timesteps=steps,
        eval_freq=steps,
        skip_initial_evaluation=True,
        agent_kwargs={"activation": "relu"},
        **SETTINGS[name],
    )
    algorithm = algorithm.replace(eval_callback=lambda *_: ())
    keys = jax.random.split(jax.random.PRNGKey(0), seeds)
    train = jax.jit(algorithm.train if seeds == 1 else jax.vmap(algorithm.train))
    serve(repeated(lambda: jax.block_until_ready(train(keys[0] if seeds == 1 else keys)), steps * seeds))
