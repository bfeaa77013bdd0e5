"""The on-disk cache of built knowledge."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from sensegraft.io.atomic_write import lock_output
from sensegraft.io.paths import get_cache_directory
from sensegraft.io.streams import translate_read_errors

if TYPE_CHECKING:
    from sensegraft.knowledge.store import Knowledge

BUILD_VERSION = 3  # Increment when an unchanged file builds different facts: it invalidates every cache entry.


def compute_cache_key(*parameters: object, path: Path | None = None) -> str:
    """Hash the `repr` of `parameters`, and the content of the file at `path`."""
    digest = hashlib.sha256()
    if path is not None:
        with translate_read_errors(path), path.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256")
    digest.update(repr(parameters).encode())
    return digest.hexdigest()[:24]


def ensure_cache_entry(key: str, build_knowledge: Callable[[], "Knowledge"]) -> Path:
    """Return the directory of the entry `key`. On a cache miss, one process builds it while the others wait."""
    directory = get_cache_directory() / f"knowledge-{BUILD_VERSION}" / key
    with lock_output(directory, wait=True):
        if not directory.exists():
            build_knowledge().save(directory)
    return directory
