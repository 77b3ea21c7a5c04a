"""Tune each task's anchor policies on other episodes, score them on the task's own, and rewrite `anchors.json`.

python -m fair_envs.leaderboard.retune [TASK ...]
"""

import json
import sys

from fair_envs.leaderboard.anchors import ANCHORS_FILE, compute, stored
from fair_envs.leaderboard.suites import select
from fair_envs.support.files import write_text


def main(names: list[str]) -> None:
    anchors = dict(stored())
    for task in select(names or None):
        anchor = anchors[task.name] = compute(task)
        print(task.name, *(f"{key} {anchor[key]['welfare']:.4f}" for key in ("floor", "blind", "best")), sep="  ")
        write_text(ANCHORS_FILE, json.dumps(anchors, indent=1) + "\n")


if __name__ == "__main__":
    main(sys.argv[1:])
