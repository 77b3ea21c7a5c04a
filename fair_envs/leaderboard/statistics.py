"""Statistics over training seeds. A sample is a list with one array of seed scores for each task."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

_RESAMPLES = 2_000


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float = np.nan
    high: float = np.nan
    """The 95% interval, which a single seed does not have."""

    def text(self, form: str = ".3f") -> str:
        interval = "" if np.isnan(self.low) else f" [{self.low:{form}}, {self.high:{form}}]"
        return f"{self.value:{form}}{interval}"


def _mean_and_iqm(*tasks: np.ndarray, axis: int = -1) -> np.ndarray:
    """Every task weighs the same, however many seeds it has."""
    scores = np.concatenate(tasks, axis=axis)
    weights = np.concatenate([np.full(task.shape[axis], 1 / (task.shape[axis] * len(tasks))) for task in tasks])
    order = scores.argsort(axis=axis)
    middle = np.diff(weights[order].cumsum(axis=axis).clip(0.25, 0.75), prepend=0.25, axis=axis)
    return np.array([scores @ weights, 2 * (middle * np.take_along_axis(scores, order, axis)).sum(axis=axis)])


def mean_and_iqm(tasks: Sequence[np.ndarray]) -> tuple[Estimate, Estimate]:
    """The mean and the interquartile mean, with stratified bootstrap intervals.

    The plain percentile interval covers about 90% with ten seeds. This is Hesterberg's expanded one,
    which widens the percentiles by as much as Student's t widens a normal interval.
    """
    values, fewest = _mean_and_iqm(*tasks), min(map(len, tasks))
    if fewest < 2 or not np.isfinite(values).all():
        return Estimate(values[0]), Estimate(values[1])
    variances = np.array([task.var(ddof=1) / len(task) for task in tasks])
    if variances.sum() <= 1e-26 * values[0] ** 2:
        return Estimate(*[values[0]] * 3), Estimate(*[values[1]] * 3)
    freedom = variances.sum() ** 2 / (variances**2 / [len(task) - 1 for task in tasks]).sum()
    level = 2 * stats.norm.cdf(stats.t.ppf(0.975, freedom) * np.sqrt(fewest / (fewest - 1))) - 1
    random = np.random.default_rng(0)
    resampled = _mean_and_iqm(*(task[random.integers(len(task), size=(_RESAMPLES, len(task)))] for task in tasks))
    lows, highs = np.quantile(resampled, [(1 - level) / 2, (1 + level) / 2], axis=1)
    return Estimate(values[0], lows[0], highs[0]), Estimate(values[1], lows[1], highs[1])


def chance_to_beat(ours: Sequence[np.ndarray], theirs: Sequence[np.ndarray]) -> float:
    """The probability that one of our seeds beats one of theirs on a random task. A tie counts half."""
    return float(np.mean([(np.sign(a[:, None] - b).mean() + 1) / 2 for a, b in zip(ours, theirs, strict=True)]))


def difference(ours: np.ndarray, theirs: np.ndarray) -> Estimate:
    """The difference of two means, with Welch's interval."""
    gap = float(ours.mean() - theirs.mean())
    if min(len(ours), len(theirs)) < 2:
        return Estimate(gap)
    variances = np.array([side.var(ddof=1) / len(side) for side in (ours, theirs)]) + 1e-100
    freedom = variances.sum() ** 2 / (variances**2 / [len(ours) - 1, len(theirs) - 1]).sum()
    half = stats.t.ppf(0.975, freedom) * np.sqrt(variances.sum())
    return Estimate(gap, gap - half, gap + half)
