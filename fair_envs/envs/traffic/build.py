"""The options of the two traffic ids, and the domain that they select."""

from collections.abc import Mapping, Sequence
from typing import Any

from fair_envs.core.dynamics import Dynamics
from fair_envs.envs.traffic import arguments
from fair_envs.envs.traffic.junction import scenario
from fair_envs.envs.traffic.junction.dynamics import Junction
from fair_envs.envs.traffic.junction.scenario import Demand, Schedule
from fair_envs.envs.traffic.junction.sumo import Sumo
from fair_envs.envs.traffic.junction.twin import Twin
from fair_envs.envs.traffic.network.files import PathLike
from fair_envs.envs.traffic.network.overflow import LONG_QUEUE
from fair_envs.envs.traffic.network.rules import PROGRAM, Limits, Seconds, is_program
from fair_envs.support.options import choice, whole_number
from fair_envs.support.threads import Rows

SIMULATORS = ("sumo", "fast")
REWARDS = ("waiting", "per_vehicle", "delay")
OBSERVATIONS = ("lanes", "movements")
PHASES = ("distinct", "all")
_JUNCTION_YELLOW = 3
_JUNCTIONS_PER_CORE = 8


def traffic_light(
    num_envs: int,
    simulator: str = "sumo",
    demand: Demand | None = None,
    schedule: Schedule | None = None,
    reward: str = "waiting",
    step_seconds: int = 10,
    yellow_seconds: Seconds = PROGRAM,
    network: str | None = None,
    sumocfg: PathLike | None = None,
    net_file: PathLike | None = None,
    route_file: PathLike | Sequence[PathLike] | None = None,
    users: str | Mapping[str, Sequence[str]] | None = None,
    begin: float | None = None,
    end: float | None = None,
    observation: str = "lanes",
    signals: Sequence[str] | None = None,
    min_green_seconds: Seconds = PROGRAM,
    max_red_seconds: Seconds = PROGRAM,
    all_red_seconds: Seconds = PROGRAM,
    sumo_args: str | Sequence[str] | None = None,
    output_dir: PathLike | None = None,
    couple_metres: float | None = None,
    blocking_cost: float | None = None,
    approximate: bool = False,
    phases: str = "distinct",
    long_queue: float | str | None = LONG_QUEUE,
) -> Dynamics:
    simulator, reward = choice("simulator", simulator, SIMULATORS), choice("reward", reward, REWARDS)
    files = (network, sumocfg, net_file, route_file)
    # An option at its default is None here, so that the built-in junction can refuse the others.
    of_networks: dict[str, Any] = {
        "users": users,
        "begin": begin,
        "end": end,
        "observation": None if choice("observation", observation, OBSERVATIONS) == "lanes" else "movements",
        "signals": signals,
        "phases": None if choice("phases", phases, PHASES) == "distinct" else "all",
        "sumo_args": sumo_args,
        "output_dir": output_dir,
        "couple_metres": couple_metres,
        "blocking_cost": blocking_cost,
        "long_queue": "none" if long_queue is None else None if long_queue == LONG_QUEUE else long_queue,
        "approximate": approximate or None,
    }
    if any(file is not None for file in files):
        from fair_envs.envs.traffic.network.build import build_network

        _refuse("applies to the built-in junction only", demand=demand, schedule=schedule)
        given = {name: value for name, value in of_networks.items() if value is not None}
        step_seconds = whole_number("step_seconds", step_seconds, 1, scenario.LONGEST_STEP)
        limits = Limits(yellow_seconds, all_red_seconds, min_green_seconds, max_red_seconds)
        return build_network(num_envs, simulator, reward, step_seconds, limits, files, **given)
    timing = scenario.timing(step_seconds, _JUNCTION_YELLOW if is_program(yellow_seconds) else yellow_seconds)
    for name, value in (("min_green", min_green_seconds), ("max_red", max_red_seconds), ("all_red", all_red_seconds)):
        of_networks[f"{name}_seconds"] = None if is_program(value) else value
    of_networks['reward="delay"'] = reward == "delay" or None
    _refuse("needs your own network (sumocfg, or net_file and route_file)", **of_networks)
    if schedule is None:
        schedule = [(scenario.HOUR, scenario.MORNING if demand is None else demand)]
    else:
        _refuse("cannot be given beside a schedule, whose blocks each have their own", demand=demand)
    rows = Rows(num_envs, _JUNCTIONS_PER_CORE if simulator == "fast" else num_envs)
    physics = Sumo(num_envs, *timing) if simulator == "sumo" else Twin(rows, *timing)
    return Junction(rows, physics, schedule, timing[0], reward == "per_vehicle")


def traffic_day(
    num_envs: int,
    simulator: str = "sumo",
    demand: Demand | None = None,
    schedule: Schedule | None = None,
    reward: str = "waiting",
    step_seconds: int = 10,
    yellow_seconds: int = _JUNCTION_YELLOW,
) -> Dynamics:
    if schedule is None:
        demand, schedule = None, scenario.day(scenario.MORNING if demand is None else demand)
    return traffic_light(num_envs, simulator, demand, schedule, reward, step_seconds, yellow_seconds)


traffic_light.__doc__ = f"{Junction.__doc__}{arguments.NETWORK}"
_SECTIONS = str(Junction.__doc__).partition("\n")[2]
traffic_day.__doc__ = f"A traffic light serves four approaches through a day of changing demand.\n{_SECTIONS}"


def _refuse(reason: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise ValueError(f"the option {name} {reason}")
