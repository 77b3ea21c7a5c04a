import numpy as np
import pytest
from scipy import stats

from fair_envs.leaderboard.statistics import (
    FEWEST_SEEDS_FOR_IQM,
    Pair,
    bands,
    difference,
    improvement,
    iqm,
    leads,
    mean,
    paired_difference,
    probability_of_improvement,
)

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
    assert probability_of_improvement([ours], [theirs]) == pytest.approx(
        stats.mannwhitneyu(ours, theirs).statistic / 144
    )
    gap = difference(ours, theirs)
    assert (gap.low, gap.high) == pytest.approx(
        tuple(stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval())
    )


def test_tasks_weigh_the_same_and_one_seed_or_equal_seeds_give_no_interval():
    estimate = mean([np.arange(9.0) - 4, np.ones(1)])
    assert estimate.value == pytest.approx(0.5) and np.isnan(estimate.low)
    assert iqm([np.array([0.0, 1, 2, 3]), np.array([10.0])]).value == pytest.approx((2.5 + 10) / 2)
    assert np.isnan(mean([np.full(3, 0.1)]).low) and np.isnan(bands(np.full((3, 1), 0.1))[1:]).all()


def pairs_of(ours, theirs, first_seed=0, runs=None):
    return [
        Pair(dict(enumerate(a)), dict(enumerate(b, first_seed)), runs[index] if runs else index)
        for index, (a, b) in enumerate(zip(ours, theirs, strict=True))
    ]


def test_comparisons_match_scipy_and_the_definition_of_the_probability_of_improvement():
    ours, theirs = np.random.default_rng(2).normal(size=(2, 3, 8)).round(1)
    for first_seed, test in (
        (0, stats.ttest_rel(ours[0], theirs[0])),
        (8, stats.ttest_ind(ours[0], theirs[0], equal_var=False)),
    ):
        gap = paired_difference(pairs_of(ours[:1], theirs[:1], first_seed))
        assert (gap.low, gap.high) == pytest.approx(tuple(test.confidence_interval()))
    # Agarwal et al. (2021) take the mean over tasks of Mann and Whitney's U over the number of pairs.
    expected = np.mean(stats.mannwhitneyu(ours, theirs, axis=1).statistic / 64)
    assert improvement(pairs_of(ours, theirs)).value == pytest.approx(expected)
    # Of six pairs, 3 wins both, 2 ties one and wins one, and 1 ties one.
    assert improvement(pairs_of([[1, 2, 3]], [[1, 2]])).value == pytest.approx(4 / 6)
    apart = improvement(pairs_of([np.arange(10) + 20], [np.arange(10)]))
    assert (apart.low, apart.high) == pytest.approx(tuple(stats.binomtest(10, 10).proportion_ci(method="wilson")))
    assert np.isnan(improvement(pairs_of(ours[:, :4], theirs)).low)


@pytest.mark.parametrize(
    ("source", "seeds", "other_seeds", "first_seed", "shifts", "luck"),
    [
        ("normal", 5, 5, 0, [0], 0),
        ("normal", 10, 10, 0, [1], 1),
        ("skewed", 5, 10, 0, [1], 1),
        ("uniform", 10, 10, 10, [1], 1),
        ("skewed", 10, 10, 0, [0, 0.5, 3, -3], 1),
    ],
)
def test_a_comparison_is_covered_91_to_98_times_in_100(source, seeds, other_seeds, first_seed, shifts, luck):
    """`luck` is the spread of what a seed's evaluation episodes add to the score of every agent."""
    rng, shifts = np.random.default_rng(0), np.array(shifts)[:, None]

    def draw(*shape):
        return SOURCES[source].rvs(shape, random_state=rng) / SOURCES[source].std()

    many = draw(2, len(shifts), 50_000) + luck * rng.normal(size=(2, len(shifts), 50_000))
    episodes = luck * rng.normal(size=(800, len(shifts), 20))
    ours = draw(800, len(shifts), seeds) + shifts + episodes[..., :seeds]
    theirs = draw(800, len(shifts), other_seeds) + episodes[..., first_seed : first_seed + other_seeds]
    trials = [pairs_of(a, b, first_seed) for a, b in zip(ours, theirs, strict=True)]
    for estimate, truth in ((paired_difference, shifts.mean()), (improvement, np.mean(many[0] + shifts > many[1]))):
        assert 0.91 <= np.mean([one.low <= truth <= one.high for one in map(estimate, trials)]) <= 0.98


def test_more_tests_of_the_same_policies_do_not_narrow_an_interval():
    ours, theirs = np.random.default_rng(3).normal(size=(2, 1, 12))
    for estimate in (mean, iqm):
        assert vars(estimate([ours[0]] * 4, runs="aaaa")) == pytest.approx(vars(estimate([ours[0]])))
    for estimate in (paired_difference, improvement):
        repeated = pairs_of(ours.repeat(4, 0), theirs.repeat(4, 0), runs="aaaa")
        assert vars(estimate(repeated)) == pytest.approx(vars(estimate(pairs_of(ours, theirs))))


def test_a_lead_is_clear_only_with_seeds_that_show_it():
    cases = [([2, 2], [1, 1], True), ([2], [1], False), ([1, 1], [1, 1], False), ([1, 1], [2, 2], False)]
    cases += [([0, 5, 9], [1, 2, 3], False), ([1, 1], [0, -np.inf], False)]
    assert [leads(pairs_of([ours], [theirs])) for ours, theirs, _ in cases] == [clear for *_, clear in cases]
