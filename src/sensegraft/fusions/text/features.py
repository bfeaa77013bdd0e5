"""Selecting the facts that best connect each option to the passage and question, and writing them as tokens."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from sensegraft.knowledge.relations import verbalize_relation
from sensegraft.preprocessing.features import FeatureExtractor
from sensegraft.preprocessing.tokenization import TokenizedText
from sensegraft.preprocessing.windows import QuestionWindow, get_distinct_concepts
from sensegraft.retrieval.fact_paths import FactPath
from sensegraft.retrieval.graph_paths import find_paths, score_paths

MAX_FACTS_PER_OPTION = 3
MAX_FACT_TOKENS = 48  # saved readers were trained with this value, so it is part of the format
QUESTION_SCORE_MULTIPLIER = 2.0


@dataclass
class OptionFacts:
    paths: list[FactPath] = field(default_factory=list)
    token_ids: list[int] = field(default_factory=list)


class TextFeatureExtractor(FeatureExtractor):
    @property
    def reserved_token_count(self) -> int:
        return min(MAX_FACT_TOKENS, self.max_length // 4)

    def retrieve(self, window: QuestionWindow) -> list[OptionFacts]:
        graph, concepts = self.view.graph, get_distinct_concepts(window.options)
        paths = find_paths(self.view, sources=concepts, targets=window.get_context_concepts(), two_hop_sources=concepts)
        question_spans, passage_spans = (
            window.question.mentions.first_span_by_concept,
            window.passage.mentions.first_span_by_concept,
        )
        multipliers = [
            QUESTION_SCORE_MULTIPLIER if target in question_spans else 1.0 for target in paths.targets.tolist()
        ]
        order = np.lexsort((-score_paths(graph, paths) * multipliers, ~paths.is_one_hop))
        ranked_paths = paths.select(order).to_fact_paths(graph)
        retrieved = []
        for option in window.options:
            option_concepts = option.mentions.first_span_by_concept
            # A first fact about another word of the text ranks above a second fact about the same word.
            word_counts: Counter[object] = Counter()
            sort_keys = {}
            for path in ranked_paths:
                if path.source_concept in option_concepts and path.target_concept not in option_concepts:
                    word = question_spans.get(path.target_concept) or (passage_spans[path.target_concept],)
                    sort_keys[path] = (len(path.fact_ids), word_counts[word])
                    word_counts[word] += 1
            candidates = sorted(sort_keys, key=sort_keys.__getitem__)
            retrieved.append(self._select_facts(candidates, [window.question, window.passage, option]))
        return retrieved

    def get_fact_token_ids(self, window: QuestionWindow) -> list[list[int]]:
        return [facts.token_ids for facts in window.retrieved]

    def get_fact_paths(self, window: QuestionWindow) -> list[list[FactPath]]:
        return [facts.paths for facts in window.retrieved]

    def _select_facts(self, candidates: list[FactPath], texts: list[TokenizedText]) -> OptionFacts:
        selected, fact_count = OptionFacts(), 0
        for path in candidates[: 2 * MAX_FACTS_PER_OPTION]:
            # A two-hop path is weak evidence, so it is used only for an option that has no other path.
            if fact_count + len(path.fact_ids) > MAX_FACTS_PER_OPTION or (len(path.fact_ids) > 1 and selected.paths):
                break
            sentences = (self._verbalize_fact(fact_id, texts) for fact_id in reversed(path.fact_ids))
            token_ids = self.tokenizer.encode_sentence(" ".join(sentences))
            if len(selected.token_ids) + len(token_ids) <= self.reserved_token_count:
                selected.paths.append(path)
                selected.token_ids += token_ids
                fact_count += len(path.fact_ids)
        return selected

    def _verbalize_fact(self, fact_id: int, texts: list[TokenizedText]) -> str:
        subject, relation, object_ = (int(ids[0]) for ids in self.view.graph.decode_edges(np.array([fact_id])))
        relation_words = verbalize_relation(self.view.knowledge.relations[relation])
        return f"{self._verbalize_concept(subject, texts)} {relation_words} {self._verbalize_concept(object_, texts)}."

    def _verbalize_concept(self, concept: int, texts: list[TokenizedText]) -> str:
        """Use the capitals and hyphens of an exact mention in `texts`, so that both get the same tokens."""
        name = self.view.knowledge.lexicon.get_name(concept).replace("_", " ")
        for text in texts:
            if span := text.mentions.first_span_by_concept.get(concept):
                mention = text.mentions.text[slice(*span)]
                if mention.casefold().replace("-", " ") == name:
                    return mention
        return name
