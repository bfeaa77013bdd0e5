"""The fraction of the training data that a graph covers."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sensegraft.data.question import Question
from sensegraft.knowledge.normalization import normalize_word
from sensegraft.preprocessing.processor import QuestionProcessor

SAMPLE_SIZE = 1000
MAX_LISTED_WORDS = 12

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Coverage:
    word_fraction: float  # of content words, those inside a concept mention
    question_fraction: float  # of questions, those in which a path connects an option to the text
    frequent_uncovered_words: list[str]


def measure_coverage(questions: Sequence[Question], processor: QuestionProcessor) -> Coverage:
    sample = questions[:: max(1, len(questions) // SAMPLE_SIZE)]
    uncovered_counts: Counter[str] = Counter()
    word_count = connected_count = 0
    for group in processor.iter_question_windows(sample):
        for _, windows in group:
            connected_count += any(any(processor.extractor.get_fact_paths(window)) for window in windows)
            for text in (*(window.passage for window in windows), windows[0].question, *windows[0].options):
                mentions = text.mentions
                covered = {offset for start, end, _ in mentions.concepts.tolist() for offset in range(start, end)}
                words = (mentions.text[start:end] for start, end, _ in mentions.words.tolist() if start not in covered)
                uncovered_counts.update(map(normalize_word, words))
                word_count += len(mentions.words)
    frequent_words = [word for word, _ in uncovered_counts.most_common() if not word.isdigit()][:MAX_LISTED_WORDS]
    return Coverage(1 - uncovered_counts.total() / max(word_count, 1), connected_count / len(sample), frequent_words)


def log_coverage(coverage: Coverage) -> None:
    logger.info(
        "The graph covers %.0f%% of the content words, and connects an option to the text in %.0f%% of the questions.",
        100 * coverage.word_fraction,
        100 * coverage.question_fraction,
    )
    if coverage.frequent_uncovered_words:
        logger.info("Frequent words that it lacks: %s", ", ".join(coverage.frequent_uncovered_words))
    if not coverage.question_fraction:
        logger.warning("The fusion reports no fact that connects an option to its passage or question in this data.")
