"""Running a reader on another graph than the one that it was trained with."""

import numpy as np
import pytest
from model_factories import FACTS, FUSIONS, QUESTIONS, create_knowledge, create_reader
from reader_inspection import compute_scores

from sensegraft import InputError, Knowledge
from sensegraft.retrieval.query_subgraph import build_query_subgraph


@pytest.mark.parametrize("fusion", ["links", "text"])
def test_a_fact_with_a_new_relation_is_used_without_retraining(encoders, fusion):
    reader = create_reader(encoders(), fusion)
    answer = reader.answer(QUESTIONS[0], knowledge=Knowledge.from_facts([*FACTS, ("cheque", "floats on", "sea")]))
    assert [str(path) for path in answer.evidence_for(2)] == ["cheque —floats on→ sea"]
    assert answer.probabilities != pytest.approx(reader.answer(QUESTIONS[0]).probabilities, abs=1e-4)


def test_a_relation_that_training_did_not_see_is_named_in_a_warning(encoders, caplog):
    create_reader(encoders(), "links").with_knowledge([*FACTS, ("cheque", "floats on", "sea")])
    assert caplog.messages == ["Relations that training did not see count only as 'related': floats on"]


def test_a_vector_fusion_keeps_its_vectors_and_counts_concepts_without_one(encoders, caplog):
    reader = create_reader(encoders(), "linear")
    replacement = Knowledge.from_facts([*FACTS, ("yak", "IsA", "ox")]).with_vectors("random")
    assert reader.answer(QUESTIONS[0], knowledge=replacement).probabilities == pytest.approx(
        reader.answer(QUESTIONS[0]).probabilities
    )
    assert "2 of this graph's 13 concepts have no vector" in caplog.text


def test_a_reader_without_a_graph_rejects_one(encoders):
    with pytest.raises(InputError, match="would ignore"):
        create_reader(encoders()).answer(QUESTIONS[0], knowledge=create_knowledge())


def test_relations_that_keep_relations_excludes_are_reported_as_excluded(encoders, caplog):
    reader = create_reader(encoders(), "links", keep_relations=["AtLocation"])
    kept_facts = [fact for fact in FACTS if fact[1] == "AtLocation"]
    replaced = reader.with_knowledge([*kept_facts, ("cheque", "floats on", "sea")])
    np.testing.assert_allclose(compute_scores(replaced), compute_scores(reader), atol=1e-5)
    [message] = caplog.messages
    assert message.endswith("exclude the facts of these relations: floats on")


@pytest.mark.parametrize("fusion", ["links", "text", "gate"])
def test_a_graph_that_keep_relations_would_empty_is_rejected(encoders, fusion):
    reader = create_reader(encoders(), fusion, keep_relations=["AtLocation"])
    with pytest.raises(InputError, match=r"keep_relations=\['AtLocation'\].* exclude every fact.*: floats on"):
        reader.with_knowledge([("cheque", "floats on", "sea")])


@pytest.mark.parametrize("fusion", FUSIONS[1:])
def test_a_query_subgraph_gives_the_probabilities_of_a_rebuilt_graph(encoders, fusion):
    reader = create_reader(encoders(), fusion)
    added_facts = [("cheque", "RelatedTo", "sea"), ("yak", "IsA", "cow")]
    for question in QUESTIONS:
        texts = [question.passage, question.question, *question.options]
        actual = reader.answer(question, knowledge=build_query_subgraph(reader.knowledge, texts, added_facts))
        expected = reader.answer(question, knowledge=Knowledge.from_facts([*FACTS, *added_facts]))
        assert actual.probabilities == pytest.approx(expected.probabilities, abs=1e-6)


def test_an_excluded_fact_in_a_query_subgraph_changes_no_probability(encoders):
    # The subgraph omits most of these facts, which raise the degree of "bank".
    distant_facts = [("bank", "RelatedTo", f"branch {letter}") for letter in "abcdefgh"]
    knowledge = Knowledge.from_facts([*FACTS, *distant_facts, ("yak", "Confidential", "ox")])
    reader, question = (
        create_reader(encoders(), "links", graph=knowledge, drop_relations=["Confidential"]),
        QUESTIONS[0],
    )
    texts = [question.passage, question.question, *question.options]
    subgraph = build_query_subgraph(reader.knowledge, texts, [("yak", "Confidential", "ox")])
    actual = reader.answer(question, knowledge=subgraph)
    assert actual.probabilities == pytest.approx(reader.answer(question).probabilities, abs=1e-6)


def test_the_training_graph_as_a_replacement_gives_the_same_scores_despite_excluded_facts(encoders):
    excluded_facts = [("bank", "Confidential", f"branch {letter}") for letter in "abcdefgh"]
    knowledge = Knowledge.from_facts([*FACTS, *excluded_facts])
    reader = create_reader(encoders(), "links", graph=knowledge, drop_relations=["Confidential"])
    np.testing.assert_allclose(compute_scores(reader.with_knowledge(knowledge)), compute_scores(reader), atol=1e-5)
