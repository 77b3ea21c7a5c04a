"""The tail of the distribution of waiting times, which a mean hides."""

import numpy as np

from fair_envs.envs.traffic.network.physics import Waits
from fair_envs.envs.traffic.network.users import Users


def tails(waits: Waits, stands: np.ndarray, users: Users, vehicles: int, counts: np.ndarray) -> np.ndarray:
    """(1 + users, 2): the 99th-percentile and the longest wait of a trip, over all `vehicles` and then for each user.

    `counts` has each user's trips, those that never waited too.
    """
    trips = np.unique(waits.trips, return_inverse=True)[1]
    owners = users.owners[waits.targets, waits.kinds]
    found = [_tail(np.bincount(trips, waits.seconds), vehicles)]
    for user, count in enumerate(counts):
        seconds = np.bincount(trips[owners == user], waits.seconds[owners == user])
        found.append(_tail(np.append(seconds, stands) if user == users.pedestrians else seconds, count))
    return np.array(found)


def _tail(seconds: np.ndarray, count: float) -> tuple[float, float]:
    seconds = seconds[seconds > 0]
    seconds = np.append(seconds, np.zeros(max(int(count) - len(seconds), 0)))
    return (float(np.percentile(seconds, 99)), seconds.max()) if len(seconds) else (np.nan, np.nan)
