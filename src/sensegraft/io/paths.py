"""Path types, the cache directory, and operations on paths."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

import platformdirs

StrPath = str | os.PathLike[str]


def get_cache_directory() -> Path:
    return Path(os.environ.get("SENSEGRAFT_CACHE") or platformdirs.user_cache_dir("sensegraft"))


def split_source_part(source: str) -> tuple[Path, str | None]:
    """Split `book.xlsx#Facts` into the path and the part name, unless a file with the full name exists."""
    separator_indices = [match.start() for match in re.finditer("#", source)]
    for index in [] if Path(source).exists() else separator_indices:
        if index and Path(source[:index]).exists():
            return Path(source[:index]), source[index + 1 :]
    return Path(source), None


def get_hidden_sibling_path(target: Path, suffix: str) -> Path:
    """Return `.NAME.SUFFIX` in the parent of `target`. It is on the same file system, so a rename is atomic."""
    target = target.resolve()
    return target.parent / f".{target.name}.{suffix}"


def remove_path(path: Path) -> None:
    """Delete a file or a directory tree, ignoring errors."""
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):
        path.unlink()
