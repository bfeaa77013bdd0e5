"""What the layouts have in common: passage, facts, question and options, with all options at the same positions."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from sensegraft.config import EncoderMetadata
from sensegraft.enums import TokenRole
from sensegraft.preprocessing.sequence import AttentionBlock, EncodedSequence, OptionSpans, QuestionSpans, TokenSpan
from sensegraft.preprocessing.tokenization import TokenizedText
from sensegraft.preprocessing.windows import QuestionWindow


class OptionInput(NamedTuple):
    option_index: int
    score_index: int
    fact_token_ids: list[int]  # read only with this option


class SequenceLayout:
    """By default, a sequence has one question with all its options, and each option has a [CLS] of its own."""

    # Whether the questions of a passage are in one sequence, in which the passage attends only to itself.
    shares_passage: ClassVar[bool] = False

    def __init__(self, metadata: EncoderMetadata, max_length: int) -> None:
        self.metadata, self.max_length = metadata, max_length

    def group_options(self, options: list[OptionInput]) -> list[list[OptionInput]]:
        """Partition a question's options into those that are in one sequence."""
        return [options]

    def get_reserved_length(self, question_length: int) -> int:
        """Return the tokens that a window leaves for a question and its longest option of `question_length`."""
        return question_length

    def can_add_question(self, sequence: EncodedSequence) -> bool:
        """Return whether `sequence`, which has a question, accepts another on the same passage."""
        return False

    def create_sequence(self, passage: TokenizedText) -> EncodedSequence:
        sequence = EncodedSequence(self.metadata.first_position_id)
        self._append_prefix(sequence, passage)
        sequence.prefix_length = len(sequence)
        return sequence

    def add_question(self, sequence: EncodedSequence, window: QuestionWindow, options: Sequence[OptionInput]) -> None:
        metadata, start, sep_id = self.metadata, len(sequence), self.metadata.sep_id
        if len(window.passage):
            separator_ids = [sep_id] * (metadata.separator_count - sequence.has_independent_passage)
            question_ids, segment_id = [*window.question.token_ids, sep_id], metadata.second_segment_id
        else:
            separator_ids = []
            question_ids, segment_id = window.question.token_ids + [sep_id] * metadata.separator_count, 0
        fact_length = max(len(option.fact_token_ids) for option in options)
        option_length = max(len(window.options[option.option_index]) for option in options) + 1
        length = fact_length + len(separator_ids) + len(question_ids) + option_length
        # A question that is longer than `get_reserved_length` reuses the last positions of the window.
        position = min(1 + len(window.passage) + sequence.has_independent_passage, self.max_length - length)

        group_ids = range(1, len(options) + 1)
        fact_indices = [
            sequence.append_tokens(option.fact_token_ids, position, group_id=group_id)
            for group_id, option in zip(group_ids, options, strict=True)
        ]
        position += fact_length
        shared_indices = [*range(sequence.prefix_length), *sequence.append_tokens(separator_ids, position)]
        position += len(separator_ids)
        question_indices = self._append_question(sequence, question_ids, position, segment_id, group_ids)
        position += len(question_ids)

        option_spans = []
        for group_id, option, facts, question in zip(group_ids, options, fact_indices, question_indices, strict=True):
            text = window.options[option.option_index]
            indices = sequence.append_tokens(
                [*text.token_ids, sep_id], position, segment_id=metadata.second_segment_id, group_id=group_id
            )
            cls_indices, summary_indices = self._append_readout(sequence, indices, group_id)
            if metadata.uses_mean_pooling:
                cls_indices = self._select_mean_pooled([*shared_indices, *facts, *question, *indices], cls_indices)
            question_span, option_span = TokenSpan(window.question, question.start), TokenSpan(text, indices.start)
            role_indices = {
                TokenRole.CLASSIFIER: cls_indices,
                TokenRole.OPTION_SUMMARY: summary_indices,
                TokenRole.PASSAGE: sequence.passage.indices,
                TokenRole.QUESTION: question_span.indices,
                TokenRole.OPTION: option_span.indices,
            }
            option_spans.append(
                OptionSpans(option.option_index, option.score_index, question_span, option_span, role_indices)
            )

        sequence.questions.append(QuestionSpans(window, option_spans, len(sequence.blocks)))
        queries = range(start if sequence.has_independent_passage else 0, len(sequence))
        sequence.blocks.append(AttentionBlock(queries, [*range(sequence.prefix_length), *range(start, len(sequence))]))

    def _append_prefix(self, sequence: EncodedSequence, passage: TokenizedText) -> None:
        sequence.append_tokens([self.metadata.cls_id], position=0)
        sequence.passage = TokenSpan(passage, sequence.append_tokens(passage.token_ids, position=1).start)

    def _append_question(
        self, sequence: EncodedSequence, token_ids: list[int], position: int, segment_id: int, group_ids: range
    ) -> list[range]:
        """Return, for each of `group_ids`, the indices of the question that its option attends to."""
        return [sequence.append_tokens(token_ids, position, segment_id=segment_id)] * len(group_ids)

    def _append_readout(
        self, sequence: EncodedSequence, option_indices: range, group_id: int
    ) -> tuple[Sequence[int], Sequence[int]]:
        """Return the index of an option's [CLS], and the indices of its `TokenRole.OPTION_SUMMARY`."""
        return sequence.append_tokens([self.metadata.cls_id], position=0, group_id=group_id), option_indices

    def _select_mean_pooled(self, visible_indices: list[int], cls_indices: Sequence[int]) -> list[int]:
        """Return the tokens that a mean-pooling classifier reads. They include exactly one [CLS]."""
        return visible_indices
