"""Finding the mentions of a graph's concepts in a text."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from sensegraft.knowledge.lexicon import WORD_LINKING_VERSION, Lexicon
from sensegraft.knowledge.normalization import (
    ARTICLES,
    SYMBOL,
    TOKEN,
    WORD,
    fold_word,
    get_lookup_key,
    is_stop_word,
    lemmatize_word,
    normalize_concept,
    normalize_word,
)

# Group 1 is a token. Any other match is a phrase boundary: a speaker label ("W:") or the end of a sentence, which
# excludes the period of "E. coli". The lookahead rejects the most frequent non-matching characters in one step.
_WORD_OR_BOUNDARY, _TOKEN_OR_BOUNDARY = (
    re.compile(rf"(?m)(?=[^ ,])(?:^[A-Z]:|((?x:{pattern.pattern}))|[;!?\n]|(?<=\w\w\w)\.(?=\s))")
    for pattern in (WORD, TOKEN)
)
_ALWAYS_CAPITALIZED = re.compile(r"I(['’]\w+)?|OK")

_TokenAnalysis = tuple[str, str, bool, bool, bool, bool]


@dataclass(frozen=True)
class Mentions:
    """The concepts and content words of a text. Rows are sorted by end offset.

    Attributes:
        text: The text that the character offsets refer to.
        concepts: Rows of (start offset, end offset, concept index). Spans may overlap.
        words: Rows of (start offset, end offset, lemma hash).
    """

    text: str
    concepts: np.ndarray
    words: np.ndarray

    @cached_property
    def unique_concepts(self) -> np.ndarray:
        """The sorted unique concept indices."""
        return np.unique(self.concepts[:, 2])

    @cached_property
    def first_span_by_concept(self) -> dict[int, tuple[int, int]]:
        """The character span of each concept's first mention."""
        return {concept: (start, end) for start, end, concept in reversed(self.concepts.tolist())}

    def select_range(self, start: int, end: int) -> "Mentions":
        """Return the mentions that lie entirely between the character offsets `start` and `end`."""
        return Mentions(self.text, _select_rows(self.concepts, start, end), _select_rows(self.words, start, end))


def _select_rows(rows: np.ndarray, start: int, end: int) -> np.ndarray:
    # Binary search keeps the total cost linear over a long passage's windows.
    rows = rows[bisect_right(rows[:, 1], start) : bisect_right(rows[:, 1], end)]
    return rows[rows[:, 0] >= start]


def find_mentions(text: str, lexicon: Lexicon) -> Mentions:
    """Find every word and phrase of `text` that names a concept.

    A phrase of stop words matches only if it is the whole text, or contains one that is written as a name (`IT`,
    `in May`). With `WORD_LINKING_VERSION` it never matches, and symbols are skipped.
    """
    concepts: list[int] = []
    words: list[int] = []
    lookup = lexicon.lookup
    words_only = lexicon.linking_version == WORD_LINKING_VERSION
    analyze_token = _analyze_word if words_only else _analyze_token
    prefixes: list[tuple[int, str, bool]] = []  # unfinished phrases: start offset, lookup key, has a content token
    for match in (_WORD_OR_BOUNDARY if words_only else _TOKEN_OR_BOUNDARY).finditer(text):
        token = match[1]
        if token is None:
            prefixes = []
            continue
        start, end = match.span()
        surface_key, key, is_word, is_content, is_article, may_be_name = analyze_token(token)
        if is_word:
            words += (start, end, hash(key))
            if surface_key != key:
                for concept in lookup(surface_key)[0]:
                    if concept not in lookup(key)[0]:
                        concepts += (start, end, concept)
        elif may_be_name and not words_only:
            is_content = _is_written_as_name(text, start, token)
        next_prefixes = []
        for phrase_start, prefix, has_content in (*prefixes, (start, "", False)):
            matched_concepts, is_prefix = lookup(prefix + key)
            has_content = has_content or is_content
            if has_content:
                for concept in matched_concepts:
                    concepts += (phrase_start, end, concept)
            if is_article:
                if prefix:
                    next_prefixes.append((phrase_start, prefix, has_content))
            elif is_prefix:
                next_prefixes.append((phrase_start, prefix + key, has_content))
        prefixes = next_prefixes
    if not (words or concepts or words_only):
        concepts = _match_whole_text(text, lexicon)
    return Mentions(text, np.array(concepts, np.int64).reshape(-1, 3), np.array(words, np.int64).reshape(-1, 3))


@lru_cache(maxsize=1 << 16)
def _analyze_token(token: str) -> _TokenAnalysis:
    return _create_analysis(token, normalize_word(token))


@lru_cache(maxsize=1 << 16)
def _analyze_word(token: str) -> _TokenAnalysis:
    """Analyze `token` by the rules of `WORD_LINKING_VERSION`."""
    return _create_analysis(token, fold_word(token))


def _create_analysis(token: str, word: str) -> _TokenAnalysis:
    """Return the surface key, the lemma key, and four flags: content word, content token, article, possible name."""
    if SYMBOL.fullmatch(token):
        return f"{word}_", f"{word}_", False, True, False, False
    lemma, is_content = lemmatize_word(word), not is_stop_word(word)
    may_be_name = token[0].isupper() and not _ALWAYS_CAPITALIZED.fullmatch(token)
    return f"{word}_", f"{lemma}_", is_content, is_content, lemma in ARTICLES, may_be_name


def _is_written_as_name(text: str, start: int, token: str) -> bool:
    """Whether a capitalized stop word is an acronym, or follows a lower-case word."""
    return (len(token) > 1 and token.isupper()) or (start > 1 and text[start - 1] == " " and text[start - 2].islower())


def _match_whole_text(text: str, lexicon: Lexicon) -> list[int]:
    """Return the flattened rows of the concepts that a text of only stop words names, such as the option `down`."""
    concepts = lexicon.lookup(get_lookup_key(normalize_concept(text)))[0]
    spans = [match.span() for match in TOKEN.finditer(text)] if concepts else []
    return [value for concept in concepts for value in (spans[0][0], spans[-1][1], concept)]
