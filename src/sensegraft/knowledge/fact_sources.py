"""Reading facts from a file of any supported format, a DataFrame, or tuples."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from sensegraft.errors import InputError, add_error_context, format_value
from sensegraft.io.streams import get_file_format, read_bytes
from sensegraft.io.tables import Row, Table, choose_sheet, format_cell, normalize_heading, read_tables
from sensegraft.knowledge.fact_tables import POSITIONAL_LAYOUT, convert_table, convert_triples
from sensegraft.knowledge.facts import FactColumns, StoredFact
from sensegraft.knowledge.graph import FactRow
from sensegraft.knowledge.header_detection import SAMPLE_ROW_COUNT
from sensegraft.knowledge.normalization import TOKEN
from sensegraft.knowledge.rdf import RDF_EXTENSIONS, read_rdf_facts
from sensegraft.knowledge.table_layouts import find_named_layout

FACT_SHEET_NAMES = ("facts", "knowledge", "triples")
UNSUPPORTED_FORMAT_REMEDIES = {
    **dict.fromkeys(
        (".parquet", ".feather", ".arrow", ".json", ".jsonl", ".ndjson"),
        "Save the table as CSV or TSV, or in Python read it into a DataFrame and pass that to Knowledge.load.",
    ),
    **dict.fromkeys((".rdf", ".owl", ".xml", ".jsonld", ".n3"), "Convert it to Turtle (.ttl) or N-Triples (.nt)."),
}


def read_fact_file(path: Path, sheet: str | None, columns: FactColumns | None, encoding: str | None) -> list[FactRow]:
    """Return the facts of a delimited file, a workbook or an RDF file."""
    file_format = get_file_format(path.name)
    if file_format in UNSUPPORTED_FORMAT_REMEDIES:
        raise InputError(
            f"{path}: facts cannot be read from a {file_format} file. {UNSUPPORTED_FORMAT_REMEDIES[file_format]}"
        )
    data = read_bytes(path)
    with add_error_context(path):
        if file_format in RDF_EXTENSIONS:
            return read_rdf_facts(path.name, data, encoding)
        tables = read_tables(path.name, data, sheet, encoding=encoding)
        table = choose_sheet(path.name, tables, [table for table in tables if _is_fact_sheet(table)])
        return convert_table(_remove_comments(table.rows), columns, path.name)


def convert_facts(source: Any, columns: FactColumns | None) -> list[FactRow]:
    """Return the facts of an iterable of tuples, or of a pandas or Polars DataFrame."""
    if hasattr(source, "columns"):
        return _convert_data_frame(source, columns)
    rows: list[Row] = []
    for row_number, fact in enumerate(source if isinstance(source, Iterable) else [source], 1):
        if isinstance(fact, StoredFact):
            fact = (fact.subject, fact.relation, fact.object, fact.weight)
        cells = list(map(format_cell, fact)) if isinstance(fact, tuple | list) else []
        if len(cells) not in (3, 4) or not all(map(TOKEN.search, cells[:3])):
            raise InputError(f"{format_value(fact)} is not a fact. Pass a list of (subject, relation, object) tuples.")
        rows.append((row_number, cells))
    return convert_triples(rows, POSITIONAL_LAYOUT)


def _convert_data_frame(frame: Any, columns: FactColumns | None) -> list[FactRow]:
    if hasattr(frame, "rows"):
        body = frame.rows()
    else:
        if any(frame.index.names) or frame.index.inferred_type == "string":
            frame = frame.reset_index(names=None if any(frame.index.names) else "subject", allow_duplicates=True)
        body = frame.astype(object).where(frame.notna(), None).to_dict("split")["data"]
    header = list(map(str, frame.columns))
    has_default_header = all(
        name in (str(index), f"column_{index}", f"column_{index + 1}") for index, name in enumerate(header)
    )
    has_header = not has_default_header or any(
        name in header for name in map(str, (columns or {}).values()) if "_" in name
    )
    table = [header] * has_header + [list(map(_format_frame_cell, row)) for row in body]
    rows = [(row_number, cells) for row_number, cells in enumerate(table, 1) if any(cells)]
    return convert_table(rows, columns, "DataFrame", is_header_by_default=has_header)


def _format_frame_cell(value: Any) -> str:
    if isinstance(value, list | tuple) or int(getattr(value, "ndim", 0)) > 0:
        return json.dumps(list(map(format_cell, value)))
    return format_cell(value)


def _remove_comments(rows: list[Row]) -> list[Row]:
    return [row for row in rows if not row[1][0].startswith("# ")]


def _is_fact_sheet(table: Table) -> bool:
    rows = [cells for _, cells in table.rows[:SAMPLE_ROW_COUNT]]
    has_relation_heading = bool(rows) and any(normalize_heading(cell) == "relation" for cell in rows[0])
    return has_relation_heading or normalize_heading(table.sheet) in FACT_SHEET_NAMES or bool(find_named_layout(rows))
