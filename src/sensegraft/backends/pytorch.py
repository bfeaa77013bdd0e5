"""Scoring batches with PyTorch."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from sensegraft.backends.devices import select_device, select_precision
from sensegraft.backends.onednn_cache import DEFAULT_CACHE_CAPACITY, set_kernel_cache_capacity
from sensegraft.config import ReaderConfig
from sensegraft.enums import Precision
from sensegraft.errors import InputError
from sensegraft.modeling.model import MultipleChoiceModel
from sensegraft.modeling.pretrained import Checkpoint, silence_transformers
from sensegraft.modeling.weights import get_added_parameters, load_added_parameters, save_parameters
from sensegraft.preprocessing.attention_index import PackingConfig
from sensegraft.preprocessing.batch import PackedBatch
from sensegraft.stored_names import ADDED_WEIGHTS_FILENAME, ENCODER_DIRECTORY

CPU_PACKING = PackingConfig(max_tokens=1024, has_fixed_buckets=False, pad_to_multiple_of=32)
# On a GPU, launching a kernel costs more than padding does.
GPU_PACKING = PackingConfig(max_tokens=16384, has_fixed_buckets=True, pad_to_multiple_of=16)


class TorchBackend:
    def __init__(
        self, model: MultipleChoiceModel, precision: Precision | None = None, device: torch.device | None = None
    ) -> None:
        set_kernel_cache_capacity(DEFAULT_CACHE_CAPACITY)
        self.device = device or select_device()
        self.model = model.to(self.device)
        self.precision = precision or select_precision(self.device)
        self.packing = CPU_PACKING if self.device.type == "cpu" else GPU_PACKING
        self._fp32_weights: dict[str, Tensor] | None = None  # for saving, once the model's own are in bf16

    @classmethod
    def load(
        cls,
        checkpoint: Checkpoint,
        config: ReaderConfig,
        added_weights_path: Path | None,
        precision: Precision | None,
        device_name: str | None,
    ) -> "TorchBackend":
        """Load a model for inference."""
        if precision == Precision.INT8:
            raise InputError("int8 runs in ONNX Runtime. Export the reader first: sensegraft export READER --out DIR")
        device = select_device(device_name)
        with torch.random.fork_rng(devices=[]):
            model = MultipleChoiceModel(checkpoint.load_model(), config)
        if added_weights_path is not None:
            load_added_parameters(model, added_weights_path)
        backend = cls(model, precision, device)
        backend.prepare_for_inference()
        return backend

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.precision == Precision.BF16)

    def to_tensors(self, batch: PackedBatch[np.ndarray]) -> PackedBatch[Tensor]:
        return batch.map_arrays(lambda _, array: torch.from_numpy(array).to(self.device))

    def compute_scores(self, batch: PackedBatch[np.ndarray]) -> np.ndarray:
        self._set_eval_mode()
        with torch.no_grad(), self.autocast():
            return self.model(self.to_tensors(batch)).cpu().numpy()

    def compute_attention(self, batch: PackedBatch[np.ndarray]) -> np.ndarray:
        self._set_eval_mode()
        with torch.no_grad(), self.autocast():
            return self.model.score_with_attention(self.to_tensors(batch))[1][-1].float().mean(dim=0).cpu().numpy()

    def save_weights(self, directory: Path) -> None:
        pretrained = self.model.encoder.pretrained
        with silence_transformers():
            weights = dict(self._fp32_weights or pretrained.state_dict())
            pretrained.save_pretrained(directory / ENCODER_DIRECTORY, state_dict=weights)
        save_parameters(get_added_parameters(self.model), directory / ADDED_WEIGHTS_FILENAME)

    def release_memory_maps(self, directory: Path) -> None:
        pretrained = self.model.encoder.pretrained
        # Transformers leaves the weights that it need not convert in a map of their file.
        if Path(pretrained.name_or_path).resolve().is_relative_to(directory.resolve()):
            for tensor in (*pretrained.parameters(), *pretrained.buffers(), *(self._fp32_weights or {}).values()):
                tensor.data = tensor.data.clone()

    def prepare_for_inference(self) -> None:
        self.model.eval().requires_grad_(False)
        self.model.encoder.cache_constants()
        if self.precision == Precision.BF16:
            # Autocast would convert every weight for each batch, which costs more than one question does.
            self._fp32_weights = {
                name: value.cpu() for name, value in self.model.encoder.pretrained.state_dict().items()
            }
            for linear in self.model.encoder.iter_linear_modules():
                linear.bfloat16()

    def _set_eval_mode(self) -> None:
        if self.model.training:  # `eval` visits every module, which takes about a millisecond
            self.model.eval()
