"""What happens between steps: progress reports, dev evaluation and checkpoints."""

import logging
import os
import sys
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from accelerate import PartialState
from accelerate.utils import broadcast_object_list, gather_object
from tqdm.auto import tqdm
from transformers import Trainer, TrainerCallback, TrainerControl, TrainerState

from sensegraft.backends.pytorch import TorchBackend
from sensegraft.data.question import Question, group_by_passage
from sensegraft.inference.evaluation import compute_correctness
from sensegraft.inference.scoring import score_questions
from sensegraft.preprocessing.processor import QuestionProcessor
from sensegraft.training.checkpoints import CheckpointManager, EpochResult
from sensegraft.training.job import TrainingJob

CHECKPOINT_INTERVAL_SECONDS = 300
LOG_INTERVAL_SECONDS = 30

logger = logging.getLogger(__name__)


def score_across_processes(
    questions: Sequence[Question], processor: QuestionProcessor, backend: TorchBackend
) -> list[np.ndarray]:
    """Score each question in one process, and return all the scores in every process."""
    state = PartialState()
    groups = group_by_passage(questions)[state.process_index :: state.num_processes]
    indices = [index for group in groups for index in group]
    scores = score_questions([questions[index] for index in indices], processor, backend)
    return [row for _, row in sorted(gather_object(list(zip(indices, scores, strict=True))), key=lambda pair: pair[0])]


class ProgressCallback(TrainerCallback):
    """Shows a progress bar on a terminal or in a notebook, and otherwise logs periodically."""

    def on_train_begin(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        self._first_step, self._start_time = state.global_step, time.monotonic()
        self._last_log_time = self._start_time - LOG_INTERVAL_SECONDS * 2 / 3
        is_interactive = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._bar = tqdm(
            total=state.max_steps,
            initial=state.global_step,
            unit="step",
            leave=False,
            smoothing=0.05,
            disable=not is_interactive,
        )

    def on_step_end(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        self._bar.update()
        now, remaining_steps = time.monotonic(), state.max_steps - state.global_step
        if self._bar.disable and remaining_steps and now - self._last_log_time > LOG_INTERVAL_SECONDS:
            self._last_log_time = now
            seconds_per_step = (now - self._start_time) / (state.global_step - self._first_step)
            remaining_time = tqdm.format_interval(seconds_per_step * remaining_steps)
            logger.info("Step %d of %d, about %s left", state.global_step, state.max_steps, remaining_time)

    def on_train_end(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        self._bar.close()


class EvaluationCallback(TrainerCallback):
    """Scores the dev questions before training, as epoch 0, and after each epoch."""

    def __init__(
        self,
        trainer: Trainer,
        job: TrainingJob,
        backend: TorchBackend,
        checkpoints: CheckpointManager,
        steps_per_epoch: int,
    ) -> None:
        self._trainer, self._job, self._backend = trainer, job, backend
        self._checkpoints, self._steps_per_epoch = checkpoints, steps_per_epoch

    def on_train_begin(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        if state.global_step == 0:
            self._evaluate(state, control)

    def on_step_end(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        if state.global_step % self._steps_per_epoch == 0:
            self._evaluate(state, control)

    def _evaluate(self, state: TrainerState, control: TrainerControl) -> None:
        scores = score_across_processes(self._job.dev, self._job.processor, self._backend)
        accuracy = float(compute_correctness(self._job.dev, map(np.argmax, scores)).mean())
        epoch = EpochResult(state.global_step // self._steps_per_epoch, accuracy, np.concatenate(scores))
        should_log = control.should_log
        self._trainer.log({"eval_accuracy": accuracy})
        control.should_log = should_log  # `log` clears it
        if state.is_world_process_zero:
            with tqdm.external_write_mode(sys.stderr):
                logger.info("Epoch %d: dev accuracy %.1f%%", epoch.number, 100 * accuracy)
            self._checkpoints.save_epoch(epoch, self._backend.model)


class CheckpointCallback(TrainerCallback):
    """Requests a checkpoint after each epoch and at a fixed interval, and commits it once every process has saved."""

    def __init__(self, checkpoints: CheckpointManager, steps_per_epoch: int) -> None:
        self._checkpoints, self._steps_per_epoch = checkpoints, steps_per_epoch
        self._interval = float(os.environ.get("SENSEGRAFT_CHECKPOINT_SECONDS") or CHECKPOINT_INTERVAL_SECONDS)
        self._last_save_time = time.monotonic()
        self._start_time = self._last_save_time - checkpoints.get_elapsed_seconds()

    @property
    def elapsed_seconds(self) -> float:
        """Including the time before the run was resumed."""
        return time.monotonic() - self._start_time

    def on_step_end(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        # The first process's clock decides, so that all processes save the same step.
        [is_due] = broadcast_object_list([time.monotonic() - self._last_save_time > self._interval])
        is_epoch_end = state.global_step % self._steps_per_epoch == 0
        control.should_save = (is_due or is_epoch_end) and state.global_step < state.max_steps

    def on_save(self, args: Any, state: TrainerState, control: TrainerControl, **_: Any) -> None:
        if torch.distributed.is_available() and torch.distributed.is_initialized():
            torch.distributed.barrier()
        if state.is_world_process_zero:
            self._checkpoints.commit_checkpoint(state.global_step, self.elapsed_seconds)
        self._last_save_time = time.monotonic()
