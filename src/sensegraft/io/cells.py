"""Conversion of values to the text of table cells."""

import json
import re
from datetime import datetime

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_NEGATIVE_NUMBER = re.compile(r"-\d+(\.\d+)?")
_SINGLE_QUOTE = re.compile(r"(?<!\w)'|'(?!\w)")  # excludes the apostrophe inside a word


def format_cell(value: object) -> str:
    """Return a value as stripped text: `7` for 7.0, and an empty string for None and NaN."""
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    return str(value).strip()


def normalize_heading(heading: object) -> str:
    """Return a column heading in lower case, without whitespace or punctuation."""
    return re.sub(r"[\W_]+", "", str(heading).casefold())


def escape_formula(value: object) -> str:
    """Format a CSV cell, with one or two leading apostrophes if a spreadsheet would evaluate it as a formula."""
    text = json.dumps(value, ensure_ascii=False, default=str) if isinstance(value, list | dict) else format_cell(value)
    if not (_is_formula(text) or unescape_formula(text) != text):
        return text
    return f"'{text}" if unescape_formula(f"'{text}") == text else f"''{text}"


def unescape_formula(cell: str) -> str:
    """Invert `escape_formula`. A single apostrophe that opens a quotation, as in `'+'`, is kept."""
    if cell.startswith("''") and _is_formula(cell.lstrip("'")):
        return cell[2:]
    if cell.startswith("'") and _is_formula(cell[1:]) and len(_SINGLE_QUOTE.findall(cell)) % 2:
        return cell[1:]
    return cell


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _NEGATIVE_NUMBER.fullmatch(text)
