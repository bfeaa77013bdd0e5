import numpy as np
import pytest
import synthetic_data
import torch
from model_factories import FAMILIES, QUESTIONS, create_reader
from safetensors.numpy import load_file

from sensegraft import Reader, train
from sensegraft.inference.scoring import score_questions
from sensegraft.modeling.lora import use_lora
from sensegraft.modeling.weights import get_trainable_parameters
from sensegraft.training.callbacks import CheckpointCallback


def compute_scores(reader):
    return np.concatenate(score_questions(QUESTIONS, reader.processor, reader.backend))


@pytest.mark.parametrize("family", FAMILIES)
def test_adapters_start_as_a_no_op_and_merging_keeps_their_scores(encoders, family):
    reader = create_reader(encoders(family, nli=True), "links")
    model, initial_scores = reader.backend.model, compute_scores(reader)
    weight_names, linear_count = (
        set(model.encoder.pretrained.state_dict()),
        len(list(model.encoder.iter_linear_modules())),
    )
    with use_lora(model, rank=2):
        np.testing.assert_allclose(compute_scores(reader), initial_scores, atol=1e-6)
        adapters = {
            name: value for name, value in get_trainable_parameters(model).items() if name.startswith("encoder.")
        }
        assert len(adapters) == 2 * linear_count
        assert all(".lora_" in name and 2 in value.shape for name, value in adapters.items())
        for value in adapters.values():
            torch.nn.init.normal_(value, std=0.05)
        adapted_scores = compute_scores(reader)
    assert np.abs(adapted_scores - initial_scores).max() > 1e-2
    np.testing.assert_allclose(compute_scores(reader), adapted_scores, atol=1e-4)
    assert set(model.encoder.pretrained.state_dict()) == weight_names


def test_a_lora_run_resumes_from_small_checkpoints_and_saves_merged_weights(encoders, tmp_path, monkeypatch):
    questions, knowledge = synthetic_data.create_connection_task(160)
    encoder = encoders(words=synthetic_data.VOCABULARY, hidden_size=64, dropout=0.0, initializer_range=0.05)
    settings = {"encoder": encoder, "knowledge": knowledge, "lora_rank": 4, "epochs": 3, "learning_rate": 5e-3}
    settings |= {"questions": questions[:80], "dev": questions[80:110], "device": "cpu"}
    uninterrupted = train(out=tmp_path / "uninterrupted", **settings)
    assert uninterrupted.evaluate(questions[110:]).accuracy >= 0.9

    commit_checkpoint = CheckpointCallback.on_save

    def interrupt_after_saving(*arguments, **options):
        commit_checkpoint(*arguments, **options)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(CheckpointCallback, "on_save", interrupt_after_saving)
        with pytest.raises(KeyboardInterrupt):
            train(out=tmp_path / "resumed", **settings)
    [checkpoint] = tmp_path.glob("resumed.unfinished/checkpoint-*/model.safetensors")
    assert all(".lora_" in name for name in load_file(checkpoint) if name.startswith("model.encoder."))
    train(out=tmp_path / "resumed", **settings)

    initial = load_file(f"{encoder}/model.safetensors")
    expected, resumed = (
        load_file(tmp_path / name / "encoder/model.safetensors") for name in ("uninterrupted", "resumed")
    )
    for name, weight in resumed.items():
        np.testing.assert_array_equal(weight, expected[name])
        is_adapted = name.startswith("encoder.layer") and weight.ndim == 2
        assert np.array_equal(weight, initial[name]) != is_adapted, name
    loaded = Reader.from_pretrained(tmp_path / "resumed", device="cpu")
    assert loaded.training["settings"]["lora_rank"] == 4
    assert loaded.answer(questions[0]).probabilities == pytest.approx(uninterrupted.answer(questions[0]).probabilities)
