"""The twin of a city beside bare libsumo, and how its cost grows with the network."""

import copy
import tempfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

import gymnasium as gym
import libsumo
import numpy as np
from timing import Row, Work, rates

import fair_envs  # noqa: F401
from fair_envs.envs.traffic.network.files import bundled_networks

ENVS, STEPS, COPIES = 32, 360, 10
_NAMES = {"id", "from", "to", "via", "tl", "incLanes", "intLanes"}


def twin(**options: object) -> tuple[Work, np.ndarray, tuple]:
    """An hour of 32 envs, in which each signal shows its phases in turn for 30 s; the phases; and the signals."""
    env = gym.make_vec("fair/TrafficLight-v0", ENVS, simulator="fast", observation="movements", **options)
    phases = np.arange(STEPS)[:, None] // 3 % env.single_action_space.nvec
    actions = np.repeat(phases[:, None], ENVS, axis=1)

    def work() -> float:
        env.reset()
        for action in actions:
            env.step(action)
        return ENVS * STEPS

    return work, phases, env.unwrapped.dynamics.layout.controlled


def bare(config: Path, phases: np.ndarray, signals: tuple) -> Work:
    """The same hour and lights, with nothing read back."""
    shown = [[], []] * STEPS
    for step, (olds, news) in enumerate(zip([phases[0], *phases], phases, strict=False)):
        changes = [
            (signal.name, signal.greens[old], signal.greens[new])
            for signal, old, new in zip(signals, olds, news, strict=True)
            if old != new or not step
        ]
        shown[2 * step] = [
            (
                name,
                "".join("y" if was in "Gg" and will not in "Gg" else was for was, will in zip(old, new, strict=True)),
            )
            for name, old, new in changes
        ]
        shown[2 * step + 1] = [(name, new) for name, _, new in changes]

    def work() -> float:
        libsumo.start(["sumo", "-c", str(config), "--time-to-teleport", "-1", "-W", "--no-step-log"])
        for index, states in enumerate(shown):
            for name, state in states:
                libsumo.trafficlight.setRedYellowGreenState(name, state)
            libsumo.simulation.step(libsumo.simulation.getTime() + (7 if index % 2 else 3))
        libsumo.close()
        return STEPS

    return work


def repeated(source: Path, target: Path) -> Path:
    """Write a network or its trips with ten copies side by side. The first keeps its names."""
    tree = ElementTree.parse(source)
    elements = []
    for element in tree.getroot():
        elements.append(element)
        for number in range(1, COPIES) if element.tag in ("edge", "tlLogic", "junction", "connection", "trip") else ():
            elements.append(copy.deepcopy(element))
            for part in elements[-1].iter():
                for key in _NAMES & part.attrib.keys():
                    names = part.attrib[key].split()
                    part.set(key, " ".join(f"{':' * (n[0] == ':')}{number}x{n.removeprefix(':')}" for n in names))
    tree.getroot()[:] = elements
    tree.write(target)
    return target


def cities() -> Iterator[Row]:
    for city in ("cologne8", "ingolstadt7"):
        work, phases, signals = twin(network=city)
        ours, theirs = rates(work, bare(bundled_networks()[city], phases, signals))
        yield Row(f"`{city}` (twin), {ENVS} envs", "bare libsumo", ours, theirs, target=100)
    config = bundled_networks()["cologne8"]
    with tempfile.TemporaryDirectory() as folder:
        net, trips = (
            repeated(config.with_suffix(suffix), Path(folder, f"ten{suffix}")) for suffix in (".net.xml", ".rou.xml")
        )
        small, _, signals = twin(sumocfg=config)
        more_lanes = twin(sumocfg=config, net_file=net, signals=[signal.name for signal in signals])[0]
        one, lanes, cars = rates(small, more_lanes, twin(sumocfg=config, net_file=net, route_file=trips)[0], rounds=2)
    yield Row("`cologne8` (twin) with ten times the lanes, and the same cars", "`cologne8`", lanes, one, target=0.5)
    yield Row("`cologne8` (twin) with ten times the lanes, signals and cars", "`cologne8`", cars, one, target=0.08)
