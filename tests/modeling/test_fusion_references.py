"""Each fusion with non-zero weights against its dense reference."""

import re
from itertools import product

import model_factories
import numpy as np
import pytest
import reference_features
import torch
from model_factories import FAMILIES, FUSIONS, LAYOUTS, compute_scores
from reference_features import QUESTIONS
from reference_layouts import OPTION, PASSAGE, QUESTION
from reference_model import ReferenceModel

from sensegraft import Knowledge

TOLERANCE = 1e-5
KNOWLEDGE = Knowledge.from_facts(reference_features.FACTS).with_vectors("random")
CASES = [*product(FAMILIES[:1], FUSIONS[1:], LAYOUTS), *model_factories.list_pairwise_cases(FAMILIES[1:], FUSIONS[1:])]


def assert_equals_reference(encoder, fusion, layout, **settings):
    reader = model_factories.create_reader(encoder, fusion, layout, graph=KNOWLEDGE, **settings)
    expected = ReferenceModel(reader, **settings).compute_scores(QUESTIONS)
    np.testing.assert_allclose(compute_scores(reader, QUESTIONS), expected, rtol=0, atol=TOLERANCE)
    assert np.abs(compute_scores(reader.without_knowledge(), QUESTIONS) - expected).max() > 100 * TOLERANCE


@pytest.mark.parametrize(("family", "fusion", "layout"), CASES)
def test_a_fusion_equals_its_dense_reference(encoders, family, fusion, layout):
    assert_equals_reference(encoders(family), fusion, layout)


@pytest.mark.parametrize(
    ("fusion", "layout", "settings"),
    [
        ("gate", "joint", {"hops": 1}),
        ("gate", "pair", {"directed": True}),
        ("linear", "shared", {"hops": "global"}),
        ("linear", "joint", {"layers": [1]}),
        ("attention", "joint", {"layers": [0, 1]}),
        ("attention", "shared", {"layers": [0], "hops": "global"}),
        ("links", "joint", {"directed": True, "layers": [0]}),
        ("text", "shared", {"directed": True}),
    ],
    ids=str,
)
def test_a_fusion_with_settings_equals_its_dense_reference(encoders, fusion, layout, settings):
    assert_equals_reference(encoders(), fusion, layout, **settings)


@pytest.mark.parametrize("fusion", ["linear", "attention", "links"])
def test_albert_with_hidden_and_inner_groups_equals_its_dense_reference(encoders, fusion):
    assert_equals_reference(encoders("albert", layer_count=3, num_hidden_groups=2, inner_group_num=2), fusion, "joint")


def mark_word_tokens(sequence, parts, option):
    """Return the words of `parts`, and a (words, tokens) matrix that marks the tokens of each."""
    words, rows = [], []
    for part in parts:
        indices = sequence.find_part_indices(part, option)
        for match in re.finditer(r"\w+", sequence.tokens[indices[0]].text):
            words.append(match[0])
            rows.append(
                [index in indices and token.overlaps(match.span()) for index, token in enumerate(sequence.tokens)]
            )
    return words, np.array(rows, float)


@pytest.mark.parametrize(("family", "fusion", "layout"), model_factories.list_covering_cases(FUSIONS[1:]))
@torch.no_grad()
def test_the_heat_map_is_the_penultimate_layers_attention_in_transformers(encoders, family, fusion, layout):
    reader = model_factories.create_reader(encoders(family, layer_count=3), fusion, layout, graph=KNOWLEDGE)
    answer = reader.answer(QUESTIONS[0])
    [(sequence, outputs)] = [
        (sequence, outputs)
        for sequence, outputs in ReferenceModel(reader).run_question(QUESTIONS[0], output_attentions=True)
        if answer.index in sequence.pooled_indices
    ]
    query_words, queries = mark_word_tokens(sequence, (QUESTION, OPTION), answer.index)
    key_words, keys = mark_word_tokens(sequence, (PASSAGE,), answer.index)
    expected = queries / queries.sum(1, keepdims=True) @ outputs.attentions[1][0].mean(0).numpy() @ keys.T
    heat_map = reader.attention(answer)
    assert (heat_map.rows, heat_map.columns) == (query_words, key_words)
    assert expected.max() > 100 * TOLERANCE
    np.testing.assert_allclose(heat_map.weights, expected, rtol=0, atol=TOLERANCE)
