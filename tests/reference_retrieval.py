"""Retrieval by brute force over a list of (subject, relation, object, weight) facts. It calls no sensegraft code."""

import math
from typing import NamedTuple

MAX_NEIGHBOR_COUNT = 32
MAX_TWO_HOP_PATH_COUNT = 2


class ReferencePath(NamedTuple):
    source: str
    middle: str | None
    target: str
    facts: tuple  # in order from `source`


def count_degree(facts, concept):
    return sum(concept in (subject, object_) for subject, _, object_, _ in facts)


def list_edges(facts, directed=False):
    """Return (source, target, fact) for each direction in which a fact may be traversed."""
    forward_edges = [(fact[0], fact[2], fact) for fact in facts]
    return forward_edges + [(target, source, fact) for source, target, fact in forward_edges if not directed]


def search_hops(facts, option, question, passage, hops, directed=False):
    """Return the first hop's sources, its targets, and the targets of all hops of Algorithm 1."""
    edges = [edge[:2] for edge in list_edges(facts, directed)]
    first_edges = [(source, target) for source, target in edges if source in option and target in question | passage]
    reached = {target for _, target in first_edges}
    for _ in range(hops - 1):
        reached |= {target for source, target in edges if source in reached and target in passage}
    return {source for source, _ in first_edges}, {target for _, target in first_edges}, reached


def find_paths(facts, sources, targets, two_hop_sources, directed=False):
    """Return all one-hop paths, and each source's best two-hop paths. Of parallel facts, the first is in a path."""
    edges = list_edges(facts, directed)
    paths = [
        ReferencePath(source, None, target, (fact,))
        for source, target, fact in edges
        if source in sources and target in targets
    ]
    adjacent_pairs = {(path.source, path.target) for path in paths}

    def get_rank(concept):
        return count_degree(facts, concept), concept

    def list_expanded_neighbors(concept):
        neighbors = [target for source, target, _ in list_edges(facts) if source == concept]
        return sorted((name for name in neighbors if count_degree(facts, name) > 1), key=get_rank)[:MAX_NEIGHBOR_COUNT]

    expanded = {concept: list_expanded_neighbors(concept) for concept in {*two_hop_sources, *targets}}
    for source in sorted(two_hop_sources):
        candidates = [
            ReferencePath(source, middle, target, (first_fact, second_fact))
            for start, middle, first_fact in edges
            if start == source and middle not in targets and middle in expanded[source]
            for second_start, target, second_fact in edges
            if second_start == middle and target in targets - {source} and middle in expanded[target]
            if (source, target) not in adjacent_pairs
        ]
        best_paths = {}
        for path in sorted(candidates, key=lambda path: (get_rank(path.middle), get_rank(path.target))):
            best_paths.setdefault(path.target, path)
        paths += list(best_paths.values())[:MAX_TWO_HOP_PATH_COUNT]
    return paths


def score_path(facts, path):
    log_degrees = sum(math.log(2 + count_degree(facts, concept)) for concept in (path.source, path.target))
    damping = 1 if path.middle is None else 0.5 / math.sqrt(count_degree(facts, path.middle))
    return math.sqrt(path.facts[0][3]) * damping / log_degrees
