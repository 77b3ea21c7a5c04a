"""Whole processes: start-up, peak memory, and the runner on one core and on two."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from timing import Row, pin

_STEP = "import gymnasium as gym, {}; env = gym.make('{}'); env.reset(); env.step(0)"
_PEAK = "; print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
SPECIES = "fair/SpeciesConservation-v0"


def _seconds(*arguments: str, repeats: int = 5, **options: object) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run([sys.executable, *arguments], check=True, capture_output=True, **options)
        times.append(time.perf_counter() - start)
    return min(times)


def start_up() -> Iterator[Row]:
    allowance, peer = _seconds("-c", "import gymnasium") + 0.2, "`import gymnasium` + 0.2 s"
    yield Row("`import fair_envs`", peer, _seconds("-c", "import fair_envs"), allowance, " s")
    yield Row("`fair-envs --help`", peer, _seconds("-m", "fair_envs.cli", "--help"), allowance, " s")
    theirs = _seconds("-c", _STEP.format("mo_gymnasium", "four-room-v0"))
    with tempfile.TemporaryDirectory() as cache:
        for state, repeats in (("cold", 1), ("warm", 3)):
            ours = _seconds(
                "-c", _STEP.format("fair_envs", SPECIES), repeats=repeats, env={**os.environ, "NUMBA_CACHE_DIR": cache}
            )
            yield Row(f"A script's first step, {state} Numba cache", "MO-Gymnasium `four-room-v0`", ours, theirs, " s")


def memory() -> Iterator[Row]:
    ours = f"import baselines; baselines.CSDQN('{SPECIES}', seeds=10).learn(60_000)"
    theirs = (
        "import fair_envs, mo_gymnasium as mo, stable_baselines3 as sb3; "
        f"sb3.DQN('MlpPolicy', mo.wrappers.LinearReward(mo.make('{SPECIES}')), buffer_size=100_000).learn(5_000)"
    )
    own, peer = (
        int(subprocess.check_output([sys.executable, "-c", code + _PEAK]).split()[-1]) / 1024 for code in (ours, theirs)
    )
    yield Row("Peak memory, 10 seeds of CSDQN", "the 1 GB budget", own, 1024, " MB")
    yield Row("Peak memory a seed, 10 seeds of CSDQN", "SB3 DQN, one seed", own / 10, peer, " MB")


def reports() -> Iterator[Row]:
    """Whole commands, on copies of the reference results under other names."""
    from fair_envs.leaderboard.results import REFERENCE_FOLDER, read_folder

    stored = [result for result in read_folder(REFERENCE_FOLDER)[0] if result.budget]
    with tempfile.TemporaryDirectory() as folder:
        for number, result in enumerate(islice(cycle(stored), 1000)):
            replace(result, agent=f"{result.agent}-{number // len(stored)}").write(Path(folder, f"{number}.json"))
        calls = {
            "The page": f"report({folder!r}, {folder + '/page.html'!r})",
            "The LaTeX table and CSV": f"report({folder!r}, {[folder + '/table.tex', folder + '/table.csv']})",
            "A frame": f"frame({folder!r})",
            "A frame of curves": f"frame({folder!r}, curves=True)",
        }
        for what, call in calls.items():
            seconds = _seconds("-c", f"from fair_envs import leaderboard; leaderboard.{call}", repeats=1)
            yield Row(f"{what} of 1,000 result files", "the 10 s budget", seconds, 10, " s")


def runner() -> Iterator[Row]:
    """Eight jobs at the default budget and seeds."""
    times = []
    for cores in (2, 1):
        pin(cores)
        with tempfile.TemporaryDirectory() as folder:
            command = f"-m fair_envs.cli run dqn cdqn --tasks species --out {folder}"
            times.append(_seconds(*command.split(), repeats=1))
    yield Row("`fair-envs run`, 8 jobs on two cores", "one core", *times, " s", target=1.8)
