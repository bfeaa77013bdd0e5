"""Training in several processes."""

import subprocess
import sys

import numpy as np
import pytest
import torch
import training_commands
from model_factories import QUESTIONS, create_reader
from reader_inspection import assert_equal_weights, list_files
from safetensors.numpy import load_file
from training_commands import SUBPROCESS_TIMEOUT_SECONDS, create_recording_step, format_train_arguments

from sensegraft import InputError, Reader, train
from sensegraft.training.dataset import TrainingStepDataset
from sensegraft.training.loss import MultipleChoiceLoss
from sensegraft.training.trainer import MicroBatchTrainer

TORCHRUN = (sys.executable, "-m", "torch.distributed.run", "--master-addr=127.0.0.1", "--nproc-per-node=2")


def read_gradient(path):
    return np.concatenate([gradient.ravel() for _, gradient in sorted(load_file(path).items())])


def test_two_processes_compute_the_gradients_of_one(encoders, task_paths, tmp_path, monkeypatch, fp32_precision):
    # An odd batch size gives the two processes unequal question counts.
    settings = {"encoder": encoders(dropout=0.0), "epochs": 2, "batch_size": 7, "device": "cpu", **task_paths}
    expected_directory, actual_directory = tmp_path / "one-gradients", tmp_path / "two-gradients"
    monkeypatch.setattr(MicroBatchTrainer, "training_step", create_recording_step(expected_directory))
    train(out=tmp_path / "one", **settings)
    arguments = format_train_arguments(out=tmp_path / "two", **settings)
    command = [*TORCHRUN, training_commands.__file__, str(actual_directory), *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=SUBPROCESS_TIMEOUT_SECONDS)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("Dev accuracy with knowledge") == 1

    assert len(list_files(expected_directory)) == len(list_files(actual_directory)) == 14
    for name in list_files(expected_directory):
        expected, actual = read_gradient(expected_directory / name), read_gradient(actual_directory / name)
        assert np.linalg.norm(actual - expected) < 1e-3 * np.linalg.norm(expected), name
    assert_equal_weights(tmp_path / "one", tmp_path / "two", tolerance=1e-3)
    expected_dev, actual_dev = (Reader.from_pretrained(tmp_path / name).training["dev"] for name in ("one", "two"))
    assert actual_dev == expected_dev
    assert actual_dev["questions"] == 5


@pytest.mark.parametrize("process_count", [1, 3, 5])
def test_the_mean_loss_over_processes_is_the_mean_cross_entropy_over_questions(encoders, process_count):
    """With five processes for four questions, one process has none."""
    reader = create_reader(encoders(), "links")
    expected = -np.mean([np.log(answer.probabilities[answer.question.answer]) for answer in reader.predict(QUESTIONS)])
    dataset = TrainingStepDataset(
        QUESTIONS, reader.processor, reader.backend.packing, epochs=1, batch_size=4, seed=0, process_count=process_count
    )
    compute_loss = MultipleChoiceLoss(reader.backend)
    with torch.no_grad():
        losses = [
            compute_loss(batch).item() for rank in range(len(dataset)) for batch in dataset[rank]["micro_batches"]
        ]
    assert sum(losses) / process_count == pytest.approx(expected, abs=1e-5)


def test_several_processes_require_an_output_directory(monkeypatch):
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(InputError, match="Pass it as out"):
        train(QUESTIONS, encoder="./no-such-encoder")
