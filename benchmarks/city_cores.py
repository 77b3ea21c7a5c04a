"""Cities on one core and on two, in one run. Run it on an otherwise idle Linux machine.

python benchmarks/city_cores.py [twin] [sumo]
"""

import os
import resource
import sys
import time
from collections.abc import Iterator
from multiprocessing import get_context

import gymnasium as gym
import numpy as np
from city_speed import ENVS, twin
from env_rows import stepping
from timing import HEADER, Row, Work, pin, rates

import fair_envs
from fair_envs.support.threads import Rows

ID = "fair/TrafficLight-v0"


def _on(cores: int, make: object) -> Work:
    """An env reads the number of cores when it is made."""
    os.environ["FAIR_ENVS_CORES"] = str(cores)
    return make()


def _serial_share(work: Work) -> float:
    """The part of the time, on one core, that is spent outside the row kernels' rows."""
    run, inside = Rows.run, 0.0

    def timed(rows: Rows, *arguments: object) -> None:
        nonlocal inside
        start = time.perf_counter()
        run(rows, *arguments)
        middle = time.perf_counter()
        run(no_rows, *arguments)
        inside, extra[0] = inside + 2 * middle - start - time.perf_counter(), extra[0] + time.perf_counter() - middle

    no_rows, extra, Rows.run, start = Rows(0, 1), [0.0], timed, time.perf_counter()
    work()
    Rows.run = run
    return 1 - inside / (time.perf_counter() - start - extra[0])


def _twice(work: Work) -> Work:
    """Two processes do the work at once."""

    def both() -> float:
        other = get_context("fork").Process(target=work)
        other.start()
        units = work()
        other.join()
        return 2 * units

    return both


def _junctions() -> Work:
    env = gym.make_vec(ID, 256, simulator="fast", autoreset_mode="SameStep")
    return stepping(env, [np.full(256, step // 3 % 4) for step in range(360)])


def twin_cores() -> Iterator[Row]:
    makers = {
        f"`{city}` (twin), {ENVS} envs": lambda city=city: twin(network=city)[0] for city in ("cologne8", "ingolstadt7")
    }
    for name, make in {**makers, "TrafficLight (twin), 256 envs": _junctions}.items():
        one, two = _on(1, make), _on(2, make)
        slow, fast, slow_pair, fast_pair = rates(one, two, _twice(one), _twice(two), rounds=5)
        yield Row(f"{name}, two cores ({_serial_share(one):.1%} serial)", "one core", fast, slow, target=1.7)
        yield Row(
            "Two such jobs at once, on the same two cores", "each with one thread", fast_pair, slow_pair, target=0.9
        )


def sumo_cores() -> Iterator[Row]:
    """The serial share is the caller's own CPU time, beside that of SUMO's processes."""
    for city in ("cologne8", "ingolstadt7"):
        options, seconds = {"network": city, "observation": "movements"}, []
        policy = fair_envs.heuristic(ID, "max-pressure", env_kwargs=options)
        fair_envs.evaluate(policy, ID, episodes=1, env_kwargs=options | {"max_episode_steps": 1})
        for cores in (1, 2):
            pin(cores)
            start, own, theirs = time.perf_counter(), time.process_time(), _children_seconds()
            fair_envs.evaluate(policy, ID, episodes=4, env_kwargs=options)
            seconds.append(time.perf_counter() - start)
            own, theirs = time.process_time() - own, _children_seconds() - theirs
        name = f"Four episodes of `{city}` on SUMO, two cores ({own / (own + theirs):.1%} serial)"
        yield Row(name, "one core", seconds[1], seconds[0], " s", 1.7)


def _children_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


if __name__ == "__main__":
    pin(2)
    print(HEADER)
    for section in sys.argv[1:] or ("twin", "sumo"):
        for row in {"twin": twin_cores, "sumo": sumo_cores}[section]():
            print(row, flush=True)
