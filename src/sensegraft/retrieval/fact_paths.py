"""What every retrieval method reports: paths of facts, identified by stable ids."""

from typing import NamedTuple

import numpy as np

from sensegraft.knowledge.graph import Graph


class FactPath(NamedTuple):
    """A chain of facts from a concept of an option to a concept of the passage or question."""

    source_concept: int
    target_concept: int
    fact_ids: tuple[int, ...]  # in order from `source_concept`


def get_fact_ids(graph: Graph, edges: np.ndarray) -> np.ndarray:
    """Return the id of each edge's fact: the index of that fact's subject-to-object edge.

    An id does not depend on the direction of traversal or on a `GraphView`, and `Knowledge.get_triples` accepts it.
    """
    subjects, relations, objects = graph.decode_edges(edges)
    fact_ids = graph.edge_keys.searchsorted(subjects * graph.node_count + objects)
    # Parallel edges are adjacent, in ascending order of type.
    while (is_before := graph.edge_types[fact_ids] < 2 * relations).any():
        fact_ids += is_before
    return fact_ids
