"""What training does with existing files in its output directory and in OUT.unfinished."""

import pytest
from model_factories import QUESTIONS
from reader_inspection import list_files

from sensegraft import InputError, Reader, train


@pytest.fixture
def settings(encoders, tmp_path):
    return {"questions": QUESTIONS, "dev": QUESTIONS, "encoder": encoders(), "epochs": 1, "out": tmp_path / "reader"}


def write_files(directory, names):
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(name)


def test_a_reader_is_replaced_only_with_overwrite_and_other_files_are_kept(settings, tmp_path):
    train(**settings)
    names = ["reader/notes.txt", "reader/data/quiz.csv", "reader/encoder/notes.txt"]
    write_files(tmp_path, names)
    with pytest.raises(InputError, match="--overwrite"):
        train(seed=3, **settings)
    train(seed=3, overwrite=True, **settings)
    assert Reader.from_pretrained(tmp_path / "reader").training["settings"]["seed"] == 3
    assert [(tmp_path / name).read_text() for name in names] == names


def test_overwrite_rejects_a_directory_that_is_not_a_reader(settings, tmp_path):
    write_files(tmp_path, ["reader/thesis.tex"])
    with pytest.raises(InputError, match="not empty and contains no"):
        train(overwrite=True, **settings)
    assert list_files(tmp_path) == ["reader/thesis.tex"]


def test_overwriting_an_unfinished_run_keeps_other_files_in_its_directory(settings, tmp_path):
    run_directory, names = tmp_path / "reader.unfinished", ["checkpoint-notes/todo.txt", "epoch-plot.png", "notes.txt"]
    write_files(run_directory, [*names, "checkpoint-9/whole"])
    (run_directory / "run.json").write_text('{"seed": 1}')
    train(overwrite=True, **settings)
    assert list_files(run_directory) == names


def test_checkpoints_of_another_program_are_not_deleted(settings, tmp_path):
    write_files(tmp_path, ["reader.unfinished/checkpoint-500/model.safetensors"])
    with pytest.raises(InputError, match="checkpoints that sensegraft did not write"):
        train(overwrite=True, **settings)
    assert list_files(tmp_path) == ["reader.unfinished/checkpoint-500/model.safetensors"]


def test_tensorboard_logs_are_saved_with_the_reader_and_survive_overwrite(settings, tmp_path):
    pytest.importorskip("tensorboard")
    log_root = tmp_path / "reader/runs"
    train(report_to="tensorboard", **settings)
    [log_directory] = log_root.iterdir()
    log_directory.rename(log_root / "earlier")  # its name is a timestamp, which the next run could share
    [earlier_name] = list_files(log_root)
    train(report_to="tensorboard", overwrite=True, **settings)
    assert earlier_name in list_files(log_root)
    assert len(list(log_root.glob("*/events.*"))) == 2
