"""Ten times the usual sizes, a large report, and leaks over many SUMO resets and restarts. Linux only.

python benchmarks/stress.py
"""

import os
import time
from collections.abc import Callable
from pathlib import Path

import gymnasium as gym

import fair_envs
from baselines import CSDQN, PPO

TRAFFIC, SPECIES = "fair/TrafficLight-v0", "fair/SpeciesConservation-v0"


def resources(process: int | str = "self") -> str:
    folder = Path("/proc", str(process))
    megabytes = int((folder / "status").read_text().split("VmRSS:")[1].split()[0]) // 1024
    return f"{megabytes} MB, {len(os.listdir(folder / 'fd'))} descriptors"


def growth(what: str, usual: int, work: Callable[[int], object]) -> None:
    seconds = []
    for size in (usual, usual, 10 * usual):  # The first run warms up.
        start = time.process_time()
        work(size)
        seconds.append(time.process_time() - start)
    print(f"Ten times {what}: {seconds[2] / seconds[1]:.1f}× the time; {resources()}")


def hundred_steps(num_envs: int) -> None:
    envs = gym.make_vec(TRAFFIC, num_envs, simulator="fast")
    envs.reset(seed=0)
    for step in range(100):
        envs.step([step // 3 % 4] * num_envs)


def main() -> None:
    with gym.make(TRAFFIC) as env:
        for count in range(1, 1001):
            env.reset()
            env.step(2)
            if count in (100, 1000):
                worker = env.unwrapped.dynamics.physics.pool.workers[0].process.pid
                print(f"After {count} SUMO resets: the script {resources()}; its worker {resources(worker)}")
    for count in range(1, 101):
        with gym.make(TRAFFIC) as env:
            env.reset()
        if count in (10, 100):
            children = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
            print(f"After {count} opens and closes: {resources()}, {len(children)} child processes")

    def starve(steps: int) -> None:
        options = {"simulator": "fast", "max_episode_steps": steps}
        fair_envs.evaluate(lambda seen: [0] * len(seen), TRAFFIC, env_kwargs=options)

    growth("the episode length, with three phases starved", 360, starve)
    growth("the envs", 1024, hundred_steps)
    growth("the seeds", 10, lambda seeds: CSDQN(SPECIES, seeds=seeds).learn(1000))
    growth("the users", 8, lambda users: PPO("fair/RandomMDP-v0", env_kwargs={"n_users": users}).learn(12_800))


if __name__ == "__main__":
    main()
