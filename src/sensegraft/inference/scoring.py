"""Scoring questions with any back end."""

from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from sensegraft.backends.base import Backend
from sensegraft.data.question import Question, group_by_passage
from sensegraft.preprocessing.collator import collate_sequences, split_into_batches
from sensegraft.preprocessing.processor import QuestionProcessor
from sensegraft.preprocessing.sequence import get_score_indices
from sensegraft.preprocessing.windows import QuestionWindow
from sensegraft.utils.batching import split_by_size

# The text that is encoded at a time: enough to sort into batches of similar lengths, in bounded memory.
CHUNK_CHARACTERS = 600_000


def score_questions(questions: Sequence[Question], processor: QuestionProcessor, backend: Backend) -> list[np.ndarray]:
    """Return each question's option scores."""
    scores = {index: option_scores for index, option_scores, _ in iter_scores(questions, processor, backend)}
    return [scores[index] for index in range(len(questions))]


def iter_scores(
    questions: Sequence[Question], processor: QuestionProcessor, backend: Backend
) -> Iterator[tuple[int, np.ndarray, list[QuestionWindow]]]:
    """Yield, in any order, each question's index, its options' maximum scores over its windows, and the windows."""
    for indices in _split_into_chunks(questions):
        encoded = processor.encode_questions([questions[index] for index in indices])
        scores = np.full(encoded.score_offsets[-1], -np.inf)
        by_length = sorted(encoded.sequences, key=lambda sequence: len(sequence.blocks[0].keys))
        for sequences in split_into_batches(by_length, backend.packing):
            batch = collate_sequences(sequences, processor, backend.packing)
            np.maximum.at(scores, get_score_indices(sequences), backend.compute_scores(batch))
        yield from zip(indices, np.split(scores, encoded.score_offsets[1:-1]), encoded.windows, strict=True)


def _split_into_chunks(questions: Sequence[Question]) -> Iterator[list[int]]:
    """A passage's questions stay in one chunk, so that it is tokenized once, unless they alone exceed the size."""
    sizes = [question.character_count for question in questions]
    groups = (
        part
        for group in group_by_passage(questions)
        for part in split_by_size(group, sizes.__getitem__, CHUNK_CHARACTERS)
    )
    for chunk in split_by_size(groups, lambda group: sum(sizes[index] for index in group), CHUNK_CHARACTERS):
        yield list(chain.from_iterable(chunk))
