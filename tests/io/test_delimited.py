"""Delimiters, quoting, formula escapes and size limits of delimited text."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sensegraft import InputError
from sensegraft.io import table_limits
from sensegraft.io.tables import (
    MAX_COLUMN_COUNT,
    check_table_size,
    escape_formula,
    parse_table,
    read_tables,
    unescape_formula,
)

HEADER = ["passage", "question", "A", "B", "answer"]


def parse_cells(text):
    return [cells for _, cells in parse_table(text).rows]


def write_quoted(rows, delimiter=","):
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter).writerows(rows)
    return stream.getvalue()


def write_unquoted(rows, delimiter="\t"):
    return "".join(delimiter.join(cells) + "\n" for cells in rows)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.txt"])
@pytest.mark.parametrize("delimiter", ",;|\t")
def test_any_delimiter_is_read_under_any_extension(name, delimiter):
    rows = [HEADER, ['She said, "no";\nhe left.', "Who left, and why?", "he|him", "she", "A"]]
    (table,) = read_tables(name, write_quoted(rows, delimiter).encode())
    assert table.rows == list(enumerate(rows, 1))


@pytest.mark.parametrize(
    "rows",
    [
        [HEADER, ["Text.", "1?", "a", "b", "A"], ['"', "2?", "a", "b", "B"], ['"', "3?", "a", "b", "A"]],
        [HEADER, ["p", "1?", '"', "b", "A"], ["p", "2?", "a", "b", "B"], ["p", "3?", "a", '"', "A"]],
        [HEADER, ["p", "1?", '"open', "b", "A"], ["p", "2?", '12"', "b", "B"]],
        [HEADER, ["p", "1?", '"', "b"], ["p", "2?", '"', "b"]],
        [HEADER, ['"', '"', "a", "b", "A"]],
        [HEADER, ["p", "1?", '"', "b", "A"]],
        [["inch", "has symbol", '"'], ['"', "is a", "quotation mark"]],
    ],
    ids=["ditto", "options", "inches", "short-rows", "same-row", "unclosed", "headerless"],
)
def test_literal_quotes_in_tsv_do_not_merge_rows_or_cells(rows):
    assert parse_cells(write_unquoted(rows)) == rows


@pytest.mark.parametrize("column_index", range(len(HEADER)))
@pytest.mark.parametrize("cell", ["one\ntwo", "if x:\n\treturn 1", "a\tb", '"', 'say "hi"\n\n"bye"'])
def test_tsv_quoted_by_a_spreadsheet_is_unquoted(cell, column_index):
    cells = ["p", "q?", "a", "b", "A"]
    cells[column_index] = cell
    assert parse_cells(write_quoted([HEADER, cells, cells], "\t")) == [HEADER, cells, cells]


def test_ditto_marks_in_csv_are_refused_by_row():
    rows = [HEADER, ["Text.", "1?", "a", "b", "A"], ['"', "2?", "a", "b", "B"], ['"', "3?", "a", "b", "A"]]
    with pytest.raises(InputError, match="row 3 has a stray"):
        parse_table(write_unquoted(rows, ","))


def test_a_csv_cell_may_have_lines_with_as_many_commas_as_a_row():
    rows = [HEADER, ["One, two, three, four, five.\nSix.", "q?", ",", ";", "A"]]
    assert parse_cells(write_quoted(rows)) == rows


def test_a_long_cell_does_not_change_the_process_wide_field_limit():
    original_limit = csv.field_size_limit()
    rows = [HEADER, ["x" * (original_limit + 1), "q?", "a", "b", "A"]]
    assert parse_cells(write_quoted(rows)) == rows
    with pytest.raises(InputError, match="unclosed"):
        parse_table(write_quoted(rows * 9) + '"')
    assert csv.field_size_limit() == original_limit


@pytest.mark.parametrize("cell", ["-$8", "+2", "=SUM(A1)", "@home", "-1 + 2 = ?", "＝1", "-Tom's debt", "='a'"])
def test_an_escaped_formula_is_read_back_unchanged(cell):
    assert escape_formula(cell) == f"'{cell}"
    assert parse_cells(write_quoted([HEADER, [escape_formula(cell)] * 5]))[1] == [cell] * 5


@pytest.mark.parametrize("cell", ["-7", "-0.5", "'tis", "'-7", "'+'", "'-ing' endings", "'='"])
def test_other_cells_are_neither_escaped_nor_unescaped(cell):
    assert escape_formula(cell) == cell
    assert parse_cells(write_quoted([HEADER, ["p", "q?", cell, "b", "A"]]))[1][2] == cell


@given(st.text("'-+=x5( ", max_size=7).map(str.strip))
@settings(max_examples=500)
def test_any_cell_is_read_back_unchanged_and_is_no_formula(cell):
    escaped = escape_formula(cell)
    assert unescape_formula(escaped) == cell
    assert not escaped.startswith(("=", "+", "-")) or escaped[1:].isdigit()


def test_the_column_limit_counts_up_to_the_last_value():
    assert len(parse_cells(write_quoted([["x"] * MAX_COLUMN_COUNT]))[0]) == MAX_COLUMN_COUNT
    assert parse_cells(write_quoted([HEADER + [""] * MAX_COLUMN_COUNT])) == [HEADER]
    with pytest.raises(InputError, match="row 1 has 1,001 columns; the limit is 1,000"):
        parse_table(write_quoted([["x"] * (MAX_COLUMN_COUNT + 1)]))


def test_the_cell_limit_ignores_delimiters_in_quotes(monkeypatch):
    monkeypatch.setattr(table_limits, "MAX_CELL_COUNT", 10)
    rows = [HEADER, ["a, b, c,\nd", "q?", "a", "b", "A"]]
    assert parse_cells(write_quoted(rows)) == rows
    with pytest.raises(InputError, match="15 cells; the limit is 10"):
        parse_table(write_quoted([*rows, rows[1]]))


def test_five_million_weighted_triples_are_within_the_limits():
    check_table_size(5_000_001, 4)
    with pytest.raises(InputError, match="50,000,000 cells"):
        check_table_size(5_000_000, 10)
