"""The fusions' parameters: their count, their gradients and their effect."""

from pkgutil import resolve_name

import numpy as np
import pytest
import reference_features
import torch
from model_factories import (
    FUSIONS,
    LAYOUTS,
    QUESTIONS,
    collate_questions,
    compute_scores,
    create_reader,
    list_pairwise_cases,
)

from sensegraft import Knowledge, Question
from sensegraft.config import ReaderConfig
from sensegraft.modeling.encoders.base import EncoderShape
from sensegraft.modeling.weights import get_added_parameters

BERT_BASE = EncoderShape(embedding_size=768, hidden_size=768, layer_count=12, head_count=12)


def count_parameters(fusion, **settings):
    config = ReaderConfig(fusion=fusion, vector_size=300, fusion_settings=settings)
    module = resolve_name(config.fusion_spec.module)(config, BERT_BASE)
    return sum(parameter.numel() for parameter in module.parameters())


@pytest.mark.parametrize(("fusion", "millions"), [("gate", 0.23), ("linear", 2.76), ("attention", 1.05)])
def test_parameter_counts_match_table_5(fusion, millions):
    assert count_parameters(fusion) == pytest.approx(millions * 1e6, rel=0.01)


def test_only_the_selected_layers_have_parameters():
    assert count_parameters("linear", layers=(0, 1, 2)) == pytest.approx(2.76e6 / 4, rel=0.01)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("fusion", FUSIONS[1:])
def test_knowledge_moves_the_scores(encoders, fusion, layout):
    # Most options of these questions have a fact with the question, which every layout can use.
    reader = create_reader(encoders(), fusion, layout, graph=Knowledge.from_facts(reference_features.FACTS))
    enabled, disabled = (
        compute_scores(variant, reference_features.QUESTIONS) for variant in (reader, reader.without_knowledge())
    )
    assert np.abs(enabled - disabled).max() > 1e-3


@pytest.mark.parametrize(("family", "fusion"), [case[:2] for case in list_pairwise_cases(fusions=FUSIONS[1:-1])])
def test_after_one_update_gradients_reach_every_added_parameter(encoders, family, fusion):
    reader = create_reader(encoders(family), fusion, perturb=False)
    short_question = Question(question="cow", options=["farm", "sea"])  # a link within ModernBERT's sliding window
    model, batch = reader.backend.model, collate_questions(reader, [*QUESTIONS, short_question])
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for _ in range(2):
        optimizer.zero_grad()
        model(batch).square().sum().backward()
        optimizer.step()
    assert [name for name, value in get_added_parameters(model).items() if not value.grad.any()] == []


@pytest.mark.parametrize("layout", LAYOUTS)
def test_link_gradients_match_finite_differences(encoders, layout):
    reader = create_reader(encoders(), "links", layout)
    model, batch = reader.backend.model.eval(), collate_questions(reader)
    model(batch).sum().backward()
    for parameter in model.fusion.parameters():
        gradient_norm = parameter.grad.norm()
        step = 1e-3 * parameter.grad / gradient_norm
        with torch.no_grad():
            parameter += step
            higher = model(batch).sum()
            parameter -= 2 * step
            lower = model(batch).sum()
            parameter += step
        assert float(higher - lower) / 2e-3 == pytest.approx(float(gradient_norm), rel=0.05)
