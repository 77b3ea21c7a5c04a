"""The speed table, in Markdown. Run it on an otherwise idle Linux machine, with the dev extra installed.

python benchmarks/speed.py [SECTION ...]
"""

import os
import sys
from pkgutil import resolve_name

from timing import HEADER, pin

SECTIONS = {
    "envs": "env_rows",
    "growth": "env_rows",
    "teams": "env_rows",
    "sumo": "sumo_rows",
    "cities": "city_speed",
    "charging": "charging_rows",
    "agents": "agent_rows",
    "more_agents": "agent_rows",
    "own_code": "agent_rows",
    "rejax": "agent_rows",
    "shared_cores": "core_rows",
    "team_agents": "team_rows",
    "entries": "entry_rows",
    "users": "agent_rows",
    "evaluation": "env_rows",
    "values": "welfare_rows",
    "mixtures": "welfare_rows",
    "start_up": "process_rows",
    "memory": "process_rows",
    "runner": "process_rows",
    "reports": "process_rows",
}


def main(sections: list[str]) -> None:
    if unknown := set(sections) - set(SECTIONS):
        sys.exit(f"unknown section {unknown.pop()!r}; choose from {', '.join(SECTIONS)}")
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
    pin(1)  # For us and for each peer, SUMO's worker included, unless a row says otherwise.
    print(HEADER)
    for section in sections or SECTIONS:
        for row in resolve_name(f"{SECTIONS[section]}:{section}")():
            print(row, flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
