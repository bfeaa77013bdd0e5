"""The paper's Algorithm 1: the concepts of a text that are within a few hops of an option."""

from dataclasses import dataclass

import numpy as np

from sensegraft.knowledge.graph import Graph
from sensegraft.retrieval.fact_paths import FactPath, get_fact_ids
from sensegraft.retrieval.graph_view import GraphView


@dataclass(frozen=True)
class HopSearchResult:
    option_concepts: set[int]  # the sources of the first hop
    first_hop_concepts: set[int]  # its targets
    edge_paths: dict[int, tuple[int, ...]]  # for each concept that any hop reached, the edges from the option

    def to_fact_paths(self, graph: Graph) -> list[FactPath]:
        # Every prefix of a path is also a path, so the last edges are all the edges.
        edges = np.array([path[-1] for path in self.edge_paths.values()], np.int64)
        fact_ids = dict(zip(edges.tolist(), get_fact_ids(graph, edges).tolist(), strict=True))
        sources = dict(zip(edges.tolist(), graph.get_endpoints(edges)[0].tolist(), strict=True))
        return [
            FactPath(sources[path[0]], target, tuple(fact_ids[edge] for edge in path))
            for target, path in self.edge_paths.items()
        ]


def search_hops(
    view: GraphView, *, option: np.ndarray, question: np.ndarray, passage: np.ndarray, hops: int
) -> HopSearchResult:
    """Search breadth-first from the concepts `option`: one hop to `passage` or `question`, then within `passage`."""
    edges = view.find_edges(option, np.concatenate([question, passage]))
    sources, targets = (endpoints.tolist() for endpoints in view.graph.get_endpoints(edges))
    paths: dict[int, tuple[int, ...]] = dict(zip(targets, zip(edges.tolist()), strict=True))
    result = HopSearchResult(set(sources), set(paths), paths)
    frontier = list(paths)
    for _ in range(hops - 1):
        if not frontier:
            break
        edges = view.find_edges(np.array(frontier), passage)
        sources, targets = (endpoints.tolist() for endpoints in view.graph.get_endpoints(edges))
        frontier = []
        for edge, source, target in zip(edges.tolist(), sources, targets, strict=True):
            if target not in paths:
                paths[target] = (*paths[source], edge)
                frontier.append(target)
    return result
