"""The packed forward pass against Transformers' own, for every family, with fusions that are still no-ops."""

import numpy as np
import pytest
import torch
import transformers
from model_factories import FAMILIES, FUSIONS, QUESTIONS, compute_scores, create_reader
from reference_model import ReferenceModel, encode_pair, load_model

from sensegraft import Question, Reader

LEARNED_FUSIONS = [fusion for fusion in FUSIONS if fusion != "text"]


def list_fusions(family):
    """BERT gets every learned fusion, and each other family one."""
    return LEARNED_FUSIONS if family == "bert" else [LEARNED_FUSIONS[FAMILIES.index(family) % len(LEARNED_FUSIONS)]]


@pytest.mark.parametrize("family", FAMILIES)
@torch.no_grad()
def test_an_untrained_fusion_in_pair_equals_transformers(encoders, family):
    encoder = encoders(family)
    inputs = [encode_pair(encoder, question, option) for question in QUESTIONS for option in question.options]
    states = torch.stack([load_model(encoder)(**encoding).last_hidden_state[0, 0] for encoding in inputs])
    for fusion in list_fusions(family):
        reader = create_reader(encoder, fusion, "pair", perturb=False)
        expected = states @ reader.backend.model.head.linear.weight[0].cpu()
        np.testing.assert_allclose(compute_scores(reader), expected, atol=1e-4, err_msg=fusion)


@pytest.mark.parametrize("family", FAMILIES)
@torch.no_grad()
def test_an_nli_checkpoint_ranks_by_its_entailment_head(encoders, family):
    encoder = encoders(family, nli=True)
    model = load_model(encoder, transformers.AutoModelForSequenceClassification)
    for answer in Reader.from_pretrained(encoder, precision="fp32").predict(QUESTIONS):
        question = answer.question
        logits = torch.cat([model(**encode_pair(encoder, question, option)).logits for option in question.options])
        np.testing.assert_allclose(answer.probabilities, (0.4 * (logits[:, 1] - logits[:, 0])).softmax(0), atol=1e-4)


@pytest.mark.parametrize("layout", ["joint", "shared"])
@pytest.mark.parametrize("family", FAMILIES)
def test_block_attention_equals_a_dense_mask(encoders, family, layout):
    reference = ReferenceModel(create_reader(encoders(family), "none", layout))
    for fusion in list_fusions(family):
        reader = create_reader(encoders(family), fusion, layout, perturb=False)
        reference.head_weight = reader.backend.model.head.linear.weight[0].detach().cpu()
        np.testing.assert_allclose(compute_scores(reader), reference.compute_scores(QUESTIONS), atol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_joint_equals_pair_when_the_options_are_equal(encoders, family):
    long_question = Question(passage="The bank is shut.", question="Why? " * 15, options=["cash", "farm"])
    questions = [
        Question(passage=question.passage, question=question.question, options=[question.options[0]] * count)
        for question, count in [*((question, 3) for question in QUESTIONS), (long_question, 20)]
    ]
    pair, joint = (create_reader(encoders(family, nli=True), "none", layout) for layout in ("pair", "joint"))
    np.testing.assert_allclose(compute_scores(joint, questions), compute_scores(pair, questions), atol=1e-5)


@pytest.mark.parametrize(("layer_count", "group_count", "inner_count"), [(4, 2, 1), (2, 1, 2), (3, 2, 2)])
@torch.no_grad()
def test_albert_groups_equal_transformers(encoders, layer_count, group_count, inner_count):
    encoder = encoders("albert", layer_count=layer_count, num_hidden_groups=group_count, inner_group_num=inner_count)
    reader = create_reader(encoder, layout="shared")
    np.testing.assert_allclose(compute_scores(reader), ReferenceModel(reader).compute_scores(QUESTIONS), atol=1e-5)
