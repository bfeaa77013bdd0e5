"""A study's report: Markdown, with its CSV tables and plots."""

import math
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from sensegraft.io.atomic_write import lock_output
from sensegraft.stored_names import STUDY_LABELS_SUFFIX, STUDY_REPORT_FILENAME, STUDY_RUNS_DIRECTORY
from sensegraft.study.config import Group, Study
from sensegraft.study.csv_tables import render_csv_tables
from sensegraft.study.data_cache import StudyDataCache
from sensegraft.study.output_directory import write_report_file
from sensegraft.study.result_store import ResultStore
from sensegraft.study.results import SPLITS, Scores, VariantSummary, summarize_group

METHOD_NOTE = (
    "Accuracy is in percent: the mean ± the standard deviation over seeds. Each run keeps its best dev epoch. A "
    "difference is from the first row, on the same questions and averaged over seeds. Its 95% interval resamples "
    "passages, so it leaves out the variation between seeds. One won and one lost passage are added, so that a few "
    "passages give a wide interval even where two rows agree."
)


def write_report(study: Study, data: StudyDataCache, store: ResultStore, output_directory: Path) -> str:
    """Write the report on every finished run, and return its Markdown."""
    from sensegraft.study.plots import render_plots

    # Results are read under the lock, so that the last shard to write has seen those of all the others.
    with lock_output(output_directory / STUDY_REPORT_FILENAME, wait=True):
        store.directory.mkdir(exist_ok=True)
        groups = [(group, summarize_group(group, study.seeds, data, store)) for group in study.groups]
        plots = render_plots(groups)
        markdown = "\n\n".join([*_iter_blocks(study, groups, output_directory), *(f"![]({name})" for name in plots)])
        files = plots | render_csv_tables(groups) | {STUDY_REPORT_FILENAME: f"{markdown}\n".encode()}
        for filename, content in files.items():
            write_report_file(output_directory / filename, content)
    return markdown


def _iter_blocks(study: Study, groups: Sequence[tuple[Group, list[VariantSummary]]], directory: Path) -> Iterator[str]:
    yield f"# {_escape_markdown(study.title)}"
    yield METHOD_NOTE
    if overrides := ", ".join(f"{name}={value}" for name, value in study.overrides.items()):
        yield f"Overridden in every run, whatever its name says: {_escape_markdown(overrides)}."
    for group, summaries in groups:
        if group.name:
            yield f"## {_escape_markdown(group.name)}"
        yield from _iter_notes(summaries)
        yield from _iter_format_1_notes(summaries)
        yield _format_table([_format_variant_cells(study, summary, directory) for summary in summaries])
        if type_rows := list(_iter_type_cells(group, summaries)):
            yield _format_table(type_rows)


def _iter_notes(summaries: Sequence[VariantSummary]) -> Iterator[str]:
    inputs = summaries[0].variant.inputs
    scores = next((summary.scores for summary in summaries if summary.scores), None)
    if scores and inputs.fold_count:
        yield (
            f"Questions: {scores['dev'].is_correct.shape[1]:,}, in {inputs.fold_count} folds by passage. With each "
            "seed, every question is predicted once, by a run that neither trained nor validated on it."
        )
    elif scores:
        counts = (f"{scores[split].is_correct.shape[1]:,} on {split}" for split in scores)
        yield f"Questions: {' and '.join(counts)}."
    if max_count := inputs.max_questions:
        yield (
            f"This is a trial: training, scores and predictions cover only the first {max_count:,} questions "
            "of a split."
        )
    names_by_keys: dict[str, list[str]] = {}
    for summary in (summary for summary in summaries if summary.seed_count):
        names_by_keys.setdefault(summary.seed_results[0].keys, []).append(_escape_markdown(summary.variant.name))
    for names in (names for names in names_by_keys.values() if len(names) > 1):
        yield f"These rows have equal settings, and share their runs: {'; '.join(names)}."


def _iter_format_1_notes(summaries: Sequence[VariantSummary]) -> Iterator[str]:
    results = {result.key: result for summary in summaries for result in summary.results}.values()
    if 0 < (count := sum(result.key_version == 1 for result in results)) < len(results):
        yield f"An earlier version of sensegraft trained {count} of these {len(results)} runs."
    if values := sorted({f"{name}={value}" for result in results for name, value in result.earlier_settings.items()}):
        yield f"Some of these runs used an earlier version's defaults: {_escape_markdown(', '.join(values))}."
    if unverified := [result for result in results if result.unverified_inputs]:
        input_names = sorted({name for result in unverified for name in result.unverified_inputs})
        yield (
            f"These results may be stale: {', '.join(result.path.name for result in unverified)}. An earlier version "
            f"wrote them, and they cannot be checked against the present content of the {' or '.join(input_names)}. "
            f"If that has changed, delete them from {STUDY_RUNS_DIRECTORY}/ and run the study again."
        )


def _format_variant_cells(study: Study, summary: VariantSummary, output_directory: Path) -> dict[str, str]:
    is_trained = summary.variant.inputs.is_trained
    seeds = f"{summary.seed_count} of {len(study.seeds)}" if is_trained else "untrained"
    cells = {"Row": _escape_markdown(summary.variant.name), "Seeds": seeds}
    for split in SPLITS:
        scores = summary.scores.get(split)
        heading = "Cross-validation" if split == "dev" and summary.variant.inputs.fold_count else split.title()
        cells |= {heading: _format_mean(scores), f"{heading} difference": _format_difference(scores)}
    labels_path = f"{STUDY_RUNS_DIRECTORY}/{summary.best_run_keys}{STUDY_LABELS_SUFFIX}"
    has_labels_file = bool(summary.variant.inputs.test) and (output_directory / labels_path).exists()
    best_test = _format_number(100 * summary.best_run_test_accuracy)
    return cells | {
        "Test, best seed on dev": f"[predictions]({labels_path})" if has_labels_file else best_test,
        f"Paper ({study.paper_split})": _format_number(summary.reference_score),
        "Added parameters": f"{summary.added_parameter_count:,}" if summary.seed_count and is_trained else "",
        "Training minutes": _format_number(summary.training_seconds / 60),
    }


def _iter_type_cells(group: Group, summaries: Sequence[VariantSummary]) -> Iterator[dict[str, str]]:
    for type_name in dict.fromkeys(name for summary in summaries for name in summary.type_accuracies):
        cells = {"Dev questions": _escape_markdown(type_name)}
        reference_scores = group.reference_scores.paper_by_type.get(type_name)
        for index, summary in enumerate(summaries):
            accuracy = _format_number(100 * summary.type_accuracies.get(type_name, math.nan))
            reference = f" (paper {reference_scores[index]})" if reference_scores else ""
            cells[_escape_markdown(summary.variant.name)] = accuracy + reference
        yield cells


def _format_table(rows: Sequence[dict[str, str]]) -> str:
    """Return a Markdown table without the columns that are empty in every row."""
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    lines = [headings, ["---"] * len(headings), *([row[heading] for heading in headings] for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _format_mean(scores: Scores | None) -> str:
    values = (scores.mean, scores.standard_deviation) if scores else ()
    return " ± ".join(filter(None, (_format_number(100 * value) for value in values)))


def _format_difference(scores: Scores | None) -> str:
    if scores is None or (difference := scores.difference) is None:
        return ""
    return f"{100 * difference.mean:+z.1f} ({100 * difference.low:+z.1f} to {100 * difference.high:+z.1f})"


def _format_number(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.1f}"


def _escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*<>|\[\]])", r"\\\1", " ".join(text.split()))
