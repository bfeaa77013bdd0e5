"""The grammatical form of a table cell, from its spelling and the inflections that the lemmatizer knows."""

import re

from sensegraft.knowledge.fact_cells import BOOLEAN_VALUES
from sensegraft.knowledge.normalization import (
    find_dictionary_lemma,
    get_relation_key,
    is_stop_word,
    lemmatize_word,
    split_relation_words,
)
from sensegraft.knowledge.relations import PHRASES

MAX_RELATION_WORD_COUNT = 8

_PROPERTY_IDENTIFIER = re.compile(r"[a-z]{2,}[A-Z][a-z]\w*|[_/][a-z]\S*|[a-z]+:[a-z]\w+")  # birthPlace, _hypernym


def is_relation_phrase(cell: str) -> bool:
    """Whether `cell` is a ConceptNet relation or a property identifier, or has the form of `has part` or `lives in`."""
    words = split_relation_words(cell)
    if not 0 < len(words) <= MAX_RELATION_WORD_COUNT or cell.lower() in BOOLEAN_VALUES:
        return False
    if get_relation_key(cell) in PHRASES or _PROPERTY_IDENTIFIER.fullmatch(cell):
        return True
    if len(words) == 1:
        return is_stop_word(cell) and (is_verb(cell) or cell in PHRASES.values())
    starts_with_auxiliary = is_stop_word(words[0]) and len(words[0]) > 1 and is_verb(words[0])
    return starts_with_auxiliary or (is_stop_word(words[-1]) and len(words[-1]) > 1)


def is_predicate_of(cell: str, subject: str) -> bool:
    """Whether `cell` is a relation phrase, or starts with a finite verb that agrees with `subject`."""
    if is_relation_phrase(cell):
        return True
    words, subject_words = split_relation_words(cell), split_relation_words(subject)
    if not (words and subject_words and is_verb(words[0])) or words[0].endswith("ing"):
        return False
    lemma = lemmatize_word(words[0])
    if lemma == words[0]:
        return lemmatize_word(subject_words[-1]) != subject_words[-1] or lemma.endswith("ed")
    # `wrote` is a past tense, but `mice` is not: `mouse` has the regular one.
    return words[0].endswith(("s", "ed")) or not _has_inflection(lemma, "ed")


def is_verb(word: str) -> bool:
    """Whether the lemmatizer knows a present participle of the lower-case `word`."""
    stems = {find_dictionary_lemma(word) or word, word.removesuffix("s")}
    return any(_has_inflection(stem, "ing") for stem in stems if len(stem) > 1)


def is_common_phrase(cell: str) -> bool:
    """Whether the lemmatizer has every word of `cell` in lower case, unlike a proper noun or a code."""
    words = [word for word in split_relation_words(cell) if word.isalnum()]
    return len(cell) > 1 and bool(words) and all((find_dictionary_lemma(word) or "").islower() for word in words)


def is_proper_noun(cell: str) -> bool:
    """Whether `cell` is in title case and is not common words, or is known only as a comparative, as `Bayer` is."""
    word = cell.lower()
    is_comparative = cell.isalpha() and word.endswith("er") and lemmatize_word(word) != word
    return cell.istitle() and (is_comparative or not is_common_phrase(cell))


def is_adjective(cell: str) -> bool:
    """Whether the lemmatizer knows a superlative of `cell`."""
    word = cell.lower()
    superlatives = [*_list_spellings(word, "est"), word.removesuffix("y") + "iest"]
    return word.isalpha() and any(find_dictionary_lemma(form) == word for form in superlatives)


def _has_inflection(stem: str, suffix: str) -> bool:
    return any(map(find_dictionary_lemma, _list_spellings(stem, suffix)))


def _list_spellings(stem: str, suffix: str) -> list[str]:
    return [stem + suffix, stem.removesuffix("e") + suffix, stem + stem[-1:] + suffix]
