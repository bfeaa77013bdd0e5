"""One-hop and two-hop paths between two sets of concepts. The docs call a two-hop path a bridge."""

from dataclasses import dataclass

import numpy as np

from sensegraft.knowledge.graph import Graph
from sensegraft.retrieval.fact_paths import FactPath, get_fact_ids
from sensegraft.retrieval.graph_view import GraphView
from sensegraft.utils.arrays import find_matching_indices, is_in_sorted

MAX_TWO_HOP_NEIGHBORS = 32  # expanded from each end, which bounds the cost of a high-degree concept
MAX_TWO_HOP_PATHS = 2  # for each source concept
NO_EDGE = -1


@dataclass(frozen=True)
class GraphPaths:
    """One path per index. `first_edges` leave `sources`. `second_edges` leave `targets`, or are `NO_EDGE`."""

    sources: np.ndarray
    targets: np.ndarray
    first_edges: np.ndarray
    second_edges: np.ndarray

    @property
    def is_one_hop(self) -> np.ndarray:
        return self.second_edges == NO_EDGE

    def select(self, indices: np.ndarray) -> "GraphPaths":
        return GraphPaths(*(column[indices] for column in vars(self).values()))

    def to_fact_paths(self, graph: Graph) -> list[FactPath]:
        last_edges = np.where(self.is_one_hop, self.first_edges, self.second_edges)
        fact_ids = get_fact_ids(graph, np.stack([self.first_edges, last_edges], axis=1))
        return [
            FactPath(source, target, (first,) if first == last else (first, last))
            for source, target, (first, last) in zip(
                self.sources.tolist(), self.targets.tolist(), fact_ids.tolist(), strict=True
            )
        ]


def find_paths(view: GraphView, *, sources: np.ndarray, targets: np.ndarray, two_hop_sources: np.ndarray) -> GraphPaths:
    """Find every edge from `sources` to `targets`, and the best two-hop paths from `two_hop_sources` to `targets`.

    All three arrays are sorted concept ids. A two-hop path joins concepts that no edge joins, through a concept
    outside `targets`. The paths through the concepts of lowest degree are the best.
    """
    graph = view.graph
    edges = view.find_edges(sources, targets)
    first_edges = view.filter_edges(graph.get_low_degree_edges(two_hop_sources, MAX_TWO_HOP_NEIGHBORS))
    second_edges = view.filter_edges(graph.get_low_degree_edges(targets, MAX_TWO_HOP_NEIGHBORS), reverse=True)
    (starts, middles), (ends, second_middles) = graph.get_endpoints(first_edges), graph.get_endpoints(second_edges)
    second_indices, first_indices = find_matching_indices(second_middles, middles)
    starts, middles, ends = starts[first_indices], middles[first_indices], ends[second_indices]
    pair_keys = starts * graph.node_count + ends
    is_new = (starts != ends) & ~is_in_sorted(pair_keys, graph.edge_keys[edges]) & ~is_in_sorted(middles, targets)
    # Concept ids ascend with degree, so this order puts the middle concept of lowest degree first.
    order = np.flatnonzero(is_new)[np.lexsort((ends[is_new], middles[is_new], starts[is_new]))]
    order = order[np.sort(np.unique(pair_keys[order], return_index=True)[1])]
    order = order[np.arange(len(order)) - starts[order].searchsorted(starts[order]) < MAX_TWO_HOP_PATHS]
    edge_sources, edge_targets = graph.get_endpoints(edges)
    return GraphPaths(
        np.concatenate([edge_sources, starts[order]]),
        np.concatenate([edge_targets, ends[order]]),
        np.concatenate([edges, first_edges[first_indices[order]]]),
        np.concatenate([np.full(len(edges), NO_EDGE), second_edges[second_indices[order]]]),
    )


def score_paths(graph: Graph, paths: GraphPaths) -> np.ndarray:
    """Return a relevance score that rises with a path's weight, and falls with its length and its concepts' degrees."""
    log_degrees = np.log(2.0 + graph.degrees[paths.sources]) + np.log(2.0 + graph.degrees[paths.targets])
    middle_degrees = graph.degrees[graph.get_endpoints(paths.first_edges)[1]]
    damping = np.where(paths.is_one_hop, 1.0, 0.5 / np.sqrt(middle_degrees))
    return np.sqrt(graph.weights[paths.first_edges]) * damping / log_degrees
