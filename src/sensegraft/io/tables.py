"""Delimited text and workbooks as numbered rows of text cells."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sensegraft.errors import InputError
from sensegraft.io.cells import escape_formula, format_cell, normalize_heading, unescape_formula
from sensegraft.io.delimited import parse_delimited_text
from sensegraft.io.streams import decode_text, get_file_format
from sensegraft.io.table_limits import MAX_CELL_COUNT, MAX_COLUMN_COUNT, check_table_size
from sensegraft.io.workbooks import read_workbook

__all__ = [
    "HEADER_SEARCH_ROWS",
    "MAX_CELL_COUNT",
    "MAX_COLUMN_COUNT",
    "WORKBOOKS",
    "Row",
    "Table",
    "check_table_size",
    "choose_sheet",
    "escape_formula",
    "format_cell",
    "normalize_heading",
    "parse_table",
    "read_tables",
    "unescape_formula",
]

WORKBOOKS = (".xlsx", ".xlsm", ".xls")
HEADER_SEARCH_ROWS = 30

Row = tuple[int, list[str]]


@dataclass(frozen=True)
class Table:
    """A sheet or a delimited file.

    Attributes:
        sheet: The sheet's name, or None for a delimited file.
        rows: The 1-based row number and the cells of each non-empty row. Leading empty columns are removed.
    """

    sheet: str | None
    rows: list[Row]


def parse_table(text: str) -> Table:
    """Parse delimited text. The delimiter is detected."""
    return Table(None, _trim_rows(enumerate(parse_delimited_text(text), 1)))


def read_tables(name: str, data: bytes, sheet: str | None = None, encoding: str | None = None) -> list[Table]:
    """Parse a delimited file or a workbook.

    Args:
        name: The file name. An extension in WORKBOOKS selects the workbook reader.
        data: The decompressed content of the file.
        sheet: The workbook sheet to read, which may be hidden. With None, all visible sheets are read.
        encoding: The encoding of a delimited file. With None, it is detected.

    Returns:
        The non-empty tables, or one empty table if there are none.
    """
    if get_file_format(name) not in WORKBOOKS:
        return [parse_table(decode_text(data, encoding))]
    sheets = read_workbook(data, sheet)
    return [Table(title, _trim_rows(rows.items())) for title, rows in sheets.items() if rows] or [Table(None, [])]


def choose_sheet(name: str, tables: list[Table], matching_tables: list[Table]) -> Table:
    """Return the only table, or else the only matching table. Otherwise raise InputError.

    Args:
        name: The file name, for the error message.
        tables: The result of `read_tables`.
        matching_tables: The subset of `tables` that has the header that the caller expects.
    """
    for candidates in (tables, matching_tables):
        if len(candidates) == 1:
            return candidates[0]
    sheet_names = ", ".join(str(table.sheet) for table in tables)
    largest_table = max(matching_tables or tables, key=lambda table: len(table.rows))
    example = f'"{Path(name).name}#{largest_table.sheet}"'
    raise InputError(f"which sheet is meant? The sheets are: {sheet_names}. Name one, as in {example}")


def _trim_rows(all_rows: Iterable[Row]) -> list[Row]:
    """Remove empty rows and leading empty columns."""
    rows = [row for row in all_rows if any(row[1])]
    if any(cells[0] for _, cells in rows):
        return rows
    first_index = min((next(index for index, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    return [(row_number, cells[first_index:]) for row_number, cells in rows]
