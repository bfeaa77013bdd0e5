"""The input of the paper's fusions: for each token, its concepts that pass Algorithm 1's mask, and its tags."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from sensegraft.fusions.concept_vectors.token_tags import load_tagger, tag_words
from sensegraft.preprocessing.features import FeatureExtractor
from sensegraft.preprocessing.sequence import EncodedSequence
from sensegraft.preprocessing.windows import QuestionWindow
from sensegraft.retrieval.fact_paths import FactPath
from sensegraft.retrieval.hop_search import HopSearchResult, search_hops
from sensegraft.stored_names import CONCEPT_INDICES_INPUT, CONCEPT_VECTORS_INPUT, TAGS_INPUT


class VectorFeatureExtractor(FeatureExtractor):
    """The batch features are:

    - `CONCEPT_VECTORS_INPUT`, (tokens with concepts + 1, max concepts per token, vector_size + 1): the last channel
      is 1 for a concept and 0 for padding. Row 0 is all padding.
    - `CONCEPT_INDICES_INPUT`, (tokens,): each token's row in the above.
    - `TAGS_INPUT`, (tokens, attributes): tag ids.
    """

    dynamic_axis_counts: ClassVar[Mapping[str, int]] = {CONCEPT_VECTORS_INPUT: 2}

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        if self.settings.attributes:
            load_tagger()  # raises before the encoder's weights load if spaCy is missing

    def annotate_texts(self, texts: Sequence[str]) -> Iterable[np.ndarray | None]:
        return tag_words(texts, self.settings.attributes) if self.settings.attributes else super().annotate_texts(texts)

    def retrieve(self, window: QuestionWindow) -> list[HopSearchResult]:
        if not self.config.vector_size:
            return [HopSearchResult(set(), set(), {}) for _ in window.options]
        # Later hops mark only passage tokens, which `shared` never marks and "global" always does.
        hops = 1 if self.settings.hops == "global" or self.config.layout == "shared" else self.settings.hops
        question, passage = window.question.mentions.unique_concepts, window.passage.mentions.unique_concepts
        return [
            search_hops(
                self.view, option=option.mentions.unique_concepts, question=question, passage=passage, hops=hops
            )
            for option in window.options
        ]

    def extract_features(self, sequence: EncodedSequence) -> None:
        if self.config.vector_size:
            rows = sorted(set(self._find_unmasked_concepts(sequence)))
            sequence.features["token_concepts"] = np.array(rows, np.int64).reshape(-1, 2)
        if self.settings.attributes:
            sequence.features["token_tags"] = _align_tags(sequence)

    def collate_features(self, features: dict[str, np.ndarray], token_count: int) -> dict[str, np.ndarray]:
        collated: dict[str, np.ndarray] = {}
        if (token_concepts := features.get("token_concepts")) is not None:
            assert self.view.knowledge.vectors is not None
            collated |= _gather_vectors(token_concepts, self.view.knowledge.vectors, token_count)
        if (token_tags := features.get("token_tags")) is not None:
            collated[TAGS_INPUT] = np.zeros((token_count, token_tags.shape[1] - 1), np.int64)
            collated[TAGS_INPUT][token_tags[:, 0]] = token_tags[:, 1:]
        return collated

    def get_fact_paths(self, window: QuestionWindow) -> list[list[FactPath]]:
        return [result.to_fact_paths(self.view.graph) if result.edge_paths else [] for result in window.retrieved]

    def _find_unmasked_concepts(self, sequence: EncodedSequence) -> Iterable[tuple[int, int]]:
        """Yield (token index, concept id)."""
        if self.settings.hops == "global":
            for span in sequence.list_spans():
                yield from span.find_concept_tokens(span.text.mentions.first_span_by_concept)
            return
        for question in sequence.questions:
            passage_concepts: set[int] = set()
            for spans in question.options:
                result: HopSearchResult = question.window.retrieved[spans.index]
                yield from spans.question.find_concept_tokens(result.first_hop_concepts)
                yield from spans.option.find_concept_tokens(result.option_concepts)
                passage_concepts.update(result.edge_paths)
            if not sequence.has_independent_passage:
                yield from sequence.passage.find_concept_tokens(passage_concepts)


def _align_tags(sequence: EncodedSequence) -> np.ndarray:
    """Return rows of (token index, tag id for each attribute). A token that overlaps two words gets the first's."""
    rows = []
    for span in sequence.list_spans():
        words = span.text.annotations
        assert words is not None
        token_indices, word_indices = span.text.find_overlapping_tokens(words)
        token_indices, first_indices = np.unique(token_indices, return_index=True)
        rows.append(np.column_stack([token_indices + span.start, words[word_indices[first_indices], 2:]]))
    return np.concatenate(rows)


def _gather_vectors(token_concepts: np.ndarray, all_vectors: np.ndarray, token_count: int) -> dict[str, np.ndarray]:
    token_indices, concepts = token_concepts.T
    distinct_tokens, first_indices, rows = np.unique(token_indices, return_index=True, return_inverse=True)
    columns = np.arange(len(token_indices)) - first_indices[rows]
    vectors = np.zeros((len(distinct_tokens) + 1, columns.max(initial=0) + 1, all_vectors.shape[1] + 1), np.float32)
    vectors[rows + 1, columns, :-1] = all_vectors[concepts]
    vectors[rows + 1, columns, -1] = 1
    token_rows = np.zeros(token_count, np.int64)
    token_rows[distinct_tokens] = np.arange(1, len(distinct_tokens) + 1)
    return {CONCEPT_VECTORS_INPUT: vectors, CONCEPT_INDICES_INPUT: token_rows}
