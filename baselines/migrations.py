"""Bringing a released checkpoint up to the current format."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from baselines.agent import Agent


def settings(header: dict[str, Any]) -> dict[str, Any]:
    """A run goes on as it began, so the settings that its format lacked are turned off."""
    if header["format"] > 1:
        return header["config"]
    never = {"restart_every": 10**12} if "n_envs" in header["config"] else {}
    return {"integer_levels": 0, **never, **header["config"]}


def arrays(header: dict[str, Any], stored: dict[str, np.ndarray], agent: "Agent") -> dict[str, np.ndarray]:
    """Format 1 held weights as (out, in), except a first layer that widens, and the normaliser's factor twice."""
    if header["format"] > 1:
        return stored
    current = {**stored, "normaliser.moments": np.delete(stored["normaliser.moments"], 1, axis=1)}
    for name, network in agent.networks.items():
        keys = [f"{name}.{part}" for part in ("parameters", "mean", "square")] + ["target"] * (name == "q")
        for key in keys:
            current[key] = _turned(stored[key], network.parameters.sizes, len(agent.seeds))
    return current


def _turned(flat: np.ndarray, sizes: tuple[int, ...], seeds: int) -> np.ndarray:
    flat, start = flat.copy(), 0
    for layer, (inputs, outputs) in enumerate(pairwise(sizes)):
        weights = flat[start : start + seeds * inputs * outputs]
        if layer or inputs >= outputs:
            weights[:] = weights.reshape(seeds, outputs, inputs).mT.ravel()
        start += seeds * (inputs + 1) * outputs
    return flat
