"""Ten seeds of each agent on one core and on two, and two such jobs on the same two cores.

To time only some agents: python benchmarks/core_rows.py PPO DQN
"""

import os
import sys
from ast import literal_eval
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from against_release import JOBS, SPECIES, training
from other_process import serve, served
from timing import Row, compare, on_cores, pin, rates

CASES = {
    **dict.fromkeys(("DQN", "CDQN", "CSDQN", "WelfareQ"), (SPECIES, 15_000)),
    "SteeredDQN": (SPECIES, 8_000),
    "A2C": (SPECIES, 300_000),
    **dict.fromkeys(("PPO", "DualPPO", "ERAM"), (SPECIES, 100_000)),
    "ConditionedPPO": (SPECIES, 40_000),
    **dict.fromkeys(("IPPO", "SteeredIPPO", "MAPPO", "SOTO", "FEN"), (JOBS, 50_000)),
    "Allocator": ("fair/EVCharging-v0", 50_000),
}
"""Each takes a few seconds, which is far less than a leaderboard's run."""


def seeds_on_cores(names: Sequence[str] = tuple(CASES)) -> Iterator[Row]:
    for name in names:
        work = training(name, *CASES[name], 10, {})
        yield compare(f"{name}, 10 seeds, 2 cores", on_cores(2, work), "1 core", work, 1.7, rounds=2)


def shared_cores() -> Iterator[Row]:
    """The peer is the same two jobs, each kept to one process. With RELEASE set, it is that copy of the project."""
    for name in ("DQN", "A2C", "PPO"):
        pin(2)
        with ExitStack() as stack, ThreadPoolExecutor() as threads:

            def pair(name: str = name, **variables: str):  # noqa: ANN202
                case = sys.executable, Path(__file__).name, name, *CASES[name]
                jobs = [stack.enter_context(served(*case, **variables)) for _ in range(2)]
                return lambda: sum(threads.map(lambda job: job(), jobs))

            release = {"PYTHONPATH": os.environ["RELEASE"]} if "RELEASE" in os.environ else {}
            ours, theirs = rates(pair(), pair(FAIR_ENVS_CORES="1", **release), rounds=2)
        pin(1)
        peer = Path(release["PYTHONPATH"]).name if release else "One process each"
        yield Row(f"Two jobs of {name} with 10 seeds, on the same 2 cores", peer, ours, theirs, target=1 / 1.1)


if __name__ == "__main__":
    if sys.argv[1] in CASES:
        pin(1)
        for row in seeds_on_cores(sys.argv[1:]):
            print(row, flush=True)
    else:
        serve(training(*map(literal_eval, sys.argv[1:]), 10, {}))
