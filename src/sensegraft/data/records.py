"""`Record`, the format-independent representation of one question before its columns are interpreted."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from sensegraft.data.headings import get_heading_key

_CONTAINER_KEYS = ("questions", "data", "rows", "items", "examples", "results")


@dataclass(frozen=True)
class Record:
    """One row, line or item of a question source.

    Attributes:
        location: The file and row to show in error messages.
        values: A mapping from column name to cell. Before `adapt_records`, it may be any JSON value.
        is_short: Whether the row of a delimited file has fewer cells than the header.
    """

    location: str
    values: Any
    is_short: bool = False


def flatten_record(record: Record) -> Iterator[Record]:
    """Expand `{"passage": ..., "questions": [{...}, ...]}` into one record per question."""
    values = record.values
    for name, items in values.items() if isinstance(values, Mapping) else ():
        is_object_list = isinstance(items, list) and items and isinstance(items[0], Mapping)
        if is_object_list and get_heading_key(name) in _CONTAINER_KEYS:
            shared_values = {key: value for key, value in values.items() if key != name}
            for number, item in enumerate(items, 1):
                merged_values = {**shared_values, **item} if isinstance(item, Mapping) else item
                yield from flatten_record(Record(f"{record.location}, question {number}", merged_values))
            return
    yield record
