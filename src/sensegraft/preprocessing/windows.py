"""Splitting a passage that is too long for the encoder into overlapping windows, or truncating it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sensegraft.enums import LongPassages
from sensegraft.preprocessing.tokenization import TokenizedText

WINDOW_OVERLAP = 0.25


@dataclass(frozen=True)
class QuestionWindow:
    """One question with one window of its passage."""

    passage: TokenizedText
    question: TokenizedText
    options: Sequence[TokenizedText]
    retrieved: Any = None  # what `FeatureExtractor.retrieve` returned for it

    def get_context_concepts(self) -> np.ndarray:
        return get_distinct_concepts([self.passage, self.question])


def get_distinct_concepts(texts: Sequence[TokenizedText]) -> np.ndarray:
    """Return the sorted ids of the concepts that are mentioned in `texts`."""
    return np.unique(np.concatenate([text.mentions.concepts[:, 2] for text in texts]))


def split_passage(passage: TokenizedText, window_length: int, mode: LongPassages) -> list[TokenizedText]:
    if len(passage) <= window_length:
        return [passage]
    last_start, stride = len(passage) - window_length, max(1, round(window_length * (1 - WINDOW_OVERLAP)))
    starts = [0] if mode == LongPassages.TRUNCATE else [*range(0, last_start, stride), last_start]
    return [passage.slice_tokens(start, start + window_length) for start in starts]
