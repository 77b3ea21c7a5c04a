"""Tasks, the runner, tuning, result files and the report."""

from fair_envs.leaderboard.boards import headline
from fair_envs.leaderboard.reporting.writing import compare, frame, report
from fair_envs.leaderboard.results import Result, read_folder
from fair_envs.leaderboard.running.job import Job
from fair_envs.leaderboard.running.runner import run
from fair_envs.leaderboard.running.tuning import tune
from fair_envs.leaderboard.suites import TASKS, TRACKS
from fair_envs.leaderboard.tasks import Task
from fair_envs.leaderboard.verification import Check, verify

__all__ = [
    "TASKS",
    "TRACKS",
    "Check",
    "Job",
    "Result",
    "Task",
    "compare",
    "frame",
    "headline",
    "read_folder",
    "report",
    "run",
    "tune",
    "verify",
]
