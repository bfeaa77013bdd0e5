"""Conversion of text with superscripts and subscripts to plain text."""

import re
from collections.abc import Iterable
from itertools import groupby

SUPERSCRIPT, SUBSCRIPT, BASELINE = "^", "_", ""
TextRun = tuple[str, str]  # the text, and one of SUPERSCRIPT, SUBSCRIPT and BASELINE

_ORDINAL = re.compile(r"1st|2nd|3rd|\dth", re.IGNORECASE)
_RAISED_SYMBOLS = ("®", "™", "©", "°", "º", "ª", "*")
_SINGLE_TERM = re.compile(r"[-+−–]?[\w.]*|\d+[-+−–]|\([^()]*\)")


def join_text_runs(runs: Iterable[TextRun]) -> str:
    """Return `10^3` or `2^(n+1)` for a superscript. A subscript is marked only where digits would merge: `101_2`."""
    groups = [
        ("".join(text for text, _ in group), marker)
        for marker, group in groupby((run for run in runs if run[0]), key=lambda run: run[1])
    ]
    parts: list[str] = []
    for index, (text, marker) in enumerate(groups):
        if marker and (term := text.strip()):
            previous_character = parts[-1][-1] if parts else ""
            next_text, next_marker = groups[index + 1] if index + 1 < len(groups) else ("", BASELINE)
            precedes_digit = text[-1].isdigit() and not next_marker and next_text[:1].isdigit()
            if marker == SUPERSCRIPT:
                is_ordinal = term.isalpha() and _ORDINAL.fullmatch(previous_character + term)
                needs_marker = not is_ordinal and term not in _RAISED_SYMBOLS
            else:
                needs_marker = precedes_digit or (previous_character.isdigit() and text[0].isdigit())
            if needs_marker:
                needs_parentheses = precedes_digit or not _SINGLE_TERM.fullmatch(term)
                text = text.replace(term, f"{marker}({term})" if needs_parentheses else marker + term, 1)
        parts.append(text)
    return "".join(parts)
