"""Determining which rows and columns of a table hold its facts."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from sensegraft.errors import InputError, format_value
from sensegraft.io.tables import HEADER_SEARCH_ROWS, normalize_heading
from sensegraft.knowledge import table_schemas as schemas
from sensegraft.knowledge.fact_cells import BOOLEAN_VALUES
from sensegraft.knowledge.facts import FactColumns
from sensegraft.knowledge.header_detection import (
    SAMPLE_ROW_COUNT,
    FirstRow,
    classify_first_row,
    has_relation_column,
)
from sensegraft.knowledge.normalization import split_relation_words
from sensegraft.knowledge.word_forms import is_relation_phrase

ROLES = ("subject", "relation", "object", "weight")
DEFAULT_RELATION = "RelatedTo"

Rows = Sequence[list[str]]
_IDENTIFIER = re.compile(r"[^\s\d]*\d\S*|<?https?://\S+")
_RECORD_ID = re.compile(r"\d+|(?=(?:\D*\d){3})\S+")  # 7, DB00945; not B12


@dataclass(frozen=True)
class TripleLayout:
    """A table with one fact per row.

    Attributes:
        header_index: The index of the header row, or None if the table has none.
        columns: The column index of each role in `ROLES` that the table has.
        fallback_columns: For a role whose column has labels, the column of IDs to use where a label is empty.
        default_relation: The relation of a row that has none. If empty, such a row is an error.
        is_inferred: Whether the columns were assigned by position, so that any further cell is an error.
    """

    header_index: int | None
    columns: dict[str, int]
    fallback_columns: dict[str, int] = field(default_factory=dict)
    default_relation: str = ""
    is_inferred: bool = False


@dataclass(frozen=True)
class WideLayout:
    """A table with one subject per row and one relation per column.

    Attributes:
        header_index: The index of the header row.
        subject_column: The index of the subjects' column.
        first_column: The index of the first column after any row numbers.
        is_header_inferred: Whether only the table's structure shows that the row is a header.
    """

    header_index: int
    subject_column: int
    first_column: int = 0
    is_header_inferred: bool = False


def find_named_layout(rows: Rows) -> TripleLayout | None:
    """Return the layout of a table that has a header in `TRIPLE_SCHEMAS`, or None."""
    for index, cells in enumerate(rows[:HEADER_SEARCH_ROWS]):
        headings = schemas.normalize_header(cells)
        for schema in schemas.TRIPLE_SCHEMAS:
            if layout := _match_schema(schema, headings, rows, index):
                return layout
    return None


def infer_layout(rows: Rows, *, is_header_by_default: bool) -> TripleLayout | WideLayout:
    """Return the layout that the header or the structure of `rows` implies, or raise InputError if it is ambiguous."""
    if layout := find_named_layout(rows):
        return layout
    start = count_title_rows(rows)
    if start == len(rows):
        raise InputError("there are no facts here. Write one per line: subject, relation and object, tab-separated.")
    offset = int(_has_row_numbers(rows[start : start + SAMPLE_ROW_COUNT]))
    table = [cells[offset:] for cells in rows[start:]] if offset else rows[start:]
    first_row, headings = table[0], schemas.normalize_header(table[0])
    positional_columns = {role: offset + index for index, role in enumerate(ROLES)}
    if any(cell.startswith(schemas.SENTENCE_TEMPLATE_TAGS) for cell in first_row):
        raise _create_column_error(first_row, "is a sentence template, not a list of relations")

    if len(headings) > 2 and headings[1] in schemas.EXPLICIT_RELATION_HEADINGS:
        kind = _classify_relation_header(table, headings)
        if kind is FirstRow.FACT:
            columns = {role: positional_columns[role] for role in ROLES[:3]}
            return TripleLayout(start, columns | _find_weight_column(schemas.normalize_header(rows[start]), columns))
    else:
        kind = classify_first_row(table, is_header_by_default=is_header_by_default)
        if kind is FirstRow.FACT:
            return TripleLayout(None, positional_columns, is_inferred=True)
        if kind is FirstRow.HEADER and _resembles_edge_list(table, headings):
            raise _create_column_error(first_row, "resembles an edge list, but not all of its columns are known")
    if headings[0] != "subject":
        _check_id_column(rows[start:], offset, is_header=kind is FirstRow.HEADER)
    if kind is FirstRow.HEADER:
        subjects = {cell.lower() for cell in _get_values(table[1:SAMPLE_ROW_COUNT], 0)} - {""}
        if subjects and subjects <= BOOLEAN_VALUES.keys():
            raise _create_column_error(first_row, "starts with a yes/no column, which cannot be the subject")
        is_known = is_header_by_default or offset > 0 or headings[0] in schemas.WIDE_SUBJECT_HEADINGS
        is_published = any(
            schema.required_headings and set(schema.required_headings) <= set(headings)
            for schema in schemas.WIDE_SCHEMAS
        )
        return WideLayout(start, offset, offset, is_header_inferred=not (is_known or is_published))
    question = f"is {format_value(' | '.join(first_row))} a fact, or the header of a table?"
    subject_option = format_subject_option(rows[start], offset)
    if not any(any(cells[2:]) for cells in table):
        raise InputError(
            f"{question} If it is a fact, add a header that names the relation, such as subject, capital, or pass "
            f"--fact-column subject={offset + 1} --fact-column object={offset + 2} to use {DEFAULT_RELATION}. "
            f"If it is the header, pass {subject_option}."
        )
    numbers = " ".join(f"--fact-column {role}={positional_columns[role] + 1}" for role in ROLES[:3])
    raise InputError(
        f"{question} If it is a fact, pass {numbers} or add the header subject, relation, object. If it is a subject "
        "and its values, add a header: subject, then one relation per column. If each other heading is a relation, "
        f"pass {subject_option} or rename the first column to 'subject'. "
        "If each row below it is a fact, pass the three headings with --fact-column."
    )


def format_subject_option(header: list[str], column: int) -> str:
    """Return the option that makes `column` the subject: by its heading if that identifies it, or else by number."""
    heading = header[column]
    is_usable = 0 < len(heading) <= 40 and not heading.isdecimal() and header.index(heading) == column
    return f"--fact-column {shlex.quote(f'subject={heading if is_usable else column + 1}')}"


def resolve_layout(rows: Rows, columns: FactColumns) -> TripleLayout | WideLayout:
    """Return the layout that `columns` specifies. A role that it omits is found by its known headings."""
    if unknown_roles := sorted(set(columns) - set(ROLES)):
        raise InputError(f"--fact-column has no role {unknown_roles[0]!r}. The roles are: {', '.join(ROLES)}.")
    start = min(count_title_rows(rows), len(rows) - 1)
    column_count = max(map(len, rows[:SAMPLE_ROW_COUNT]))
    names = {role: str(name).strip() for role, name in columns.items()}
    indices = {role: int(name) - 1 for role, name in names.items() if name in map(str, range(1, column_count + 1))}
    names = {role: name for role, name in names.items() if role not in indices}
    header_index = _find_header_with_names(rows, names, start) if names else start
    header, headings = rows[header_index], schemas.normalize_header(rows[header_index])
    indices |= {role: _find_heading(header, name) for role, name in names.items()}
    if len(set(indices.values())) < len(indices):
        raise InputError("--fact-column assigns one column to two roles. Pass a different column for each role.")

    is_complete = indices.keys() >= set(ROLES[:3])
    body = rows[header_index + 1 : header_index + SAMPLE_ROW_COUNT]
    known_headings = {role: getattr(schemas.TRIPLE_SCHEMA, role) for role in ROLES[:3]}
    free_headings = ["" if index in indices.values() else heading for index, heading in enumerate(headings)]
    known_columns = {
        role: _select_column(groups[0], body)
        for role in ROLES[:3]
        if role not in indices and (groups := schemas.find_columns(free_headings, known_headings[role]))
    }
    if indices.keys() == {"subject"} and len(known_columns) < 2:
        return WideLayout(header_index, indices["subject"])
    indices |= known_columns
    if missing_roles := [role for role in ("subject", "object") if role not in indices]:
        raise InputError(f"the {missing_roles[0]} column is unknown. Pass --fact-column {missing_roles[0]}=NAME too.")
    if not (names or known_columns) and not _is_header_row(rows, start, indices):
        return TripleLayout(None, indices, default_relation="" if is_complete else DEFAULT_RELATION)
    indices |= {} if is_complete else _find_weight_column(headings, indices)
    if "relation" in indices:
        return TripleLayout(header_index, indices)
    object_heading = [*header, *[""] * column_count][indices["object"]]
    is_role_name = normalize_heading(object_heading) in ("", *known_headings["object"])
    return TripleLayout(header_index, indices, default_relation=DEFAULT_RELATION if is_role_name else object_heading)


def count_title_rows(rows: Rows) -> int:
    """Count the leading rows that have only one non-empty cell."""
    return next((index for index, cells in enumerate(rows) if sum(map(bool, cells)) > 1), len(rows))


def _match_schema(schema: schemas.TripleSchema, headings: list[str], rows: Rows, index: int) -> TripleLayout | None:
    groups = {role: schemas.find_columns(headings, getattr(schema, role)) for role in ("subject", "object")}
    if not all(groups.values()):
        return None
    body = rows[index + 1 : index + SAMPLE_ROW_COUNT]
    groups["relation"] = [
        group
        for group in schemas.find_columns(headings, schema.relation)
        if headings[group[0]] in schemas.EXPLICIT_RELATION_HEADINGS
        or not body
        or any(value.lower() not in schemas.EDGE_DIRECTIONS for value in _get_values(body, group[0]))
    ]
    columns = {role: _select_column(candidates[0], body) for role, candidates in groups.items() if candidates}
    fallback_columns = {role: groups[role][0][0] for role in columns if groups[role][0][0] != columns[role]}
    columns |= _find_weight_column(headings, columns)
    known_columns = {*columns.values(), *(column for role in groups for group in groups[role] for column in group)}
    unknown_columns = [
        column
        for column, heading in enumerate(headings)
        if column not in known_columns and heading not in (*schemas.ROW_ID_HEADINGS, *schemas.GEPHI_METADATA_HEADINGS)
    ]
    if "relation" not in columns:
        # An unknown column could hold the relation, and a row of values could contain two of the headings.
        is_unlabeled_edge_list = schema in schemas.EDGE_LIST_SCHEMAS and index == count_title_rows(rows)
        if unknown_columns or not is_unlabeled_edge_list:
            return None
        return TripleLayout(index, columns, fallback_columns, DEFAULT_RELATION)
    is_explicit = headings[groups["relation"][0][0]] in schemas.EXPLICIT_RELATION_HEADINGS
    if 0 in unknown_columns and not is_explicit and not _has_identifiers(body, 0):
        return None  # a wide table such as `event, start, end, type`
    is_optional = headings[columns["relation"]] == "label" and "source" in headings  # as in Gephi
    return TripleLayout(index, columns, fallback_columns, DEFAULT_RELATION if is_optional else "")


def _select_column(candidates: list[int], body: Rows) -> int:
    """Return the first candidate that holds words and not IDs, or else the first candidate."""
    return next((column for column in candidates if not _has_identifiers(body, column)), candidates[0])


def _has_identifiers(body: Rows, column: int) -> bool:
    values = list(filter(None, _get_values(body, column)))
    return 2 * sum(bool(_IDENTIFIER.fullmatch(value)) for value in values) >= len(values)


def _get_values(rows: Rows, column: int) -> list[str]:
    return [cells[column] if column < len(cells) else "" for cells in rows]


def _find_weight_column(headings: list[str], columns: dict[str, int]) -> dict[str, int]:
    candidates = [headings.index(name) for name in schemas.WEIGHT_HEADINGS if name in headings]
    candidates = [column for column in candidates if column not in columns.values()]
    return {"weight": candidates[0]} if candidates and "weight" not in columns else {}


def _has_row_numbers(rows: Rows) -> bool:
    """Whether the first column numbers the rows: under an ID heading, or before three text columns with no header."""
    values = [value.removesuffix(".") for value in _get_values(rows, 0)]
    if len(rows[0]) < 3 or not all(value.isdecimal() and len(value) < 10 for value in values[1:]):
        return False
    if values[0].isdecimal():
        return len(rows[0]) > 3 and any(map(str.isalpha, rows[0][3].replace("e-", "").replace("e+", "")))
    numbers = list(map(int, values[1:]))
    is_ascending = numbers == sorted(set(numbers)) and numbers[:1] in ([0], [1])
    return is_ascending and normalize_heading(values[0]) in schemas.ROW_ID_HEADINGS


def _check_id_column(table: Rows, column: int, *, is_header: bool) -> None:
    """Refuse a wide table whose subject `column` holds IDs, since a question does not mention them."""
    header, body = table[0], table[1:SAMPLE_ROW_COUNT]
    values = list(filter(None, _get_values(body, column)))
    last_word = "".join(split_relation_words(header[column])[-1:])
    has_id_heading = last_word in schemas.ROW_ID_HEADINGS and _has_identifiers(body, column)
    if not values or not (has_id_heading or (is_header and all(map(_RECORD_ID.fullmatch, values)))):
        return
    candidates = [index for index in range(column + 1, len(header)) if not _has_identifiers(body, index)]
    remedy = (
        f"{format_subject_option(header, candidates[0])} or another heading"
        if candidates
        else "--fact-column subject=NAME"
    )
    raise InputError(
        f"the column {format_value(header[column])} holds numbers or IDs such as {format_value(values[0])}, and every "
        f"fact would be about one of them. Name the subject column with {remedy}. If these values are the subjects, "
        f"pass {format_subject_option(header, column)}."
    )


def _classify_relation_header(table: Rows, headings: list[str]) -> FirstRow:
    """Classify the rows below a header like `drug, relation, disease`: FACT for triples, HEADER for a wide table."""
    body = [[*cells, "", ""] for cells in table[1:SAMPLE_ROW_COUNT]]
    subjects = {cells[0] for cells in body}
    is_graph = len(subjects) < len(body) or any(cells[2] in subjects for cells in body)
    if headings[1] not in ("relation", "relationship") or has_relation_column(body):
        return FirstRow.FACT
    if any(map(is_relation_phrase, table[0][2:])):
        return FirstRow.HEADER
    has_three_columns = all(heading in ("", *schemas.WEIGHT_HEADINGS) for heading in headings[3:])
    return FirstRow.FACT if has_three_columns and (is_graph or headings[1] == "relation") else FirstRow.AMBIGUOUS


def _resembles_edge_list(table: Rows, headings: list[str]) -> bool:
    """Whether a header starts with the two ends of an edge, or has a column of relation names."""
    for schema in schemas.EDGE_LIST_SCHEMAS:
        if schemas.find_columns(headings[:1], schema.subject) and schemas.find_columns(headings[1:], schema.object):
            return True
    for column in (group[0] for group in schemas.find_columns(headings, schemas.EXPLICIT_RELATION_HEADINGS)):
        values = _get_values(table[1:SAMPLE_ROW_COUNT], column)
        if column == 0 or headings[column] != "relationship" or has_relation_column([["x", cell] for cell in values]):
            return len(headings) > 2
    return False


def _is_header_row(rows: Rows, index: int, columns: dict[str, int]) -> bool:
    """Whether a table whose columns were given by number has known headings in row `index`."""
    layout = find_named_layout(rows[index : index + SAMPLE_ROW_COUNT])
    relation_heading = normalize_heading(_get_values([rows[index]], columns.get("relation", 0))[0])
    return (layout is not None and layout.header_index == 0) or relation_heading in schemas.EXPLICIT_RELATION_HEADINGS


def _find_header_with_names(rows: Rows, names: dict[str, str], default_index: int) -> int:
    for index in (*range(default_index, min(len(rows), HEADER_SEARCH_ROWS)), *range(default_index)):
        if all(_find_heading(rows[index], name) >= 0 for name in names.values()):
            return index
    header = rows[default_index]
    role, name = next((role, name) for role, name in names.items() if _find_heading(header, name) < 0)
    raise InputError(
        f"--fact-column {role}={name} matches no column. The first row is {format_value(' | '.join(header), 300)}. "
        f"Pass one of these headings, or a column number from 1 to {len(header)}."
    )


def _find_heading(header: list[str], name: str) -> int:
    """Return the index of the heading that equals `name`, exactly or else after normalization, or -1."""
    if name in header:
        return header.index(name)
    headings, key = list(map(normalize_heading, header)), normalize_heading(name)
    return headings.index(key) if key and key in headings else -1


def _create_column_error(header: list[str], cause: str) -> InputError:
    return InputError(
        f"the header {format_value(' | '.join(header), 300)} {cause}. Name the columns with --fact-column subject=NAME "
        "--fact-column relation=NAME --fact-column object=NAME, or only the subject if each other column is a relation."
    )
