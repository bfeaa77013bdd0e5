"""The format of a question file, from its extension or, for `.txt` and unknown extensions, its content."""

import re
from enum import Enum, auto

from sensegraft.io.streams import get_file_format
from sensegraft.io.tables import WORKBOOKS


class FileFormat(Enum):
    AIKEN = auto()
    DELIMITED = auto()
    GIFT = auto()
    JSON = auto()
    MOODLE_XML = auto()
    PARQUET = auto()
    WORKBOOK = auto()


FORMATS_BY_EXTENSION = {
    ".aiken": FileFormat.AIKEN,
    ".gift": FileFormat.GIFT,
    ".parquet": FileFormat.PARQUET,
    ".xml": FileFormat.MOODLE_XML,
    **dict.fromkeys((".csv", ".tsv"), FileFormat.DELIMITED),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), FileFormat.JSON),
    **dict.fromkeys(WORKBOOKS, FileFormat.WORKBOOK),
}
_SAMPLE_BYTES = 2**16
# The first pattern that matches decides. `[\x80-\xff]*` skips a byte order mark.
_SIGNATURES = {
    FileFormat.JSON: re.compile(rb'\A[\x80-\xff]*\s*(\{\s*["}]|\[\s*[\[\]{"])'),
    FileFormat.MOODLE_XML: re.compile(rb"\A[\x80-\xff]*\s*(<[?!][^<]*)*<quiz[\s>]"),
    FileFormat.DELIMITED: re.compile(rb'\A([^\r\n]*[,;\t|])?"?question[\w ]{0,6}"?[,;\t|]', re.IGNORECASE),
    FileFormat.AIKEN: re.compile(rb"[\r\n][ \t]*ANSWER[ \t]*:[ \t]*[A-Z]\b", re.IGNORECASE),
    FileFormat.GIFT: re.compile(rb"\{\s*([=~]|(T|F|TRUE|FALSE)\s*[#}])|\$CATEGORY:"),
}


def detect_file_format(filename: str, data: bytes) -> FileFormat:
    return FORMATS_BY_EXTENSION.get(get_file_format(filename)) or detect_text_format(data)


def detect_text_format(data: bytes) -> FileFormat:
    """Return the format whose signature is in the first bytes of `data`, or DELIMITED."""
    sample = data[:_SAMPLE_BYTES].replace(b"\0", b"")  # the signatures are ASCII, so this also covers UTF-16
    return next((key for key, pattern in _SIGNATURES.items() if pattern.search(sample)), FileFormat.DELIMITED)
