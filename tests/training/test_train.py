"""`train`: its validation, its logs and the reader that it returns."""

import pytest
from model_factories import FACTS, QUESTIONS
from reader_inspection import assert_equal_weights

from sensegraft import InputError, Question, Reader, train


def test_the_seed_determines_the_weights(encoders, task_paths, tmp_path):
    for name, seed in (("first", 1), ("repeated", 1), ("other", 2)):
        reader = train(encoder=encoders(), epochs=1, seed=seed, device="cpu", out=tmp_path / name, **task_paths)
        assert reader.training["best_epoch"] == 1
    assert_equal_weights(tmp_path / "first", tmp_path / "repeated")
    with pytest.raises(AssertionError):
        assert_equal_weights(tmp_path / "first", tmp_path / "other")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["first", "other", "repeated"]


def test_the_saved_reader_is_the_best_epoch_with_its_temperature(encoders, connection_task, tmp_path, caplog):
    caplog.set_level("INFO", "sensegraft")
    questions, dev = connection_task[0][:24], connection_task[0][24:]
    train(questions, dev=dev, encoder=encoders(), epochs=6, learning_rate=3e-3, device="cpu", out=tmp_path / "reader")
    accuracies = [record.args[1] for record in caplog.records if record.msg.startswith("Epoch")]
    reader = Reader.from_pretrained(tmp_path / "reader", device="cpu")
    assert len(set(accuracies)) > 1
    assert 100 * reader.evaluate(dev).accuracy == pytest.approx(max(accuracies))
    assert reader.config.temperature != 1


def test_keep_relations_gives_the_reader_of_a_graph_with_only_those_relations(encoders, tmp_path):
    settings = {"dev": QUESTIONS, "encoder": encoders(), "epochs": 2, "device": "cpu"}
    kept_facts = [fact for fact in FACTS if fact[1] in ("AtLocation", "IsA")]
    expected = train(QUESTIONS, knowledge=kept_facts, out=tmp_path / "expected", **settings)
    train(QUESTIONS, knowledge=FACTS, keep_relations=["at location", "IsA"], out=tmp_path / "actual", **settings)
    reader = Reader.from_pretrained(tmp_path / "actual")
    assert reader.config.relations == ("AtLocation", "IsA")
    assert reader.knowledge.fingerprint == expected.knowledge.fingerprint
    assert_equal_weights(tmp_path / "actual", tmp_path / "expected")
    assert "cheque —AtLocation→ bank" in map(str, reader.answer(QUESTIONS[0]).evidence)


def test_the_coverage_log_lists_the_words_that_the_graph_lacks(encoders, task_paths, caplog):
    caplog.set_level("INFO", "sensegraft")
    train(encoder=encoders(), epochs=1, **task_paths)
    assert "in 100% of the questions" in caplog.text
    assert "Frequent words that it lacks: comes, goes" in caplog.text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"fusion": "none", "knowledge": FACTS}, "would ignore the knowledge"),
        ({"fusion": "linear"}, "needs a graph"),
        ({"epochs": 0}, "epochs = '0' is not valid"),
        ({"epoch": 3}, "no setting 'epoch'"),
        ({"knowledge": FACTS, "drop_relations": ["UsedFor"]}, "no relation 'UsedFor'"),
        ({"knowledge": FACTS, "keep_relations": ["IsA"], "drop_relations": ["IsA"]}, "exclude every fact"),
        ({"dev": [Question(question="Which?", options=["a", "b"])]}, "there is no answer"),
        ({"report_to": "nowhere"}, "nowhere"),
    ],
)
def test_invalid_settings_are_rejected_before_the_encoder_is_opened(settings, message):
    with pytest.raises(InputError, match=message):
        train(QUESTIONS, encoder="./no-such-encoder", **settings)
