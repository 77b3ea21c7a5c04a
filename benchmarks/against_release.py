"""Each agent's speed with its defaults, beside the same agent in another copy of the project.

mkdir ../release && git archive COMMIT | tar -x -C ../release
python benchmarks/against_release.py ../release
"""

import sys
from ast import literal_eval
from functools import partial
from pathlib import Path

from other_process import serve, served
from timing import HEADER, Work, compare, pin, repeated

SPECIES, TAXI, JOBS = "fair/SpeciesConservation-v0", "fair/Taxi-v0", "fair/JobScheduling-v0"
CASES = [
    *((name, SPECIES, 1_000) for name in ("DQN", "CDQN", "CSDQN", "SteeredDQN", "WelfareQ")),
    *((name, SPECIES, 8_000) for name in ("A2C", "PPO", "DualPPO", "ERAM")),
    ("DQN", TAXI, 1_000),
    ("PPO", TAXI, 3_200),
    *((name, JOBS, 6_400) for name in ("IPPO", "SteeredIPPO", "SOTO", "FEN")),
]
SHAPE = ("n_envs", "rollout_steps", "epochs", "minibatches")
"""Both sides get ours, so that new tuning does not count as a change of speed."""


def training(name: str, env: str, steps: int, seeds: int, settings: dict) -> Work:
    import baselines

    agent = getattr(baselines, name)(env, seeds=seeds, **settings)
    return repeated(partial(agent.learn, steps, progress=False), steps * seeds)


def main(release: Path) -> None:
    import baselines

    pin(1)
    print(HEADER)
    for name, env, steps in CASES:
        config = vars(getattr(baselines, name)(env).config)
        settings = {key: config[key] for key in SHAPE if key in config}
        for seeds in (1, 10):
            case = name, env, steps * (4 if seeds == 1 else 1), seeds, settings
            with served(sys.executable, Path(__file__).name, *case, PYTHONPATH=str(release)) as theirs:
                what = f"{name} on {env}, {seeds} seed{'s' * (seeds > 1)}"
                print(compare(what, training(*case), release.name, theirs, target=0.9), flush=True)


if __name__ == "__main__":
    if len(sys.argv) == 2:
        main(Path(sys.argv[1]))
    else:
        serve(training(*map(literal_eval, sys.argv[1:])))
