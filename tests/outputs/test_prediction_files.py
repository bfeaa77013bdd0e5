import csv

import pytest

from sensegraft import Answer, InputError, Question, load_questions
from sensegraft.outputs.answer import Evidence, Fact
from sensegraft.outputs.prediction_files import write_predictions

ROWS = [
    {"id": "007", "question": "=1+1", "A": "-5", "B": "", "C": "@x", "answer": "A", "=note": "é"},
    {"id": "8", "question": "Why?", "A": "x", "B": "y", "C": "z", "answer": "", "=note": ""},
]


@pytest.fixture
def answers():
    first, second = load_questions(ROWS)
    evidence = [Evidence(1, (Fact("x", "IsA", "y"),), (0, 1), "question", (0, 1))]
    return [Answer(first, [0.25, 0.75], evidence.copy), Answer(second, [0.5, 0.25, 0.25])]


def test_review_csv_keeps_input_columns_and_escapes_formulas(answers, tmp_path):
    write_predictions(answers, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
        assert list(csv.reader(stream)) == [
            [
                "id",
                "question",
                "A",
                "B",
                "C",
                "answer",
                "'=note",
                "prediction",
                "confidence",
                "supporting_fact",
                "disagrees",
            ],
            ["007", "'=1+1", "-5", "", "'@x", "A", "é", "'@x", "0.7500", "x —IsA→ y", "yes"],
            ["8", "Why?", "x", "y", "z", "", "", "x", "0.5000", "", ""],
        ]


def test_lst_indices_include_empty_option_columns(answers, tmp_path):
    write_predictions(answers, tmp_path / "predictions.lst")
    assert (tmp_path / "predictions.lst").read_bytes() == b"2\n0\n"


def test_existing_file_is_not_replaced_by_default(answers, tmp_path):
    (tmp_path / "out.jsonl").write_text("original")
    with pytest.raises(InputError, match="--overwrite"):
        write_predictions(answers, tmp_path / "out.jsonl")
    assert (tmp_path / "out.jsonl").read_text() == "original"


@pytest.mark.parametrize("is_from_rows", [True, False])
def test_review_csv_loads_back_unchanged_and_has_no_formula(tmp_path, is_from_rows):
    options = ["-$5", "+3", "=A1", "@x", "-5", "'tis", "'+'", "-it's", "-x'"]
    if is_from_rows:
        row = {"id": "-a", "passage": "=p", "question": "-1 - 4?", "answer": "A"}
        [question] = load_questions([row | dict(zip("ABCDEFGHI", options, strict=True))])
    else:
        question = Question(id="-a", passage="=p", question="-1 - 4?", options=options, answer=0)
    write_predictions([Answer(question, [1.0] + [0.0] * 8)], tmp_path / "review.csv")

    assert question.options == options
    assert load_questions(tmp_path / "review.csv") == [question]
    with (tmp_path / "review.csv").open(encoding="utf-8-sig", newline="") as stream:
        assert {cell for row in csv.reader(stream) for cell in row if cell.startswith(tuple("=+-@"))} <= {"-5"}
