"""The paper's agents and sweeps, and a way to look up their results."""

from collections.abc import Sequence

import numpy as np

from fair_envs.leaderboard.results import Result
from fair_envs.leaderboard.tasks import Task

Q_LEARNERS = ("blind-dqn", "ggf-dqn", "dqn", "cdqn", "csdqn")
ACTOR_CRITICS = ("blind-a2c", "ggf-a2c", "a2c", "blind-ppo", "ggf-ppo", "ppo")
CURVE_AGENTS = ("blind-dqn", "dqn", "cdqn", "csdqn", "a2c", "ppo")
ALPHA_AGENTS = ("dqn", "cdqn", "csdqn", "a2c", "ppo")
SWEPT = ("cdqn", "csdqn")
ALIKE = {"dqn": "dqn-as-cdqn", "cdqn": "cdqn", "csdqn": "csdqn-as-cdqn"}
"""The three Q-learners with CDQN's hyperparameters, so that only the algorithm differs."""
PUBLISHED, DEFAULTS = "paper-", ""
"""The prefixes of an agent's name, for the paper's own algorithm and for the one with our defaults."""
SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)


def paper_name(agent: str, welfare: str = "G3F") -> str:
    return agent.upper().removeprefix("BLIND-") if "-" in agent else f"{welfare}-{agent.upper()}"


def swept(task: Task, share: float) -> Task:
    """The task with its first user entitled to `share`, and the others to equal parts of the rest."""
    return task if np.isclose(task.welfare.p[0], share) else task.sweep(0, [share])[0]


class Runs:
    """Looks up one `family`'s results by task and agent, at the paper's budget for that agent by default."""

    def __init__(self, results: Sequence[Result], short: int, long: int, family: str) -> None:
        self.short, self.long, self.family = short, long, family
        self.results = {(result.task.name, result.agent, result.budget): result for result in results}
        for result in results:
            for cause in result.failures.values():
                raise ValueError(
                    f"{result.agent} failed on {result.task.name}, so the figures would be incomplete: {cause}"
                )

    def get(self, task: str, agent: str, budget: int | None = None) -> Result:
        usual = self.short if agent in (*Q_LEARNERS, *ALIKE.values()) else self.long
        return self.results[task, self.family + agent, budget or usual]

    def means(self, task: str, agent: str) -> np.ndarray:
        """Each user's mean return, with shape (seeds, users)."""
        return np.array([score.mean for score in self.get(task, agent).scores()])

    def welfare(self, task: str, agent: str, budget: int | None = None) -> np.ndarray:
        return np.array([score.objective for score in self.get(task, agent, budget).scores()])
