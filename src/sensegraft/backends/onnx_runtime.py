"""Scoring batches with ONNX Runtime. Nothing here imports torch."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np

from sensegraft.enums import Precision
from sensegraft.errors import InputError, is_out_of_memory, require_extra
from sensegraft.preprocessing.attention_index import PackingConfig
from sensegraft.preprocessing.batch import PackedBatch
from sensegraft.stored_names import ATTENTION_OUTPUT, ONNX_DATA_FILENAME, ONNX_FILENAMES, SCORES_OUTPUT

ONNX_PACKING = PackingConfig(max_tokens=512, has_fixed_buckets=True, pad_to_multiple_of=1)


class OnnxBackend:
    def __init__(self, directory: Path, precision: Precision | None) -> None:
        require_extra("onnx", "onnxruntime")
        available = [Precision(name) for name, filename in ONNX_FILENAMES.items() if (directory / filename).exists()]
        self.precision = precision or available[0]
        if self.precision not in available:
            raise InputError(f"{directory} has no {self.precision} model. Choose --precision {' or '.join(available)}.")
        self._directory, self.packing = directory, ONNX_PACKING
        self._session = self._create_session()
        self._input_names = [node.name for node in self._session.get_inputs()]

    def compute_scores(self, batch: PackedBatch[np.ndarray]) -> np.ndarray:
        return self._run_session(SCORES_OUTPUT, batch)

    def compute_attention(self, batch: PackedBatch[np.ndarray]) -> np.ndarray:
        # The graph does not average over heads, because ONNX Runtime computes every output whichever is requested.
        # The graph of an export in format 1 does, so that its output has no axis for them.
        weights = self._run_session(ATTENTION_OUTPUT, batch)[-1]
        return weights.reshape(-1, *weights.shape[-2:]).mean(axis=0)

    def save_weights(self, directory: Path) -> None:
        for filename in (*ONNX_FILENAMES.values(), ONNX_DATA_FILENAME):
            if (self._directory / filename).exists():
                shutil.copyfile(self._directory / filename, directory / filename)

    def release_memory_maps(self, directory: Path) -> None:
        if self._directory.resolve() == directory.resolve():
            self._session = None  # the next batch creates another

    def _create_session(self) -> Any:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.enable_mem_pattern = False  # it plans memory for one shape, and every batch has another
        path = self._directory / ONNX_FILENAMES[self.precision]
        try:
            return onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors have no narrower base class
            if is_out_of_memory(error):
                raise
            raise InputError(f"{path} is corrupt ({error}). Copy or export the reader again.") from None

    def _run_session(self, output_name: str, batch: PackedBatch[np.ndarray]) -> np.ndarray:
        self._session = self._session or self._create_session()
        arrays = batch.to_named_arrays()
        return self._session.run([output_name], {name: arrays[name] for name in self._input_names})[0]
