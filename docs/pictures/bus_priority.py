"""Redraw the picture and the video of docs/bus-priority.md: python docs/pictures/bus_priority.py"""

from contextlib import closing
from pathlib import Path

import gymnasium as gym
import numpy as np
from PIL import Image

import fair_envs
from baselines import SteeredIPPO
from fair_envs.core.policy import Policy
from fair_envs.support.canvas import PAPER, WIDTH, Canvas

ID = "fair/TrafficLight-v0"
CITY = {"network": "ingolstadt7", "users": "vehicle_class", "observation": "movements"}
FILMED = range(120, 180)


def film(title: str, policy: Policy) -> list[np.ndarray]:
    frames = []
    with closing(gym.make_vec(ID, 1, render_mode="rgb_array", **CITY)) as envs:
        observations, _ = envs.reset(seed=0)
        getattr(policy, "attach", id)(envs)
        getattr(policy, "reset", list)([0])
        for step in range(FILMED.stop):
            observations, rewards, *_ = envs.step(policy(observations))
            getattr(policy, "observe", list)(rewards)
            if step in FILMED:
                canvas = Canvas("")
                canvas.image.paste(Image.fromarray(envs.render()[0]))
                canvas.draw.rectangle((0, 0, WIDTH, 40), PAPER)
                canvas.text((20, 24), f"{title}, minute {step // 6 + 1}", size=20)
                canvas.text((455, 430), "Blue dots are buses, and orange ones cars.", size=12)
                canvas.text((455, 450), "Those that stand have a red ring.", size=12)
                frames.append(canvas.frame())
    return frames


twin = {**CITY, "simulator": "fast", "reward": "delay", "entitlements": {"bus": 10, "passenger": 1}}
before = film("The existing plan", fair_envs.heuristic(ID, "existing-plan", env_kwargs=CITY))
after = film("Learned bus priority", SteeredIPPO(ID, env_kwargs=twin).learn(300_000).policy())
first, *rest = (Image.fromarray(np.hstack(pair)) for pair in zip(before, after, strict=True))
rest[-1].save(Path(__file__).with_name("bus-priority.png"), optimize=True)
palette = rest[-1].quantize(32)
first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in (first, *rest))
first.save(Path(__file__).with_name("bus-priority.gif"), save_all=True, append_images=rest, duration=300, loop=0)
