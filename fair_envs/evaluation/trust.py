"""How closely the twin, our fast surrogate simulator, follows SUMO on one network."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from tabulate import tabulate

from fair_envs.evaluation.heuristics import heuristic
from fair_envs.evaluation.rollouts import evaluation_seeds, play
from fair_envs.views.batch import dynamics_of, make_batch, make_one

ENV_ID = "fair/TrafficLight-v0"
CONTROLLERS = ("existing-plan", "fixed-cycle", "max-pressure", "random")
MEAN_ERROR, WORST_ERROR = 0.08, 0.20
"""The errors in delay up to which the twin is called trustworthy. The second holds for pedestrians' waiting too."""
TWIN_EPISODES = 32
_STILL_SECONDS, _GRIDLOCK_FRACTION = 300, 0.25
"""An episode ends in gridlock if over this fraction of its vehicles stand still throughout its final seconds."""
_FEW_VEHICLES = 20
"""The fraction's least denominator, so that a few waiting vehicles on an empty road are not a gridlock."""

Figures = Mapping[str, np.ndarray]
"""The env's extras for each episode, and the fraction of the vehicles on the road that are `stuck` at its end."""


@dataclass(frozen=True)
class Comparison:
    """Each controller's episodes on both simulators. Medians are compared, since one jam can double a mean."""

    users: Sequence[str]
    """The users' names."""
    sumo: Mapping[str, Figures]
    """Each controller's figures on SUMO."""
    twin: Mapping[str, Figures]
    """The same on the twin."""
    speeds: tuple[float, float] | None = None
    """SUMO's steps a second, and the twin's."""
    approximations: Sequence[str] = ()
    """What the twin leaves out of the files or simplifies. SUMO runs them as they are."""

    def medians(self, controller: str, figure: str = "delay") -> tuple[np.ndarray, np.ndarray]:
        """SUMO's median and the twin's. If SUMO ever gridlocks, each side counts only its other episodes, if any."""
        sumo, twin = self.sumo[controller], self.twin[controller]
        skips = _gridlocked(sumo).any()
        true, ours = (
            np.ma.masked_invalid(side[figure][~(_gridlocked(side) & skips) | _gridlocked(side).all()])
            for side in (sumo, twin)
        )
        return np.ma.filled(np.ma.median(true, 0), np.nan), np.ma.filled(np.ma.median(ours, 0), np.nan)

    @property
    def errors(self) -> dict[str, float]:
        """The twin's relative error in delay, under each controller that does not always gridlock SUMO."""
        return self._errors("delay")

    @property
    def pedestrian_errors(self) -> dict[str, float]:
        """The same for pedestrians' waiting, where they wait."""
        return self._errors("pedestrian_waiting")

    def _errors(self, figure: str) -> dict[str, float]:
        names = [name for name, figures in self.sumo.items() if figure in figures and not _gridlocked(figures).all()]
        medians = {name: self.medians(name, figure) for name in names}
        return {name: float(ours / true - 1) for name, (true, ours) in medians.items() if true > 0}

    @property
    def is_trusted(self) -> bool:
        """Whether the errors are within `MEAN_ERROR` on average, and `WORST_ERROR` at worst."""
        sizes = np.abs(list(self.errors.values()))
        worst = max(map(abs, (*sizes, *self.pedestrian_errors.values())), default=0)
        return bool(len(sizes) and sizes.mean() <= MEAN_ERROR and worst <= WORST_ERROR)

    def by_user(self) -> tuple[np.ndarray, np.ndarray]:
        """(controllers, users) of delay, on SUMO and on the twin. A user that no vehicle reaches has NaN."""
        sumo, twin = np.array([self.medians(name, "delay_by_user") for name in self.sumo]).swapaxes(0, 1)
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
        yield "The whole network's delay, as the median and range of the episodes:"
        yield self._table("delay", errors)
        if self.pedestrian_errors:
            yield "The seconds that a pedestrian stands:"
            yield self._table("pedestrian_waiting", self.pedestrian_errors)
        if self.approximations:
            yield "\n- ".join(["The twin needs approximate=True here, since it does not model:", *self.approximations])
        if self.speeds:
            slow, fast = self.speeds
            yield f"Steps a second, controllers included: SUMO {slow:,.0f}, the twin {fast:,.0f} ({fast / slow:.0f}×)."
        if not errors:
            yield "Every controller gridlocks SUMO, so there is nothing to compare."
            return
        sizes = np.abs(list(errors.values()))
        walking = max(map(abs, self.pedestrian_errors.values()), default=None)
        yield (
            f"The twin's delay is {sizes.mean():.1%} off on average and {sizes.max():.1%} at worst"
            + (". " if walking is None else f", and pedestrians' waiting {walking:.1%} at worst. ")
        ) + (
            "Trust it for training here, and score on SUMO."
            if self.is_trusted
            else f"That is more than {MEAN_ERROR:.0%} or {WORST_ERROR:.0%}: do not rely on it here, "
            "unless SUMO's own range is as wide and more episodes bring the two together."
        )

    def _table(self, figure: str, errors: Mapping[str, float]) -> str:
        rows = []
        for name in self.sumo:
            sides = zip((self.sumo[name], self.twin[name]), self.medians(name, figure), strict=True)
            is_stuck = bool(_gridlocked(self.sumo[name]).all())
            error = f"{errors[name]:+.1%}" if name in errors else "gridlock on SUMO" * is_stuck
            rows.append([name, *(_spread(side, figure, median) for side, median in sides), error])
        return tabulate(rows, ["controller", "SUMO", "twin", "error"], disable_numparse=True)


def _gridlocked(figures: Figures) -> np.ndarray:
    return figures["stuck"] > _GRIDLOCK_FRACTION


def _spread(figures: Figures, figure: str, median: np.ndarray) -> str:
    values, locked = figures[figure], _gridlocked(figures)
    gridlocks = f", {locked.sum()} of {len(locked)} in gridlock" * bool(locked.any())
    return f"{median:.1f} ({values.min():.1f} to {values.max():.1f}{gridlocks})"


class _GridlockDetector:
    """Finds the vehicles that stand in the same place at three checks in an episode's last minutes."""

    def __init__(self, dynamics: Any, steps: int) -> None:
        self.physics, self.rows, self.steps, self.step = dynamics.physics, range(dynamics.num_envs), steps, 0
        span = -(-_STILL_SECONDS // dynamics.step_seconds)
        self.checks = (steps - span, steps - span // 2, steps)
        self.places: list[list[set]] = []
        self.stuck: list[float] = []

    def __call__(self) -> bool:
        self.step = self.step % self.steps + 1
        if self.step in self.checks:
            pictures = (self.physics.picture(row)[0] for row in self.rows)
            self.places.append([{(lane, round(position, 2)) for lane, position, *_ in cars} for cars in pictures])
        if self.step == self.steps:
            for places in zip(*self.places, strict=True):
                still = set.intersection(*places) if self.checks[0] > 0 else ()
                self.stuck.append(len(still) / max(_FEW_VEHICLES, len(places[-1])))
            self.places = []
        return True


def run(options: Mapping[str, Any], controllers: Sequence[str], episodes: int) -> tuple[dict[str, Figures], float]:
    """Each controller's figures on one simulator, and the steps that were taken a second."""
    seeds = evaluation_seeds(0, episodes)
    figures: dict[str, Figures] = {}
    policies = {name: heuristic(ENV_ID, name, env_kwargs=options) for name in controllers}
    with closing(make_one(ENV_ID, options)) as env:
        dynamics = env.get_wrapper_attr("dynamics")
        steps = options.get("max_episode_steps") or dynamics.horizon
    with closing(make_batch(ENV_ID, min(episodes, dynamics.episodes_at_once(episodes, steps)), options)) as envs:
        for policy in policies.values():  # One step each, so that compiling and starting are not timed.
            play(policy, envs, seeds[:1], watch=lambda: False)
        start = time.perf_counter()
        for name, policy in policies.items():
            detector = _GridlockDetector(dynamics_of(envs)[0], steps)
            extras = play(policy, envs, seeds, watch=detector).extras
            figures[name] = {**extras, "stuck": np.array(detector.stuck[:episodes])}
    return figures, len(policies) * episodes * steps / (time.perf_counter() - start)


def compare(options: Mapping[str, Any], controllers: Sequence[str] = CONTROLLERS, episodes: int = 3) -> Comparison:
    """Run a network on SUMO and on the twin, and compare the two. Print the result to read it.

    SUMO runs the files as they are. The twin approximates whatever it does not model, and the result lists that.

    Args:
        options: The options of `fair/TrafficLight-v0` that name the network, such as `{"sumocfg": "city.sumocfg"}`,
            and any others except `simulator`.
        controllers: The names of the heuristics that run the signals.
        episodes: The episodes on SUMO for each controller. The twin runs at least 32.
    """
    if "simulator" in options:
        raise ValueError("both simulators are run, so leave simulator out")
    options, names = {"observation": "movements", **options}, list(dict.fromkeys(controllers))
    on_twin = {**options, "simulator": "fast", "approximate": True}
    with closing(make_one(ENV_ID, on_twin)) as env:
        dynamics = env.get_wrapper_attr("dynamics")
    twin, fast = run(on_twin, names, max(episodes, TWIN_EPISODES))
    sumo, slow = run(options, names, episodes)
    return Comparison(dynamics.users, sumo, twin, (slow, fast), dynamics.approximations)
