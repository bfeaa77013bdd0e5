"""Dropout that is cheap on a CPU, where sampling new masks takes a quarter of a training step."""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

OFFSET_COUNT = 1 << 20
MAX_MASK_SIZE = 7 << 20


def apply_dropout(values: Tensor, probability: float, training: bool) -> Tensor:
    """On a CPU, each mask is a slice of one precomputed mask, at an offset that torch's generator samples."""
    if not training or probability == 0:
        return values
    # Attention blocks belong to unrelated sequences, so they can share a mask if together they exceed MAX_MASK_SIZE.
    shape = values.shape[1:] if values.ndim == 4 and values.numel() > MAX_MASK_SIZE else values.shape
    if values.device.type != "cpu" or shape.numel() > MAX_MASK_SIZE:
        return functional.dropout(values, probability)
    offset = int(torch.randint(OFFSET_COUNT, ()))
    return values * _create_mask_pool(probability, values.dtype)[offset : offset + shape.numel()].view(shape)


@lru_cache(maxsize=4)
def _create_mask_pool(probability: float, dtype: torch.dtype) -> Tensor:
    is_kept = np.random.default_rng(0).random(OFFSET_COUNT + MAX_MASK_SIZE, np.float32) >= probability
    return (torch.from_numpy(is_kept) / (1 - probability)).to(dtype)
