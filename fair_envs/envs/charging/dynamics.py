"""Charging as a domain: its options, its episodes and what it declares."""

import os
from collections.abc import Callable, Mapping
from datetime import date
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import spaces

from fair_envs.core.dynamics import Agents, Dynamics, Recipe, Search
from fair_envs.envs.charging.files import MAX_KW, Layout, headers, read_sessions, shipped_sessions
from fair_envs.envs.charging.forecasts import new_forecasts
from fair_envs.envs.charging.observations import DAILY, ENTITLEMENT, SHARE, SITE_FEATURES, USER_FEATURES, split
from fair_envs.envs.charging.site import (
    STEPS_A_DAY,
    Site,
    build_site,
    date_of,
    day_number,
    period_days,
    start_days,
)
from fair_envs.envs.charging.stepping import ACCOUNT, CAR, EPISODE, admit, charge
from fair_envs.support.options import choice, flag, number, plain, whole_number

_JANUARY = ("2020-01-01", "2020-02-01")
TEST_PERIODS = {
    **dict.fromkeys(["TRO_R", "ASK", "BAR", "BER", "BOD", "OSL_1", "OSL_2", "OSL_S", "all"], _JANUARY),
    "OSL_T": ("2021-02-01", "2021-03-29"),
    "KRO": ("2021-04-01", "2021-05-05"),
    "BAR_2": ("2021-06-01", "2021-08-01"),
}
"""For each site that we ship, the first day of its test period and the day after its last."""
MAX_DAYS = 366


class Charging(Dynamics):
    """Residents charge their cars through one grid connection that is too small for all of them.

    ## Description

    An episode replays recorded charging sessions, in steps of 15 minutes. The same people come back for months, and
    nobody says when they will leave. The domain is judged by its ex-post welfare. The shipped sessions are from Å. L.
    Sørensen (2024), doi:10.5281/zenodo.13896176, CC BY 4.0, with users renumbered and parts left out.

    ## Users

    The users are the site's residents, in the order of their names, with 2 before 10. Each user's charger is a
    PettingZoo agent.

    ## Observation space

    The Gymnasium observation has ten numbers for one user after another, and then six for the site. An agent sees its
    own user's ten and the site's six. `env.unwrapped.dynamics.features` has their names.

    ## Action space

    Each user has a priority from 0 to 1. Power goes to the highest priority first, up to each car's own limit, and
    users who tie share equally.

    ## Rewards

    A user's return is their *share*: the energy that they got, divided by the energy that they asked for. It is 1 if
    they asked for none. The reward is the change in that share, so it is 1 in the first step, negative when a request
    arrives, and positive while a car charges.

    `info` has each user's `power_kw` in the last step, and the limit `cap_kw`. A score's `extras` are `asked_kwh`,
    `delivered_kwh` and `cap_kw`.

    ## Starting state

    It is 06:00 on a random day of the period. The episode has the sessions that begin within it.

    ## Episode end

    An episode is truncated after `days` days. It never terminates.

    ## Version history

    - v0: The first version.

    Args:
        site: One of the shipped sites, "TRO_R" unless it is given, or a value of your file's `site` column. "all" puts
            every site behind one connection.
        period: Which days are played: "train", the later "test", which shares no session with it, or "all".
        sessions: Your own CSV file, with the columns user, plug_in, plug_out, kwh and, optionally, kw and site.
        cap_kw: The connection's limit in kW. Unless it is given, it follows from `cap_factor`.
        cap_factor: Without `cap_kw`, the limit is this times the site's mean demand in the four weeks before the
            episode.
        departures: With "unknown", the observation has a forecast of when each car leaves. With "stated", it has the
            true time.
        days: An episode's length, up to 366. Unless it is given, it is 14, or the length of a shorter file.
        start: A date, such as "2020-01-06", on which every episode starts, whatever the period.
        test_from: Another first date for the test period, which then runs to the end of the data.
        default_kw: The charging power of a session for which the data gives none.
        columns: Your file's header for each of our column names, as in `{"user": "card"}`. It is needed where they
            differ by more than letter case, spaces, `-` and `_`.
        day_first: Whether 01/02/2024 is in February. It is needed only if every date in the file could be read both
            ways.
        timezone: The site's time zone, such as "Europe/Oslo", for a file whose times are in UTC or in several zones.
            Without it, `18:30+01:00` is 18:30 on the site's clock.
    """

    description = "Residents share one charging connection. Each gets the share of their energy that was delivered."
    criterion = "total"
    ex_post = True
    features = (*USER_FEATURES, *SITE_FEATURES)

    def __init__(
        self,
        num_envs: int,
        site: str | None = None,
        period: str = "train",
        sessions: str | os.PathLike | None = None,
        cap_kw: float | None = None,
        cap_factor: float = 1.1,
        departures: str = "unknown",
        days: int | None = None,
        start: str | date | None = None,
        test_from: str | date | None = None,
        default_kw: float = 7.4,
        columns: Mapping[str, str] | None = None,
        day_first: bool | None = None,
        timezone: str | None = None,
    ) -> None:
        super().__init__(num_envs)
        period = choice("period", period, ["train", "test", "all"])
        self.cap_kw = None if cap_kw is None else number("cap_kw", cap_kw, 0.001, 10**7)
        self.cap_factor = number("cap_factor", cap_factor, 0.001, 1_000)
        self.stated = choice("departures", departures, ["unknown", "stated"]) == "stated"
        default_kw = number("default_kw", default_kw, 0.1, MAX_KW)
        test: Any = None, None
        if sessions is None:
            if (columns, day_first, timezone) != (None, None, None):
                raise ValueError("columns, day_first and timezone say how to read your own file: pass sessions too")
            name = choice("site", "TRO_R" if site is None else site, TEST_PERIODS)
            self.site, test = _shipped_site(name, default_kw), [day_number("test", day) for day in TEST_PERIODS[name]]
        else:
            if not isinstance(sessions, str | os.PathLike):
                raise ValueError(f"sessions must be the path of a CSV file, not a {type(sessions).__name__}")
            self.files = (Path(sessions).expanduser().absolute(),)
            order = None if day_first is None else flag("day_first", day_first)
            records = read_sessions(self.files[0], Layout(headers(columns), order, timezone and str(timezone)))
            self.site = build_site(_at_site(records, site), default_kw)
        if test_from is not None:
            test = day_number("test_from", test_from), None
        recorded = int(self.site.days[-1] - self.site.days[0]) + 1
        self.days = min(14, recorded) if days is None else whole_number("days", days, 1, MAX_DAYS)
        first = None if start is None else day_number("start", start)
        within = period_days(self.site, period, self.days, test) if first is None else range(first, first + self.days)
        self.start_days = start_days(self.site, within, self.days, needs_history=self.cap_kw is None)
        self.horizon = self.days * STEPS_A_DAY

        self.users, count = self.site.users, len(self.site.users)
        own, shared = list(USER_FEATURES.values()), list(SITE_FEATURES.values())
        self.observation_space, local = _box(own * count + shared), _box(own + shared)
        self.action_space = spaces.Box(0, 1, (count,))
        self.reward_space = spaces.Box(-1, 1, (count,), np.float64)
        self.agents = Agents(self.users, [local] * count, [spaces.Box(0, 1, (1,)) for _ in self.users], are_users=True)

        self.episodes, self.accounts = np.zeros(num_envs, EPISODE), np.zeros((num_envs, count), ACCOUNT)
        self.observations = np.zeros((num_envs, len(own) * count + len(shared)), np.float32)
        self.power, self.rewards = np.zeros((num_envs, count)), np.zeros((num_envs, count))
        self.profiles = np.zeros((num_envs, self.horizon, 2), np.float32)
        """The site's power in each step so far, in kW: what it drew, and what its cars wanted."""
        played = self.site.between(self.start_days[0], self.start_days[-1] + self.days)
        self._forecasts = new_forecasts(self.site.sessions, played, self.horizon, self.stated)
        self._state = self.episodes, np.zeros((num_envs, count), CAR), self.accounts
        self._work = np.zeros(count, np.uint32), np.zeros((2, count))
        self._rows = np.arange(num_envs)

    def reset(self, rows: np.ndarray) -> None:
        days = self.start_days[(self.uniform(1, rows)[:, 0] * len(self.start_days)).astype(int)]
        self.accounts[rows] = self.observations[rows] = 0
        seen, _ = split(self.observations)
        seen[rows, :, SHARE], seen[rows, :, ENTITLEMENT] = 1, self.entitlements * len(self.users)
        for row, day in zip(rows.tolist(), days.tolist(), strict=True):
            seen[row, :, DAILY] = daily = self.site.daily_kwh(day)
            own, start = self.site.between(day, day + self.days), day * STEPS_A_DAY
            cap_kw = self.cap_kw or self.cap_factor * daily.sum() / 24
            self.episodes[row] = start, start, start + self.days * STEPS_A_DAY, own.start, own.stop, 0, cap_kw
        admit(rows, *self._state, self.site.sessions, self._forecasts, self.observations)

    def step(self, actions: np.ndarray) -> np.ndarray:
        charge(actions, *self._state, *self._work, self.power, self.rewards, self.profiles)
        admit(self._rows, *self._state, self.site.sessions, self._forecasts, self.observations)
        return self.rewards

    def observe(self) -> np.ndarray:
        return self.observations

    def observe_agents(self) -> np.ndarray:
        seen, site = split(self.observations)
        return np.concatenate([seen, np.broadcast_to(site[:, None], (*seen.shape[:2], site.shape[1]))], axis=2)

    def info(self) -> dict[str, np.ndarray]:
        return {"power_kw": self.power, "cap_kw": self.episodes["cap_kw"]}

    def extras(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        accounts = self.accounts[rows]
        return {
            "cap_kw": self.episodes["cap_kw"][rows],
            "asked_kwh": accounts["asked"].sum(axis=1),
            "delivered_kwh": accounts["got"].sum(axis=1),
        }

    def heuristics(self) -> Mapping[str, Callable[..., Any]]:
        from fair_envs.envs.charging.heuristics import by_name

        return by_name(self.entitlements, self.stated)

    def tune(self, search: Search) -> Recipe:
        """`mpc` is left out: it has nothing to tune, and takes hundreds of times as long as the others."""
        from fair_envs.envs.charging.heuristics import INDEX_WEIGHTS

        rules = [{"name": name} for name in self.heuristics() if name != "mpc"]
        shown = np.allclose(search.entitlements, self.entitlements)
        fixed = {} if shown else {"entitlements": search.entitlements.tolist()}
        return search.best_of([*rules, search.evolve("index", "weights", INDEX_WEIGHTS, fixed=fixed)])

    def hindsight(self, row: int, welfare: Any, horizon: int | None) -> np.ndarray:
        from fair_envs.envs.charging.hindsight import best_shares

        episode = self.episodes[row]
        day = episode["start"] // STEPS_A_DAY
        sessions = self.site.sessions[self.site.between(day, day + self.days)]
        played_until = episode["start"] + (horizon or self.horizon)
        return best_shares(welfare, sessions, episode["cap_kw"], episode["end"], played_until)

    def render(self, row: int) -> np.ndarray:
        from fair_envs.envs.charging.rendering import draw

        episode = self.episodes[row]
        profile = self.profiles[row, : episode["now"] - episode["start"]]
        first_day = date_of(episode["start"] // STEPS_A_DAY)
        return draw(first_day, self.days, episode["cap_kw"], profile, self.users, split(self.observations)[0][row])


def _box(bounds: list[tuple[int, float]]) -> spaces.Box:
    return spaces.Box(*np.array(bounds, np.float32).T)


@lru_cache(maxsize=len(TEST_PERIODS))
def _shipped_site(name: str, default_kw: float) -> Site:
    return build_site(_at_site(shipped_sessions(), name), default_kw)


def _at_site(records: np.ndarray, site: str | None) -> np.ndarray:
    if site is None or plain(site) == "all":
        return records
    names = {plain(name): name for name in sorted(set(records["site"])) if name}
    if not names:
        raise ValueError(f"the sessions file has no site column to find {site!r} in")
    wanted = plain(choice("site", site, names.values()))
    return records[np.isin(records["site"], [name for name in set(records["site"]) if plain(name) == wanted])]
