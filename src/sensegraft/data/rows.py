"""Extraction of the passage, question, options and key from the records of one file."""

import html
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sensegraft.data.cells import is_empty_cell, parse_passage, parse_serialized_cell, parse_text
from sensegraft.data.columns import ColumnMap, Columns, create_missing_options_error, find_columns
from sensegraft.data.headings import DISTRACTOR_HEADING, HEADINGS, get_base_heading_key, get_heading_key
from sensegraft.data.labels import is_missing_key, is_multi_select_key
from sensegraft.data.option_labels import remove_file_label_prefixes, split_inline_options
from sensegraft.data.options import CellSyntax, OptionList, detect_cell_syntax, parse_distractors, parse_options
from sensegraft.data.question_types import FREE_TEXT, MULTI_SELECT, create_question_type_error
from sensegraft.data.records import Record
from sensegraft.errors import InputError, add_error_context, format_value
from sensegraft.io.tables import normalize_heading


@dataclass
class ParsedRow:
    """A record with its cells parsed.

    Attributes:
        options: With distractor columns, the correct option followed by the distractors.
        key: The answer cell, or None if it is empty or `answer_index` is known without it.
        answer_index: The index of the correct option in `options.texts`, once it is known.
        is_short: See `Record`.
    """

    location: str
    values: Mapping[str, Any]
    columns: Columns
    passage: str
    question: str
    options: OptionList
    key: Any = None
    answer_index: int | None = None
    is_short: bool = False


def parse_rows(records: Sequence[Record], column_map: ColumnMap) -> list[ParsedRow]:
    """Parse the records of one file, omitting the instructions and unfilled rows of a template."""
    columns_by_names = _find_columns_by_names(records, column_map)
    pairs = [(record, columns_by_names[tuple(record.values)]) for record in records]
    pairs = [pair for index, pair in enumerate(pairs) if not _is_placeholder(*pair, is_first=index == 0)]
    list_columns = {names: _get_list_columns(columns) for names, columns in columns_by_names.items()}
    syntax = detect_cell_syntax(
        record.values[name] for record, _ in pairs for name in list_columns[tuple(record.values)]
    )
    rows = []
    for record, columns in pairs:
        with add_error_context(record.location):
            rows.append(_parse_row(record, columns, syntax))
    remove_file_label_prefixes([row.options.texts for row in rows if not row.columns.distractors])
    return rows


def _find_columns_by_names(records: Sequence[Record], column_map: ColumnMap) -> dict[tuple[str, ...], Columns]:
    """JSON objects of one file may have different keys, so roles are assigned once per distinct tuple of keys."""
    groups = defaultdict(list)
    for record in records:
        if not isinstance(record.values, Mapping):
            raise InputError(
                f"{record.location}: {format_value(record.values)} is not a question. "
                "Give an object with a question and options."
            )
        groups[tuple(record.values)].append(record)
    columns_by_names = {}
    for names, group in groups.items():
        empty_names = {name for name in names if all(is_empty_cell(record.values[name]) for record in group)}
        with add_error_context(group[0].location):
            columns_by_names[names] = find_columns(names, empty_names, column_map)
    return columns_by_names


def _get_list_columns(columns: Columns) -> list[str]:
    """Return the columns whose cells hold several options or distractors."""
    if isinstance(columns.options, str):
        return [columns.options]
    return [
        name
        for name in columns.distractors
        if get_base_heading_key(name) in HEADINGS["distractors"]
        or (len(columns.distractors) == 1 and not DISTRACTOR_HEADING.fullmatch(get_base_heading_key(name)))
    ]


def _is_placeholder(record: Record, columns: Columns, *, is_first: bool) -> bool:
    values, schema = record.values, columns.schema
    if question := values[columns.question]:
        return bool(is_first and schema.instruction_pattern and schema.instruction_pattern.search(str(question)))
    if any(values[name] != "" for name in columns.get_content_names()):
        return False
    return schema.is_template or all(cell == "" or str(cell).isdigit() for cell in values.values())


def _parse_row(record: Record, columns: Columns, syntax: CellSyntax) -> ParsedRow:
    values, schema = record.values, columns.schema
    for name, cell in values.items() if schema.unsupported_types else ():
        if get_heading_key(name) == "questiontype" and normalize_heading(cell) in schema.unsupported_types:
            raise create_question_type_error(schema.unsupported_types[normalize_heading(cell)])
    if isinstance(values[columns.question], Mapping) and "0" in values[columns.question]:
        raise InputError('the JSON has one object per column, not per question. In pandas, use orient="records".')
    question = parse_text(values[columns.question], "question")
    if columns.distractors:
        options = _parse_answer_and_distractors(values, columns, syntax)
    elif isinstance(columns.options, str):
        options = parse_options(values[columns.options], syntax)
    elif columns.options:
        options = OptionList([parse_text(values.get(name), "option").strip() for name in columns.options])
    elif inline_options := split_inline_options(question):
        question, options = inline_options[0], parse_options(inline_options[1], syntax)
    else:
        raise create_missing_options_error(columns)
    if question and not any(options.texts):
        raise create_question_type_error(FREE_TEXT, "it has no options")
    if schema.has_html_entities:
        question, options.texts = html.unescape(question), list(map(html.unescape, options.texts))
    passage = parse_passage(values.get(columns.passage))
    row = ParsedRow(record.location, values, columns, passage, question, options, is_short=record.is_short)
    if len(options.correct_indices) > 1:
        raise create_question_type_error(MULTI_SELECT, "several options are marked as correct")
    if options.correct_indices:
        row.answer_index = options.correct_indices[0]
    else:
        row.key = _parse_key_cell(values.get(columns.answer), options.texts)
    return row


def _parse_answer_and_distractors(values: Mapping[str, Any], columns: Columns, syntax: CellSyntax) -> OptionList:
    answer = values[str(columns.answer)]
    texts = [parse_text(_unwrap_key_list(answer) if isinstance(answer, list) else answer, "answer").strip()]
    if not texts[0]:
        raise InputError(f"the column {format_value(columns.answer)} is empty, so only distractors remain. Fill it in.")
    list_columns = _get_list_columns(columns)
    for name in columns.distractors:
        if name in list_columns:
            texts += parse_distractors(values[name], syntax, columns.schema.distractor_separator)
        else:
            texts.append(parse_text(values[name], "distractor").strip())
    if not any(texts[1:]):
        raise create_question_type_error(FREE_TEXT, "it has no distractors")
    return OptionList(texts, correct_indices=[0])


def _parse_key_cell(cell: Any, options: Sequence[str]) -> Any:
    """Return the key, or None if the row is unlabeled."""
    if cell not in options and isinstance(keys := parse_serialized_cell(cell), list):
        cell = _unwrap_key_list(keys)
    text = parse_text(cell, "answer").strip()
    if is_missing_key(text, options):
        return None
    if len(text) > 1 and is_multi_select_key(text, options):
        raise create_question_type_error(MULTI_SELECT, f"the answer {format_value(text)} names several options")
    return cell


def _unwrap_key_list(keys: list[Any]) -> Any:
    if len(keys) > 1:
        raise create_question_type_error(MULTI_SELECT, f"the answer {format_value(keys)} has several items")
    return keys[0] if keys else None
