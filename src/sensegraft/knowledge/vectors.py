"""Published and random concept vectors, aligned with a graph's concept indices."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from sensegraft.errors import InputError, require_extra
from sensegraft.io.streams import get_file_format, open_bytes, translate_read_errors
from sensegraft.knowledge.normalization import normalize_concept

VECTOR_SIZE = 300
HDF5_CHUNK_SIZE = 50_000


def normalize_vectors(vectors: np.ndarray) -> np.ndarray:
    """Return unit rows in float16. A concept without a vector keeps a row of zeros."""
    norms = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    return np.divide(vectors, norms, out=vectors, where=norms > 0).astype(np.float16)


def generate_random_vectors(names: Sequence[str]) -> np.ndarray:
    """Seed each row by its name, so that a concept keeps its vector when the graph is edited."""
    vectors = np.empty((len(names), VECTOR_SIZE), np.float32)
    for row, name in zip(vectors, names, strict=True):
        seed = int.from_bytes(hashlib.blake2b(name.encode(), digest_size=8).digest())
        np.random.default_rng(seed).standard_normal(out=row, dtype=np.float32)
    return normalize_vectors(vectors)


def read_vectors(path: Path, names: Sequence[str]) -> np.ndarray:
    """Return one row per name. Each row is normalized as it is read, so the matrix is never held in float32."""
    concepts = defaultdict(list)
    for concept, name in enumerate(names):
        concepts[name].append(concept)
        # Numberbatch writes every digit as # once two are adjacent.
        if re.search(r"\d\d", name):
            concepts[re.sub(r"\d", "#", name)].append(concept)
    vectors = None
    for row_number, (label, values) in enumerate(_iter_hdf5_rows(path) if _is_hdf5(path) else _iter_text_rows(path), 1):
        if label.startswith("/c/") and not label.startswith("/c/en/"):
            continue
        label = label.removeprefix("/c/en/")
        # A label such as "ice-cream" is used only if the file has no "ice_cream".
        is_exact = label in concepts
        if rows := concepts.get(label if is_exact or "#" in label else normalize_concept(label)):
            try:
                vector = np.array(values.split() if isinstance(values, bytes) else values, np.float32)
                if vectors is None:
                    vectors = np.zeros((len(names), len(vector)), np.float16)
                vector = vector.reshape(1, vectors.shape[1])
            except ValueError:
                raise InputError(
                    f"{path}: vector {row_number} is malformed or truncated. Download the file again."
                ) from None
            if not np.isfinite(vector).all():
                raise InputError(f"{path} contains non-finite values. Correct them, or use --vectors ppmi.")
            if is_exact or not vectors[rows[0]].any():
                vectors[rows] = normalize_vectors(vector)
    if vectors is None or not vectors.any():
        raise InputError(f"{path} has no vector for any concept of the graph. Use English vectors, or --vectors ppmi.")
    return vectors


def _is_hdf5(path: Path) -> bool:
    return get_file_format(path.name) in (".h5", ".hdf5")


def _iter_text_rows(path: Path) -> Iterator[tuple[str, bytes | np.ndarray]]:
    expected_count = row_count = 0
    with open_bytes(path) as stream:
        for line in stream:
            if not (row_count or expected_count) and re.fullmatch(rb"\d+ \d+\s*", line):
                expected_count = int(line.split()[0])
            elif line.strip():
                row_count += 1
                label, _, values = line.partition(b" ")
                yield label.decode(errors="replace"), values
    if row_count < expected_count:
        raise InputError(f"{path} is truncated: it has {row_count} of {expected_count} vectors. Download it again.")


def _iter_hdf5_rows(path: Path) -> Iterator[tuple[str, bytes | np.ndarray]]:
    require_extra("hdf5", "h5py")
    import h5py

    with translate_read_errors(path), h5py.File(path) as file:
        if "mat/axis1" not in file or "mat/block0_values" not in file:
            raise InputError(f"{path} lacks /mat/axis1 or /mat/block0_values, so it is not ConceptNet's format.")
        for start in range(0, len(file["mat/axis1"]), HDF5_CHUNK_SIZE):
            block = slice(start, start + HDF5_CHUNK_SIZE)
            for label, values in zip(file["mat/axis1"][block], file["mat/block0_values"][block], strict=True):
                yield label.decode(), values
