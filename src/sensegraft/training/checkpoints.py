"""The directory of an unfinished run: its identity, its last complete checkpoint and its best epoch."""

import json
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from sensegraft.errors import InputError
from sensegraft.io.atomic_write import remove_path, write_atomically
from sensegraft.modeling.model import MultipleChoiceModel
from sensegraft.modeling.weights import assign_weights, get_trainable_parameters, read_weights, save_parameters
from sensegraft.stored_names import (
    CHECKPOINT_MARKER_FILENAME,
    EPOCH_FORMAT,
    EPOCH_KEYS,
    EPOCH_WEIGHTS_FILENAME,
    RUN_FORMAT,
    from_stored,
    to_stored,
)


@dataclass(frozen=True)
class EpochResult:
    number: int
    accuracy: float
    scores: np.ndarray  # of every dev option


class CheckpointManager:
    def __init__(self, output_directory: Path) -> None:
        self.directory = output_directory.resolve().with_name(f"{output_directory.resolve().name}.unfinished")

    def open_run(self, identity: dict[str, Any], *, overwrite: bool) -> None:
        """Keep the state of a run with the same `identity`, and never continue from another's."""
        path = self.directory / RUN_FORMAT.manifest_filename
        # Runs from before reader format 2 lack "blends_options".
        if path.exists() and (previous := {"blends_options": False} | json.loads(path.read_bytes())) != identity:
            if self.find_last_checkpoint() and not overwrite:
                changed = ", ".join(name for name in identity | previous if previous.get(name) != identity.get(name))
                raise InputError(
                    f"{self.directory} holds an unfinished run that differs in: {changed}. Repeat the earlier command "
                    "to resume it, pass --overwrite to start again, or choose another --out."
                )
            self._remove_state()
        elif not path.exists() and (self._list_numbered("checkpoint") or self._list_numbered("epoch")):
            raise InputError(f"{self.directory} holds checkpoints that sensegraft did not write. Choose another --out.")
        if not path.exists():
            with write_atomically(path) as temporary_path:
                temporary_path.write_text(json.dumps(identity, indent=2), encoding="utf-8")

    def close_run(self, output_directory: Path) -> None:
        """Move TensorBoard's logs into the reader's directory, and delete the run's state."""
        if (log_directory := self.directory / "runs").is_dir():
            shutil.copytree(log_directory, output_directory / "runs", dirs_exist_ok=True)
            remove_path(log_directory)
        self._remove_state()
        if not any(self.directory.iterdir()):
            self.directory.rmdir()

    def find_last_checkpoint(self) -> Path | None:
        checkpoints = (marker.parent for marker in self.directory.glob(f"checkpoint-*/{CHECKPOINT_MARKER_FILENAME}"))
        return max(checkpoints, key=get_checkpoint_step, default=None)

    def get_elapsed_seconds(self) -> float:
        checkpoint = self.find_last_checkpoint()
        return float((checkpoint / CHECKPOINT_MARKER_FILENAME).read_text()) if checkpoint else 0.0

    def commit_checkpoint(self, step: int, elapsed_seconds: float) -> None:
        """Mark the checkpoint of `step` as complete, and delete the others."""
        checkpoint = self.directory / f"checkpoint-{step}"
        with write_atomically(checkpoint / CHECKPOINT_MARKER_FILENAME, overwrite=True) as temporary_path:
            temporary_path.write_text(repr(elapsed_seconds))
        for other in set(self._list_numbered("checkpoint")) - {checkpoint}:
            remove_path(other)

    def find_start_epoch(self) -> EpochResult | None:
        """Return epoch 0. A run that an earlier version started has none."""
        return next((epoch for epoch in self._iter_epochs() if epoch.number == 0), None)

    def find_best_epoch(self) -> EpochResult | None:
        """Return the best trained epoch so far."""
        return max((epoch for epoch in self._iter_epochs() if epoch.number > 0), key=_rank_epoch, default=None)

    def save_epoch(self, epoch: EpochResult, model: MultipleChoiceModel) -> None:
        """Keep the weights and scores of epoch 0 and of the best trained epoch."""
        best = self.find_best_epoch() if epoch.number > 0 else None
        if best is not None and _rank_epoch(epoch) <= _rank_epoch(best):
            return
        with write_atomically(
            self._get_epoch_directory(epoch), overwrite=True, directory_format=EPOCH_FORMAT
        ) as directory:
            save_parameters(get_trainable_parameters(model), directory / EPOCH_WEIGHTS_FILENAME)
            np.savez(directory / EPOCH_FORMAT.manifest_filename, **to_stored(epoch, EPOCH_KEYS))
        if best is not None:
            remove_path(self._get_epoch_directory(best))

    def restore_epoch(self, epoch: EpochResult, model: MultipleChoiceModel) -> None:
        path = self._get_epoch_directory(epoch) / EPOCH_WEIGHTS_FILENAME
        assign_weights(get_trainable_parameters(model), read_weights(path), path)

    def _iter_epochs(self) -> Iterator[EpochResult]:
        for path in self.directory.glob(f"epoch-*/{EPOCH_FORMAT.manifest_filename}"):
            with np.load(path) as arrays:
                values = from_stored(arrays, EPOCH_KEYS)
            yield EpochResult(int(values["number"]), float(values["accuracy"]), values["scores"])

    def _get_epoch_directory(self, epoch: EpochResult) -> Path:
        return self.directory / f"epoch-{epoch.number}"

    def _list_numbered(self, prefix: str) -> list[Path]:
        return [path for path in self.directory.glob(f"{prefix}-*") if path.name.removeprefix(f"{prefix}-").isdigit()]

    def _remove_state(self) -> None:
        """Delete only what training wrote. The identity goes last, so that an interruption can be repeated."""
        leftovers = self.directory.glob(".epoch-*")  # of an interrupted atomic write
        for path in (*self._list_numbered("checkpoint"), *self._list_numbered("epoch"), *leftovers):
            remove_path(path)
        remove_path(self.directory / RUN_FORMAT.manifest_filename)


def get_checkpoint_step(checkpoint: Path) -> int:
    return int(checkpoint.name.rsplit("-", 1)[1])


def _rank_epoch(epoch: EpochResult) -> tuple[float, int]:
    return epoch.accuracy, epoch.number
