"""JSON and JSON Lines."""

import io
import json
from collections.abc import Iterator
from typing import Any

from sensegraft.data.documents import Document
from sensegraft.data.records import Record
from sensegraft.errors import InputError
from sensegraft.io.streams import decode_utf8, get_file_format

_DECODER = json.JSONDecoder(strict=False)  # accepts tabs and newlines inside strings


def read_json_records(document: Document) -> Iterator[Record]:
    """Read one JSON value, or one per line. Each item of a top-level list is a record."""
    text = decode_utf8(document.data)
    try:
        for line_number, value in _parse_values(text, get_file_format(document.name.name) in (".jsonl", ".ndjson")):
            if isinstance(value, list):
                yield from (Record(f"{document.location}, item {number}", item) for number, item in enumerate(value, 1))
            else:
                yield Record(f"{document.location}, line {line_number}", value)
    except InputError:
        raise
    except (RecursionError, ValueError):
        raise InputError("the JSON is nested too deeply or contains too long a number. Correct it.") from None


def _parse_values(text: str, has_lines_extension: bool) -> Iterator[tuple[int, Any]]:
    try:
        yield 1, _DECODER.decode(text)
        return
    except json.JSONDecodeError as error:
        if not has_lines_extension and error.msg != "Extra data" and text.strip():
            raise _create_syntax_error(error, error.lineno, "Correct it.") from None
    for line_number, line in enumerate(io.StringIO(text, newline=None), 1):
        try:
            if line.strip():
                yield line_number, _DECODER.decode(line)
        except json.JSONDecodeError as error:
            remedy = "The file must be one JSON value, or one complete value per line with no comma after it."
            raise _create_syntax_error(error, line_number, remedy) from None


def _create_syntax_error(error: json.JSONDecodeError, line_number: int, remedy: str) -> InputError:
    return InputError(f"line {line_number} is not valid JSON ({error.msg.removesuffix(' at')}). {remedy}")
