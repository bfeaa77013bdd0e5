"""Each layout as dense sequences with explicit masks, written from docs/method.md. It calls no sensegraft code."""

from dataclasses import dataclass
from itertools import count

import torch

PASSAGE, QUESTION, OPTION = range(3)


@dataclass(frozen=True)
class Token:
    token_id: int
    position: int
    segment: int
    option: int | None  # the index of the only option that it belongs to, or None if all options share it
    part: int | None = None  # None for a special token or a fact
    text: str = ""  # the whole part
    span: tuple[int, int] = (0, 0)  # in `text`

    def overlaps(self, span):
        return self.span[0] < span[1] and span[0] < self.span[1]


@dataclass(frozen=True)
class DenseSequence:
    tokens: list[Token]
    weights: torch.Tensor  # (queries, keys): the multiplier of each attention weight, 0 for a masked key
    pooled_indices: dict[int, list[int]]  # by option index: the tokens whose mean state is scored

    def find_part_indices(self, part, option):
        """Return the indices of the tokens of `part` that the option with index `option` attends to."""
        return [
            index for index, token in enumerate(self.tokens) if token.part == part and token.option in (None, option)
        ]


def build_sequences(tokenizer, family, layout, question, fact_token_ids=None):
    """Return the sequences of one question. `fact_token_ids` has a list for each option."""
    options = range(len(question.options))
    facts = dict(enumerate(fact_token_ids or [[] for _ in options]))
    groups = [{option: facts[option]} for option in options] if layout == "pair" else [facts]
    return [build_sequence(tokenizer, family, layout, question, group) for group in groups]


def build_sequence(tokenizer, family, layout, question, facts):
    """`facts` maps the index of each option of the sequence to its facts' token ids."""
    tokens, separator_count = [], 2 if "roberta" in family else 1
    cls_ids, sep_ids = [tokenizer.cls_token_id], [tokenizer.sep_token_id]

    def append_ids(token_ids, start, segment=0, option=None):
        tokens.extend(Token(token_id, position, segment, option) for token_id, position in zip(token_ids, count(start)))
        return start + len(token_ids)

    def append_text(text, part, start, segment=0, option=None):
        prefix = "" if part == PASSAGE else " "
        encoding = tokenizer(prefix + text, add_special_tokens=False, return_offsets_mapping=True)
        for token_id, offsets, position in zip(encoding.input_ids, encoding.offset_mapping, count(start)):
            span = (offsets[0] - len(prefix), offsets[1] - len(prefix))
            tokens.append(Token(token_id, position, segment, option, part, text, span))
        return start + len(encoding.input_ids)

    has_passage = bool(question.passage)
    has_independent_passage = layout == "shared" and has_passage
    if layout != "joint":
        append_ids(cls_ids, 0)
    position = append_ids(sep_ids * has_independent_passage, append_text(question.passage, PASSAGE, 1))
    prefix_length = len(tokens)
    position = max(append_ids(token_ids, position, option=option) for option, token_ids in facts.items())
    if has_passage:
        position = append_ids(sep_ids * (separator_count - has_independent_passage), position)
    for option in facts if layout == "joint" and has_passage else [None]:
        segment = int(has_passage)
        end = append_text(question.question, QUESTION, position, segment, option)
        option_position = append_ids(sep_ids * (1 if has_passage else separator_count), end, segment, option)
    pooled_indices = {}
    for option in facts:
        start = len(tokens)
        append_ids(sep_ids, append_text(question.options[option], OPTION, option_position, 1, option), 1, option)
        pooled_indices[option] = [0] if layout == "pair" else list(range(start, len(tokens)))
        if layout != "pair":
            append_ids(cls_ids, 0, option=option)

    options = torch.tensor([-1 if token.option is None else token.option for token in tokens])
    is_shared = options == -1
    weights = (is_shared[:, None] | is_shared | (options[:, None] == options)).float()
    if layout == "joint":
        weights[is_shared[:, None] & ~is_shared] = 1 / len(facts)
    if has_independent_passage:
        weights[:prefix_length, prefix_length:] = 0
    return DenseSequence(tokens, weights, pooled_indices)
