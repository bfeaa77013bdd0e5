"""Reading and writing runs/KEY.json: one run's settings, training record and predictions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sensegraft.errors import InputError
from sensegraft.inference.reader import Reader
from sensegraft.io.atomic_write import write_atomically
from sensegraft.io.manifest import Migration, read_manifest, write_manifest
from sensegraft.outputs.answer import Answer
from sensegraft.stored_names import STUDY_FOLD_KEY, STUDY_PREDICTION_KEYS, STUDY_RESULT_KEYS, from_stored
from sensegraft.study.config import Run
from sensegraft.study.run_keys import KEY_VERSION

FORMAT_VERSION = 2


@dataclass(frozen=True)
class Predictions:
    """A run's answers to one split."""

    question_ids: list[str | int | None]
    option_counts: list[int]
    chosen_indices: np.ndarray


@dataclass(frozen=True)
class RunResult:
    path: Path
    key_version: int
    inputs: dict[str, Any]
    settings: dict[str, Any]
    layout: str
    training: dict[str, Any]
    predictions: dict[str, Predictions]  # by split name
    # These two are set only for a format-1 result.
    unverified_inputs: tuple[str, ...] = ()  # which may have changed since the run
    earlier_settings: dict[str, Any] = field(default_factory=dict)  # the run's values, where a new run's would differ

    @property
    def key(self) -> str:
        return self.path.stem


def read_result(path: Path, migrations: Mapping[int, Migration]) -> RunResult:
    content = read_manifest(path, FORMAT_VERSION, migrations=migrations)
    try:
        values = from_stored(content, STUDY_RESULT_KEYS)
        values["predictions"] = {split: _parse_predictions(records) for split, records in values["predictions"].items()}
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is corrupt ({error!r}). Delete it to repeat its run.") from None
    return RunResult(path, **values)


def write_result(path: Path, run: Run, reader: Reader, answers: Mapping[str, Sequence[Answer]]) -> None:
    is_trained = run.variant.inputs.is_trained
    values = {
        "key_version": KEY_VERSION,
        "inputs": run.variant.inputs.model_dump(mode="json", by_alias=True) | {STUDY_FOLD_KEY: run.fold_index},
        "settings": run.settings if is_trained else run.variant.settings,
        "layout": reader.config.layout,
        "training": reader.training if is_trained else {},
        "predictions": {split: list(map(_format_prediction, answers[split])) for split in answers},
    }
    with write_atomically(path, overwrite=True) as temporary_path:
        content = {STUDY_RESULT_KEYS[name]: value for name, value in values.items()}
        write_manifest(temporary_path, FORMAT_VERSION, content, indent=None)


def _format_prediction(answer: Answer) -> dict[str, Any]:
    probabilities = [round(probability, 5) for probability in answer.probabilities]
    values = {"question_id": answer.question.id, "index": answer.index, "probabilities": probabilities}
    return {STUDY_PREDICTION_KEYS[name]: value for name, value in values.items()}


def _parse_predictions(records: Sequence[Mapping[str, Any]]) -> Predictions:
    rows = [from_stored(record, STUDY_PREDICTION_KEYS) for record in records]
    return Predictions(
        [row["question_id"] for row in rows],
        [len(row["probabilities"]) for row in rows],
        np.array([row["index"] for row in rows], np.int64),
    )
