"""Variants with `trained = false`: a saved reader or an NLI checkpoint that answers as it is."""

from typing import Any

from sensegraft.config import ReaderSettings
from sensegraft.errors import InputError
from sensegraft.inference.knowledge_binding import replace_knowledge, select_relations
from sensegraft.inference.loading import open_reader
from sensegraft.inference.reader import Reader
from sensegraft.knowledge.store import Knowledge
from sensegraft.preprocessing.processor import QuestionProcessor
from sensegraft.serialization.reader_directory import SavedReader
from sensegraft.study.config import Run
from sensegraft.study.data_cache import StudyDataCache
from sensegraft.training.job import check_relation_names


def open_untrained_reader(run: Run, data: StudyDataCache) -> tuple[QuestionProcessor, Any]:
    """Validate `run` without loading weights. Return its processor, and its encoder's config or None for an export."""
    settings = ReaderSettings(**run.variant.settings)
    source, processor = open_reader(settings.encoder)
    if "fusion" in run.variant.settings and settings.fusion != processor.config.fusion:
        raise InputError(
            f"fusion is {settings.fusion}, but without training {settings.encoder} has the "
            f"{processor.config.fusion} fusion. Remove fusion from the row."
        )
    if (knowledge := _get_knowledge(run, settings, data)) is not None:
        if not processor.config.accepts_knowledge:
            raise InputError(
                f'{settings.encoder} was trained without a graph and would ignore one. Set knowledge = "" in the row.'
            )
        processor = replace_knowledge(processor, knowledge)
    is_exported = isinstance(source, SavedReader) and source.is_exported
    return processor, None if is_exported else data.open_encoder(settings.encoder)[1].config


def load_untrained_reader(run: Run, data: StudyDataCache, device: str | None) -> Reader:
    """Load the variant's reader on `device`, or on the CPU if it is an export."""
    settings = ReaderSettings(**run.variant.settings)
    saved_reader = SavedReader.find(settings.encoder)
    reader = Reader.from_pretrained(
        settings.encoder,
        knowledge=_get_knowledge(run, settings, data),
        device=None if saved_reader and saved_reader.is_exported else device,
    )
    return reader.without_knowledge() if run.variant.removes_facts else reader


def _get_knowledge(run: Run, settings: ReaderSettings, data: StudyDataCache) -> Knowledge | None:
    if (knowledge := data.get_knowledge(run)) is None:
        return None
    check_relation_names(settings, knowledge)
    return select_relations(knowledge, settings)
