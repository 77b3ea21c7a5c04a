"""Redraw the envs' animations: python docs/pictures/draw.py"""

from pathlib import Path

import gymnasium as gym
import numpy as np
from PIL import Image

import fair_envs

# An env, its options, a heuristic, the steps that are filmed and the milliseconds of a frame.
SCENES = {
    "species": ("fair/SpeciesConservation-v0", {}, "introduce-and-protect", range(48), 200),
    "traffic": ("fair/TrafficLight-v0", {}, "longest-queue", range(40, 70), 500),
    "network": ("fair/TrafficLight-v0", {"network": "cologne1"}, "existing-plan", range(50, 80), 500),
    "datacenter": ("fair/DataCenter-v0", {}, "random", range(20), 500),
    "taxi": ("fair/Taxi-v0", {}, "worst-off-first", range(100, 156), 200),
    "random-mdp": ("fair/RandomMDP-v0", {}, "greedy", range(20, 44), 500),
    "job-scheduling": ("fair/JobScheduling-v0", {}, "take-turns", range(488, 528), 250),
    "matthew": ("fair/MatthewEffect-v0", {}, "greedy", range(0, 120, 3), 200),
    "charging": ("fair/EVCharging-v0", {"period": "test"}, "first-come", range(48, 1344, 44), 400),
}

for name, (env_id, options, heuristic, filmed, milliseconds) in SCENES.items():
    policy, frames = fair_envs.heuristic(env_id, heuristic, env_kwargs=options), []
    with gym.make(env_id, render_mode="rgb_array", **options) as env:
        observation, _ = env.reset(seed=1)
        for step in range(filmed.stop):
            observation, reward, *_ = env.step(policy(observation[None])[0])
            if hasattr(policy, "observe"):
                policy.observe(reward[None])
            if step in filmed:
                frames.append(env.render())
    # With one palette for all frames, each stores only what changed.
    palette = Image.fromarray(np.vstack(frames[::4])).quantize(32, Image.Quantize.MAXCOVERAGE)
    first, *rest = (Image.fromarray(frame).quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    path = Path(__file__).with_name(f"{name}.gif")
    first.save(path, save_all=True, append_images=rest, duration=milliseconds, loop=0, optimize=True)
