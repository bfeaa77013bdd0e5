"""ONNX export in fp32 and int8."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from model_factories import FUSIONS, QUESTIONS, compute_scores, create_reader, list_covering_cases

from sensegraft import Question, Reader
from sensegraft.export import export
from sensegraft.export.quantization import smooth_outliers

LONG = Question(passage="The cow gave milk at the farm. " * 60, question="What?", options=["money", "ice cream"])
UNLINKED = Question(question="Who?", options=["x", "y"])
# Every family, fusion and layout occurs at least once. The quick suite runs the first case.
CASES = [
    pytest.param(*case, marks=[pytest.mark.slow] * (case[0] != "bert"))
    for case in list_covering_cases(("links", *sorted(set(FUSIONS) - {"links"})))
]


@pytest.mark.parametrize(("family", "fusion", "layout"), CASES)
def test_an_export_answers_as_its_reader_does_without_torch(encoders, tmp_path, family, fusion, layout):
    reader = create_reader(encoders(family, nli=True), fusion, layout)
    torch.nn.init.normal_(reader.backend.model.head.linear.weight, std=0.2)
    reader.save_pretrained(tmp_path / "reader")
    export(tmp_path / "reader", tmp_path / "export")
    fp32_reader, int8_reader = (Reader.from_pretrained(tmp_path / "export", precision=name) for name in (None, "int8"))
    batches = ([*QUESTIONS, LONG], [UNLINKED], QUESTIONS[:1])
    expected, fp32_scores, int8_scores = (
        np.concatenate([compute_scores(variant, questions) for questions in batches])
        for variant in (reader, fp32_reader, int8_reader)
    )
    np.testing.assert_allclose(fp32_scores, expected, atol=1e-4)
    # The ratio is 1 for constant logits, 0.2 if the int8 kernels saturate, and 0 for a graph that is not quantized.
    assert 1e-4 < (int8_scores - expected).std() / expected.std() < 0.15
    for questions in batches:
        answers = (variant.predict(questions) for variant in (reader, fp32_reader, int8_reader))
        for answer, fp32_answer, int8_answer in zip(*answers, strict=True):
            assert fp32_answer.probabilities == pytest.approx(answer.probabilities, abs=1e-4)
            assert int8_answer.probabilities == pytest.approx(answer.probabilities, abs=0.1)
            assert fp32_answer.evidence == answer.evidence
    answer = reader.answer(QUESTIONS[0])
    np.testing.assert_allclose(fp32_reader.attention(answer).weights, reader.attention(answer).weights, atol=1e-4)

    arguments = ["ask", str(tmp_path / "export"), "--question", "Where?", "--option", "farm", "--option", "sea"]
    code = f"import sys; sys.modules['torch'] = None; from sensegraft.cli import main; main({arguments!r})"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, encoding="utf-8")
    assert result.stdout.startswith("Answer: "), result.stderr


def test_smoothing_reduces_an_outlier_channel_and_changes_no_score(encoders):
    reader, maxima = create_reader(encoders()), []
    layer = reader.backend.model.encoder.pretrained.encoder.layer[0]
    layer.attention.output.LayerNorm.bias.data[3] = 200
    expected = reader.answer(QUESTIONS[0]).probabilities
    smooth_outliers(reader.backend.model, lambda: reader.predict(QUESTIONS))
    layer.intermediate.dense.register_forward_hook(lambda _, inputs, __: maxima.append(inputs[0].max()))
    assert reader.answer(QUESTIONS[0]).probabilities == pytest.approx(expected, abs=1e-4)
    assert maxima[0] < 40
