"""Numbers and explanations as every output prints them."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from fair_envs.core.users import listed
from fair_envs.leaderboard.boards import Board, Row
from fair_envs.leaderboard.entries import about
from fair_envs.leaderboard.suites import shipped
from fair_envs.leaderboard.tasks import weight_ratio
from fair_envs.welfare import to_dict

COLUMNS = {
    "Rank": "By headline. It needs every seed of every task, unchanged throughout, and on a track the track's number.",
    "Headline": "The mean score once each run's is clipped below at 0, with each domain counting once.",
    "Observes": "Whether each agent of a team acts on its local observation, or one controller on the global one.",
    "Regret": "1 minus the headline.",
    "Mean score": "The mean of the agent's scores over seeds and tasks, unclipped.",
    "IQM": "The interquartile mean: the mean of the middle half of those scores, which one disaster does not move.",
    "Welfare": "The task's welfare function of the users' returns, for each seed and then averaged. Higher is better.",
    "Score": "The welfare on the task's scale, where 0 is its floor and 1 its best.",
    "Noise": "The standard error that the draw of the evaluation episodes gives that score.",
    "Steps": "The budget of env steps for each seed. A heuristic needs none.",
    "Seeds": "How many independent training runs there were.",
    "Ex post": "The mean welfare of single episodes. It is lower when users only take turns across episodes.",
    "Ex ante": "The welfare of the mean return over episodes.",
    "CV": "The coefficient of variation of the users' returns. 0 is equality.",
    "Min": "The worst-off user's return.",
    "Max": "The best-off user's return.",
    "Price of fairness": "The share of the blind optimum's total reward that the agent gives up.",
}
_RETURNS = {"average": "mean reward a step", "total": "total reward an episode", "discounted": "discounted return"}


def number_format(values: Iterable[float], digits: int = 3) -> str:
    """One format for a whole column, with `digits` significant figures for its typical value."""
    sizes = np.abs(np.array(list(values), float))
    sizes = sizes[np.isfinite(sizes)]
    sizes = sizes[sizes > max(1e-12, 1e-9 * sizes.max(initial=0))]  # The rest is rounding noise.
    power = int(np.floor(np.log10(np.quantile(sizes, 0.5, method="lower")))) if len(sizes) else 0
    return f"z,.{max(0, digits - 1 - power)}f"


def number(value: float, form: str = "z.3f") -> str:
    return "" if np.isnan(value) else f"{value:{form}}"


def unit(board: Board) -> str:
    return _RETURNS[board.task.criterion]


def share(entitlement: float) -> str:
    return f"{100 * entitlement:.3g}%"


def about_agent(row: Row) -> str:
    return about(row.result, row.is_reference).description


def about_task(board: Board) -> list[str]:
    """What the task is, who is favoured, and how it is scored."""
    task, scale = board.task, board.scale
    ours = shipped(task)
    text = task.description or (ours.full_description if ours else f"The users are {listed(board.users)}.")
    episodes = f"{task.episodes} episode{'s' * (task.episodes > 1)} of {task.env}"
    taken = f"in each of {episodes} (ex post)" if task.ex_post else f"averaged over {episodes}"
    taken += ", which differ from seed to seed and are the same for every agent" * task.own_episodes
    form = number_format([scale.floor, scale.best])
    return [
        text,
        _favoured(board),
        f"Welfare is {_function(board)} of each user's {unit(board)}, {taken}. "
        f"A score of 0 is {scale.floor:{form}} ({scale.floor_name}), and 1 is {scale.best:{form}} ({scale.best_name})."
        + _blind(board),
    ]


def _blind(board: Board) -> str:
    if board.rescored or board.scale.is_relative or "blind" not in board.anchors:
        return ""
    return f" The best blind policy known scores {board.scale(board.anchors['blind']['welfare']):z.2f}."


def _favoured(board: Board) -> str:
    groups = defaultdict(list)
    for user, entitlement in sorted(zip(board.users, board.entitlements, strict=True), key=lambda pair: -pair[1]):
        groups[share(entitlement)].append(user)
    if len(groups) == 1:
        return "No user is favoured: all are equally entitled."
    parts = [
        f"{', '.join(users) if len(users) <= 5 else f'{len(users)} users'} {part}{' each' * (len(users) > 1)}"
        for part, users in groups.items()
    ]
    return f"Favoured: {parts[0]}, against {'; '.join(parts[1:6])}{' and so on' * (len(parts) > 6)}."


def _function(board: Board) -> str:
    stored = to_dict(board.psi) if board.psi else board.task.welfare
    if (ratio := weight_ratio(stored)) is not None:
        return f"{stored['kind']} (from the worst off up, each weight is {ratio:.3g} times the one before)"
    return f"{stored['kind']} (α = {stored['alpha']:g})" if stored["kind"] == "AlphaFair" else str(stored["kind"])
