"""The spreadsheet templates of quiz applications, and MMLU's files without a header."""

import csv

import pytest

from sensegraft import InputError, load_questions

KAHOOT_HEADER = [
    "",
    "Question - max 120 characters",
    *(f"Answer {number} - max 75 characters" for number in (1, 2, 3)),
    "Time limit (sec) – 5, 10, 20 secs",
    "Correct answer(s) - choose at least one",
]
BLOOKET_HEADER = [
    "Question #",
    "Question Text",
    "Answer 1",
    "Answer 2",
    "Answer 3\n(Optional)",
    "Time Limit (sec)\n(Max: 300 seconds)",
    "Correct Answer(s)\n(Only include Answer #)",
]
QUIZIZZ_ROWS = [
    ["Question Text", "Question Type", "Option 1", "Option 2", "Option 3", "Correct Answer", "Time in seconds"],
    ["The question\n\n(required)\n", "Its type", "An option", "An option", "An option", "From 1 to 5", "(optional)"],
]
MMLU_ROWS = [
    ["Which part holds up the leaves?", "root", "stem", "petal", "seed", "B"],
    ["Two plus two is", "1", "2", "3", "4", "D"],
]


@pytest.fixture
def load_rows(tmp_path):
    def load_rows(rows):
        with (tmp_path / "quiz.csv").open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows(rows)
        return [(item.question, item.options, item.answer) for item in load_questions(tmp_path / "quiz.csv")]

    return load_rows


@pytest.mark.parametrize(
    "rows",
    [
        [["", "Quiz"], KAHOOT_HEADER, [1, "Half of 2?", 2, 1, 0, 20, 2], [2, "", "", "", "", "", ""]],
        [["Template"], BLOOKET_HEADER, [1, "Half of 2?", 2, 1, 0, 20, 2], [2, "", "", "", "", 20, ""]],
        [*QUIZIZZ_ROWS, ["Half of 2?", "Multiple Choice", 2, 1, 0, 2, 30], ["", "Multiple Choice", "", "", "", "", 30]],
    ],
)
def test_template_keys_count_from_1_and_unfilled_rows_are_skipped(load_rows, rows):
    assert load_rows(rows) == [("Half of 2?", ["2", "1", "0"], 1)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([KAHOOT_HEADER, [1, "Even?", 2, 3, 4, 20, "1,3"]], "row 2: this is a multi-select"),
        ([BLOOKET_HEADER, [1, "", 2, 3, 4, 20, 1]], "row 2: the question is empty"),
        ([*QUIZIZZ_ROWS, ["Even?", "Checkbox", 2, 3, 5, 1, 30]], "row 3: this is a multi-select"),
        ([*QUIZIZZ_ROWS, ["1 + 1 is __", "Fill-in-the-Blank", 2, "two", "", "", 30]], "row 3: this is a free-text"),
        ([*QUIZIZZ_ROWS, ["Ready?", "Poll", "yes", "no", "", "", 30]], "row 3: this is a poll"),
    ],
)
def test_unsupported_template_rows_are_rejected(load_rows, rows, message):
    with pytest.raises(InputError, match=message):
        load_rows(rows)


def test_headerless_mmlu(load_rows):
    assert load_rows(MMLU_ROWS) == [(row[0], row[1:5], answer) for row, answer in zip(MMLU_ROWS, (1, 3), strict=True)]


@pytest.mark.parametrize("first_cell", ["q1", "Ann has two cats."])
def test_headerless_rows_that_start_with_an_id_or_passage_are_rejected(load_rows, first_cell):
    with pytest.raises(InputError, match="no column holds the question"):
        load_rows([[first_cell, "How many?", "one", "two", "three", "B"]] * 2)
