"""How closely the twin follows SUMO on one network."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from tabulate import tabulate

from fair_envs.evaluation.heuristics import heuristic
from fair_envs.evaluation.rollouts import evaluate, evaluate_all

ENV_ID = "fair/TrafficLight-v0"
CONTROLLERS = ("existing-plan", "fixed-cycle", "max-pressure", "random")
MEAN_ERROR, WORST_ERROR = 0.08, 0.20
"""The errors in delay up to which the twin is called trustworthy."""
_LOCKED_UP = 0.8
"""A controller locks SUMO up if an episode finishes less than this part of the trips that the best one does."""
_TWIN_EPISODES = 32

Figures = Mapping[str, np.ndarray]
"""A score's `episode_extras`."""


@dataclass(frozen=True)
class Comparison:
    """Each controller's episodes on both simulators. Medians are compared, since one jam can double a mean."""

    users: Sequence[str]
    sumo: Mapping[str, Figures]
    twin: Mapping[str, Figures]
    speeds: tuple[float, float] | None = None
    """SUMO's steps a second, and the twin's."""

    @property
    def errors(self) -> dict[str, float]:
        """The twin's relative error in delay, under each controller that does not lock SUMO up."""
        best = max(figures["finished_trips"].max() for figures in self.sumo.values())
        return {
            name: float(np.median(self.twin[name]["delay"]) / np.median(figures["delay"]) - 1)
            for name, figures in self.sumo.items()
            if figures["finished_trips"].min() >= _LOCKED_UP * best
        }

    @property
    def is_trusted(self) -> bool:
        sizes = np.abs(list(self.errors.values()))
        return bool(len(sizes) and sizes.mean() <= MEAN_ERROR and sizes.max() <= WORST_ERROR)

    def by_user(self) -> tuple[np.ndarray, np.ndarray]:
        """(controllers, users) of delay, on SUMO and on the twin. A user that no vehicle reaches has NaN."""
        sumo, twin = (
            np.array(
                [
                    np.ma.median(np.ma.masked_invalid(side[name]["delay_by_user"]), 0).filled(np.nan)
                    for name in self.sumo
                ]
            )
            for side in (self.sumo, self.twin)
        )
        return sumo, twin

    def __str__(self) -> str:
        return "\n\n".join(self._parts())

    def _parts(self) -> Iterator[str]:
        errors, (sumo, twin) = self.errors, self.by_user()
        rows = [
            [
                user,
                *(f"{true:.1f} {ours - true:+.1f}" for true, ours in zip(sumo[:, index], twin[:, index], strict=True)),
            ]
            for index, user in enumerate(self.users)
            if np.isfinite(sumo[:, index] + twin[:, index]).all()
        ]
        yield "Seconds of delay a vehicle on SUMO, and the twin's error:"
        yield tabulate(
            rows,
            ["user", *self.sumo],
            disable_numparse=True,
            colalign=["left"] + ["right"] * len(self.sumo) if rows else None,
        )
        rows = [
            [
                name,
                _spread(self.sumo[name]),
                _spread(self.twin[name]),
                f"{errors[name]:+.1%}" if name in errors else "SUMO locks up",
            ]
            for name in self.sumo
        ]
        yield "The whole network's delay, as the median and range of the episodes:"
        yield tabulate(rows, ["controller", "SUMO", "twin", "error"], disable_numparse=True)
        if self.speeds:
            slow, fast = self.speeds
            yield f"Steps a second, controllers included: SUMO {slow:,.0f}, the twin {fast:,.0f} ({fast / slow:.0f}×)."
        if not errors:
            yield "Every controller locks SUMO up, so there is nothing to compare."
            return
        sizes = np.abs(list(errors.values()))
        yield f"The twin's delay is {sizes.mean():.1%} off on average and {sizes.max():.1%} at worst. " + (
            "Trust it for training here, and score on SUMO."
            if self.is_trusted
            else f"That is more than {MEAN_ERROR:.0%} or {WORST_ERROR:.0%}: do not rely on it here, "
            "unless SUMO's own range is as wide and more episodes bring the two together."
        )


def _spread(figures: Figures) -> str:
    delay = figures["delay"]
    return f"{np.median(delay):.1f} ({delay.min():.1f} to {delay.max():.1f})"


def compare(options: Mapping[str, Any], controllers: Sequence[str] = CONTROLLERS, episodes: int = 3) -> Comparison:
    """Run a network, given as the env's options, on both simulators."""
    if "simulator" in options:
        raise ValueError("both simulators are run, so leave simulator out")
    options, names = {"observation": "movements", **options}, list(dict.fromkeys(controllers))
    on_twin = {**options, "simulator": "fast"}
    policies = [heuristic(ENV_ID, name, env_kwargs=on_twin) for name in names]
    evaluate(policies[0], ENV_ID, episodes=1, env_kwargs=on_twin)  # So that compiling is not timed.
    sides, speeds = [], []
    for kwargs, count in ((options, episodes), (on_twin, max(episodes, _TWIN_EPISODES))):
        start = time.perf_counter()
        scores = evaluate_all(policies, ENV_ID, episodes=count, env_kwargs=kwargs)
        speeds.append(float(np.sum([score.lengths for score in scores])) / (time.perf_counter() - start))
        sides.append({name: score.episode_extras for name, score in zip(names, scores, strict=True)})
    return Comparison(scores[0].users, sides[0], sides[1], (speeds[0], speeds[1]))
