"""Creating a graph's concept vectors from a named method, a file, or other knowledge."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sensegraft.errors import InputError
from sensegraft.io.paths import StrPath
from sensegraft.knowledge import conceptnet
from sensegraft.knowledge.graph import Graph
from sensegraft.knowledge.lexicon import Lexicon
from sensegraft.knowledge.relations import is_negative
from sensegraft.knowledge.vectors import VECTOR_SIZE, generate_random_vectors, normalize_vectors, read_vectors

NAMED_VECTORS = ("ppmi", "random", conceptnet.VECTORS_NAME)  # any other vector source is a path

logger = logging.getLogger(__name__)


def check_vector_source(source: StrPath) -> None:
    """Raise `InputError` unless `source` is one of `NAMED_VECTORS` or an existing file."""
    if source not in NAMED_VECTORS and not Path(source).is_file():
        raise InputError(f"vectors is ppmi, random, numberbatch or a file, and there is no file {source}.")


def create_vectors(source: StrPath, graph: Graph, lexicon: Lexicon, relations: Sequence[str]) -> np.ndarray:
    """Return one row per concept. `source` is one of `NAMED_VECTORS` or the path of a vector file."""
    if source == "ppmi":
        from sensegraft.knowledge.ppmi import compute_ppmi_vectors

        logger.info("Computing PPMI vectors for %s concepts", f"{graph.node_count:,}")
        negative_mask = np.array([is_negative(name) for name in relations], bool)
        return normalize_vectors(compute_ppmi_vectors(graph, negative_mask, VECTOR_SIZE))
    if source == "random":
        return generate_random_vectors(lexicon.get_names())
    path = conceptnet.fetch_file(conceptnet.VECTORS_NAME) if source == conceptnet.VECTORS_NAME else Path(source)
    return read_vectors(path, lexicon.get_names())


def copy_vectors(names: Sequence[str], source_lexicon: Lexicon, source_vectors: np.ndarray) -> np.ndarray:
    """Return the row of `source_vectors` for each of `names`, or zeros if `source_lexicon` lacks the name."""
    vectors = np.zeros((len(names), source_vectors.shape[1]), source_vectors.dtype)
    for concept, name in enumerate(names):
        if (row := source_lexicon.find_concept(name)) is not None:
            vectors[concept] = source_vectors[row]
    return vectors
