"""Results of format 1, whose keys hash the paths of the encoder and the vectors, and unresolved defaults."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from sensegraft.config import describe_settings, parse_settings
from sensegraft.errors import InputError
from sensegraft.io.atomic_write import lock_output, write_atomically
from sensegraft.io.manifest import Migration
from sensegraft.io.paths import split_source_part
from sensegraft.stored_names import STUDY_FINGERPRINT_SUFFIX, STUDY_RESULT_SUFFIX
from sensegraft.study.config import Run
from sensegraft.study.data_cache import StudyDataCache
from sensegraft.study.fingerprints import hash_json
from sensegraft.study.result_file import RunResult
from sensegraft.study.run_keys import RunDescription

_DEFAULTS = {"encoder": "cross-encoder/nli-MiniLM2-L6-H768", "layout": "joint"}
_SOURCE_NAMES = ("train", "dev", "test", "knowledge")
_OPTION_NAMES = ("vectors", "shuffled", "train_fraction", "most_questions")
_FIRST_JOINT_LAYOUT = "joint-v1"

_Settings = tuple[dict[str, Any], dict[str, Any]]  # from `describe_settings`


def _migrate_from_format_1(result: dict[str, Any]) -> dict[str, Any]:
    """Format 2 stores the key's version and the layout. A `joint` run without `blends_options` is from 0.1."""
    layout = (_DEFAULTS | result["settings"])["layout"]
    if layout == "joint" and "blends_options" not in result:
        layout = _FIRST_JOINT_LAYOUT
    return result | {"key_version": 1, "layout": layout}


# By the format version that each upgrades from.
RESULT_MIGRATIONS: dict[int, Migration] = {1: _migrate_from_format_1}


class Format1Index:
    """Finds the format-1 result of a run. The result files are never renamed or rewritten."""

    def __init__(self, directory: Path, data: StudyDataCache, read_result: Callable[[Path], RunResult]) -> None:
        self._directory, self._data, self._read_result = directory, data, read_result

    def find_result(self, run: Run, description: RunDescription | None) -> RunResult | None:
        """Return the result of `run`. `description` is None if its encoder or vectors are no longer available."""
        if not self._results_by_record or (inputs := _describe_inputs(run)) is None:
            return None
        candidates = _list_equivalent_settings(run, description)
        results = [
            *self._find_by_key(run, candidates, inputs, description),
            *(self._find_by_record(run, candidates, inputs) if description else ()),
        ]
        for result in results:
            earlier_settings = _find_earlier_settings(result, run, description)
            differing_names = {name for name, value in earlier_settings.items() if value != _FIRST_JOINT_LAYOUT}
            if differing_names.isdisjoint(run.settings) and not _has_other_fingerprint(result, description):
                return replace(result, earlier_settings=earlier_settings)
        return None

    def find_unfinished_run(self, run: Run, description: RunDescription) -> Path | None:
        """Return the `out` of an interrupted format-1 run. `train` checks its content before it resumes."""
        if (inputs := _describe_inputs(run)) is not None:
            for settings in _list_equivalent_settings(run, description):
                path = self._directory / self._compute_key(run, settings, inputs)
                is_same_encoder = settings[0]["encoder"] == description.settings["encoder"]
                if is_same_encoder and (path.is_dir() or path.with_suffix(".unfinished").is_dir()):
                    return path
        return None

    @cached_property
    def _results_by_record(self) -> dict[str, list[RunResult]]:
        index: dict[str, list[RunResult]] = {}
        for path in sorted(self._directory.glob("[0-9a-f]" * 16 + STUDY_RESULT_SUFFIX)):
            with suppress(InputError):  # an unreadable result matches no run
                if (result := self._read_result(path)).key_version == 1:
                    settings = _describe_values(_DEFAULTS | result.settings, bool(result.inputs["knowledge"]))
                    index.setdefault(hash_json([*settings, result.inputs]), []).append(result)
        return index

    def _compute_key(self, run: Run, settings: _Settings, inputs: dict[str, Any]) -> str:
        options = {name: inputs[name] for name in _OPTION_NAMES}
        questions = list(map(self._data.hash_questions, run.variant.inputs.question_sources))
        knowledge = inputs["knowledge"] and self._data.load_graph(inputs["knowledge"]).fingerprint
        return hash_json([*settings, options, questions, knowledge])

    def _find_by_key(
        self, run: Run, candidates: Sequence[_Settings], inputs: dict[str, Any], description: RunDescription | None
    ) -> Iterator[RunResult]:
        unverified_inputs = tuple(
            name for name in ("encoder", "vectors") if description is None or getattr(description.content, name)
        )
        for settings in candidates:
            path = self._directory / f"{self._compute_key(run, settings, inputs)}{STUDY_RESULT_SUFFIX}"
            if path.exists():
                yield replace(self._read_result(path), unverified_inputs=unverified_inputs)

    def _find_by_record(self, run: Run, candidates: Sequence[_Settings], inputs: dict[str, Any]) -> Iterator[RunResult]:
        """Yield results with another key but no newer file. Earlier loaders gave some files other fingerprints."""
        sources = [*inputs["train"], inputs["dev"], inputs["test"], inputs["knowledge"]]
        for settings in candidates:
            for result in self._results_by_record.get(hash_json([*settings, inputs]), ()):
                is_unmodified = _get_fingerprint_path(result).exists() or not _is_any_newer(sources, result.path)
                if is_unmodified and self._has_same_questions(result, run):
                    names = ("questions", *(name for name in ("knowledge", "vectors") if inputs[name]), "encoder")
                    yield replace(result, unverified_inputs=names)

    def _has_same_questions(self, result: RunResult, run: Run) -> bool:
        questions = self._data.get_run_questions(run)
        return result.training["questions"] == len(questions.train) and all(
            predictions.question_ids == [question.id for question in questions.predicted[split]]
            and predictions.option_counts == [len(question.options) for question in questions.predicted[split]]
            for split, predictions in result.predictions.items()
        )


def save_fingerprint(result: RunResult, description: RunDescription) -> None:
    """Record the present content of an unverified result's files, so that a later change to them is detected."""
    path = _get_fingerprint_path(result)
    # With an earlier default encoder, `description` has the content of an encoder that the run did not use.
    if result.unverified_inputs and "encoder" not in result.earlier_settings and not path.exists():
        with lock_output(path, wait=True), write_atomically(path, overwrite=True) as temporary_path:
            temporary_path.write_text(hash_json(description.content.to_dict()), encoding="ascii")


def check_comparable(finished: Iterable[tuple[RunResult, RunDescription]], pending: Sequence[RunDescription]) -> None:
    """Refuse new runs beside results with another layout or default, since that would pass for a row's effect."""
    for result, description in finished:
        for name, value in result.earlier_settings.items():
            if not any(other.settings.get(name) == description.settings.get(name) for other in pending):
                continue
            directory = result.path.parents[1]
            if value == _FIRST_JOINT_LAYOUT:
                raise InputError(
                    f"{directory} has runs in the joint layout of sensegraft 0.1, which new runs cannot be compared "
                    "with. Choose a new --out, or finish this study with that version."
                )
            raise InputError(
                f"{directory} has runs with {name}={value}, and the default is now {description.settings.get(name)}. "
                f"To continue, set it in the study file or pass --set {name}={value}. Otherwise choose a new --out."
            )


def _describe_inputs(run: Run) -> dict[str, Any] | None:
    """Return the inputs as format 1 stores them, or None if the run uses one that format 1 lacks."""
    inputs, names = run.variant.inputs, (*_SOURCE_NAMES, *_OPTION_NAMES)
    if inputs.model_dump(by_alias=True, exclude_defaults=True).keys() - names:
        return None
    return {name: value for name, value in inputs.model_dump(mode="json", by_alias=True).items() if name in names}


def _describe_values(values: dict[str, Any], has_knowledge: bool) -> _Settings:
    return describe_settings(*parse_settings(values, has_knowledge=has_knowledge))


def _list_equivalent_settings(run: Run, description: RunDescription | None) -> list[_Settings]:
    """Return each form in which format 1 may have hashed the settings of `run`: a default was hashed as None."""
    candidates = []
    for values in (run.settings, _DEFAULTS | run.settings):
        reader, training = _describe_values(values, bool(run.variant.inputs.knowledge))
        resolved = training if description is None else description.settings
        for epochs, learning_rate in product((resolved["epochs"], None), (resolved["learning_rate"], None)):
            candidates.append((reader, training | {"epochs": epochs, "learning_rate": learning_rate}))
    return candidates


def _find_earlier_settings(result: RunResult, run: Run, description: RunDescription | None) -> dict[str, Any]:
    actual = _DEFAULTS | result.settings | result.training["settings"] | {"layout": result.layout}
    if description is None:
        reader, training = _describe_values(run.settings, bool(run.variant.inputs.knowledge))
        expected = {name: value for name, value in (reader | training).items() if value is not None}
    else:
        expected = description.settings
    names = (*_DEFAULTS, *result.training["settings"])
    return {name: actual[name] for name in names if actual[name] != expected.get(name, actual[name])}


def _get_fingerprint_path(result: RunResult) -> Path:
    return result.path.with_suffix(STUDY_FINGERPRINT_SUFFIX)


def _has_other_fingerprint(result: RunResult, description: RunDescription | None) -> bool:
    path = _get_fingerprint_path(result)
    if description is None or not path.exists():
        return False
    return path.read_bytes().strip() != hash_json(description.content.to_dict()).encode()


def _is_any_newer(sources: Iterable[str], reference: Path) -> bool:
    roots = [split_source_part(source)[0] for source in sources if source]
    paths = (path for root in roots for path in (root.rglob("*") if root.is_dir() else [root]) if path.is_file())
    return any(path.stat().st_mtime_ns > reference.stat().st_mtime_ns for path in paths)
