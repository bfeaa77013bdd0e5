"""Confidence intervals and calibration."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

Z_95 = 1.959964
BOOTSTRAP_SAMPLE_COUNT = 2000
CALIBRATION_BIN_COUNT = 10


@dataclass(frozen=True)
class Difference:
    """A paired difference in accuracy, with its 95% interval."""

    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{100 * self.mean:+.1f} points (95% interval {100 * self.low:+.1f} to {100 * self.high:+.1f})"


def softmax(scores: np.ndarray) -> np.ndarray:
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def compute_wilson_interval(correct_count: int, total_count: int) -> tuple[float, float]:
    denominator = total_count + Z_95**2
    center = (correct_count + Z_95**2 / 2) / denominator
    radius = Z_95 * (correct_count * (total_count - correct_count) / total_count + Z_95**2 / 4) ** 0.5 / denominator
    return max(center - radius, 0.0), min(center + radius, 1.0)


def compute_paired_difference(first: np.ndarray, second: np.ndarray, groups: Sequence[Sequence[int]]) -> Difference:
    """Return the mean of `first` minus `second`, with a bootstrap interval that resamples whole `groups` of indices."""
    differences = np.asarray(first, float) - np.asarray(second, float)
    totals = np.array([(differences[list(group)].sum(), len(group)) for group in groups])
    # Two pseudo-groups, one won and one lost. Without them, a few groups that agree would give a zero-width interval.
    totals = np.vstack([totals, np.array([(1, 1), (-1, 1)]) * totals[:, 1].mean()])
    # Groups with equal totals are exchangeable, so sampling the count of each distinct total is the same bootstrap.
    distinct_totals, counts = np.unique(totals, axis=0, return_counts=True)
    sampled_counts = np.random.default_rng(0).multinomial(len(groups), counts / len(totals), BOOTSTRAP_SAMPLE_COUNT)
    samples = sampled_counts @ distinct_totals
    low, high = np.quantile(samples[:, 0] / samples[:, 1], [0.025, 0.975])
    return Difference(float(differences.mean()), float(low), float(high))


def compute_calibration_error(confidences: np.ndarray, is_correct: np.ndarray) -> float:
    """Return the expected difference between confidence and accuracy, over bins of equal width."""
    bins = np.minimum((confidences * CALIBRATION_BIN_COUNT).astype(int), CALIBRATION_BIN_COUNT - 1)
    return float(np.abs(np.bincount(bins, is_correct - confidences)).sum() / len(is_correct))


def fit_temperature(scores: Sequence[np.ndarray], labels: Sequence[int]) -> float:
    """Return the temperature of minimum log loss. Platt's label smoothing keeps it above zero on a perfect dev set."""
    from scipy.optimize import minimize_scalar

    smoothing = 1 / (len(scores) + 2)
    sizes = np.array([len(row) for row in scores])
    starts = sizes.cumsum() - sizes
    logits = np.concatenate([row - row.max() for row in scores]).astype(float)
    target = (1 - smoothing) * logits[starts + labels].sum() + smoothing * (logits / sizes.repeat(sizes)).sum()

    def compute_loss(log_temperature: float) -> float:
        scale = np.exp(-log_temperature)
        return np.log(np.add.reduceat(np.exp(logits * scale), starts)).sum() - target * scale

    return float(np.exp(minimize_scalar(compute_loss, bounds=(-3, 3), method="bounded").x))
