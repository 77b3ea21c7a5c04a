"""Ten seeds of each agent on one core and on two, with the share of the work that more cores cannot divide.

    python benchmarks/core_rows.py [AGENT ...]

`shared_cores`, a section of speed.py, times two such jobs on the same two cores.
"""

import os
import sys
from ast import literal_eval
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from other_process import serve, served
from timing import Row, Work, on_cores, pin, rates, repeated

SPECIES, JOBS = "fair/SpeciesConservation-v0", "fair/JobScheduling-v0"
CASES = {
    **dict.fromkeys(("DQN", "CDQN", "CSDQN", "WelfareQ"), (SPECIES, 20_000)),
    "SteeredDQN": (SPECIES, 10_000),
    "A2C": (SPECIES, 300_000),
    "PPO": (SPECIES, 120_000),
    **dict.fromkeys(("DualPPO", "ERAM", "ConditionedPPO"), (SPECIES, 80_000)),
    **dict.fromkeys(("IPPO", "SteeredIPPO", "MAPPO", "SOTO", "FEN"), (JOBS, 60_000)),
    "Allocator": ("fair/EVCharging-v0", 40_000),
}
"""Each takes about three seconds on one core, which is far less than a leaderboard's run."""


def training(name: str, seeds: int, shortened: int = 1) -> Work:
    """A new agent with its defaults."""
    import baselines

    env, steps = CASES[name][0], CASES[name][1] // shortened
    return repeated(lambda: getattr(baselines, name)(env, seeds=seeds).learn(steps, progress=False), steps * seeds)


def main(names: Sequence[str]) -> None:
    pin(1)
    print("| Agent | One core | Two cores | Gain | Serial share | Most gain on 2 cores | On 16 |\n|---|" + "--:|" * 6)
    for name in names:
        training(name, 10, shortened=10)()
        works = training(name, 10), on_cores(2, training(name, 10)), training(name, 1)
        one, two, alone = rates(*works, rounds=2, warms_up=False)
        # Time is a + b × seeds, and every process pays a. With 16 cores, each seed has its own.
        serial = (10 / alone - 10 / one) / 9 / (10 / one)
        limits = f"{2 / (1 + serial):.2f}× | {10 / (1 + 9 * serial):.1f}×"
        print(f"| {name} | {one:,.0f}/s | {two:,.0f}/s | {two / one:.2f}× | {serial:.0%} | {limits} |", flush=True)


def shared_cores() -> Iterator[Row]:
    """The peer's jobs have one process each. With RELEASE set to a copy of the project, they run that copy."""
    release = os.environ.get("RELEASE")
    for name in ("DQN", "A2C", "PPO"):
        pin(2)
        with ExitStack() as stack:
            theirs = {"FAIR_ENVS_CORES": "1"} | ({"PYTHONPATH": release} if release else {})
            found = rates(_two_jobs(stack, name), _two_jobs(stack, name, **theirs), rounds=2, warms_up=False)
        pin(1)
        peer = Path(release).name if release else "One process each"
        yield Row(f"Two jobs of {name} with 10 seeds, on the same 2 cores", peer, *found, target=1 / 1.1)


def _two_jobs(stack: ExitStack, name: str, **variables: str) -> Work:
    jobs = [stack.enter_context(served(sys.executable, Path(__file__).name, name, **variables)) for _ in range(2)]
    threads = stack.enter_context(ThreadPoolExecutor())
    return lambda: sum(threads.map(lambda job: job(), jobs))


if __name__ == "__main__":
    if set(sys.argv[1:]) <= set(CASES):
        main(sys.argv[1:] or list(CASES))
    else:
        serve(training(literal_eval(sys.argv[1]), 10))
