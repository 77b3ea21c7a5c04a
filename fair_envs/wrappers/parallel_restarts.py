"""Restarts for PettingZoo, apart from the others because PettingZoo is slow to import."""

from typing import Any

from pettingzoo.utils import BaseParallelWrapper


class ParallelRestarts(BaseParallelWrapper):
    """Truncates the episode for every agent when a `RestartRule` says so."""

    def __init__(self, env: Any, rule: Any) -> None:
        super().__init__(env)
        self.rule, self.was_cut = rule, False

    @property
    def agents(self) -> list[str]:
        return [] if self.was_cut else self.env.agents

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        self.rule.forget()
        self.was_cut = False
        return self.env.reset(seed=seed, options=options)

    def step(self, actions: dict[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        observations, rewards, terminated, truncated, infos = self.env.step(actions)
        cut = self.rule.due(any(info.get("jammed", False) for info in infos.values()))
        self.was_cut = cut is not None and bool(cut[0])
        return observations, rewards, terminated, dict.fromkeys(truncated, True) if self.was_cut else truncated, infos
