"""Evidence: the paths that were retrieved for a question, and the effect of each pair of concepts on the answer."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np

from sensegraft.knowledge.store import Knowledge
from sensegraft.outputs.answer import Answer, Evidence, Fact
from sensegraft.preprocessing.processor import QuestionProcessor
from sensegraft.preprocessing.windows import QuestionWindow

# Each pair costs another forward pass, so for a long passage only the highest-ranked pairs are measured.
MAX_RESCORED_CHARACTERS = 500_000
MIN_MEASURED_PAIRS = 5
_FIXED_COLUMN_COUNT = 7

ConceptPair = tuple[int, int]


@dataclass(frozen=True, slots=True)
class RetrievedPaths:
    """The paths that the model received for one question. Every answer keeps its own, so they are stored compactly."""

    knowledge: Knowledge | None
    # For each path: option index, start and end in the option, whether it ends in the question, start and end
    # there or in the passage, fact count, and the fact ids.
    values: np.ndarray

    @classmethod
    def from_windows(cls, windows: Sequence[QuestionWindow], processor: QuestionProcessor) -> "RetrievedPaths":
        rows: dict[tuple[int, int, tuple[int, ...]], tuple[int, ...]] = {}
        for window in windows:
            question_spans, passage_spans = (
                window.question.mentions.first_span_by_concept,
                window.passage.mentions.first_span_by_concept,
            )
            for option_index, paths in enumerate(processor.extractor.get_fact_paths(window)):
                option_spans = window.options[option_index].mentions.first_span_by_concept
                for source, target, fact_ids in paths:
                    span = question_spans.get(target) or passage_spans[target]
                    row = (
                        option_index,
                        *option_spans[source],
                        target in question_spans,
                        *span,
                        len(fact_ids),
                        *fact_ids,
                    )
                    rows.setdefault((option_index, source, fact_ids), row)
        by_option = sorted(rows.values(), key=lambda row: row[0])
        return cls(processor.knowledge, np.array([value for row in by_option for value in row], np.int32))

    def iter_rows(self) -> Iterator[tuple[list[int], np.ndarray]]:
        """Yield each path's first six values, and its fact ids."""
        start = 0
        while start < len(self.values):
            *columns, fact_count = self.values[start : start + _FIXED_COLUMN_COUNT].tolist()
            start += _FIXED_COLUMN_COUNT + fact_count
            yield columns, self.values[start - fact_count : start]

    def to_evidence(self) -> list[Evidence]:
        if self.knowledge is None:
            return []
        return [
            Evidence(
                option=option_index,
                facts=tuple(Fact(*triple) for triple in self.knowledge.get_triples(fact_ids)),
                option_span=(option_start, option_end),
                part="question" if is_question else "passage",
                span=(start, end),
            )
            for (option_index, option_start, option_end, is_question, start, end), fact_ids in self.iter_rows()
        ]

    def list_concept_pairs(self) -> list[list[ConceptPair]]:
        """Return, for each fact of each path, its two concept ids in ascending order."""
        assert self.knowledge is not None
        endpoints = (self.knowledge.graph.get_endpoints(fact_ids) for _, fact_ids in self.iter_rows())
        return [list(map(tuple, np.sort(np.column_stack(columns)).tolist())) for columns in endpoints]


def measure_effects(
    answer: Answer, paths: RetrievedPaths, answer_without: Callable[[ConceptPair], Sequence[float]]
) -> list[Evidence]:
    """Return the evidence of `answer` with effects, in descending order of effect for each option.

    `answer_without` returns the probabilities without any edge between two concepts.
    """
    path_pairs = list(zip(answer.evidence, paths.list_concept_pairs(), strict=True))
    by_option = (
        [pairs for path, pairs in path_pairs if path.option == index] for index in range(len(answer.probabilities))
    )
    ranked_pairs = dict.fromkeys(
        pair for rank in zip_longest(*by_option, fillvalue=()) for pairs in rank for pair in pairs
    )
    max_pair_count = max(MIN_MEASURED_PAIRS, MAX_RESCORED_CHARACTERS // answer.question.character_count)
    ablated = {pair: answer_without(pair) for pair in list(ranked_pairs)[:max_pair_count]}

    evidence = []
    for path, pairs in path_pairs:
        probability = answer.probabilities[path.option]
        facts = tuple(
            replace(fact, effect=probability - ablated[pair][path.option]) if pair in ablated else fact
            for fact, pair in zip(path.facts, pairs, strict=True)
        )
        evidence.append(replace(path, facts=facts))
    # Rounded to whole points, so that floating-point noise does not reorder the paths that have no effect.
    return sorted(
        evidence, key=lambda path: (path.option, -round(max(abs(fact.effect or 0) for fact in path.facts), 2))
    )
