"""Options in one cell, in the question's text, and as an answer with distractors."""

import json
from collections import Counter

import pytest

from sensegraft import InputError, load_questions

OPTIONS = ["oak", "red pine", "elm"]


@pytest.mark.parametrize(
    "cell",
    [
        "(A) oak (B) red pine (C) elm",
        "A) oak, B) red pine, C) elm",
        "a ) oak , b ) red pine , c ) elm",
        "A. oak B. red pine C. elm",
        "A. oak\nB. red pine\nC. elm",
        "(a) oak | (b) red pine | (c) elm",
        "oak; red pine; elm",
        ["(A)oak", "(B)red pine", "(C)elm"],
        ["oak", " red pine", "elm\n"],
    ],
)
def test_options_in_one_cell(cell):
    questions = load_questions([{"question": "Which?", "choices": cell, "answer": key} for key in "BC"])
    assert [(item.options, item.answer) for item in questions] == [(OPTIONS, 1), (OPTIONS, 2)]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("(A) wet; cold (B) dry (C) both (A) and (B)", ["wet; cold", "dry", "both (A) and (B)"]),
        ("A. niger | E. coli | C. auris", ["A. niger", "E. coli", "C. auris"]),
        (["A. Lincoln", "B. Franklin"], ["A. Lincoln", "B. Franklin"]),
        (["(a) only", "(b) only"], ["(a) only", "(b) only"]),
    ],
)
def test_text_that_resembles_a_label_is_kept(cell, expected):
    assert load_questions([{"question": "Which?", "options": cell}])[0].options == expected


def test_a_repeated_inline_label_is_rejected():
    with pytest.raises(InputError, match=r"row 1: the option label B\. occurs twice"):
        load_questions([{"question": "Which?", "options": "A. Vitamin B. B. Iron"}])


def test_options_in_the_question_text():
    rows = [
        {"question": "Which is evergreen? (A) oak (B) red pine (C) elm", "AnswerKey": "B"},
        {"question": "Which is evergreen? (1) oak (2) red pine (3) elm", "AnswerKey": "2"},
    ]
    expected = ("Which is evergreen?", OPTIONS, 1)
    assert [(item.question, item.options, item.answer) for item in load_questions(rows)] == [expected] * 2


def test_option_objects_may_flag_the_correct_option():
    options = [{"text": text, "isCorrect": text == "elm"} for text in OPTIONS]
    assert load_questions([{"question": "Which?", "answers": options}])[0].answer == 2
    with pytest.raises(InputError, match="multi-select"):
        load_questions([{"question": "Which?", "answers": [*options, {"text": "ash", "isCorrect": True}]}])


def test_a_row_without_options_is_rejected_as_free_text():
    with pytest.raises(InputError, match="row 2: this is a free-text question"):
        load_questions([{"question": "Which?", "options": options, "answer": "oak"} for options in (OPTIONS, None)])


@pytest.mark.parametrize(
    "cells",
    [
        {"correct_answer": "oak", "incorrect_answers": ["red pine", "elm"]},
        {"Answer": "oak", "Distractors": "elm | red pine"},
        {"Answer": "oak", "Distractor 1": "elm", "Distractor 2": "red pine", "Distractor 3": ""},
        {"Correct Answer": "oak", "Incorrect Answer 1": "red pine", "Incorrect Answer 2": "elm"},
        {"Best Answer": "oak", "Correct Answers": "oak; an oak tree", "Incorrect Answers": "red pine; elm"},
        {"Answer": "elm", "Wrong answers": ["oak", "red pine"]},
    ],
)
def test_the_order_of_answer_and_distractors_depends_only_on_their_text(cells):
    [question] = load_questions([{"question": "Which?", **cells}])
    assert question.options == ["elm", "red pine", "oak"]
    assert question.options[question.answer] == next(iter(cells.values()))
    assert question.option_column_indices[question.answer] == 0


def test_the_shuffled_answer_position_is_uniform_and_independent_of_the_row_position():
    rows = [{"question": f"Tree {number}?", "answer": "ash", "distractors": OPTIONS} for number in range(400)]
    answers = [question.answer for question in load_questions(rows)]
    assert all(75 < Counter(answers)[index] < 125 for index in range(4))
    assert [question.answer for question in load_questions(rows[::-1])] == answers[::-1]


def test_the_shuffled_order_ignores_unicode_form_and_whitespace():
    texts = ("Which caf\u00e9 tree?", "Which\u00a0cafe\u0301  tree?")
    first, second = load_questions([{"question": text, "answer": "a", "distractors": list("bcdefg")} for text in texts])
    assert first.options == second.options


def test_a_single_distractor_column_is_not_split():
    [question] = load_questions([{"question": "Which?", "answer": "oak", "wrong answer": "elm; ash, fir"}])
    assert sorted(question.options) == ["elm; ash, fir", "oak"]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"answer": "", "distractors": OPTIONS}, "'answer' is empty"),
        ({"distractors": OPTIONS}, "no column holds the answer"),
        ({"answer": "oak", "distractors": []}, "free-text"),
        ({"answer": "oak", "distractors": "elm, ash"}, "could be one or several"),
    ],
)
def test_invalid_distractor_rows_are_rejected(cells, message):
    with pytest.raises(InputError, match=message):
        load_questions([{"question": "Which?", **cells}])


def test_html_entities_are_decoded_only_for_open_trivia_db(tmp_path):
    row = {"question": "&quot;R&amp;B&quot;?", "correct_answer": "caf&eacute;", "incorrect_answers": ["it&#039;s"]}
    response = {"response_code": 0, "results": [{"type": "multiple", "difficulty": "easy", "category": "Art", **row}]}
    (tmp_path / "api.json").write_text(json.dumps(response))
    [question] = load_questions(tmp_path / "api.json")
    assert (question.question, sorted(question.options)) == ('"R&B"?', ["café", "it's"])
    assert load_questions([row])[0].question == row["question"]


@pytest.mark.parametrize("heading", ["options", "distractors"])
@pytest.mark.parametrize(
    ("cell", "other_cell"), [("a; b | c; d", "e; f"), ("a; b\nc; d", "e; f"), ("|a|\n|b|", "e | f")]
)
def test_mixed_separators_are_rejected(heading, cell, other_cell):
    rows = [{"question": "Which?", heading: text, "answer": "A"} for text in (other_cell, cell)]
    with pytest.raises(InputError, match=r"row 2: .* Use one separator"):
        load_questions(rows)
    rows[1][heading] = '["a; b", "c | d"]'
    assert {"a; b", "c | d"} <= set(load_questions(rows)[1].options)


def test_distractors_with_only_a_different_separator_are_rejected():
    with pytest.raises(InputError, match=r"row 2: .* Use one separator"):
        load_questions([{"question": "Which?", "answer": "a", "distractors": text} for text in ("b | c", "b; c")])


def test_options_may_contain_semicolons_if_every_row_has_another_separator():
    questions = load_questions([{"question": "Which?", "options": text} for text in ("a; b | c; d", "e; f | g")])
    assert [question.options for question in questions] == [["a; b", "c; d"], ["e; f", "g"]]


@pytest.mark.parametrize("columns", [{}, {"options": "Right answer,Choice B,Choice C"}])
def test_errors_suggest_distractors_if_the_answer_column_is_the_first_option(columns):
    rows = [{"Question": "Which?", "Right answer": "oak", "Choice B": "elm", "Choice C": "ash"}]
    with pytest.raises(InputError, match='--column "distractors=Choice B,Choice C"'):
        load_questions(rows, columns=columns)
    [question] = load_questions(rows, columns={"distractors": "Choice B,Choice C"})
    assert (len(question.options), question.options[question.answer]) == (3, "oak")
    assert load_questions(rows, columns={"options": "Right answer,Choice B", "answer": ""})[0].answer is None
