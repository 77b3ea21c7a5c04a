"""Fairness over time: an episode cut into consecutive windows of steps.

A window's return is the one that the whole episode would have had, if it had gone as that window did. So windows
are on the scale of episodes under every criterion, and their weighted mean is the episode's return.
"""

from collections.abc import Callable

import numpy as np

MAX_VALUES = 50_000_000
"""The limit on episodes times windows times users."""


class WindowSums:
    """Adds up the rewards of each window, as one batch of episodes is played after another."""

    def __init__(self, window: int, episodes: int) -> None:
        self.window, self.episodes = window, episodes
        self.batches: list[list[np.ndarray]] = []

    def add(self, step: int, rewards: np.ndarray, is_playing: np.ndarray) -> None:
        """Step 0 starts a new batch. `is_playing` marks the rows whose episode has not ended."""
        if step == 0:
            self.batches.append([])
        sums = self.batches[-1]
        if step % self.window == 0:
            if self.episodes * (len(sums) + 1) * rewards.shape[1] > MAX_VALUES:
                raise ValueError(
                    f"window={self.window} gives more than {MAX_VALUES:,} returns, over all episodes and users: "
                    "choose a longer window or fewer episodes"
                )
            sums.append(np.zeros(rewards.shape))
        np.add(sums[-1], rewards, out=sums[-1], where=is_playing[:, None])

    def totals(self, lengths: np.ndarray, gamma: float | None) -> np.ndarray:
        """(episodes, windows, users): each window's sum scaled to a whole episode, with NaN after the episode's end."""
        shares, most = window_shares(lengths, self.window, gamma)[..., None], max(map(len, self.batches))
        padded = [np.stack(sums + [np.zeros_like(sums[0])] * (most - len(sums)), axis=1) for sums in self.batches]
        return np.concatenate(padded)[: len(lengths), : shares.shape[1]] / np.where(shares > 0, shares, np.nan)


def window_shares(lengths: np.ndarray, window: int, gamma: float | None = None) -> np.ndarray:
    """(episodes, windows): each window's fraction of its episode's steps, discounted by `gamma` if it is given."""
    starts = np.arange(0, np.max(lengths), window)
    shares = (np.asarray(lengths)[:, None] - starts).clip(0, window).astype(float)
    if gamma is not None and gamma < 1:
        shares = gamma**starts * (1 - gamma**shares)
        shares[shares < 1e-200] = 0  # Beyond this, the window's discounted rewards underflow.
    return shares / shares.sum(axis=1, keepdims=True)


def welfare_over_time(
    welfare: Callable[[np.ndarray], np.ndarray],
    window_returns: np.ndarray,
    lengths: np.ndarray,
    window: int,
    gamma: float | None = None,
) -> np.ndarray:
    """Each episode's mean welfare over its windows, where a shorter window counts for less."""
    shares = window_shares(lengths, window, gamma)
    is_played = shares > 0
    shares[is_played] *= welfare(window_returns[:, : shares.shape[1]][is_played])
    return shares.sum(axis=1)
