"""Reading a scenario into the twin's tables."""

from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fair_envs.envs.traffic.network.layout import Layout
from fair_envs.envs.traffic.network.scenario import Scenario
from fair_envs.envs.traffic.network.twin import tables
from fair_envs.envs.traffic.network.twin.demand import Demand
from fair_envs.envs.traffic.network.twin.limits import refuse, refuse_options, unknown_options
from fair_envs.envs.traffic.network.twin.plans import Plans
from fair_envs.envs.traffic.network.twin.programs import program_tables, unmodelled
from fair_envs.envs.traffic.network.twin.roads import Roads
from fair_envs.envs.traffic.network.twin.trips import Trips
from fair_envs.envs.traffic.sumo_pool import FORCED_ARGUMENTS, start_worker

_READ = ["default.departlane", "default.departspeed", "time-to-impatience", "scale", "end"]


class Model(NamedTuple):
    """The `City` that the stepping kernel reads, and what is needed only around it."""

    city: tables.City
    sources: np.ndarray
    choices: np.ndarray
    scale: float
    lane_ids: list[str]
    junctions: int
    lights: int
    unmodelled_programs: dict[str, str]


@lru_cache(maxsize=4)
def read_model(scenario: Scenario, layout: Layout) -> Model:
    with closing(start_worker(Path(__file__).with_name("survey.py"), "Survey")) as survey:
        if scenario.reroutes:
            refuse("rerouting on the way", "a rerouter, or a rerouting or taxi device")
        roads = Roads(scenario.net_file)
        if unknown := unknown_options(scenario.options):
            survey.call("load", ["--net-file", str(scenario.net_file), *FORCED_ARGUMENTS], 0)
            refuse_options(scenario.options, survey.call("options", unknown))
        # All of the demand is loaded at once, so that SUMO meets every type and every mistake.
        settings = (*(pair for pair in scenario.settings if pair[0] != "route-steps"), ("route-steps", "0"))
        whole = replace(scenario, settings=settings)
        survey.call("load", whole.arguments, 0)
        options, programs = survey.call("options", _READ), survey.call("programs")
        lacking = {signal: what for signal, program in programs.items() if (what := unmodelled(program))}
        for signal in lacking.keys() - set(layout.signals):
            refuse(lacking[signal], f"the signal {signal!r}")
        order = [*layout.signals, *(signal for signal in programs if signal not in layout.signals)]
        links = [
            *np.diff(layout.link_starts),
            *(len(programs[s]["state"]) for s in order[len(layout.signals) :]),
        ]
        *starts, lights = accumulate(map(int, links), initial=tables.LETTERS)
        columns = dict(zip(order, starts, strict=True))
        files = [*scenario.additional_files, *scenario.route_files]
        end = float(options["end"]) - scenario.begin if float(options["end"]) >= 0 else 86_400.0
        plans = Plans(roads, columns, layout.targets)
        demand = Demand(files, scenario.begin, end, options)
        types, trips, routes, paths, sources, choices = Trips(demand, plans, survey, layout.kind_of).tables()
    parts: tuple[Any, ...] = (
        *roads.tables(_numbered(layout.measured_lanes), _numbered(layout.approaches)),
        *plans.tables(),
        types,
        trips,
        routes,
        paths,
        *program_tables(programs, columns, layout.signals, roads),
        np.float32(types["length"].max(initial=0) + types["min_gap"].max(initial=0)),
        np.float32(patience if (patience := float(options["time-to-impatience"])) > 0 else np.inf),
    )
    lane_ids = [lane.id for lane in roads.lanes]
    return Model(
        tables.City(*parts), sources, choices, float(options["scale"]), lane_ids, roads.junctions, lights, lacking
    )


def _numbered(names: Any) -> dict[str, int]:
    return {name: index for index, name in enumerate(names)}
