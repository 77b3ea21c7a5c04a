"""The traffic light beside bare libsumo and sumo-rl: an hour of the default demand under the fixed cycle."""

import os
import tempfile
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

import gymnasium as gym
import numpy as np
from env_rows import CYCLE, stepping
from timing import Row, rates

from fair_envs.envs.traffic.junction.scenario import MORNING, TURNS
from fair_envs.envs.traffic.junction.sumo import CARS_FILE, NET_FILE
from fair_envs.envs.traffic.network.files import bundled_networks

HOUR = list(islice(cycle(CYCLE), 360))
GREENS = ["GGrrrrGGrrrr", "rrGrrrrrGrrr", "rrrGGrrrrGGr", "rrrrrGrrrrrG"]


def _routes() -> str:
    flows = [
        f'<flow id="{name}_{turn}" route="{name}_{turn}" type="car" end="3600" probability="{flow / 3600}" '
        f'departLane="{int(turn == "left")}" departSpeed="max"/>'
        for name, demand in MORNING.items()
        for turn, flow in zip(TURNS, demand, strict=True)
    ]
    return CARS_FILE.read_text().replace("</routes>", "".join(flows) + "</routes>")


def sumo() -> Iterator[Row]:
    import sumo_data

    os.environ.update(LIBSUMO_AS_TRACI="quiet", SUMO_HOME=sumo_data.__path__[0])
    import sumo_rl  # isort: skip
    import libsumo

    folder = tempfile.TemporaryDirectory()
    routes = Path(folder.name, "hour.rou.xml")
    routes.write_text(_routes())

    def bare() -> float:
        libsumo.start(
            ["sumo", "-n", str(NET_FILE), "-r", str(routes), "--time-to-teleport", "-1", "-W", "--no-step-log"]
        )
        for old, new in zip([0, *HOUR], HOUR, strict=False):
            for state, seconds in ((GREENS[old] if old == new else GREENS[old].replace("G", "y"), 3), (GREENS[new], 7)):
                libsumo.trafficlight.setRedYellowGreenState("centre", state)
                for _ in range(seconds):
                    libsumo.simulation.step()
        libsumo.close()
        return len(HOUR)

    def peer_hour(net: Path, route: Path, begin: int = 0) -> object:
        env = sumo_rl.SumoEnvironment(
            str(net),
            str(route),
            begin_time=begin,
            num_seconds=3600,
            delta_time=10,
            yellow_time=3,
            sumo_warnings=False,
            single_agent=True,
        )

        def work() -> float:
            env.reset()
            for phase in HOUR:
                env.step(phase)
            env.close()
            return len(HOUR)

        return work

    name, cologne = "fair/TrafficLight-v0", bundled_networks()["cologne1"]
    twin = stepping(
        gym.make_vec(name, 64, simulator="fast", autoreset_mode="SameStep"), [np.full(64, phase) for phase in HOUR]
    )
    with gym.make(name) as junction, gym.make(name, sumocfg=cologne) as city:
        works = [stepping(junction, HOUR), twin, bare, peer_hour(NET_FILE, routes), stepping(city, HOUR)]
        works.append(peer_hour(cologne.with_suffix(".net.xml"), cologne.with_suffix(".rou.xml"), 25_200))
        ours, fast, plain, peer, own_network, peer_network = rates(*works, seconds=0.5)
    yield Row("TrafficLight on SUMO, `gym.make`", "bare libsumo", ours, plain, target=0.85)
    yield Row("TrafficLight on SUMO, `gym.make`", "sumo-rl on libsumo", ours, peer)
    yield Row("`cologne1` on SUMO, `gym.make`", "sumo-rl on libsumo", own_network, peer_network)
    yield Row("TrafficLight (twin), 64 envs", "bare libsumo", fast, plain, target=100)
