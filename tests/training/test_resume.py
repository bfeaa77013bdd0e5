"""Resuming an interrupted run."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from model_factories import FACTS, QUESTIONS
from reader_inspection import FIXTURES, assert_equal_weights, list_files
from safetensors.numpy import load_file
from training_commands import SUBPROCESS_TIMEOUT_SECONDS, format_train_arguments

from sensegraft import InputError, train
from sensegraft.training.callbacks import CheckpointCallback

MAIN_WITH_WORKERS = """
from sensegraft import cli
from sensegraft.training import trainer
trainer.count_workers = lambda device: 2
cli.main()
"""
RELEASED_RUN = FIXTURES / "format-2/unfinished-run"
RELEASED_RUN_SETTINGS = {
    "questions": "train.jsonl",
    "dev": "dev.jsonl",
    "knowledge": "facts.tsv",
    "encoder": "initial",
    "fusion": "links",
    "epochs": 2,
    "batch_size": 4,
    "learning_rate": 1e-2,
    "out": "reader",
    "device": "cpu",
}


def wait_for_checkpoint(process, run_directory, min_step):
    deadline = time.monotonic() + SUBPROCESS_TIMEOUT_SECONDS
    while not any(int(path.parent.name.split("-")[1]) >= min_step for path in run_directory.glob("checkpoint-*/whole")):
        assert process.poll() is None, process.communicate(timeout=60)[1]
        assert time.monotonic() < deadline, f"No checkpoint reached step {min_step}."
        time.sleep(0.01)


def train_until_first_checkpoint(**settings):
    commit_checkpoint = CheckpointCallback.on_save

    def commit_and_interrupt(*arguments, **options):
        commit_checkpoint(*arguments, **options)
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(CheckpointCallback, "on_save", commit_and_interrupt)
        with pytest.raises(KeyboardInterrupt):
            train(**settings)


@pytest.fixture
def released_run(tmp_path, monkeypatch, fp32_precision):
    """A working directory with the inputs and state of a run that version 0.1 left after its first epoch."""
    monkeypatch.chdir(shutil.copytree(RELEASED_RUN, tmp_path / "run"))
    shutil.copytree(FIXTURES / "format-1/text", "initial")
    os.utime("initial/encoder/model.safetensors", ns=(10**18, 10**18))  # part of the run's identity
    return tmp_path / "run"


@pytest.mark.skipif(sys.platform != "linux", reason="sends signals, and forks")
def test_a_killed_run_resumes_to_the_same_weights(encoders, task_paths, tmp_path):
    settings = {"encoder": encoders(), "fusion": "links", "epochs": 4, "batch_size": 2, "device": "cpu", **task_paths}
    # An epoch has 22 steps, so the selected weights are from after both interruptions.
    assert train(out=tmp_path / "uninterrupted", **settings).training["best_epoch"] >= 2
    output_directory, run_directory = tmp_path / "resumed", tmp_path / "resumed.unfinished"
    settings["out"] = output_directory
    command = [sys.executable, "-c", MAIN_WITH_WORKERS, *format_train_arguments(**settings)]
    environment = os.environ | {"SENSEGRAFT_CHECKPOINT_SECONDS": "0.001"}
    for stop_signal, step in ((signal.SIGINT, 5), (signal.SIGKILL, 30)):
        process = subprocess.Popen(command, env=environment, stderr=subprocess.PIPE)
        try:
            wait_for_checkpoint(process, run_directory, step)
            process.send_signal(signal.SIGSTOP)
            with pytest.raises(InputError, match="Another run is writing"):
                train(**settings)
            process.send_signal(stop_signal)
            process.send_signal(signal.SIGCONT)
            assert b"Traceback" not in process.communicate(timeout=60)[1]  # a surviving worker would keep the pipe open
        finally:
            process.kill()
        assert not output_directory.exists()
    with pytest.raises(InputError, match="unfinished run that differs in: learning_rate"):
        train(learning_rate=0.5, **settings)
    train(**settings)
    assert_equal_weights(output_directory, tmp_path / "uninterrupted")
    assert not run_directory.exists()


def test_a_run_from_a_saved_reader_does_not_resume_with_a_changed_graph(saved_reader, tmp_path, caplog):
    caplog.set_level("INFO", "sensegraft")
    settings = {"questions": QUESTIONS, "dev": QUESTIONS, "encoder": saved_reader, "epochs": 2, "out": tmp_path / "out"}
    train_until_first_checkpoint(knowledge=FACTS, **settings)
    with pytest.raises(InputError, match=r"differs in: knowledge\. "):
        train(knowledge=FACTS[:-1], **settings)
    extended_facts = [*FACTS, ("yak", "Absorbs", "ox")]
    with pytest.raises(InputError, match=r"differs in: knowledge, relations\. "):
        train(knowledge=extended_facts, **settings)
    assert len(train(knowledge=extended_facts, overwrite=True, **settings).knowledge) == len(extended_facts)
    assert "Resuming" not in caplog.text


def test_a_run_that_the_released_version_left_resumes_to_its_recorded_probabilities(released_run, caplog):
    caplog.set_level("INFO", "sensegraft")
    reader = train(**RELEASED_RUN_SETTINGS)
    assert "Resuming from step 6" in caplog.text
    assert reader.training["best_epoch"] == 2
    actual = [answer.probabilities for answer in reader.predict("dev.jsonl")]
    np.testing.assert_allclose(actual, json.loads((RELEASED_RUN / "probabilities.json").read_text()), atol=1e-3)


def test_an_unfinished_run_has_the_stored_names_of_the_released_version(released_run):
    expected, actual = RELEASED_RUN / "reader.unfinished", released_run / "new.unfinished"
    train_until_first_checkpoint(**RELEASED_RUN_SETTINGS | {"out": "new"})
    assert set(list_files(actual)) >= set(list_files(expected))
    assert json.loads((actual / "run.json").read_text()) == json.loads((expected / "run.json").read_text())
    for name in ("checkpoint-6/model.safetensors", "epoch-1/weights.safetensors"):
        # The released version also stored the word embeddings, which are frozen.
        assert set(load_file(actual / name)) == {key for key in load_file(expected / name) if "word_emb" not in key}
    with np.load(actual / "epoch-1/dev.npz") as arrays:
        assert set(arrays) == {"number", "accuracy", "scores"}
