"""Tasks, the runner, result files and the report."""

from fair_envs.leaderboard.report.writing import report
from fair_envs.leaderboard.results import Result, read_folder
from fair_envs.leaderboard.run.job import Job
from fair_envs.leaderboard.run.runner import run
from fair_envs.leaderboard.tasks import TASKS, Task

__all__ = ["TASKS", "Job", "Result", "Task", "read_folder", "report", "run"]
