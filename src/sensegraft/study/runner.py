"""Running a study: execute each unfinished run of a shard, and update the report after each."""

import logging
import re
from collections.abc import Mapping
from pathlib import Path

from sensegraft.errors import InputError, format_value, require_extra
from sensegraft.inference.reader import Reader
from sensegraft.outputs.prediction_files import write_predictions
from sensegraft.stored_names import READER_MANIFEST, STUDY_LABELS_SUFFIX
from sensegraft.study.config import Run, read_study
from sensegraft.study.data_cache import RunQuestions, StudyDataCache
from sensegraft.study.output_directory import check_output_directory, remove_reader
from sensegraft.study.precheck import check_runs
from sensegraft.study.report import write_report
from sensegraft.study.result_file import write_result
from sensegraft.study.result_store import ResultStore
from sensegraft.study.run_keys import hash_content
from sensegraft.study.untrained import load_untrained_reader
from sensegraft.training.api import train

logger = logging.getLogger(__name__)


def run_study(
    path: Path,
    output_directory: Path,
    *,
    shard: str = "1/1",
    overrides: Mapping[str, str] | None = None,
    device: str | None = None,
    estimate_only: bool = False,
) -> str:
    """Execute the unfinished runs of a study, and write its report.

    Args:
        path: The study file.
        output_directory: A new or empty directory, or the output of an earlier call, which is resumed.
        shard: "I/N" executes only the Ith of N disjoint subsets of the runs, counted from 1.
        overrides: Settings for every run, each written as in TOML or as a bare string.
        device: As in `train`. It is not part of a run's key.
        estimate_only: Validate the runs and estimate their duration, but write nothing.

    Returns:
        The report as Markdown, or with `estimate_only`, the estimate.

    Raises:
        InputError: If any unfinished run of the shard is invalid, which is detected before the first starts.
    """
    shard_index, shard_count = _parse_shard(shard)
    require_extra("plots", "matplotlib")
    study, data = read_study(path, overrides or {}), StudyDataCache()
    check_output_directory(output_directory)
    runs = study.list_runs()
    store = ResultStore(output_directory, data, runs)
    shard_runs = list({store.get_key(run): run for run in runs}.values())[shard_index::shard_count]
    pending_runs = [run for run in shard_runs if store.find_result(run) is None]
    store.check_comparable(pending_runs)
    status = f"{len(pending_runs)} of {len(shard_runs)} runs are left" + (f" in shard {shard}" * (shard_count > 1))
    if pending_runs:
        from sensegraft.backends.devices import select_device
        from sensegraft.study.estimate import estimate_duration

        selected_device = select_device(device)
        status += f", which will take roughly {estimate_duration(check_runs(pending_runs, data), selected_device)}"
    if estimate_only:
        return f"{status}."
    logger.info("%s.", status)
    store.save_fingerprints()
    for number, run in enumerate(pending_runs, 1):
        logger.info("Run %d of %d: %s", number, len(pending_runs), _format_run(run))
        if store.find_result(run) is None:  # another process may have finished it
            _execute_run(run, data, store, device)
        if number < len(pending_runs):
            write_report(study, data, store, output_directory)
    return write_report(study, data, store, output_directory)


def _parse_shard(shard: str) -> tuple[int, int]:
    """Return the zero-based shard index and the shard count."""
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", shard)
    if not (match and 1 <= int(match[1]) <= int(match[2])):
        raise InputError(f"--shard is I/N with I from 1 to N, as in 1/4, and not {format_value(shard)}.")
    return int(match[1]) - 1, int(match[2])


def _format_run(run: Run) -> str:
    if not run.variant.inputs.is_trained:
        return f"{run.variant.name}, untrained"
    fold = "" if run.fold_index is None else f", fold {run.fold_index + 1} of {run.variant.inputs.fold_count}"
    return f"{run.variant.name}, seed {run.seed}{fold}"


def _execute_run(run: Run, data: StudyDataCache, store: ResultStore, device: str | None) -> None:
    _check_content_unchanged(run, data, store)
    questions, reader_directory = data.get_run_questions(run), store.get_reader_directory(run)
    if not run.variant.inputs.is_trained:
        reader = load_untrained_reader(run, data, device)
    elif reader_directory.name == store.get_key(run) and (reader_directory / READER_MANIFEST).exists():
        reader = Reader.from_pretrained(reader_directory, device=device)  # the run was interrupted after training
    else:
        reader = _train_reader(run, questions, data, reader_directory, device)
    answers = {split: reader.predict(split_questions) for split, split_questions in questions.predicted.items()}
    result_path = store.get_result_path(run)
    if any(question.answer is None for question in questions.predicted["test"]):
        write_predictions(answers["test"], result_path.with_suffix(STUDY_LABELS_SUFFIX), overwrite=True)
    write_result(result_path, run, reader, answers)
    remove_reader(reader_directory)


def _train_reader(
    run: Run, questions: RunQuestions, data: StudyDataCache, output_directory: Path, device: str | None
) -> Reader:
    # With overwrite, a checkpoint that cannot be resumed is discarded instead of stopping the study.
    return train(
        questions.train,
        dev=questions.validation,
        knowledge=data.get_knowledge(run),
        out=output_directory,
        overwrite=True,
        device=device,
        **run.settings,
    )


def _check_content_unchanged(run: Run, data: StudyDataCache, store: ResultStore) -> None:
    """Raise `InputError` if the run would read other files than those that its key was computed from."""
    description = store.descriptions[run]
    if hash_content(run, description.settings["encoder"], data) != description.content:
        raise InputError(
            f"{run.variant.source_location}: the encoder or the vectors changed while the study was running. "
            "Run the command again."
        )
