"""Classification of the exceptions that libraries raise for a failed write or allocation."""

import sys
from contextlib import contextmanager
from pathlib import Path

import model_factories
import numpy as np
import pytest
import torch
from safetensors import SafetensorError
from safetensors.torch import save_file
from tokenizers import Tokenizer, models

from sensegraft import InputError, Reader
from sensegraft.errors import is_out_of_memory
from sensegraft.io.write_errors import translate_write_errors

FULL_DEVICE = Path("/dev/full")
UNALLOCATABLE_SIZE = 2**55


@contextmanager
def limit_file_size(byte_count):
    import resource

    original_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (byte_count, original_limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, original_limits)


def exhaust_onnx_runtime():
    import onnxruntime
    from onnx import TensorProto, helper

    graph = helper.make_graph(
        [helper.make_node("ConstantOfShape", ["shape"], ["output"])],
        "graph",
        [helper.make_tensor_value_info("shape", TensorProto.INT64, [1])],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, None)],
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    onnxruntime.InferenceSession(model.SerializeToString()).run(None, {"shape": np.array([UNALLOCATABLE_SIZE])})


def exhaust_gpu():
    raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")


@pytest.mark.skipif(sys.platform == "win32", reason="uses a POSIX resource limit")
def test_a_failed_save_keeps_the_old_reader(encoders, tmp_path):
    output_directory = tmp_path / "reader"
    model_factories.create_reader(encoders(), "text").save_pretrained(output_directory)
    new_reader = model_factories.create_reader(encoders(), "links")
    with pytest.raises(InputError, match=r"Cannot write .*: File too large\."), limit_file_size(50_000):
        new_reader.save_pretrained(output_directory, overwrite=True)
    assert list(tmp_path.iterdir()) == [output_directory]
    assert Reader.from_pretrained(output_directory).config.fusion == "text"


@pytest.mark.skipif(not FULL_DEVICE.exists(), reason="uses /dev/full")
@pytest.mark.parametrize(
    "write_file",
    [
        lambda path: path.write_bytes(b"x"),
        lambda path: torch.save(torch.zeros(100_000), path),
        lambda path: Tokenizer(models.BPE()).save(str(path)),
    ],
    ids=["python", "torch", "tokenizers"],
)
def test_a_full_disk_has_its_own_message(write_file):
    with pytest.raises(InputError, match=r"Cannot write out: .*the disk is full"), translate_write_errors(Path("out")):
        write_file(FULL_DEVICE)


@pytest.mark.parametrize(
    "reason", ["No space left on device (os error 28)", "There is not enough space on the disk. (os error 112)"]
)
def test_a_full_disk_is_recognized_in_a_safetensors_error(reason):
    # safetensors renames a temporary file over its target, so it cannot write to /dev/full.
    with pytest.raises(InputError, match="the disk is full"), translate_write_errors(Path("out")):
        raise SafetensorError(f"Error while serializing: I/O error: {reason}")


@pytest.mark.parametrize(
    "write_file",
    [
        lambda directory: (directory / "missing" / "a").write_bytes(b"x"),
        lambda directory: torch.save({}, directory),
        lambda directory: save_file({}, directory / "missing" / "a"),
    ],
    ids=["python", "torch", "safetensors"],
)
def test_other_write_errors_do_not_blame_free_space(tmp_path, write_file):
    with pytest.raises(InputError, match="Check the path") as raised, translate_write_errors(Path("out")):
        write_file(tmp_path)
    assert "space" not in str(raised.value)


@pytest.mark.parametrize(
    "exhaust_memory",
    [
        lambda: np.empty(UNALLOCATABLE_SIZE),
        lambda: torch.empty(UNALLOCATABLE_SIZE),
        exhaust_gpu,
        exhaust_onnx_runtime,
    ],
    ids=["numpy", "torch-cpu", "torch-gpu", "onnxruntime"],
)
def test_out_of_memory_propagates_and_is_recognized(exhaust_memory):
    with pytest.raises(Exception, match=r"(?i)allocate") as raised, translate_write_errors(Path("out")):
        exhaust_memory()
    assert is_out_of_memory(raised.value)


def test_other_errors_propagate_and_are_not_out_of_memory():
    with pytest.raises(RuntimeError, match="must match") as raised, translate_write_errors(Path("out")):
        torch.zeros(2) + torch.zeros(3)
    assert not is_out_of_memory(raised.value)
    assert not is_out_of_memory(InputError("row 2 has the answer 'Failed to allocate memory'"))
