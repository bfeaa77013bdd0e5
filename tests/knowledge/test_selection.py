"""Removing relations or all facts from knowledge."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensegraft import Knowledge
from sensegraft.knowledge import store
from sensegraft.knowledge.entity_linking import find_mentions

TERMS = st.sampled_from(["cat", "cats", "mice", "ice cream", "café", "zebra", "b12", "éclair"])
FACT_LISTS = st.lists(
    st.tuples(TERMS, st.sampled_from(["IsA", "UsedFor", "eats"]), TERMS, st.sampled_from([1, 2.5])), max_size=20
)
FACTS = [("cat", "eats", "fish"), ("cat", "IsA", "pet"), ("dog", "IsA", "pet"), ("cat", "has secret", "password")]


@given(FACT_LISTS)
def test_selection_equals_a_build_from_filtered_facts(facts):
    facts = [*facts, ("dog", "IsA", "pet")]
    knowledge = Knowledge.from_facts(facts).with_vectors("random")
    expected = Knowledge.from_facts([fact for fact in facts if fact[1] != "UsedFor"]).with_vectors("random")
    assert knowledge.select_relations(drop=["used for"]).fingerprint == expected.fingerprint
    assert knowledge.select_relations(keep=["is a", "Eats"]).fingerprint == expected.fingerprint


def test_keep_degrees_preserves_degrees_and_order():
    selection = Knowledge.from_facts(FACTS).select_relations(keep=["IsA"], keep_degrees=True)
    assert selection.lexicon.get_names() == ["dog", "pet", "cat"]
    assert selection.graph.degrees.tolist() == [1, 2, 3]
    assert {(fact.subject, fact.object) for fact in selection.iter_facts()} == {("cat", "pet"), ("dog", "pet")}


def test_selection_that_removes_nothing_returns_self():
    knowledge = Knowledge.from_facts(FACTS)
    assert knowledge.select_relations() is knowledge.select_relations(drop=["absent"]) is knowledge


def test_saved_selection_contains_no_removed_name(tmp_path):
    Knowledge.from_facts(FACTS).select_relations(drop=["has secret"]).save(tmp_path / "built")
    content = b"".join(path.read_bytes() for path in (tmp_path / "built").iterdir())
    assert b"fish" in content
    assert b"secret" not in content
    assert b"password" not in content


def test_large_selection_is_cached_and_keeps_its_own_sources(tmp_path, monkeypatch):
    monkeypatch.setattr(store, "MIN_CACHED_SELECTION_FACT_COUNT", 1)
    for name in ("first.tsv", "second.tsv"):
        (tmp_path / name).write_text("\n".join(map("\t".join, FACTS)))
    first = Knowledge.load(tmp_path / "first.tsv")
    assert first.select_relations(keep=["IsA"], keep_degrees=True).graph.degrees.tolist() == [1, 2, 3]
    assert first.select_relations(keep=["IsA"]).graph.degrees.tolist() == [1, 1, 2]
    monkeypatch.delattr(store, "select_subgraph")
    selection = Knowledge.load(tmp_path / "second.tsv").select_relations(keep=["IsA"])
    assert (len(selection), selection.sources) == (2, ["second.tsv"])


@pytest.mark.parametrize(
    "remove_facts", [Knowledge.without_facts, lambda knowledge: knowledge.select_relations(keep=["absent"])]
)
def test_empty_knowledge_supports_every_operation(tmp_path, remove_facts):
    empty = remove_facts(Knowledge.from_facts(FACTS).with_vectors("random"))
    empty.save(tmp_path / "built")
    loaded = Knowledge.load(tmp_path / "built")
    assert loaded.fingerprint == empty.fingerprint
    assert (len(loaded), list(loaded.iter_facts()), loaded.relations, loaded.vectors.shape) == (0, [], [], (0, 300))
    assert loaded.without_vectors().ensure_vectors().vectors.shape == (0, 300)
    assert len(loaded.shuffle_objects(0)) == 0
    mentions = find_mentions("The cat eats.", loaded.lexicon)
    assert (len(mentions.concepts), len(mentions.words)) == (0, 2)
    graph = loaded.graph
    for concepts in (np.zeros(0, np.int64), np.array([0])):
        for edges in (
            graph.find_edges(concepts, concepts),
            graph.get_outgoing_edges(concepts),
            graph.get_low_degree_edges(concepts, 4),
        ):
            assert loaded.get_triples(edges) == []
    assert len(Knowledge.build([loaded, Knowledge.from_facts(FACTS)])) == len(FACTS)
