"""Result files with chosen figures, for tests of the report."""

import numpy as np

from fair_envs.leaderboard import TASKS
from fair_envs.leaderboard.results import Result, SeedResult, file_name
from fair_envs.leaderboard.running.experiments import PreparedTask

CONFLICT = PreparedTask(TASKS["species-conflict"]).record
NASTY = [
    '=HYPERLINK("x")',
    "</script><script>document.title='run'</script><img src=x>",
    r"\input{a} 5% & $_#",
    "a|b\n[c](d)",
    "_α-$x^$ <b>é</b> %{x}",
]


def store(
    folder, agent, means, task=CONFLICT, budget=60_000, users=("otters", "abalone"), config=None, observes="", **more
):
    """One seed for each mean, or each list of episodes. `None` is a seed that failed. Curves rise to the mean."""
    seeds = [SeedResult(seed, error="it broke") for seed in range(len(means))]
    for seed, mean in enumerate(means):
        if mean is not None:
            returns = np.broadcast_to(mean, (task.episodes, len(users)))
            curve = {"curve_steps": [budget // 2, budget], "curve_rewards": np.outer([0.5, 1], returns[0]).tolist()}
            seeds[seed] = SeedResult(seed, returns=returns.tolist(), observes=observes, **(curve if budget else {}))
    result = Result(task, agent, budget, config or {}, list(users), {}, seeds, **more)
    result.write(folder / file_name(task.name, agent, budget))
