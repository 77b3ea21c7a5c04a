"""Reading a scenario into the twin's tables."""

import math
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fair_envs.envs.traffic.network.inputs import seconds
from fair_envs.envs.traffic.network.layout import Layout
from fair_envs.envs.traffic.network.programs import RAIL_CROSSING, RAIL_SIGNAL
from fair_envs.envs.traffic.network.scenario import Scenario
from fair_envs.envs.traffic.network.twin import tables
from fair_envs.envs.traffic.network.twin.audit import Audit, unmodelled_options
from fair_envs.envs.traffic.network.twin.demand import Demand
from fair_envs.envs.traffic.network.twin.plans import Plans
from fair_envs.envs.traffic.network.twin.programs import Phase, Programs
from fair_envs.envs.traffic.network.twin.railways import TRAINS, add_level_crossing, add_rail_signal, block_after
from fair_envs.envs.traffic.network.twin.roads import Roads
from fair_envs.envs.traffic.network.twin.routing import SAMPLES
from fair_envs.envs.traffic.network.twin.trips import Trips
from fair_envs.envs.traffic.sumo_pool import FORCED_ARGUMENTS, start_worker

_FOREVER = 1e12
_READ = (
    "default.departlane default.departspeed time-to-impatience scale end ignore-route-errors "
    "device.rerouting.adaptation-steps device.rerouting.adaptation-interval"
)


class Model(NamedTuple):
    """The `City` that the stepping kernel reads, and what is needed only around it."""

    city: tables.City
    sources: np.ndarray
    people: np.ndarray
    """The sources of pedestrians."""
    choices: np.ndarray
    scale: float
    lane_ids: list[str]
    junctions: int
    lights: int
    unmodelled: list[str]
    unmodelled_programs: list[str]
    """What matters only while the controlled signals run their own programs."""
    left_out: list[str]


@lru_cache(maxsize=4)
def read_model(scenario: Scenario, layout: Layout) -> Model:
    with closing(start_worker(Path(__file__).with_name("survey.py"), "Survey")) as survey:
        roads, defaults = Roads(scenario.net_file), {}
        if names := unmodelled_options(scenario.options):
            survey.call("load", ["--net-file", str(scenario.net_file), *FORCED_ARGUMENTS], 0)
            defaults = survey.call("options", names)
        # All of the demand is loaded at once, so that SUMO meets every type and every mistake.
        settings = (*(pair for pair in scenario.settings if pair[0] != "route-steps"), ("route-steps", "0"))
        whole = replace(scenario, settings=settings)
        survey.call("load", whole.arguments, 0)
        options, signals = survey.call("options", _READ.split()), survey.call("programs")
        columns, lights = _columns(signals, layout)
        rail_signals = [name for name, program in signals.items() if program["type"] == RAIL_SIGNAL]
        rail_lights = {columns[name] + light for name in rail_signals for light in range(len(signals[name]["state"]))}
        end = seconds(options["end"]) - scenario.begin if seconds(options["end"]) >= 0 else 86_400.0
        plans = Plans(roads, columns, layout.targets)
        demand = Demand([*scenario.additional_files, *scenario.route_files], scenario.begin, end, options)
        trips = Trips(demand, plans, survey, layout.kind_of, rail_lights)
    audit = Audit(scenario, defaults, trips, {name: program["id"] for name, program in signals.items()})
    unmodelled, unmodelled_programs = audit.findings(layout.signals)
    sources = trips.sources(demand.sources)
    if trips.left_out and not (len(sources) and (unmodelled or options["ignore-route-errors"] == "true")):
        raise ValueError("\n- ".join([trips.left_out[0], *unmodelled]))
    types, *routing = trips.tables()
    remembered = float(options["device.rerouting.adaptation-steps"])
    remembered *= seconds(options["device.rerouting.adaptation-interval"])
    parts: tuple[Any, ...] = (
        *roads.tables(_numbered(layout.measured_lanes), _numbered(layout.approaches)),
        *plans.tables(),
        types,
        *routing,
        *_programs(signals, columns, layout, trips).tables(),
        np.float32(types["length"].max(initial=0) + types["min_gap"].max(initial=0)),
        np.float32(patience if (patience := seconds(options["time-to-impatience"])) > 0 else np.inf),
        math.ceil(remembered / SAMPLES) if trips.paths else 0,
    )
    return Model(
        tables.City(*parts),
        sources,
        trips.sources(demand.people),
        np.array(trips.choices, tables.CHOICE),
        float(options["scale"]),
        [lane.id for lane in roads.lanes],
        roads.junctions,
        lights,
        unmodelled,
        unmodelled_programs,
        trips.left_out,
    )


def _columns(signals: Mapping[str, Any], layout: Layout) -> tuple[dict[str, int], int]:
    """Each signal's first column in a row of lights, the controlled ones first; and the row's length."""
    others = [name for name in signals if name not in layout.signals]
    links = [*np.diff(layout.link_starts), *(len(signals[name]["state"]) for name in others)]
    *starts, lights = accumulate(map(int, links), initial=tables.LETTERS)
    return dict(zip([*layout.signals, *others], starts, strict=True)), lights


def _programs(signals: Mapping[str, Any], columns: Mapping[str, int], layout: Layout, trips: Trips) -> Programs:
    programs, roads, used = Programs(), trips.plans.roads, trips.plans.used_lanes()
    has_trains = any(facts["class"] in TRAINS for facts in trips.facts.values())
    guarded = {link for name in signals if signals[name]["type"] == RAIL_SIGNAL for link in roads.signal_links[name]}
    for name, program in signals.items():
        links, column, lights = roads.signal_links[name], columns[name], len(program["state"])
        tracks = [link for link in links if not link.signal and link.inside[0] in used]
        if program["type"] == RAIL_SIGNAL and has_trains:
            for link in links:
                if link.signal and link.inside[0] in used:
                    block = [lane for lane in block_after(link, guarded) if lane in used]
                    add_rail_signal(programs, column + link.signal[1], block)
        elif program["type"] == RAIL_CROSSING and tracks:
            add_level_crossing(programs, column, lights, tracks)
        elif program["type"] in (RAIL_SIGNAL, RAIL_CROSSING):
            programs.add_rail_program(column, [Phase("G" * lights, _FOREVER, _FOREVER, 0)])
        else:
            programs.add_signal(program, column, [link for link in links if link.signal], roads, name in layout.signals)
    return programs


def _numbered(names: Any) -> dict[str, int]:
    return {name: index for index, name in enumerate(names)}
