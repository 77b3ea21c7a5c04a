import numpy as np
import pytest
from scipy import stats

from fair_envs.leaderboard.statistics import FEWEST_SEEDS_FOR_IQM, bands, chance_to_beat, difference, iqm, mean

SOURCES = {"normal": stats.norm(), "uniform": stats.uniform(), "skewed": stats.gamma(4)}


def coverage(estimate, source, tasks, seeds, trials):
    rng, draw, shifts = np.random.default_rng(0), SOURCES[source].rvs, 0.3 * np.arange(tasks)[:, None]
    population = (draw((tasks, 200_000), random_state=rng) + shifts).ravel()
    truth = population.mean() if estimate is mean else stats.trim_mean(population, 0.25)
    samples = draw((trials, tasks, seeds), random_state=rng) + shifts
    return np.mean([(one := estimate(list(sample))).low <= truth <= one.high for sample in samples])


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("tasks", [1, 4])
@pytest.mark.parametrize("seeds", [2, 3, 10])
def test_a_mean_is_covered_about_95_times_in_100(source, tasks, seeds):
    assert 0.91 <= coverage(mean, source, tasks, seeds, 1000) <= 0.985


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("tasks", [1, 4])
def test_so_is_an_iqm_with_the_fewest_seeds_that_get_an_interval(source, tasks):
    assert 0.92 <= coverage(iqm, source, tasks, FEWEST_SEEDS_FOR_IQM, 400) <= 0.985
    assert np.isnan(iqm([np.arange(FEWEST_SEEDS_FOR_IQM - 1.0)] * tasks).low)


def test_estimates_match_scipy():
    ours, theirs = samples = np.random.default_rng(1).normal(size=(2, 12))
    expected = [ours.mean(), *stats.ttest_1samp(ours, 0).confidence_interval()]
    assert list(vars(mean([ours])).values()) == pytest.approx(expected) == bands(samples.T)[:, 0].tolist()
    assert iqm([ours]).value == pytest.approx(stats.trim_mean(ours, 0.25))
    assert chance_to_beat([ours], [theirs]) == pytest.approx(stats.mannwhitneyu(ours, theirs).statistic / 144)
    gap = difference(ours, theirs)
    assert (gap.low, gap.high) == pytest.approx(
        tuple(stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval())
    )


def test_tasks_weigh_the_same_and_one_seed_or_equal_seeds_give_no_interval():
    estimate = mean([np.arange(9.0) - 4, np.ones(1)])
    assert estimate.value == pytest.approx(0.5) and np.isnan(estimate.low)
    assert np.isnan(mean([np.full(3, 0.1)]).low) and np.isnan(bands(np.full((3, 1), 0.1))[1:]).all()
