"""How Allocator acts. A row is one user in one env. N is envs and D users."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box

from baselines.teams.rows import TeamEpisodes
from baselines.training.acting import Acting
from fair_envs.core.agents import Agents
from fair_envs.welfare import Welfare, from_dict, to_dict


def divides_by_priority(team: Agents) -> bool:
    first = team.action_spaces[0]
    is_one_number = isinstance(first, Box) and first.low.size == 1 and first.is_bounded()
    return team.are_users and is_one_number and all(space == first for space in team.action_spaces)


def for_users(welfare: Welfare, entitlements: np.ndarray) -> Welfare:
    """The same kind of function for other users. Any worst-off fraction of them keeps its part of the rank weights."""
    stored = to_dict(welfare) | {"p": entitlements}
    if "w" in stored:
        new, old = (np.linspace(0, 1, users + 1) for users in (len(entitlements), welfare.n_users))
        weights = np.diff(np.interp(new, old, np.append(0, np.cumsum(stored["w"]))))
        stored["w"] = np.minimum.accumulate(weights)  # Rounding must not make one rise.
    return from_dict(stored)


class Ranking(Acting):
    """Gives priorities through one batch of episodes. The actor has one set of weights, or one for each env."""

    episodes: TeamEpisodes

    def act(self, mask: np.ndarray | None = None, logit_bonus: np.ndarray | None = None) -> np.ndarray:
        """(N, D, ...) actions: the priorities, squeezed into the action space in the same order."""
        features, first = self.episodes.features, self.observer.columns["steering"].start
        log_weights = features[:, first] + features[:, first + 1]
        priorities = (log_weights + self.memory.step(self.inputs).ravel()).astype(float)
        priorities[~np.isfinite(priorities)] = 0  # A diverged seed must not stop the others.
        space: Any = self.episodes.team.action_space
        low, high = space.low.item(), space.high.item()
        actions = low + (high - low) * (0.5 + priorities / (2 + 2 * np.abs(priorities)))
        return actions.reshape(*self.episodes.shape, *space.shape)
