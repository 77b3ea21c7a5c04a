"""Numbers and explanations as every output prints them."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from fair_envs.core.users import listed
from fair_envs.leaderboard import anchors
from fair_envs.leaderboard.boards import Board, Row
from fair_envs.leaderboard.entries import About, about
from fair_envs.leaderboard.reporting.standings import Leaderboard, Ranking
from fair_envs.leaderboard.suites import TRACKS, shipped, unit_of
from fair_envs.leaderboard.task_records import weight_ratio
from fair_envs.welfare import G3F, to_dict

TERMS = {
    "Rank": "The place by headline. It needs every seed of every task, with the same code, and no task tuned apart.",
    "Headline": "The mean score, with each run's clipped below at 0. Each domain, or family of tasks, counts once.",
    "Observes": "Whether each agent of a team acts on its local observation, or one controller on the global one.",
    "By hand": "Whether the agent was also developed by hand on the leaderboard's tasks. Its entry says how.",
    "Regret": "1 minus the headline.",
    "Mean score": "The mean of the agent's scores over seeds and tasks, without clipping.",
    "IQM": "The interquartile mean: the mean of the middle half of those scores, which one disaster does not move.",
    "Difference": "One agent's figure minus the other's. Seeds that met the same episodes are compared as pairs.",
    "Probability of improvement": "The chance that a run of one agent beats a run of the other, on a random task.",
    "Welfare": "One number for how well all the users do, taken for each seed and then averaged. Higher is better.",
    "G3F": "The usual welfare function: a mean of the users' returns that weighs the worst off and the most entitled "
    "the most. It is the generalised Gini function, with entitlements.",
    "Score": "The welfare on the task's scale, where 0 is a simple policy (the floor) and 1 is the best known.",
    "Noise": "The standard error that the choice of evaluation episodes gives that score.",
    "Steps": "The budget of training steps for each seed. A heuristic, or hand-designed policy, needs none.",
    "Seeds": "How many independent training runs there were.",
    "Ex ante": "The welfare of the mean return over episodes.",
    "Ex post": "The mean welfare of single episodes. It is lower when users only take turns across episodes.",
    "Over time": "The mean welfare of consecutive windows of steps. It is lower when users take long turns.",
    "CV": "The coefficient of variation of the users' returns. 0 is equality.",
    "Worst off": "What the worst-off user gets, whatever its entitlement.",
    "Best off": "What the best-off user gets.",
    "Price of fairness": "The share of the highest known total reward that the agent gives up.",
    "Front": "Pareto: no other agent does better for one user and as well for all. "
    "Lorenz: it is also worth choosing if all users are equally entitled. A learner is not held against "
    "those that trained for longer.",
}
COMPARING = (
    "The difference is the first agent's score minus the second's. The probability of improvement is the chance that "
    "a run of the first beats a run of the second. An agent is called better only where its lead is clear. "
    "Intervals are at 95% over seeds."
)
_RETURNS = {"average": "mean reward a step", "total": "total reward an episode", "discounted": "discounted return"}
_EXTRAS = {
    "delay": "Delay (s)",
    "trip_time": "Trip time (s)",
    "waiting_p99": "99th-percentile wait (s)",
    "waiting_max": "Longest wait (s)",
    "longest_red": "Longest red (s)",
    "pedestrian_waiting": "Pedestrians' wait (s)",
    "finished_trips": "Finished trips",
    "unfinished_trips": "Unfinished trips",
    "cap_kw": "Power limit (kW)",
    "asked_kwh": "Asked for (kWh)",
    "delivered_kwh": "Delivered (kWh)",
}


def number_format(values: Iterable[float]) -> str:
    """One format for a whole column, with three significant figures for its typical value."""
    sizes = np.abs(np.array(list(values), float))
    sizes = sizes[np.isfinite(sizes)]
    sizes = sizes[sizes > max(1e-12, 1e-9 * sizes.max(initial=0))]  # The rest is rounding noise.
    power = int(np.floor(np.log10(np.quantile(sizes, 0.5, method="lower")))) if len(sizes) else 0
    return f"z,.{max(0, 2 - power)}f"


def number(value: float, form: str = "z.3f") -> str:
    return "" if np.isnan(value) else f"{value:{form}}"


class Unit(NamedTuple):
    """A user's return is shown times `factor`, as `name`."""

    name: str
    factor: float

    @property
    def axis(self) -> str:
        return self.name[:1].upper() + self.name[1:]

    @property
    def direction(self) -> str:
        return "lower is better" if self.factor < 0 else "higher is better"


def unit(board: Board) -> Unit:
    name, factor = unit_of(board.task)
    return Unit(name or _RETURNS[board.task.criterion], factor)


def welfare_axis(board: Board, what: str = "Welfare") -> str:
    """The G3F family takes a weighted mean of the returns, so its welfare has their unit."""
    name, factor = unit(board)
    has_unit = isinstance(board.psi, G3F) and abs(factor) == 1
    return f"{what} ({'minus ' * (factor < 0)}{name})" if has_unit else what


def extra_label(board: Board, name: str) -> str:
    return _EXTRAS.get(name, name) if board.task.env.startswith("fair/") else name


def share(entitlement: float) -> str:
    return f"{100 * entitlement:.3g}%"


def user_labels(board: Board) -> list[str]:
    return [f"{user} ({share(part)})" for user, part in zip(board.users, board.entitlements, strict=True)]


def about_agent(row: Row) -> About:
    """What a report says of an agent. A learner without a `paper` gets a phrase that says so."""
    known = about(row.result, row.is_reference)
    is_ours = row.is_reference or known.by_hand
    return known._replace(
        paper=known.paper or ("none, as it is new here" if is_ours else "none is named") * bool(row.budget)
    )


def method(ranking: Ranking) -> str:
    """How a ranking's headline is taken."""
    parts = [
        "A score is 0 at a task's floor and 1 at its best.",
        "The headline clips each run's score below at 0, and counts each domain once.",
    ]
    if relative := [board for board in ranking.boards if board.scale.is_relative]:
        ends = dict.fromkeys(f"0 is {board.scale.floor_name} and 1 is {board.scale.best_name}" for board in relative)
        names = ", ".join(board.title for board in relative)
        parts.append(f"On {names}, with no floor and best to go by, {'; or '.join(ends)}.")
    if any(board.task.test for board in ranking.boards):
        parts.append("A task with held-out tests counts by those tests alone, on which no agent trained.")
    if not np.isnan(ranking.specialists):
        parts.append(
            f"Specialists, which were trained again for each test, have a headline of {ranking.specialists:.3f}."
        )
    if ranking.left_out:
        parts.append(
            f"These tasks hardly need fairness and do not count: {', '.join(b.title for b in ranking.left_out)}."
        )
    if ranking.track and ranking.budget != TRACKS[ranking.track].budget:
        parts.append(f"The track's own ranking is at {TRACKS[ranking.track].budget:,} steps.")
    return " ".join(parts)


def verdict(leaderboard: Leaderboard, ranking: Ranking) -> str:
    if len(ranking.ranked) < 2:
        return ""
    first, *close = (leaderboard.label(one.key) for one in (ranking.ranked[0], *ranking.close_behind))
    if close:
        return f"No agent is clearly the best: the seeds do not tell {first} from {listed(close)}."
    return f"The best is {first}, with a clear lead over every other agent."


def role(board: Board) -> str:
    """How a board takes part in rankings, where that needs saying."""
    if board.task.test:
        text = f"This is a held-out test: the agents trained on {board.task.name}, and never met this condition."
        if not np.isnan(board.specialist):
            entry = anchors.source(board.anchors["specialist"])
            text += f" A specialist ({entry}) that did train on it scores {board.specialist:z.2f}."
        return text + " It does not count toward the track's headline." * (not board.counts)
    if board.task.has_tests:
        return "The agents trained on this condition. Only its held-out tests count toward a headline."
    return "" if board.counts else "This task hardly needs fairness, so it does not count toward the track's headline."


def about_task(board: Board) -> list[str]:
    """What the task is, who is favoured, and how it is scored."""
    task, scale = board.task, board.scale
    ours = shipped(task)
    text = task.description or (ours.full_description if ours else f"The users are {listed(board.users)}.")
    episodes = f"{task.episodes} episode{'s' * (task.episodes > 1)} of {task.env}"
    taken = (
        f"taken in each episode (ex post) and averaged over {episodes}" if task.ex_post else f"averaged over {episodes}"
    )
    if task.by_windows:
        taken = f"taken in each window of {task.window:,} steps and averaged over {episodes}"
    taken += ", which differ from seed to seed and are the same for every agent" * task.own_episodes
    form, returns = number_format([scale.floor, scale.best]), _RETURNS[task.criterion]
    name, factor = unit(board)
    returns += f" ({'minus the ' * (factor < 0)}{name})" * (name != returns and abs(factor) == 1)
    return [
        text,
        _favoured(board),
        f"Welfare is {_function(board)} of each user's {returns}, {taken}. "
        f"A score of 0 is {scale.floor:{form}} ({scale.floor_name}), and 1 is {scale.best:{form}} ({scale.best_name})."
        + _highest_total(board),
    ]


def _highest_total(board: Board) -> str:
    if board.rescored or board.scale.is_relative or "blind" not in board.anchors:
        return ""
    score = float(board.scale(board.anchors["blind"]["welfare"]))
    return (
        f" The policy with the highest known total reward scores {score:z.2f}."
        " A blind agent that misses that total may score more."
    )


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
