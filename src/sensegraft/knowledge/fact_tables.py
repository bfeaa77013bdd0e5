"""Converting the rows of a table to facts."""

import logging
from collections.abc import Iterable, Iterator
from itertools import product

from sensegraft.errors import InputError, format_value
from sensegraft.io.tables import Row
from sensegraft.knowledge.check_marks import convert_check_marks
from sensegraft.knowledge.fact_cells import (
    BOOLEAN_VALUES,
    OBJECT_SEPARATOR,
    YES_NO_VALUES,
    convert_boolean_facts,
    decode_cell,
    parse_weight,
    split_objects,
    split_subjects,
    split_wide_cell,
)
from sensegraft.knowledge.facts import FactColumns
from sensegraft.knowledge.graph import FactRow
from sensegraft.knowledge.normalization import TOKEN
from sensegraft.knowledge.table_layouts import (
    ROLES,
    TripleLayout,
    WideLayout,
    count_title_rows,
    format_subject_option,
    infer_layout,
    resolve_layout,
)
from sensegraft.knowledge.table_schemas import ROW_ID_HEADINGS, WIDE_SCHEMAS, normalize_header

logger = logging.getLogger(__name__)

POSITIONAL_LAYOUT = TripleLayout(None, {role: index for index, role in enumerate(ROLES)}, is_inferred=True)
_STANDARD_HEADER = list(ROLES[:3])


def convert_table(
    rows: list[Row], columns: FactColumns | None, source_name: str, *, is_header_by_default: bool = False
) -> list[FactRow]:
    """Return the facts of a table.

    Args:
        rows: The non-empty rows, with their row numbers.
        columns: The user's column mapping, if any.
        source_name: The table's name in log messages.
        is_header_by_default: See `classify_first_row`.
    """
    table = [cells for _, cells in rows]
    if columns and table:
        layout = resolve_layout(table, columns)
    else:
        layout = infer_layout(table, is_header_by_default=is_header_by_default)
    if layout.header_index is None:
        header, body = [], rows[count_title_rows(table) :]
    else:
        header = table[layout.header_index]
        _check_title_rows(rows[: layout.header_index], header)
        body = [row for row in rows[layout.header_index + 1 :] if row[1] != header]
    if isinstance(layout, WideLayout):
        facts = convert_boolean_facts(list(_iter_wide_facts(body, header, layout, source_name)), BOOLEAN_VALUES)
    else:
        if not columns or layout.default_relation:
            _warn_of_unused_columns(body, header, layout, source_name)
        facts = convert_triples(body, layout, len(header), source_name)
    if not facts:
        raise InputError("there are no facts here. Write one per line: subject, relation and object, tab-separated.")
    return facts


def convert_triples(
    rows: Iterable[Row], layout: TripleLayout, header_length: int = 0, source_name: str = "facts"
) -> list[FactRow]:
    """Return the facts of `rows`, which exclude any header."""
    # A missing role reads index -1, the empty cell that ends each padded row.
    subject_column, relation_column, object_column, weight_column = (layout.columns.get(role, -1) for role in ROLES)
    padding = [""] * (max(layout.columns.values()) + 1)
    max_cell_count = len(padding) if layout.is_inferred else header_length
    fallbacks = [(layout.columns[role], column) for role, column in layout.fallback_columns.items()]
    facts: list[FactRow] = []
    skipped_terms: list[tuple[int, str]] = []
    for row_number, row in rows:
        if len(row) > max_cell_count > 0 and any(row[max_cell_count:]):
            raise InputError(
                f"row {row_number} ({format_value(' | '.join(row))}) has more than {max_cell_count} cells. Quote any "
                "cell that contains the delimiter, or add a header and name the columns with --fact-column."
            )
        cells = row + padding
        for column, fallback_column in fallbacks:
            cells[column] = cells[column] or "".join(row[fallback_column : fallback_column + 1])
        subject, object_, weight_cell = cells[subject_column], cells[object_column], cells[weight_column]
        relation = cells[relation_column] or layout.default_relation
        if not (subject and relation and object_):
            raise InputError(
                f"row {row_number} ({format_value(' | '.join(row))}) lacks a subject, relation or object. Write all "
                "three with the delimiter of the other rows, delete the row, or name the columns with --fact-column."
            )
        if subject.lower() == "subject" and normalize_header([subject, relation, object_]) == _STANDARD_HEADER:
            continue  # the header of a concatenated file
        weight = parse_weight(weight_cell, row_number) if weight_cell else 1.0
        relation = decode_cell(relation)
        if (subject + object_).replace("_", "").replace(" ", "").isalnum() and "_" not in (subject[0], object_[0]):
            facts.append((subject, relation, object_, weight))
            continue
        subjects = _select_matchable_terms(split_subjects(subject), row_number, skipped_terms)
        objects = _select_matchable_terms(split_objects(object_, OBJECT_SEPARATOR), row_number, skipped_terms)
        facts += [(start, relation, end, weight) for start, end in product(subjects, objects)]
    _warn_of_skipped_terms(skipped_terms, source_name)
    return convert_boolean_facts(facts, YES_NO_VALUES)


def _iter_wide_facts(rows: list[Row], header: list[str], layout: WideLayout, source_name: str) -> Iterator[FactRow]:
    headings = normalize_header(header)
    schema = next(schema for schema in WIDE_SCHEMAS if set(schema.required_headings) <= set(headings))
    ignored_columns = {column for column, heading in enumerate(headings) if heading in schema.ignored_headings}
    ignored_columns |= set(range(layout.first_column))
    if layout.subject_column > 0 and not header[0]:
        ignored_columns.add(0)  # a DataFrame's index
    _log_unused_columns([header[column] for column in sorted(ignored_columns) if header[column]], source_name)
    if layout.is_header_inferred:
        logger.warning(
            "%s: the first row, %s, is read as the header of a wide table. If it is one, confirm it with %s. If it is "
            "not, add a header: subject, relation, object for triples, or subject and one relation per column.",
            source_name,
            format_value(" | ".join(header)),
            format_subject_option(header, layout.subject_column),
        )
    relations = list(map(decode_cell, header))
    ignored_columns.add(layout.subject_column)
    relation_columns = {column: name for column, name in enumerate(relations) if name and column not in ignored_columns}
    skipped_terms: list[tuple[int, str]] = []
    for row_number, cells in convert_check_marks(rows, relation_columns, schema.null_values, source_name):
        subject = "".join(cells[layout.subject_column : layout.subject_column + 1])
        subjects = _select_matchable_terms(split_subjects(subject), row_number, skipped_terms) if subject else []
        for column, cell in enumerate(cells):
            if not cell or column in ignored_columns:
                continue
            objects = _select_matchable_terms(split_wide_cell(cell, schema.null_values), row_number, skipped_terms)
            if objects and not (subjects and column in relation_columns):
                raise InputError(
                    f"row {row_number} has {format_value(cell)} in column {column + 1}, but the row has no subject or "
                    "the column has no heading. Add the missing cell, or name the columns with --fact-column."
                )
            yield from ((start, relations[column], end, 1.0) for start, end in product(subjects, objects))
    _warn_of_skipped_terms(skipped_terms, source_name)


def _select_matchable_terms(terms: list[str], row_number: int, skipped_terms: list[tuple[int, str]]) -> list[str]:
    """Return the `terms` that have a token, and append the others to `skipped_terms` with `row_number`."""
    matchable_terms = list(filter(TOKEN.search, terms))
    if len(matchable_terms) < len(terms):
        skipped_terms += [(row_number, term) for term in terms if not TOKEN.search(term)]
    return matchable_terms


def _warn_of_skipped_terms(skipped_terms: list[tuple[int, str]], source_name: str) -> None:
    if skipped_terms:
        row_number, term = skipped_terms[0]
        logger.warning(
            "%s: skipped %d term(s) that no text can match, first %s in row %d. Write each as a word.",
            source_name,
            len(skipped_terms),
            format_value(term),
            row_number,
        )


def _check_title_rows(rows: list[Row], header: list[str]) -> None:
    """Refuse a row above the header that could be a fact."""
    filled_columns = [column for column, cell in enumerate(header) if cell][:3]
    for row_number, cells in rows:
        if len(filled_columns) == 3 and all(column < len(cells) and cells[column] for column in filled_columns):
            raise InputError(
                f"row {row_number} ({format_value(' | '.join(cells))}) is above the header "
                f"{format_value(' | '.join(header))}. Move it below the header if it is a fact, or else delete it."
            )


def _warn_of_unused_columns(rows: list[Row], header: list[str], layout: TripleLayout, source_name: str) -> None:
    used_columns = {*layout.columns.values(), *layout.fallback_columns.values()}
    unused_headings = [
        header[column] or f"column {column + 1}"
        for column, heading in enumerate(normalize_header(header))
        if column not in used_columns
        and not (column == 0 and heading in ROW_ID_HEADINGS)
        and any(column < len(cells) and cells[column] for _, cells in rows)
    ]
    _log_unused_columns(unused_headings, source_name)


def _log_unused_columns(headings: list[str], source_name: str) -> None:
    if headings:
        logger.warning(
            "%s: these columns are not read as facts: %s. To choose the columns, pass --fact-column.",
            source_name,
            ", ".join(map(format_value, headings)),
        )
