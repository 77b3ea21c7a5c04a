"""The options of the two traffic ids, and the domain that they select."""

from collections.abc import Mapping, Sequence

from fair_envs.core.dynamics import Dynamics
from fair_envs.envs.traffic.junction import scenario
from fair_envs.envs.traffic.junction.dynamics import Junction
from fair_envs.envs.traffic.junction.scenario import Demand, Schedule
from fair_envs.envs.traffic.junction.sumo import Sumo
from fair_envs.envs.traffic.junction.twin import Twin
from fair_envs.envs.traffic.network.dynamics import Network
from fair_envs.envs.traffic.network.files import PathLike, sumo_arguments
from fair_envs.support.options import choice, number

SIMULATORS = ("sumo", "fast")
REWARDS = ("waiting", "per_vehicle")


def traffic_light(
    num_envs: int,
    simulator: str = "sumo",
    demand: Demand | None = None,
    schedule: Schedule | None = None,
    reward: str = "waiting",
    step_seconds: int = 10,
    yellow_seconds: int = 3,
    network: str | None = None,
    sumocfg: PathLike | None = None,
    net_file: PathLike | None = None,
    route_file: PathLike | Sequence[PathLike] | None = None,
    users: Mapping[str, Sequence[str]] | None = None,
    begin: float | None = None,
    end: float | None = None,
) -> Dynamics:
    simulator, reward = choice("simulator", simulator, SIMULATORS), choice("reward", reward, REWARDS)
    timing = scenario.timing(step_seconds, yellow_seconds)
    if all(option is None for option in (network, sumocfg, net_file, route_file)):
        _refuse("needs your own network (sumocfg, or net_file and route_file)", users=users, begin=begin, end=end)
        if schedule is None:
            schedule = [(scenario.HOUR, scenario.MORNING if demand is None else demand)]
        else:
            _refuse("cannot be given beside a schedule, whose blocks each have their own", demand=demand)
        physics = (Sumo if simulator == "sumo" else Twin)(num_envs, *timing)
        return Junction(num_envs, physics, schedule, timing[0], reward == "per_vehicle")
    if simulator == "fast":
        raise ValueError(
            'simulator="fast" is a twin of the built-in junction only; your own network needs simulator="sumo"'
        )
    per_vehicle = reward if reward == "per_vehicle" else None
    _refuse("applies to the built-in junction only", demand=demand, schedule=schedule, reward=per_vehicle)
    arguments = sumo_arguments(network, sumocfg, net_file, route_file)
    for name, second in (("begin", begin), ("end", end)):
        if second is not None:
            arguments += [f"--{name}", str(number(name, second, 0, 1e9))]
    return Network(num_envs, arguments, users, timing)


def traffic_day(
    num_envs: int,
    simulator: str = "sumo",
    demand: Demand | None = None,
    schedule: Schedule | None = None,
    reward: str = "waiting",
    step_seconds: int = 10,
    yellow_seconds: int = 3,
) -> Dynamics:
    """`demand` is the morning's, from which the rest of the day follows."""
    if schedule is None:
        demand, schedule = None, scenario.day(scenario.MORNING if demand is None else demand)
    return traffic_light(num_envs, simulator, demand, schedule, reward, step_seconds, yellow_seconds)


def _refuse(reason: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise ValueError(f"the option {name} {reason}")
