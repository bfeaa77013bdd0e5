"""Writing predictions as JSON Lines, as a CSV file for review in a spreadsheet, or as a leaderboard's `.lst` file."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

from sensegraft.data.question import Question
from sensegraft.errors import InputError
from sensegraft.io.atomic_write import check_output_path, write_atomically
from sensegraft.io.paths import StrPath
from sensegraft.io.tables import escape_formula, normalize_heading, unescape_formula
from sensegraft.outputs.answer import Answer


def check_prediction_path(path: StrPath, *, overwrite: bool) -> None:
    """Raise InputError if `path` has an unsupported extension or cannot be replaced."""
    if Path(path).suffix.lower() not in _WRITERS:
        raise InputError(f"{path} has an unsupported extension. Use one of: {', '.join(_WRITERS)}.")
    check_output_path(Path(path), overwrite=overwrite)


def write_predictions(answers: Sequence[Answer], path: StrPath, *, overwrite: bool = False) -> None:
    """Write predictions atomically.

    Args:
        answers: The answers, in output order.
        path: The output file. Its extension selects the format: `.jsonl`, `.csv` or `.lst`.
        overwrite: Whether to replace an existing file.
    """
    check_prediction_path(path, overwrite=overwrite)
    with (
        write_atomically(Path(path), overwrite=overwrite) as temporary_path,
        temporary_path.open("w", encoding="utf-8", newline="") as stream,
    ):
        _WRITERS[Path(path).suffix.lower()](answers, stream)


def write_json_lines(answers: Iterable[Answer], stream: IO[str]) -> None:
    stream.writelines(json.dumps(answer.to_dict()) + "\n" for answer in answers)


def is_preserved_by_review_csv(csv_text: str, questions: Sequence[Question]) -> bool:
    """Return whether the review CSV for `questions` would have every cell of `csv_text`, in the same position."""
    try:
        rows = [list(map(unescape_formula, row)) for row in csv.reader(io.StringIO(csv_text, newline="")) if row]
    except csv.Error:
        return False
    return [list(map(escape_formula, row)) for row in rows] == [
        list(map(escape_formula, row)) for row in _build_input_table(questions)
    ]


def _write_labels(answers: Sequence[Answer], stream: IO[str]) -> None:
    stream.writelines(f"{answer.question.option_column_indices[answer.index]}\n" for answer in answers)


def _write_review_csv(answers: Sequence[Answer], stream: IO[str]) -> None:
    input_header, *input_rows = _build_input_table([answer.question for answer in answers])
    has_labels = any(answer.question.answer is not None for answer in answers)
    added_header = ["prediction", "confidence", "supporting_fact", *["disagrees"] * has_labels]
    while not set(map(normalize_heading, input_header)).isdisjoint(map(normalize_heading, added_header)):
        added_header = [f"new_{name}" for name in added_header]
    stream.write("\ufeff")  # Without a BOM, Excel decodes the file with a legacy code page.
    writer = csv.writer(stream)
    writer.writerow(map(escape_formula, input_header + added_header))
    for answer, input_row in zip(answers, input_rows, strict=True):
        question, top_path = answer.question, next(iter(answer.evidence_for(answer.index)), "")
        disagrees = "" if question.answer is None else "no" if question.is_correct(answer.index) else "yes"
        cells = [*input_row, answer.text, f"{answer.confidence:.4f}", top_path, *[disagrees] * has_labels]
        writer.writerow(map(escape_formula, cells))


def _build_input_table(questions: Sequence[Question]) -> list[list[Any]]:
    """Return a header with the union of the questions' columns, followed by one row per question."""
    records = list(map(_get_input_columns, questions))
    header = list(dict.fromkeys(name for record in records for name in record))
    return [header, *(list(map(record.get, header)) for record in records)]


def _get_input_columns(question: Question) -> dict[str, Any]:
    """Return the question's row of its source file, or its native fields if it was not loaded from a file."""
    return dict(question.columns) or {
        "id": question.id,
        "passage": question.passage,
        "question": question.question,
        "options": question.options,
        "answer": None if question.answer is None else question.options[question.answer],
    }


_WRITERS = {".jsonl": write_json_lines, ".csv": _write_review_csv, ".lst": _write_labels}
