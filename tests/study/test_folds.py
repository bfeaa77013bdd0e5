import json
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from sensegraft import InputError, Question, load_questions
from sensegraft.data.question import group_by_passage
from sensegraft.metrics import compute_paired_difference
from sensegraft.study.config import read_study
from sensegraft.study.data_cache import StudyDataCache
from sensegraft.study.folds import assign_folds
from sensegraft.study.runner import run_study

FIXTURES = Path(__file__).parents[1] / "fixtures"
ROWS = "[rows.x]\ngrid.fusion = ['none', 'links']"
QUESTION_COUNT = 24


@pytest.fixture
def write_fold_study(write_study, tmp_path):
    """The two files of `train` share their eight passages."""
    records = [
        {
            "id": index,
            "passage": f"cow {index % 8}",
            "question": f"what is {index}",
            "options": ["milk", "cash", "grass"],
            "answer": "ABC"[index * index % 7 % 3],
        }
        for index in range(QUESTION_COUNT)
    ]
    (tmp_path / "a.json").write_text(json.dumps(records[:10]))
    (tmp_path / "b.json").write_text(json.dumps(records[10:]))
    defaults = {"train": "['a.json', 'b.json']", "dev": None, "most_questions": None, "header": "folds = 3"}
    return lambda rows=ROWS, **settings: write_study(rows, **defaults | settings)


def create_questions(passages):
    return [
        Question(passage=passage, question=f"q{index}", options=["a", "b"]) for index, passage in enumerate(passages)
    ]


def test_folds_are_seeded_and_balanced_and_keep_passages_whole():
    passages = [*"abcdefgh" * 2, *["long"] * 8]
    assignments = [tuple(assign_folds(create_questions(passages), 3, seed)) for seed in (0, 0, 1, 2)]
    assert assignments[0] == assignments[1]
    assert len(set(assignments)) == 3
    for fold_indices in assignments:
        assert Counter(fold_indices) == {0: 8, 1: 8, 2: 8}
        assert len(set(zip(passages, fold_indices, strict=True))) == len(set(passages))


def test_the_copies_of_a_question_without_a_passage_share_a_fold():
    fold_indices = assign_folds(create_questions([""] * 12) * 2, 4, 0)
    assert fold_indices[:12].tolist() == fold_indices[12:].tolist()


def test_the_assignment_and_the_keys_have_their_released_values(compute_keys):
    """A stored result lists its fold's predictions in order, so another assignment would misattribute them."""
    assert assign_folds(create_questions("abcdefgab"), 3, 0).tolist() == [1, 0, 2, 0, 2, 2, 1, 1, 0]
    keys = compute_keys(FIXTURES / "study-format-2/study.toml", dev="", test="", folds=2, most_questions=4)
    assert keys[:2] == ["5deafc70d8497134", "7a66a109d88ea5ec"]


def test_each_question_is_predicted_once_by_a_run_that_never_saw_its_passage(
    write_fold_study, train_spy, read_csv, tmp_path
):
    path, output = write_fold_study(), tmp_path / "out"
    assert run_study(path, output, shard="1/2").count("| 0 of 1 |") == 2
    assert train_spy.call_count == 3
    assert run_study(path, output, estimate_only=True).startswith("3 of 6")
    report = run_study(path, output)
    assert train_spy.call_count == 6

    questions = load_questions([tmp_path / "a.json", tmp_path / "b.json"])
    chosen_indices, fold_ids = {"none": {}, "links": {}}, {"none": set(), "links": set()}
    for call in train_spy.call_args_list:
        records = json.loads(call.kwargs["out"].with_suffix(".json").read_bytes())["predictions"]["dev"]
        parts = (call.args[0], call.kwargs["dev"], [questions[record["id"]] for record in records])
        assert all(parts)
        assert sorted(question.id for part in parts for question in part) == list(range(QUESTION_COUNT))
        assert sum(len({question.passage for question in part}) for part in parts) == 8
        fusion = call.kwargs["fusion"]
        assert chosen_indices[fusion].keys().isdisjoint(record["id"] for record in records)
        chosen_indices[fusion] |= {record["id"]: record["index"] for record in records}
        fold_ids[fusion].add(tuple(record["id"] for record in records))
    assert fold_ids["none"] == fold_ids["links"]

    baseline_correct, links_correct = (
        np.array([chosen_indices[fusion][question.id] == question.answer for question in questions])
        for fusion in ("none", "links")
    )
    baseline, links = read_csv(output / "results.csv")
    assert float(baseline["dev_mean"]) == pytest.approx(baseline_correct.mean(), abs=1e-5)
    assert float(links["dev_mean"]) == pytest.approx(links_correct.mean(), abs=1e-5)
    assert "Questions: 24, in 3 folds" in report
    assert "| Cross-validation | Cross-validation difference |" in report

    # With known predictions, the pooled scores show whether each one is attributed to its own question.
    for result_path in output.glob("runs/*.json"):
        result = json.loads(result_path.read_bytes())
        for record in result["predictions"]["dev"]:
            is_correct = result["settings"]["fusion"] == "links" or record["id"] % 8 < 2
            record["index"] = (questions[record["id"]].answer + (not is_correct)) % 3
        result_path.write_text(json.dumps(result))
    run_study(path, output)
    baseline, links = read_csv(output / "results.csv")
    expected = compute_paired_difference(np.ones(24), np.arange(24) % 8 < 2, group_by_passage(questions))
    assert [float(record["dev_mean"]) for record in (baseline, links)] == [0.25, 1]
    actual = [float(links[f"dev_difference_{name}"]) for name in ("mean", "low", "high")]
    assert actual == pytest.approx([0.75, expected.low, expected.high], abs=1e-5)


def test_train_fraction_reduces_only_the_training_questions(write_fold_study):
    runs = read_study(write_fold_study("[rows.x]\ngrid.train_fraction = [1.0, 0.5]"), {}).list_runs()
    full, half = (StudyDataCache().get_run_questions(run) for run in runs if run.fold_index == 0)
    assert (half.predicted, half.validation) == (full.predicted, full.validation)
    assert {question.id for question in half.train} < {question.id for question in full.train}


@pytest.mark.parametrize(
    ("rows", "settings", "expected"),
    [
        (ROWS, {"folds": 1}, "folds = '1' is not valid"),
        (ROWS, {"folds": 9}, "folds is 9, but train has only 8 distinct passages"),
        (ROWS, {"folds": 2, "most_questions": 1}, "a fold leaves one question"),
        (ROWS, {"dev": "'a.json'"}, "dev and test would be ignored"),
        (ROWS, {"test": "'a.json'"}, "dev and test would be ignored"),
        ("[rows.x]\ngrid.folds = [2, 3]", {}, "compared on the same folds"),
        ("[rows.x]\ngrid.train = ['a.json', 'b.json']", {}, "compared on the same folds"),
    ],
)
def test_invalid_folds_are_refused_before_any_run(write_fold_study, tmp_path, rows, settings, expected):
    with pytest.raises(InputError, match=expected):
        run_study(write_fold_study(rows, **settings), tmp_path / "out")
    assert not (tmp_path / "out").exists()
