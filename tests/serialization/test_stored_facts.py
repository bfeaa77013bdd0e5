"""A saved reader contains only the facts that it uses."""

import numpy as np
import pytest
from model_factories import FACTS, FUSIONS, QUESTIONS, create_reader
from reader_inspection import FIXTURES, GRAPH_ONLY_CONCEPTS, compute_scores, find_stored_strings

from sensegraft import Knowledge, Reader, train

CONFIDENTIAL_FACTS = [("bank", "Confidential", "secretalphabank"), ("secretbetacow", "Confidential", "cow")]
CONFIDENTIAL_CONCEPTS = {"secretalphabank", "secretbetacow"}


def check_saving_without_knowledge(reader, directory):
    reader.save_pretrained(directory / "with")
    assert find_stored_strings(directory / "with", GRAPH_ONLY_CONCEPTS) == GRAPH_ONLY_CONCEPTS

    reader.without_knowledge().save_pretrained(directory / "without")
    assert find_stored_strings(directory / "without", GRAPH_ONLY_CONCEPTS) == set()
    loaded = Reader.from_pretrained(directory / "without", precision="fp32")
    assert (len(loaded.knowledge), loaded.knowledge.lexicon.get_names()) == (0, [])
    np.testing.assert_allclose(compute_scores(loaded), compute_scores(reader.without_knowledge()), atol=1e-5)
    assert np.abs(compute_scores(loaded) - compute_scores(reader)).max() > 1e-3


@pytest.mark.parametrize("fusion", FUSIONS[1:])
def test_a_reader_without_knowledge_stores_no_fact(encoders, tmp_path, fusion):
    check_saving_without_knowledge(create_reader(encoders(), fusion), tmp_path)


@pytest.mark.parametrize("name", ["format-1/links-exported", "format-2/gate-exported"])
def test_an_export_without_knowledge_stores_no_fact(tmp_path, name):
    check_saving_without_knowledge(Reader.from_pretrained(FIXTURES / name), tmp_path)


@pytest.mark.parametrize("fusion", ["links", "text"])
def test_a_reader_saved_without_knowledge_accepts_it_again(encoders, tmp_path, fusion):
    reader = create_reader(encoders(), fusion)
    reader.without_knowledge().save_pretrained(tmp_path / "reader")
    loaded = Reader.from_pretrained(tmp_path / "reader", knowledge=FACTS, precision="fp32")
    np.testing.assert_allclose(compute_scores(loaded), compute_scores(reader), atol=1e-5)


def test_overwriting_with_a_reader_without_knowledge_leaves_no_fact(encoders, tmp_path):
    create_reader(encoders(), "gate").save_pretrained(tmp_path / "reader")
    Reader.from_pretrained(tmp_path / "reader").without_knowledge().save_pretrained(tmp_path / "reader", overwrite=True)
    assert find_stored_strings(tmp_path, GRAPH_ONLY_CONCEPTS) == set()


@pytest.mark.parametrize(
    ("fusion", "selection"),
    [
        ("links", {"drop_relations": ["Confidential"]}),
        ("gate", {"keep_relations": sorted({fact[1] for fact in FACTS})}),
    ],
)
def test_training_stores_no_excluded_fact(encoders, tmp_path, fusion, selection):
    settings = {"encoder": encoders(), "fusion": fusion, "epochs": 1, **selection}
    train(QUESTIONS, dev=QUESTIONS, knowledge=[*FACTS, *CONFIDENTIAL_FACTS], out=tmp_path / "reader", **settings)
    assert find_stored_strings(tmp_path, CONFIDENTIAL_CONCEPTS | GRAPH_ONLY_CONCEPTS) == GRAPH_ONLY_CONCEPTS
    assert len(Knowledge.load(tmp_path / "reader/knowledge")) == len(FACTS)


def test_a_replacement_graph_is_stored_without_its_excluded_facts(encoders, tmp_path):
    knowledge = Knowledge.from_facts([*FACTS, ("yak", "Confidential", "ox")])
    reader = create_reader(encoders(), "links", graph=knowledge, drop_relations=["Confidential"])
    reader.with_knowledge([*FACTS, *CONFIDENTIAL_FACTS]).save_pretrained(tmp_path / "reader")
    assert find_stored_strings(tmp_path, CONFIDENTIAL_CONCEPTS | GRAPH_ONLY_CONCEPTS) == GRAPH_ONLY_CONCEPTS


def test_resaving_a_format_2_reader_removes_its_excluded_facts_and_keeps_its_scores(tmp_path):
    directory = FIXTURES / "format-2/links-drop-relations"
    assert find_stored_strings(directory, CONFIDENTIAL_CONCEPTS) == CONFIDENTIAL_CONCEPTS
    released = Reader.from_pretrained(directory, precision="fp32")
    released.save_pretrained(tmp_path / "reader")
    assert find_stored_strings(tmp_path, {"secret", *GRAPH_ONLY_CONCEPTS}) == GRAPH_ONLY_CONCEPTS
    resaved = Reader.from_pretrained(tmp_path / "reader", precision="fp32")
    np.testing.assert_allclose(compute_scores(resaved), compute_scores(released), atol=1e-5)
