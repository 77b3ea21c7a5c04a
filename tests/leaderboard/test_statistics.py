import numpy as np
import pytest
from scipy import stats

from fair_envs.leaderboard.statistics import chance_to_beat, difference, mean_and_iqm

SOURCES = {"normal": stats.norm(), "uniform": stats.uniform(), "skewed": stats.gamma(4)}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("tasks", [1, 4])
def test_intervals_cover_the_truth_about_95_times_in_100(source, tasks):
    rng, draw, shifts = np.random.default_rng(0), SOURCES[source].rvs, 0.3 * np.arange(tasks)[:, None]
    population = (draw((tasks, 200_000), random_state=rng) + shifts).ravel()
    truths, covered = (population.mean(), stats.trim_mean(population, 0.25)), []
    for _ in range(500):
        estimates = mean_and_iqm(list(draw((tasks, 10), random_state=rng) + shifts))
        covered.append(
            [estimate.low <= truth <= estimate.high for estimate, truth in zip(estimates, truths, strict=True)]
        )
    assert np.mean(covered, axis=0) == pytest.approx([0.95, 0.95], abs=0.03)


def test_point_estimates_match_scipy():
    ours, theirs = np.random.default_rng(1).normal(size=(2, 12))
    mean, iqm = mean_and_iqm([ours])
    assert (mean.value, iqm.value) == pytest.approx((ours.mean(), stats.trim_mean(ours, 0.25)))
    assert chance_to_beat([ours], [theirs]) == pytest.approx(stats.mannwhitneyu(ours, theirs).statistic / 144)
    gap = difference(ours, theirs)
    assert (gap.low, gap.high) == pytest.approx(
        tuple(stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval())
    )


def test_tasks_weigh_the_same_and_one_seed_has_no_interval():
    mean, _ = mean_and_iqm([np.zeros(9), np.ones(1)])
    assert mean.value == pytest.approx(0.5) and np.isnan(mean.low)
