"""Deciding whether the first row of a table without known headings is a header or a fact.

A reading is chosen only if the table contradicts the other one. Otherwise the result is `AMBIGUOUS`.
"""

import re
from collections.abc import Sequence
from enum import Enum, auto

from sensegraft.io.tables import normalize_heading
from sensegraft.knowledge.fact_cells import WIDE_CELL_SEPARATOR
from sensegraft.knowledge.normalization import get_relation_key
from sensegraft.knowledge.relations import PHRASES
from sensegraft.knowledge.table_schemas import WIDE_SUBJECT_HEADINGS
from sensegraft.knowledge.word_forms import (
    is_adjective,
    is_common_phrase,
    is_predicate_of,
    is_proper_noun,
    is_relation_phrase,
)

SAMPLE_ROW_COUNT = 300
MIN_PREDICATE_FRACTION = 0.8  # many plural nouns are also verbs, so a majority is not enough
# This many triples nearly always repeat a subject or the first relation, or have a verb as a relation.
MIN_RECORD_COUNT = 8

_NUMBER = re.compile(r"\W*\d[\d\W]*(e[-+]?\d+)?", re.IGNORECASE)

Cells = list[str]


class FirstRow(Enum):
    HEADER = auto()
    FACT = auto()
    AMBIGUOUS = auto()


def classify_first_row(rows: Sequence[Cells], *, is_header_by_default: bool = False) -> FirstRow:
    """Classify `rows[0]` as the header of a wide table or as a triple.

    Args:
        rows: The table's rows. The first has at least two cells.
        is_header_by_default: Whether the first row is a header if nothing suggests otherwise, as in a DataFrame.
    """
    first_row = [*rows[0], "", ""][: max(len(rows[0]), 4)]
    body = [[*cells, *[""] * (len(first_row) - len(cells))] for cells in rows[1:SAMPLE_ROW_COUNT] if cells != rows[0]]
    first_heading = normalize_heading(first_row[0])
    if first_heading in ("", "subject"):
        is_fact = body and all(get_relation_key(cells[1]) in PHRASES for cells in (first_row, *body))
        return FirstRow.FACT if is_fact else FirstRow.HEADER
    if not body:
        is_title = all(cell.istitle() and is_common_phrase(cell) for cell in first_row[:3])
        if is_header_by_default:
            return FirstRow.HEADER
        return FirstRow.AMBIGUOUS if is_title and not _has_predicate(first_row) else FirstRow.FACT

    if all(map(is_relation_phrase, first_row[1:3])) and not any(is_relation_phrase(cells[1]) for cells in body):
        return FirstRow.HEADER  # a triple has one relation
    has_relation_heading = any(map(is_relation_phrase, first_row[2:])) and not has_relation_column(body)
    is_repeated = _is_repeated(rows[0], rows[1:])
    if not has_relation_heading and _is_fact(first_row, body, is_repeated):
        return FirstRow.FACT
    if has_relation_column(body) and (_fits_triple(first_row) or _has_predicate(first_row)):
        return FirstRow.AMBIGUOUS  # triples under unknown headings, or with a fourth column that is not a weight
    if first_heading in WIDE_SUBJECT_HEADINGS:
        return FirstRow.HEADER
    if is_repeated or _is_long_table(first_row, body):
        return FirstRow.AMBIGUOUS
    is_header = is_header_by_default or has_relation_heading or _is_header(first_row, body)
    return FirstRow.HEADER if is_header else FirstRow.AMBIGUOUS


def has_relation_column(rows: Sequence[Cells]) -> bool:
    """Whether the second cells of `rows` have the form of relation names."""
    rows = [cells for cells in rows if cells[1]]
    phrase_count = sum(is_relation_phrase(cells[1]) for cells in rows)
    return 2 * phrase_count > len(rows) or sum(map(_has_predicate, rows)) >= MIN_PREDICATE_FRACTION * max(len(rows), 1)


def _is_repeated(first_row: Cells, body: Sequence[Cells]) -> bool:
    """Whether the subject or the relation of `first_row` recurs in its column, which a heading would not."""
    subject, relation = first_row[0].casefold(), normalize_heading(first_row[1])
    rows = (cells for cells in body if len(cells) > 1 and cells != first_row)
    return any(cells[0].casefold() == subject or normalize_heading(cells[1]) == relation for cells in rows)


def _is_fact(first_row: Cells, body: list[Cells], is_repeated: bool) -> bool:
    if not _fits_triple(first_row):
        return is_repeated and has_relation_column(body)  # the parser then names the row with too many cells
    rows = [first_row, *body]
    if is_repeated:
        relations = [cells[1] for cells in rows]
        has_few_relations = 2 * len(set(relations)) <= len(rows) or 2 * relations.count(first_row[1]) > len(rows)
        return (
            has_few_relations
            or _has_predicate(first_row)
            or has_relation_column(body)
            or not _has_unique_subjects(rows)
        )
    if _has_case_contrast(first_row, body) or not all(map(_can_be_relation, (cells[1] for cells in rows))):
        return False
    has_predicates = 2 * sum(map(_has_predicate, body)) > len(body) or any(
        is_relation_phrase(cells[1]) for cells in body
    )
    has_value = _is_number(first_row[2]) or not all(map(is_common_phrase, first_row[:3]))
    return bool(first_row[3]) or (has_predicates and (_has_predicate(first_row) or has_value))


def _is_header(first_row: Cells, body: list[Cells]) -> bool:
    headings = [cell for cell in first_row if cell]
    numbers = list(filter(_is_number, headings))
    if any(cell and cell == cells[column] for cells in body for column, cell in enumerate(first_row)):
        return False
    if numbers:  # only a series of years
        return len(numbers) > 1 and all(map(str.isdigit, numbers)) and numbers == sorted(numbers)
    if 2 * sum(map(is_common_phrase, headings)) <= len(headings):
        return False
    if _resembles_values(first_row, body):
        return False
    if len(headings) > 3 or _has_case_contrast(first_row, body):
        return True
    values = [cells[1] for cells in body if cells[1]]
    if any(map(is_relation_phrase, values)):
        return False
    if is_common_phrase(first_row[1]) and 2 * sum(not _can_be_relation(value) for value in values) >= len(values):
        return True
    if len(headings) == 2:
        return _has_predicate(first_row)
    if not (all(map(is_common_phrase, headings)) and _has_unique_subjects(body)):
        return False
    if all(heading[0].isupper() for heading in headings):
        return len(body) > 1 and 2 * sum(map(_has_predicate, body)) < len(body)
    return len(body) >= MIN_RECORD_COUNT and 4 * sum(map(_has_predicate, body)) < len(body)


def _resembles_values(first_row: Cells, body: list[Cells]) -> bool:
    """Whether a cell of `first_row` is a proper noun above proper nouns, or an adjective above adjectives."""
    for column, cell in enumerate(first_row):
        values = [cells[column] for cells in body if cells[column]]
        for has_word_class in (is_proper_noun, is_adjective):
            if has_word_class(cell) and 2 * sum(map(has_word_class, values)) >= max(len(values), 1):
                return True
    return False


def _is_long_table(first_row: Cells, body: list[Cells]) -> bool:
    """Whether three columns combine repeated subjects with repeated second cells, as (entity, attribute, value) do."""
    pairs = {(cells[0], cells[1]) for cells in body}
    unique_counts = [len({pair[column] for pair in pairs}) for column in (0, 1)]
    return _fits_triple(first_row) and 2 * max(unique_counts) <= len(pairs)


def _has_case_contrast(first_row: Cells, body: list[Cells]) -> bool:
    """Whether the first row is capitalized throughout, above a second column that is not."""
    return all(cell[0].isupper() for cell in first_row if cell) and not any(cells[1][:1].isupper() for cells in body)


def _can_be_relation(cell: str) -> bool:
    """A number, a proper noun or a list cannot."""
    return is_relation_phrase(cell) or (is_common_phrase(cell) and not WIDE_CELL_SEPARATOR.search(cell))


def _fits_triple(cells: Cells) -> bool:
    return bool(cells[2]) and not any(cells[4:]) and (not cells[3] or _is_number(cells[3]))


def _has_predicate(cells: Cells) -> bool:
    return is_predicate_of(cells[1], cells[0]) and not WIDE_CELL_SEPARATOR.search(cells[1])


def _has_unique_subjects(rows: list[Cells]) -> bool:
    return len({cells[0].casefold() for cells in rows}) == len(rows)


def _is_number(cell: str) -> bool:
    return len(cell) < 40 and _NUMBER.fullmatch(cell) is not None
