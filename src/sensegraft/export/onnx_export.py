"""Tracing a reader's model into an ONNX graph, and verifying the result."""

import logging
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from sensegraft.backends.onnx_runtime import ONNX_PACKING, OnnxBackend
from sensegraft.backends.pytorch import TorchBackend
from sensegraft.data.question import Question
from sensegraft.enums import Precision
from sensegraft.errors import InputError, require_extra
from sensegraft.export.quantization import quantize_model, smooth_outliers
from sensegraft.inference.reader import KnowledgeSource, Reader
from sensegraft.io.atomic_write import check_output_path, write_atomically
from sensegraft.io.paths import StrPath
from sensegraft.knowledge.store import Knowledge
from sensegraft.modeling.model import MultipleChoiceModel
from sensegraft.preprocessing.batch import PackedBatch
from sensegraft.preprocessing.collator import collate_sequences
from sensegraft.preprocessing.processor import QuestionProcessor
from sensegraft.serialization.reader_directory import save_metadata
from sensegraft.stored_names import ATTENTION_OUTPUT, ONNX_FILENAMES, READER_FORMAT, SCORES_OUTPUT

OPSET = 20  # the first with Gelu
PROBABILITY_TOLERANCE = 1e-2
# Varied enough to reveal the outlier channels, and with two passages, so that tracing meets several blocks.
_TRACING_QUESTIONS = [
    Question(
        passage="W: Good morning. I'd like to cash two cheques, please.\n"
        "M: Certainly! That comes to $1,660, and the rate won't change before Friday.",
        question="Where?",
        options=["In a bank.", "A farm", "no"],
    ),
    Question(passage="Plants need light and water in order to grow.", question="Do they?", options=["yes", "no"]),
]
_VERIFICATION_QUESTIONS = [Question(question="Who?", options=["a cat", "a dog"])]

logger = logging.getLogger(__name__)


def export(reader: StrPath, out: StrPath, *, knowledge: KnowledgeSource | None = None, overwrite: bool = False) -> None:
    """Write a directory that `Reader.from_pretrained` runs in ONNX Runtime, without torch.

    Args:
        reader: The name of a saved reader or an NLI checkpoint, as in `Reader.from_pretrained`.
        out: The output directory.
        knowledge: Replaces the reader's own in the export.
        overwrite: Replace the files of the reader or export in `out`.
    """
    require_extra("onnx", "onnx", "onnxruntime", "onnxscript")
    output_directory = Path(out)
    check_output_path(output_directory, overwrite=overwrite, directory_format=READER_FORMAT)
    if output_directory.resolve() == Path(reader).resolve():
        raise InputError("An export cannot be trained, so it must not replace its reader. Choose another --out.")
    source = Reader.from_pretrained(os.fspath(reader), knowledge=knowledge, precision=Precision.FP32, device="cpu")
    if not isinstance(source.backend, TorchBackend):
        raise InputError(f"{reader} is already an export. Pass the reader that it came from.")
    model = source.backend.model
    expected = _compute_probabilities(source)
    smooth_outliers(model, lambda: source.predict(_TRACING_QUESTIONS))
    with write_atomically(output_directory, overwrite=overwrite, directory_format=READER_FORMAT) as directory:
        logger.info("Exporting to ONNX")
        with _silence_exporter():
            _trace_model(model, source.processor, directory / ONNX_FILENAMES[Precision.FP32])
            quantize_model(directory / ONNX_FILENAMES[Precision.FP32], directory / ONNX_FILENAMES[Precision.INT8])
        save_metadata(directory, source.processor, source.training)
        backend = OnnxBackend(directory, Precision.FP32)
        if not np.allclose(
            _compute_probabilities(Reader(source.processor, backend)), expected, atol=PROBABILITY_TOLERANCE
        ):
            raise RuntimeError("The exported graph does not reproduce the reader's scores.")
        backend.release_memory_maps(directory)
        Knowledge.release_memory_maps(output_directory)


class _FlatInputModel(nn.Module):
    """Takes the arrays of a batch that has the structure of `example`, in the order of `to_named_arrays`."""

    def __init__(self, model: MultipleChoiceModel, example: PackedBatch[np.ndarray]) -> None:
        super().__init__()
        self.model, self.names = model, example.map_arrays(lambda name, _: name)

    def forward(self, arrays: list[Tensor]) -> tuple[Tensor, Tensor]:
        tensors = dict(zip(self.names.to_named_arrays(), arrays, strict=True))
        return self.model.score_with_attention(self.names.map_arrays(lambda name, _: tensors[name]))


def _trace_model(model: MultipleChoiceModel, processor: QuestionProcessor, path: Path) -> None:
    batch = collate_sequences(processor.encode_questions(_TRACING_QUESTIONS).sequences, processor, ONNX_PACKING)
    buckets = (*batch.attention.buckets, *batch.readout_attention.buckets)
    matrices = [batch.readout_weights, *(indices for bucket in buckets for indices in bucket[:2])]
    tensors, dynamic_shapes = {}, []
    for name, array in batch.to_named_arrays().items():
        is_matrix = any(array is matrix for matrix in matrices)
        dynamic_axes = range(2 if is_matrix else processor.extractor.dynamic_axis_counts.get(name, 1))
        # Tracing would treat an axis of length 0 or 1 as a constant.
        padding = [(0, max(2 - length, 0) if axis in dynamic_axes else 0) for axis, length in enumerate(array.shape)]
        tensors[name] = torch.from_numpy(np.pad(array, padding))
        dynamic_shapes.append(dict.fromkeys(dynamic_axes, torch.export.Dim.DYNAMIC))
    program = torch.onnx.export(
        _FlatInputModel(model, batch).eval(),
        (list(tensors.values()),),
        input_names=list(tensors),
        output_names=[SCORES_OUTPUT, ATTENTION_OUTPUT],
        dynamic_shapes=(dynamic_shapes,),
        opset_version=OPSET,
        verbose=False,
    )
    assert program is not None
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, which contain local paths
    program.save(path, external_data=True)


def _compute_probabilities(reader: Reader) -> np.ndarray:
    answers = [*reader.predict(_TRACING_QUESTIONS), *reader.predict(_VERIFICATION_QUESTIONS)]
    return np.concatenate([answer.probabilities for answer in answers])


@contextmanager
def _silence_exporter() -> Iterator[None]:
    """Suppress the warnings of the exporter and the quantizer, which a user cannot act on."""
    previous_level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(previous_level)
