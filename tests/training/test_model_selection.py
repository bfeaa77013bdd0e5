"""Training returns the starting reader unless an epoch beats it."""

from dataclasses import asdict

import numpy as np
import pytest
import synthetic_data
from safetensors.numpy import load_file
from scipy.stats import binomtest

from sensegraft import Question, train
from sensegraft.training.selection import is_improvement


@pytest.mark.parametrize("loss_count", range(6))
def test_a_trained_start_is_replaced_exactly_when_a_sign_test_rejects_it(loss_count):
    for win_count in range(15):
        is_trained_correct = np.repeat([True, False, True, False], [win_count, loss_count, 3, 2])
        is_start_correct = np.repeat([False, True, True, False], [win_count, loss_count, 3, 2])
        expected = win_count > 0 and binomtest(win_count, win_count + loss_count, alternative="greater").pvalue < 0.05
        assert is_improvement(is_trained_correct, is_start_correct, has_trained_start=True) == expected
        assert is_improvement(is_trained_correct, is_start_correct, has_trained_start=False) == (
            win_count >= loss_count
        )


def test_harmful_training_returns_the_starting_reader(encoders, tmp_path, caplog):
    questions, knowledge = synthetic_data.create_connection_task(140)
    settings = {"knowledge": knowledge, "dev": questions[100:], "epochs": 3, "learning_rate": 1e-3}
    encoder = encoders(words=synthetic_data.VOCABULARY, hidden_size=64, dropout=0.0, initializer_range=0.05, nli=True)
    first = train(questions[:100], encoder=encoder, out=tmp_path / "first", **settings).training
    assert first["best_epoch"] > 0
    assert first["dev_before_training"]["accuracy"] < 0.6 < 0.9 < first["dev"]["accuracy"]
    assert "starting weights are kept" not in caplog.text

    mislabeled = [
        Question(passage=old.passage, question=old.question, options=old.options, answer=(old.answer + 1) % 3)
        for old in questions[:100]
    ]
    reader = train(
        mislabeled, encoder=tmp_path / "first", out=tmp_path / "second", **settings | {"learning_rate": 1e-2}
    )
    second = reader.training
    assert second["dev_after_training"]["accuracy"] < first["dev"]["accuracy"]
    assert (second["best_epoch"], second["dev"], second["dev_before_training"]) == (0, first["dev"], first["dev"])
    assert asdict(reader.evaluate(questions[100:])).items() >= first["dev"].items()
    assert "starting weights are kept" in caplog.text
    for filename in ("graft.safetensors", "encoder/model.safetensors"):
        np.testing.assert_equal(*(load_file(tmp_path / name / filename) for name in ("first", "second")))
