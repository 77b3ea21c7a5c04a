from itertools import combinations

import moocore
import numpy as np
import pytest

from fair_envs import Score, front
from fair_envs.evaluation.fronts import exact_front, fronts_over_seeds
from fair_envs.welfare import MaxMin


def test_a_case_worked_by_hand():
    found = front([[4, 0], [2, 2], [1, 1], [0, 5], [2, 2], [3, 1]])
    # Sorted and summed: (0, 4), (2, 4), (1, 2), (0, 5), (2, 4) and (1, 4).
    assert (found.pareto.tolist(), found.lorenz.tolist()) == ([0, 1, 3, 4, 5], [1, 3, 4])
    assert [found.hypervolume(corner) for corner in (0, [-1, -1], [2, 0], 9)] == [5, 15, 1, 0]
    assert front([[0.1, 0.2], [0.15, 0.15]]).lorenz.tolist() == [1]
    assert front([[3], [5], [5]]).lorenz.tolist() == [1, 2]


@pytest.mark.parametrize("users", [1, 2, 3, 6, 300])
def test_fronts_follow_their_definitions_with_ties(users):
    def undominated(points):
        return [i for i, a in enumerate(points) if not any((b >= a).all() and (b > a).any() for b in points)]

    random = np.random.default_rng(users)
    for _ in range(10):
        returns = random.integers(-1, 2, (7, users)) + random.integers(3, size=(7, 1))
        found = front(returns)
        assert found.pareto.tolist() == undominated(returns)
        assert found.lorenz.tolist() == undominated(np.sort(returns).cumsum(axis=1))
        if users < 300:
            boxes = [part for size in range(1, 8) for part in combinations(returns + 2, size)]
            volume = sum((-1) ** (len(part) + 1) * np.min(part, axis=0).prod() for part in boxes)
            assert found.hypervolume(-2) == pytest.approx(volume)
            assert volume == pytest.approx(moocore.hypervolume(-returns, ref=[2] * users))


def test_scores_are_taken_by_their_means_and_must_be_alike():
    def score(returns, **options):
        return Score(np.array(returns, float), ("a", "b"), MaxMin(2), **options)

    assert front([score([[4, 0], [0, 4]]), score([[1, 1]])]).pareto.tolist() == [0]
    with pytest.raises(ValueError, match="same criterion"):
        front([score([[1, 1]]), score([[9, 9]], criterion="total")])


def test_bad_input_and_endless_work_are_refused():
    for wrong, cause in (([], "shape"), ([1, 2], "shape"), ([[1, np.nan]], "finite"), ([[1, 2], [3]], "numbers")):
        with pytest.raises(ValueError, match=cause):
            front(wrong)
    with pytest.raises(ValueError, match="each of the 2 users"):
        front([[1, 2]]).hypervolume([0, 0, 0])
    for size, cause in ((20, "too long"), (40, "up to 31 users")):
        with pytest.raises(ValueError, match=cause):
            front(np.eye(size)).hypervolume(-1)


def test_seeds_that_favour_different_users_are_not_a_fair_agent():
    found = fronts_over_seeds([np.array([[9, 0], [0, 9]]), np.array([[5, 4], [5, 4]]), np.array([[1, 1]])])
    assert found == {"pareto": [0, 1], "lorenz": [1]}


def test_the_exact_front_of_one_state():
    def corners(*actions):
        options = {"transitions": np.ones((1, len(actions), 1)), "rewards": np.array([actions], float)}
        return exact_front("fair/RandomMDP-v0", options)

    np.testing.assert_allclose(corners([10, 0], [7, 2], [3, 3], [5, 1]), [[0, 10], [2, 9], [3, 6]], atol=1e-6)
    np.testing.assert_allclose(corners([10, 0], [0, 10]), [[5, 10]], atol=1e-6)
    np.testing.assert_allclose(corners([-1, -7], [-5, -5]), [[-7, -8], [-5, -10]], atol=1e-6)
