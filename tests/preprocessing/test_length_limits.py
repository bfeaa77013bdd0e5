"""Inputs exactly at each length limit, and one token past it."""

import numpy as np
import pytest
from model_factories import LAYOUTS, create_reader

from sensegraft import InputError, Question


def create_question(passage_length, question_length, option_lengths=(1, 1)):
    """Each punctuation character is one WordPiece token and one byte."""
    options = [character * length for character, length in zip("!+", option_lengths, strict=True)]
    return Question(passage="cow " * passage_length, question="?" * question_length, options=options)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("fusion", "passage_length", "limit"),
    # Of 64 positions, special tokens take 3, a passage 1 more and at least 8 of its own, and facts 16.
    [("none", 0, 61), ("none", 30, 52), ("text", 0, 45), ("text", 30, 36)],
)
def test_the_limit_of_a_question_with_its_longest_option(encoders, layout, fusion, passage_length, limit):
    reader = create_reader(encoders(), fusion, layout, max_length=64)
    question = create_question(passage_length, limit - 3, (1, 3))
    assert np.isfinite(reader.answer(question).probabilities).all()
    for sequence in reader.processor.encode_questions([question]).sequences:
        assert 0 <= min(sequence.position_ids) < max(sequence.position_ids) < 64
    with pytest.raises(InputError, match=f"have {limit + 1} tokens, and the maximum is {limit} "):
        reader.processor.check_questions([create_question(passage_length, limit - 3, (1, 4))])


@pytest.mark.parametrize(("layout", "limit"), [("pair", 55), ("joint", 55), ("shared", 52)])
def test_the_limit_of_one_window(encoders, layout, limit):
    processor = create_reader(encoders(), layout=layout, max_length=64).processor
    windows = processor.encode_questions([create_question(length, 4) for length in (limit, limit + 1)]).windows
    assert [[len(window.passage) for window in group] for group in windows] == [[limit], [limit, limit]]


@pytest.mark.parametrize("passage_length", [0, 30])
def test_the_limit_of_a_question_with_all_its_options(encoders, passage_length):
    processor = create_reader(encoders(max_position_embeddings=4096), max_length=4096).processor
    question = create_question(passage_length, 48, (1000, 1000))
    processor.check_questions([question])
    assert len(processor.encode_questions([question]).sequences) == 1
    with pytest.raises(InputError, match="have 2,049 tokens, and the maximum is 2,048"):
        processor.check_questions([create_question(passage_length, 49, (1000, 1000))])
