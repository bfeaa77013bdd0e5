"""Queries for `knowledge show`: a term's facts, and the paths between two terms."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from sensegraft.errors import InputError, format_value
from sensegraft.knowledge.graph import FactRow, Graph
from sensegraft.knowledge.lexicon import WORD_LINKING_VERSION
from sensegraft.knowledge.normalization import get_lookup_key, normalize_concept
from sensegraft.knowledge.store import Knowledge

MAX_PATH_LENGTH = 4
MAX_PATH_COUNT = 10


def find_concept(knowledge: Knowledge, term: str) -> int:
    name = normalize_concept(term, keep_symbols=knowledge.lexicon.linking_version != WORD_LINKING_VERSION)
    concept = knowledge.lexicon.find_concept(name)
    if concept is None:
        concept = next(iter(knowledge.lexicon.lookup(get_lookup_key(name))[0]), None)
    if concept is None:
        raise InputError(
            f"The knowledge has no concept {format_value(term)}. Try another spelling, or add a fact about it."
        )
    return concept


def get_concept_facts(knowledge: Knowledge, concept: int) -> list[FactRow]:
    """Return the facts that contain `concept`, in descending order of weight."""
    edges = knowledge.graph.get_outgoing_edges(np.array([concept]))
    return knowledge.get_triples(edges[np.argsort(-knowledge.graph.weights[edges], kind="stable")])


def find_shortest_paths(knowledge: Knowledge, first: str, second: str) -> list[list[FactRow]]:
    """Return the shortest paths, through low-degree concepts first. Paths of length 2 accompany those of length 1."""
    graph, start, target = knowledge.graph, find_concept(knowledge, first), find_concept(knowledge, second)
    frontiers, paths = [np.array([start])], list[list[int]]()
    is_visited = np.zeros(graph.node_count, bool)
    is_visited[[start, target]] = True
    while True:
        paths += islice(_iter_paths_to(graph, target, frontiers), MAX_PATH_COUNT - len(paths))
        if len(frontiers) == MAX_PATH_LENGTH or (paths and len(frontiers) > 1):
            return [knowledge.get_triples(np.array(path)) for path in paths]
        is_reached = np.zeros(graph.node_count, bool)
        is_reached[graph.get_endpoints(graph.get_outgoing_edges(frontiers[-1]))[1]] = True
        frontiers.append(np.flatnonzero(is_reached & ~is_visited))
        is_visited |= is_reached


def _iter_paths_to(graph: Graph, concept: int, frontiers: list[np.ndarray]) -> Iterator[list[int]]:
    if not frontiers:
        yield []
        return
    edges = graph.find_edges(np.array([concept]), frontiers[-1])
    for edge, predecessor in zip(edges.tolist(), graph.get_endpoints(edges)[1].tolist(), strict=True):
        yield from ([*path, edge] for path in _iter_paths_to(graph, predecessor, frontiers[:-1]))
