"""Edges as sorted arrays that can be memory-mapped and searched without being loaded."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sensegraft.knowledge.memory_maps import track_memory_maps
from sensegraft.utils.arrays import concatenate_ranges

FactRow = tuple[str, str, str, float]  # subject, relation, object, weight


@dataclass(frozen=True, eq=False)
class Graph:
    """Each fact is two directed edges, one from each endpoint. Concepts are indexed in ascending order of degree."""

    edge_keys: np.ndarray  # source * node_count + target, ascending
    edge_types: np.ndarray  # 2 * relation, plus 1 for the edge that runs from object to subject
    weights: np.ndarray
    degrees: np.ndarray

    def __post_init__(self) -> None:
        track_memory_maps(self)

    @classmethod
    def from_facts(
        cls, subjects: np.ndarray, relations: np.ndarray, objects: np.ndarray, weights: np.ndarray, degrees: np.ndarray
    ) -> "Graph":
        node_count = np.int64(len(degrees))
        edge_keys = np.concatenate([subjects * node_count + objects, objects * node_count + subjects])
        edge_types = np.concatenate([2 * relations, 2 * relations + 1]).astype(np.int32)
        order = np.lexsort((edge_types, edge_keys))
        return cls(
            edge_keys[order], edge_types[order], np.tile(weights, 2).astype(np.float32)[order], degrees.astype(np.int32)
        )

    @property
    def node_count(self) -> int:
        return len(self.degrees)

    def get_endpoints(self, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.divmod(self.edge_keys[edges], self.node_count)

    def decode_edges(self, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the subject, relation and object indices of `edges`, whichever direction each has."""
        sources, targets = self.get_endpoints(edges)
        relations, is_reversed = np.divmod(self.edge_types[edges], 2)
        return np.where(is_reversed, targets, sources), relations, np.where(is_reversed, sources, targets)

    def get_forward_edges(self) -> np.ndarray:
        return np.flatnonzero(self.edge_types % 2 == 0)

    def find_edges(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return the indices of the edges from `sources` to `targets`, by one binary search per pair."""
        if not len(self.edge_keys):
            return np.zeros(0, np.int64)
        query_keys = (sources[:, None] * self.node_count + targets).ravel()
        starts = self.edge_keys.searchsorted(query_keys)
        is_present = self.edge_keys.take(starts, mode="clip") == query_keys
        return concatenate_ranges(starts[is_present], self.edge_keys.searchsorted(query_keys[is_present], side="right"))

    def get_outgoing_edges(self, sources: np.ndarray) -> np.ndarray:
        return concatenate_ranges(
            self.edge_keys.searchsorted(sources * self.node_count),
            self.edge_keys.searchsorted((sources + 1) * self.node_count),
        )

    def get_low_degree_edges(self, sources: np.ndarray, max_edge_count: int) -> np.ndarray:
        """Return at most `max_edge_count` edges per source, in ascending order of target degree, excluding degree 1."""
        starts = self.edge_keys.searchsorted(sources * self.node_count + self._leaf_count)
        return concatenate_ranges(
            starts, np.minimum(starts + max_edge_count, self.edge_keys.searchsorted((sources + 1) * self.node_count))
        )

    @cached_property
    def _leaf_count(self) -> int:
        return int(self.degrees.searchsorted(np.int32(2)))
