"""Training that starts from a saved reader. The learning rate is near zero, so the result shows what was copied."""

import numpy as np
import pytest
from model_factories import FACTS, QUESTIONS, create_knowledge, create_reader
from reader_inspection import assert_equal_weights, compute_scores

from sensegraft import Knowledge, train

pytestmark = pytest.mark.usefixtures("fp32_precision")
# No question mentions these concepts, and the relation sorts before those of FACTS.
EXTENDED_FACTS = [("yak", "Absorbs", "ox"), *FACTS]


def save_initial_reader(encoder, fusion, directory, **settings):
    reader = create_reader(encoder, fusion, **settings)
    reader.save_pretrained(directory)
    return reader


def continue_training(directory, **settings):
    return train(QUESTIONS, dev=QUESTIONS, encoder=directory, epochs=1, learning_rate=1e-9, **settings)


def test_the_same_graph_keeps_every_weight(saved_reader, tmp_path, caplog):
    continue_training(saved_reader, knowledge=create_knowledge(), fusion="links", out=tmp_path / "reader")
    assert_equal_weights(tmp_path / "reader", saved_reader, tolerance=1e-5)
    assert "not carried over" not in caplog.text


@pytest.mark.parametrize(
    ("initial_facts", "facts"), [(FACTS, EXTENDED_FACTS), (EXTENDED_FACTS, FACTS)], ids=["added", "removed"]
)
def test_learned_relations_are_matched_by_name(encoders, tmp_path, caplog, initial_facts, facts):
    initial = save_initial_reader(encoders(), "links", tmp_path / "initial", graph=Knowledge.from_facts(initial_facts))
    reader = continue_training(tmp_path / "initial", knowledge=facts)
    assert {initial.config.relations[0], reader.config.relations[0]} == {"Absorbs", "AtLocation"}
    np.testing.assert_allclose(compute_scores(reader), compute_scores(initial), atol=1e-5)
    assert np.abs(compute_scores(reader.without_knowledge()) - compute_scores(initial)).max() > 1e-2
    assert "not carried over" not in caplog.text


@pytest.mark.parametrize("fusion", ["gate", "linear", "attention"])
def test_an_edited_graph_keeps_the_weights_and_vectors_of_a_vector_fusion(encoders, tmp_path, caplog, fusion):
    initial = save_initial_reader(encoders(), fusion, tmp_path / "initial")
    reader = continue_training(tmp_path / "initial", knowledge=EXTENDED_FACTS, fusion=fusion, out=tmp_path / "reader")
    assert_equal_weights(tmp_path / "reader", tmp_path / "initial", tolerance=1e-5)
    for name, expected in zip(initial.knowledge.lexicon.get_names(), initial.knowledge.vectors, strict=True):
        np.testing.assert_array_equal(reader.knowledge.vectors[reader.knowledge.lexicon.find_concept(name)], expected)
    np.testing.assert_allclose(compute_scores(reader), compute_scores(initial), atol=1e-5)
    assert "2 of this graph's 13 concepts have no vector" in caplog.text
    assert "not carried over" not in caplog.text


@pytest.mark.parametrize(
    ("initial_fusion", "settings", "lost_names"),
    [
        ("links", {"fusion": "text"}, "graft.biases.0, graft.biases.1, graft.traits.weight"),
        ("links", {"fusion": "links", "layers": [1]}, "graft.biases.0"),
        ("gate", {"fusion": "gate"}, "graft.concept_weight.weight, graft.gate.weight"),
    ],
    ids=["other fusion", "fewer layers", "other vectors"],
)
def test_weights_that_cannot_be_kept_are_named_in_a_warning(
    encoders, tmp_path, caplog, initial_fusion, settings, lost_names
):
    save_initial_reader(encoders(), initial_fusion, tmp_path / "initial")
    continue_training(tmp_path / "initial", knowledge=create_knowledge().with_vectors("random"), **settings)
    assert f"are not carried over: {lost_names}. " in caplog.text
