"""Output directories of released versions. Never regenerate their fixtures: users have directories like them."""

import json
import os
import shutil
from pathlib import Path

import pytest
from pydantic import create_model

from sensegraft import InputError, config
from sensegraft.study import migrations
from sensegraft.study.runner import run_study
from sensegraft.training import job
from sensegraft.training.checkpoints import CheckpointManager


def get_status(path, output, **overrides):
    return run_study(path, output, overrides=overrides, estimate_only=True).partition(" runs")[0]


def read_run_keys(read_csv, output):
    return {record["row"]: record["run"] for record in read_csv(output / "seeds.csv")}


def append_text(path, text):
    path.write_text(path.read_text() + text)
    os.utime(path, (path.stat().st_mtime + 10,) * 2)


@pytest.mark.parametrize("name", ["format-1", "study-format-1"])
def test_a_format_1_study_reports_as_it_did_without_training(copy_fixture, read_csv, train_spy, name):
    path, output = copy_fixture(name)
    expected = read_csv(output / "results.csv")
    results = {result_path: result_path.read_bytes() for result_path in output.glob("runs/*")}
    assert get_status(path, output) == f"0 of {len(expected)}"
    assert set(output.glob("runs/*")) == results.keys()
    (output / "results.csv").unlink()
    report = run_study(path, output)
    assert read_csv(output / "results.csv") == expected
    assert not train_spy.called
    [warning] = [line for line in report.splitlines() if "may be stale" in line]
    assert all(result_path.name in warning for result_path in results)
    assert results == {result_path: result_path.read_bytes() for result_path in results}


def test_a_format_1_study_reports_without_its_encoder_and_vectors(copy_fixture):
    path, output = copy_fixture("study-format-1")
    path.write_text(path.read_text().partition("[rows.symbols]")[0])
    shutil.rmtree("../format-1/links")
    Path("vectors.txt").unlink()
    assert run_study(path, output).count("| 1 of 1 |") == 2


def test_runs_in_the_first_joint_layout_are_not_mixed_with_new_ones(copy_fixture):
    path, output = copy_fixture("format-1")
    with pytest.raises(InputError, match=r"joint layout of sensegraft 0\.1.* Choose a new --out"):
        run_study(path, output, overrides={"seeds": "3"})
    path.write_text(path.read_text() + "\n[rows.pair]\nlayout = 'pair'\n")
    assert get_status(path, output) == "1 of 3"


def test_an_unfinished_format_1_study_resumes_its_interrupted_run(copy_fixture, read_csv, train_spy, monkeypatch):
    path, output = copy_fixture("study-format-1")
    released_keys = read_run_keys(read_csv, output)
    (output / f"runs/{released_keys['gate']}.json").unlink()
    unfinished_directory = output / f"runs/{released_keys['gate']}.unfinished"
    unfinished_directory.mkdir()
    commit_checkpoint, steps = CheckpointManager.commit_checkpoint, []

    def commit_and_interrupt_once(manager, step, seconds):
        commit_checkpoint(manager, step, seconds)
        steps.append(step)
        if len(steps) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(CheckpointManager, "commit_checkpoint", commit_and_interrupt_once)
    with pytest.raises(KeyboardInterrupt):
        run_study(path, output)
    assert any(unfinished_directory.glob("checkpoint-*"))
    report = run_study(path, output)
    assert steps.count(steps[0]) == 1
    assert report.count("| 1 of 1 |") == 3
    assert "An earlier version of sensegraft trained 2 of these 3 runs." in report
    assert [key in released_keys.values() for key in read_run_keys(read_csv, output).values()] == [True, False, True]
    assert not any(entry.is_dir() for entry in (output / "runs").iterdir())


@pytest.mark.parametrize(
    ("filename", "text", "expected"),
    [("vectors.txt", "grass 1 1\n", "1 of 3"), ("../format-1/links/encoder/config.json", "\n", "3 of 3")],
)
def test_a_file_replaced_after_the_first_report_invalidates_format_1_results(copy_fixture, filename, text, expected):
    path, output = copy_fixture("study-format-1")
    run_study(path, output)
    append_text(Path(filename), text)
    assert get_status(path, output) == expected


@pytest.mark.parametrize("filename", ["facts.tsv", "symbols.tsv"])
def test_edited_facts_invalidate_a_format_1_result(copy_fixture, filename):
    path, output = copy_fixture("study-format-1")
    append_text(Path(filename), "cow\tIsA\tanimal\n")
    assert get_status(path, output) == "1 of 3"


def test_other_settings_match_no_format_1_result(copy_fixture):
    path, output = copy_fixture("study-format-1")
    assert get_status(path, output, learning_rate="1e-3") == "0 of 3"
    assert get_status(path, output, learning_rate="2e-3") == "3 of 3"
    assert get_status(path, output, lora_rank="2") == "3 of 3"
    assert get_status(path, output, hops="2") == "1 of 3"


def test_results_with_an_earlier_default_are_reported_but_not_mixed_with_new_ones(copy_fixture, monkeypatch):
    path, output = copy_fixture("study-format-1")
    monkeypatch.setattr(job, "MAX_LEARNING_RATE", 5e-4)
    assert "earlier version's defaults: learning_rate=0.001." in run_study(path, output)
    with pytest.raises(InputError, match=r"default is now 0\.0005\..* --set learning_rate=0\.001"):
        get_status(path, output, seeds="2")
    assert get_status(path, output, seeds="2", learning_rate="0.001") == "3 of 6"


def test_results_with_the_earlier_default_encoder_continue_when_it_is_named(copy_fixture, monkeypatch):
    path, output = copy_fixture("study-format-1")
    path.write_text(path.read_text().replace('encoder = "../format-1/links"', ""))
    settings_class = create_model("Settings", __base__=config.ReaderSettings, encoder=(str, "../format-1/text"))
    monkeypatch.setattr(config, "ReaderSettings", settings_class)
    monkeypatch.setitem(migrations._DEFAULTS, "encoder", "../format-1/links")
    assert "earlier version's defaults: encoder=../format-1/links." in run_study(path, output)
    with pytest.raises(InputError, match=r"--set encoder=\.\./format-1/links"):
        get_status(path, output, seeds="2")
    assert get_status(path, output, seeds="2", encoder="../format-1/links") == "3 of 6"


def test_a_result_whose_facts_are_now_read_differently_is_reported_as_unverified(copy_fixture):
    """Format 1 stored the `$5` of symbols.tsv as `5`, so its key for that row cannot be computed again."""
    assert "present content of the encoder or knowledge or questions" in run_study(*copy_fixture("study-format-1"))


def test_a_result_of_a_newer_format_is_refused(copy_fixture):
    path, output = copy_fixture("study-format-2")
    result_path = next(output.glob("runs/*.json"))
    result_path.write_text(json.dumps(json.loads(result_path.read_bytes()) | {"format_version": 99}))
    with pytest.raises(InputError, match="newer sensegraft"):
        run_study(path, output)
