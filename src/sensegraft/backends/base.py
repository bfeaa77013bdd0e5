"""The interface of a runtime that scores packed batches."""

from pathlib import Path
from typing import Protocol

import numpy as np

from sensegraft.preprocessing.attention_index import PackingConfig
from sensegraft.preprocessing.batch import PackedBatch


class Backend(Protocol):
    packing: PackingConfig

    def compute_scores(self, batch: PackedBatch[np.ndarray]) -> np.ndarray:
        """Return the scores, (scores,)."""

    def compute_attention(self, batch: PackedBatch[np.ndarray]) -> np.ndarray:
        """Return the penultimate layer's attention in the batch's last block, averaged over heads: (queries, keys)."""

    def save_weights(self, directory: Path) -> None: ...

    def release_memory_maps(self, directory: Path) -> None:
        """Stop mapping the files in `directory`. Windows cannot replace a file that is mapped."""
