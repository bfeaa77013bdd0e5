"""`shared`: one sequence per passage. The passage attends only to itself, so it is encoded once for all questions."""

from sensegraft.preprocessing.layouts.base import SequenceLayout
from sensegraft.preprocessing.sequence import AttentionBlock, EncodedSequence
from sensegraft.preprocessing.tokenization import TokenizedText

MAX_SEQUENCE_TOKENS = 1536  # once a sequence is longer, further questions start another with the same passage


class SharedLayout(SequenceLayout):
    shares_passage = True

    def get_reserved_length(self, question_length: int) -> int:
        return self.max_length // 8  # constant, so that all questions get the same windows

    def can_add_question(self, sequence: EncodedSequence) -> bool:
        return sequence.has_independent_passage and len(sequence) <= MAX_SEQUENCE_TOKENS

    def _append_prefix(self, sequence: EncodedSequence, passage: TokenizedText) -> None:
        super()._append_prefix(sequence, passage)
        if len(passage):
            sequence.append_tokens([self.metadata.sep_id], position=len(sequence))
            sequence.blocks.append(AttentionBlock(range(len(sequence)), range(len(sequence))))
            sequence.has_independent_passage = True
