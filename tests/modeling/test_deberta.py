"""DeBERTa's disentangled attention against Transformers'."""

import numpy as np
import pytest
import torch
import transformers
from model_factories import LAYOUTS, QUESTIONS, collate_questions, compute_scores, create_reader
from reference_model import ReferenceModel, encode_pair, load_model

from sensegraft import Question, Reader

LONG = Question(passage="a cow and the milk of the farm " * 40, question="what is cash", options=["money", "a bank"])
VARIANTS = [
    {},
    {"share_att_key": False},
    {"pos_att_type": "c2p"},
    {"pos_att_type": "p2c", "share_att_key": False},
    {"position_biased_input": True, "type_vocab_size": 2},
    {"position_buckets": -1},
    {"position_buckets": -1, "max_relative_positions": 8},
]


def assert_equals_transformers(reader, questions):
    uncached_scores = compute_scores(reader, questions)
    np.testing.assert_allclose(uncached_scores, ReferenceModel(reader).compute_scores(questions), atol=1e-5)
    reader.backend.prepare_for_inference()
    assert all(layer.is_cached for layer in reader.backend.model.encoder.layers)
    np.testing.assert_allclose(compute_scores(reader, questions), uncached_scores, atol=1e-6)


@pytest.mark.parametrize("settings", VARIANTS, ids=str)
def test_a_variant_equals_transformers_with_and_without_cached_positions(encoders, settings):
    assert_equals_transformers(create_reader(encoders("deberta-v2", **settings)), QUESTIONS)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_distances_above_128_equal_transformers_with_256_buckets(encoders, layout):
    reader = create_reader(encoders("deberta-v2", position_buckets=256, max_position_embeddings=512), layout=layout)
    [sequence, *_] = reader.processor.encode_questions([LONG]).sequences
    assert len(sequence.passage.text) > 256
    assert_equals_transformers(reader, [LONG, *QUESTIONS])


@pytest.mark.parametrize("settings", VARIANTS[:2], ids=str)
def test_gradients_equal_transformers(encoders, settings):
    encoder = encoders("deberta-v2", **settings)
    reader, reference = create_reader(encoder, layout="pair"), transformers.AutoModel.from_pretrained(encoder).eval()
    model = reader.backend.model.eval()
    model(collate_questions(reader)).sum().backward()
    for question in QUESTIONS:
        for option in question.options:
            state = reference(**encode_pair(encoder, question, option)).last_hidden_state[0, 0]
            (state @ model.head.linear.weight[0].detach().cpu()).backward()
    for name, expected in reference.named_parameters():
        gradient = model.encoder.pretrained.get_parameter(name).grad.cpu()
        np.testing.assert_allclose(gradient, expected.grad, rtol=1e-3, atol=1e-5, err_msg=name)


@pytest.mark.slow
@torch.no_grad()
def test_a_pretrained_checkpoint_equals_transformers():
    name, questions = "cross-encoder/nli-deberta-v3-xsmall", [*QUESTIONS, LONG]
    model = load_model(name, transformers.AutoModelForSequenceClassification)
    inputs = [encode_pair(name, question, option) for question in questions for option in question.options]
    logits, labels = torch.cat([model(**encoding).logits for encoding in inputs]), model.config.label2id
    expected = 0.4 * (logits[:, labels["entailment"]] - logits[:, labels["contradiction"]])
    scores = compute_scores(Reader.from_pretrained(name, precision="fp32"), questions)
    np.testing.assert_allclose(scores, expected, atol=1e-4)
