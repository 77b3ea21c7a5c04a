"""A quarter of an hour at the site, and what each user then sees.

Only about a fifth of the users have a car waiting. Those cars lie side by side in memory, and a step visits no others.
"""

import math

import numpy as np

from fair_envs.envs.charging import observations as column
from fair_envs.envs.charging.forecasts import Forecasts, forecast_stay
from fair_envs.envs.charging.power import divide
from fair_envs.envs.charging.site import DAY_STARTS_AT, STEP_HOURS, STEPS_A_DAY
from fair_envs.support.jit import lean_kernel, routine

EPISODE = np.dtype(
    [
        ("start", "i8"),  # Steps, as are the next two.
        ("now", "i8"),
        ("end", "i8"),
        ("next", "i8"),  # The next session to arrive.
        ("stop", "i8"),  # The first session that is not the episode's.
        ("waiting", "i8"),  # How many cars want energy.
        ("cap_kw", "f8"),
    ]
)
CAR = np.dtype(
    [
        ("user", "u4"),
        ("steps_left", "u4"),
        ("forecast", "u8"),  # Its present row in the table of forecasts.
        ("kw", "f8"),
        ("stayed", "f8"),
        ("need", "f8"),
        ("excess", "f8"),  # The part of its request that its charger cannot give in its stay.
    ]
)
ACCOUNT = np.dtype([("asked", "f8"), ("got", "f8"), ("share", "f8")])
"""A user's energy, and their share so far, which is the sum of their rewards."""

_GRAIN = 2.0**40
"""Shares are rounded to a binary fraction, so that their differences add up to them exactly."""


@lean_kernel
def charge(
    priorities: np.ndarray,
    episodes: np.ndarray,
    cars: np.ndarray,
    accounts: np.ndarray,
    order: np.ndarray,
    claims: np.ndarray,
    power: np.ndarray,
    rewards: np.ndarray,
    profiles: np.ndarray,
) -> None:
    """Give out one step's power, and keep the site's totals in `profiles`. `order` and `claims` are room to work in."""
    ranks, amounts = claims[0], claims[1]
    for row in range(len(episodes)):
        episode, given, reward = episodes[row], power[row], rewards[row]
        waiting, elapsed = cars[row, : episode.waiting], episode.now - episode.start
        for user in range(len(given)):
            given[user] = reward[user] = 0.0
        if elapsed == 0:  # Whoever has asked for nothing has a share of 1.
            for user in range(len(given)):
                reward[user] = accounts[row, user].share = 1.0
        wanted = drawn = 0.0
        for place in range(len(waiting)):
            car = waiting[place]
            order[place], ranks[place] = place, priorities[row, car.user]
            amounts[place] = min(car.kw, car.need / STEP_HOURS)
            wanted += amounts[place]
        if wanted > episode.cap_kw:
            divide(episode.cap_kw, order[: len(waiting)], ranks, amounts)
        for place in range(len(waiting)):
            car = waiting[place]
            account = accounts[row, car.user]
            given[car.user] = amounts[place]
            drawn += amounts[place]
            car.need -= amounts[place] * STEP_HOURS
            account.got += amounts[place] * STEP_HOURS
            car.steps_left, car.forecast, car.stayed = car.steps_left - 1, car.forecast + 1, car.stayed + STEP_HOURS
            if car.steps_left == 0:  # Only now could anyone know what the stay allowed.
                account.asked -= car.excess
            share = min(np.rint(account.got / account.asked * _GRAIN), _GRAIN) / _GRAIN
            reward[car.user] += share - account.share
            account.share = share
        if elapsed < profiles.shape[1]:
            profiles[row, elapsed, 0], profiles[row, elapsed, 1] = drawn, wanted
        episode.now += 1


@lean_kernel
def admit(
    rows: np.ndarray,
    episodes: np.ndarray,
    cars: np.ndarray,
    accounts: np.ndarray,
    sessions: np.ndarray,
    forecasts: Forecasts,
    observations: np.ndarray,
) -> None:
    """Let cars leave and arrive, and bring the observations up to date."""
    for row in rows:
        episode, queue, observation = episodes[row], cars[row], observations[row]
        count = 0
        for place in range(episode.waiting):
            car = queue[place]
            seen, account = observation[car.user * column.WIDTH :], accounts[row, car.user]
            seen[column.SHARE], seen[column.ASKED] = account.share, account.asked
            if car.need > 1e-9 and car.steps_left:
                if count < place:
                    queue[count] = car
                count += 1
            else:
                for feature in range(column.SHARE):
                    seen[feature] = 0
        while episode.next < episode.stop and sessions[episode.next].arrives <= episode.now:
            session, car = sessions[episode.next], queue[count]
            seen, account = observation[session.user * column.WIDTH :], accounts[row, session.user]
            car.user, car.kw, car.need = session.user, session.kw, session.kwh
            car.steps_left = min(session.leaves, episode.end) - episode.now
            car.excess = max(session.kwh - session.kw * car.steps_left * STEP_HOURS, 0.0)
            car.stayed = episode.now * STEP_HOURS - session.plug_in
            car.forecast = forecast_stay(sessions, episode.next, forecasts)
            account.asked += session.kwh
            seen[column.KW], seen[column.ASKED] = session.kw, account.asked
            seen[column.SHARE] = account.got / account.asked
            count += 1
            episode.next += 1
        episode.waiting = count
        _observe(episode, queue[:count], forecasts.table, observation)


@routine
def _observe(episode: np.record, waiting: np.ndarray, forecasts: np.ndarray, observation: np.ndarray) -> None:
    wanted = needed = 0.0
    for car in waiting:
        seen = observation[car.user * column.WIDTH :]
        seen[column.NEED], seen[column.PLUGGED] = car.need, car.stayed
        for part in range(3):
            seen[column.HOURS_LEFT + part] = forecasts[car.forecast, part]
        wanted += min(car.kw, car.need / STEP_HOURS)
        needed += car.need
    site = observation[len(observation) - column.BACKLOG - 1 :]
    weekday = (episode.now + DAY_STARTS_AT * STEPS_A_DAY // 24) % (7 * STEPS_A_DAY) / STEPS_A_DAY
    site[column.DAY_SIN], site[column.DAY_COS] = math.sin(2 * math.pi * weekday), math.cos(2 * math.pi * weekday)
    site[column.WEEKDAY], site[column.DAYS_LEFT] = weekday, max(episode.end - episode.now, 0) / STEPS_A_DAY
    site[column.LOAD], site[column.BACKLOG] = wanted / episode.cap_kw, needed / episode.cap_kw
