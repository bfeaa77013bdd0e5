"""`pair`, the paper's layout: one sequence per option, `[CLS] passage [SEP] question [SEP] option [SEP]`."""

from collections.abc import Sequence

from sensegraft.preprocessing.layouts.base import OptionInput, SequenceLayout
from sensegraft.preprocessing.sequence import EncodedSequence


class PairLayout(SequenceLayout):
    def group_options(self, options: list[OptionInput]) -> list[list[OptionInput]]:
        return [[option] for option in options]

    def _append_readout(
        self, sequence: EncodedSequence, option_indices: range, group_id: int
    ) -> tuple[Sequence[int], Sequence[int]]:
        return range(1), range(1)
