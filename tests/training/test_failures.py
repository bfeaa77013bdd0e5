"""The errors that end a run after its weights have loaded."""

import errno
import os

import pytest
import torch
from model_factories import QUESTIONS

from sensegraft import InputError, train
from sensegraft.errors import is_out_of_memory
from sensegraft.training import checkpoints
from sensegraft.training.loss import MultipleChoiceLoss


@pytest.fixture
def settings(encoders, tmp_path):
    return {"questions": QUESTIONS, "dev": QUESTIONS, "encoder": encoders(), "epochs": 2, "out": tmp_path / "reader"}


def allocate_beyond_address_space(*arguments, **options):
    torch.empty(2**62, dtype=torch.uint8, device="cpu")


def raise_disk_full(*arguments, **options):
    raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_a_nan_loss_stops_the_run(encoders, connection_task, tmp_path):
    with pytest.raises(InputError, match="lower --learning-rate"):
        train(connection_task[0], encoder=encoders(), learning_rate=1e30, out=tmp_path / "reader")
    assert not (tmp_path / "reader").exists()


@pytest.mark.parametrize("target", [(MultipleChoiceLoss, "forward"), (torch, "save")], ids=["step", "checkpoint"])
def test_out_of_memory_is_not_reported_as_a_write_error(settings, monkeypatch, target):
    monkeypatch.setattr(*target, allocate_beyond_address_space)
    with pytest.raises(RuntimeError, match="enforce fail") as raised:
        train(**settings)
    assert is_out_of_memory(raised.value)


@pytest.mark.parametrize("target", [(torch, "save"), (checkpoints, "save_parameters")], ids=["checkpoint", "epoch"])
def test_a_failed_write_is_reported_and_the_run_can_be_repeated(settings, monkeypatch, tmp_path, target):
    with monkeypatch.context() as patch:
        patch.setattr(*target, raise_disk_full)
        with pytest.raises(InputError, match=r"Cannot write .*reader\.unfinished.*: the disk is full"):
            train(**settings)
    train(**settings)
    assert [path.name for path in tmp_path.iterdir()] == ["reader"]
