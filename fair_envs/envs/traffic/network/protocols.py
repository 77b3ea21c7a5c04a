"""RESCO's protocol for signals (Ault and Sharon, 2021), by which papers compare controllers."""

import re
from collections.abc import Mapping
from typing import Any

RESCO: dict[str, Any] = {
    "yellow_seconds": 3,
    "all_red_seconds": 0,
    "min_green_seconds": None,
    "max_red_seconds": None,
    "phases": "all",
    "long_queue": None,
}
"""The env's options for it, in which each signal is paid for its own vehicles alone.

No city could run such signals: a light may stay red forever.
"""


def with_resco_signals(env_id: object, env_kwargs: Mapping[str, Any]) -> dict[str, Any]:
    """A network's options, with RESCO's for those that are not given. Any other env's come back as they are.

    Runs in checkpoint formats up to 5 trained with these signals.
    """
    is_traffic = re.fullmatch(r"([\w.]+:)?fair/TrafficLight(-v0)?", str(env_id))
    has_files = any(env_kwargs.get(name) is not None for name in ("network", "sumocfg", "net_file"))
    return {**(RESCO if is_traffic and has_files else {}), **env_kwargs}
