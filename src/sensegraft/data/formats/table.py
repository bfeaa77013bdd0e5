"""Delimited text and workbooks."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sensegraft.data.columns import ColumnMap, create_missing_column_error, is_header
from sensegraft.data.documents import Document
from sensegraft.data.records import Record
from sensegraft.errors import InputError, format_value
from sensegraft.io.tables import HEADER_SEARCH_ROWS, Table, choose_sheet, read_tables

MMLU_HEADER = ["question", "A", "B", "C", "D", "answer"]


def read_table_records(document: Document, column_map: ColumnMap, encoding: str | None) -> Iterator[Record]:
    tables = read_tables(document.name.name, document.data, document.sheet, encoding)
    candidates = [table for table in tables if _find_header(table, column_map)]
    table = choose_sheet(document.name.name, tables, candidates)
    if not table.rows:
        return
    header, first_row_index = _find_header(table, column_map) or _find_widest_row(table)
    names = _make_names_unique(header)
    location = document.location if table.sheet is None else f"{document.location}#{table.sheet}"
    for number, cells in table.rows[first_row_index:]:
        if any(extra_cells := cells[len(header) :]):
            raise InputError(
                f"row {number} has more cells than the header, such as {format_value(max(extra_cells))}. "
                "Put quotes around a cell that holds the separator, or give the column a heading."
            )
        if cells != header:
            padded = zip(names, [*cells, *[""] * (len(names) - len(cells))], header, strict=False)
            values = {name: cell for name, cell, heading in padded if heading or cell}
            yield Record(f"{location}, row {number}", values, is_short=len(cells) < len(header))


def _find_header(table: Table, column_map: ColumnMap) -> tuple[list[str], int] | None:
    """Return the headings and the index of the first data row."""
    rows = [cells for _, cells in table.rows]
    title_count = next((index for index, cells in enumerate(rows) if sum(map(bool, cells)) > 1), 0)
    if "question" not in column_map and _is_headerless_mmlu(rows[title_count:]):
        return MMLU_HEADER, title_count
    for index, cells in enumerate(rows[:HEADER_SEARCH_ROWS]):
        if is_header(cells, column_map):
            return cells, index + 1
    return None


def _is_headerless_mmlu(rows: Sequence[list[str]]) -> bool:
    """Return whether each row is a question, four options and a letter, and does not start with an ID or a passage."""
    width = len(MMLU_HEADER)
    return (
        all(
            len(cells) >= width and cells[width - 1].upper() in MMLU_HEADER[1:-1] and not any(cells[width:])
            for cells in rows
        )
        and any(" " in cells[0] for cells in rows)
        and not is_header(rows[0][:2], {})
        and sum(cells[1].endswith(("?", ":", "_")) for cells in rows) * 2 < len(rows)
    )


def _find_widest_row(table: Table) -> tuple[list[str], int]:
    """Return the most probable header and the next row's index, so that an error can list the columns."""
    widths = [sum(map(bool, cells)) for _, cells in table.rows[:HEADER_SEARCH_ROWS]]
    index = widths.index(max(widths))
    if all(cells == table.rows[index][1] for _, cells in table.rows[index:]):
        raise create_missing_column_error("question", table.rows[index][1])
    return table.rows[index][1], index + 1


def _make_names_unique(header: list[str]) -> list[str]:
    """Append apostrophes, which heading normalization ignores, to each repeated heading."""
    counts: Counter[str] = Counter()
    names: dict[str, None] = {}
    for number, heading in enumerate(header, 1):
        heading = heading or f"column {number}"
        while (name := heading + "'" * counts[heading]) in names:
            counts[heading] += 1
        names[name] = None
    return list(names)
