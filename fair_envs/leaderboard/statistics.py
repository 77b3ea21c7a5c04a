"""Statistics over training seeds. A sample is a list with one array of seed scores for each task.

Intervals are at 95%. Where the seeds cannot support one, there is none.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import scipy  # Its parts load on first use, and workers never need them.

_RESAMPLES, _NOISE_RESAMPLES, _NOISE_GROUPS = 2_000, 400, 100
FEWEST_SEEDS_FOR_IQM = 8


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float = np.nan
    high: float = np.nan

    def text(self, form: str = ".3f") -> str:
        interval = "" if np.isnan(self.low) else f" [{self.low:{form}}, {self.high:{form}}]"
        return f"{self.value:{form}}{interval}"


def _spread(samples: Sequence[np.ndarray]) -> tuple[float, float] | None:
    """The standard error of a sum of means, and Student's t for Welch's degrees of freedom.

    Seeds that all agree say nothing of how often another would differ.
    """
    if min(map(len, samples)) < 2 or not all(np.isfinite(sample).all() for sample in samples):
        return None
    variances = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
    if variances.sum() <= 1e-24 * max(np.abs(sample).max() for sample in samples) ** 2:
        return None
    freedom = 1 / ((variances / variances.sum()) ** 2 / [len(sample) - 1 for sample in samples]).sum()
    return float(np.sqrt(variances.sum())), float(scipy.special.stdtrit(freedom, 0.975))


def _around(value: float, samples: Sequence[np.ndarray]) -> Estimate:
    error, factor = _spread(samples) or (np.nan, np.nan)
    return Estimate(value, value - error * factor, value + error * factor)


def mean(tasks: Sequence[np.ndarray], weights: Sequence[float] | None = None) -> Estimate:
    """By default every task weighs the same, however many seeds it has."""
    shares = np.ones(len(tasks)) if weights is None else np.array(weights)
    parts = [task * share for task, share in zip(tasks, shares / shares.sum(), strict=True)]
    return _around(float(np.average([task.mean() for task in tasks], weights=shares)), parts)


def evaluation_noise(returns: np.ndarray, welfare: Callable[[np.ndarray], np.ndarray], *, own_episodes: bool) -> float:
    """The standard error that the draw of the episodes gives the mean, over seeds, of the welfare of mean returns.

    It is a bootstrap over the episodes of (seeds, episodes, users) `returns`, with the policies held fixed.
    """
    seeds, episodes, _ = returns.shape
    if not seeds or episodes < 2:
        return np.nan
    if (size := episodes // _NOISE_GROUPS) > 1:  # Means of groups give the same answer in less memory.
        episodes //= size
        returns = returns[:, : episodes * size].reshape(seeds, episodes, size, -1).mean(axis=2)
    with np.errstate(invalid="ignore"):
        return float(welfare(_redrawn(seeds if own_episodes else 1, episodes) @ returns).mean(axis=0).std(ddof=1))


@lru_cache(16)
def _redrawn(seeds: int, episodes: int) -> np.ndarray:
    """Each episode's weight in each resample. Drawing one fewer than there are makes a mean's variance unbiased."""
    chances, size = np.full(episodes, 1 / episodes), (seeds, _NOISE_RESAMPLES)
    return np.random.default_rng(0).multinomial(episodes - 1, chances, size) / (episodes - 1)


def difference(ours: np.ndarray, theirs: np.ndarray) -> Estimate:
    return _around(float(ours.mean() - theirs.mean()), [ours, theirs])


def bands(seeds: np.ndarray) -> np.ndarray:
    """`mean` for every column of (seeds, points) at once: the values, the low ends and the high ends.

    These are for charts, which the wide interval of two seeds would swamp, so they need three.
    """
    with np.errstate(invalid="ignore"):
        values, half = seeds.mean(axis=0), np.full(seeds.shape[1], np.nan)
        if len(seeds) > 2:
            error = seeds.std(axis=0, ddof=1) / np.sqrt(len(seeds))
            half = np.where(
                error > 1e-12 * np.abs(seeds).max(axis=0), scipy.special.stdtrit(len(seeds) - 1, 0.975) * error, np.nan
            )
        return np.array([values, values - half, values + half])


def _iqm(tasks: Sequence[np.ndarray]) -> np.ndarray:
    scores = np.concatenate(tasks, axis=-1)
    weights = np.concatenate([np.full(task.shape[-1], 1 / (task.shape[-1] * len(tasks))) for task in tasks])
    order = scores.argsort(axis=-1)
    middle = np.diff(weights[order].cumsum(axis=-1).clip(0.25, 0.75), prepend=0.25, axis=-1)
    return 2 * (middle * np.where(middle > 0, np.take_along_axis(scores, order, -1), 0)).sum(axis=-1)


def iqm(tasks: Sequence[np.ndarray]) -> Estimate:
    """The mean of the middle half, with a stratified bootstrap interval.

    The plain percentile interval covers about 90% with ten seeds. This is Hesterberg's expanded one,
    which widens the percentiles by as much as Student's t widens a normal interval.
    """
    value, fewest, spread = float(_iqm(tasks)), min(map(len, tasks)), _spread(tasks)
    if spread is None or fewest < FEWEST_SEEDS_FOR_IQM:
        return Estimate(value)
    tail, random = scipy.special.ndtr(-spread[1] * np.sqrt(fewest / (fewest - 1))), np.random.default_rng(0)
    resampled = _iqm([task[random.integers(len(task), size=(_RESAMPLES, len(task)))] for task in tasks])
    return Estimate(value, *np.quantile(resampled, [tail, 1 - tail]).tolist())


def chance_to_beat(ours: Sequence[np.ndarray], theirs: Sequence[np.ndarray]) -> float:
    """The probability that one of our seeds beats one of theirs on a random task. A tie counts half."""
    pairs = zip(ours, theirs, strict=True)
    return float(np.mean([(a[:, None] > b).mean() + (a[:, None] == b).mean() / 2 for a, b in pairs]))
