"""Accuracy and calibration on labelled questions."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from sensegraft.data.question import Question
from sensegraft.errors import InputError
from sensegraft.io.tables import format_cell, normalize_heading
from sensegraft.metrics import compute_calibration_error, compute_wilson_interval
from sensegraft.outputs.answer import Answer
from sensegraft.outputs.summary import format_accuracy

DEFAULT_GROUP_COLUMN = "group"  # DREAM's question types and RACE's levels are loaded under this name


@dataclass(frozen=True)
class Accuracy:
    accuracy: float
    questions: int
    interval: tuple[float, float]

    @classmethod
    def from_correctness(cls, is_correct: np.ndarray) -> "Accuracy":
        count = len(is_correct)
        return cls(float(is_correct.mean()), count, compute_wilson_interval(int(is_correct.sum()), count))

    def __str__(self) -> str:
        return format_accuracy(vars(self))


@dataclass(frozen=True)
class Evaluation(Accuracy):
    calibration_error: float = 0.0
    groups: dict[str, Accuracy] = field(default_factory=dict)


def compute_correctness(questions: Sequence[Question], chosen_indices: Iterable[int]) -> np.ndarray:
    return np.array(
        [question.is_correct(int(index)) for question, index in zip(questions, chosen_indices, strict=True)]
    )


def group_by_column(questions: Sequence[Question], column: str | None) -> dict[str, list[int]]:
    """Return the question indices for each value of `column`. A cell with a list belongs to several groups."""
    expected_heading = normalize_heading(column or DEFAULT_GROUP_COLUMN)
    groups: dict[str, list[int]] = {}
    for index, question in enumerate(questions):
        cell = next(
            (value for name, value in question.columns.items() if normalize_heading(name) == expected_heading), None
        )
        for group in filter(None, map(format_cell, cell if isinstance(cell, list) else [cell])):
            groups.setdefault(group, []).append(index)
    if column and not groups:
        raise InputError(f"No question has a value in {column!r}. The columns are: {', '.join(questions[0].columns)}.")
    return dict(sorted(groups.items()))


def evaluate_answers(answers: Sequence[Answer], groups: dict[str, list[int]]) -> Evaluation:
    is_correct = compute_correctness([answer.question for answer in answers], (answer.index for answer in answers))
    return Evaluation(
        **vars(Accuracy.from_correctness(is_correct)),
        calibration_error=compute_calibration_error(np.array([answer.confidence for answer in answers]), is_correct),
        groups={name: Accuracy.from_correctness(is_correct[indices]) for name, indices in groups.items()},
    )
