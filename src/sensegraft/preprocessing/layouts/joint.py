"""`joint`: one sequence per question. With n equal options, its hidden states equal those of `pair`.

Each option has its own [CLS] and its own copy of the question, and shared tokens attend to each option with weight
1/n. Every token therefore attends to the equivalent of one `pair` sequence, as in pretraining.
"""

import math
from collections.abc import Sequence

from sensegraft.preprocessing.layouts.base import OptionInput, SequenceLayout
from sensegraft.preprocessing.sequence import EncodedSequence, TokenSpan
from sensegraft.preprocessing.tokenization import TokenizedText
from sensegraft.preprocessing.windows import QuestionWindow

MAX_COPIED_TOKENS = 512  # if the copies of the question would take more, the options share one


class JointLayout(SequenceLayout):
    def add_question(self, sequence: EncodedSequence, window: QuestionWindow, options: Sequence[OptionInput]) -> None:
        super().add_question(sequence, window, options)
        sequence.option_attention_bias = -math.log(len(options))

    def _append_prefix(self, sequence: EncodedSequence, passage: TokenizedText) -> None:
        # No shared [CLS]: the options' own have a total attention weight of one.
        sequence.passage = TokenSpan(passage, sequence.append_tokens(passage.token_ids, position=1).start)

    def _append_question(
        self, sequence: EncodedSequence, token_ids: list[int], position: int, segment_id: int, group_ids: range
    ) -> list[range]:
        if not len(sequence.passage.text) or len(token_ids) * len(group_ids) > MAX_COPIED_TOKENS:
            return super()._append_question(sequence, token_ids, position, segment_id, group_ids)
        return [sequence.append_tokens(token_ids, position, segment_id=segment_id, group_id=id_) for id_ in group_ids]

    def _select_mean_pooled(self, visible_indices: list[int], cls_indices: Sequence[int]) -> list[int]:
        return [*visible_indices, *cls_indices]
