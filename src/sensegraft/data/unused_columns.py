"""Detection of a column that has no role but could be the passage, an option or the answer key.

These checks only raise errors; they never assign a role. Mapping a role in `column_map` disables its check.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from statistics import fmean
from typing import Any

from sensegraft.data.cells import is_empty_cell, parse_serialized_cell
from sensegraft.data.columns import ColumnMap, Columns
from sensegraft.data.headings import HEADINGS, OPTION_HEADING, get_base_heading_key, get_heading_key
from sensegraft.data.labels import KeyedRow, find_matching_styles
from sensegraft.data.rows import ParsedRow
from sensegraft.enums import KeyStyle
from sensegraft.errors import InputError, format_value
from sensegraft.io.tables import format_cell

MIN_PASSAGE_WORDS = 6
MAX_NOTE_WORDS = 40
_MISSPELLING_SIMILARITY = 0.83

# A heading that contains one of these words is metadata.
_METADATA_WORD = re.compile(
    r"(author|categor|citation|comment|difficult|explain|explanation|feedback|hint|justif|objective|outcome|predict"
    r"|rationale|reason|remark|solution|title|topic|translat)\w*"
    r"|(chapter|count|id|image|level|link|name|number|points|skill|standard|subject|tag|time|type|url|version)s?"
)
# A heading that consists only of these words is metadata if its cells are short: `Teacher notes`, not `Case notes`.
_NOTE_WORD = re.compile(
    r"(answer|combined|(combined)?fact|correct|editor|for|instructor|internal|meta|metadata|new|note|original|question"
    r"|reference|review|reviewer|source|supporting|teacher|why)s?"
)
_OPTION_WORD = re.compile(r"(alternative|choice|distract[eo]r|ending|foil|incorrect|opt|option|wrong)s?")
_KEY_WORD = re.compile(r"(ans|answer|correct|gold|key|label|right|target|truth)s?")
_LABEL_OR_SYMBOL = re.compile(r"\(?\w[).:]\W*|\W+")
_NUMBER = re.compile(r"[\d.,]+")
_UNNAMED_COLUMN = re.compile(r"column \d+|Unnamed: \d+")


@dataclass(frozen=True)
class _UnusedColumn:
    """`rows` are the rows that have a value in the column `name`."""

    name: str
    columns: Columns
    rows: Sequence[ParsedRow]

    def find_key_styles(self) -> list[KeyStyle]:
        return find_matching_styles(
            [KeyedRow(row.location, format_cell(row.values[self.name]), row.options.texts) for row in self.rows]
        )

    def count_new_words(self) -> float:
        """Return the mean number of words per cell that the row's passage, question and options do not contain."""
        word_counts = []
        for row in self.rows:
            text = " ".join(_iter_strings(parse_serialized_cell(row.values[self.name])))
            for used_text in (row.passage, row.question, *row.options.texts):
                text = text.replace(used_text.strip(), "", 1)
            word_counts.append(sum(not _LABEL_OR_SYMBOL.fullmatch(word) for word in text.split()))
        return fmean(word_counts)


def check_unused_columns(rows: Sequence[ParsedRow], column_map: ColumnMap) -> None:
    """Raise InputError, with the `--column` argument that settles it, for the first doubtful column."""
    groups = defaultdict(list)
    for row in rows:
        groups[id(row.columns)].append(row)
    for group in groups.values():
        columns = group[0].columns
        for name in columns.get_unused_names():
            if get_heading_key(name) in columns.schema.metadata.split():
                continue
            column = _UnusedColumn(name, columns, [row for row in group if not is_empty_cell(row.values[name])])
            if column.rows and (role := _find_possible_role(column, column_map)):
                raise InputError(f"{column.rows[0].location}: {_describe_remedy(column, role)} (in Python, columns=).")


def _find_possible_role(column: _UnusedColumn, column_map: ColumnMap) -> str | None:
    if not {"options", "distractors"} & column_map.keys() and _could_be_option(column):
        return "options"
    if "answer" not in column_map and _could_be_key(column):
        return "answer"
    if "passage" not in column_map and _could_be_passage(column):
        return "passage"
    return None


def _could_be_option(column: _UnusedColumn) -> bool:
    name, columns = column.name, column.columns
    key = get_base_heading_key(name)
    if _has_key_heading(name) and not OPTION_HEADING.fullmatch(key) and column.find_key_styles():
        return False
    if key in HEADINGS["answer"] or _is_metadata(name):
        return False
    series = [] if isinstance(columns.options, str) else list(filter(None, columns.options or columns.distractors))
    option_count = max(len(row.options.texts) for row in column.rows)
    if (match := OPTION_HEADING.fullmatch(key)) and match[2] in (chr(ord("a") + option_count), str(option_count + 1)):
        return True
    if series and _UNNAMED_COLUMN.fullmatch(name) and columns.names.index(name) == columns.names.index(series[-1]) + 1:
        return True
    prefix = get_base_heading_key(series[0])[:-1] if series else ""
    has_option_heading = any(map(_OPTION_WORD.fullmatch, _split_words(name))) or (
        prefix and _is_misspelling(key, tuple(prefix + suffix for suffix in "abcdefgh012345678"))
    )
    # A column such as `Student choice` repeats an option or its letter.
    return bool(has_option_heading) and not {KeyStyle.TEXT, KeyStyle.LETTER} & set(column.find_key_styles())


def _could_be_key(column: _UnusedColumn) -> bool:
    if all(row.key is not None or row.answer_index is not None for row in column.rows):
        return False
    has_key_heading, styles = _has_key_heading(column.name), column.find_key_styles()
    if _is_metadata(column.name) or any(row.key is not None for row in column.rows):
        return has_key_heading and bool(styles)
    if column.columns.answer is None and _is_misspelling(get_base_heading_key(column.name), tuple(HEADINGS["answer"])):
        return True
    if has_key_heading:
        return bool(styles) or column.count_new_words() < MIN_PASSAGE_WORDS
    # Numbers under another heading are usually a row number, a score or a week.
    is_numeric = all(_NUMBER.fullmatch(format_cell(row.values[column.name])) for row in column.rows)
    return bool(styles) and not is_numeric


def _could_be_passage(column: _UnusedColumn) -> bool:
    words = _split_words(column.name)
    if _is_metadata(column.name):
        return False
    key = get_base_heading_key(column.name)
    passage_word_count = fmean(len(row.passage.split()) for row in column.rows)
    has_passage_heading = key in HEADINGS["passage"] or any(word in HEADINGS["passage"] for word in words[-1:])
    if passage_word_count >= MIN_PASSAGE_WORDS and not has_passage_heading:
        return False
    word_count = column.count_new_words()
    if not passage_word_count and (has_passage_heading or _is_misspelling(key, tuple(HEADINGS["passage"]))):
        return word_count > 0
    is_note = bool(words) and all(map(_NOTE_WORD.fullmatch, words))
    return word_count >= (MAX_NOTE_WORDS if is_note else MIN_PASSAGE_WORDS)


def _describe_remedy(column: _UnusedColumn, role: str) -> str:
    name, columns = column.name, column.columns
    if role == "options":
        role = "distractors" if columns.distractors else role
        return (
            f"does the column {format_value(name)} hold one of the {role}? Correct its heading, or list the columns "
            f"to use with --column {role}=NAME,NAME,..."
        )
    return (
        f'is the column {format_value(name)} the {role}? If so, pass --column "{role}={name}", and if not, '
        f'--column "{role}={getattr(columns, role) or ""}"'
    )


@lru_cache(maxsize=4096)
def _split_words(heading: str) -> list[str]:
    """Return the lower-case words of three or more letters in a heading. camelCase is split."""
    return re.findall(r"\bid\b|[^\W\d]{3,}", re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", heading).lower())


def _is_metadata(heading: str) -> bool:
    """`Explanation text` and `Passage title` are metadata, and `Topic passage` is not."""
    words = _split_words(heading)
    if words and words[-1] != "text" and words[-1] in HEADINGS["passage"] and "#" not in heading:
        return False
    return any(map(_METADATA_WORD.fullmatch, words)) or get_heading_key(heading).endswith("number")


def _has_key_heading(heading: str) -> bool:
    return get_base_heading_key(heading) in HEADINGS["answer"] or any(map(_KEY_WORD.fullmatch, _split_words(heading)))


@lru_cache(maxsize=4096)
def _is_misspelling(key: str, expected_keys: tuple[str, ...]) -> bool:
    return bool(get_close_matches(key, expected_keys, n=1, cutoff=_MISSPELLING_SIMILARITY))


def _iter_strings(cell: Any) -> Iterator[str]:
    if isinstance(cell, Mapping):
        cell = [value for name, value in cell.items() if not _is_metadata(str(name))]
    if isinstance(cell, list):
        for item in cell:
            yield from _iter_strings(item)
    elif isinstance(cell, bytes):
        with suppress(UnicodeDecodeError):
            yield cell.decode()
    else:
        yield format_cell(cell)
