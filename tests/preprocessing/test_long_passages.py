"""Passages that exceed max_length."""

import model_factories
import numpy as np
import pytest
import synthetic_data
from model_factories import LAYOUTS

from sensegraft import InputError, Question, train
from sensegraft.preprocessing.collator import split_into_batches
from sensegraft.training.dataset import TrainingStepDataset
from sensegraft.training.trainer import get_training_packing

FILLER = "they are at the "


def prepend_filler(question, repeat_count):
    return Question(
        passage=FILLER * repeat_count + question.passage,
        question=question.question,
        options=question.options,
        answer=question.answer,
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_fact_in_the_last_sentence_decides_unless_truncated(encoders, layout):
    questions, knowledge = synthetic_data.create_connection_task(140)
    questions = [prepend_filler(question, 15) for question in questions]
    encoder = encoders(words=synthetic_data.VOCABULARY, hidden_size=64, dropout=0.0, initializer_range=0.05)
    settings = {
        "encoder": encoder,
        "knowledge": knowledge,
        "layout": layout,
        "max_length": 64,
        "epochs": 3,
        "fusion": "links",
    }
    reader = train(questions[:80], **settings)
    assert reader.evaluate(questions[80:]).accuracy >= 0.9
    reader.processor.config = reader.config.model_copy(update={"long_passages": "truncate"})
    assert reader.evaluate(questions[80:]).accuracy < 0.6


@pytest.mark.parametrize("layout", LAYOUTS)
def test_windows_cover_the_passage_at_linear_cost_and_never_cut_the_question(encoders, layout):
    processor, sizes = model_factories.create_reader(encoders(), "text", layout).processor, []
    for repeat_count in (200, 2000):
        question = prepend_filler(model_factories.QUESTIONS[0], repeat_count)
        sequences = processor.encode_questions([question]).sequences
        [passage] = processor.tokenizer.tokenize([question.passage], None, processor.extractor.annotate_texts)
        assert {start for sequence in sequences for start in sequence.passage.text.offsets[:, 0]} == set(
            passage.offsets[:, 0]
        )
        assert max(max(sequence.position_ids) for sequence in sequences) < processor.max_length
        assert {tuple(spans.window.question.token_ids) for sequence in sequences for spans in sequence.questions} == {
            tuple(processor.tokenizer.encode_sentence(question.question))
        }
        sizes.append(sum(map(len, sequences)))
    assert sizes[1] < 11 * sizes[0]


def test_in_pair_all_options_see_the_same_passage(encoders):
    question = Question(passage=FILLER * 99, question="Where?", options=["bank", "at the farm " * 9])
    sequences = (
        model_factories.create_reader(encoders(), layout="pair", long_passages="truncate")
        .processor.encode_questions([question])
        .sequences
    )
    assert sequences[0].passage.text.token_ids == sequences[1].passage.text.token_ids


def test_in_shared_a_passage_is_encoded_once(encoders):
    [sequence] = (
        model_factories.create_reader(encoders(), layout="shared")
        .processor.encode_questions(model_factories.QUESTIONS[:2])
        .sequences
    )
    assert len(sequence.questions) == 2


def test_a_huge_question_trains_in_bounded_batches(encoders):
    reader, huge = model_factories.create_reader(encoders()), prepend_filler(model_factories.QUESTIONS[0], 3000)
    packing = get_training_packing(reader.backend)
    [micro_batch] = TrainingStepDataset(
        [huge], reader.processor, packing, epochs=1, batch_size=1, seed=0, process_count=1
    )[0]["micro_batches"]
    assert (
        len(micro_batch.batches)
        == len(list(split_into_batches(reader.processor.encode_questions([huge]).sequences, packing)))
        > 1
    )
    assert max(len(batch.token_ids) for batch in micro_batch.batches) <= packing.max_tokens
    trained = train([huge], dev=model_factories.QUESTIONS, encoder=encoders(), epochs=2)
    assert np.isfinite(trained.answer(huge).probabilities).all()


def test_a_question_too_long_for_the_encoder_is_refused(encoders):
    with pytest.raises(InputError, match=r"question 'big'.*never cut"):
        model_factories.create_reader(encoders()).answer(
            Question(id="big", question=FILLER * 40, options=["bank", "farm"])
        )
