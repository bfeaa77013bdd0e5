"""The member files of a directory, a zip archive or a tar archive."""

import io
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath

from isal import igzip

from sensegraft.errors import InputError
from sensegraft.io.streams import (
    check_decompressed_size,
    get_file_format,
    open_bytes,
    read_bytes,
    read_limited,
    translate_read_errors,
)

ARCHIVE_EXTENSIONS = (".zip", ".tar", ".tgz")

# Maps each member's relative path to a function that returns its content. A `.gz` member is decompressed.
Members = Mapping[PurePosixPath, Callable[[], bytes]]


@contextmanager
def open_members(path: Path) -> Iterator[Members]:
    """List the files in a directory or archive. The decompressed size limit applies to an archive as a whole."""
    with translate_read_errors(path):
        if path.is_dir():
            files = (file for file in path.rglob("*") if file.is_file())
            yield {PurePosixPath(file.relative_to(path).as_posix()): partial(read_bytes, file) for file in files}
        elif get_file_format(path.name) == ".zip":
            with zipfile.ZipFile(path) as archive:
                yield _list_zip_members(archive, _SizeCounter(path))
        else:
            yield _list_tar_members(path, _SizeCounter(path))


class _SizeCounter:
    """The total decompressed size of one archive."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.byte_count = 0

    def add_bytes(self, byte_count: int) -> None:
        self.byte_count += byte_count
        check_decompressed_size(self.byte_count, self.path)

    def decompress_member(self, name: str, data: bytes) -> bytes:
        if name.lower().endswith(".gz"):
            with igzip.open(io.BytesIO(data)) as stream:
                data = read_limited(stream, f"{self.path}/{name}")
            self.add_bytes(len(data))
        return data


def _list_zip_members(archive: zipfile.ZipFile, counter: _SizeCounter) -> Members:
    def read_member(member: zipfile.ZipInfo) -> bytes:
        try:
            with archive.open(member) as stream:
                data = read_limited(stream, counter.path)
        except RuntimeError as error:  # raised for encryption and for an unsupported compression method
            raise InputError(f"Cannot read {counter.path} ({error}). Extract it, and pass the directory.") from None
        return counter.decompress_member(member.filename, data)

    members = [member for member in archive.infolist() if not member.is_dir()]
    counter.add_bytes(sum(member.file_size for member in members))  # zipfile returns at most file_size bytes
    return {PurePosixPath(member.filename): partial(read_member, member) for member in members}


def _list_tar_members(path: Path, counter: _SizeCounter) -> Members:
    members = {}
    with open_bytes(path) as stream, tarfile.open(fileobj=stream, mode="r|*") as archive:
        for member in archive:
            counter.add_bytes(tarfile.BLOCKSIZE + member.size)
            if member.isfile() and (file := archive.extractfile(member)):
                members[PurePosixPath(member.name)] = partial(counter.decompress_member, member.name, file.read())
    return members
