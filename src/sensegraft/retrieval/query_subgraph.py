"""Adding facts for one question without rebuilding a large graph."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from sensegraft.knowledge.entity_linking import find_mentions
from sensegraft.knowledge.normalization import normalize_concept
from sensegraft.knowledge.store import Knowledge
from sensegraft.retrieval.graph_paths import MAX_TWO_HOP_NEIGHBORS


def build_query_subgraph(
    knowledge: Knowledge | None, texts: Sequence[str], facts: Sequence[tuple[str, str, str]]
) -> Knowledge:
    """Return `facts` and the facts of `knowledge` that a search from `texts` can reach, with their original degrees."""
    if not knowledge:
        return Knowledge.from_facts(facts)
    graph, lexicon = knowledge.graph, knowledge.lexicon
    mentioned = np.unique(np.concatenate([find_mentions(text, lexicon).unique_concepts for text in texts]))
    first_edges = graph.edge_keys.searchsorted(mentioned * graph.node_count)  # so that every mentioned concept remains
    edges = np.concatenate(
        [
            graph.find_edges(mentioned, mentioned),
            graph.get_low_degree_edges(mentioned, MAX_TWO_HOP_NEIGHBORS),
            first_edges,
        ]
    )
    degrees = Counter(normalize_concept(term) for fact in facts for term in (fact[0], fact[2]))
    existing_concepts = [concept for name in degrees if (concept := lexicon.find_concept(name)) is not None]
    for concept in {*existing_concepts, *np.concatenate(graph.get_endpoints(edges)).tolist()}:
        degrees[lexicon.get_name(concept)] += int(graph.degrees[concept])
    return Knowledge.from_facts(
        [*knowledge.get_triples(edges), *facts], degrees=dict(degrees), linking_version=lexicon.linking_version
    )
