"""Option labels that are typed into text, as in `(A) red (B) blue`."""

import re
from collections.abc import Sequence
from functools import cache
from string import ascii_lowercase, ascii_uppercase

from sensegraft.errors import InputError, format_value

_DIGITS = "123456789"
# The label sequence and the pattern of one label, in order of precedence.
_INLINE_STYLES = (
    (ascii_uppercase, r"\({}\)"),
    (ascii_uppercase, r"{} ?\)"),
    (ascii_uppercase, r"{}[.:]\s"),
    (ascii_lowercase, r"\({}\)"),
    (ascii_lowercase, r"{} ?\)"),
    (ascii_lowercase, r"{}[.:]\s"),
    (_DIGITS, r"\({}\)"),
    (_DIGITS, r"{}\)"),
)
_LABEL_PREFIX = re.compile(r"(?:\(?([A-Za-z])\)|([A-Za-z])[.:]\s)\s*(\S.*)", re.DOTALL)


def split_inline_options(text: str) -> tuple[str, dict[str, str]] | None:
    """Return the text before the first label, and the options by label. Return None without two consecutive labels.

    Raises:
        InputError: A label occurs twice, so that the boundary between two options is ambiguous.
    """
    for labels, pattern in _INLINE_STYLES:
        matches: list[re.Match[str]] = []
        for label in labels:
            if not (match := _compile_label(pattern, label).search(text, matches[-1].end() if matches else 0)):
                break
            matches.append(match)
        if len(matches) < 2:
            continue
        ends = [match.start() for match in matches[1:]] + [len(text)]
        options = {}
        for label, match, end in zip(labels, matches, ends, strict=False):
            if match.re.search(text, match.end(), end):
                raise InputError(
                    f"the option label {match[0].strip()} occurs twice in {format_value(text)}. "
                    "Put each option in its own column."
                )
            options[label] = text[match.end() : end].strip().rstrip(",;|").rstrip()
        return text[: matches[0].start()].strip(), options
    return None


def remove_label_prefixes(options: Sequence[str]) -> list[str] | None:
    """Return the options without the prefixes `(A)`, `B)`, `C.`, ..., or None unless each has its label."""
    texts = []
    for index, option in enumerate(options):
        match = _LABEL_PREFIX.fullmatch(option)
        if option and not (match and ord((match[1] or match[2]).lower()) - ord("a") == index):
            return None
        texts.append(match[3] if match else "")
    # In `(a) only`, `(b) only`, the labels are the content.
    return texts if len(set(filter(None, texts))) > 1 else None


def remove_file_label_prefixes(option_lists: Sequence[list[str]]) -> None:
    """Remove label prefixes in place, if most questions of a file have them.

    `A. Lincoln`, `B. Franklin` may be initials, so labels without a parenthesis must occur in two questions.
    """
    labeled = [(options, texts) for options in option_lists if (texts := remove_label_prefixes(options))]
    if len(labeled) * 2 > len(option_lists) and (len(labeled) > 1 or ")" in labeled[0][0][0][:3]):
        for options, texts in labeled:
            options[:] = texts


@cache
def _compile_label(pattern: str, label: str) -> re.Pattern[str]:
    return re.compile(r"(?<![^\s,;|?])" + pattern.format(label))
