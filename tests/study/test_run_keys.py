import hashlib
import shutil
from pathlib import Path
from unittest.mock import Mock

import pytest
from pydantic import create_model

from sensegraft import Knowledge, config
from sensegraft.study import config as study_config
from sensegraft.study.config import read_study
from sensegraft.study.data_cache import StudyDataCache
from sensegraft.study.runner import run_study
from sensegraft.training import job

FIXTURES = Path(__file__).parents[1] / "fixtures"
EXAMPLES = Path(__file__).parents[2] / "examples"
FORMAT_2_STUDY = FIXTURES / "study-format-2/study.toml"
FORMAT_2_KEYS = ["4481c960bd22caac", "1e981f634c861242"]
ROWS = "[rows.x]\ngrid.fusion = ['none', 'gate']"


def flip_last_bit(path):
    content = path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))


def test_keys_have_their_released_values(compute_keys):
    assert compute_keys(FORMAT_2_STUDY) == FORMAT_2_KEYS


def test_a_format_2_study_reports_as_it_did_without_training(copy_fixture, read_csv):
    """Never regenerate this fixture: users have directories like it."""
    path, output = copy_fixture("study-format-2")
    expected = read_csv(output / "results.csv")
    (output / "results.csv").unlink()
    assert run_study(path, output, estimate_only=True) == f"0 of {len(FORMAT_2_KEYS)} runs are left."
    assert "earlier version" not in run_study(path, output)
    assert read_csv(output / "results.csv") == expected


@pytest.mark.parametrize("class_name", ["ReaderSettings", "TrainingSettings", "StudyInputs", "fusion"])
def test_a_new_setting_changes_a_key_only_when_it_is_set(compute_keys, monkeypatch, class_name):
    def extend(settings_class):
        return create_model("Extended", __base__=settings_class, new_setting=(int, 0))

    if class_name == "fusion":
        spec = config.load_fusion("gate")
        monkeypatch.setitem(vars(spec), "settings_class", extend(spec.settings_class))
    else:
        module = study_config if class_name == "StudyInputs" else config
        monkeypatch.setattr(module, class_name, extend(getattr(module, class_name)))
    assert compute_keys(FORMAT_2_STUDY) == FORMAT_2_KEYS
    assert compute_keys(FORMAT_2_STUDY, new_setting=0) == FORMAT_2_KEYS
    assert compute_keys(FORMAT_2_STUDY, new_setting=1)[1] not in FORMAT_2_KEYS


@pytest.mark.parametrize(
    ("kind", "filename"),
    [
        ("checkpoint", "model.safetensors"),
        ("reader", "encoder/model.safetensors"),
        ("reader", "graft.safetensors"),
    ],
)
def test_a_key_depends_on_the_encoders_content_and_not_its_path(
    write_study, compute_keys, encoders, tmp_path, kind, filename
):
    source = encoders() if kind == "checkpoint" else FIXTURES / "format-2/links"
    path, encoder = write_study(ROWS), shutil.copytree(source, tmp_path / "copy")
    keys = compute_keys(path, encoder=source)
    (encoder / "README.md").write_text("notes")
    assert compute_keys(path, encoder=encoder) == keys
    flip_last_bit(encoder / filename)
    assert set(compute_keys(path, encoder=encoder)).isdisjoint(keys)


def test_a_key_depends_on_the_vectors_content_and_not_their_path(write_study, compute_keys, tmp_path):
    path, vectors = write_study(ROWS), tmp_path / "vectors.txt"
    vectors.write_text("slugs 0 1\n")
    keys = compute_keys(path, vectors=vectors)
    assert compute_keys(path, vectors=shutil.copy(vectors, tmp_path / "renamed.txt")) == keys
    vectors.write_text("slugs 1 0.5\n")
    assert [key in keys for key in compute_keys(path, vectors=vectors)] == [True, False]


def test_a_replaced_vectors_file_is_read_although_the_graph_was_built_from_its_name(write_study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("vectors.txt").write_text("slugs 0 1\n")
    Knowledge.build(EXAMPLES / "facts.tsv", vectors="vectors.txt", out="graph")
    path = write_study("[rows.gate]\nfusion = 'gate'", knowledge="'graph'")
    [run] = read_study(path, {"vectors": "vectors.txt"}).list_runs()
    Path("vectors.txt").write_text("slugs 0 1 1\n")
    assert StudyDataCache().get_knowledge(run).vectors.shape[1] == 3
    Path("vectors.txt").unlink()
    assert StudyDataCache().get_knowledge(run).vectors.shape[1] == 2


@pytest.mark.parametrize(("constant", "value"), [("MAX_EPOCHS", 7), ("MAX_LEARNING_RATE", 1e-5)])
def test_a_key_depends_on_resolved_defaults(write_study, compute_keys, monkeypatch, constant, value):
    path = write_study(ROWS, epochs=None)
    keys = compute_keys(path)
    resolved = {"epochs": job.MAX_EPOCHS, "learning_rate": job.MAX_LEARNING_RATE}
    assert compute_keys(path, **resolved) == keys
    monkeypatch.setattr(job, constant, value)
    assert set(compute_keys(path)).isdisjoint(keys)
    assert compute_keys(path, **resolved) == keys


def test_an_encoders_weights_are_read_once_for_all_runs(write_study, compute_keys, encoders, tmp_path, monkeypatch):
    encoder = shutil.copytree(encoders(), tmp_path / "copy")
    digest_spy = Mock(wraps=hashlib.file_digest)
    monkeypatch.setattr(hashlib, "file_digest", digest_spy)
    assert len(set(compute_keys(write_study(ROWS), encoder=encoder, seeds=3))) == 6
    assert [Path(call.args[0].name).name for call in digest_spy.call_args_list].count("model.safetensors") == 1
