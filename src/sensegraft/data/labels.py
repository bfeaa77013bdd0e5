"""Answer keys, which are letters, option texts or numbers. One key style applies to a whole file."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Integral

from sensegraft.enums import KeyStyle
from sensegraft.errors import InputError, format_value

_LETTER = re.compile(r"(?:(?:option|choice|answer)[ _]?)?[(\[]?([a-z])[)\].:]?")
_LETTER_AND_TEXT = re.compile(r"\(?([a-z])[).:] ?(.+)")
_NUMBER = re.compile(r"(?:(?:option|choice|answer)[ _]?)?\(?(\d{1,3})(?:[.,]0*|\))?")
_KEY_SEPARATOR = re.compile(r"[,;|&/+\n]|\band\b")
_ADJACENT_LETTERS = re.compile(r"[A-H]( ?[A-H])+")


@dataclass(frozen=True)
class KeyedRow:
    """A key as written, and the options that it refers to, including empty ones."""

    location: str
    key: str
    options: Sequence[str]


def normalize_text(text: str) -> str:
    """Remove differences of case, whitespace, Unicode form and apostrophe."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().replace("’", "'").split())


def _parse_text_key(key: str, options: Sequence[str]) -> int | None:
    if key in options:
        return options.index(key)
    normalized_key = normalize_text(key).rstrip(".")
    indices = [index for index, option in enumerate(options) if normalize_text(option).rstrip(".") == normalized_key]
    return indices[0] if len({options[index] for index in indices}) == 1 else None


def _parse_letter_key(key: str, options: Sequence[str]) -> int | None:
    if match := _LETTER.fullmatch(normalize_text(key)):
        return ord(match[1]) - ord("a")
    if match := _LETTER_AND_TEXT.fullmatch(normalize_text(key)):
        index = ord(match[1]) - ord("a")
        return index if _parse_text_key(match[2], options) == index else None
    return None


def _parse_number_key(key: str, options: Sequence[str], first_number: int) -> int | None:
    return int(match[1]) - first_number if (match := _NUMBER.fullmatch(normalize_text(key))) else None


_PARSERS: dict[KeyStyle, Callable[[str, Sequence[str]], int | None]] = {
    KeyStyle.TEXT: _parse_text_key,
    KeyStyle.LETTER: _parse_letter_key,
    KeyStyle.FROM_0: partial(_parse_number_key, first_number=0),
    KeyStyle.FROM_1: partial(_parse_number_key, first_number=1),
}
_DESCRIPTIONS = {
    KeyStyle.TEXT: "the option's text",
    KeyStyle.LETTER: "letters",
    KeyStyle.FROM_0: "numbers counted from 0",
    KeyStyle.FROM_1: "numbers counted from 1",
}


def find_option_index(style: KeyStyle, key: str, options: Sequence[str]) -> int | None:
    """Return the index of the non-empty option that `key` identifies in `style`, or None."""
    index = _PARSERS[style](key, options)
    return index if index is not None and 0 <= index < len(options) and options[index] else None


def is_missing_key(key: str, options: Sequence[str]) -> bool:
    return not key or (key in ("-1", "-1.0") and key not in options)


def is_multi_select_key(key: str, options: Sequence[str]) -> bool:
    """Return whether `key` identifies several options, as `1,3` and `AC` do, and no single option."""
    parts = list(key.replace(" ", "")) if _ADJACENT_LETTERS.fullmatch(key) else _KEY_SEPARATOR.split(key)
    if len(parts) < 2 or find_matching_styles([KeyedRow("", key, options)]):
        return False
    rows = [KeyedRow("", part.strip(), options) for part in parts if part.strip()]
    return len(rows) > 1 and bool(find_matching_styles(rows))


def find_matching_styles(rows: Sequence[KeyedRow]) -> list[KeyStyle]:
    """Return the styles in which every row's key identifies an option."""
    return [
        style for style in KeyStyle if all(find_option_index(style, row.key, row.options) is not None for row in rows)
    ]


def parse_key(key: object, options: Sequence[str]) -> int | None:
    """Parse one key independently: an integer is a zero-based index, and a string is an option's text or letter."""
    if key is None or key == "" or key == -1:
        return None
    if type(key) is int and 0 <= key < len(options):
        return key
    is_integer = isinstance(key, Integral) and not isinstance(key, bool)
    styles = (KeyStyle.FROM_0,) if is_integer else (KeyStyle.TEXT, KeyStyle.LETTER)
    indices = sorted(index for style in styles if (index := find_option_index(style, str(key), options)) is not None)
    if len({options[index] for index in indices}) > 1:
        raise InputError(f"the answer {key!r} is one option's text and another's letter. Give its index from 0.")
    if not indices:
        raise InputError(f"the answer {format_value(key)} is no option's text, letter or index from 0. Correct it.")
    return indices[0]


def parse_keys(rows: Sequence[KeyedRow], style: KeyStyle | None, column: str) -> list[int]:
    """Return the index of each row's correct option.

    Args:
        rows: The labeled rows of one file.
        style: The key style, or None to use the styles that match every row, provided that they agree.
        column: The name of the answer column, for error messages.
    """
    styles = [style] if style else find_matching_styles(rows)
    indices_by_style = [[find_option_index(style, row.key, row.options) for row in rows] for style in styles]
    if not styles or None in indices_by_style[0]:
        raise _create_invalid_key_error(rows, style, column)
    valid_indices = [[index for index in indices if index is not None] for indices in indices_by_style]
    for row, indices in zip(rows, zip(*valid_indices, strict=True), strict=True):
        if len({row.options[index] for index in indices}) > 1:
            raise InputError(
                f"{row.location}: the answers, such as {format_value(row.key)}, could be "
                f"{' or '.join(_DESCRIPTIONS[style] for style in styles)}. "
                f"Say which with {' or '.join(f'--keys {style}' for style in styles)} (in Python, keys=)."
            )
    return valid_indices[0]


def _create_invalid_key_error(rows: Sequence[KeyedRow], style: KeyStyle | None, column: str) -> InputError:
    """Report the first invalid row under `style`, or under the style that matches the most rows."""
    invalid_rows = {
        candidate: [row for row in rows if find_option_index(candidate, row.key, row.options) is None]
        for candidate in ([style] if style else KeyStyle)
    }
    best_style = min(invalid_rows, key=lambda candidate: len(invalid_rows[candidate]))
    row = invalid_rows[best_style][0]
    if _PARSERS[best_style](row.key, row.options) in range(len(row.options)):
        return InputError(f"{row.location}: the answer {format_value(row.key)} names an empty option. Correct it.")
    if style == KeyStyle.FROM_0 and KeyStyle.FROM_1 in find_matching_styles(rows):
        remedy = "If the answers count from 1, pass --keys from-1."
    elif len(invalid_rows[best_style]) < len(rows):
        remedy = f"The other answers are {_DESCRIPTIONS[best_style]}. Correct it."
    else:
        remedy = (
            f"Correct it. If the column {format_value(column)} is not the key, pass --column answer=NAME, or "
            "--column answer= for none. If the options are all incorrect ones, pass --column distractors=NAME,NAME,..."
        )
    return InputError(
        f"{row.location}: the answer {format_value(row.key)} names none of the options "
        f"({', '.join(format_value(option, 20) for option in row.options[:8])}). {remedy}"
    )
