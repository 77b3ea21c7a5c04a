"""One year of the otter and abalone model."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from fair_envs.core.dynamics import Dynamics, Recipe, Search
from fair_envs.core.streams import pick, uniform
from fair_envs.envs.species import heuristics
from fair_envs.envs.species import parameters as model
from fair_envs.envs.species.parameters import AGES, CAPACITY, CULL_TO, OTTER_CAPACITY
from fair_envs.support.jit import inline, lean_kernel
from fair_envs.support.options import choice, flag

_MAX_ABALONE = 4.0
_OTTERS, _LAST_ACTION = AGES, AGES + 1


class Species(Dynamics):
    """Sea otters eat northern abalone, and both species are endangered.

    ## Description

    A manager chooses one measure each year, and a step is a year. Otters that thrive keep the abalone scarce, so the
    two species compete for the manager's favour. The model is that of Chadès, Curtis and Martin (2012), as Siddique,
    Weng and Zimmer (2020) use it.

    ## Users

    The users are `otters` and `abalone`.

    ## Observation space

    There are 11 numbers. The first ten are the abalone per m² in each age class. The last is the number of otters
    divided by 4,073, which is the most that the habitat can hold.

    ## Action space

    - 0: Do nothing.
    - 1: Introduce otters.
    - 2: Guard the abalone against poachers.
    - 3: Cull otters.
    - 4: Do half of 2 and half of 3.

    ## Rewards

    After each step, the otters get their number divided by 4,073, and the abalone get their total density per m².

    ## Starting state

    There are no otters, and there are 0.23 abalone per m².

    ## Episode end

    An episode is truncated after 5,000 steps. It never terminates.

    ## Version history

    - v0: The first version.

    Args:
        functional_response: How much an otter eats at each density of abalone. It is one of "linear-1" to "linear-4",
            "hyperbolic-1", "hyperbolic-2", "sigmoid-1" and "sigmoid-2".
        growth_noise: Whether each year draws the abalone's growth rate from those of several habitats, as Chadès does.
            The RL papers use the mean rate.
    """

    users = ("otters", "abalone")
    description = "Sea otters and the abalone that they eat. Each species is rewarded with its population every year."

    def __init__(self, num_envs: int, functional_response: str = "linear-3", growth_noise: bool = False) -> None:
        super().__init__(num_envs)
        response = choice("functional_response", functional_response, model.FUNCTIONAL_RESPONSES)
        self.settings = np.array([*model.FUNCTIONAL_RESPONSES[response], flag("growth_noise", growth_noise)])
        self.observation_space = spaces.Box(0, np.array([_MAX_ABALONE] * AGES + [1], np.float32))
        self.action_space = spaces.Discrete(len(model.ACTION_NAMES))
        self.reward_space = spaces.Box(0, np.array([1, _MAX_ABALONE]), dtype=np.float64)
        self.state = np.zeros((num_envs, AGES + 2))
        """The age classes' densities, the number of otters and the last action."""
        self.observations = np.zeros((num_envs, AGES + 1), np.float32)
        self.rewards = np.zeros((num_envs, 2))

    def reset(self, rows: np.ndarray) -> None:
        self.state[rows] = [*model.START_DENSITIES, 0, model.NOTHING]
        self.observations[rows] = self.state[rows, :-1]

    def step(self, actions: np.ndarray) -> np.ndarray:
        _year(self.state, actions, self.streams, self.settings, self.observations, self.rewards)
        return self.rewards

    def observe(self) -> np.ndarray:
        return self.observations

    def heuristics(self) -> Mapping[str, Callable[..., Any]]:
        return heuristics.BY_NAME

    def tune(self, search: Search) -> Recipe:
        settings: list[dict] = [{"year": year} for year in range(0, 5000, 50)]
        settings += [{"restart_below": step / 20} for step in range(1, 21)]
        return search.best_of(
            [{"name": "protect-only"}, *({"name": "introduce-and-protect", **one} for one in settings)]
        )

    def render(self, row: int) -> np.ndarray:
        from fair_envs.envs.species.rendering import draw

        state = self.state[row]
        return draw(state[:AGES], state[_OTTERS], int(state[_LAST_ACTION]))


@inline
def _grow_abalone(ages: np.ndarray, rate: float) -> float:
    density, born = 0.0, 0.0
    for age in range(AGES):
        density += ages[age]
        born += model.FERTILITY[age] * ages[age]
    factor = rate * CAPACITY / ((CAPACITY + (rate - 1) * density) * model.LESLIE_GROWTH)
    oldest = ages[AGES - 1]
    for age in range(AGES - 1, 0, -1):
        ages[age] = ages[age - 1] * model.SURVIVAL * factor
    ages[AGES - 1] += oldest * model.SURVIVAL * factor
    ages[0] = born * factor
    return (born + density * model.SURVIVAL) * factor


@inline
def _grow_otters(otters: float, action: int, streams: np.ndarray, row: int) -> float:
    spill, severity = uniform(streams, row), uniform(streams, row)
    if otters > 0:
        otters *= np.exp(model.OTTER_GROWTH * (1 - otters / OTTER_CAPACITY))
    spilled = otters * (0.77 - 0.19 * severity)
    otters = otters if spill >= 0.1 else spilled if spilled >= 10 else 0.0
    culled = (action == model.CULL) + 0.5 * (action == model.HALF_AND_HALF)
    return otters - culled * max(otters - CULL_TO, 0.0)


@inline
def _poached_share(action: int, heads: bool, density: float) -> float:
    level = (action == model.NOTHING) + (action == model.CULL) + 0.5 * (action == model.HALF_AND_HALF)
    share = 0.1 + level * (0.13 if heads else 0.07) if level > 0 else 0.11 if heads else 0.09
    return 0.01 if density < 0.01 else share


@lean_kernel
def _year(
    state: np.ndarray,
    actions: np.ndarray,
    streams: np.ndarray,
    settings: np.ndarray,
    observations: np.ndarray,
    rewards: np.ndarray,
) -> None:
    most, power, half, saturation, growth_noise = settings[0], settings[1], settings[2], settings[3], settings[4]
    for row in range(len(state)):
        ages, action = state[row], actions[row]
        rate = model.GROWTH
        if growth_noise:
            rate = model.HABITAT_GROWTH[pick(model.HABITAT_SHARES, uniform(streams, row))]
        density = _grow_abalone(ages, rate)
        otters = model.OTTERS_INTRODUCED if action == model.INTRODUCE else ages[_OTTERS]
        otters = _grow_otters(otters, action, streams, row)

        prey = density * density if power == 2 else density
        eaten = min(density, most * prey / (half + saturation * prey) * (365 / model.AREA) * otters)
        left = 0.0
        for age in range(AGES):
            ages[age] = max(ages[age] - eaten / AGES, 0.0)
            left += ages[age]
        density -= eaten
        density *= 1 - _poached_share(action, uniform(streams, row) < 0.5, density)

        # One factor takes both what the empty classes could not give and the poachers' share.
        factor = density / left if left > 0 else 0.0
        for age in range(AGES):
            ages[age] *= factor
            observations[row, age] = ages[age]
        ages[_OTTERS], ages[_LAST_ACTION] = otters, action
        observations[row, AGES] = rewards[row, 0] = otters / OTTER_CAPACITY
        rewards[row, 1] = left * factor
