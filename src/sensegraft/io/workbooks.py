"""Reading of Excel workbooks as the text that their cells display."""

import io
import warnings
import zipfile
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from sensegraft.errors import InputError, add_error_context
from sensegraft.io.cells import format_cell
from sensegraft.io.number_formats import NumberFormatter
from sensegraft.io.rich_text import BASELINE, SUBSCRIPT, SUPERSCRIPT, TextRun, join_text_runs
from sensegraft.io.streams import check_decompressed_size
from sensegraft.io.table_limits import check_column_count, check_table_size

SheetRows = dict[int, list[str]]  # by 1-based row number
MergedRange = tuple[int, int, int]  # first row number, last row number, first column number

_XLSX_ALIGNMENTS = {"superscript": SUPERSCRIPT, "subscript": SUBSCRIPT}
_XLS_ALIGNMENTS = {1: SUPERSCRIPT, 2: SUBSCRIPT}


@dataclass(frozen=True)
class _Sheet:
    """`iter_cells` yields (row number, column number, text), and appends the sheet's merged ranges to its argument."""

    name: str
    is_visible: bool
    iter_cells: Callable[[list[MergedRange]], Iterator[tuple[int, int, str]]]


def read_workbook(data: bytes, sheet_name: str | None = None) -> dict[str, SheetRows]:
    """Return the non-empty rows of each sheet, padded to the sheet's width.

    Args:
        data: The content of an .xlsx, .xlsm or .xls file. The content, not the extension, selects the parser.
        sheet_name: The only sheet to read, matched without regard to case. With None, all visible sheets are read.
    """
    with _translate_parser_errors():
        if not data:
            raise ValueError("the file is empty")
        sheets = _open_xlsx(data) if data.startswith(b"PK") else _open_xls(data)
        if not sheets:
            raise ValueError("it has no worksheet in a supported format")
        if sheet_name is not None:
            selected_sheets = [sheet for sheet in sheets if sheet.name.casefold() == sheet_name.casefold()]
            if not selected_sheets:
                sheet_names = ", ".join(sheet.name for sheet in sheets)
                raise InputError(f"there is no sheet {sheet_name!r}. The sheets are: {sheet_names}.")
            return {sheet.name: _read_rows(sheet) for sheet in selected_sheets}
        rows_by_sheet = {sheet.name: _read_rows(sheet) for sheet in sheets if sheet.is_visible}
    hidden_names = [sheet.name for sheet in sheets if not sheet.is_visible]
    if hidden_names and not any(rows_by_sheet.values()):
        raise InputError(
            f"the visible sheets are empty. The hidden sheets are: {', '.join(hidden_names)}. "
            f"To read one, append its name to the path, as in #{hidden_names[0]}"
        )
    return rows_by_sheet


@contextmanager
def _translate_parser_errors() -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # about features that saving would discard
            yield
    except (InputError, MemoryError, ImportError):
        raise
    except Exception as error:  # for a corrupt file, openpyxl and xlrd raise arbitrary built-in exceptions
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"this is not a readable workbook ({reason}). Save it again as .xlsx or CSV, without a password."
        ) from None


def _read_rows(sheet: _Sheet) -> SheetRows:
    rows: SheetRows = {}
    merged_ranges: list[MergedRange] = []
    column_count = 0
    with add_error_context(f"sheet {sheet.name!r}"):
        for row_number, column_number, text in sheet.iter_cells(merged_ranges):
            if not text:
                continue
            if column_number > column_count:
                column_count = column_number
                check_column_count(column_count, f"row {row_number}")
            cells = rows.setdefault(row_number, [])
            check_table_size(len(rows), column_count)
            cells += [""] * (column_number - len(cells))
            cells[column_number - 1] = text
    row_numbers = sorted(rows)
    rows = {number: rows[number] + [""] * (column_count - len(rows[number])) for number in row_numbers}
    # A cell merged across rows, such as their shared passage, is copied to each non-empty row.
    for first_row, last_row, column_number in merged_ranges:
        if first_row in rows and column_number <= column_count:
            for number in row_numbers[bisect_right(row_numbers, first_row) : bisect_right(row_numbers, last_row)]:
                rows[number][column_number - 1] = rows[first_row][column_number - 1]
    return rows


def _open_xlsx(data: bytes) -> list[_Sheet]:
    import openpyxl

    with zipfile.ZipFile(io.BytesIO(data)) as archive:  # zipfile never reads past a member's declared size
        check_decompressed_size(sum(member.file_size for member in archive.infolist()), "the workbook")
    workbook = openpyxl.load_workbook(io.BytesIO(data), read_only=True, keep_links=False, rich_text=True)
    formatter = NumberFormatter(uses_1904_epoch=workbook.epoch.year == 1904)
    return [
        _Sheet(sheet.title, sheet.sheet_state == "visible", partial(_iter_xlsx_cells, sheet, formatter))
        for sheet in workbook.worksheets
    ]


def _iter_xlsx_cells(
    sheet: Any, formatter: NumberFormatter, merged_ranges: list[MergedRange]
) -> Iterator[tuple[int, int, str]]:
    # openpyxl's public iterators create every empty cell, and omit merged ranges in read-only mode.
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.utils.escape import unescape
    from openpyxl.worksheet._reader import FORMULA_TAG, WorkSheetParser

    class CellParser(WorkSheetParser):
        def parse_cell(self, element: Any) -> dict[str, Any]:
            fields: dict[str, Any] = super().parse_cell(element)
            if fields["value"] is None and element.get("t") != "str" and (formula := element.findtext(FORMULA_TAG)):
                fields["value"] = f"={formula}"  # written by a program that does not calculate results
            return fields

    with sheet._get_source() as source:
        parser = CellParser(source, sheet._shared_strings, data_only=True, rich_text=True)
        for _, row in parser.parse():
            for fields in row:
                value = fields["value"]
                if isinstance(value, bool):
                    text = str(value).upper()
                elif isinstance(value, int | float):
                    cell = ReadOnlyCell(sheet, **fields)
                    text = formatter.format_number(value, cell.style_array.numFmtId, cell.number_format)
                elif isinstance(value, list):  # a CellRichText
                    text = unescape(join_text_runs(map(_get_xlsx_run, value))).strip()
                else:
                    text = unescape(format_cell(value)).strip()
                yield fields["row"], fields["column"], text
    if parser.merged_cells is not None:
        merged_ranges += [(cells.min_row, cells.max_row, cells.min_col) for cells in parser.merged_cells.mergeCell]


def _get_xlsx_run(block: Any) -> TextRun:
    if isinstance(block, str):
        return block, BASELINE
    return block.text, _XLSX_ALIGNMENTS.get(block.font.vertAlign, BASELINE)


def _open_xls(data: bytes) -> list[_Sheet]:
    import xlrd

    workbook = xlrd.open_workbook(file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO())
    formatter = NumberFormatter(uses_1904_epoch=workbook.datemode == 1)
    return [
        _Sheet(sheet.name, sheet.visibility == 0, partial(_iter_xls_cells, sheet, formatter))
        for sheet in workbook.sheets()
    ]


def _iter_xls_cells(
    sheet: Any, formatter: NumberFormatter, merged_ranges: list[MergedRange]
) -> Iterator[tuple[int, int, str]]:
    import xlrd

    for row_number, row in enumerate(sheet.get_rows(), 1):
        for column_number, cell in enumerate(row, 1):
            if cell.ctype == xlrd.XL_CELL_BOOLEAN:
                text = str(bool(cell.value)).upper()
            elif cell.ctype == xlrd.XL_CELL_ERROR:
                text = xlrd.error_text_from_code[cell.value]
            elif cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                format_id = sheet.book.xf_list[cell.xf_index].format_key
                text = formatter.format_number(cell.value, format_id, sheet.book.format_map[format_id].format_str or "")
            elif font_changes := sheet.rich_text_runlist_map.get((row_number - 1, column_number - 1)):
                text = join_text_runs(_iter_xls_runs(sheet.book, cell, font_changes)).strip()
            else:
                text = format_cell(cell.value)
            yield row_number, column_number, text
    merged_ranges += [(start + 1, stop, column_index + 1) for start, stop, column_index, _ in sheet.merged_cells]


def _iter_xls_runs(workbook: Any, cell: Any, font_changes: list[tuple[int, int]]) -> Iterator[TextRun]:
    """`font_changes` holds the offset, in UTF-16 code units, and the font index of each run."""
    data = cell.value.encode("utf-16-le")
    starts = [(0, workbook.xf_list[cell.xf_index].font_index), *font_changes]
    ends = [offset for offset, _ in font_changes] + [len(data) // 2]
    for (start, font_index), end in zip(starts, ends, strict=True):
        alignment = _XLS_ALIGNMENTS.get(workbook.font_list[font_index].escapement, BASELINE)
        yield data[2 * start : 2 * end].decode("utf-16-le"), alignment
