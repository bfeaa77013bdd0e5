"""Published data sets, in their original layouts and those of the Hugging Face hub."""

import json
from collections import Counter

import pytest

from sensegraft import InputError, load_questions

CHOICES = {"label": ["1", "2"], "text": ["2", "B"]}


@pytest.mark.parametrize(
    ("row", "passage"),
    [
        (
            {
                "id": 0,
                "dialogue_id": "1-1",
                "dialogue": ["P", "Q"],
                "question": "?",
                "choice": ["2", "A"],
                "answer": "A",
            },
            "P\nQ",
        ),
        ({"example_id": "high1.txt", "article": "P", "question": "?", "options": ["B", "A"], "answer": "B"}, "P"),
        ({"id": "x", "context": "P", "question": "?", **{f"answer{n}": "wxyz"[n] for n in range(4)}, "label": 1}, "P"),
        ({"id": "x", "question": "?", "choices": CHOICES, "answerKey": "2"}, ""),
        ({"id": "x", "question_stem": "?", "choices": CHOICES, "answerKey": "2"}, ""),
        ({"passage": "P", "question": "?", "options": ["(A)x", "(B)y"], "label": "B", "answer": None}, "P"),
        ({"question": "?", "options": ["B", "A"], "answer": "B", "answer_index": 1, "cot_content": "w " * 9}, ""),
        ({"context": "P", "question": "?", "answerA": "x", "answerB": "y", "answerC": "z", "label": "2"}, "P"),
    ],
)
def test_a_single_row_of_each_hub_layout_loads(row, passage):
    [question] = load_questions([row])
    assert (question.passage, question.question, question.answer) == (passage, "?", 1)


@pytest.mark.parametrize("first_number", [0, 1])
def test_medmcqa_keys_count_from_0_or_1(first_number):
    row = {"question": "?", "opa": "w", "opb": "x", "opc": "y", "opd": "z", "choice_type": "multi", "exp": "so " * 20}
    questions = load_questions([row | {"cop": index + first_number} for index in (0, 3)])
    assert [(item.passage, item.answer) for item in questions] == [("", 0), ("", 3)]


def test_a_directory_of_splits_requires_a_part(tmp_path):
    for split in ("train", "valid"):
        (tmp_path / f"{split}.jsonl").write_text(json.dumps({"question": split, "options": ["a", "b"]}))
    with pytest.raises(InputError, match="holds the splits dev, train"):
        load_questions(tmp_path)
    assert [question.question for question in load_questions(f"{tmp_path}#dev")] == ["valid"]


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("dream/train.json", 6116),
        ("dream#dev", 2040),
        ("dream/test.json", 2041),
        ("race/RACE.tar.gz#dev", 4887),
        pytest.param("race/RACE.tar.gz#train", 87_866, marks=pytest.mark.slow),
        ("cosmosqa/valid.csv", 2985),
        ("commonsenseqa/train_rand_split.jsonl", 9741),
        ("commonsenseqa#dev", 1221),
        ("openbookqa/train.jsonl", 4957),
        ("openbookqa/dev.jsonl", 500),
        ("arc/ARC-Challenge-Train.jsonl", 1119),
        ("arc/ARC-Challenge-Dev.jsonl", 299),
        ("socialiqa/socialiqa-train-dev.zip#train", 33_410),
        ("socialiqa/socialiqa-train-dev.zip#dev", 1954),
    ],
)
def test_each_set_has_its_published_count_and_balanced_keys(data, name, count):
    keys = Counter(question.answer for question in load_questions(f"{data}/{name}"))
    assert keys.total() == count
    assert None not in keys
    assert min(keys[0], keys[1], keys[2]) > count / 7


def test_cosmosqa_csv_and_jsonl_agree(data):
    table, leaderboard = (load_questions(data / "cosmosqa" / name) for name in ("valid.csv", "valid.jsonl"))
    assert [(item.id, item.answer) for item in table] == [(item.id, item.answer) for item in leaderboard]


def test_an_unlabeled_set_loads(data):
    questions = load_questions(data / "commonsenseqa/test_rand_split_no_answers.jsonl")
    assert [question.answer for question in questions] == [None] * 1140


def test_dream_has_its_question_types(data):
    groups = Counter(
        group for question in load_questions(data / "dream/dev.json") for group in question.columns["group"]
    )
    assert set(groups) == {"matching", "reasoning", "summary", "logic", "arithmetic", "commonsense"}
    assert groups["reasoning"] > groups["logic"] > groups["commonsense"] > groups["arithmetic"]
