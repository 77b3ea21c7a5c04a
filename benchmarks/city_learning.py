"""Train signals on the twin and score them on SUMO. Finished runs are kept, so a second call resumes.

python benchmarks/city_learning.py delay [--city cologne1 ...]   IPPO beside the four baselines, in six cities
python benchmarks/city_learning.py resco [--city cologne1 ...]   IPPO under RESCO's protocol, in the same cities
python benchmarks/city_learning.py fairness                      A fair agent beside the blind one, over approaches
python benchmarks/city_learning.py buses                         Bus priority beside the blind agent
python benchmarks/city_learning.py bologna --scenarios FOLDER    The same on acosta, from DLR-TS/sumo-scenarios
"""

import hashlib
import json
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import torch
from tabulate import tabulate

import fair_envs
from baselines import IPPO, SteeredIPPO
from fair_envs.envs.traffic.network.protocols import RESCO
from fair_envs.support.files import write_text
from fair_envs.views.batch import describe
from fair_envs.welfare import G3F

ID = "fair/TrafficLight-v0"
CITIES = ("cologne1", "cologne3", "cologne8", "ingolstadt1", "ingolstadt7", "ingolstadt21")
RULES = ("existing-plan", "actuated", "fixed-cycle", "max-pressure")
SETTINGS: dict[str, Any] = {
    "share_weights": False,
    "team_share": 0.2,
    "hidden": 64,
    "layers": 2,
    "n_envs": 32,
    "rollout_steps": 32,
    "epochs": 2,
    "minibatches": 4,
    "restarts": True,
    "gamma": 0.9,
    "gae_lambda": 0.8,
    "clip": 0.2,
    "entropy": 0.01,
    "barrier": 0.0,
    "learning_rate": 0.003,
    "max_grad_norm": 0.5,
    "huber": True,
    "value_scale": 10.0,
}
"""All that the figures depend on, so that they outlast a change of the agents' defaults."""
STEERING = {"entropy": 0.03, "steering_steps": 5000}
AGENTS = {"ippo": partial(IPPO, **SETTINGS), "steered-ippo": partial(SteeredIPPO, **SETTINGS | STEERING)}
COUPLING = {"ingolstadt21": {"couple_metres": 50, "blocking_cost": 200}}
"""For agents only. It changes what each signal sees and is paid, and neither the traffic nor the score."""
FAR_SIGHTED = {"gamma": 0.95, "gae_lambda": 0.7, "entropy": 0.01, "epochs": 4, "rollout_steps": 16}
"""For Bologna, where a queue takes minutes to block another junction. They were chosen on seed 100."""
OWN_QUEUES = {"long_queue": None}
GRIDLOCK = 0.15
"""An episode ends in gridlock if more than this part of its trips are unfinished."""


@dataclass(frozen=True)
class Run:
    controller: str
    env: dict[str, Any]
    """Options for both simulators."""
    reward: str = "delay"
    """What the agent is paid in training. Every score is of the waiting per vehicle."""
    ratio: float = 0.8
    """Of each G3F weight to the one before."""
    settings: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    """Further options of the env, for training alone."""


@dataclass(frozen=True)
class Study:
    folder: Path
    seeds: int
    episodes: int
    steps: int
    scenarios: Path | None

    def results(self, run: Run) -> dict[str, np.ndarray]:
        """Each figure with a row for every episode of every seed."""
        seeds = [self._result(run, seed) for seed in range(self.seeds if run.controller in AGENTS else 1)]
        return {name: np.concatenate([seed[name] for seed in seeds]) for name in seeds[0]}

    def _path(self, run: Run, seed: int) -> Path:
        key = json.dumps([asdict(run), seed, self.episodes, self.steps * (run.controller in AGENTS)], sort_keys=True)
        name = Path(run.env.get("network") or run.env["sumocfg"]).stem
        return self.folder / f"{name}-{run.controller}-{hashlib.sha256(key.encode()).hexdigest()[:10]}"

    def _result(self, run: Run, seed: int) -> dict[str, list]:
        path = Path(f"{self._path(run, seed)}.json")
        if not path.exists():
            write_text(path, json.dumps({"run": asdict(run), "seed": seed, "figures": self._measure(run, seed)}))
        return json.loads(path.read_text())["figures"]

    def _measure(self, run: Run, seed: int) -> dict[str, list]:
        options = {**run.env, "observation": "movements"}
        shares = describe(ID, options).entitlements
        welfare, seconds = G3F(shares, run.ratio ** np.arange(len(shares))), 0.0
        if run.controller not in AGENTS:
            policy = fair_envs.heuristic(ID, run.controller, env_kwargs=options)
        else:
            twin = {**options, "simulator": "fast", "reward": run.reward, **run.training}
            agent = AGENTS[run.controller](ID, env_kwargs=twin, welfare=welfare, seeds=[seed], **run.settings)
            start = time.process_time()
            policy, seconds = agent.learn(self.steps).policy(), time.process_time() - start
            if agent.interrupted:
                raise KeyboardInterrupt
            agent.save(self._path(run, seed), overwrite=True)
        options["reward"] = "per_vehicle"
        score = fair_envs.evaluate(policy, ID, episodes=self.episodes, welfare=welfare, env_kwargs=options)
        extras = {name: values.tolist() for name, values in score.episode_extras.items()}
        return {**extras, "welfare": [score.welfare], "cpu_seconds": [seconds]}


def _gridlocked(results: dict[str, np.ndarray]) -> str:
    unfinished = results["unfinished_trips"]
    return f"{np.sum(unfinished > GRIDLOCK * (unfinished + results['finished_trips']))} of {len(unfinished)}"


def _spread(values: np.ndarray) -> str:
    return f"{np.median(values):.1f} ({np.mean(values):.1f})"


def _city_row(city: str, controller: str, results: dict[str, np.ndarray]) -> dict[str, Any]:
    return {
        "City": city,
        "Controller": controller,
        "Delay": _spread(results["delay"]),
        "99th-percentile wait": _spread(results["waiting_p99"]),
        "Longest wait": f"{results['waiting_max'].max():.0f}",
        "Longest red": f"{results['longest_red'].max():.0f}",
        "Gridlock": _gridlocked(results),
        "CPU s a seed": f"{np.median(results['cpu_seconds']):.0f}",
    }


def delay(study: Study, cities: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    """Median (and mean) seconds over episodes, and the longest in any."""
    for city in cities or CITIES:
        for rule in RULES:
            yield _city_row(city, rule, study.results(Run(rule, {"network": city})))
        env = {"network": city, **COUPLING.get(city, {})}
        yield _city_row(city, "ippo", study.results(Run("ippo", env)))
        yield _city_row(city, "ippo, long_queue=None", study.results(Run("ippo", env, training=OWN_QUEUES)))


def resco(study: Study, cities: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    """Median (and mean) seconds over episodes, and the longest in any."""
    for city in cities or CITIES:
        yield _city_row(city, "ippo", study.results(Run("ippo", {"network": city, **COUPLING.get(city, {}), **RESCO})))


def fairness(study: Study, cities: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    """G3F of the approaches' waiting per vehicle: the mean over seeds, and its standard deviation."""
    for city in cities or ["ingolstadt7"]:
        env = {"network": city}
        fair = Run("steered-ippo", env, "per_vehicle", settings={"steering_steps": 5000})
        for run in (*(Run(rule, env) for rule in RULES), Run("ippo", env), Run("ippo", env, "waiting"), fair):
            results = study.results(run)
            yield {
                "Controller": f"{run.controller}, paid {run.reward}" if run.controller in AGENTS else run.controller,
                "G3F": f"{results['welfare'].mean():.2f} ± {results['welfare'].std():.2f}",
                "Worst approach's waiting": f"{np.nanmax(np.nanmean(results['waiting_by_user'], axis=0)):.1f}",
                "Delay": _spread(results["delay"]),
                "Gridlock": _gridlocked(results),
            }


def _bus_row(controller: str, results: dict[str, np.ndarray]) -> dict[str, Any]:
    return {
        "Controller": controller,
        "Buses' waiting": _spread(results["waiting_by_user"][:, 0]),
        "Buses' delay": _spread(results["delay_by_user"][:, 0]),
        "Cars' delay": _spread(results["delay_by_user"][:, 1]),
        "99th-percentile wait": _spread(results["waiting_p99"]),
        "Longest wait": f"{results['waiting_max'].max():.0f}",
        "Longest red": f"{results['longest_red'].max():.0f}",
        "Unfinished trips": f"{results['unfinished_trips'].mean():.0f}",
    }


def buses(study: Study, cities: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    """Median (and mean) seconds over episodes, and the longest in any."""
    for city in cities or ["ingolstadt7"]:
        env = {"network": city, "users": "vehicle_class"}
        fair = Run("steered-ippo", env | {"entitlements": {"bus": 10, "passenger": 1}}, ratio=0.5, training=OWN_QUEUES)
        for run in (*(Run(rule, env) for rule in RULES), Run("ippo", env, training=OWN_QUEUES), fair):
            yield _bus_row(run.controller, study.results(run))


def bologna(study: Study, cities: tuple[str, ...]) -> Iterator[dict[str, Any]]:
    """Median (and mean) seconds over episodes, and the longest in any."""
    if study.scenarios is None:
        raise click.UsageError("give --scenarios, the folder that holds acosta/run.sumocfg")
    users = {"bus": ["bus"], "car": ["passenger", "ignoring"]}
    env = {"sumocfg": str(study.scenarios / "acosta" / "run.sumocfg"), "users": users}
    blind = Run("ippo", env)
    fair = Run("steered-ippo", env | {"entitlements": {"bus": 40, "car": 1}}, ratio=0.5)
    for run in (fair, blind, *(Run(rule, env) for rule in RULES)):
        yield _bus_row(run.controller, study.results(run))
    longer = replace(study, seeds=min(study.seeds, 2), steps=2 * study.steps)
    far_sighted = replace(fair, settings=FAR_SIGHTED, training={"end": 1800})
    yield _bus_row("steered-ippo, far-sighted", longer.results(far_sighted))


SECTIONS = {"delay": delay, "resco": resco, "fairness": fairness, "buses": buses, "bologna": bologna}


@click.command(help=__doc__)
@click.argument("section", type=click.Choice(list(SECTIONS)))
@click.option("--city", multiple=True)
@click.option("--seeds", default=3)
@click.option("--episodes", default=3)
@click.option("--steps", default=600_000)
@click.option("--folder", default="results/cities", type=Path, help="Empty it after a change to the code.")
@click.option("--scenarios", type=Path, help="The folder that holds acosta.")
def main(
    section: str, city: tuple[str, ...], seeds: int, episodes: int, steps: int, folder: Path, scenarios: Path | None
) -> None:
    torch.set_num_threads(1)
    rows = list(SECTIONS[section](Study(folder, seeds, episodes, steps, scenarios), city))
    print(SECTIONS[section].__doc__, tabulate(rows, "keys", "github", disable_numparse=True), sep="\n")


if __name__ == "__main__":
    main()
