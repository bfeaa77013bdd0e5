"""Conversion of one file's records to questions."""

import re
from collections.abc import Sequence

from sensegraft.data.cells import parse_text
from sensegraft.data.columns import ColumnMap
from sensegraft.data.dataset_adapters import get_race_level
from sensegraft.data.headings import get_heading_key
from sensegraft.data.incomplete_rows import log_missing_passages, reject_shifted_keys
from sensegraft.data.labels import KeyedRow, find_matching_styles, parse_key, parse_keys
from sensegraft.data.options import shuffle_option_indices
from sensegraft.data.question import Question
from sensegraft.data.records import Record
from sensegraft.data.rows import ParsedRow, parse_rows
from sensegraft.data.unused_columns import check_unused_columns
from sensegraft.enums import KeyStyle
from sensegraft.errors import InputError, add_error_context, format_value
from sensegraft.io.tables import format_cell

_NUMERIC_TEXT = re.compile(r"[-+]?[\d.,/ ]+")


def parse_questions(
    records: Sequence[Record], *, source: str | None, column_map: ColumnMap, key_style: KeyStyle | None
) -> list[Question]:
    rows = parse_rows(records, column_map)
    check_unused_columns(rows, column_map)
    reject_shifted_keys(rows)
    log_missing_passages(rows)
    if key_style is None:
        for row in rows:
            _resolve_key_by_label(row)
    _resolve_keys([row for row in rows if row.key is not None], key_style, column_map)
    return [_create_question(row, number, source) for number, row in enumerate(rows, 1)]


def _resolve_key_by_label(row: ParsedRow) -> None:
    """Labels apply per row, because ARC mixes A-E with 1-4."""
    texts, labels = row.options.texts, row.options.labels
    if row.key is not None and len(labels) == len(texts) and (key := format_cell(row.key)) in labels:
        row.key, row.answer_index = None, labels.index(key)
        if not texts[row.answer_index]:
            raise InputError(f"{row.location}: the answer {format_value(key)} names an empty option. Correct it.")


def _resolve_keys(rows: list[ParsedRow], style: KeyStyle | None, column_map: ColumnMap) -> None:
    if not rows:
        return
    style = style or rows[0].columns.schema.key_style
    if style is None and all(map(_is_native_row, rows)):
        # In the native format an integer is a zero-based index, and rows may differ in style.
        _assign_answer_indices([row for row in rows if type(row.key) in (int, float)], KeyStyle.FROM_0)
        rows = [row for row in rows if row.answer_index is None]
        if not find_matching_styles(_get_keyed_rows(rows)):
            for row in rows:
                with add_error_context(row.location):
                    row.answer_index = parse_key(parse_text(row.key, "answer").strip(), row.options.texts)
            return
    elif style is None and "options" not in column_map:
        _reject_keys_that_may_be_options(rows)
    _assign_answer_indices(rows, style)


def _is_native_row(row: ParsedRow) -> bool:
    options, answer = row.columns.options, row.columns.answer
    return (
        isinstance(options, str)
        and (get_heading_key(options), get_heading_key(str(answer))) == ("options", "answer")
        and isinstance(row.values[options], list)
    )


def _reject_keys_that_may_be_options(rows: Sequence[ParsedRow]) -> None:
    """With the options 3, 4 and 6, the answer 2 is either an index or a fourth option."""
    if not all(
        row.columns.options and all(_NUMERIC_TEXT.fullmatch(text) for text in row.options.texts if text) for row in rows
    ):
        return
    keyed_rows = _get_keyed_rows(rows)
    styles = [style for style in find_matching_styles(keyed_rows) if style in (KeyStyle.FROM_0, KeyStyle.FROM_1)]
    if styles and all(row.key.isdigit() and row.key not in row.options for row in keyed_rows):
        options = rows[0].columns.options
        names = options if isinstance(options, str) else ",".join(filter(None, options))
        raise InputError(
            f"{rows[0].location}: the answer {format_value(keyed_rows[0].key)} is ambiguous: it could be the position "
            f"of an option, or the correct number itself. For a position, pass "
            f'{" or ".join(f"--keys {style}" for style in styles)}. Otherwise pass --column "distractors={names}" '
            "(in Python, keys= or columns=)."
        )


def _assign_answer_indices(rows: Sequence[ParsedRow], style: KeyStyle | None) -> None:
    indices = parse_keys(_get_keyed_rows(rows), style, str(rows[0].columns.answer)) if rows else []
    for row, index in zip(rows, indices, strict=True):
        row.answer_index = index


def _get_keyed_rows(rows: Sequence[ParsedRow]) -> list[KeyedRow]:
    return [KeyedRow(row.location, parse_text(row.key, "answer").strip(), row.options.texts) for row in rows]


def _create_question(row: ParsedRow, number: int, source: str | None) -> Question:
    texts = row.options.texts
    if row.columns.distractors:
        indices = shuffle_option_indices(row.question, texts)
    else:
        indices = [index for index, text in enumerate(texts) if text]
    identifier, level = row.values.get(str(row.columns.id)), get_race_level(row.values)
    with add_error_context(row.location):
        if row.answer_index is not None and row.answer_index not in indices:
            raise InputError("the option that is marked as correct is empty. Fill it in.")
        if type(identifier) is not int:
            identifier = format_cell(identifier.decode(errors="replace") if type(identifier) is bytes else identifier)
        return Question(
            question=row.question,
            options=[texts[index] for index in indices],
            passage=row.passage,
            answer=None if row.answer_index is None else indices.index(row.answer_index),
            id=number if identifier == "" else identifier,
            columns={"group": level, **row.values} if level else row.values,
            option_column_indices=indices,
            source=source,
            origin=row.location,
        )
