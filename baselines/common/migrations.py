"""Bringing a released checkpoint up to the current format."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from baselines.common.watching import Curves

_PARTS = {"parameters": "networks.{}.weights", "mean": "optimisers.{}.mean", "square": "optimisers.{}.square"}


def header(stored: dict[str, Any]) -> dict[str, Any]:
    """A run goes on as it began, so the settings that its format lacked are turned off."""
    if stored["format"] > 4:
        return stored
    config = stored["config"]
    lacking: dict[str, Any] = {"restart_every": None, "jam_scale": 1.0}
    if "gae_lambda" in config and "final_std" in config:
        lacking |= {"stretch": 0.0, "barrier": 0.0, "rehearsals": 0, "clip_values": False}
    if "dual_step" in config and "pressure" in config:
        lacking["steering_steps"] = 0.0
    if "n_step" in config and "replay_size" in config:
        lacking["cut_sums"] = False
    if "detour_steps" in config and "focus" in config:
        lacking["centring"] = 0.0
    if stored["format"] == 1:
        lacking["integer_levels"] = 0
    return {
        "own_agent": False,
        "networks": {},
        "files": {},
        "kinds": {},
        "data": {},
        **stored,
        "config": lacking | config,
    }


def arrays(version: int, stored: dict[str, np.ndarray], networks: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Before format 3, a network's weights lay layer by layer, each with every seed's. There were no evaluations."""
    if version > 2:
        return stored
    seeds, _, users = stored["curves.rewards"].shape
    current = {**{f"curves.{name}": part for name, part in vars(Curves.empty(seeds, users)).items()}, **stored}
    if version == 1:  # It held the normaliser's factor twice.
        current["normaliser.moments"] = np.delete(stored["normaliser.moments"], 1, axis=1)
    if "actor" in networks:
        current["latest_weights"] = np.full((seeds, users), 1 / users)
    for name, network in networks.items():
        current[f"optimisers.{name}.updates"] = stored[f"{name}.updates"]
        keys = {f"{name}.{old}": new.format(name) for old, new in _PARTS.items()}
        for old, new in (keys | {"target": "target_q.weights"} if name == "q" else keys).items():
            current[new] = _by_seed(stored[old], network, version)
    return current


def _by_seed(flat: np.ndarray, network: Any, version: int) -> np.ndarray:
    rows, start = np.zeros(network.weights.shape, np.float32), 0
    seeds = len(rows)
    for layer, (inputs, outputs) in enumerate(network.layers):
        weights, bias = np.split(flat[seeds * start :][: seeds * (inputs + 1) * outputs], [seeds * inputs * outputs])
        if version == 1 and (layer or inputs >= outputs):  # It held (out, in), except in a first layer that widens.
            weights = weights.reshape(seeds, outputs, inputs).mT
        rows[:, start : (start := start + (inputs + 1) * outputs)] = np.hstack(
            [weights.reshape(seeds, -1), bias.reshape(seeds, -1)]
        )
    return rows
