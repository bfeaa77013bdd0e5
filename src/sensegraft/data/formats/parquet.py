"""Parquet."""

from collections.abc import Iterator

from sensegraft.data.cells import widen_polars_floats
from sensegraft.data.documents import Document
from sensegraft.data.records import Record
from sensegraft.errors import InputError
from sensegraft.io.streams import check_decompressed_size
from sensegraft.io.tables import check_table_size


def read_parquet_records(document: Document) -> Iterator[Record]:
    import polars as pl

    try:
        # The schema and the row count come from the footer; no column is decoded.
        scan = pl.scan_parquet(document.data)
        check_table_size(scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        frame = scan.collect()
        # A dictionary-encoded string is stored once in the frame, but once per row as Python objects.
        byte_counts = frame.select(
            pl.col(pl.String, pl.Categorical).cast(pl.String).str.len_bytes().cast(pl.Int64).sum()
        )
        check_decompressed_size(sum(byte_counts.row(0)) if byte_counts.width else 0, "the table")
        rows = widen_polars_floats(frame).to_dicts()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(
            f"this is not a readable Parquet file ({str(error).splitlines()[0]}). Write it again."
        ) from None
    return (Record(f"{document.location}, row {number}", row) for number, row in enumerate(rows, 1))
