"""Builds a network's domain from the env's options."""

import math
from contextlib import closing
from typing import Any

import numpy as np

from fair_envs.core.users import listed
from fair_envs.envs.traffic.network import options
from fair_envs.envs.traffic.network.coupling import checked_blocking_cost, couple
from fair_envs.envs.traffic.network.dynamics import Network
from fair_envs.envs.traffic.network.files import absolute, named_files
from fair_envs.envs.traffic.network.inputs import seconds
from fair_envs.envs.traffic.network.layout import Layout, Signal
from fair_envs.envs.traffic.network.overflow import LONG_QUEUE
from fair_envs.envs.traffic.network.physics import Physics
from fair_envs.envs.traffic.network.rules import Limits
from fair_envs.envs.traffic.network.scenario import Scenario, read_scenario
from fair_envs.envs.traffic.network.signals import Signals
from fair_envs.envs.traffic.network.sumo import Sumo
from fair_envs.envs.traffic.network.survey import Survey
from fair_envs.envs.traffic.network.users import assign_users
from fair_envs.support.files import refuse_unwritable
from fair_envs.support.options import flag, number
from fair_envs.support.threads import Rows

_SIGNALS_PER_CORE = 16
"""The fewest signals, over all envs, that are worth a core. Each takes the twin about 2 microseconds a step."""


def build_network(
    num_envs: int,
    simulator: str,
    reward: str,
    step_seconds: int,
    limits: Limits,
    files: tuple[Any, Any, Any, Any],
    *,
    users: Any = None,
    signals: Any = None,
    observation: str = "lanes",
    begin: float | None = None,
    end: float | None = None,
    phases: str = "distinct",
    couple_metres: float = 0,
    blocking_cost: float = 0,
    sumo_args: Any = (),
    output_dir: Any = None,
    approximate: bool = False,
    long_queue: Any = LONG_QUEUE,
) -> Network:
    """`files` holds the options network, sumocfg, net_file and route_file."""
    sees_movements = observation == "movements"
    blocking_cost = checked_blocking_cost(blocking_cost, couple_metres)
    if output_dir is not None:
        if simulator == "fast":
            raise ValueError('the twin writes none of SUMO\'s outputs, so output_dir needs simulator="sumo"')
        refuse_unwritable(output_dir := absolute("output_dir", output_dir))
    sumocfg, replaced = named_files(*files)
    for name, second in (("begin", begin), ("end", end)):
        if second is not None:
            replaced[name] = str(number(name, seconds(second, name) if isinstance(second, str) else second, 0, 1e9))
    with closing(Survey()) as survey:
        known = survey.options()
        given = options.typed(sumo_args, known, output_dir is not None)
        for name, value in replaced.items():
            if given.setdefault(known[name], value) != value:
                raise ValueError(f"sumo_args sets --{name}, which another option has set already")
        if sumocfg:
            given |= options.configured(sumocfg, known, given)
        scenario = read_scenario(given, sumocfg)
        available, lanes = survey.network(scenario)
    if phases == "distinct":
        available = tuple(signal._replace(greens=signal.timings.stages) for signal in available)
    layout = couple(Layout(_controlled(signals, available, scenario), sees_movements), lanes, couple_metres)
    edges = {lane.rpartition("_")[0] for lane in lanes}
    groups, layout = assign_users(users, layout, dict(scenario.vehicle_types), edges, scenario.has_pedestrians)
    rows = Rows(num_envs, math.ceil(_SIGNALS_PER_CORE / len(layout.signals)) if simulator == "fast" else num_envs)
    lights = Signals(rows, layout, step_seconds, limits)
    physics: Physics
    if simulator == "sumo":
        physics = Sumo(num_envs, scenario, layout, step_seconds, output_dir)
    else:
        from fair_envs.envs.traffic.network.twin import Twin

        physics = Twin(rows, scenario, layout, step_seconds, flag("approximate", approximate))
    return Network(physics, lights, scenario, layout, groups, reward, blocking_cost, long_queue)


def _controlled(wanted: Any, available: tuple[Signal, ...], scenario: Scenario) -> tuple[Signal, ...]:
    if not available:
        raise ValueError("the network has no traffic signals, so there is nothing to control")
    by_name = {signal.name: signal for signal in available}
    given = wanted.split(",") if isinstance(wanted, str) else wanted
    names = list(by_name) if given is None else [str(name).strip() for name in np.atleast_1d(given)]
    if not names or len(set(names)) < len(names):
        raise ValueError(f"signals must name one signal or more, each once, not {wanted!r}")
    for name in names:
        if name not in by_name:
            raise ValueError(f"the network has no road signal {name!r}; choose from {listed(list(by_name))}")
        if name in scenario.switched_signals:
            raise ValueError(
                f"a WAUT switches the program of signal {name!r}, which would overrule the agent: "
                "remove its wautJunction, or leave it out of signals=[...]"
            )
    return tuple(by_name[name] for name in names)
