"""Superscripts and subscripts in workbook cells."""

import io
import zipfile

import openpyxl
import pytest
import xlwt
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont

from sensegraft.io.tables import read_tables


def write_xlsx(runs):
    """A run that starts with `^` is a superscript, and one that starts with `_` is a subscript."""
    alignments = {"^": "superscript", "_": "subscript"}
    workbook, stream = openpyxl.Workbook(), io.BytesIO()
    workbook.active["A1"] = CellRichText(
        [TextBlock(InlineFont(vertAlign=alignments[run[0]]), run[1:]) if run[0] in alignments else run for run in runs]
    )
    workbook.save(stream)
    return stream.getvalue()


def write_xlsx_with_shared_strings(runs):
    """Excel stores rich text in the shared string table, and openpyxl stores it in the cell."""
    stream = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(write_xlsx(runs))) as source, zipfile.ZipFile(stream, "w") as target:
        members = {name: source.read(name).decode() for name in source.namelist()}
        prefix, _, remainder = members["xl/worksheets/sheet1.xml"].partition('t="inlineStr"><is>')
        content, _, suffix = remainder.partition("</is>")
        members["xl/worksheets/sheet1.xml"] = f'{prefix}t="s"><v>0</v>{suffix}'
        namespace = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
        members["xl/sharedStrings.xml"] = f'<sst xmlns="{namespace}"><si>{content}</si></sst>'
        content_type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"
        members["[Content_Types].xml"] = members["[Content_Types].xml"].replace(
            "</Types>", f'<Override PartName="/xl/sharedStrings.xml" ContentType="{content_type}"/></Types>'
        )
        for name, text in members.items():
            target.writestr(name, text)
    return stream.getvalue()


def write_xls(runs):
    fonts = {"^": xlwt.easyfont("escapement superscript"), "_": xlwt.easyfont("escapement subscript")}
    workbook, stream = xlwt.Workbook(), io.BytesIO()
    segments = [(run[1:], fonts[run[0]]) if run[0] in fonts else (run, xlwt.Font()) for run in runs]
    workbook.add_sheet("Sheet").write_rich_text(0, 0, segments)
    workbook.save(stream)
    return stream.getvalue()


@pytest.mark.parametrize("write_workbook", [write_xlsx, write_xlsx_with_shared_strings, write_xls])
@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (["5 m", "^3", " of air"], "5 m^3 of air"),
        (["10", "^-", "^12"], "10^-12"),
        (["2", "^n+1"], "2^(n+1)"),
        (["^14", "C"], "^14C"),
        (["the 22", "^nd ", "day"], "the 22nd day"),
        (["e", "^st"], "e^st"),
        (["Acme", "^®"], "Acme®"),
        (["SO", "_4", "^2-"], "SO4^2-"),
        (["110", "_2"], "110_2"),
        (["log", "_3", "9"], "log_(3)9"),
        (["plain ", "text"], "plain text"),
    ],
)
def test_superscripts_and_subscripts(write_workbook, runs, expected):
    assert read_tables("a.xlsx", write_workbook(runs))[0].rows == [(1, [expected])]
