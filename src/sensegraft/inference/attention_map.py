"""The paper's Fig. 4: the attention from the question and an option to the passage, in the penultimate layer."""

import numpy as np

from sensegraft.backends.base import Backend
from sensegraft.data.question import Question
from sensegraft.knowledge.normalization import WORD
from sensegraft.outputs.answer import AttentionMap
from sensegraft.preprocessing.collator import collate_sequences
from sensegraft.preprocessing.processor import QuestionProcessor
from sensegraft.preprocessing.sequence import EncodedSequence, TokenSpan, get_score_indices


def compute_attention_map(
    question: Question, option_index: int, processor: QuestionProcessor, backend: Backend
) -> AttentionMap:
    """Use the window in which the option scores highest. Without a passage, the option attends to the question."""
    sequences = _encode_option(question, option_index, processor)
    scores = [
        backend.compute_scores(collate_sequences([sequence], processor, backend.packing))[
            get_score_indices([sequence]) == option_index
        ][0]
        for sequence in sequences
    ]
    window_index = int(np.argmax(scores))
    rows, columns, weights = _map_sequence(sequences[window_index], option_index, processor, backend)
    if not processor.knowledge:
        return AttentionMap(rows, columns, weights)
    processor = processor.without_facts()
    sequence = _encode_option(question, option_index, processor)[window_index]
    return AttentionMap(rows, columns, weights, _map_sequence(sequence, option_index, processor, backend)[2])


def _encode_option(question: Question, option_index: int, processor: QuestionProcessor) -> list[EncodedSequence]:
    """Return, for each window, the sequence that scores the option."""
    sequences = processor.encode_questions([question]).sequences
    return [sequence for sequence in sequences if option_index in get_score_indices([sequence])]


def _map_sequence(
    sequence: EncodedSequence, option_index: int, processor: QuestionProcessor, backend: Backend
) -> tuple[list[str], list[str], list[list[float]]]:
    [spans] = (spans for spans in sequence.list_options() if spans.index == option_index)
    has_passage = len(sequence.passage.text) > 0
    query_words, query_tokens = _list_words([spans.question] * has_passage + [spans.option], len(sequence))
    key_words, key_tokens = _list_words([sequence.passage if has_passage else spans.question], len(sequence))
    queries, keys = sequence.blocks[-1]
    attention = backend.compute_attention(collate_sequences([sequence], processor, backend.packing))[
        : len(queries), : len(keys)
    ]
    query_means = query_tokens / query_tokens.sum(axis=1, keepdims=True)
    return query_words, key_words, (query_means[:, list(queries)] @ attention @ key_tokens[:, list(keys)].T).tolist()


def _list_words(spans: list[TokenSpan], sequence_length: int) -> tuple[list[str], np.ndarray]:
    """Return the words of `spans`, and a (words, sequence_length) matrix that marks each word's tokens."""
    words, rows = [], []
    for span in (span for span in spans if len(span.text)):
        text = span.text
        for word in WORD.finditer(text.mentions.text, text.offsets[0, 0].clip(0), text.offsets[-1, 1]):
            if len(token_indices := text.find_overlapping_tokens(np.array([word.span()]))[0]):
                words.append(word[0])
                rows.append(np.bincount(token_indices + span.start, minlength=sequence_length))
    return words, np.array(rows, float).reshape(len(words), sequence_length)
