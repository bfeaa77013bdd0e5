"""A study's results as CSV: one table with a row per variant, and one with a row per variant and seed."""

import csv
import io
from collections.abc import Iterator, Sequence
from typing import Any

from sensegraft.io.tables import escape_formula
from sensegraft.stored_names import DIFFERENCE_KEYS, STUDY_RESULTS_FILENAME, STUDY_SEEDS_FILENAME
from sensegraft.study.config import Group
from sensegraft.study.results import SPLITS, VariantSummary


def render_csv_tables(groups: Sequence[tuple[Group, Sequence[VariantSummary]]]) -> dict[str, bytes]:
    """Return both tables, by filename."""
    rows = [(group, summary) for group, summaries in groups for summary in summaries]
    return {
        STUDY_RESULTS_FILENAME: _encode_csv([_create_variant_record(*row) for row in rows]),
        STUDY_SEEDS_FILENAME: _encode_csv([record for row in rows for record in _iter_seed_records(*row)]),
    }


def _create_variant_record(group: Group, summary: VariantSummary) -> dict[str, Any]:
    record: dict[str, Any] = {"group": group.name, "row": summary.variant.name, "seeds": summary.seed_count}
    for split in SPLITS:
        scores = summary.scores.get(split)
        difference = scores.difference if scores else None
        record[f"{split}_mean"] = scores and scores.mean
        record[f"{split}_spread"] = scores and scores.standard_deviation
        for name, stored_name in DIFFERENCE_KEYS.items():
            record[f"{split}_difference_{stored_name}"] = difference and getattr(difference, name)
    return record | {
        "best_test": summary.best_run_test_accuracy,
        "best_run": summary.best_run_keys,
        "added_parameters": summary.added_parameter_count,
        "seconds": summary.training_seconds,
        "paper": summary.reference_score / 100,
    }


def _iter_seed_records(group: Group, summary: VariantSummary) -> Iterator[dict[str, Any]]:
    for index, seed_result in enumerate(summary.seed_results):
        accuracies = {split: float(scores.seed_accuracies[index]) for split, scores in summary.scores.items()}
        record = {"group": group.name, "row": summary.variant.name, "seed": seed_result.seed, "run": seed_result.keys}
        yield record | {split: accuracies.get(split) for split in SPLITS}


def _encode_csv(records: Sequence[dict[str, Any]]) -> bytes:
    stream = io.StringIO(newline="")
    writer = csv.writer(stream)
    writer.writerows(map(list, records[:1]))
    for record in records:
        writer.writerow(escape_formula(round(cell, 5) if isinstance(cell, float) else cell) for cell in record.values())
    return stream.getvalue().encode("utf-8-sig")
