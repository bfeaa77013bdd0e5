"""Releasing memory-mapped arrays. Windows cannot rename or delete a directory while a file in it is mapped."""

import threading
from pathlib import Path
from weakref import WeakSet

import numpy as np

from sensegraft.io.paths import StrPath

_owners: WeakSet[object] = WeakSet()
_owners_lock = threading.Lock()


def track_memory_maps(owner: object) -> None:
    """Register `owner` with `release_memory_maps` if any of its attributes is a memory-mapped array."""
    if any(map(_get_mapped_path, vars(owner).values())):
        with _owners_lock:
            _owners.add(owner)


def release_memory_maps(directory: StrPath) -> None:
    """Copy into memory every tracked array that is mapped from a file below `directory`.

    The owners keep their values. A map closes when its last reference is dropped, so other code must not cache the
    arrays or views of them.
    """
    root = Path(directory).resolve()
    copies: dict[Path, np.ndarray] = {}
    with _owners_lock:
        for owner in list(_owners):
            attributes = vars(owner)
            for name, value in list(attributes.items()):
                if (path := _get_mapped_path(value)) and path.is_relative_to(root):
                    if path not in copies:
                        copies[path] = np.array(value)
                    attributes[name] = copies[path]


def map_array(path: Path) -> np.ndarray:
    # A plain ndarray view: numpy.memmap's indexing overhead exceeds the cost of the lookups.
    return np.asarray(np.load(path.resolve(), mmap_mode="r"))


def _get_mapped_path(value: object) -> Path | None:
    is_mapped = isinstance(value, np.ndarray) and isinstance(value.base, np.memmap)
    return Path(value.base.filename) if is_mapped else None  # type: ignore[attr-defined]
