"""Scores do not depend on batching, option order, saving, copying or precision."""

from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from model_factories import FAMILIES, QUESTIONS, compute_scores, create_reader, list_covering_cases, list_pairwise_cases

from sensegraft import Question, Reader
from sensegraft.backends.pytorch import TorchBackend
from sensegraft.enums import Precision
from sensegraft.inference import scoring


@pytest.mark.parametrize(("family", "fusion", "layout"), list_pairwise_cases())
def test_scores_are_independent_of_batching_option_order_and_packing(encoders, family, fusion, layout):
    reader = create_reader(encoders(family), fusion, layout)
    expected = compute_scores(reader)
    reader.backend.packing = replace(reader.backend.packing, has_fixed_buckets=True, pad_to_multiple_of=1)
    reversed_questions = [
        Question(passage=question.passage, question=question.question, options=question.options[::-1])
        for question in QUESTIONS
    ]
    scores = np.concatenate([compute_scores(reader, [question])[::-1] for question in reversed_questions])
    np.testing.assert_allclose(scores, expected, atol=1e-4)


@pytest.mark.parametrize("layout", ["joint", "shared"])
@pytest.mark.parametrize("chunk_characters", [1, 200])
def test_scores_are_independent_of_chunking(encoders, monkeypatch, layout, chunk_characters):
    reader, questions = create_reader(encoders(), "links", layout), [*QUESTIONS, *QUESTIONS[::-1]]
    expected, chunks, encode_questions = compute_scores(reader, questions), [], reader.processor.encode_questions
    monkeypatch.setattr(scoring, "CHUNK_CHARACTERS", chunk_characters)
    reader.processor.encode_questions = lambda chunk: chunks.append(chunk) or encode_questions(chunk)
    np.testing.assert_allclose(compute_scores(reader, questions), expected, atol=1e-5)
    assert sum(map(len, chunks)) == len(questions)
    for chunk in chunks:
        assert len(chunk) == 1 or sum(question.character_count for question in chunk) <= chunk_characters


@pytest.mark.parametrize(("family", "fusion", "layout"), list_covering_cases())
def test_a_saved_reader_has_the_same_scores_in_fp32_and_close_ones_in_bf16(encoders, tmp_path, family, fusion, layout):
    reader = create_reader(encoders(family, nli=True), fusion, layout)
    torch.nn.init.normal_(reader.backend.model.head.linear.weight, std=0.2)
    reader.save_pretrained(tmp_path / "first")
    (tmp_path / "first").rename(tmp_path / "moved")
    expected = compute_scores(reader)
    fp32_scores, bf16_scores = (
        compute_scores(Reader.from_pretrained(tmp_path / "moved", precision=name)) for name in ("fp32", "bf16")
    )
    np.testing.assert_allclose(fp32_scores, expected, atol=1e-6)
    assert 1e-5 < (bf16_scores - expected).std() < 0.1 * expected.std()


@pytest.mark.parametrize("family", FAMILIES)
@torch.no_grad()
def test_a_deep_copy_uses_its_own_weights(encoders, family):
    reader = create_reader(encoders(family, nli=True), "links")
    expected = compute_scores(reader)
    copied_reader = Reader(reader.processor, TorchBackend(deepcopy(reader.backend.model), Precision.FP32))
    for parameter in reader.backend.model.parameters():
        parameter.fill_(torch.nan)
    assert np.isfinite(expected).all()
    np.testing.assert_allclose(compute_scores(copied_reader), expected, atol=1e-6)
