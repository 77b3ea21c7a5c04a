"""What the commands need of a saved agent. They reach `baselines` only through an entry point."""

from collections.abc import Mapping
from typing import Any, Protocol

from fair_envs.core.policy import Policy
from fair_envs.views.batch import EnvSource
from fair_envs.welfare import Welfare


class SavedAgent(Protocol):
    env: EnvSource | None
    env_kwargs: dict[str, Any]
    files: dict[str, str]
    seeds: tuple[int, ...]
    diverged: list[int]
    welfare: Welfare
    serves_any_welfare: bool
    config: Any

    def policy(self, seed: int, welfare: Welfare | None) -> Policy: ...

    def change_env(self, options: Mapping[str, Any]) -> None: ...
