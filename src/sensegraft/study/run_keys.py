"""Run keys: equal for runs that would give the same result, wherever their files are."""

from dataclasses import dataclass, replace
from typing import Any

from sensegraft.config import ReaderSettings, describe_settings, parse_settings
from sensegraft.stored_names import (
    STUDY_CONTENT_KEYS,
    STUDY_FOLD_KEY,
    STUDY_KEY_PARTS,
    STUDY_REMOVES_FACTS_KEY,
    to_stored,
)
from sensegraft.study.config import Run, StudyInputs
from sensegraft.study.data_cache import StudyDataCache
from sensegraft.study.fingerprints import hash_encoder, hash_file, hash_json
from sensegraft.training.job import resolve_defaults

KEY_VERSION = 2


@dataclass(frozen=True)
class RunContent:
    """The fingerprints of a run's files. None stands for a hub checkpoint, named vectors or no knowledge."""

    encoder: str | None
    vectors: str | None
    knowledge: tuple[str, int] | None  # with its linking version
    questions: list[str]

    def to_dict(self) -> dict[str, Any]:
        return to_stored(self, STUDY_CONTENT_KEYS)


@dataclass(frozen=True)
class RunDescription:
    """Everything that determines a run's result. A setting added after format 1 is omitted at its default."""

    settings: dict[str, Any]  # of `train`, with their defaults resolved
    inputs: dict[str, Any]  # the study's own, other than paths
    content: RunContent

    @property
    def key(self) -> str:
        settings = self.settings | ({"encoder": None} if self.content.encoder else {})
        parts = to_stored(replace(self, settings=settings), STUDY_KEY_PARTS)
        return hash_json(parts | {STUDY_KEY_PARTS["content"]: self.content.to_dict()})


def describe_run(run: Run, data: StudyDataCache) -> RunDescription:
    inputs = run.variant.inputs
    if not inputs.is_trained:
        return _describe_untrained_run(run, data)
    reader, training = parse_settings(run.settings, has_knowledge=bool(inputs.knowledge))
    content = hash_content(run, reader.encoder, data)
    _, checkpoint = data.open_encoder(reader.encoder)
    training = resolve_defaults(training, len(data.get_run_questions(run).train), checkpoint.config)
    reader_settings, training_settings = describe_settings(reader, training)
    input_values = _describe_inputs(inputs, {"vectors"} if content.vectors else set())
    if run.fold_index is not None:
        input_values[STUDY_FOLD_KEY] = run.fold_index
    return RunDescription(reader_settings | training_settings, input_values, content)


def _describe_untrained_run(run: Run, data: StudyDataCache) -> RunDescription:
    reader = ReaderSettings(**run.variant.settings)
    settings = reader.model_dump(mode="json", exclude_defaults=True) | {"encoder": reader.encoder}
    input_values = _describe_inputs(run.variant.inputs, {"fold_count"})
    input_values[STUDY_REMOVES_FACTS_KEY] = run.variant.removes_facts
    return RunDescription(settings, input_values, hash_content(run, reader.encoder, data))


def _describe_inputs(inputs: StudyInputs, excluded_names: set[str]) -> dict[str, Any]:
    excluded_names = excluded_names | {"train", "dev", "test", "knowledge"}
    return inputs.model_dump(mode="json", by_alias=True, exclude=excluded_names, exclude_defaults=True)


def hash_content(run: Run, encoder: str, data: StudyDataCache) -> RunContent:
    inputs = run.variant.inputs
    questions = list(map(data.hash_questions, inputs.question_sources))
    graph = data.load_graph(inputs.knowledge) if inputs.knowledge else None
    encoder_directory, vectors_path = data.locate_encoder(encoder), data.find_vectors_file(inputs)
    return RunContent(
        encoder=None if encoder_directory is None else hash_encoder(encoder_directory),
        vectors=None if vectors_path is None else hash_file(vectors_path),
        knowledge=None if graph is None else (graph.fingerprint, graph.lexicon.linking_version),
        questions=questions,
    )
