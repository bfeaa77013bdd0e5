import json
import shutil
import subprocess
import sys
from pathlib import Path
from unittest.mock import DEFAULT, Mock

import numpy as np
import pytest

from sensegraft import InputError, Reader, load_questions
from sensegraft.study import runner
from sensegraft.study.runner import run_study

EXAMPLES = Path(__file__).parents[2] / "examples"
ROWS = """
[rows.baseline]
fusion = "none"

[rows."=links"]
fusion = "links"
grid.shuffled = [false, true]

[groups.garden]
paper = [25, 99.5, nan]
"""


def get_modification_times(directory):
    return {path: path.stat().st_mtime_ns for path in directory.iterdir()}


def test_shards_share_a_directory_and_the_report_follows_from_the_predictions(write_study, read_csv, tmp_path):
    header = 'title = "Small | study"\nseeds = 2'
    path = write_study(ROWS, header=header, test=f"'{EXAMPLES}/train.csv'", epochs=2, most_questions=60)
    output = tmp_path / "out"
    assert run_study(path, output, estimate_only=True).startswith("6 of 6 runs are left")
    assert "1 of 2" in run_study(path, output, shard="1/2")
    first_shard_times = get_modification_times(output / "runs")
    report = run_study(path, output)
    assert first_shard_times.items() < get_modification_times(output / "runs").items()
    assert [result_path.suffix for result_path in (output / "runs").iterdir()] == [".json"] * 6
    assert "1 of 2" not in report
    assert "| 99.5 |" in report
    assert (output / "differences.png").read_bytes().startswith(b"\x89PNG")

    labels = np.array([question.answer for question in load_questions(EXAMPLES / "test.csv")[:60]])
    results = {result_path.stem: json.loads(result_path.read_bytes()) for result_path in (output / "runs").iterdir()}
    accuracies = {
        key: np.mean(labels == [record["index"] for record in result["predictions"]["dev"]])
        for key, result in results.items()
    }
    expected = np.mean([accuracies[key] for key, result in results.items() if result["settings"]["fusion"] == "none"])
    baseline, links, shuffled = read_csv(output / "results.csv")
    assert float(baseline["dev_mean"]) == pytest.approx(expected, abs=1e-4)
    assert float(links["dev_difference_mean"]) == pytest.approx(float(links["dev_mean"]) - expected, abs=1e-4)
    assert float(links["dev_difference_low"]) > float(shuffled["dev_difference_high"])
    assert links["row"].startswith("'=links")
    assert "Questions: 60 on dev and 60 on test." in report
    assert "share their runs" not in report
    assert "earlier version" not in report

    seed_records = read_csv(output / "seeds.csv")
    assert len({record["run"] for record in seed_records}) == 6
    for record in seed_records:
        assert int(record["seed"]) == results[record["run"]]["settings"]["seed"]
        assert float(record["dev"]) == pytest.approx(accuracies[record["run"]], abs=1e-4)

    overridden = run_study(path, output, overrides={"shuffled": "false"})
    assert "whatever its name says: shuffled=false." in overridden
    assert "share their runs: =links, shuffled False; =links, shuffled True." in overridden


def test_an_unlabeled_test_set_gets_predictions_and_new_settings_get_new_runs(write_study, tmp_path):
    (tmp_path / "test.csv").write_text("question,A,B\nWho?,x,y\nWhy?,x,y\n")
    path, output = write_study(ROWS, test="'test.csv'"), tmp_path / "out"
    report = run_study(path, output)
    assert "[predictions](runs/" in report
    assert "only the first 6 questions" in report
    assert [len(labels.read_text().split()) for labels in output.glob("runs/*.lst")] == [2] * 3
    assert run_study(path, output, estimate_only=True).startswith("0 of 3")
    assert run_study(path, output, overrides={"epochs": "2"}, estimate_only=True).startswith("3 of 3")


def test_an_interrupted_study_has_reported_its_finished_runs(write_study, train_spy, tmp_path):
    train_spy.side_effect = [DEFAULT, KeyboardInterrupt]
    with pytest.raises(KeyboardInterrupt):
        run_study(write_study(ROWS, header="seeds = 2"), tmp_path / "out")
    assert "| baseline | 1 of 2 |" in (tmp_path / "out/report.md").read_text(encoding="utf-8")


def test_a_run_interrupted_after_training_is_not_trained_again(write_study, train_spy, tmp_path, monkeypatch):
    path, output = write_study("[rows.links]"), tmp_path / "out"
    with monkeypatch.context() as patch:
        patch.setattr(runner, "write_result", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            run_study(path, output, device="cpu")
    [reader_directory] = (output / "runs").iterdir()
    (reader_directory / "notes.txt").write_text("mine")
    load_spy = Mock(wraps=Reader.from_pretrained)
    monkeypatch.setattr(Reader, "from_pretrained", load_spy)
    assert "| links | 1 of 1 |" in run_study(path, output, device="cpu")
    assert [call.kwargs["device"] for call in (*train_spy.call_args_list, *load_spy.call_args_list)] == ["cpu"] * 2
    assert [entry.name for entry in reader_directory.iterdir()] == ["notes.txt"]


def test_an_encoder_replaced_during_a_study_stops_it(write_study, encoders, train_spy, tmp_path):
    encoder = shutil.copytree(encoders(), tmp_path / "encoder")

    def modify_encoder(*arguments, **keywords):
        (encoder / "config.json").write_text((encoder / "config.json").read_text() + "\n")
        return DEFAULT

    train_spy.side_effect = modify_encoder
    with pytest.raises(InputError, match="changed while the study was running"):
        run_study(write_study(ROWS, encoder="'encoder'"), tmp_path / "out")
    assert train_spy.call_count == 1


def test_an_invalid_shard_is_refused_before_the_file_is_read_or_torch_is_imported():
    command = [sys.executable, "-X", "importtime", "-m", "sensegraft", "study", "missing.toml", "--out", "out"]
    process = subprocess.run([*command, "--shard", "3/2"], capture_output=True, text=True, timeout=120)
    imported_modules = {line.rpartition("|")[2].strip() for line in process.stderr.splitlines()}
    assert "--shard is I/N" in process.stderr
    assert "sensegraft.study.config" in imported_modules
    assert "torch" not in imported_modules


@pytest.mark.parametrize("shard", ["0/2", "1", "1/0", "-1/2", "a/b", ""])
def test_an_invalid_shard_is_refused(shard, tmp_path):
    with pytest.raises(InputError, match="--shard is I/N"):
        run_study(tmp_path / "missing.toml", tmp_path / "out", shard=shard)
