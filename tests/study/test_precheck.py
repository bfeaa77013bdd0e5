import json
from pathlib import Path
from unittest.mock import Mock

import pytest

from sensegraft import InputError, Knowledge
from sensegraft.fusions.concept_vectors import features
from sensegraft.study.runner import run_study

EXAMPLES = Path(__file__).parents[2] / "examples"
BASELINE = "[rows.baseline]\nfusion = 'none'\n"


@pytest.fixture
def get_refusal(tmp_path):
    """Return the message with which a study is refused, after checking that it wrote nothing."""

    def run(path, **keywords):
        with pytest.raises(InputError) as error:
            run_study(path, tmp_path / "out", **keywords)
        assert not (tmp_path / "out").exists()
        return str(error.value)

    return run


@pytest.mark.parametrize(
    ("keywords", "expected"),
    [
        ({"overrides": {"epoch": "1"}}, "'epoch'. Did you mean epochs"),
        ({"overrides": {"dev": "none.csv"}}, "Cannot read none.csv"),
        ({"device": "abacus"}, "the available devices are: cpu"),
    ],
)
def test_an_invalid_argument_is_refused_before_any_run(write_study, get_refusal, keywords, expected):
    assert expected in get_refusal(write_study(BASELINE), **keywords)


@pytest.mark.parametrize(
    ("row", "expected"),
    [
        ("epoch = 1", "'epoch'. Did you mean epochs"),
        ("train = 'none.csv'", "Cannot read none.csv"),
        ("layers = [40]", "this encoder's layers are"),
        ("keep_relations = ['IsA']", "no relation 'IsA'"),
        ("fusion = 'gate'\nlayers = [0]", "layers is not a setting of the gate fusion"),
        ("encoder = './missing'", "There is no directory ./missing"),
    ],
)
def test_a_mistake_in_the_last_row_is_refused_before_any_run(write_study, get_refusal, row, expected):
    message = get_refusal(write_study(f"{BASELINE}[groups.garden]\n[rows.last]\n{row}"))
    assert "study.toml: row 'last' of 'garden': " in message
    assert expected in message


def test_a_missing_vectors_file_has_the_message_of_knowledge_build(write_study, get_refusal):
    with pytest.raises(InputError, match=r"no file none\.h5") as error:
        Knowledge.build(EXAMPLES / "facts.tsv", vectors="none.h5")
    message = get_refusal(write_study(f"{BASELINE}[rows.last]\nfusion = 'gate'\nvectors = 'none.h5'"))
    assert message.endswith(f"row 'last': {error.value}")


@pytest.mark.parametrize("split", ["train", "dev", "test"])
def test_question_lengths_are_checked_with_the_tokens_that_the_fusion_reserves(
    write_study, get_refusal, tmp_path, split
):
    (tmp_path / "long.jsonl").write_text(json.dumps({"question": "cow " * 110, "options": ["a", "b"], "answer": "a"}))
    settings = {split: "'long.jsonl'"}
    assert run_study(write_study("[rows.links]", **settings), tmp_path / "out", estimate_only=True).startswith("1 of 1")
    message = get_refusal(write_study("[rows.links]\n[rows.last]\nfusion = 'text'", **settings))
    assert "row 'last'" in message
    assert "have 111 tokens" in message


def test_a_missing_tagger_is_refused_before_any_run(write_study, get_refusal, monkeypatch):
    monkeypatch.setattr(features, "load_tagger", Mock(side_effect=InputError("no spaCy")))
    assert "row 'last': no spaCy" in get_refusal(write_study(f"{BASELINE}[rows.last]\nattributes = ['pos']"))


def test_the_check_computes_no_vectors(write_study, tmp_path, monkeypatch):
    monkeypatch.setenv("SENSEGRAFT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(Knowledge, "with_vectors", Mock(side_effect=AssertionError))
    path = write_study("[rows.gate]\nfusion = 'gate'\ngrid.vectors = ['', 'ppmi', 'numberbatch']")
    assert run_study(path, tmp_path / "out", estimate_only=True).startswith("3 of 3")


def test_parts_of_a_file_that_has_none_are_refused(write_study, get_refusal, tmp_path):
    (tmp_path / "all.jsonl").write_text(json.dumps({"question": "Who?", "options": ["x", "y"], "answer": "x"}))
    message = get_refusal(write_study(BASELINE, train="'all.jsonl#train'", dev="'all.jsonl#dev'"))
    assert "row 'baseline'" in message
    assert "#train" in message


def test_a_fact_table_that_needs_columns_is_referred_to_knowledge_build(write_study, get_refusal, tmp_path):
    (tmp_path / "facts.csv").write_text("subject,relation,object,weight\ncow,eats,grass,often\n")
    message = get_refusal(write_study("[rows.links]", knowledge="'facts.csv'"))
    assert f"A study does not take --fact-column. Pass it to `sensegraft knowledge build {tmp_path}" in message
