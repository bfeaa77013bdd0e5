"""`EncodedSequence`: the tokens that a layout produces, and the rule for which of them attend to which."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sensegraft.enums import TokenRole
from sensegraft.preprocessing.tokenization import TokenizedText
from sensegraft.preprocessing.windows import QuestionWindow

# An option's tokens have the attention group id 1, 2, and so on.
SHARED_GROUP_ID = 0
PADDING_GROUP_ID = -1


def is_visible(query_group_ids: Any, key_group_ids: Any) -> Any:
    """Return whether a query may attend to a key of its block. The arguments are NumPy arrays or torch tensors."""
    is_shared = (query_group_ids == SHARED_GROUP_ID) | (key_group_ids == SHARED_GROUP_ID)
    return (is_shared | (query_group_ids == key_group_ids)) & (key_group_ids != PADDING_GROUP_ID)


@dataclass(frozen=True)
class TokenSpan:
    """A text at its index in a sequence."""

    text: TokenizedText
    start: int

    @property
    def indices(self) -> range:
        return range(self.start, self.start + len(self.text))

    def find_concept_tokens(self, concepts: Collection[int]) -> list[tuple[int, int]]:
        """Return (token index in the sequence, concept id) for each token of each mention of one of `concepts`."""
        if not concepts:
            return []
        pairs = zip(*(column.tolist() for column in self.text.concept_tokens), strict=True)
        return [(self.start + index, concept) for index, concept in pairs if concept in concepts]


@dataclass(frozen=True)
class OptionSpans:
    """The tokens that produce one score."""

    index: int  # in the question's options
    score_index: int  # among the options of all the questions being encoded
    question: TokenSpan  # the copy of the question that this option attends to
    option: TokenSpan
    role_indices: Mapping[TokenRole, Sequence[int]]


@dataclass(frozen=True)
class QuestionSpans:
    """A question in a sequence, with those of its options that the sequence contains."""

    window: QuestionWindow
    options: list[OptionSpans]
    block_index: int

    def list_question_spans(self) -> list[TokenSpan]:
        return list(dict.fromkeys(spans.question for spans in self.options))

    def list_spans(self) -> list[TokenSpan]:
        return [*self.list_question_spans(), *(spans.option for spans in self.options)]


class AttentionBlock(NamedTuple):
    """Token indices: each query attends to those of the keys for which `is_visible` holds."""

    queries: range
    keys: Sequence[int]


class EncodedSequence:
    """A self-contained run of tokens: none of them attends to a token outside it."""

    passage: TokenSpan

    def __init__(self, first_position_id: int) -> None:
        self._first_position_id = first_position_id
        self.token_ids: list[int] = []
        self.position_ids: list[int] = []
        self.segment_ids: list[int] = []
        self.attention_group_ids: list[int] = []
        self.option_attention_bias = 0.0  # added to the attention scores from shared tokens to option tokens
        self.blocks: list[AttentionBlock] = []
        self.questions: list[QuestionSpans] = []
        self.prefix_length = 0  # the leading tokens, with the passage, that every question attends to
        self.has_independent_passage = False  # the prefix is block 0, and attends only to itself
        self.features: dict[str, np.ndarray] = {}  # from `FeatureExtractor.extract_features`
        self.links: np.ndarray | None = None  # rows of (query index, key index, link feature, block index)

    def __len__(self) -> int:
        return len(self.token_ids)

    def list_spans(self) -> list[TokenSpan]:
        return [self.passage, *(span for question in self.questions for span in question.list_spans())]

    def list_options(self) -> list[OptionSpans]:
        return [option for question in self.questions for option in question.options]

    def append_tokens(
        self, token_ids: list[int], position: int, *, segment_id: int = 0, group_id: int = SHARED_GROUP_ID
    ) -> range:
        """Append tokens at consecutive positions from `position`, and return their indices."""
        position += self._first_position_id
        self.token_ids += token_ids
        self.position_ids += range(position, position + len(token_ids))
        self.segment_ids += [segment_id] * len(token_ids)
        self.attention_group_ids += [group_id] * len(token_ids)
        return range(len(self) - len(token_ids), len(self))


def get_score_indices(sequences: Sequence[EncodedSequence]) -> np.ndarray:
    """Return the `score_index` of each score that the model computes for a batch of `sequences`."""
    return np.array([option.score_index for sequence in sequences for option in sequence.list_options()], np.int64)
