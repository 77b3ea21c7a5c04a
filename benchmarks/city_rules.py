"""Every rule's delay on SUMO, on every bundled network: python benchmarks/city_rules.py [EPISODES [NETWORK...]]"""

import sys

import fair_envs
from fair_envs.envs.traffic.network.files import bundled_networks
from fair_envs.evaluation.rollouts import evaluate_all

ID = "fair/TrafficLight-v0"
RULES = ("random", "existing-plan", "actuated", "fixed-cycle", "longest-queue", "max-pressure")
_RESCO_HOUR = ("cologne", "ingolstadt", "grid4x4", "arterial4x4")


def main(episodes: str = "2", *networks: str) -> None:
    print("| Network |", " | ".join(f"`{rule}`" for rule in RULES), "|\n|---|" + "--:|" * len(RULES))
    for network in networks or bundled_networks():
        # The others' configurations run for up to three days.
        options = {"network": network} | ({} if network.startswith(_RESCO_HOUR) else {"end": 1800})
        policies = [fair_envs.heuristic(ID, rule, env_kwargs=options) for rule in RULES]
        scores = evaluate_all(policies, ID, episodes=int(episodes), env_kwargs=options)
        print(f"| `{network}` |", " | ".join(f"{score.extras['delay']:,.0f}" for score in scores), "|", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
