"""Recognition of headings, and rejection of unused columns that could have a role."""

import re
from pathlib import Path

import pytest

from sensegraft import InputError, load_questions
from sensegraft.data.headings import HEADINGS
from sensegraft.io.tables import normalize_heading

PROSE = "The ferry leaves the north pier at nine on weekdays."
UNLABELED_ROW = {"question": "When?", "Option A": "dawn", "Option B": "noon", "Option C": "dusk"}
ROW = UNLABELED_ROW | {"answer": "B"}
METADATA = {
    "Explanation": PROSE,
    "Explanation text": PROSE,
    "Answer rationale": PROSE,
    "Option A feedback": PROSE,
    "Teacher notes": PROSE,
    "Source": PROSE,
    "Learning objective": PROSE,
    "Passage title": PROSE,
    "Passage #": "4",
    "Topic": "noon",
    "Difficulty": "2",
    "Level": "B",
    "Week": "1",
    "Time limit (sec)": "20",
    "Option count": "3",
    "Complete question": "When? (A) dawn (B) noon (C) dusk",
    "prediction": "noon",
    "new_prediction": "noon",
    "confidence": "1.0000",
    "supporting_fact": PROSE,
    "new_supporting_fact": PROSE,
    "disagrees": "no",
}


def test_the_docs_list_every_heading():
    page = (Path(__file__).parents[2] / "docs/questions.md").read_text("utf-8")
    documented = set(map(normalize_heading, re.split("[|,.]", page)))
    assert {heading for headings in HEADINGS.values() for heading in headings} <= documented


@pytest.mark.parametrize(("row", "answer"), [(ROW, 1), (UNLABELED_ROW, None)])
def test_metadata_columns_are_ignored(row, answer):
    [question] = load_questions([row | METADATA])
    assert (question.passage, question.options, question.answer) == ("", ["dawn", "noon", "dusk"], answer)


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        ("Source text", PROSE),
        ("Case notes", PROSE),
        ("Fact pattern", PROSE),
        ("Question background", PROSE),
        ("Topic passage", PROSE),
        ("Reading passage", "It rained."),
        ("Notes", PROSE * 5),
        ("turns", ["M: When does it leave?", "W: At nine on weekdays."]),
    ],
)
def test_a_possible_passage_is_rejected_until_it_is_mapped(heading, cell):
    rows = [ROW | {heading: cell}, *[ROW | {heading: None}] * 20]
    with pytest.raises(InputError, match=f"row 1: is the column '{heading}' the passage"):
        load_questions(rows)
    assert load_questions(rows, columns={"passage": heading})[0].passage.endswith(cell[-1])
    assert load_questions(rows, columns={"passage": ""})[0].passage == ""


@pytest.mark.parametrize(("passage", "heading"), [("", "Reading"), ("P1", "Reading"), ("w " * 9, "Passage 2")])
def test_a_passage_column_does_not_hide_another(passage, heading):
    with pytest.raises(InputError, match=f"is the column '{heading}' the passage"):
        load_questions([ROW | {"Passage": passage, heading: PROSE}])


@pytest.mark.parametrize("heading", ["D", "Answer 4", "Fourth option", "Option Z", "Distractor", "Option D text"])
@pytest.mark.parametrize("cell", ["night", "2"])
def test_a_possible_option_is_rejected_until_the_options_are_mapped(heading, cell):
    with pytest.raises(InputError, match=f"'{heading}' hold one of the options"):
        load_questions([ROW | {heading: cell}])
    names = ["Option A", "Option B", "Option C", heading]
    assert load_questions([ROW | {heading: cell}], columns={"options": names})[0].options[3] == cell


def test_a_column_without_a_heading_after_the_options_is_rejected(tmp_path):
    (tmp_path / "quiz.csv").write_text("question,A,B,,answer\nWhen?,dawn,noon,dusk,A\n")
    with pytest.raises(InputError, match="'column 4' hold one of the options"):
        load_questions(tmp_path / "quiz.csv")


@pytest.mark.parametrize(
    ("heading", "cell"), [("Lösung", "C"), ("Expected", "dusk"), ("ground_truth", 3), ("Correct option number", 3)]
)
def test_a_possible_key_is_rejected_until_it_is_mapped(heading, cell):
    rows = [UNLABELED_ROW | {heading: cell}]
    with pytest.raises(InputError, match=f"is the column '{heading}' the answer"):
        load_questions(rows)
    assert load_questions(rows, columns={"answer": heading})[0].answer == 2
    assert load_questions(rows, columns={"answer": None})[0].answer is None


def test_an_empty_column_has_the_lowest_precedence():
    [question] = load_questions([ROW | {"answer": None, "label": "C", "passage": " ", "context": PROSE}])
    assert (question.passage, question.answer) == (PROSE, 2)


def test_keys_divided_between_two_columns_are_rejected():
    with pytest.raises(InputError, match="row 2: is the column 'label' the answer"):
        load_questions([ROW | {"label": None}, ROW | {"answer": None, "label": "C"}])


def test_annotations_in_headings_are_ignored():
    row = {
        "Question #": 7,
        "Question text [EN]": "When?",
        "Context (optional)": PROSE,
        "Option A": "dawn",
        "Option B - max 20 characters": "noon",
        "Option C\n(if needed)": "dusk",
        "CORRECT ANSWER(S) （A-C）": "C",
    }
    [question] = load_questions([row])
    assert (question.passage, question.question) == (PROSE, "When?")
    assert (question.options, question.answer) == (["dawn", "noon", "dusk"], 2)
