"""The kernel simulator beside the fluid model: five constant rate vectors, then a policy trained on the fluid.

python benchmarks/kernel_fidelity.py
"""

import gymnasium as gym
import numpy as np

import fair_envs
from baselines import PPO
from fair_envs.leaderboard import TASKS

TASK = TASKS["datacenter-tiers"]


def settled(env: gym.Env, rates: np.ndarray) -> np.ndarray:
    """The mean backlogs and then the mean goodputs, over steps 60 to 90."""
    env.reset()
    steps = [np.append(env.step(rates)[0][:80], env.unwrapped.dynamics.traffic[0]) for _ in range(90)]
    return np.mean(steps[60:], axis=0)


def main() -> None:
    best = fair_envs.optimum(TASK.env, welfare=TASK.welfare).mean
    vectors = {
        "0.9 × optimum": 0.9 * best,
        "1.2 × optimum": 1.2 * best,
        "all 0.5": np.full(16, 0.5),
        "all 1": np.ones(16),
    }
    vectors["random"] = np.random.default_rng(0).random(16)
    with gym.make(TASK.env, simulator="kernel") as kernel, gym.make(TASK.env) as fluid:
        for name, rates in vectors.items():
            errors = np.abs(settled(kernel, rates) - settled(fluid, rates))
            print(f"{name}: worst error {errors[80:].max():.3f} in goodput, {errors[:80].max():.3f} in backlog")
    policy = PPO(TASK.env, welfare=TASK.welfare).learn(600_000).policy()
    for simulator in ("fluid", "kernel"):
        score = fair_envs.evaluate(
            policy, TASK.env, episodes=1, welfare=TASK.welfare, env_kwargs={"simulator": simulator}
        )
        print(f"G3F-PPO trained on the fluid model, scored on {simulator}: {score.welfare:.3f}")


if __name__ == "__main__":
    main()
