"""The edges of a graph that a search may traverse."""

from dataclasses import dataclass, replace

import numpy as np

from sensegraft.knowledge.graph import Graph
from sensegraft.knowledge.store import Knowledge


@dataclass(frozen=True)
class GraphView:
    knowledge: Knowledge
    directed: bool = False  # traverse edges only from subject to object
    masked_edge_keys: tuple[int, ...] = ()

    @property
    def graph(self) -> Graph:
        return self.knowledge.graph

    def mask_concept_pair(self, first: int, second: int) -> "GraphView":
        """Return a view without any edge between the concepts `first` and `second`."""
        node_count = self.graph.node_count
        edge_keys = (first * node_count + second, second * node_count + first)
        return replace(self, masked_edge_keys=(*self.masked_edge_keys, *edge_keys))

    def filter_edges(self, edges: np.ndarray, *, reverse: bool = False) -> np.ndarray:
        """Return those of `edges` that may be traversed from source to target, or with `reverse`, the other way."""
        if self.directed:
            edges = edges[self.graph.edge_types[edges] % 2 == int(reverse)]
        if self.masked_edge_keys:
            edges = edges[~np.isin(self.graph.edge_keys[edges], self.masked_edge_keys)]
        return edges

    def find_edges(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return self.filter_edges(self.graph.find_edges(sources, targets))
