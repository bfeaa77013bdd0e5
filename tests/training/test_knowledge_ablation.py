"""Training on tasks that only the graph can solve, with that graph, a shuffled one and none."""

import pytest
import synthetic_data
from model_factories import FUSIONS

from sensegraft import train
from sensegraft.enums import DEFAULT_ENCODER

CHANCE_ACCURACY = 1 / 3
DEV_COUNT = 50


def create_settings(encoders, initializer_range=0.05):
    encoder = encoders(
        words=synthetic_data.VOCABULARY, hidden_size=64, dropout=0.0, initializer_range=initializer_range
    )
    return {"encoder": encoder, "learning_rate": 1e-3}


def train_and_evaluate(questions, knowledge, *, training_count, **settings):
    test_start = training_count + DEV_COUNT
    reader = train(
        questions[:training_count], dev=questions[training_count:test_start], knowledge=knowledge, **settings
    )
    return reader.evaluate(questions[test_start:])


@pytest.mark.parametrize("fusion", FUSIONS[1:])
def test_only_the_correct_option_is_connected(encoders, fusion):
    questions, knowledge = synthetic_data.create_connection_task(550)
    settings = {"training_count": 200, "epochs": 3, "fusion": fusion, **create_settings(encoders)}
    assert train_and_evaluate(questions, knowledge, **settings).accuracy >= 0.9
    low, high = train_and_evaluate(questions, knowledge.shuffle_objects(0), **settings).interval
    assert low <= CHANCE_ACCURACY <= high


def test_accuracy_without_a_graph_is_at_chance(encoders, caplog):
    questions, _ = synthetic_data.create_connection_task(550)
    low, high = train_and_evaluate(questions, None, training_count=200, epochs=3, **create_settings(encoders)).interval
    assert low <= CHANCE_ACCURACY <= high
    assert "cannot be told from chance" in caplog.text


@pytest.mark.parametrize("fusion", ["links", "text"])
def test_the_relation_decides(encoders, fusion):
    questions, knowledge = synthetic_data.create_relation_task(1000)
    assert len(knowledge) == 3000
    # `text` must learn to match two tokens. It learns that more slowly from smaller initial weights.
    settings = {"epochs": 10, "fusion": fusion, **create_settings(encoders, initializer_range=0.1)}
    assert train_and_evaluate(questions, knowledge, training_count=400, **settings).accuracy >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("fusion", ["links", "text"])
def test_the_relation_decides_with_default_settings(fusion):
    questions, knowledge = synthetic_data.create_relation_task(1000)
    reader = train(questions[:400], dev=questions[400:450], knowledge=knowledge, fusion=fusion, encoder=DEFAULT_ENCODER)
    assert reader.evaluate(questions[450:]).accuracy >= 0.9
    # `text` solves the task before training, so the reader above may be the starting one.
    assert reader.training["dev_after_training"]["accuracy"] >= 0.9
