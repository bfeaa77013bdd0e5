"""Removing relations from a graph."""

import numpy as np

from sensegraft.knowledge.graph import Graph
from sensegraft.knowledge.lexicon import Lexicon


def select_subgraph(
    graph: Graph, lexicon: Lexicon, relation_mask: np.ndarray, *, keep_degrees: bool
) -> tuple[Graph, Lexicon, np.ndarray]:
    """Return the subgraph of the relations in `relation_mask`, its lexicon, and its concepts' indices in `graph`.

    Concepts are renumbered by (degree, name), as in a build. With `keep_degrees`, they keep their degrees and order.
    """
    edges = np.flatnonzero((graph.edge_types % 2 == 0) & relation_mask[graph.edge_types // 2])
    subjects, relations, objects = graph.decode_edges(edges)
    fact_counts = np.bincount(np.concatenate([subjects, objects]), minlength=graph.node_count)
    degrees = graph.degrees if keep_degrees else fact_counts
    concepts = np.flatnonzero(fact_counts)
    names = lexicon.get_names(concepts)
    if not keep_degrees:
        order = np.array(sorted(range(len(names)), key=names.__getitem__), np.int64)
        order = order[degrees[concepts[order]].argsort(kind="stable")]
        concepts, names = concepts[order], [names[index] for index in order.tolist()]
    new_indices = np.zeros(graph.node_count, np.int64)
    new_indices[concepts] = np.arange(len(concepts))
    subgraph = Graph.from_facts(
        new_indices[subjects],
        (relation_mask.cumsum() - 1)[relations],
        new_indices[objects],
        graph.weights[edges],
        degrees[concepts],
    )
    return subgraph, Lexicon.from_names(names, lexicon.linking_version), concepts
