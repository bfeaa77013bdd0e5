import numpy as np
import pytest
from scipy import stats

from sensegraft.metrics import (
    compute_calibration_error,
    compute_paired_difference,
    compute_wilson_interval,
    fit_temperature,
    softmax,
)


@pytest.mark.parametrize(("correct_count", "total_count"), [(0, 10), (7, 10), (1360, 2040)])
def test_the_wilson_interval_equals_scipys(correct_count, total_count):
    expected = stats.binomtest(correct_count, total_count).proportion_ci(method="wilson")
    assert compute_wilson_interval(correct_count, total_count) == pytest.approx(tuple(expected), abs=1e-6)


def test_repeating_a_passages_question_does_not_narrow_the_paired_interval():
    first, second = np.random.default_rng(0).random((2, 400)) < 0.6
    single = compute_paired_difference(first, second, np.arange(400).reshape(-1, 1))
    repeated = compute_paired_difference(first.repeat(4), second.repeat(4), np.arange(1600).reshape(-1, 4))
    assert single.high - single.low == pytest.approx(2 * 1.96 * stats.sem(1.0 * first - second), rel=0.1)
    assert vars(repeated) == pytest.approx(vars(single))


def test_paired_interval_includes_zero_for_two_groups():
    assert compute_paired_difference([1, 1, 1, 1], [0, 1, 0, 1], [[0, 1], [2, 3]]).low < 0


def test_fit_temperature_recovers_the_sampling_temperature():
    rng = np.random.default_rng(0)
    scores = rng.normal(scale=4, size=(4000, 3))
    labels = [rng.choice(3, p=row) for row in softmax(scores / 2.5)]
    assert fit_temperature(list(scores), labels) == pytest.approx(2.5, rel=0.07)


def test_calibration_error_equals_a_worked_example():
    confidences, is_correct = np.array([0.95, 0.95, 0.55, 0.55]), np.array([1, 0, 1, 1])
    assert compute_calibration_error(confidences, is_correct) == pytest.approx(0.45)
