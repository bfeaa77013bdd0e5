"""Parsing of CSV, TSV and other delimited text."""

import csv
import io
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sensegraft.errors import InputError
from sensegraft.io.cells import unescape_formula
from sensegraft.io.table_limits import MAX_COLUMN_COUNT, check_cell_count, check_column_count

DELIMITERS = ",;\t|"
_SAMPLE_CHARACTER_COUNT = 100_000
_SAMPLE_LINE_COUNT = 60
_MIN_ROW_WIDTH = 3  # a triple, or a question with two options
_QUOTED_TEXT = re.compile(r'"[^"]*"')
_LONG_TOKEN = re.compile(rf"""[^\s{DELIMITERS}"']{{200,}}""")
_FIELD_SIZE_LOCK = threading.Lock()


class _QuotingError(InputError):
    def __init__(self, row_number: int) -> None:
        super().__init__(
            f"row {row_number} has a stray or unclosed quotation mark. "
            'Put the whole cell in quotes, and write each quote inside it twice ("").'
        )


def parse_delimited_text(text: str) -> list[list[str]]:
    """Return the stripped cells of each row, including empty rows. The delimiter is one of DELIMITERS."""
    text = text.replace("\0", "")  # fixed-width exports pad with NUL
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    delimiter = _detect_delimiter(text)
    unquoted_text = _QUOTED_TEXT.sub("", text)
    check_cell_count(unquoted_text.count(delimiter) + unquoted_text.count("\n"))
    del unquoted_text
    with _raise_field_size_limit(len(text)):
        try:
            rows = _parse_rows(text, delimiter, is_quoted=True)
        except _QuotingError:
            if delimiter != "\t":
                raise
            # A spreadsheet quotes TSV cells. In the native facts format and in typed TSV, a quote is literal.
            rows = _parse_rows(text, delimiter, is_quoted=False)
    for cells in rows:
        cells[:] = [unescape_formula(cell) if "'" in cell else cell for cell in map(str.strip, cells)]
    return rows


def _detect_delimiter(text: str) -> str:
    import clevercsv

    lines = text[:_SAMPLE_CHARACTER_COUNT].split("\n")[:_SAMPLE_LINE_COUNT]
    lines = [line for line in lines if line.strip() and not line.startswith("# ")]
    # The native facts file has no quoting, so the commas in its cells can outnumber its tabs.
    if all(line.count("\t") >= _MIN_ROW_WIDTH - 1 for line in lines):
        return "\t"
    sample = _LONG_TOKEN.sub("token", "\n".join(lines))  # CleverCSV's time is quadratic in the length of a token
    dialect = clevercsv.Detector().detect(sample, delimiters=DELIMITERS)
    return dialect.delimiter if dialect and dialect.delimiter else "\t"


@contextmanager
def _raise_field_size_limit(character_count: int) -> Iterator[None]:
    """Allow fields of `character_count` characters. The csv module's limit is process-wide, so it is restored."""
    with _FIELD_SIZE_LOCK:
        original_limit = csv.field_size_limit()
        csv.field_size_limit(max(original_limit, min(character_count, 2**31 - 1)))
        try:
            yield
        finally:
            csv.field_size_limit(original_limit)


def _parse_rows(text: str, delimiter: str, *, is_quoted: bool) -> list[list[str]]:
    source_lines: list[str] = []  # of the row that is being parsed

    def iter_lines() -> Iterator[str]:
        for line in io.StringIO(text):
            source_lines.append(line)
            yield line

    reader = csv.reader(
        iter_lines(),
        delimiter=delimiter,
        quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    rows: list[list[str]] = []
    table_width = _MIN_ROW_WIDTH
    try:
        for cells in reader:
            if is_quoted and '"' in source_lines[0] and _has_merged_cells(cells, source_lines, delimiter, table_width):
                raise _QuotingError(len(rows) + 1)
            if len(cells) > MAX_COLUMN_COUNT:  # a spreadsheet also exports columns that only have formatting
                while cells and not cells[-1].strip():
                    cells.pop()
                check_column_count(len(cells), f"row {len(rows) + 1}")
            if len(cells) >= _MIN_ROW_WIDTH:
                table_width = len(cells)
            rows.append(cells)
            source_lines.clear()
    except csv.Error:
        raise _QuotingError(len(rows) + 1) from None
    return rows


def _has_merged_cells(cells: list[str], source_lines: list[str], delimiter: str, table_width: int) -> bool:
    """Return whether two literal quotes, such as ditto marks, were parsed as the ends of one quoted cell.

    Args:
        cells: A row as parsed with quoting.
        source_lines: The lines from which the row was parsed.
        delimiter: The cell delimiter.
        table_width: The cell count of the preceding row.
    """
    first_width, last_width = (source_lines[index].count(delimiter) + 1 for index in (0, -1))
    if len(source_lines) == 1:
        return delimiter == "\t" and len(cells) < first_width == table_width
    # Each end of the row is a complete row by itself, which may omit one trailing cell.
    are_complete_rows = min(first_width, last_width) >= max(table_width - 1, _MIN_ROW_WIDTH)
    if delimiter == "\t":
        return are_complete_rows
    # Commas are common in text, so the opening quote must also be a cell by itself.
    return are_complete_rows and any(cell.startswith(delimiter) and "\n" in cell for cell in cells)
