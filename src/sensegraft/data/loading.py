"""`load_questions`: from a file, directory, archive, benchmark or Python object to questions."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from sensegraft.data.benchmarks import find_benchmark, reject_unknown_benchmark
from sensegraft.data.cells import convert_to_builtin, is_narrow_float, widen_polars_floats
from sensegraft.data.columns import ColumnMap
from sensegraft.data.dataset_adapters import adapt_records, flatten_question_field
from sensegraft.data.documents import Document, read_documents
from sensegraft.data.formats import read_records
from sensegraft.data.question import Question
from sensegraft.data.question_parser import parse_questions
from sensegraft.data.records import Record, flatten_record
from sensegraft.enums import KeyStyle
from sensegraft.errors import InputError, add_error_context, format_value
from sensegraft.io.paths import StrPath, split_source_part

QuestionSource = StrPath | Question | Mapping[str, Any] | Iterable[Any]

# The shard names of `datasets`, Spark, PyArrow and Polars.
_SHARD_SUFFIX = re.compile(r"(\d+-of-\d+[^/]*|\bpart[-.]\d+[^/]*|(?<![^/])\d+)\.parquet$")


@dataclass(frozen=True)
class _LoadOptions:
    column_map: ColumnMap
    key_style: KeyStyle | None
    encoding: str | None


def load_questions(
    source: QuestionSource,
    *,
    columns: ColumnMap | None = None,
    keys: KeyStyle | str | None = None,
    encoding: str | None = None,
) -> list[Question]:
    """Load multiple-choice questions. docs/questions.md describes the formats.

    Args:
        source: A path, a benchmark name such as `dream:dev`, a `Question`, a dict, a pandas or Polars DataFrame, a
            `datasets.Dataset`, or an iterable of these. `PATH#PART` selects a sheet of a workbook, or a split,
            subdirectory or file of a directory or archive.
        columns: The column name for a role whose heading is not recognized. The roles are `passage`, `question`,
            `options`, `distractors`, `answer` and `id`. `options` and `distractors` accept several names. An empty
            name or None means that no column has the role.
        keys: How answer keys are written: `text`, `letter`, `from-0` or `from-1`. By default, the style that
            matches every row of a file.
        encoding: The Python codec name for CSV, TSV, Aiken and GIFT files. By default it is detected. JSON is always
            UTF-8, and XML declares its encoding.

    Returns:
        The questions in source order. A question without an answer key has `answer=None`.

    Raises:
        InputError: The source is unreadable, ambiguous or too large, or has an item that is not a single-answer
            multiple-choice question. The message names the file and row, the cause and the remedy.
    """
    if keys is not None and keys not in list(KeyStyle):
        raise InputError(f"keys is one of {', '.join(KeyStyle)}, not {format_value(keys)}.")
    return list(_load_source(source, _LoadOptions(columns or {}, KeyStyle(keys) if keys else None, encoding)))


def _load_source(source: Any, options: _LoadOptions) -> Iterator[Question]:
    if isinstance(source, Question):
        yield source
    elif isinstance(source, str | os.PathLike):
        yield from _load_path(source, options)
    elif isinstance(source, Iterable):
        numbered_items = enumerate(_iter_items(source), 1)
        for is_mapping, items in groupby(numbered_items, key=lambda item: isinstance(item[1], Mapping)):
            if is_mapping:
                rows = (Record(f"row {number}", convert_to_builtin(row)) for number, row in items)
                records = [flatten_question_field(record) for row in rows for record in flatten_record(row)]
                yield from parse_questions(
                    records, source=None, column_map=options.column_map, key_style=options.key_style
                )
            else:
                for _, item in items:
                    yield from _load_source(item, options)
    else:
        raise InputError(f"{format_value(source)} is not a question. Give a path, Questions, dicts or a table.")


def _iter_items(source: Any) -> Iterable[Any]:
    if isinstance(source, Mapping):
        if any(hasattr(value, "column_names") for value in source.values()):
            raise InputError(f"This holds the splits {', '.join(source)}. Pass one of them.")
        return [source]
    if hasattr(source, "iter_rows"):  # Polars
        return widen_polars_floats(source).iter_rows(named=True)
    if not hasattr(source, "iloc"):
        return source
    rows = source.to_dict("records")
    for name, column in source.items():
        if is_narrow_float(array := column.to_numpy()):
            for row, value in zip(rows, convert_to_builtin(array), strict=True):
                row[name] = value
    return rows


def _load_path(source: StrPath, options: _LoadOptions) -> Iterator[Question]:
    name, question_count = os.fspath(source), 0
    for _, documents in groupby(read_documents(*_resolve_path(source)), key=_get_table_name):
        records = []
        for document in documents:
            with add_error_context(document.location):
                records += adapt_records(read_records(document, options.column_map, options.encoding), document)
        questions = parse_questions(
            records, source=Path(name).name, column_map=options.column_map, key_style=options.key_style
        )
        question_count += len(questions)
        yield from questions
    if not question_count:
        raise InputError(f"{name} holds no questions. Check the file.")


def _resolve_path(source: StrPath) -> tuple[Path, str | None]:
    """Return the local path and the part to read, downloading a benchmark if necessary."""
    name = os.fspath(source)
    path, part = split_source_part(name)
    benchmark = find_benchmark(name)
    if path.exists():
        if benchmark and isinstance(source, str):
            raise InputError(
                f"{name} is both a benchmark and a local path. Pass ./{name} for the local path, "
                "or rename it to use the benchmark."
            )
        return path, part
    if not benchmark:
        reject_unknown_benchmark(name)
        return path, part
    download, part = benchmark
    remedy = f"Download it elsewhere, and pass its path{f' with #{part}' if part else ''} instead of {name}."
    return download.fetch(remedy=remedy), part


def _get_table_name(document: Document) -> str:
    """Parquet shards have the same table name, so that they share one key style and one numbering."""
    return _SHARD_SUFFIX.sub("", str(document.name))
