"""Choosing between the starting reader, which is epoch 0, and the best trained epoch."""

import numpy as np
from scipy.stats import binom

SIGNIFICANCE_LEVEL = 0.05


def is_improvement(is_trained_correct: np.ndarray, is_start_correct: np.ndarray, *, has_trained_start: bool) -> bool:
    """Return whether the trained epoch replaces the starting reader, given their correctness on the dev questions.

    On a few questions, the best of many epochs usually leads by chance. So a start that could already answer is
    replaced only if a one-sided sign test favors the trained epoch. A start with a random head need only be matched.
    """
    win_count = int((is_trained_correct & ~is_start_correct).sum())
    loss_count = int((is_start_correct & ~is_trained_correct).sum())
    if not has_trained_start:
        return win_count >= loss_count
    return bool(binom.cdf(loss_count, win_count + loss_count, 0.5) < SIGNIFICANCE_LEVEL)
