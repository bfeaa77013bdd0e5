"""GIFT, Moodle's text format: `::title:: question {=correct#feedback ~incorrect}`."""

import io
import re
from collections.abc import Iterator

from sensegraft.data.formats.moodle_items import (
    FULL_WEIGHT,
    convert_to_plain_text,
    create_item_values,
    log_skipped_description,
)
from sensegraft.data.question_types import FREE_TEXT, create_question_type_error
from sensegraft.data.records import Record
from sensegraft.errors import InputError, add_error_context

_CATEGORY_PREFIX = "$CATEGORY:"
_ESCAPE = re.compile(r"\\([\\:#={}~n])")
# While an item is parsed, each escaped character is replaced by a lone surrogate, which decoded text never contains.
_MASKS = {character: chr(0xD800 + ord(character)) for character in "\\:#={}~n"}
_UNMASK_TABLE = {ord(mask): "\n" if character == "n" else character for character, mask in _MASKS.items()}
_TITLE = re.compile(r"(?:::(.*?)::)?\s*(.*)", re.DOTALL)
_BODY = re.compile(r"([^{}]*)\{([^{}]*)\}([^{}]*)")
_TEXT_FORMAT = re.compile(r"\s*(?:\[(html|moodle|plain|markdown)\])?(.*)", re.DOTALL)
_OPTION = re.compile(r"([=~])\s*(?:%(-?\d+(?:\.\d+)?)%)?([^=~#]*)")


def read_gift_records(text: str, location: str) -> Iterator[Record]:
    category = ""
    lines: list[tuple[int, str]] = []
    for line_number, line in enumerate([*map(str.strip, io.StringIO(text, newline=None)), ""], 1):
        if line and not line.startswith(("//", _CATEGORY_PREFIX)):
            lines.append((line_number, line))
        elif lines and not line.startswith("//"):
            item_location = f"{location}, line {lines[0][0]}"
            with add_error_context(f"line {lines[0][0]}"):
                values = _parse_item("\n".join(line for _, line in lines), category, item_location)
            if values is None:
                log_skipped_description(item_location)
            else:
                yield Record(item_location, values)
            lines = []
        if line.startswith(_CATEGORY_PREFIX):
            category = line.removeprefix(_CATEGORY_PREFIX).strip()


def _parse_item(text: str, category: str, location: str) -> dict[str, object] | None:
    """Return the values of a record, or None for a description."""
    text = _ESCAPE.sub(lambda match: _MASKS[match[1]], text)
    title, body = _TITLE.findall(text)[0]
    if "{" not in body and "}" not in body:
        return None
    if not (match := _BODY.fullmatch(body)):
        raise InputError(
            "a GIFT question must have exactly one pair of braces. Put blank lines between questions and none "
            r"inside them, and write a literal brace as \{ or \}."
        )
    before, options_text, after = match.groups()
    question, text_format = _parse_text(f"{before}_____{after}" if after else before, "moodle", location)
    options = _parse_options(options_text.partition("####")[0].strip(), text_format, location)
    return create_item_values(question, options, title=title.translate(_UNMASK_TABLE).strip(), category=category)


def _parse_options(text: str, text_format: str, location: str) -> list[tuple[str, float]]:
    truth_value = text.partition("#")[0].strip().upper()
    if truth_value in ("T", "TRUE", "F", "FALSE"):
        return [(option, FULL_WEIGHT * (option[0] == truth_value[0])) for option in ("True", "False")]
    if text.startswith("#") or "~" not in text:
        raise create_question_type_error("matching" if "->" in text else FREE_TEXT)
    if not text.startswith(("=", "~")):
        raise InputError("the first option has no marker. Start the correct option with = and the others with ~.")
    return [
        (_parse_text(option, text_format, location)[0], float(weight) if weight else FULL_WEIGHT * (marker == "="))
        for marker, weight, option in _OPTION.findall(text)
    ]


def _parse_text(text: str, default_format: str, location: str) -> tuple[str, str]:
    """Return the plain text and its format, which a prefix such as `[html]` sets."""
    text_format, content = _TEXT_FORMAT.findall(text)[0]
    text_format = text_format or default_format
    return convert_to_plain_text(content.translate(_UNMASK_TABLE), text_format, location), text_format
