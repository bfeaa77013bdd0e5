"""Dropout with a precomputed mask pool."""

import pytest
import torch

from sensegraft.modeling.dropout import apply_dropout


@pytest.mark.parametrize("shape", [(300, 200), (9, 12, 272, 272)])
def test_dropout_masks_are_independent_and_preserve_the_mean(shape):
    torch.manual_seed(0)
    first, second = (apply_dropout(torch.ones(shape), 0.1, training=True) for _ in range(2))
    assert (first == 0).float().mean() == pytest.approx(0.1, abs=0.01)
    assert first.mean() == pytest.approx(1, abs=0.01)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.01, abs=0.005)
