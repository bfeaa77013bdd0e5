"""Selection of the question files at a path: one file, or the files of one split in a directory or archive."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from sensegraft.data.archives import ARCHIVE_EXTENSIONS, Members, open_members
from sensegraft.data.file_format import FORMATS_BY_EXTENSION, FileFormat, detect_text_format
from sensegraft.errors import InputError
from sensegraft.io.streams import get_file_format, read_bytes
from sensegraft.io.tables import WORKBOOKS
from sensegraft.stored_names import READER_MANIFEST

SPLITS = {"train": "train", "test": "test"} | dict.fromkeys(("dev", "val", "valid", "validation"), "dev")
_HIDDEN_PREFIXES = (".", "__", "~$")
_DATASET_METADATA_FILENAMES = ("dataset_info.json", "dataset_infos.json", "dataset_dict.json")


@dataclass(frozen=True)
class Document:
    """One question file.

    Attributes:
        location: The path to show in error messages.
        name: The path inside the directory or archive, or the file name.
        data: The decompressed content.
        read_sibling: Returns the content of the file at a path relative to this file's directory, or None.
        sheet: The selected sheet of a workbook.
    """

    location: str
    name: PurePosixPath
    data: bytes
    read_sibling: Callable[[str], bytes | None]
    sheet: str | None = None


def read_documents(path: Path, part: str | None) -> Iterator[Document]:
    """`part` selects a sheet of a workbook, or a split, subdirectory or file of a directory or archive."""
    extension = get_file_format(path.name)
    if not path.is_dir() and extension not in ARCHIVE_EXTENSIONS:
        if part and extension not in WORKBOOKS:
            raise InputError(
                f"{path} is a single table, so #{part} selects nothing: #PART applies only to a workbook, directory "
                f"or archive. Save each split as its own file, or remove #{part} to read every row."
            )
        yield Document(str(path), PurePosixPath(path.name), read_bytes(path), partial(_read_sibling_file, path), part)
        return
    if (path / READER_MANIFEST).exists():
        raise InputError(f"{path} is a reader, not questions. Give the READER first, and then the DATA.")
    with open_members(path) as members:
        for name, data in _read_selected_members(path, members, part):
            yield Document(f"{path}/{name}", name, data, partial(_read_sibling_member, members, name))


def get_split_name(name: PurePosixPath) -> str | None:
    """Return the split that the last path component to name exactly one split names."""
    for component in reversed(name.parts):
        splits = {SPLITS[word] for word in re.split("[^a-z]+", component.lower()) if word in SPLITS}
        if len(splits) == 1:
            return splits.pop()
    return None


def _read_selected_members(path: Path, members: Members, part: str | None) -> list[tuple[PurePosixPath, bytes]]:
    names = [
        name
        for name in members
        if name.name not in _DATASET_METADATA_FILENAMES
        and not any(component.startswith(_HIDDEN_PREFIXES) for component in name.parts)
    ]
    for selector in re.split(r"[/\\]", part.lower().strip("/\\")) if part else ():
        names = [name for name in names if _matches_selector(name, selector)]
    # A .txt or .xml file may be a license or metadata, so its content decides. RACE stores JSON in .txt files.
    text_files = {name: members[name]() for name in names if get_file_format(name.name) in (".txt", ".xml")}
    names = [
        name
        for name in names
        if (
            detect_text_format(text_files[name]) != FileFormat.DELIMITED
            if name in text_files
            else get_file_format(name.name) in FORMATS_BY_EXTENSION
        )
    ]
    if not names:
        raise InputError(f"{path} holds no question files{f' under {part!r}' if part else ''}. Check the path.")
    splits = sorted({split for name in names if (split := get_split_name(name))})
    if len(splits) > 1:
        raise InputError(f"{path} holds the splits {', '.join(splits)}. Name one, as in {path}#{splits[0]}")
    names_by_stem: dict[str, PurePosixPath] = {}
    for name in names:
        if (other := names_by_stem.setdefault(str(name).removesuffix(".gz").rpartition(".")[0], name)) != name:
            raise InputError(f"{path} holds both {other} and {name}, which may be the same questions. Name one.")
    names.sort(key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(12), str(name)))
    return [(name, text_files[name] if name in text_files else members[name]()) for name in names]


def _matches_selector(name: PurePosixPath, selector: str) -> bool:
    if selector in SPLITS:
        return get_split_name(name) == SPLITS[selector]
    return selector in map(str.lower, (*name.parts, name.stem))


def _read_sibling_file(path: Path, relative_path: str) -> bytes | None:
    sibling = path.parent / relative_path
    return read_bytes(sibling) if sibling.is_file() else None


def _read_sibling_member(members: Members, name: PurePosixPath, relative_path: str) -> bytes | None:
    read_member = members.get(PurePosixPath(posixpath.normpath(name.parent / relative_path)))
    return read_member() if read_member else None
