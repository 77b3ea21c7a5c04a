"""What the twin will not run."""

from collections.abc import Sequence
from typing import NoReturn

MAX_LANES = 100_000
MAX_VEHICLES = 500_000
"""The most vehicles in the demand files, and in one episode."""
MAX_NODES = 5_000_000
"""Lanes along all the routes, where routes that end alike count once."""


def refuse(unmodelled: Sequence[str]) -> NoReturn:
    raise ValueError(
        'simulator="fast" does not model the following. Accept that with approximate=True, or use simulator="sumo".'
        + "".join(f"\n- {what}" for what in unmodelled)
    )


def too_large(limit: str) -> NoReturn:
    raise ValueError(f'simulator="fast" takes at most {limit}: cut the scenario down, or use simulator="sumo"')
