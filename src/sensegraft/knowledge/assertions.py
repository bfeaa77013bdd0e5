"""Streaming the English edges from ConceptNet's assertions dump."""

from pathlib import Path

import polars as pl

from sensegraft.errors import InputError
from sensegraft.io.streams import open_bytes

CHUNK_BYTES = 8 << 20
_COLUMNS = dict.fromkeys(("edge", "relation", "subject", "object", "details"), pl.String)


def is_assertions_dump(path: Path) -> bool:
    with open_bytes(path) as stream:
        return stream.read(4) == b"/a/["


def read_assertions(path: Path) -> pl.DataFrame:
    frames = []
    with open_bytes(path) as stream:
        while chunk := stream.read(CHUNK_BYTES):
            try:
                frames.append(_parse_english_edges(chunk + stream.readline()))
            except pl.exceptions.PolarsError as error:
                reason = str(error).splitlines()[0]
                raise InputError(f"{path} is not a valid assertions dump ({reason}). Download it again.") from None
    facts = pl.concat(frames)
    if facts["weight"].has_nulls():
        raise InputError(f"{path} has an edge without a weight, so it may be truncated. Download it again.")
    return facts


def _parse_english_edges(lines: bytes) -> pl.DataFrame:
    endpoints = pl.col("subject", "object")
    return (
        pl.scan_csv(lines, separator="\t", has_header=False, quote_char=None, schema=_COLUMNS)
        .filter(pl.all_horizontal(endpoints.str.starts_with("/c/en/")))
        .select(
            endpoints.str.extract("^/c/en/([^/]*)"),
            pl.col("relation").str.strip_prefix("/r/"),
            weight=pl.col("details").str.extract(r'"weight": *([-+.\deE]+)').cast(pl.Float32),
        )
        .select("subject", "relation", "object", "weight")
        .collect()
    )
