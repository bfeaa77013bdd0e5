"""The links between the tokens of different parts of a question, and the features of each link."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property

import numpy as np

from sensegraft.knowledge.normalization import get_relation_key
from sensegraft.preprocessing.features import FeatureExtractor
from sensegraft.preprocessing.sequence import EncodedSequence, QuestionSpans, TokenSpan, is_visible
from sensegraft.preprocessing.windows import QuestionWindow, get_distinct_concepts
from sensegraft.retrieval.fact_paths import FactPath
from sensegraft.retrieval.graph_paths import GraphPaths, find_paths, score_paths
from sensegraft.stored_names import LINK_COUNTS_INPUT
from sensegraft.utils.arrays import find_matching_indices, is_in_sorted

# Link feature ids index the parameters of saved readers, so they are part of the format. A link is directed, from a
# query token to a key token. Each relation has two features, one per direction.
SAME_LEMMA, ONE_HOP, TWO_HOP, HIGH_WEIGHT, QUERY_IS_WHOLE_PART, KEY_IS_WHOLE_PART, KEY_IS_PHRASE = range(7)
DEGREE_BOUNDARIES = np.array([4, 16, 64, 256])
FIRST_QUERY_DEGREE = 7
FIRST_KEY_DEGREE = FIRST_QUERY_DEGREE + len(DEGREE_BOUNDARIES) + 1
FIRST_RELATION = FIRST_KEY_DEGREE + len(DEGREE_BOUNDARIES) + 1
MIN_HIGH_WEIGHT = 2.0
NO_FEATURE = -1


class Part(IntEnum):
    PASSAGE = 0
    QUESTION = 1
    OPTION = 2


def count_link_features(relations: Sequence[str]) -> int:
    return FIRST_RELATION + 2 * len(relations)


def map_relation_features(relations: Sequence[str], learned_relations: Sequence[str]) -> np.ndarray:
    """Return the link feature of each direction of each of `relations`, or `NO_FEATURE` if it was not learned."""
    first = {get_relation_key(name): FIRST_RELATION + 2 * index for index, name in enumerate(learned_relations)}
    keys = map(get_relation_key, relations)
    return np.array(
        [first[key] + direction if key in first else NO_FEATURE for key in keys for direction in (0, 1)], np.int64
    )


class LinkFeatureExtractor(FeatureExtractor):
    """`LINK_COUNTS_INPUT` has rows of (query index, key's part * feature count + link feature, link count)."""

    def retrieve(self, window: QuestionWindow) -> GraphPaths:
        return find_paths(
            self.view,
            sources=get_distinct_concepts([window.question, *window.options]),
            targets=window.get_context_concepts(),
            two_hop_sources=get_distinct_concepts(window.options),
        )

    def extract_features(self, sequence: EncodedSequence) -> None:
        links = np.concatenate([self._find_links(sequence, question) for question in sequence.questions])
        queries, _, features, _, key_parts = links.T
        feature_count = count_link_features(self.config.relations)
        input_size = feature_count * len(Part)
        keys, counts = np.unique(queries * input_size + key_parts * feature_count + features, return_counts=True)
        sequence.features[LINK_COUNTS_INPUT] = np.column_stack([*np.divmod(keys, input_size), counts])
        sequence.links = links[(features <= TWO_HOP) | (features >= FIRST_RELATION), :4]

    def get_fact_paths(self, window: QuestionWindow) -> list[list[FactPath]]:
        graph, paths = self.view.graph, window.retrieved
        ranked_paths = paths.select(np.argsort(-score_paths(graph, paths), kind="stable")).to_fact_paths(graph)
        return [
            [path for path in ranked_paths if path.source_concept in option.mentions.first_span_by_concept]
            for option in window.options
        ]

    @cached_property
    def _edge_type_features(self) -> np.ndarray:
        return map_relation_features(self.view.knowledge.relations, self.config.relations)

    def _find_links(self, sequence: EncodedSequence, question: QuestionSpans) -> np.ndarray:
        """Return rows of (query index, key index, link feature, block index, key's part)."""
        spans, length = [sequence.passage, *question.list_spans()], len(sequence)
        feature_count = count_link_features(self.config.relations)
        parts = np.full(length, Part.OPTION)
        parts[sequence.passage.start : sequence.passage.indices.stop] = Part.PASSAGE
        for span in question.list_question_spans():
            parts[span.start : span.indices.stop] = Part.QUESTION

        paths: GraphPaths = question.window.retrieved
        if len(question.options) < len(question.window.options):
            # A two-hop path starts only at a concept of an option in this sequence.
            option_concepts = get_distinct_concepts([spans.option.text for spans in question.options])
            paths = paths.select(paths.is_one_hop | is_in_sorted(paths.sources, option_concepts))
        links = self._link_paths(paths, spans, parts)
        tokens = np.concatenate([span.text.lemma_tokens[0] + span.start for span in spans])
        lemmas = np.concatenate([span.text.lemma_tokens[1] for span in spans])
        queries, keys = (tokens[indices] for indices in find_matching_indices(lemmas, lemmas))
        links.append((queries, keys, np.where(parts[queries] != parts[keys], SAME_LEMMA, NO_FEATURE)))

        codes = [
            ((query * length + key) * feature_count + feature)[feature != NO_FEATURE] for query, key, feature in links
        ]
        pairs, features = np.divmod(np.unique(np.concatenate(codes)), feature_count)
        queries, keys = np.divmod(pairs, length)
        is_kept = is_visible(*np.array(sequence.attention_group_ids)[[queries, keys]])
        if sequence.has_independent_passage:
            is_kept &= parts[queries] != Part.PASSAGE
        return np.column_stack([queries, keys, features, np.full(len(pairs), question.block_index), parts[keys]])[
            is_kept
        ]

    def _link_paths(
        self, paths: GraphPaths, spans: list[TokenSpan], parts: np.ndarray
    ) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Return, for each direction, query indices (links,), key indices (links,) and features (slots, links)."""
        graph = self.view.graph
        tokens = np.concatenate([span.text.concept_tokens[0] + span.start for span in spans])
        concepts = np.concatenate([span.text.concept_tokens[1] for span in spans])
        is_phrase = np.concatenate([span.text.concept_word_counts for span in spans]) > 1
        is_whole_part = np.concatenate(
            [span.text.concept_word_counts == len(span.text.mentions.words) for span in spans]
        )
        path_indices, sources = find_matching_indices(paths.sources, concepts)
        match_indices, targets = find_matching_indices(paths.targets[path_indices], concepts)
        is_kept = parts[tokens[sources[match_indices]]] > parts[tokens[targets]]
        match_indices, targets = match_indices[is_kept], targets[is_kept]
        path_indices, sources = path_indices[match_indices], sources[match_indices]

        edges, is_one_hop = paths.first_edges[path_indices], paths.is_one_hop[path_indices]
        degree_bins = DEGREE_BOUNDARIES.searchsorted(graph.degrees[concepts], side="right")
        weight_features = np.where(graph.weights[edges] >= MIN_HIGH_WEIGHT, HIGH_WEIGHT, NO_FEATURE)
        links = []
        for direction, (queries, keys) in enumerate(((sources, targets), (targets, sources))):
            features = np.stack([
                np.full(len(edges), ONE_HOP),
                self._edge_type_features[graph.edge_types[edges] ^ direction],
                weight_features,
                np.where(is_whole_part[queries], QUERY_IS_WHOLE_PART, NO_FEATURE),
                np.where(is_whole_part[keys], KEY_IS_WHOLE_PART, NO_FEATURE),
                np.where(is_phrase[keys], KEY_IS_PHRASE, NO_FEATURE),
                FIRST_QUERY_DEGREE + degree_bins[queries],
                FIRST_KEY_DEGREE + degree_bins[keys],
            ])  # fmt: skip
            links.append((tokens[queries], tokens[keys], np.where(is_one_hop, features, TWO_HOP)))
        return links
