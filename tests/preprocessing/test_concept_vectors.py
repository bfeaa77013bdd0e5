"""The concept vectors and tags that each token receives."""

import model_factories
import numpy as np
import pytest
import torch

from sensegraft import Question, Reader, train
from sensegraft.fusions.concept_vectors.module import CONCEPT_SCALE
from sensegraft.preprocessing.collator import collate_sequences

QUESTION = Question(passage="Dollars buy ice cream, not grass.", question="What is it?", options=["milk", "sea"])


def list_unmasked_tokens(reader):
    [sequence] = reader.processor.encode_questions([QUESTION]).sequences
    tokenizer, name = reader.processor.tokenizer.tokenizer, reader.knowledge.lexicon.get_name
    return {
        (tokenizer.id_to_token(sequence.token_ids[token]), name(concept))
        for token, concept in sequence.features["token_concepts"]
    }


def test_the_mask_passes_only_reached_concepts_and_global_passes_every_subword(encoders):
    reached = {("milk", "milk"), ("ice", "ice_cream"), ("cream", "ice_cream"), ("cream", "cream")}
    assert list_unmasked_tokens(model_factories.create_reader(encoders(), "gate")) == reached
    subwords = {(piece, "dollar") for piece in ("d", "##o", "##l", "##a", "##r", "##s")}
    assert list_unmasked_tokens(model_factories.create_reader(encoders(), "gate", hops="global")) == reached | subwords
    assert list_unmasked_tokens(model_factories.create_reader(encoders(), "gate", "shared")) == {("milk", "milk")}


def test_a_token_in_two_concepts_gets_their_softmax_weighted_sum(encoders):
    reader = model_factories.create_reader(encoders(), "gate")
    [sequence], fusion, knowledge = (
        reader.processor.encode_questions([QUESTION]).sequences,
        reader.backend.model.fusion,
        reader.knowledge,
    )
    with torch.no_grad():
        embeddings = fusion.encode_knowledge(
            reader.backend.to_tensors(collate_sequences([sequence], reader.processor, reader.backend.packing))
        ).cpu()
    vectors = np.array(
        [knowledge.vectors[knowledge.lexicon.find_concept(name)] for name in ("cream", "ice_cream")], float
    )
    vectors *= CONCEPT_SCALE
    weights = np.exp(vectors @ fusion.concept_scorer.weight.detach().cpu().numpy()[0, :-1])
    token = sequence.token_ids.index(reader.processor.tokenizer.tokenizer.token_to_id("cream"))
    np.testing.assert_allclose(embeddings[token, :-1], weights @ vectors / weights.sum(), atol=1e-5)
    assert not embeddings[0].any()


@pytest.mark.parametrize("graph", [None, model_factories.create_knowledge()])
def test_token_attributes_come_from_spacy_and_are_learned(encoders, tmp_path, graph):
    pytest.importorskip("en_core_web_sm")
    from sensegraft.fusions.concept_vectors.token_tags import TAG_IDS

    trained = train(
        model_factories.QUESTIONS,
        dev=model_factories.QUESTIONS,
        encoder=encoders(),
        knowledge=graph,
        attributes=["pos", "entity"],
        out=tmp_path / "r",
    )
    reader = Reader.from_pretrained(tmp_path / "r")
    [sequence] = reader.processor.encode_questions(
        [Question(passage="London is big.", question="Where?", options=["a", "b"])]
    ).sequences
    assert sequence.features["token_tags"][0].tolist() == [0, TAG_IDS["pos"]["PROPN"], TAG_IDS["entity"]["GPE"]]
    gate = reader.backend.model.fusion.gate.weight
    assert gate.shape[1] == 100 + (301 if graph else 0)
    assert gate[:, -100:].any(dim=0).all()
    assert reader.answer(model_factories.QUESTIONS[0]).probabilities == pytest.approx(
        trained.answer(model_factories.QUESTIONS[0]).probabilities
    )
