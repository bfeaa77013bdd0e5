import json
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
from model_factories import create_reader

from sensegraft import InputError, Knowledge, Reader
from sensegraft.study.runner import run_study

FIXTURES = Path(__file__).parents[1] / "fixtures"
READER = FIXTURES / "format-2/links"
QUESTIONS_PATH = FIXTURES / "format-1/study.jsonl"
FACTS = [("cow", "AtLocation", "bank"), ("cash", "IsA", "farm"), ("cheque", "RelatedTo", "sea")]


@pytest.fixture
def write_reader_study(write_study, tmp_path):
    (tmp_path / "facts.tsv").write_text("".join("\t".join(fact) + "\n" for fact in FACTS))
    defaults = {"train": f"'{QUESTIONS_PATH}'", "dev": f"'{QUESTIONS_PATH}'", "knowledge": "'facts.tsv'"}
    return lambda rows, **settings: write_study(rows, **defaults | {"encoder": f"'{READER}'"} | settings)


def read_probabilities(output, key):
    records = json.loads((output / f"runs/{key}.json").read_bytes())["predictions"]["dev"]
    return np.concatenate([record["probabilities"] for record in records])


def predict_probabilities(reader):
    return np.concatenate([answer.probabilities for answer in reader.predict(QUESTIONS_PATH)])


def test_an_untrained_row_answers_with_its_encoder_and_knowledge(
    write_reader_study, encoders, train_spy, read_csv, tmp_path
):
    checkpoint, export = encoders(nli=True), FIXTURES / "format-1/links-exported"
    rows = f"""
    [rows.stored]
    [rows.replaced]
    knowledge = "facts.tsv"
    [rows.selected]
    knowledge = "facts.tsv"
    drop_relations = ["IsA"]
    [rows.empty]
    knowledge = ""
    [rows.none]
    knowledge = "facts.tsv"
    fusion = "none"
    [rows.nli]
    encoder = '{checkpoint}'
    knowledge = "facts.tsv"
    [rows.export]
    encoder = '{export}'
    """
    output = tmp_path / "out"
    run_study(write_reader_study(rows, trained="false", knowledge=None, train=None, header="seeds = 3"), output)
    assert not train_spy.called
    reader, knowledge = Reader.from_pretrained(READER), Knowledge.from_facts(FACTS)
    expected_readers = {
        "stored": reader,
        "replaced": reader.with_knowledge(knowledge),
        "selected": reader.with_knowledge(knowledge.select_relations(drop=["IsA"])),
        "empty": reader.without_knowledge(),
        "none": reader.without_knowledge(),
        "nli": Reader.from_pretrained(checkpoint, knowledge=knowledge),
        "export": Reader.from_pretrained(export),
    }
    records = read_csv(output / "seeds.csv")
    assert [(record["row"], record["seed"]) for record in records] == [(name, "") for name in expected_readers]
    actual = {record["row"]: read_probabilities(output, record["run"]) for record in records}
    for name, expected_reader in expected_readers.items():
        assert actual[name] == pytest.approx(predict_probabilities(expected_reader), abs=1e-5), name
    assert len({tuple(probabilities) for probabilities in actual.values()}) == 6


def test_an_untrained_baseline_answers_once_for_all_seeds_and_folds(
    write_reader_study, train_spy, read_csv, tmp_path, monkeypatch
):
    load_spy = Mock(wraps=Reader.from_pretrained)
    monkeypatch.setattr(Reader, "from_pretrained", load_spy)
    path = write_reader_study(
        "[rows.start]\ntrained = false\n[rows.tuned]", dev=None, header="seeds = [4, 5]\nfolds = 2"
    )
    report = run_study(path, tmp_path / "out", device="cpu")
    assert [call.kwargs["device"] for call in load_spy.call_args_list] == ["cpu"]
    assert train_spy.call_count == 4
    assert "| start | untrained |" in report
    assert "| tuned | 2 of 2 |" in report
    start, tuned = read_csv(tmp_path / "out/results.csv")
    expected = Reader.from_pretrained(READER, knowledge=FACTS).evaluate(QUESTIONS_PATH).accuracy
    assert float(start["dev_mean"]) == pytest.approx(expected, abs=1e-5)
    assert float(tuned["dev_difference_mean"]) == pytest.approx(float(tuned["dev_mean"]) - expected, abs=1e-4)


def test_an_untrained_key_ignores_training_settings(write_reader_study, compute_keys):
    path = write_reader_study("[rows.start]\ntrained = false", knowledge=f"'{FIXTURES}/format-1/knowledge'")
    keys = compute_keys(path)
    assert keys == ["16f454367b0e84ae"]
    assert compute_keys(path, epochs=9, seeds="[7, 8]", layout="pair", train_fraction=0.5, train="missing.csv") == keys
    assert compute_keys(path, dev="", folds=2) == keys
    for overrides in ({"shuffled": "true"}, {"knowledge": ""}, {"encoder": FIXTURES / "format-1/links"}):
        assert compute_keys(path, **overrides) != keys


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("encoder = '{base_encoder}'", "neither a sensegraft reader nor an NLI checkpoint"),
        ("encoder = 'plain'", 'Set knowledge = "" in the row'),
        ("fusion = 'gate'", "has the links fusion"),
        ("epochs = 3", "epochs does not apply with trained = false"),
        ("keep_relations = ['PartOf']", "no relation 'PartOf'"),
    ],
)
def test_a_row_that_cannot_answer_untrained_is_refused_before_any_run(
    write_reader_study, encoders, tmp_path, row, expected
):
    if "plain" in row:
        create_reader(encoders()).save_pretrained(tmp_path / "plain")
    path = write_reader_study(f"[rows.first]\n[rows.last]\ntrained = false\n{row.format(base_encoder=encoders())}")
    with pytest.raises(InputError, match=f"row 'last': .*{expected}"):
        run_study(path, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_misspelled_shared_setting_is_refused_although_no_row_is_trained(write_reader_study, tmp_path):
    with pytest.raises(InputError, match="Did you mean encoder"):
        run_study(write_reader_study("[rows.start]\ntrained = false", encodr="'x'"), tmp_path / "out")
