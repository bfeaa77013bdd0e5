"""`QuestionProcessor`: tokenizes questions, splits passages into windows, retrieves facts and applies the layout."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import accumulate
from pkgutil import resolve_name

from tokenizers import Tokenizer

from sensegraft.config import EncoderMetadata, ReaderConfig
from sensegraft.data.question import Question, group_by_passage
from sensegraft.errors import InputError
from sensegraft.knowledge.store import Knowledge
from sensegraft.preprocessing.features import FeatureExtractor
from sensegraft.preprocessing.layouts import LAYOUTS
from sensegraft.preprocessing.layouts.base import OptionInput
from sensegraft.preprocessing.sequence import EncodedSequence
from sensegraft.preprocessing.tokenization import TextTokenizer, TokenizedText
from sensegraft.preprocessing.windows import QuestionWindow, split_passage
from sensegraft.retrieval.graph_view import GraphView

MAX_QUESTION_TOKENS = 2048  # a question with all its options, which are one attention block


@dataclass(frozen=True)
class EncodedQuestions:
    sequences: list[EncodedSequence]
    score_offsets: list[int]  # the `score_index` of each question's first option, and then the option count
    windows: list[list[QuestionWindow]]  # for each question


class QuestionProcessor:
    def __init__(
        self, config: ReaderConfig, metadata: EncoderMetadata, tokenizer: Tokenizer, knowledge: Knowledge | None
    ) -> None:
        self.config, self.metadata, self.training_knowledge = config, metadata, knowledge
        self.tokenizer = TextTokenizer(tokenizer)
        self.max_length = min(config.max_length, metadata.position_count)
        self.layout = LAYOUTS[config.layout](metadata, self.max_length)
        self.view = None if knowledge is None else GraphView(knowledge, config.directed)
        self.extractor = self._create_extractor()

    @property
    def knowledge(self) -> Knowledge | None:
        return None if self.view is None else self.view.knowledge

    def with_view(self, view: GraphView) -> "QuestionProcessor":
        other = copy(self)
        other.view = view
        other.extractor = other._create_extractor()
        return other

    def with_knowledge(self, knowledge: Knowledge) -> "QuestionProcessor":
        return self.with_view(GraphView(knowledge, self.config.directed))

    def without_facts(self) -> "QuestionProcessor":
        return self if self.knowledge is None else self.with_knowledge(self.knowledge.without_facts())

    def check_questions(self, questions: Sequence[Question]) -> None:
        """Raise `InputError` for a question that is too long, before any work is spent on the others."""
        # A token is at least one byte, so short questions need no tokenizing.
        max_byte_count = min(self._get_max_question_length(has_passage=True), MAX_QUESTION_TOKENS)
        for question in questions:
            texts = (question.question, *question.options)
            if sum(len(text.encode()) + 1 for text in texts) > max_byte_count:
                question_length, *option_lengths = (len(self.tokenizer.encode_sentence(text)) for text in texts)
                self._check_lengths(question, question_length, option_lengths)

    def iter_question_windows(self, questions: Sequence[Question]) -> Iterator[list[tuple[int, list[QuestionWindow]]]]:
        """Yield, for each passage, the index and the windows of each of its questions, with their retrieved facts."""
        lexicon, annotate = None if self.knowledge is None else self.knowledge.lexicon, self.extractor.annotate_texts
        groups = group_by_passage(questions)
        passages = self.tokenizer.tokenize([questions[group[0]].passage for group in groups], lexicon, annotate)
        question_texts, option_texts = (
            self.tokenizer.tokenize(texts, lexicon, annotate, add_prefix_space=True)
            for texts in (
                [question.question for question in questions],
                [option for question in questions for option in question.options],
            )
        )
        offsets = _get_score_offsets(questions)
        for group, passage in zip(groups, passages, strict=True):
            passage_windows: dict[int, list[TokenizedText]] = {}
            group_windows = []
            for index in group:
                question, options = question_texts[index], option_texts[offsets[index] : offsets[index + 1]]
                self._check_lengths(questions[index], len(question), [len(option) for option in options])
                reserved_length = self.layout.get_reserved_length(len(question) + max(map(len, options)))
                budget = self._get_text_budget(has_passage=bool(questions[index].passage)) - reserved_length
                if budget not in passage_windows:
                    passage_windows[budget] = split_passage(passage, budget, self.config.long_passages)
                windows = [QuestionWindow(window, question, options) for window in passage_windows[budget]]
                group_windows.append(
                    (index, [replace(window, retrieved=self.extractor.retrieve(window)) for window in windows])
                )
            yield group_windows

    def encode_questions(self, questions: Sequence[Question]) -> EncodedQuestions:
        encoded = EncodedQuestions([], _get_score_offsets(questions), [[] for _ in questions])
        for group in self.iter_question_windows(questions):
            last_sequences: dict[TokenizedText, EncodedSequence] = {}
            for index, windows in group:
                encoded.windows[index] = windows
                for window in windows:
                    all_options = [
                        OptionInput(option_index, encoded.score_offsets[index] + option_index, fact_token_ids)
                        for option_index, fact_token_ids in enumerate(self.extractor.get_fact_token_ids(window))
                    ]
                    for options in self.layout.group_options(all_options):
                        sequence = last_sequences.get(window.passage)
                        if sequence is None or not self.layout.can_add_question(sequence):
                            sequence = last_sequences[window.passage] = self.layout.create_sequence(window.passage)
                            encoded.sequences.append(sequence)
                        self.layout.add_question(sequence, window, options)
        for sequence in encoded.sequences:
            self.extractor.extract_features(sequence)
        return encoded

    def _create_extractor(self) -> FeatureExtractor:
        is_idle = self.view is None and self.config.get_fusion_settings().requires_knowledge
        extractor_class = FeatureExtractor if is_idle else resolve_name(self.config.fusion_spec.feature_extractor)
        return extractor_class(self.config, self.view, self.tokenizer, self.max_length)

    def _get_text_budget(self, *, has_passage: bool) -> int:
        """Return the tokens that are available for a window, the question and one option together."""
        special_token_count = 2 + self.metadata.separator_count + has_passage
        return self.max_length - special_token_count - self.extractor.reserved_token_count

    def _get_max_question_length(self, *, has_passage: bool) -> int:
        min_window_length = self.max_length // 8 if has_passage else 0
        return self._get_text_budget(has_passage=has_passage) - min_window_length

    def _check_lengths(self, question: Question, question_length: int, option_lengths: list[int]) -> None:
        max_length = self._get_max_question_length(has_passage=bool(question.passage))
        if (length := question_length + max(option_lengths)) > max_length:
            raise InputError(
                f"{question.source_location}: the question and its longest option have {length:,} tokens, and the "
                f"maximum is {max_length:,} with max_length={self.max_length}. They are never cut, so move some of "
                "the text to the passage."
            )
        if (length := question_length + sum(option_lengths)) > MAX_QUESTION_TOKENS:
            raise InputError(
                f"{question.source_location}: the question and all its options have {length:,} tokens, and the "
                f"maximum is {MAX_QUESTION_TOKENS:,}. Shorten the options."
            )


def _get_score_offsets(questions: Sequence[Question]) -> list[int]:
    return [0, *accumulate(len(question.options) for question in questions)]
