"""Statistics over training seeds. A sample is a list with one array of seed scores for each task.

A task's held-out tests score the same trained policies, so their errors do not cancel. `runs` then gives the arrays
of one task the same label. Intervals are at 95%, and their ends are NaN where the seeds cannot support one.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy  # Its parts load on first use, and workers never need them.

_RESAMPLES, _NOISE_RESAMPLES, _NOISE_GROUPS = 2_000, 400, 100
FEWEST_SEEDS_FOR_IQM, FEWEST_SEEDS_FOR_IMPROVEMENT = 8, 5


@dataclass(frozen=True)
class Estimate:
    """A figure with its 95% interval over training seeds."""

    value: float
    """The figure."""
    low: float = np.nan
    """The interval's lower end, or NaN if the seeds cannot support an interval."""
    high: float = np.nan
    """Its upper end, likewise."""

    def text(self, form: str = ".3f") -> str:
        """The figure and its interval, as in "0.934 [0.909, 0.960]".

        Args:
            form: The format of each number.
        """
        interval = "" if np.isnan(self.low) else f" [{self.low:{form}}, {self.high:{form}}]"
        return f"{self.value:{form}}{interval}"


def _spread(samples: Sequence[np.ndarray]) -> tuple[float, float] | None:
    """The standard error of a sum of means, and Student's t for Welch's degrees of freedom.

    It is `None` with fewer than two seeds, or if all seeds agree, since then the variance is unknown.
    """
    if min(map(len, samples)) < 2 or not all(np.isfinite(sample).all() for sample in samples):
        return None
    variances = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
    if variances.sum() <= 1e-24 * max(np.abs(sample).max() for sample in samples) ** 2:
        return None
    return _welch(variances, [len(sample) - 1 for sample in samples])


def _welch(variances: np.ndarray, freedoms: Sequence[int]) -> tuple[float, float]:
    freedom = 1 / ((variances / variances.sum()) ** 2 / freedoms).sum()
    return float(np.sqrt(variances.sum())), float(scipy.special.stdtrit(freedom, 0.975))


def _around(value: float, spread: tuple[float, float] | None) -> Estimate:
    error, factor = spread or (np.nan, np.nan)
    return Estimate(value, value - error * factor, value + error * factor)


def _by_run(tasks: Sequence[np.ndarray], runs: Sequence[Hashable] | None) -> list[np.ndarray]:
    """One array of (conditions, seeds) for each set of trained policies."""
    groups = defaultdict(list)
    for run, task in zip(runs or range(len(tasks)), tasks, strict=True):
        groups[run, len(task)].append(task)
    return [np.array(group) for group in groups.values()]


def mean(
    tasks: Sequence[np.ndarray], weights: Sequence[float] | None = None, runs: Sequence[Hashable] | None = None
) -> Estimate:
    """The mean over tasks. By default every task weighs the same, however many seeds it has."""
    shares = np.ones(len(tasks)) if weights is None else np.array(weights)
    parts = [task * share for task, share in zip(tasks, shares / shares.sum(), strict=True)]
    spread = _spread([group.sum(axis=0) for group in _by_run(parts, runs)])
    return _around(float(np.average([task.mean() for task in tasks], weights=shares)), spread)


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
    weights = _bootstrap_weights(seeds if own_episodes else 1, episodes)
    with np.errstate(invalid="ignore"):
        return float(welfare(weights @ returns).mean(axis=0).std(ddof=1))


@lru_cache(16)
def _bootstrap_weights(seeds: int, episodes: int) -> np.ndarray:
    """Each episode's weight in each resample. Drawing one fewer than there are makes a mean's variance unbiased."""
    chances, size = np.full(episodes, 1 / episodes), (seeds, _NOISE_RESAMPLES)
    return np.random.default_rng(0).multinomial(episodes - 1, chances, size) / (episodes - 1)


def difference(ours: np.ndarray, theirs: np.ndarray) -> Estimate:
    """The difference between the means of two independent samples, with Welch's interval."""
    return _around(float(ours.mean() - theirs.mean()), _spread([ours, theirs]))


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
    if np.ptp(weights):
        order = scores.argsort(axis=-1)
        scores, weights = np.take_along_axis(scores, order, -1), weights[order]
    else:  # Every task has as many seeds, so all resamples share one row of weights.
        scores.sort(axis=-1)
    middle = np.diff(weights.cumsum(axis=-1).clip(0.25, 0.75), prepend=0.25, axis=-1)
    return 2 * (middle * np.where(middle > 0, scores, 0)).sum(axis=-1)


def iqm(tasks: Sequence[np.ndarray], runs: Sequence[Hashable] | None = None) -> Estimate:
    """The mean of the middle half, with a stratified bootstrap interval.

    The plain percentile interval covers about 90% with ten seeds. This is Hesterberg's expanded one,
    which widens the percentiles by as much as Student's t widens a normal interval.
    """
    value, fewest, groups = float(_iqm(tasks)), min(map(len, tasks)), _by_run(tasks, runs)
    spread = _spread([group.sum(axis=0) for group in groups])
    if spread is None or fewest < FEWEST_SEEDS_FOR_IQM:
        return Estimate(value)
    tail, random = scipy.special.ndtr(-spread[1] * np.sqrt(fewest / (fewest - 1))), np.random.default_rng(0)
    drawn = [group[:, random.integers(group.shape[1], size=(_RESAMPLES, group.shape[1]))] for group in groups]
    resampled = _iqm([task for group in drawn for task in group])
    return Estimate(value, *np.quantile(resampled, [tail, 1 - tail]).tolist())


def _wins(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    return (ours[:, None] > theirs) + (ours[:, None] == theirs) / 2


def probability_of_improvement(ours: Sequence[np.ndarray], theirs: Sequence[np.ndarray]) -> float:
    """The probability that one of our seeds beats one of theirs on a random task. A tie counts half."""
    return float(np.mean([_wins(a, b).mean() for a, b in zip(ours, theirs, strict=True)]))


class Pair(NamedTuple):
    """Two agents' scores on one task, by seed. Equal seeds met the same evaluation episodes."""

    ours: Mapping[int, float]
    theirs: Mapping[int, float]
    run: Hashable
    weight: float = 1.0

    def arrays(self) -> tuple[np.ndarray, np.ndarray]:
        return np.fromiter(self.ours.values(), float), np.fromiter(self.theirs.values(), float)


def _paired_spread(
    pairs: Sequence[Pair], terms: Sequence[tuple[np.ndarray, np.ndarray]], weights: Sequence[float]
) -> tuple[float, float] | None:
    """`_spread` of a weighted sum over tasks of the mean of our terms plus the mean of theirs.

    The errors of terms with one seed are added before they are squared. So equal seeds give the paired t interval,
    and distinct seeds give Welch's.
    """
    errors: dict[Hashable, dict[int, float]] = defaultdict(lambda: defaultdict(float))
    freedoms: dict[Hashable, int] = {}
    for pair, sides, weight in zip(pairs, terms, weights, strict=True):
        shares_seeds = not pair.ours.keys().isdisjoint(pair.theirs)
        for side, (seeds, values) in enumerate(zip((pair.ours, pair.theirs), sides, strict=True)):
            if (count := len(values)) < 2 or not np.isfinite(values).all():
                return None
            part = pair.run, 0 if shares_seeds else side
            freedoms[part] = min(freedoms.get(part, count), count - 1)
            scaled = weight * (values - values.mean()) / np.sqrt(count * (count - 1))
            for seed, error in zip(seeds, scaled.tolist(), strict=True):
                errors[part][seed] += error
    variances = np.array([sum(error**2 for error in part.values()) for part in errors.values()])
    return _welch(variances, list(freedoms.values())) if variances.sum() > 1e-24 else None


def paired_difference(pairs: Sequence[Pair]) -> Estimate:
    """Our mean score minus theirs, as a weighted mean over tasks. The noise of shared episodes cancels."""
    terms = [(ours, -theirs) for ours, theirs in map(Pair.arrays, pairs)]
    weights = (np.array([pair.weight for pair in pairs]) / sum(pair.weight for pair in pairs)).tolist()
    value = sum(weight * (float(a.mean()) + float(b.mean())) for weight, (a, b) in zip(weights, terms, strict=True))
    return _around(value, _paired_spread(pairs, terms, weights))


def leads(pairs: Sequence[Pair]) -> bool:
    """Whether the difference is clearly in our favour: its interval is above 0, or all seeds show the same lead."""
    lead = paired_difference(pairs)
    has_seeds = all(min(len(pair.ours), len(pair.theirs)) > 1 for pair in pairs)
    return has_seeds and 1e-9 < lead.value < np.inf and not lead.low <= 0


def improvement(pairs: Sequence[Pair]) -> Estimate:
    """The `probability_of_improvement` of Agarwal et al. (2021), with an interval.

    Their bootstrap has no width where every seed of one agent beats every seed of the other. This is Wilson's
    interval, for the number of coin flips that would have the same variance. Where the seeds show no variance, each
    counts as one flip.
    """
    wins = [_wins(*pair.arrays()) for pair in pairs]
    value, seeds = float(np.mean([one.mean() for one in wins])), [min(one.shape) for one in wins]
    if min(seeds) < FEWEST_SEEDS_FOR_IMPROVEMENT:
        return Estimate(value)
    terms = [(one.mean(axis=1), one.mean(axis=0)) for one in wins]
    if spread := _paired_spread(pairs, terms, [1 / len(pairs)] * len(pairs)):
        flips = value * (1 - value) / spread[0] ** 2
    else:
        flips = sum({pair.run: count for pair, count in zip(pairs, seeds, strict=True)}.values())
    pull = scipy.special.ndtri(0.975) ** 2 / flips
    middle, half = (value + pull / 2) / (1 + pull), np.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    return Estimate(value, *np.clip([middle - half, middle + half], [0, value], [value, 1]).tolist())
