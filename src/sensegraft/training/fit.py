"""Running a job: fine-tune, restore the best epoch, calibrate, and compare with the knowledge removed."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
from accelerate import PartialState
from transformers import TrainingArguments

from sensegraft.backends.pytorch import TorchBackend
from sensegraft.config import describe_settings
from sensegraft.data.question import group_by_passage
from sensegraft.errors import InputError
from sensegraft.inference.evaluation import Accuracy, compute_correctness
from sensegraft.inference.reader import Reader
from sensegraft.io.atomic_write import check_output_path, lock_output
from sensegraft.metrics import compute_paired_difference, fit_temperature
from sensegraft.modeling.lora import use_lora
from sensegraft.stored_names import ACCURACY_KEYS, DIFFERENCE_KEYS, READER_FORMAT, to_stored
from sensegraft.training.callbacks import (
    CheckpointCallback,
    EvaluationCallback,
    ProgressCallback,
    score_across_processes,
)
from sensegraft.training.checkpoints import CheckpointManager, EpochResult, get_checkpoint_step
from sensegraft.training.coverage import log_coverage, measure_coverage
from sensegraft.training.dataset import TrainingStepDataset
from sensegraft.training.initialization import initialize_model
from sensegraft.training.job import TrainingJob
from sensegraft.training.selection import is_improvement
from sensegraft.training.trainer import create_trainer, create_training_arguments, get_training_packing

logger = logging.getLogger(__name__)


def run_job(
    job: TrainingJob, output_directory: Path, *, overwrite: bool, device: str | None, report_to: Sequence[str]
) -> Reader:
    checkpoints = CheckpointManager(output_directory)
    arguments = create_training_arguments(checkpoints.directory, job.settings, report_to, device)
    processes = PartialState()
    with ExitStack() as stack:
        with arguments.main_process_first(local=False):
            if processes.is_main_process:
                stack.enter_context(lock_output(output_directory))
                check_output_path(output_directory, overwrite=overwrite, directory_format=READER_FORMAT)
                checkpoints.open_run(job.get_identity() | {"processes": arguments.world_size}, overwrite=overwrite)
                if job.processor.knowledge is not None:
                    log_coverage(measure_coverage(job.questions, job.processor))

        backend = TorchBackend(initialize_model(job), device=arguments.device)
        with use_lora(backend.model, job.settings.lora_rank) if job.settings.lora_rank else nullcontext():
            seconds = _fine_tune(job, backend, arguments, checkpoints)
            processes.wait_for_everyone()
            epoch = _select_epoch(job, checkpoints)
            checkpoints.restore_epoch(epoch, backend.model)
        reader = _create_reader(job, epoch, checkpoints, backend)
        reader.training["seconds"] = round(seconds, 1)
        processes.wait_for_everyone()
        if processes.is_main_process:
            reader.save_pretrained(output_directory, overwrite=overwrite)
            checkpoints.close_run(output_directory)
        processes.wait_for_everyone()
    backend.prepare_for_inference()
    return reader


def _fine_tune(
    job: TrainingJob, backend: TorchBackend, arguments: TrainingArguments, checkpoints: CheckpointManager
) -> float:
    """Train from the last checkpoint, if any, and return the total elapsed seconds."""
    settings, config = job.settings, job.processor.config
    assert settings.epochs is not None
    dataset = TrainingStepDataset(
        job.questions,
        job.processor,
        get_training_packing(backend),
        epochs=settings.epochs,
        batch_size=settings.batch_size,
        seed=settings.seed,
        process_count=arguments.world_size,
    )
    trainer = create_trainer(backend, dataset, arguments, settings)
    checkpoint_callback = CheckpointCallback(checkpoints, dataset.steps_per_epoch)
    trainer.add_callback(EvaluationCallback(trainer, job, backend, checkpoints, dataset.steps_per_epoch))
    trainer.add_callback(checkpoint_callback)
    checkpoint = checkpoints.find_last_checkpoint()
    if arguments.process_index == 0:
        trainer.add_callback(ProgressCallback())
        action = f"Resuming from step {get_checkpoint_step(checkpoint)}" if checkpoint else "Training"
        logger.info(
            f"{action} on {len(job.questions):,} questions: layout {config.layout}, fusion {config.fusion}, "
            f"epochs {settings.epochs}, learning rate {settings.learning_rate:g}, "
            f"{backend.device.type} in {backend.precision}"
            + (f", LoRA rank {settings.lora_rank}" if settings.lora_rank else "")
            + (f", {arguments.world_size} processes" if arguments.world_size > 1 else "")
        )
    try:
        trainer.train(resume_from_checkpoint=str(checkpoint) if checkpoint else None)
    except KeyboardInterrupt:
        logger.info("Stopped. The same command resumes from the last checkpoint.")
        raise
    return checkpoint_callback.elapsed_seconds


def _select_epoch(job: TrainingJob, checkpoints: CheckpointManager) -> EpochResult:
    start, best = checkpoints.find_start_epoch(), checkpoints.find_best_epoch()
    assert best is not None
    if not np.isfinite(best.scores).all():
        raise InputError("The scores became NaN. The likely cause is the learning rate: pass a lower --learning-rate.")
    if start is None:
        return best
    is_best_correct, is_start_correct = (_compute_dev_correctness(job, epoch) for epoch in (best, start))
    return best if is_improvement(is_best_correct, is_start_correct, has_trained_start=job.has_trained_start) else start


def _split_dev_scores(job: TrainingJob, epoch: EpochResult) -> list[np.ndarray]:
    return np.split(epoch.scores, np.cumsum([len(question.options) for question in job.dev])[:-1])


def _compute_dev_correctness(job: TrainingJob, epoch: EpochResult) -> np.ndarray:
    return compute_correctness(job.dev, map(np.argmax, _split_dev_scores(job, epoch)))


def _describe_accuracy(is_correct: np.ndarray) -> dict[str, Any]:
    return to_stored(Accuracy.from_correctness(is_correct), ACCURACY_KEYS)


def _create_reader(
    job: TrainingJob, epoch: EpochResult, checkpoints: CheckpointManager, backend: TorchBackend
) -> Reader:
    """Calibrate the model, which has the weights of `epoch`, and record its dev scores."""
    dev, processor = job.dev, job.processor
    scores, is_correct = _split_dev_scores(job, epoch), _compute_dev_correctness(job, epoch)
    temperature = fit_temperature(scores, [question.answer or 0 for question in dev])
    processor.config = processor.config.model_copy(update={"temperature": temperature})
    record = {
        "data": sorted({question.source for question in job.questions if question.source}),
        "questions": len(job.questions),
        "settings": describe_settings(processor.config, job.settings)[1],
        "added_parameters": sum(parameter.numel() for parameter in backend.model.fusion.parameters()),
        "best_epoch": epoch.number,
        "dev": _describe_accuracy(is_correct),
        "chance": float(np.mean([1 / len(question.options) for question in dev])),
    }
    for key, other in (
        ("dev_before_training", checkpoints.find_start_epoch()),
        ("dev_after_training", checkpoints.find_best_epoch()),
    ):
        if other is not None:
            record[key] = _describe_accuracy(_compute_dev_correctness(job, other))
    if processor.knowledge is not None:
        ablated_scores = score_across_processes(dev, processor.without_facts(), backend)
        is_ablated_correct = compute_correctness(dev, map(np.argmax, ablated_scores))
        gain = compute_paired_difference(is_correct, is_ablated_correct, group_by_passage(dev))
        record["dev_without_knowledge"] = _describe_accuracy(is_ablated_correct)
        record["knowledge_gain"] = to_stored(gain, DIFFERENCE_KEYS)
    return Reader(processor, backend, record)
