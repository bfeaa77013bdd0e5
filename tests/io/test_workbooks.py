"""Workbook cells as displayed, sheet selection, and size limits."""

import decimal
import io
import zipfile
from datetime import date, datetime, time

import openpyxl
import pytest
import xlwt
from openpyxl.utils.datetime import MAC_EPOCH

from sensegraft import InputError
from sensegraft.io import streams, table_limits
from sensegraft.io.tables import Table, read_tables

DISPLAYED_VALUES = [
    (0.125, "0.0%", "12.5%"),
    (1200, '"$"#,##0.00', "$1,200.00"),
    (8, "[$£-809]#,##0.00", "£8.00"),
    (8, "#,##0.00\\ [$€-407]", "8.00 €"),
    (8, '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\)', "$8.00"),
    (-8, "0.00_);[Red](0.00)", "(8.00)"),
    (2.5, "0", "3"),
    (1.75, "# ?/?", "1 3/4"),
    (42, "0000", "0042"),
    (12345, "0.00E+00", "1.23E+04"),
    (-2.5, 'General" cm"', "-2.5 cm"),
    (0.1 + 0.2, "General", "0.3"),
    (123456789012, "General", "123456789012"),
    (9, ";;;", "9"),
    (1e10, "d mmmm", "10000000000"),
    (date(2023, 7, 4), "mmmm", "July"),
    (date(2023, 7, 4), "dd/mm/yyyy", "04/07/2023"),
    (time(14, 5), "h:mm AM/PM", "2:05 PM"),
    (True, "General", "TRUE"),
    ("007", "0.00", "007"),
]


def save_workbook(workbook):
    stream = io.BytesIO()
    workbook.save(stream)
    return stream.getvalue()


def write_xlsx(sheets, hidden_names=(), merged_range=None):
    """`sheets` maps a name to rows of (value, format code) pairs or values. `merged_range` is as xlwt's."""
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden_names else "visible"
        for row_index, column_index, value, format_code in iter_cells(rows):
            sheet.cell(row_index + 1, column_index + 1, value).number_format = format_code
        if merged_range:
            first_row, last_row, first_column, last_column = (index + 1 for index in merged_range)
            sheet.merge_cells(None, first_row, first_column, last_row, last_column)
    return save_workbook(workbook)


def write_xls(sheets, hidden_names=(), merged_range=None):
    workbook = xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = workbook.add_sheet(name)
        sheet.visibility = int(name in hidden_names)
        for row_index, column_index, value, format_code in iter_cells(rows):
            sheet.write(row_index, column_index, value, xlwt.easyxf(num_format_str=format_code))
        if merged_range:
            sheet.merge(*merged_range)
    return save_workbook(workbook)


def iter_cells(rows):
    for row_index, cells in enumerate(rows):
        for column_index, cell in enumerate(cells):
            if cell is not None:
                yield row_index, column_index, *(cell if isinstance(cell, tuple) else (cell, "General"))


def replace_sheet_xml(data, old, new):
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as target:
        assert old in source.read("xl/worksheets/sheet1.xml")
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new))
    return stream.getvalue()


def read_cells(data):
    return [cells for _, cells in read_tables("a.xlsx", data)[0].rows]


@pytest.fixture(params=[write_xlsx, write_xls])
def write_workbook(request):
    return request.param


@pytest.mark.parametrize(("value", "format_code", "expected"), DISPLAYED_VALUES)
def test_a_cell_is_read_as_displayed(write_workbook, value, format_code, expected):
    assert read_cells(write_workbook({"Quiz": [[(value, format_code)]]})) == [[expected]]


def test_regional_date_formats_are_read_as_iso_8601():
    rows = [[(date(2023, 7, 4), "mm-dd-yy"), (datetime(2023, 7, 4, 9, 30), "m/d/yy h:mm")]]
    assert read_cells(write_xlsx({"Quiz": rows})) == [["2023-07-04", "2023-07-04 09:30"]]


def test_dates_may_count_from_1904():
    workbook = openpyxl.Workbook()
    workbook.epoch = MAC_EPOCH
    workbook.active.append([date(2023, 7, 4)])
    assert read_cells(save_workbook(workbook)) == [["2023-07-04"]]


def test_formatting_does_not_change_the_decimal_context():
    with decimal.localcontext(prec=7, rounding=decimal.ROUND_DOWN):
        assert read_cells(write_xlsx({"Quiz": [[(1234567.895, "#,##0.0")]]})) == [["1,234,567.9"]]
        assert (decimal.getcontext().prec, decimal.getcontext().rounding) == (7, decimal.ROUND_DOWN)


def test_error_cells_are_read_as_displayed():
    assert read_cells(write_xlsx({"Quiz": [["#N/A", "#REF!"]]})) == [["#N/A", "#REF!"]]
    workbook = xlwt.Workbook()
    workbook.add_sheet("Quiz").row(0).set_cell_error(0, "#REF!")
    assert read_cells(save_workbook(workbook)) == [["#REF!"]]


@pytest.mark.parametrize(
    ("cell_xml", "expected"),
    [
        (b'<c r="B1"><f>2+2</f><v>4</v></c>', ["x", "4"]),
        (b'<c r="B1"><f>2+2</f><v/></c>', ["x", "=2+2"]),
        (b'<c r="B1" t="str"><f>""</f><v/></c>', ["x"]),
        (b'<c r="B1" t="inlineStr"><is><t>a_x000D_\nb</t></is></c>', ["x", "a\r\nb"]),
    ],
    ids=["formula", "uncalculated-formula", "empty-result", "escaped-character"],
)
def test_stored_cell_representations(cell_xml, expected):
    assert read_cells(replace_sheet_xml(write_xlsx({"Quiz": [["x"]]}), b"</row>", cell_xml + b"</row>")) == [expected]


def test_a_merged_cell_is_copied_to_each_non_empty_row(write_workbook):
    rows = [[], [None, "passage", "q1"], [None, None, "q2"], [], [None, None, "q3"]]
    (table,) = read_tables("a.xls", write_workbook({"Quiz": rows}, merged_range=(1, 3, 1, 1)))
    assert table.rows == [(2, ["passage", "q1"]), (3, ["passage", "q2"]), (5, ["", "q3"])]


def test_a_hidden_sheet_is_read_only_by_name(write_workbook):
    data = write_workbook({"Quiz": [["new"]], "Draft": [["old"]]}, hidden_names=["Draft"])
    assert read_tables("a.xlsx", data) == [Table("Quiz", [(1, ["new"])])]
    assert read_tables("a.xlsx", data, "draft") == [Table("Draft", [(1, ["old"])])]
    with pytest.raises(InputError, match="The hidden sheets are: Draft"):
        read_tables("a.xlsx", write_workbook({"Quiz": [], "Draft": [["old"]]}, hidden_names=["Draft"]))


def test_distant_cells_and_ranges_create_no_empty_cells():
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["B1048576"] = "first", "last"
    workbook.active["XFD1048576"].number_format = "0%"
    merged_xml = b'</sheetData><mergeCells><mergeCell ref="C1:XFD1048576"/></mergeCells>'
    (table,) = read_tables("a.xlsx", replace_sheet_xml(save_workbook(workbook), b"</sheetData>", merged_xml))
    assert table.rows == [(1, ["first", ""]), (1048576, ["", "last"])]


def test_a_value_beyond_the_column_limit_is_refused_by_row():
    workbook = openpyxl.Workbook()
    workbook.active["XFD900000"] = "x"
    with pytest.raises(InputError, match="sheet 'Sheet': row 900000 has 16,384 columns"):
        read_tables("a.xlsx", save_workbook(workbook))


def test_the_cell_limit_applies_only_to_the_selected_sheet(write_workbook, monkeypatch):
    monkeypatch.setattr(table_limits, "MAX_CELL_COUNT", 4)
    data = write_workbook({"Small": [["a", "b"]] * 2, "Large": [["a", "b"]] * 3})
    assert len(read_tables("a.xlsx", data, "Small")[0].rows) == 2
    with pytest.raises(InputError, match=r"'Large'.*6 cells; the limit is 4"):
        read_tables("a.xlsx", data)


def test_the_decompressed_size_is_limited(monkeypatch):
    monkeypatch.setattr(streams, "MAX_DECOMPRESSED_BYTES", 100_000)
    data = replace_sheet_xml(write_xlsx({"Quiz": [["x"]]}), b"</row>", b"</row>" + b" " * 100_000)
    assert len(data) < 10_000
    with pytest.raises(InputError, match="the workbook decompresses to more than"):
        read_tables("a.xlsx", data)


def test_an_empty_file_is_refused_as_empty():
    with pytest.raises(InputError, match="the file is empty"):
        read_tables("a.xlsx", b"")


@pytest.mark.parametrize("kept_fraction", [0, 0.01, 0.3])
def test_a_truncated_workbook_is_refused(write_workbook, kept_fraction):
    data = write_workbook({"Quiz": [["x"]]})
    with pytest.raises(InputError, match="not a readable workbook"):
        read_tables("a.xlsx", data[: int(len(data) * kept_fraction)])
