"""How closely the twin follows SUMO: waiting cars on each approach, over 12 controllers and four scenarios.

python benchmarks/twin_fidelity.py [hours simulated for each row, default 48]
"""

import sys

import numpy as np
from tabulate import tabulate

import fair_envs
from fair_envs.envs.traffic.junction.scenario import APPROACHES, MORNING
from fair_envs.evaluation.rollouts import evaluate_all
from fair_envs.leaderboard import anchors

HOUR, DAY = "fair/TrafficLight-v0", "fair/TrafficLightNonStationary-v0"
SCENARIOS = {
    "default": (HOUR, {}),
    "light": (HOUR, {"demand": {name: np.multiply(flows, 0.6) for name, flows in MORNING.items()}}),
    "even": (HOUR, {"demand": dict.fromkeys(APPROACHES, (70, 260, 130))}),
    "day": (DAY, {}),
}
CONTROLLERS = {
    "random": {"name": "random"},
    **{
        f"cycle {steps}": {"name": "fixed-cycle", "steps": steps}
        for steps in [(2, 4, 6, 1), (2, 2, 2, 2), (3, 5, 7, 2), (4, 8, 12, 2)]
    },
    **{f"longest queue ×{hold}": {"name": "longest-queue", "hold": hold} for hold in (1, 3)},
    **{f"max pressure ×{hold}": {"name": "max-pressure", "hold": hold} for hold in (1.5, 3)},
    "linear": {"name": "linear"},
    "tuned for north": anchors.rules(anchors.stored()["traffic-north"])["best"]["recipe"],
    "tuned for the day": anchors.rules(anchors.stored()["traffic-day"])["blind"]["recipe"],
}


def main(hours: int) -> None:
    rows, errors, noises = [], [], []
    policies = [fair_envs.heuristic(HOUR, **recipe) for recipe in CONTROLLERS.values()]
    for scenario, (env, options) in SCENARIOS.items():
        episodes = hours if env == HOUR else hours // 4
        sumo, twin = (
            evaluate_all(policies, env, episodes=episodes, env_kwargs={**options, "simulator": name})
            for name in ("sumo", "fast")
        )
        for controller, true, ours in zip(CONTROLLERS, sumo, twin, strict=True):
            error, counted = ours.mean / true.mean - 1, true.mean < -1
            errors += error[counted].tolist()
            noises += ((ours.returns - true.returns).std(axis=0, ddof=1) / episodes**0.5 / -true.mean)[counted].tolist()
            rows.append(
                [scenario, controller, *(f"{-cars:.2f} {off:+.1%}" for cars, off in zip(true.mean, error, strict=True))]
            )
    print(tabulate(rows, ["scenario", "controller", *(f"{name}: SUMO, twin's error" for name in APPROACHES)], "github"))
    print(
        f"\n{len(errors)} cells above one car: mean error {np.abs(errors).mean():.2%}, worst "
        f"{np.abs(errors).max():.2%}, bias {np.mean(errors):+.2%}."
    )
    print(f"Standard error of a cell: mean {np.mean(noises):.2%}, worst {np.max(noises):.2%}.")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 48)
