"""Reading of plain and gzipped files, and decoding of their text."""

import gzip
import io
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

from isal import igzip, isal_zlib

from sensegraft.errors import InputError, add_error_context, is_out_of_memory

# The candidates for detection. cp1254 and mac-turkish equal cp1252 and mac-roman except for eight and seven
# characters that are rare in English. With this pair chardet is as accurate overall, and it also reads a file whose
# only non-ASCII text is a Mac "café" or a Windows "yes—no".
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1254", "mac-turkish")
MAX_DECOMPRESSED_BYTES = 2**30
_CHUNK_BYTES = 2**22
_CORRUPTION_ERRORS: tuple[Any, ...] = (
    EOFError,
    gzip.BadGzipFile,
    zlib.error,
    isal_zlib.error,
    tarfile.TarError,
    zipfile.BadZipFile,
)


@contextmanager
def translate_read_errors(path: Path) -> Iterator[None]:
    """Raise InputError if `path` is unreadable or is a corrupt archive."""
    try:
        yield
    except _CORRUPTION_ERRORS as error:
        raise InputError(
            f"{path} is truncated, or is not a valid {path.suffix} file ({error}). Download or copy it again."
        ) from None
    except OSError as error:
        if is_out_of_memory(error):
            raise
        raise InputError(f"Cannot read {path}: {error.strerror or error}. Check the path.") from None


class _LineLimitedStream(io.RawIOBase):
    """Limits the length of a decompressed line, which a caller of `readline` holds in memory."""

    def __init__(self, stream: IO[bytes], path: Path) -> None:
        self._stream, self._line_name, self._line_byte_count = stream, f"a line of {path}", 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._stream.read(min(len(buffer), _CHUNK_BYTES))
        newline_index = chunk.rfind(b"\n")
        self._line_byte_count = len(chunk) + (self._line_byte_count if newline_index < 0 else -newline_index - 1)
        check_decompressed_size(self._line_byte_count, self._line_name)
        buffer[: len(chunk)] = chunk
        return len(chunk)


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file for streaming. For a `.gz` file, MAX_DECOMPRESSED_BYTES limits each line, not the total."""
    with _open_file(path) as stream:
        yield io.BufferedReader(_LineLimitedStream(stream, path), 2**16) if _is_gzipped(path) else stream


@contextmanager
def _open_file(path: Path) -> Iterator[IO[bytes]]:
    with translate_read_errors(path), igzip.open(path) if _is_gzipped(path) else path.open("rb") as stream:
        yield cast(IO[bytes], stream)


def _is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def read_limited(stream: IO[bytes], name: object) -> bytes:
    """Read a decompressing stream to its end, or raise InputError once it exceeds MAX_DECOMPRESSED_BYTES.

    Args:
        stream: A binary stream, such as a gzip file or an archive member.
        name: The file name to use in the error message.
    """
    with io.BytesIO() as buffer:
        while chunk := stream.read(_CHUNK_BYTES):
            check_decompressed_size(buffer.tell() + len(chunk), name)
            buffer.write(chunk)
        return buffer.getvalue()


def check_decompressed_size(byte_count: int, name: object) -> None:
    if byte_count > MAX_DECOMPRESSED_BYTES:
        raise InputError(
            f"{name} decompresses to more than the limit of {MAX_DECOMPRESSED_BYTES:,} bytes. "
            "Split it into smaller files."
        )


def read_bytes(path: Path) -> bytes:
    """Return the content of a file. A `.gz` file is decompressed, up to MAX_DECOMPRESSED_BYTES."""
    with _open_file(path) as stream:
        return read_limited(stream, path) if _is_gzipped(path) else stream.read()


def read_text(path: Path, encoding: str | None = None) -> str:
    """Return the text of a plain or gzipped file. See `decode_text` for `encoding`."""
    data = read_bytes(path)
    with add_error_context(path):
        return decode_text(data, encoding)


def get_file_format(name: str) -> str:
    """Return the lower-case extension before any `.gz`: `.tsv` for `facts.TSV.gz`."""
    return Path(name.lower().removesuffix(".gz")).suffix


def decode_text(data: bytes, encoding: str | None = None) -> str:
    """Decode a text file and remove its byte order mark.

    Args:
        data: The content of the file.
        encoding: A Python codec name. With None, the encoding is detected among ENCODINGS.
    """
    if encoding is None:
        import chardet

        detected = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=ENCODINGS, no_match_encoding=None)
        encoding = detected["encoding"]
    if encoding is None:
        raise InputError("this is not text in a known encoding. Save it as UTF-8, or pass --encoding.")
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise InputError(
            f"the text is not valid {encoding} ({error}). Pass the file's encoding as --encoding, or save it as UTF-8."
        ) from None
    except (LookupError, ValueError):
        raise InputError(
            f"--encoding {encoding!r} is not a known text encoding. Examples: utf-8, utf-16, cp1252, mac-roman."
        ) from None


def decode_utf8(data: bytes) -> str:
    """Decode a JSON or TOML file, which must be UTF-8. A byte order mark is allowed."""
    try:
        return data.decode("utf-8").removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line_number = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"line {line_number} is not valid UTF-8 (byte 0x{data[error.start]:02x}). "
            "JSON and TOML files must be UTF-8. Save the file as UTF-8."
        ) from None
