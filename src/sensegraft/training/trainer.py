"""Transformers' `Trainer`, configured to step over packed micro-batches."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PrinterCallback, Trainer, TrainingArguments

from sensegraft.backends.devices import select_device
from sensegraft.backends.pytorch import TorchBackend
from sensegraft.config import TrainingSettings
from sensegraft.errors import InputError
from sensegraft.io.atomic_write import translate_write_errors
from sensegraft.modeling.model import MultipleChoiceModel
from sensegraft.modeling.weights import get_added_parameters
from sensegraft.preprocessing.attention_index import PackingConfig
from sensegraft.training.dataset import TrainingStepDataset
from sensegraft.training.loss import MultipleChoiceLoss
from sensegraft.training.workers import count_workers, exit_with_parent

ADDED_PARAMETER_LR_MULTIPLIER = 20
MAX_ADDED_PARAMETER_LR = 1e-2
WARMUP_RATIO = 0.1
WEIGHT_DECAY = 0.01
MIN_TRAINING_BATCH_TOKENS = 4096


class MicroBatchTrainer(Trainer):
    def get_train_dataloader(self) -> Any:
        loader: Any = super().get_train_dataloader()
        loader.base_dataloader.worker_init_fn = exit_with_parent
        return loader

    def training_step(self, model: nn.Module, inputs: dict[str, Any], num_items_in_batch: Any = None) -> Tensor:
        model.train()
        total_loss, micro_batches = torch.zeros((), device=self.args.device), inputs["micro_batches"]
        for micro_batch in micro_batches:
            with nullcontext() if micro_batch is micro_batches[-1] else self.accelerator.no_sync(model):
                loss = model(micro_batch)
                self.accelerator.backward(loss)
            total_loss += loss.detach()
        if not total_loss.isfinite():
            raise InputError(
                f"The loss became {total_loss.item()} at step {self.state.global_step + 1}. The likely cause is the "
                f"learning rate, {self.args.learning_rate:g}: pass a lower --learning-rate. "
                "At the first step, it is corrupt weights in the encoder."
            )
        return total_loss

    def _save_checkpoint(self, *arguments: Any, **options: Any) -> None:
        with translate_write_errors(Path(str(self.args.output_dir))):
            super()._save_checkpoint(*arguments, **options)


def get_training_packing(backend: TorchBackend) -> PackingConfig:
    return replace(backend.packing, max_tokens=max(backend.packing.max_tokens, MIN_TRAINING_BATCH_TOKENS))


def create_training_arguments(
    directory: Path, settings: TrainingSettings, report_to: Sequence[str], device_name: str | None = None
) -> TrainingArguments:
    """Under torchrun, this also initializes the process group."""
    device = select_device(device_name)
    if device.index:
        raise InputError(
            f"Training uses the first visible GPU. For {device}, set CUDA_VISIBLE_DEVICES={device.index} and pass "
            f"--device {device.type}."
        )
    worker_count = count_workers(device)
    arguments = TrainingArguments(
        output_dir=str(directory),
        per_device_train_batch_size=1,
        train_sampling_strategy="sequential",
        warmup_steps=WARMUP_RATIO,
        seed=settings.seed,
        use_cpu=device.type == "cpu",
        save_strategy="no",
        logging_steps=10,
        report_to=list(report_to) or "none",
        disable_tqdm=True,
        remove_unused_columns=False,
        dataloader_pin_memory=False,
        dataloader_num_workers=worker_count,
        dataloader_multiprocessing_context="fork" if worker_count else None,
        ddp_find_unused_parameters=False,
    )
    arguments._n_gpu = min(arguments.n_gpu, 1)  # several GPUs need torchrun: DataParallel cannot split a packed row
    return arguments


def create_trainer(
    backend: TorchBackend, dataset: TrainingStepDataset, arguments: TrainingArguments, settings: TrainingSettings
) -> Trainer:
    assert settings.learning_rate is not None
    arguments.max_steps, arguments.learning_rate = dataset.step_count, settings.learning_rate
    backend.model.encoder.pretrained.get_input_embeddings().requires_grad_(settings.train_embeddings)
    trainer = MicroBatchTrainer(
        model=MultipleChoiceLoss(backend),
        args=arguments,
        train_dataset=dataset,
        data_collator=itemgetter(0),
        optimizers=(_create_optimizer(backend.model, settings.learning_rate, settings.lora_rank > 0), None),
    )
    trainer.remove_callback(PrinterCallback)
    return trainer


def _create_optimizer(model: MultipleChoiceModel, learning_rate: float, uses_lora: bool) -> torch.optim.Optimizer:
    pretrained = [parameter for parameter in model.encoder.pretrained.parameters() if parameter.requires_grad]
    # LoRA's learning rate already suits parameters that start at zero.
    multiplier = 1 if uses_lora else ADDED_PARAMETER_LR_MULTIPLIER
    added_learning_rate = max(learning_rate, min(learning_rate * multiplier, MAX_ADDED_PARAMETER_LR))
    groups: list[dict[str, Any]] = [
        {"params": [parameter for parameter in pretrained if parameter.ndim > 1], "weight_decay": WEIGHT_DECAY},
        {"params": [parameter for parameter in pretrained if parameter.ndim == 1]},
        {"params": list(get_added_parameters(model).values()), "lr": added_learning_rate},
    ]
    return torch.optim.AdamW(groups, lr=learning_rate, eps=1e-6, weight_decay=0.0, fused=True)
