"""An episode as an animated GIF."""

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from PIL import Image

from fair_envs.core.policy import Policy
from fair_envs.evaluation.rollouts import evaluation_seeds, play
from fair_envs.support.files import atomic_write
from fair_envs.views.batch import EnvList, EnvSource, make_one

MAX_FRAMES = 360


def record_video(
    policy: Policy, env: EnvSource, path: str | Path, *, seed: int = 0, env_kwargs: Mapping[str, Any] | None = None
) -> None:
    """Save up to the first 360 steps of an episode as an animated GIF.

    Args:
        policy: The policy to play, as for `evaluate`.
        env: An env's id, or a function that makes an env. It must be able to render.
        path: The file to write.
        seed: Picks the episode, which is the first that `evaluate` plays under this seed.
        env_kwargs: The options that the env is made with.
    """
    made: Any = make_one(env, {**(env_kwargs or {}), "render_mode": "rgb_array"})
    frames: list[Image.Image] = []

    def film() -> bool:
        frames.append(Image.fromarray(made.render()).quantize(method=Image.Quantize.FASTOCTREE))
        return len(frames) < MAX_FRAMES

    with closing(EnvList([made])) as envs:
        play(policy, envs, evaluation_seeds(seed, 1), watch=film)
    with atomic_write(Path(path)) as file:
        frames[0].save(file, "GIF", save_all=True, append_images=frames[1:], duration=200, loop=0)
