"""Normalization of words, terms and relation names. Facts and text go through the same functions."""

import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

_MINUS_SIGNS = "-−–‒‐‑﹣－"  # the hyphen is first, so that it is literal in a character class
_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹ⁿ"
_SUBSCRIPTS = "₀-₉"
_FRACTIONS = "¼-¾⅐-⅞"
_FRACTION_SLASH = "⁄"

_WORD_JOINER = r"""
    ['’](?=[^\W_])                               # Crohn's
    |[\u0300-\u036f]                             # a combining accent
    |(?<=\d)[./:](?=\d)                          # 1.5, 1/5 and 1:5 differ
"""
_NUMBER_JOINER = rf"""
    (?<=\d)\^(?:[{_MINUS_SIGNS}+]?(?=[^\W_])|[({{][{_MINUS_SIGNS}+]?\d+[)}}])   # 10^3, 10^-3, 10^(-3)
    |(?<=\d)[⁻⁺](?=[{_SUPERSCRIPTS}])
    |(?<=[\d{_SUPERSCRIPTS}]){_FRACTION_SLASH}(?=[\d{_SUBSCRIPTS}])
"""
_WORD_SUFFIX = r"""
    (?:[+#]+|(?<=\b[^\W\d])-|(?<=\b(?i:ab|rh))-)(?![^\W_]|-)   # C++, C#, a grade or blood group A-
"""
_CURRENCY_SIGNS = r"$¢£¤¥฿\u20a0-\u20c0＄￠￡￥￦"
_COMPARISON_SIGNS = "<>≤≥≠≈⩽⩾≦≧≪≫＜＞"
_OTHER_SIGNS = "%‰°℃℉％+±∓×÷√∞∝∈∉⊂⊃⊆⊇∩∪∧∨¬∑∫←↑→↓↔⇌⇒⇔♀♂♭♯"
_SYMBOL_SPELLINGS = {"<=": "≤", ">=": "≥", "!=": "≠", "<>": "≠", "+/-": "±", "->": "→", "=>": "⇒"}
_SYMBOL_VARIANTS = _SYMBOL_SPELLINGS | {"⩽": "≤", "≦": "≤", "⩾": "≥", "≧": "≥", "℃": "°_c", "℉": "°_f"}

# `=` is not a symbol, so that `pH = 7` is `pH 7`.
SYMBOL = re.compile(
    "|".join(map(re.escape, _SYMBOL_SPELLINGS))
    + rf"|(?<![^\s(])[{_MINUS_SIGNS}][{_CURRENCY_SIGNS}]|[{_CURRENCY_SIGNS}{_COMPARISON_SIGNS}{_OTHER_SIGNS}]"
)
# The tokens of linking version 1, which must not change. A minus sign belongs to its number: -5 is not 5.
WORD = re.compile(rf"(?:(?<![^\s(])[-−](?=\d))?[^\W_]+(?:(?:{_WORD_JOINER})[^\W_]*)*(?:{_WORD_SUFFIX})?", re.VERBOSE)
# The lookahead `(?=[^ ,])` rejects the end of an ordinary word in one step.
TOKEN = re.compile(
    rf"""
    (?:[^\W_]
      |[{_MINUS_SIGNS}](?<![^\s(\[{{“‘,=~×{_COMPARISON_SIGNS}].)(?:\.?\d|[{_FRACTIONS}])   # -5, but not the range 1-5
      |\.(?<![\w.)\]”’%].)\d                                                              # .5, but not Fig.5
    )[^\W_]*
    (?:(?=[^ ,])(?:(?:{_WORD_JOINER}|{_NUMBER_JOINER})[^\W_]*)*(?:{_WORD_SUFFIX})?)?
    |{SYMBOL.pattern}
    """,
    re.VERBOSE,
)
# Applied in order before NFKC, which would otherwise join the digits of 10³ or 1½.
_NUMBER_SUBSTITUTIONS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (rf"(?:\A|(?<=[\^({{]))[{_MINUS_SIGNS}]", "-"),
        (r"\A(-?)\.", r"\g<1>0."),
        (rf"(?<=\d)(?=[{_FRACTIONS}{_SUBSCRIPTS}]|[{_SUPERSCRIPTS}]+{_FRACTION_SLASH})", "_"),
        (rf"(?<=\d)(?=[⁻⁺{_SUPERSCRIPTS}])", "^"),
        (r"(?<=\^)[({]?[+⁺]?|[)}]", ""),
    )
]

_BRACKETED_NAME = re.compile(r"\A\s*<([^<>\s]+)>\s*\Z")  # YAGO's <Ice_cream>
_SYNSET_SUFFIX = re.compile(r"(?<=\w)\.[nvasr]\.\d\d\Z")  # WordNet's kettle.n.01
ARTICLES = frozenset(("a", "an", "the"))
_STOP_WORD_TEXT = """
    a about above after again against all also am an and another any are aren't as at be because been before
    being below between both but by can can't cannot could couldn't did didn't do does doesn't doing don't down
    during each either else even ever every few for from had hadn't has hasn't have haven't having he he'd he'll
    her here hers herself him himself his how i i'd i'll i'm i've if in into is isn't it it'll its itself just
    let may me might more most much must my myself neither no nor not now of off oh ok okay on once only onto or
    other our ours ourselves out over own please same shall she she'd she'll should shouldn't so some such than
    that the their theirs them themselves then there these they they'd they'll they're they've this those through
    to too under until up upon us very was wasn't we we'd we'll we're we've were weren't what when where whether
    which while who whom whose why will with won't would wouldn't yeah yes yet you you'd you'll you're you've
    your yours yourself yourselves
"""
STOP_WORDS = frozenset(_STOP_WORD_TEXT.split())


def normalize_word(word: str) -> str:
    """Normalize one match of `TOKEN`. The numbers `.5`, `–5`, `10³` and `1½` give `0.5`, `-5`, `10^3` and `1_1/2`."""
    if word in _SYMBOL_VARIANTS:
        return _SYMBOL_VARIANTS[word]
    if word.isalpha() and word.isascii():
        return word.lower()
    for pattern, replacement in _NUMBER_SUBSTITUTIONS:
        word = pattern.sub(replacement, word)
    return fold_word(word).replace(_FRACTION_SLASH, "/")


def fold_word(word: str) -> str:
    """Normalize only the case and Unicode form of `word`, as linking version 1 does."""
    if word.isascii():
        return word.lower()
    return unicodedata.normalize("NFKC", word).casefold().replace("’", "'").replace("−", "-")


def is_stop_word(word: str) -> bool:
    return word.removesuffix("'s") in STOP_WORDS


def normalize_concept(term: str, *, keep_symbols: bool = True) -> str:
    """Return a term's concept name. `Ice Cream`, `ice_cream` and `/c/en/ice_cream/n` all give `ice_cream`.

    With `keep_symbols`, each symbol is a word of the name: `pH<7` gives `ph_<_7`. Without it, the rules of linking
    version 1 apply.
    """
    if term.startswith("/c/") and term.count("/") >= 3:
        term = term.split("/")[3]
    if keep_symbols:
        words = list(map(normalize_word, TOKEN.findall(strip_identifier_syntax(term).replace("_", " "))))
    else:
        words = list(map(fold_word, WORD.findall(term.replace("_", " "))))
    while len(words) > 1 and (words[0] in ARTICLES or words[0] == "to") and words[1] not in _COMPARISON_SIGNS:
        del words[0]
    return "_".join(words)


def strip_identifier_syntax(term: str) -> str:
    """Remove the brackets of `<Ice_cream>` and the suffix of `kettle.n.01`."""
    return _SYNSET_SUFFIX.sub("", _BRACKETED_NAME.sub(r"\1", term))


def has_version_dependent_name(term: str) -> bool:
    """Whether `term` has a symbol or a number that linking version 1 reads differently."""
    term = strip_identifier_syntax(term).replace(_FRACTION_SLASH, " ")  # version 1 stores ½ with this slash
    return normalize_concept(term) != normalize_concept(term, keep_symbols=False)


@cache
def _load_dictionary() -> Any:
    from simplemma.strategies import DictionaryLookupStrategy

    return DictionaryLookupStrategy()


def find_dictionary_lemma(word: str) -> str | None:
    """Return the lemmatizer's entry for `word`, in the dictionary's case, or None if there is none."""
    return _load_dictionary().get_lemma(word, "en")


@lru_cache(maxsize=1 << 16)
def lemmatize_word(word: str) -> str:
    word = word.removesuffix("'s")
    if word in STOP_WORDS:
        return word
    lemma = find_dictionary_lemma(word)
    if lemma and lemma.isalpha():
        return lemma.lower()
    # Domain terms are missing from the dictionary, and their plurals are mostly regular.
    is_regular_plural = len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is"))
    return word[:-1] if is_regular_plural else word


def get_lookup_key(name: str) -> str:
    """Return a concept name's lemmas, each followed by `_`. Articles are omitted, except a final one: `vitamin_a`."""
    *leading_words, last_word = name.split("_")
    lemmas = [lemmatize_word(word) for word in leading_words if word not in ARTICLES]
    return "_".join([*lemmas, lemmatize_word(last_word), ""])


def normalize_relation(relation: str) -> str:
    return " ".join(relation.removeprefix("/r/").split())


def split_relation_words(relation: str) -> list[str]:
    name = _BRACKETED_NAME.sub(r"\1", normalize_relation(relation))
    return [normalize_word(token) for token in TOKEN.findall(split_camel_case(name))]


def split_camel_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)


def get_relation_key(relation: str) -> str:
    """Return the key by which relation names are compared. `UsedFor`, `used for` and `/r/UsedFor` have the same key."""
    return "".join(split_relation_words(relation)) or relation
