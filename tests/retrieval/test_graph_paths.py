"""One-hop and two-hop paths against brute force."""

import numpy as np
import pytest
import reference_retrieval
from hypothesis import given, settings
from hypothesis import strategies as st
from model_factories import create_reader

from sensegraft import Knowledge, Question
from sensegraft.retrieval.fact_paths import get_fact_ids
from sensegraft.retrieval.graph_paths import find_paths, score_paths
from sensegraft.retrieval.graph_view import GraphView

NODES = st.sampled_from([f"n{index}" for index in range(9)])
GRAPHS = st.lists(
    st.tuples(NODES, st.sampled_from(["IsA", "PartOf"]), NODES, st.sampled_from([0.5, 1.0, 3.0])).filter(
        lambda fact: fact[0] != fact[2]
    ),
    min_size=8,
    max_size=25,
    unique_by=lambda fact: fact[:3],
)


@settings(max_examples=100)
@given(GRAPHS, st.sets(NODES, min_size=2), st.sets(NODES, min_size=2, max_size=5), st.sets(NODES), st.booleans())
def test_paths_and_scores_equal_brute_force(facts, sources, targets, one_hop_sources, directed):
    knowledge = Knowledge.from_facts(facts)
    names = knowledge.lexicon.get_names()
    parts = {"sources": sources | one_hop_sources, "targets": targets, "two_hop_sources": sources}
    concepts = {key: np.flatnonzero([name in part for name in names]) for key, part in parts.items()}
    paths = find_paths(GraphView(knowledge, directed), **concepts)
    actual = []
    for path, score in zip(paths.to_fact_paths(knowledge.graph), score_paths(knowledge.graph, paths), strict=True):
        source, target = names[path.source_concept], names[path.target_concept]
        path_facts = tuple(knowledge.get_triples(np.array(path.fact_ids)))
        middle = ({*path_facts[0][0:3:2]} - {source}).pop() if len(path_facts) == 2 else None
        concept_chain = [source, *[middle] * bool(middle), target]
        for edge in zip(concept_chain, concept_chain[1:], path_facts, strict=False):
            assert edge in reference_retrieval.list_edges(facts, directed)
        actual.append(reference_retrieval.ReferencePath(source, middle, target, path_facts))
        assert score == pytest.approx(reference_retrieval.score_path(facts, actual[-1]), rel=1e-5)
    expected = reference_retrieval.find_paths(facts, **parts, directed=directed)
    # A two-hop path may use any of several parallel facts.
    actual, expected = (sorted(str(path[:3] if path.middle else path) for path in side) for side in (actual, expected))
    assert actual == expected


@given(GRAPHS)
def test_a_fact_id_is_the_index_of_its_forward_edge(facts):
    knowledge = Knowledge.from_facts(facts)
    edges = np.arange(2 * len(facts))
    triples = knowledge.get_triples(edges)
    forward_edges = {triples[edge]: edge for edge in edges if knowledge.graph.edge_types[edge] % 2 == 0}
    assert forward_edges.keys() == set(facts)
    assert get_fact_ids(knowledge.graph, edges).tolist() == [forward_edges[triple] for triple in triples]


@pytest.mark.parametrize("selection", [{"keep_relations": ["IsA"]}, {"drop_relations": ["PartOf"]}])
def test_relations_are_selected_before_the_neighbor_limit(encoders, selection):
    kept_facts = [("cow", "IsA", "zebu"), ("zebu", "IsA", "milk")]
    other_facts = [(subject, "PartOf", f"n{index}") for index in range(40) for subject in ("cow", "herd")]
    question = Question(question="Where is milk from?", options=["a cow", "a bank"])
    unfiltered, selected, prefiltered = (
        create_reader(encoders(), "text", graph=Knowledge.from_facts(facts), **options).answer(question)
        for facts, options in ((kept_facts + other_facts, {}), (kept_facts + other_facts, selection), (kept_facts, {}))
    )
    assert unfiltered.evidence == []
    assert [len(path.facts) for path in selected.evidence] == [2]
    assert selected.evidence == prefiltered.evidence
    assert selected.probabilities == pytest.approx(prefiltered.probabilities, abs=1e-6)
