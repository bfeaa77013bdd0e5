"""Tokenization, with concept mentions aligned to tokens by character offsets."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from tokenizers import Regex, Tokenizer, pre_tokenizers

from sensegraft.knowledge.entity_linking import Mentions, find_mentions
from sensegraft.knowledge.lexicon import Lexicon
from sensegraft.utils.arrays import concatenate_ranges

_NO_MENTIONS = np.zeros((0, 3), np.int64)

Annotator = Callable[[Sequence[str]], Iterable[np.ndarray | None]]


@dataclass(frozen=True, eq=False)
class TokenizedText:
    token_ids: list[int]
    offsets: np.ndarray  # (tokens, 2): each token's start and end in `mentions.text`
    mentions: Mentions
    annotations: np.ndarray | None = None  # from `FeatureExtractor.annotate_texts`

    def __len__(self) -> int:
        return len(self.token_ids)

    def slice_tokens(self, start: int, end: int) -> "TokenizedText":
        offsets = self.offsets[start:end]
        mentions = self.mentions.select_range(offsets[0, 0], offsets[-1, 1])
        return TokenizedText(self.token_ids[start:end], offsets, mentions, self.annotations)

    def find_overlapping_tokens(self, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return a token index and a span index for each token that overlaps a row (start, end, ...) of `spans`."""
        starts = self.offsets[:, 1].searchsorted(spans[:, 0], side="right")
        ends = np.maximum(starts, self.offsets[:, 0].searchsorted(spans[:, 1]))
        return concatenate_ranges(starts, ends), np.arange(len(spans)).repeat(ends - starts)

    @cached_property
    def concept_tokens(self) -> tuple[np.ndarray, np.ndarray]:
        """A token index and a concept id for each token of each concept mention."""
        token_indices, mention_indices = self._mention_tokens
        return token_indices, self.mentions.concepts[mention_indices, 2]

    @cached_property
    def concept_word_counts(self) -> np.ndarray:
        """For each of `concept_tokens`, the number of content words in its mention."""
        spans, words = self.mentions.concepts[self._mention_tokens[1]], self.mentions.words
        return words[:, 1].searchsorted(spans[:, 1], side="right") - words[:, 0].searchsorted(spans[:, 0])

    @cached_property
    def lemma_tokens(self) -> tuple[np.ndarray, np.ndarray]:
        """A token index and a lemma hash for each token of each content word."""
        token_indices, word_indices = self.find_overlapping_tokens(self.mentions.words)
        return token_indices, self.mentions.words[word_indices, 2]

    @cached_property
    def _mention_tokens(self) -> tuple[np.ndarray, np.ndarray]:
        return self.find_overlapping_tokens(self.mentions.concepts)


class TextTokenizer:
    def __init__(self, tokenizer: Tokenizer) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        _disable_special_tokens(tokenizer)
        self.tokenizer = tokenizer

    def tokenize(
        self, texts: Sequence[str], lexicon: Lexicon | None, annotate: Annotator, *, add_prefix_space: bool = False
    ) -> list[TokenizedText]:
        """With `add_prefix_space`, the first word is tokenized as it would be inside a text."""
        prefix = " " if add_prefix_space else ""
        encodings = self.tokenizer.encode_batch([prefix + text for text in texts], add_special_tokens=False)
        return [
            TokenizedText(
                encoding.ids,
                np.array(encoding.offsets, np.int64).reshape(-1, 2) - len(prefix),
                Mentions(text, _NO_MENTIONS, _NO_MENTIONS) if lexicon is None else find_mentions(text, lexicon),
                annotations,
            )
            for text, encoding, annotations in zip(texts, encodings, annotate(texts), strict=True)
        ]

    def encode_sentence(self, sentence: str) -> list[int]:
        """Return the token ids of `sentence` as it would be tokenized after a space."""
        return self.tokenizer.encode(f" {sentence}", add_special_tokens=False).ids


def _disable_special_tokens(tokenizer: Tokenizer) -> None:
    """Make a special token that occurs in the input, such as "[SEP]" or "</s>", tokenize as ordinary text."""
    tokenizer.encode_special_tokens = True
    # A SentencePiece vocabulary also lists them as pieces, which its model matches unless the text is split first.
    matched = [
        token.content
        for token in tokenizer.get_added_tokens_decoder().values()
        if token.special and token.content in tokenizer.encode(token.content, add_special_tokens=False).tokens
    ]
    if matched:
        pattern = "|".join(f"{re.escape(token[0])}(?={re.escape(token[1:])})" for token in sorted(matched))
        steps = [tokenizer.pre_tokenizer, pre_tokenizers.Split(Regex(pattern), "merged_with_previous")]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([step for step in steps if step is not None])
