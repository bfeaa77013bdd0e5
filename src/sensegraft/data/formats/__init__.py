"""One module per file format, each of which converts a file to records."""

from collections.abc import Iterator

from sensegraft.data.columns import ColumnMap
from sensegraft.data.documents import Document
from sensegraft.data.file_format import FileFormat, detect_file_format
from sensegraft.data.formats.aiken import read_aiken_records
from sensegraft.data.formats.gift import read_gift_records
from sensegraft.data.formats.json_text import read_json_records
from sensegraft.data.formats.moodle_xml import read_moodle_xml_records
from sensegraft.data.formats.parquet import read_parquet_records
from sensegraft.data.formats.table import read_table_records
from sensegraft.data.records import Record
from sensegraft.io.streams import decode_text


def read_records(document: Document, column_map: ColumnMap, encoding: str | None) -> Iterator[Record]:
    match detect_file_format(document.name.name, document.data):
        case FileFormat.JSON:
            return read_json_records(document)
        case FileFormat.PARQUET:
            return read_parquet_records(document)
        case FileFormat.MOODLE_XML:
            return read_moodle_xml_records(document.data, document.location)
        case FileFormat.AIKEN:
            return read_aiken_records(decode_text(document.data, encoding), document.location)
        case FileFormat.GIFT:
            return read_gift_records(decode_text(document.data, encoding), document.location)
        case _:
            return read_table_records(document, column_map, encoding)
