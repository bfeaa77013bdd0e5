"""The knowledge directory format: a JSON manifest and one `.npy` file per array."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sensegraft.errors import InputError
from sensegraft.io.manifest import read_manifest, write_manifest
from sensegraft.knowledge.graph import Graph
from sensegraft.knowledge.lexicon import WORD_LINKING_VERSION, Lexicon
from sensegraft.knowledge.memory_maps import map_array
from sensegraft.stored_names import (
    GRAPH_ARRAYS,
    KNOWLEDGE_MANIFEST,
    KNOWLEDGE_MANIFEST_KEYS,
    LEXICON_ARRAYS,
    LINKING_VERSION_KEY,
    VECTORS_ARRAY,
)

if TYPE_CHECKING:
    from sensegraft.knowledge.store import Knowledge

FORMAT_VERSION = 2


def is_knowledge_directory(path: Path) -> bool:
    return (path / KNOWLEDGE_MANIFEST).exists()


def write_knowledge(knowledge: "Knowledge", directory: Path) -> None:
    directory.mkdir(exist_ok=True)
    for stored_name, array in _get_stored_arrays(knowledge).items():
        np.save(directory / f"{stored_name}.npy", array, allow_pickle=False)
    manifest = {key: getattr(knowledge, attribute) for attribute, key in KNOWLEDGE_MANIFEST_KEYS.items()}
    manifest[LINKING_VERSION_KEY] = knowledge.lexicon.linking_version
    write_manifest(directory / KNOWLEDGE_MANIFEST, FORMAT_VERSION, manifest)


def read_knowledge_fields(directory: Path) -> dict[str, Any]:
    """Return the keyword arguments of `Knowledge` that `directory` stores. The arrays are memory-mapped."""
    if not is_knowledge_directory(directory):
        raise InputError(
            f"{directory} is not built knowledge: it has no {KNOWLEDGE_MANIFEST}. "
            "Pass a file of facts, or see `sensegraft knowledge build`."
        )
    manifest = _migrate_manifest(read_manifest(directory / KNOWLEDGE_MANIFEST, FORMAT_VERSION))
    with _translate_format_errors(directory):
        fields = {attribute: manifest[key] for attribute, key in KNOWLEDGE_MANIFEST_KEYS.items()}
        return fields | {
            "graph": Graph(**_map_arrays(directory, GRAPH_ARRAYS)),
            "lexicon": Lexicon(**_map_arrays(directory, LEXICON_ARRAYS), linking_version=manifest[LINKING_VERSION_KEY]),
            "vectors": map_array(directory / f"{VECTORS_ARRAY}.npy") if fields["vector_source"] else None,
        }


def compute_fingerprint(knowledge: "Knowledge") -> str:
    """Hash the relation names and the stored arrays. Saved study runs are keyed by this value."""
    digest = hashlib.sha256(repr(list(knowledge.relations)).encode())
    for array in _get_stored_arrays(knowledge).values():
        digest.update(np.ascontiguousarray(array).ravel().data)
    return digest.hexdigest()[:24]


def _migrate_manifest(manifest: dict[str, Any]) -> dict[str, Any]:
    """Format 1 has no linking version: its names were stored without symbols, `$5` as `5`."""
    return {LINKING_VERSION_KEY: WORD_LINKING_VERSION} | manifest


def _get_stored_arrays(knowledge: "Knowledge") -> dict[str, np.ndarray]:
    return {
        **{stored_name: getattr(knowledge.graph, attribute) for attribute, stored_name in GRAPH_ARRAYS.items()},
        **{stored_name: getattr(knowledge.lexicon, attribute) for attribute, stored_name in LEXICON_ARRAYS.items()},
        **({} if knowledge.vectors is None else {VECTORS_ARRAY: knowledge.vectors}),
    }


def _map_arrays(directory: Path, stored_names: dict[str, str]) -> dict[str, np.ndarray]:
    return {attribute: map_array(directory / f"{stored_name}.npy") for attribute, stored_name in stored_names.items()}


@contextmanager
def _translate_format_errors(directory: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, EOFError) as error:
        raise InputError(f"{directory} is corrupt ({error}). Copy or build it again.") from None
